//! ULIDs. The type is our own, because the `ulid` crate reads text that overflows as another ID.

use std::fmt;
use std::str::FromStr;

use uuid::Uuid;

use super::rising::{self, COUNTER_BITS};
use super::{random, text};
use crate::layout::BASE32_DIGITS;
use crate::{Encoding, Error, Result};

pub(super) const LENGTH: usize = 26;
const BITS_AFTER_TIME: u32 = 80;
const RANDOM_BITS: u32 = BITS_AFTER_TIME - COUNTER_BITS;

/// A ULID: the millisecond, a 20-bit counter and 60 random bits.
///
/// These rise as those of [`uuid7`](crate::uuid7) do.
///
/// ```
/// let (first, second) = (nivid::ulid()?, nivid::ulid()?);
/// assert!(first.to_string() < second.to_string());
/// # Ok::<(), nivid::Error>(())
/// ```
#[inline(always)]
pub fn ulid() -> Result<Ulid> {
    let random = random::word()? >> (64 - RANDOM_BITS);
    let leading = rising::next()?;
    let rest = u128::from(leading.counter) << RANDOM_BITS | u128::from(random);
    Ok(Ulid::from_parts(leading.unix_ms, rest))
}

/// 128 bits that begin with a time, written as 26 digits of Crockford's base32.
///
/// It parses in either case, and converts to and from a [`Uuid`] with the same bits, for columns of
/// that type. With the `serde` feature it is a string.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ulid(u128);

impl Ulid {
    /// Takes the low 80 bits of `rest`.
    #[inline]
    pub(super) fn from_parts(unix_ms: u64, rest: u128) -> Self {
        Self(u128::from(unix_ms) << BITS_AFTER_TIME | rest & ((1 << BITS_AFTER_TIME) - 1))
    }

    #[inline(always)]
    pub(super) fn digits(self) -> [u8; LENGTH] {
        text::digits(self.0, BASE32_DIGITS)
    }

    /// The ULID with these bytes, the most significant first.
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(u128::from_be_bytes(bytes))
    }

    /// The bytes, which sort as the ULID does.
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0.to_be_bytes()
    }

    /// When it was made, in Unix milliseconds.
    pub const fn unix_ms(self) -> i64 {
        (self.0 >> BITS_AFTER_TIME) as i64
    }
}

impl From<Ulid> for Uuid {
    fn from(id: Ulid) -> Self {
        Self::from_u128(id.0)
    }
}

impl From<Uuid> for Ulid {
    fn from(id: Uuid) -> Self {
        Self(id.as_u128())
    }
}

impl fmt::Display for Ulid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::pad(f, &self.digits())
    }
}

impl FromStr for Ulid {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let digits = text::Digits {
            what: "a ULID",
            count: LENGTH,
            radix: 32,
            alphabet: "0-9 and A-Z without U",
            value_of: |c| Encoding::Base32.digit(c),
        };
        digits.parse(text::bare(written)).map(Self)
    }
}

text::impl_as_text!(Ulid);
