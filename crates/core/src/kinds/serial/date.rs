//! The parts of a date that a template can print, and the period that they make.

use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;

/// One number of a date. The order, coarsest first, is that of a period's text: a stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Year,
    ShortYear,
    WeekYear,
    ShortWeekYear,
    Quarter,
    Month,
    Week,
    DayOfYear,
    Day,
    Weekday,
    Hour,
    Minute,
    Second,
}

use Unit::*;

const OF_PERIOD: [Unit; 10] = [
    Year,
    ShortYear,
    WeekYear,
    ShortWeekYear,
    Quarter,
    Month,
    Week,
    DayOfYear,
    Day,
    Weekday,
];

/// A year of two digits is read as one of the hundred from here.
const CENTURY: i16 = 2000;

impl Unit {
    /// The unit that `%letter` prints.
    pub(super) fn of_directive(letter: char) -> Option<Self> {
        Some(match letter {
            'Y' => Year,
            'y' => ShortYear,
            'G' => WeekYear,
            'g' => ShortWeekYear,
            'q' => Quarter,
            'm' => Month,
            'V' => Week,
            'j' => DayOfYear,
            'd' => Day,
            'u' => Weekday,
            'H' => Hour,
            'M' => Minute,
            'S' => Second,
            _ => return None,
        })
    }

    pub(super) fn is_of_period(self) -> bool {
        OF_PERIOD.contains(&self)
    }

    pub(super) fn width(self) -> usize {
        match self {
            Year | WeekYear => 4,
            DayOfYear => 3,
            Quarter | Weekday => 1,
            _ => 2,
        }
    }

    pub(super) fn print(self, time: DateTime) -> String {
        format!("{:01$}", self.at(time), self.width())
    }

    pub(super) fn at(self, time: DateTime) -> i16 {
        let week_date = || time.date().iso_week_date();
        match self {
            Year => time.year(),
            ShortYear => time.year() % 100,
            WeekYear => week_date().year(),
            ShortWeekYear => week_date().year() % 100,
            Quarter => i16::from(time.month() + 2) / 3,
            Month => time.month().into(),
            Week => week_date().week().into(),
            DayOfYear => time.day_of_year(),
            Day => time.day().into(),
            Weekday => time.weekday().to_monday_one_offset().into(),
            Hour => time.hour().into(),
            Minute => time.minute().into(),
            Second => time.second().into(),
        }
    }
}

/// The value of each unit that a serial shows.
#[derive(Default)]
pub(super) struct Shown([Option<i16>; Second as usize + 1]);

impl Shown {
    /// Returns false if the unit already has another value.
    pub(super) fn set(&mut self, unit: Unit, value: i16) -> bool {
        *self.0[unit as usize].get_or_insert(value) == value
    }

    fn get(&self, unit: Unit) -> Option<i16> {
        self.0[unit as usize]
    }

    fn has(&self, unit: Unit) -> bool {
        self.get(unit).is_some()
    }

    /// Two serials whose dates read the same down to the day have the same period, and no others.
    pub(super) fn period(&self) -> String {
        let print = |&unit: &Unit| Some(format!("{:01$}", self.get(unit)?, unit.width()));
        let parts: Vec<String> = OF_PERIOD.iter().filter_map(print).collect();
        if parts.is_empty() {
            "all".to_owned()
        } else {
            parts.join("-")
        }
    }

    /// The same units, with the values that `period` has. `None` if it is no period of theirs.
    pub(super) fn with_period(&self, period: &str) -> Option<Self> {
        let mut shown = Self::default();
        let units = OF_PERIOD.iter().filter(|unit| self.has(**unit));
        for (unit, part) in units.zip(period.split('-')) {
            shown.set(*unit, part.parse().ok()?);
        }
        let is_whole = period.len() == self.period().len() && shown.period() == period;
        (is_whole && shown.first_moment().is_some()).then_some(shown)
    }

    /// The first moment that shows these values, or `None` if the calendar has none.
    pub(super) fn first_moment(&self) -> Option<DateTime> {
        let clock = |unit| self.get(unit).unwrap_or(0) as i8;
        let time = Time::new(clock(Hour), clock(Minute), clock(Second), 0).ok()?;
        let within = |unit, last| match self.get(unit) {
            Some(value) => value as i8..=value as i8,
            None => 1..=last,
        };
        let days_of = |year| {
            within(Month, 12).flat_map(move |month| {
                within(Day, 31).filter_map(move |day| Date::new(year, month, day).ok())
            })
        };
        let fits = |moment: &DateTime| {
            let mut units = OF_PERIOD.iter();
            units.all(|&unit| self.get(unit).is_none_or(|value| value == unit.at(*moment)))
        };
        let days = self.years().flat_map(days_of);
        days.map(|day| day.to_datetime(time)).find(fits)
    }

    fn year(&self, long: Unit, short: Unit) -> Option<i16> {
        self.get(long)
            .or(self.get(short).map(|year| CENTURY + year))
    }

    fn years(&self) -> RangeInclusive<i16> {
        match (
            self.year(Year, ShortYear),
            self.year(WeekYear, ShortWeekYear),
        ) {
            (Some(year), _) => year..=year,
            (None, Some(year)) => year - 1..=year + 1,
            // These 28 years have every arrangement of days and weeks.
            (None, None) => CENTURY..=CENTURY + 27,
        }
    }

    /// The span that these values name, in ISO 8601, and its start in Unix milliseconds. `None`
    /// where they leave it open, as a day without a month does.
    pub(super) fn span(&self, first: DateTime, zone: &TimeZone) -> Option<(String, i64)> {
        let has_year = self.year(Year, ShortYear).is_some();
        let has_week_year = self.year(WeekYear, ShortWeekYear).is_some();
        let has_day = has_year && (self.has(DayOfYear) || self.has(Month) && self.has(Day))
            || has_week_year && self.has(Week) && self.has(Weekday);
        let only = |units: &[Unit]| {
            OF_PERIOD
                .iter()
                .all(|it| !self.has(*it) || units.contains(it))
        };

        let mut start = first.date().to_datetime(Time::midnight());
        let text = if has_day {
            let mut text = first.date().to_string();
            let mut clock = [0; 3];
            for (place, (unit, mark)) in [(Hour, 'T'), (Minute, ':'), (Second, ':')]
                .into_iter()
                .enumerate()
            {
                let Some(value) = self.get(unit) else { break };
                text += &format!("{mark}{value:02}");
                clock[place] = value as i8;
            }
            start = first.date().at(clock[0], clock[1], clock[2], 0);
            text
        } else if has_year && only(&[Year, ShortYear, Quarter, Month]) {
            match (self.get(Month), self.get(Quarter)) {
                (Some(month), _) => format!("{:04}-{month:02}", first.year()),
                (None, Some(quarter)) => format!("{:04}-Q{quarter}", first.year()),
                (None, None) => format!("{:04}", first.year()),
            }
        } else if has_week_year && only(&[WeekYear, ShortWeekYear, Week]) {
            let week = self.get(Week).map(|week| format!("-W{week:02}"));
            format!("{:04}{}", WeekYear.at(first), week.unwrap_or_default())
        } else {
            return None;
        };
        Some((text, zone.to_timestamp(start).ok()?.as_millisecond()))
    }
}
