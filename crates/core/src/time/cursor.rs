//! The common forms of a time, which are read in one pass, and the steps that all forms share.

use std::ops::RangeInclusive;

use jiff::civil::DateTime;
use jiff::tz::Offset;

/// A time of day that has not been checked.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    pub(super) hour: i8,
    pub(super) minute: i8,
    pub(super) second: i8,
    pub(super) ms: i32,
}

impl Clock {
    pub(super) fn on(self, year: i16, month: i8, day: i8) -> Result<DateTime, jiff::Error> {
        // Unix time has no leap second. Its last millisecond keeps sorted input sorted.
        let (second, ms) = match self.second {
            60 => (59, 999),
            second => (second, self.ms),
        };
        DateTime::new(
            year,
            month,
            day,
            self.hour,
            self.minute,
            second,
            ms * 1_000_000,
        )
    }
}

/// The text that is still unread. jiff checks the calendar and the zone, but not the shape: its
/// `strptime` takes `10:5` for a time, and does not tell a wrong shape from a wrong date.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub(super) &'a [u8]);

impl Cursor<'_> {
    pub(super) fn unix_ms(mut self) -> Option<i64> {
        let unix_ms = match self.digits() {
            10 => self.number(10..=10)? * 1000 + self.fraction_ms()?,
            // A column with gaps comes out of pandas with `.0` after each number.
            13 => self
                .number(13..=13)
                .filter(|_| self.fraction_ms().is_some())?,
            _ => return None,
        };
        self.0.is_empty().then_some(unix_ms)
    }

    /// `None` if the text has the wrong shape; an inner error if it names no real day or hour.
    pub(super) fn civil(mut self) -> Option<(Result<DateTime, jiff::Error>, Option<Offset>)> {
        let year = self.number(4..=4)? as i16;
        let separator = self.take(b"-/")?;
        let month = self.number(1..=2)? as i8;
        self.take(&[separator])?;
        let day = self.number(1..=2)? as i8;

        let (mut hour, mut minute, mut second, mut ms) = (0, 0, 0, 0);
        if self.take(b"Tt ").is_some() && self.digits() > 0 {
            hour = self.number(1..=2)? as i8;
            self.take(b":")?;
            minute = self.number(2..=2)? as i8;
            if self.take(b":").is_some() {
                second = self.number(2..=2)? as i8;
                ms = self.fraction_ms()? as i32;
            }
        }
        self.take(b" ");
        let offset = match self.0 {
            [] => None,
            _ => Some(self.offset()?),
        };
        let clock = Clock {
            hour,
            minute,
            second,
            ms,
        };
        Some((clock.on(year, month, day), offset))
    }

    /// Reads all that is left as `Z`, `UTC`, `+08`, `+0800` or `+08:00`.
    pub(super) fn offset(mut self) -> Option<Offset> {
        if matches!(self.0, b"Z" | b"z" | b"UTC") {
            return Some(Offset::UTC);
        }
        let sign = if self.take(b"+-")? == b'-' { -1 } else { 1 };
        let hours = self.number(2..=2)?;
        let has_minutes = self.take(b":").is_some() || !self.0.is_empty();
        let minutes = if has_minutes { self.number(2..=2)? } else { 0 };
        if !self.0.is_empty() || hours > 23 || minutes > 59 {
            return None;
        }
        Offset::from_seconds(sign * (hours * 3600 + minutes * 60) as i32).ok()
    }

    pub(super) fn fraction_ms(&mut self) -> Option<i64> {
        if self.take(b".,").is_none() {
            return Some(0);
        }
        let digits = self.digits();
        let kept = digits.min(3);
        let ms = self.number(1..=3)? * 10i64.pow(3 - kept as u32);
        self.0 = &self.0[digits - kept..];
        Some(ms)
    }

    pub(super) fn digits(&self) -> usize {
        let bytes = self.0.iter();
        bytes.take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// Reads as many digits as `widths` allows.
    pub(super) fn number(&mut self, widths: RangeInclusive<usize>) -> Option<i64> {
        let (digits, rest) = self.0.split_at(self.digits().min(*widths.end()));
        self.0 = rest;
        let append = |value, digit: &u8| value * 10 + i64::from(digit - b'0');
        widths
            .contains(&digits.len())
            .then(|| digits.iter().fold(0, append))
    }

    pub(super) fn take(&mut self, one_of: &[u8]) -> Option<u8> {
        let (&byte, rest) = self.0.split_first()?;
        one_of.contains(&byte).then(|| {
            self.0 = rest;
            byte
        })
    }
}
