//! IDs as text, both ways.

use std::fmt;
use std::str::FromStr;

use super::id::Id;
use super::pasted::{after_host, unwrapped};
use crate::quote::quoted;
use crate::{Error, Result};

const HEX_DIGITS: &[u8] = b"0123456789abcdef";
const HEX_WIDTH: u32 = 16;
pub(crate) const BASE32_DIGITS: &[u8] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const BASE32_WIDTH: u32 = 13;

/// How an [`Id`] is written. Hex and base32 have a fixed width, so the text sorts as the number does.
///
/// ```
/// use nivid::{Encoding, Id};
///
/// assert_eq!(Encoding::Hex.encode(Id::new(255)), "00000000000000ff");
/// assert_eq!(Encoding::Base32.parse("000000000007Z")?, Id::new(255));
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Unsigned decimal, without padding.
    #[default]
    Decimal,
    /// 16 lower-case hexadecimal digits.
    Hex,
    /// 13 upper-case digits of Crockford's base32.
    Base32,
}

impl Encoding {
    /// The ID as text.
    pub fn encode(self, id: Id) -> String {
        let mut text = String::new();
        self.encode_into(id, &mut text);
        text
    }

    /// Appends the ID to `text`, for loops that reuse one buffer.
    #[inline]
    pub fn encode_into(self, id: Id, text: &mut String) {
        let (digits, width) = match self {
            Self::Decimal => return text.push_str(itoa::Buffer::new().format(id.as_u64())),
            Self::Hex => (HEX_DIGITS, HEX_WIDTH),
            Self::Base32 => (BASE32_DIGITS, BASE32_WIDTH),
        };
        let bits = digits.len().ilog2();
        text.extend((0..width).rev().map(|place| {
            let digit = (id.as_u64() >> (place * bits)) as usize & (digits.len() - 1);
            char::from(digits[digit])
        }));
    }

    /// Reads an ID as people paste it: spaces, quotes, brackets, a trailing comma and a link
    /// that ends in the ID are ignored.
    ///
    /// A negative decimal is read as two's complement. Hex and base32 are read in either case and
    /// must have their full width, so that a cut-off ID is noticed; hex after `0x` may be shorter.
    /// Base32 ignores hyphens, and reads `I` and `L` as 1 and `O` as 0.
    pub fn parse(self, text: &str) -> Result<Id> {
        if self == Self::Decimal
            && let Some(id) = parse_decimal(text)
        {
            return Ok(id);
        }
        let text = unwrapped(text);
        let id = match self {
            Self::Decimal => parse_decimal(text),
            Self::Hex => match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
                Some(digits) => self.parse_digits(digits, 16, None),
                None => self.parse_digits(text, 16, Some(HEX_WIDTH)),
            },
            Self::Base32 => self.parse_digits(text, 32, Some(BASE32_WIDTH)),
        };
        id.ok_or_else(|| self.explain(text))
    }

    fn parse_digits(self, text: &str, radix: u64, width: Option<u32>) -> Option<Id> {
        let (mut value, mut count) = (0u64, 0usize);
        for c in text.chars().filter(|&c| !self.ignores(c)) {
            value = value.checked_mul(radix)?.checked_add(self.digit(c)?)?;
            count += 1;
        }
        (count > 0 && width.is_none_or(|width| count == width as usize)).then_some(Id::new(value))
    }

    /// The encoding whose full width and digits `text` has, though it was given as decimal.
    fn likely_meant(text: &str) -> Option<Self> {
        let fits = |encoding: Self, radix, width| {
            encoding
                .parse_digits(text, radix, Some(width))
                .map(|_| encoding)
        };
        let meant = fits(Self::Base32, 32, BASE32_WIDTH).or_else(|| fits(Self::Hex, 16, HEX_WIDTH));
        meant.filter(|_| text.contains(char::is_alphabetic))
    }

    fn ignores(self, c: char) -> bool {
        self == Self::Base32 && c == '-'
    }

    pub(crate) fn digit(self, c: char) -> Option<u64> {
        match (self, c.to_ascii_uppercase()) {
            (Self::Decimal, _) => c.to_digit(10).map(u64::from),
            (Self::Hex, _) => c.to_digit(16).map(u64::from),
            (Self::Base32, 'O') => Some(0),
            (Self::Base32, 'I' | 'L') => Some(1),
            (Self::Base32, upper) => BASE32_DIGITS
                .iter()
                .position(|&digit| char::from(digit) == upper)
                .map(|value| value as u64),
        }
    }

    /// The second pass over text that did not parse, which finds out why.
    #[cold]
    fn explain(self, text: &str) -> Error {
        let (prefixes, alphabet, width): (&[&str], _, _) = match self {
            Self::Decimal => (&["-", "+"], "the digits 0-9", None),
            Self::Hex => (&["0x", "0X"], "0-9 and a-f", Some(HEX_WIDTH)),
            Self::Base32 => (&[], "0-9 and A-Z without U", Some(BASE32_WIDTH)),
        };
        let digits = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix));
        let digits = digits.unwrap_or(text);
        let count = digits.chars().filter(|&c| !self.ignores(c)).count();
        let wrong = digits
            .chars()
            .zip(text.len() - digits.len() + 1..)
            .find(|&(c, _)| !self.ignores(c) && self.digit(c).is_none());

        let shown = quoted(text);
        if let Some(meant) = Self::likely_meant(text).filter(|_| self == Self::Decimal) {
            let error = Error::invalid(format!("the ID {shown} is not decimal"));
            return error.with_remedy(match meant {
                Self::Hex => "if it is hexadecimal, give {encoding} hex",
                _ => "if it is in base 32, as a TSID is, give {encoding} base32",
            });
        }
        Error::invalid(if after_host(text).is_some() {
            format!("the link {shown} does not clearly end in an ID; give the ID alone")
        } else if count == 0 {
            format!("the ID {shown} has no digits; a {self} ID is written with {alphabet}")
        } else if is_scientific(text) && (self == Self::Decimal || wrong.is_some()) {
            format!(
                "the ID {shown} is in scientific notation: a spreadsheet or a floating-point \
                 number has dropped its last digits; export it again as text"
            )
        } else if let Some((c, place)) = wrong {
            format!("the ID {shown} has {c:?} at position {place}; a {self} ID has only {alphabet}")
        } else if let Some(width) = width.filter(|&width| count != width as usize) {
            format!(
                "the ID {shown} has {count} digits; a {self} ID has {width}, with leading zeros"
            )
        } else {
            let largest = self.encode(Id::new(u64::MAX));
            format!("the ID {shown} does not fit in 64 bits; the largest is {largest}")
        })
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Encoding::Decimal.parse(text)
    }
}

fn parse_decimal(text: &str) -> Option<Id> {
    if text.starts_with('-') {
        text.parse::<i64>().ok().map(Id::from)
    } else {
        text.parse::<u64>().ok().map(Id::from)
    }
}

fn is_scientific(text: &str) -> bool {
    // Many locales write the mantissa with a decimal comma.
    text.contains(['e', 'E']) && text.replace(',', ".").parse::<f64>().is_ok()
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Decimal => "decimal",
            Self::Hex => "hex",
            Self::Base32 => "base32",
        })
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "decimal" => Ok(Self::Decimal),
            "hex" => Ok(Self::Hex),
            "base32" => Ok(Self::Base32),
            _ => Err(Error::invalid(format!(
                "unknown encoding {}; use decimal, hex or base32",
                quoted(name)
            ))),
        }
    }
}
