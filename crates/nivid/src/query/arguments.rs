//! The arguments that several queries take as text.

use nivid_core::time::{TimeParser, now_unix_ms};
use nivid_core::{Encoding, Error, Result};

/// Reads the time that was given for `parameter`, which may also be `now`.
pub(super) fn parse_time(parameter: &'static str, text: &str, times: &TimeParser) -> Result<i64> {
    match text {
        "now" => Ok(now_unix_ms()),
        _ => times
            .parse_alone(text)
            .map_err(|error| error.about(parameter)),
    }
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
