//! Time cut into years, months, weeks, days or hours of one zone.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{DateTime, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::format::format_time;
use super::zones::bundled_zone;
use crate::quote::quoted;
use crate::{Error, Result};

/// The length of a [`Period`]. It parses from its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Every {
    /// From 1 January.
    Year,
    /// From the first of the month.
    Month,
    /// From Monday, as in ISO 8601.
    Week,
    /// From midnight.
    Day,
    /// From the full hour.
    Hour,
}

const NAMES: [(&str, Every); 5] = [
    ("year", Every::Year),
    ("month", Every::Month),
    ("week", Every::Week),
    ("day", Every::Day),
    ("hour", Every::Hour),
];

impl FromStr for Every {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = NAMES.iter().find(|(name, _)| *name == text);
        found.map(|(_, every)| *every).ok_or_else(|| {
            let text = quoted(text);
            Error::invalid(format!(
                "{text} is not a period; use year, month, week, day or hour"
            ))
        })
    }
}

impl fmt::Display for Every {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].0)
    }
}

/// Periods that follow each other without a gap or an overlap.
///
/// Each starts when the zone's clocks first reach it. So an hour that the clocks repeat is one long
/// period, and one that they skip is none.
#[derive(Clone, Debug)]
pub struct Periods {
    every: Every,
    zone: TimeZone,
}

/// One of the [`Periods`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    /// When it starts.
    pub from_unix_ms: i64,
    /// When the next one starts.
    pub to_unix_ms: i64,
    local_start: DateTime,
}

impl Periods {
    /// `zone` is an IANA name such as `Asia/Shanghai`, or an offset such as `+08:00`.
    pub fn new(every: Every, zone: &str) -> Result<Self> {
        let zone = bundled_zone(zone)?;
        Ok(Self { every, zone })
    }

    /// The period that holds `unix_ms`.
    pub fn at(&self, unix_ms: i64) -> Result<Period> {
        self.find(unix_ms).map_err(|_| {
            Error::invalid(format!(
                "the time {} is off the calendar; use one before the year 9999",
                format_time(unix_ms)
            ))
        })
    }

    fn find(&self, unix_ms: i64) -> Result<Period, jiff::Error> {
        let local = self.zone.to_datetime(Timestamp::from_millisecond(unix_ms)?);
        let (date, midnight) = (local.date(), Time::midnight());
        let (date, time, length) = match self.every {
            Every::Year => (date.first_of_year(), midnight, 1.year()),
            Every::Month => (date.first_of_month(), midnight, 1.month()),
            Every::Week => {
                let since_monday = date.weekday().to_monday_zero_offset().days();
                (date.checked_sub(since_monday)?, midnight, 1.week())
            }
            Every::Day => (date, midnight, 1.day()),
            Every::Hour => (date, Time::new(local.hour(), 0, 0, 0)?, 1.hour()),
        };
        let mut local_start = date.to_datetime(time);
        // Clocks that were put back may show a period that has ended.
        loop {
            let next = local_start.checked_add(length)?;
            let to_unix_ms = self.first_reached(next)?;
            if unix_ms < to_unix_ms {
                return Ok(Period {
                    from_unix_ms: self.first_reached(local_start)?,
                    to_unix_ms,
                    local_start,
                });
            }
            local_start = next;
        }
    }

    fn first_reached(&self, local: DateTime) -> Result<i64, jiff::Error> {
        let candidates = self.zone.to_ambiguous_timestamp(local);
        let is_skipped = matches!(candidates.offset(), AmbiguousOffset::Gap { .. });
        let mut moment = candidates.compatible()?;
        if is_skipped {
            let after = moment.checked_add(SignedDuration::from_secs(1))?;
            let jump = self.zone.preceding(after).next();
            moment = jump.map_or(moment, |jump| jump.timestamp());
        }
        Ok(moment.as_millisecond())
    }
}

impl Period {
    /// Its local start, by a `strftime` pattern such as `%Y%m`.
    pub fn format(&self, pattern: &str) -> Result<String> {
        jiff::fmt::strtime::format(pattern, self.local_start)
            .map_err(|why| Error::invalid(format!("{} is no date pattern: {why}", quoted(pattern))))
    }
}
