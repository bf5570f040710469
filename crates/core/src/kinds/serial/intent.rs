//! Dates that print, but hardly what their author meant.

use super::date::Unit::{self, *};
use super::template::{Piece, Template};

impl Template {
    /// What looks mistyped in the date, and the likely intent. It completes "the template ...".
    pub(crate) fn likely_mistake(&self) -> Option<&'static str> {
        let units = Vec::from_iter(self.pieces.iter().filter_map(|piece| match piece {
            Piece::Date(unit) => Some(*unit),
            _ => None,
        }));
        let has = |any: &[Unit]| any.iter().any(|unit| units.contains(unit));
        let is_lone_minute = |place: usize| {
            let neighbours = [place.wrapping_sub(1), place + 1].map(|it| units.get(it));
            units[place] == Minute && !neighbours.contains(&Some(&Hour))
        };
        let (has_year, has_week_year) = (has(&[Year, ShortYear]), has(&[WeekYear, ShortWeekYear]));

        Some(if (0..units.len()).any(is_lone_minute) {
            "has %M, the minute, with no %H beside it; write %m for the month, or %H%M for the time"
        } else if !has(&[Minute]) && units.windows(2).any(|pair| pair == [Hour, Month]) {
            "has %m, the month, after the hour; write %M for the minute"
        } else if has(&[Second]) && !has(&[Minute]) {
            "has %S, the second, but no minute; write %H%M%S for the time"
        } else if has(&[Week]) && has_year && !has_week_year && !has(&[Month, DayOfYear]) {
            "has the week %V with the calendar's year, so 30 December 2024 would print as week 01 \
             of 2024; write %G or %g for the week's year"
        } else if has_week_year && !has_year && has(&[Quarter, Month, Day, DayOfYear]) {
            "has the week's year with a calendar date, so 30 December 2024 would print in 2025; \
             write %Y or %y for the year"
        } else if has(&[Day]) && has_year && !has(&[Month, Week, DayOfYear]) {
            "has a year and %d, the day of the month, but no month; add %m, or write %j for the \
             day of the year"
        } else {
            return None;
        })
    }
}
