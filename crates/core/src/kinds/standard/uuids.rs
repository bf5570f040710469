//! UUIDs, as RFC 9562 lays them out.

use uuid::{Uuid, Variant};

use super::field_value::FieldValue;
use super::random;
use super::rising::{self, COUNTER_BITS};
use crate::Result;

/// A version 7 UUID has 12 free bits between its version and its variant, and 62 after.
const LOW_BITS: u32 = 62;
/// What the counter leaves of the 74.
const RANDOM_BITS: u32 = 12 + LOW_BITS - COUNTER_BITS;
/// From 1582-10-15, where versions 1, 2 and 6 start counting, to 1970.
const GREGORIAN_TO_UNIX_MS: i64 = 12_219_292_800_000;

/// A version 4 UUID: 122 bits from a cryptographic generator.
///
/// It fails only if the operating system gives no random bytes.
///
/// ```
/// assert_eq!(nivid::uuid4()?.get_version_num(), 4);
/// # Ok::<(), nivid::Error>(())
/// ```
#[inline]
pub fn uuid4() -> Result<Uuid> {
    let [high, low] = random::words()?;
    Ok(marked(4, high, low))
}

/// A version 7 UUID: the millisecond, a 20-bit counter and 54 random bits.
///
/// Each is greater than all that this process made before, in any thread. If the clock steps back,
/// the time in the IDs stands still until the clock has caught up. It never waits.
///
/// ```
/// let (first, second) = (nivid::uuid7()?, nivid::uuid7()?);
/// assert!(first < second);
/// # Ok::<(), nivid::Error>(())
/// ```
// Returned through memory, its unaligned bytes stall the caller that reads them.
#[inline(always)]
pub fn uuid7() -> Result<Uuid> {
    let random = random::word()? >> (64 - RANDOM_BITS);
    let leading = rising::next()?;
    let rest = u128::from(leading.counter) << RANDOM_BITS | u128::from(random);
    Ok(version_7(leading.unix_ms, rest))
}

/// Takes the low 74 bits of `rest`.
#[inline]
pub(super) fn version_7(unix_ms: u64, rest: u128) -> Uuid {
    marked(
        7,
        unix_ms << 16 | (rest >> LOW_BITS) as u64 & 0xfff,
        rest as u64,
    )
}

/// Overwrites the version and the variant.
#[inline]
fn marked(version: u64, high: u64, low: u64) -> Uuid {
    let high = high & !0xf000 | version << 12;
    Uuid::from_u64_pair(high, 0b10 << LOW_BITS | low & ((1 << LOW_BITS) - 1))
}

/// Other variants have no version: those bits mean something else.
pub(super) fn version(id: Uuid) -> Option<usize> {
    (id.get_variant() == Variant::RFC4122).then(|| id.get_version_num())
}

pub(super) fn unix_ms(id: Uuid) -> Option<i64> {
    let high = id.as_u64_pair().0;
    let (first, second, third) = (high >> 32, high >> 16 & 0xffff, high & 0xfff);
    let hundreds_of_ns = match version(id)? {
        1 => third << 48 | second << 32 | first,
        // The low 32 bits gave way to a local ID, so this is up to 7 minutes early.
        2 => third << 48 | second << 32,
        6 => first << 28 | second << 12 | third,
        7 => return Some((high >> 16).cast_signed()),
        _ => return None,
    };
    Some((hundreds_of_ns / 10_000).cast_signed() - GREGORIAN_TO_UNIX_MS)
}

pub(super) fn parts(id: Uuid) -> Vec<(&'static str, FieldValue)> {
    let (high, low) = id.as_u64_pair();
    let Some(version) = version(id) else {
        let variant = match id.get_variant() {
            _ if id.is_nil() => "nil",
            _ if id.is_max() => "max",
            Variant::NCS => "ncs",
            Variant::Microsoft => "microsoft",
            _ => "reserved",
        };
        return vec![("variant", FieldValue::Text(variant.to_owned()))];
    };
    let mut parts = vec![("version", FieldValue::Number(version as u64))];
    let node = (
        "node",
        FieldValue::Text(format!("{:012x}", low << 16 >> 16)),
    );
    match version {
        1 | 6 => parts.extend([
            ("clock_sequence", FieldValue::Number(low >> 48 & 0x3fff)),
            node,
        ]),
        2 => parts.extend([
            ("domain", FieldValue::Number(low >> 48 & 0xff)),
            ("local_id", FieldValue::Number(high >> 32)),
            ("clock_sequence", FieldValue::Number(low >> 56 & 0x3f)),
            node,
        ]),
        _ => {}
    }
    parts
}
