//! Reading times, fast enough for millions of rows.

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::cursor::Cursor;
use super::date_order::DateOrder;
use super::format::format_time;
use super::not_a_time::explain;
use super::written::{Day, Written, Zone};
use super::zones::{bundled_zone, offset_of_abbreviation, parse_offset, unknown_zone};
use crate::quote::quoted;
use crate::{Error, Result};

/// Reads times in one zone, without allocating.
///
/// It takes RFC 3339, `2026-12-25 10:00`, `2026/12/25`, `2026年12月25日`, dates with an English
/// month's name, AM and PM, Unix seconds (10 digits, with or without a fraction) and Unix
/// milliseconds (13 digits). A year has four digits. An offset or a zone in the text beats the
/// parser's zone. Digits below the millisecond are dropped. Of a local time that occurs twice the
/// first is taken, and one that the clocks skip is refused.
///
/// ```
/// use nivid::time::{DateOrder, TimeParser};
///
/// let times = TimeParser::new(Some("Asia/Shanghai"))?.date_order(Some(DateOrder::DayFirst));
/// assert_eq!(times.parse("03/04/2026 3:00 PM")?, times.parse("Fri Apr 03 15:00:00 CST 2026")?);
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TimeParser {
    zone: TimeZone,
    date_order: Option<DateOrder>,
}

impl TimeParser {
    /// A parser for an IANA zone such as `Asia/Shanghai`, an offset such as `+08:00`, or else UTC.
    pub fn new(zone: Option<&str>) -> Result<Self> {
        let zone = match zone.map(str::trim) {
            None => TimeZone::UTC,
            Some(name) => match parse_offset(name) {
                Some(offset) => TimeZone::fixed(offset),
                None => named_zone(name)?,
            },
        };
        let date_order = None;
        Ok(Self { zone, date_order })
    }

    /// As [`new`](Self::new), by the program's own rules of the zone instead of the host's. Those
    /// are what [`Periods`](super::Periods) follow.
    pub fn with_bundled_rules(zone: &str) -> Result<Self> {
        let (zone, date_order) = (bundled_zone(zone)?, None);
        Ok(Self { zone, date_order })
    }

    /// Says how to read a date of numbers that ends with its year, such as `03/04/2026`.
    #[must_use]
    pub fn date_order(mut self, order: Option<DateOrder>) -> Self {
        self.date_order = order;
        self
    }

    /// The time in one of many rows, in Unix milliseconds. Spaces and quotes around it are ignored.
    ///
    /// Without a [date order](Self::date_order) even `25/12/2026` is refused. So the question comes
    /// at the first row, and no two rows are read in different orders.
    pub fn parse(&self, text: &str) -> Result<i64> {
        self.read(text, |text, _| {
            Err(refuse(
                text,
                "is a date of numbers that may start with the day or the month",
            )
            .with_remedy("set {date_order} to dmy or mdy, or write the year first"))
        })
    }

    /// As [`parse`](Self::parse), for a time that stands alone. A date that can be read in only one
    /// order, such as `25/12/2026`, needs no date order.
    pub fn parse_alone(&self, text: &str) -> Result<i64> {
        self.read(text, |text, (year, first, second)| match (first, second) {
            (13.., _) => Ok(DateOrder::DayFirst),
            _ if second > 12 || first == second => Ok(DateOrder::MonthFirst),
            _ => Err(refuse(
                text,
                &format!(
                    "may start with the day or the month; write the date as \
                     {year:04}-{second:02}-{first:02} or {year:04}-{first:02}-{second:02}"
                ),
            )),
        })
    }

    /// As [`parse_alone`](Self::parse_alone), for one end of a span. A year such as `2026` or a
    /// month such as `2026-11` stands for its start.
    pub fn parse_bound(&self, text: &str) -> Result<i64> {
        let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let whole = text.trim();
        let (year, month) = whole.split_once(['-', '/']).unwrap_or((whole, "1"));
        match (year.len(), month.len()) {
            (4, 1 | 2) if is_digits(year) && is_digits(month) => self
                .parse(&format!("{year}-{month:0>2}-01"))
                .map_err(|_| refuse(text, "is not on the calendar; use a month from 01 to 12")),
            _ => self.parse_alone(text),
        }
    }

