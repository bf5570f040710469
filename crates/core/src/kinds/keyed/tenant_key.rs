//! The key that chooses a count, and the name of its record.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::quote::quoted;
use crate::reserve::keys;
use crate::{Error, Result};

/// Users' text, checked. It prints in quotes and escaped.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TenantKey(Arc<str>);

impl TenantKey {
    pub(crate) const MAX_BYTES: usize = 128;
    /// The period in the record's name, for a count without a date.
    pub(crate) const NO_PERIOD: &str = "all";

    pub(crate) fn new(text: &str) -> Result<Self> {
        Self::check(text).map(|()| Self(text.into()))
    }

    /// Whether `text` is a key of the usual sort, which passes every check. Each call asks this.
    #[inline]
    pub(crate) fn is_plain(text: &str) -> bool {
        (1..=Self::MAX_BYTES).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_graphic())
    }

    pub(crate) fn check(text: &str) -> Result<()> {
        let problem = if text.is_empty() {
            "the key is empty; give the tenant whose count it is".to_owned()
        } else if text.len() > Self::MAX_BYTES {
            let (key, bytes, most) = (quoted(text), text.len(), Self::MAX_BYTES);
            format!("the key {key} has {bytes} bytes; use at most {most}")
        } else if let Some(control) = text.chars().find(|it| it.is_control()) {
            let key = quoted(text);
            format!("the key {key} has the control character {control:?}; remove it")
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// The first half of its SHA-256. This is a stored format.
    pub(crate) fn digest(&self) -> u128 {
        let digest = Sha256::digest(self.0.as_bytes());
        u128::from_be_bytes(std::array::from_fn(|place| digest[place]))
    }

    /// The record of its count in `period`. Two keys with one digest would share that count, and
    /// still repeat nothing.
    pub(crate) fn record(&self, name: &str, period: &str) -> String {
        format!("{}{:032x}", keys::keyed(name, Some(period)), self.digest())
    }
}

impl Borrow<str> for TenantKey {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TenantKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quoted(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The digest is that of the first example in FIPS 180-4.
    #[test]
    fn the_record_name_is_pinned() {
        assert_eq!(
            TenantKey::new("abc").unwrap().record("invoices", "2026"),
            "keyed/invoices/2026/ba7816bf8f01cfea414140de5dae2223"
        );
    }
}
