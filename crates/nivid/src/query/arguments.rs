//! The arguments that several queries take as text.

use nivid_core::time::{TimeParser, now_unix_ms, parse_duration};
use nivid_core::{Encoding, Error, Result};

/// Reads the time that was given for `parameter`, which may also be a year, a month, `now`, or a
/// distance from now such as `-7d`.
pub(super) fn parse_time(parameter: &'static str, text: &str, times: &TimeParser) -> Result<i64> {
    let from_now = |sign: i64, distance| {
        parse_duration(distance).map(|it| now_unix_ms() + sign * it.as_millis() as i64)
    };
    let time = match text.split_at_checked(1) {
        _ if text == "now" => Ok(now_unix_ms()),
        Some(("-", distance)) if distance.ends_with(char::is_alphabetic) => from_now(-1, distance),
        Some(("+", distance)) if distance.ends_with(char::is_alphabetic) => from_now(1, distance),
        _ => times.parse_bound(text),
    };
    time.map_err(|error| error.about(parameter))
}

pub(super) fn parse_encoding(name: Option<&str>) -> Result<Encoding> {
    name.map_or(Ok(Encoding::Decimal), str::parse)
}

/// Reads each `FIELD=VALUE`.
pub fn parse_fields(arguments: &[String]) -> Result<Vec<(&str, u64)>> {
    fn parse(argument: &str) -> Option<(&str, u64)> {
        let (name, value) = argument.split_once('=')?;
        Some((name.trim(), value.trim().parse().ok()?))
    }
    let refuse = |argument| {
        Error::invalid(format!(
            "{argument:?} does not set a field; write its name and a whole number that fits it, \
             as in node=7"
        ))
    };
    (arguments
        .iter()
        .map(|it| parse(it).ok_or_else(|| refuse(it))))
    .collect()
}

/// The condition is pasted into queries, so nothing but a column's name may pass.
pub(super) fn checked_column(column: &str) -> Result<&str> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let is_name = |part: &str| {
        let quoted = [('"', '"'), ('`', '`'), ('[', ']')]
            .into_iter()
            .find_map(|(open, close)| part.strip_prefix(open)?.strip_suffix(close));
        match quoted {
            Some(name) => {
                !name.is_empty() && name.chars().all(|c| is_letter(c) || c == ' ' || c == '-')
            }
            None => part.starts_with(|c: char| !c.is_numeric()) && part.chars().all(is_letter),
        }
    };
    if column.split('.').all(is_name) {
        return Ok(column);
    }
    Err(Error::invalid(format!(
        "{column:?} is not a column's name; write one such as id, orders.id or \"Order ID\""
    ))
    .about("sql"))
}