    /// `find_order` is given the year and the two numbers before it, if there is no date order.
    fn read(
        &self,
        text: &str,
        find_order: fn(&str, (i16, i8, i8)) -> Result<DateOrder>,
    ) -> Result<i64> {
        let text =
            text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}'));
        if let Some(unix_ms) = Cursor(text.as_bytes()).unix_ms() {
            return Ok(unix_ms);
        }
        let (civil, offset) = match Cursor(text.as_bytes()).civil() {
            Some((civil, offset)) => (civil.map_err(|why| off_calendar(text, &why))?, offset),
            None => self.read_written(text, find_order)?,
        };
        let offset = offset.map_or_else(|| local_offset(text, civil, &self.zone), Ok)?;
        match offset.to_timestamp(civil) {
            Ok(timestamp) => Ok(timestamp.as_millisecond()),
            Err(_) => Err(refuse(text, "is too late; use a time before 9999-12-30")),
        }
    }

    fn read_written(
        &self,
        text: &str,
        find_order: fn(&str, (i16, i8, i8)) -> Result<DateOrder>,
    ) -> Result<(DateTime, Option<Offset>)> {
        let written = Written::read(text).ok_or_else(|| explain(text))?;
        let (year, month, day) = match written.day {
            Day::Known(year, month, day) => (year, month, day),
            Day::YearLast(year, first, second) => {
                let found = || find_order(text, (year, first, second));
                match self.date_order.map_or_else(found, Ok)? {
                    DateOrder::DayFirst => (year, second, first),
                    DateOrder::MonthFirst => (year, first, second),
                }
            }
            Day::ShortYear => {
                let why = "has a year of two digits, so its century and the place of its day are \
                           unsure; write or export the year with four digits";
                return Err(refuse(text, why));
            }
        };
        let civil = written.clock.on(year, month, day);
        let civil = civil.map_err(|why| off_calendar(text, &why))?;
        if written.weekday.is_some_and(|it| it != civil.weekday()) {
            let (date, weekday) = (civil.date(), civil.weekday());
            let why = format!("names the wrong day of the week: {date} is a {weekday:?}");
            return Err(refuse(text, &why));
        }
        let offset = written.zone.map(|zone| match zone {
            Zone::Offset(offset) => Ok(offset),
            Zone::Name(name) => local_offset(text, civil, &named_zone(name)?),
            Zone::Abbreviation(letters) => offset_of_abbreviation(letters, civil, &self.zone)
                .ok_or_else(|| {
                    refuse(
                        text,
                        &format!("has {letters}, which is not the name of one zone"),
                    )
                    .with_remedy(
                        "set {zone} to a place that uses it on that date, such as \
                             Asia/Shanghai or America/Chicago for CST, or write an offset",
                    )
                }),
        });
        Ok((civil, offset.transpose()?))
    }

    /// Writes RFC 3339 in this parser's zone, with milliseconds and the offset.
    pub fn format(&self, unix_ms: i64) -> String {
        let Ok(timestamp) = Timestamp::from_millisecond(unix_ms) else {
            return format_time(unix_ms);
        };
        let minutes = i64::from(self.zone.to_offset(timestamp).seconds() / 60);
        let sign = if minutes < 0 { '-' } else { '+' };
        let offset = format!("{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60);
        format_time(unix_ms + minutes * 60_000).replace('Z', &offset)
    }
}

fn named_zone(name: &str) -> Result<TimeZone> {
    TimeZone::get(name).map_err(|_| unknown_zone(name))
}

fn local_offset(text: &str, civil: DateTime, zone: &TimeZone) -> Result<Offset> {
    match zone.to_ambiguous_timestamp(civil).offset() {
        AmbiguousOffset::Unambiguous { offset } => Ok(offset),
        AmbiguousOffset::Fold { before, .. } => Ok(before),
        // A day whose midnight is skipped starts when the clocks jump.
        AmbiguousOffset::Gap { before, .. } if civil.time() == Time::midnight() => Ok(before),
        AmbiguousOffset::Gap { .. } => Err(refuse(
            text,
            "does not exist in that zone, whose clocks skip it; add an offset such as +01:00",
        )),
    }
}

fn off_calendar(text: &str, why: &jiff::Error) -> Error {
    match text.starts_with("0000-00-00") {
        true => refuse(
            text,
            "is MySQL's zero date, which stands for no time; put a real one in its place",
        ),
        false => refuse(text, &format!("is not on the calendar: {why}")),
    }
}

fn refuse(text: &str, why: &str) -> Error {
    Error::invalid(format!("{} {why}", quoted(text)))
}
