//! From the text of a cell to an ID of some kind.

use nivid::format::TextId;
use nivid::{Encoding, Result};

use crate::options::Expected;

pub(crate) enum Value {
    Integer(u64),
    /// An ID of the text format that was named.
    Formatted(TextId),
    /// Text, unless its shape shows a format.
    Unknown,
    /// Digits that are no integer, and so are text.
    Digits,
    /// A serial of the template that was named, and the time that it shows.
    Serial {
        unix_ms: Option<i64>,
    },
}

/// Reads 1 to 19 digits that do not start with 0, eight at a time.
#[inline]
pub(crate) fn plain_integer(text: &[u8]) -> Option<u64> {
    if text.len() > 19 || *text.first()? == b'0' {
        return None;
    }
    let (words, rest) = text.as_chunks();
    let mut value = 0;
    for &word in words {
        value = value * 100_000_000 + eight_digits(u64::from_le_bytes(word))?;
    }
    rest.iter().try_fold(value, |value, byte| {
        let digit = byte.wrapping_sub(b'0');
        (digit < 10).then(|| value * 10 + u64::from(digit))
    })
}

#[inline]
fn eight_digits(word: u64) -> Option<u64> {
    const EACH_BYTE: u64 = u64::MAX / 255;
    let digits = word ^ (0x30 * EACH_BYTE);
    // Adding 0x76 sets the top bit of a byte above 9.
    if (digits | digits.wrapping_add(0x76 * EACH_BYTE)) & (0x80 * EACH_BYTE) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours & 0xffff) * 10_000 + (fours >> 32))
}

/// Reads any cell. What is not of the expected kind is an error.
pub(crate) fn value(text: &str, expected: &Expected, encoding: Encoding) -> Result<Value> {
    let integer = || encoding.parse(text).map(|id| Value::Integer(id.as_u64()));
    match expected {
        Expected::Layout(_) | Expected::Counter(_) => integer(),
        Expected::Text(format) => format.parse(text).map(Value::Formatted),
        Expected::Serial(_, template) => template.decode(text).map(|it| Value::Serial {
            unix_ms: it.unix_ms(),
        }),
        Expected::Anything(_) if encoding != Encoding::Decimal => integer(),
        Expected::Anything(_) => {
            let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
            if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
                return Ok(Value::Unknown);
            }
            // Serials may be padded, or longer than 64 bits; 007 is not 7.
            let is_padded = digits.len() > 1 && digits.starts_with('0');
            Ok(match integer() {
                Ok(integer) if !is_padded => integer,
                _ => Value::Digits,
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::plain_integer;

    #[test]
    fn reads_digits_of_every_length_and_refuses_any_other_byte() {
        for digits in ["9999999999999999999", "1203456789087654321"] {
            for length in 1..=digits.len() {
                let text = &digits[..length];
                assert_eq!(plain_integer(text.as_bytes()), text.parse().ok());
                for at in 0..length {
                    for byte in (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit()) {
                        let mut spoiled = text.as_bytes().to_vec();
                        spoiled[at] = byte;
                        assert_eq!(plain_integer(&spoiled), None);
                    }
                }
            }
        }
    }
}
