//! Times and durations as people write them. A time is a count of Unix milliseconds.
//!
//! Only [`now_unix_ms`] reads the clock, and nothing reads the `TZ` variable.
//!
//! ```
//! use nivid::time::{format_time, parse_time};
//!
//! let unix_ms = parse_time("2026-12-25 10:00", Some("Asia/Shanghai"))?;
//! assert_eq!(format_time(unix_ms), "2026-12-25T02:00:00.000Z");
//! # Ok::<(), nivid::Error>(())
//! ```

mod cursor;
mod date_order;
mod duration;
mod format;
mod not_a_time;
mod parser;
mod periods;
mod written;
mod zones;

use std::time::{SystemTime, UNIX_EPOCH};

pub use date_order::DateOrder;
pub use duration::{format_duration, parse_duration};
pub use format::format_time;
pub use parser::TimeParser;
pub use periods::{Every, Period, Periods};
pub(crate) use zones::{parse_offset, unknown_zone};

use crate::quote::quoted;
use crate::{Error, Result};

/// Reads one time, as [`TimeParser::parse_alone`] does.
pub fn parse_time(text: &str, zone: Option<&str>) -> Result<i64> {
    TimeParser::new(zone)?.parse_alone(text)
}

/// Reads an epoch: a date or a time, in UTC unless it has an offset, or Unix milliseconds.
/// A number that looks like a year, a date or Unix seconds is refused, not taken for January 1970.
pub fn parse_epoch(text: &str) -> Result<i64> {
    let refuse = |why: &str| {
        Error::invalid(format!(
            "{} {why}; write a date such as 2026-01-01, a time such as \
             2026-01-01T00:00:00+08:00, or Unix milliseconds",
            quoted(text)
        ))
    };
    match text.trim().parse() {
        Ok(1970..2100) => Err(refuse("looks like a year")),
        Ok(19_700_101..21_000_000) => Err(refuse("looks like a date without hyphens")),
        Ok(100_000_000..10_000_000_000) => Err(refuse("looks like Unix seconds")),
        Ok(unix_ms) => Ok(unix_ms),
        Err(_) => parse_time(text, None).map_err(|_| refuse("is not an epoch")),
    }
}

/// The time by the system's clock.
pub fn now_unix_ms() -> i64 {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_millis() as i64,
        Err(before) => -(before.duration().as_micros().div_ceil(1000) as i64),
    }
}
