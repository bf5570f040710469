//! A span of time, as [`Range`](super::Range) and [`Route`](super::Route) take it.

use nivid_core::format::Format;
use nivid_core::time::TimeParser;
use nivid_core::{Encoding, Error, Result};

use super::arguments::{checked_column, parse_fields, parse_time};

/// A span of time, to find its IDs or its tables.
#[derive(Clone, Debug, Default)]
pub struct TimeSpan {
    /// The start: RFC 3339, a date and a time, Unix seconds or milliseconds, a year, a month
    /// such as `2026-11`, `now`, or a distance from now such as `-7d`.
    pub from: String,
    /// The end, which is not included.
    pub to: String,
    /// The fields that lie above the time, each as `FIELD=VALUE`.
    pub fields: Vec<String>,
    /// Whether to end `max_ahead` later, and so include the IDs of a burst that ran ahead.
    pub widen: bool,
    /// The column to write SQL conditions on.
    pub sql: Option<String>,
    /// The zone of a time without an offset, instead of that of the tables, or else UTC.
    pub zone: Option<String>,
}

/// A [`TimeSpan`] that has been checked, with its times in Unix milliseconds.
pub(super) struct ReadSpan<'a> {
    pub(super) from: i64,
    pub(super) to: i64,
    pub(super) column: Option<&'a str>,
    pub(super) fields: Vec<(&'a str, u64)>,
}

impl TimeSpan {
    /// `otherwise` reads the times if the span names no zone.
    pub(super) fn read(&self, otherwise: &TimeParser) -> Result<ReadSpan<'_>> {
        let own = self.zone.as_deref().map(|zone| TimeParser::new(Some(zone)));
        let own = own.transpose()?;
        let times = own.as_ref().unwrap_or(otherwise);
        Ok(ReadSpan {
            from: parse_time("from", &self.from, times)?,
            to: parse_time("to", &self.to, times)?,
            column: self.sql.as_deref().map(checked_column).transpose()?,
            fields: parse_fields(&self.fields)?,
        })
    }
}

/// `max_ahead` after `unix_ms`.
pub(super) fn widened(format: &Format, unix_ms: i64) -> Result<i64> {
    let no_lead = |_| {
        Error::invalid(format!("{} has no max_ahead", format.name()))
            .with_remedy("leave out {widen}")
    };
    let lead = format.bits().map_err(no_lead)?.max_ahead;
    Ok(unix_ms.saturating_add(lead.as_micros().div_ceil(1000) as i64))
}

pub(super) fn between(
    format: &Format,
    encoding: Encoding,
    column: &str,
    min: &str,
    max: &str,
) -> String {
    let is_number = format.is_integer() && encoding == Encoding::Decimal;
    let quote = if is_number { "" } else { "'" };
    format!("{column} BETWEEN {quote}{min}{quote} AND {quote}{max}{quote}")
}
