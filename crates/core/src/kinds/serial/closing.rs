//! Which periods of a serial lie before a day, so that `prune` can close them.
//!
//! It goes by days of the calendar, not by moments, so that a change of zone reopens no period.

use jiff::civil::Date;

use super::date::Shown;
use super::template::{Piece, Template};
use crate::Result;

impl Template {
    /// The day, in the template's zone, that has the Unix `second`.
    pub(crate) fn day_at(&self, second: i64) -> Result<Date> {
        Ok(self.local_time(second)?.date())
    }

    /// The first day of the period that has `day`. `None` if periods come again, or have no date.
    pub(crate) fn first_day_of_period(&self, day: Date) -> Option<Date> {
        self.first_day(&self.shown_on(day))
    }

    /// Whether `period` is over when `day` begins. `None` if the template has no period of that name.
    pub(crate) fn ends_before(&self, period: &str, day: Date) -> Option<bool> {
        let on_day = self.shown_on(day);
        let first = self.first_day(&on_day.with_period(period)?);
        Some(
            first
                .zip(self.first_day(&on_day))
                .is_some_and(|(first, open)| first < open),
        )
    }

    fn shown_on(&self, day: Date) -> Shown {
        let mut shown = Shown::default();
        for piece in &self.pieces {
            if let Piece::Date(unit) = *piece
                && unit.is_of_period()
            {
                shown.set(unit, unit.at(day.into()));
            }
        }
        shown
    }

    fn first_day(&self, shown: &Shown) -> Option<Date> {
        let first = shown.first_moment()?;
        shown.span(first, &self.time_zone).map(|_| first.date())
    }
}
