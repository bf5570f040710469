//! Signs that IDs have passed through floating-point numbers.

use std::cmp::Ordering::{Equal, Greater, Less};

use nivid::Id;

use crate::report::{Rounded, RoundedBy};

/// How many IDs are enough to judge by.
pub(crate) const SAMPLES: usize = 50_000;
/// Intact IDs are called rounded less often than this.
const FALSE_ALARMS: f64 = 1e-6;
const SPREADSHEET_DIGITS: u32 = 15;
const FIRST_INEXACT_DOUBLE: u64 = 1 << f64::MANTISSA_DIGITS;
/// Fewer IDs than this show no pattern in their last bits.
const FEWEST_DOUBLES: usize = 8;
/// From this bit up, the common layouts have fields that vary even when traffic is low.
const FIRST_LIVELY_BIT: u32 = 10;

struct Rounder {
    by: RoundedBy,
    /// The smallest ID that it can spoil.
    from: u64,
    shows_in: fn(u64) -> bool,
    /// How likely an intact ID is to show it.
    chance: fn(u64) -> f64,
    /// What the IDs as a whole must show besides.
    suits: fn(&[u64]) -> bool,
}

/// In a tie, the later one is blamed.
const ROUNDERS: [Rounder; 3] = [
    Rounder {
        by: RoundedBy::Float,
        from: FIRST_INEXACT_DOUBLE,
        shows_in: is_double,
        chance: |id| 0.5_f64.powi(lost_bits(id) as i32),
        suits: use_every_bit_of_a_double,
    },
    Rounder {
        by: RoundedBy::JavaScript,
        from: FIRST_INEXACT_DOUBLE,
        shows_in: |id| Id::new(id).looks_rounded(),
        chance: |id| 0.5_f64.powi(lost_bits(id) as i32),
        suits: |_| true,
    },
    Rounder {
        by: RoundedBy::Spreadsheet,
        from: 10_u64.pow(SPREADSHEET_DIGITS),
        shows_in: |id| id.is_multiple_of(10_u64.pow(excess_digits(id))),
        // Not a tenth for each digit: with a sequence of 0, the factors of 2 are there already.
        chance: |id| 0.2_f64.powi(excess_digits(id) as i32),
        suits: |_| true,
    },
];

fn excess_digits(id: u64) -> u32 {
    id.ilog10() + 1 - SPREADSHEET_DIGITS
}

fn lost_bits(id: u64) -> u32 {
    id.ilog2() + 1 - f64::MANTISSA_DIGITS
}

fn is_double(id: u64) -> bool {
    id.trailing_zeros() >= lost_bits(id)
}

fn are_nearly_all_doubles(ids: &[u64]) -> bool {
    let doubles = ids.iter().filter(|&&id| is_double(id)).count();
    ids.len() >= FEWEST_DOUBLES && doubles * 20 >= ids.len() * 19
}

/// A quiet generator's IDs are doubles too, since their sequence is 0. Rounded ones differ in that
/// their zeros end just where a double's bits begin: their sequences are 256, 512, 768.
fn use_every_bit_of_a_double(ids: &[u64]) -> bool {
    let end_as = |order| {
        let telling = ids.iter().filter(|&&id| lost_bits(id) < FIRST_LIVELY_BIT);
        (telling.filter(|&&id| id.trailing_zeros().cmp(&lost_bits(id)) == order)).count()
    };
    // A real sequence of 256 follows many that no double can hold.
    are_nearly_all_doubles(ids) && end_as(Equal) > end_as(Less) && end_as(Greater) > 0
}

/// Each one's zeros can look like another's, so the one that explains most IDs is blamed. `sorted`
/// has no repeats.
pub(crate) fn examine(sorted: &[u64]) -> Option<Rounded> {
    let findings = ROUNDERS.iter().filter_map(|it| it.examine(sorted));
    findings.max_by_key(|finding| finding.count)
}

/// A note for duplicates among IDs that may be a quiet generator's, or rounded.
pub(crate) fn doubt(sorted: &[u64]) -> Option<String> {
    let large = &sorted[sorted.partition_point(|&id| id < FIRST_INEXACT_DOUBLE)..];
    are_nearly_all_doubles(large).then(|| {
        "the last bits of these IDs are zero, as is usual when traffic is low; a float leaves the \
         same zeros and can make different IDs equal, so check the duplicates at their source"
            .to_owned()
    })
}

pub(crate) fn explains(finding: &Rounded, id: u64) -> bool {
    let mut blamed = ROUNDERS.iter().filter(|rounder| rounder.by == finding.by);
    // JavaScript prints some doubles in full.
    let is_in_full = || finding.by == RoundedBy::JavaScript && is_double(id);
    blamed.any(|rounder| id >= rounder.from && ((rounder.shows_in)(id) || is_in_full()))
}

impl Rounder {
    /// A finding, if clearly more IDs show it than chance explains.
    fn examine(&self, sorted: &[u64]) -> Option<Rounded> {
        let ids = &sorted[sorted.partition_point(|&id| id < self.from)..];
        let expected: f64 = ids.iter().copied().map(self.chance).sum();
        let mut suspects = ids.iter().filter(|&&id| (self.shows_in)(id));
        let example = suspects.next()?.to_string();
        let count = suspects.count() as u64 + 1;
        // Chernoff's bound on the chance of so many.
        let ratio = count as f64 / expected;
        let by_chance = (count as f64 * (1.0 - ratio.ln()) - expected).exp();
        (ratio > 1.5 && by_chance < FALSE_ALARMS && (self.suits)(ids)).then_some(Rounded {
            by: self.by,
            count,
            examined: ids.len() as u64,
            example,
        })
    }
}
