//! Which periods of a serial lie in a span of time, and whether one can come twice.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::date::Shown;
use super::template::{Piece, Template};
use crate::{Error, Result};

/// Shorter than any day, whatever a zone does to its clocks.
const STRIDE_S: usize = 12 * 3600;
/// An ISO year of 53 weeks, and a day to spare.
const LONGEST_PERIOD_S: i64 = 372 * 24 * 3600;

impl Template {
    /// The periods that the Unix `seconds` fall in.
    pub(crate) fn periods(&self, seconds: RangeInclusive<i64>) -> Result<BTreeSet<String>> {
        let last = *seconds.end();
        let period = |second| Ok(self.dated(second)?.period().to_owned());
        seconds
            .step_by(STRIDE_S)
            .chain([last])
            .map(period)
            .collect()
    }

    /// The first Unix second after `second` that lies in another period. `None` without a date.
    pub(super) fn period_end(&self, second: i64) -> Result<Option<i64>> {
        let period = self.dated(second)?;
        let is_inside = |second| Ok::<_, Error>(self.dated(second)?.period() == period.period());
        // A search, because a zone's day may start at any hour, or be 23 or 25 hours long. Doubling
        // cannot leap to the period's return, which is always further off than its length.
        let (mut inside, mut outside) = (second, second + STRIDE_S as i64);
        while is_inside(outside)? {
            if outside - second > LONGEST_PERIOD_S {
                return Ok(None);
            }
            (inside, outside) = (outside, outside + (outside - second));
        }
        while outside - inside > 1 {
            let middle = inside.midpoint(outside);
            match is_inside(middle)? {
                true => inside = middle,
                false => outside = middle,
            }
        }
        Ok(Some(outside))
    }

    /// When the period of that Unix second began, in milliseconds. `None` for one that comes
    /// again, as a day without a year does.
    pub(crate) fn period_start(&self, second: i64) -> Option<i64> {
        let (time, mut shown) = (self.local_time(second).ok()?, Shown::default());
        for piece in &self.pieces {
            if let Piece::Date(unit) = *piece
                && unit.is_of_period()
            {
                shown.set(unit, unit.at(time));
            }
        }
        Some(shown.span(shown.first_moment()?, &self.time_zone)?.1)
    }
}
