//! Questions about IDs that need no store: [`Decode`], [`Make`], [`Range`], [`Route`] and
//! [`Reshard`].
//!
//! Their fields are named as the command line's flags, and their answers serialize as its `--json`.
//! Errors may quote what was asked, so escape them before showing them.
//!
//! ```
//! use nivid::config::{Scope, Settings};
//! use nivid::query::Make;
//!
//! let make = Make { time: "2026-12-25 10:00".into(), ..Make::default() };
//! let made = make.run(Scope::all(&Settings::default()))?;
//! assert_eq!(made.time.as_deref(), Some("2026-12-25T10:00:00.000Z"));
//! # Ok::<(), nivid::Error>(())
//! ```

mod arguments;
mod candidates;
mod choice;
mod decode;
mod make;
mod range;
mod reshard;
mod route;
mod serials;
mod span;
mod tables;
mod text_formats;

pub use self::arguments::parse_fields;
pub use self::choice::LayoutChoice;
pub use self::decode::{Decode, Decoder, Decoding, Guesses};
pub use self::make::Make;
pub use self::range::{Bounds, Range};
pub use self::reshard::{Reshard, ReshardPart, Resharding};
pub use self::route::{Route, Routed, Routing, Subject};
pub use self::span::TimeSpan;
pub use self::tables::{TablePart, Tables};
pub use self::text_formats::TextFormats;
