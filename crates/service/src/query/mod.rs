//! Questions about IDs that need no store: [`Decode`], [`Make`], [`Range`] and [`Route`].
//!
//! Their fields are named as the command line's flags, and their answers serialize as its `--json`.
//! Errors may quote what was asked, so escape them before showing them.
//!
//! ```
//! use nivid_service::Settings;
//! use nivid_service::query::{Make, Scope};
//!
//! let make = Make { time: "2026-12-25 10:00".into(), ..Make::default() };
//! let made = make.run(Scope::all(&Settings::default()))?;
//! assert_eq!(made.time.as_deref(), Some("2026-12-25T10:00:00.000Z"));
//! # Ok::<(), nivid::Error>(())
//! ```

mod decode;
mod format;
mod make;
mod range;
mod reading;
mod route;
mod scope;

use std::time::{SystemTime, UNIX_EPOCH};

use nivid::time::TimeParser;
use nivid::{Encoding, Result};

pub use self::decode::{Decode, Decoder, Decoding, Guesses};
pub use self::format::{Chosen, LayoutChoice};
pub use self::make::Make;
pub use self::range::{Bounds, Range};
pub use self::reading::{Doubt, Fields, Reading};
pub use self::route::{Route, Routed, Routing, Subject};
pub use self::scope::Scope;

/// The time by the system's clock.
pub fn now_unix_ms() -> i64 {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(since) => since.as_millis() as i64,
        Err(before) => -(before.duration().as_millis() as i64),
    }
}

/// Reads the time that was given for `flag`, which may also be `now`.
fn parse_time(flag: &str, text: &str, times: &TimeParser) -> Result<i64> {
    match text {
        "now" => Ok(now_unix_ms()),
        _ => times.parse(text).map_err(|error| error.context(flag)),
    }
}

fn parse_encoding(name: Option<&str>) -> Result<Encoding> {
    name.map_or(Ok(Encoding::Decimal), str::parse)
}
