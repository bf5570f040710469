//! The limits and defaults of the settings that several kinds share.

use std::time::Duration;

use crate::quote::quoted;
use crate::time::format_duration;
use crate::{Error, Result};

pub(crate) const DEFAULT_MAX_AHEAD: Duration = Duration::from_secs(1);
pub(crate) const DEFAULT_MAX_SKEW: Duration = Duration::from_secs(10);
const MAX_NAME_BYTES: usize = 64;
const LONGEST_SPAN: Duration = Duration::from_hours(24 * 366);

/// Refuses a name that could not be part of a key. `what` says whose name it is.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte);
    if (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(allowed) {
        return Ok(());
    }
    let shown = quoted(name);
    Err(Error::invalid(format!(
        "{shown} cannot name a {what}; use 1 to {MAX_NAME_BYTES} ASCII letters, digits and _-.:"
    )))
}

/// Refuses a span below `shortest`, or one so long that it can only be a mistake.
pub(crate) fn check_span(setting: &str, span: Duration, shortest: Duration) -> Result<Duration> {
    if (shortest..=LONGEST_SPAN).contains(&span) {
        return Ok(span);
    }
    Err(Error::invalid(format!(
        "{setting} = {} is out of range; use {} to {}",
        format_duration(span),
        format_duration(shortest),
        format_duration(LONGEST_SPAN)
    )))
}

/// The default lease for a Snowflake with many node IDs. On a server it is long enough to cover a
/// usual failover, and it also bounds how long Snowflakes wait after a loss.
pub(crate) fn longest_default_lease(is_local_store: bool) -> Duration {
    match is_local_store {
        true => Duration::from_secs(5),
        false => Duration::from_mins(3),
    }
}
