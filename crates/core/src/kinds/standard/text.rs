//! Reading and writing the fixed-width text of these IDs.

use std::fmt;

use uuid::Uuid;

use crate::quote::quoted;
use crate::{Encoding, Error, Result};

pub(super) use crate::layout::unwrapped as bare;

/// The `x` of `name("x")`, as database shells print IDs.
pub(super) fn argument_of<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let call = without_prefix(text.strip_prefix("new ").unwrap_or(text), name)?;
    Some(bare(call.strip_prefix('(')?.strip_suffix(')')?))
}

fn without_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// The digits and hyphens of a UUID, out of any wrapping.
pub(super) fn unwrapped_uuid(text: &str) -> &str {
    let inner = without_prefix(text, "urn:uuid:")
        .or_else(|| without_prefix(text, "0x"))
        .or_else(|| argument_of("UUID", text));
    inner.unwrap_or(text)
}

pub(super) fn parse_uuid(written: &str) -> Result<Uuid> {
    let text = unwrapped_uuid(bare(written));
    Uuid::try_parse(text).or_else(|_| {
        Digits::hex("a UUID", 32).parse(&text.replace('-', ""))?;
        Err(Error::invalid(format!(
            "the ID {} has hyphens in the wrong places; a UUID's groups have 8, 4, 4, 4 and 12 digits",
            quoted(text)
        )))
    })
}

/// A number with a fixed count of digits.
pub(super) struct Digits {
    pub(super) what: &'static str,
    pub(super) count: usize,
    pub(super) radix: u128,
    pub(super) alphabet: &'static str,
    pub(super) value_of: fn(char) -> Option<u64>,
}

impl Digits {
    pub(super) fn hex(what: &'static str, count: usize) -> Self {
        Self {
            what,
            count,
            radix: 16,
            alphabet: "0-9 and a-f",
            value_of: |c| Encoding::Hex.digit(c),
        }
    }

    pub(super) fn parse(&self, text: &str) -> Result<u128> {
        let (what, count, alphabet) = (self.what, self.count, self.alphabet);
        let refusal = |problem| Error::invalid(format!("the ID {} {problem}", quoted(text)));
        let mut value = Some(0_u128);
        for c in text.chars() {
            let digit = (self.value_of)(c)
                .ok_or_else(|| refusal(format!("has {c:?}; {what} has only {alphabet}")))?;
            value =
                value.and_then(|value| value.checked_mul(self.radix)?.checked_add(digit.into()));
        }
        if text.len() != count {
            let found = text.len();
            return Err(refusal(format!("has {found} digits; {what} has {count}")));
        }
        value.ok_or_else(|| refusal(format!("does not fit in the 128 bits of {what}")))
    }
}

/// The low `N` digits of `bits`, in an ASCII alphabet whose size is a power of two.
#[inline(always)]
pub(super) fn digits<const N: usize>(mut bits: u128, alphabet: &[u8]) -> [u8; N] {
    let mut digits = [0; N];
    for digit in digits.iter_mut().rev() {
        *digit = alphabet[bits as usize % alphabet.len()];
        bits >>= alphabet.len().ilog2();
    }
    digits
}

#[inline]
pub(super) fn pad(f: &mut fmt::Formatter<'_>, ascii: &[u8]) -> fmt::Result {
    f.pad(str::from_utf8(ascii).map_err(|_| fmt::Error)?)
}

/// `Debug`, `Serialize` and `Deserialize`, through `Display` and `FromStr`.
macro_rules! impl_as_text {
    ($id:ident) => {
        impl std::fmt::Debug for $id {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({self})", stringify!($id))
            }
        }

        impl serde::Serialize for $id {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $id {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let parsed = <String as serde::Deserialize>::deserialize(deserializer)?.parse();
                parsed.map_err(|error: crate::Error| serde::de::Error::custom(error.message()))
            }
        }
    };
}

pub(super) use impl_as_text;
