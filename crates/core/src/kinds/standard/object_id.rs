//! MongoDB's ObjectId as a value.

use std::fmt;
use std::str::FromStr;

use super::field_value::FieldValue;
use super::text;
use crate::{Error, Result};

pub(super) const LENGTH: usize = 24;
pub(super) const COUNTER_BITS: u32 = 24;

/// A MongoDB ObjectId: 12 bytes, written as 24 hex digits.
///
/// It parses in either case, and as `ObjectId("…")`. With the `serde` feature it is a string; for
/// BSON's own type, pass [`to_bytes`](Self::to_bytes) to `bson::oid::ObjectId::from_bytes`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId([u8; 12]);

impl ObjectId {
    pub(super) fn digits(self) -> [u8; LENGTH] {
        text::digits(self.bits(), b"0123456789abcdef")
    }

    /// `rest` is the process's five bytes and the counter's three.
    #[inline]
    pub(super) fn from_parts(unix_seconds: u32, rest: u64) -> Self {
        let mut bytes = [0; 12];
        bytes[..4].copy_from_slice(&unix_seconds.to_be_bytes());
        bytes[4..].copy_from_slice(&rest.to_be_bytes());
        Self(bytes)
    }

    /// The ObjectId with these bytes.
    pub const fn from_bytes(bytes: [u8; 12]) -> Self {
        Self(bytes)
    }

    /// The bytes, as BSON stores them.
    pub const fn to_bytes(self) -> [u8; 12] {
        self.0
    }

    /// The start of the second in which it was made, in Unix milliseconds.
    pub fn unix_ms(self) -> i64 {
        (self.bits() >> 64) as i64 * 1000
    }

    pub(super) fn parts(self) -> Vec<(&'static str, FieldValue)> {
        let rest = self.bits() as u64;
        let random = format!("{:010x}", rest >> COUNTER_BITS);
        vec![
            ("random", FieldValue::Text(random)),
            ("counter", FieldValue::Number(rest % (1 << COUNTER_BITS))),
        ]
    }

    fn bits(self) -> u128 {
        let mut bytes = [0; 16];
        bytes[4..].copy_from_slice(&self.0);
        u128::from_be_bytes(bytes)
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::pad(f, &self.digits())
    }
}

impl FromStr for ObjectId {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let bare = text::bare(written);
        let digits = text::argument_of("ObjectId", bare).unwrap_or(bare);
        let bits = text::Digits::hex("an ObjectId", LENGTH).parse(digits)?;
        Ok(Self::from_parts((bits >> 64) as u32, bits as u64))
    }
}

text::impl_as_text!(ObjectId);
