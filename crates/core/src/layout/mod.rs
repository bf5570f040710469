//! How the 64 bits of an ID are divided, and what follows from that.
//!
//! Nothing here reads a clock or a store. Times are Unix milliseconds.
//!
//! ```
//! use nivid::Layout;
//!
//! let twitter = Layout::preset("twitter")?;
//! let id = twitter.make(1_539_202_764_211, &[("datacenter", 10), ("worker", 27)])?;
//! assert_eq!(id.to_string(), "1050118621198921728");
//!
//! let decoded = twitter.decode(id)?;
//! assert_eq!(decoded.unix_ms(), 1_539_202_764_211);
//! assert_eq!(decoded.field("worker"), Some(27));
//! # Ok::<(), nivid::Error>(())
//! ```

mod capacity;
mod decode;
mod definition;
mod encoding;
mod field;
mod id;
mod make;
mod pasted;
mod presets;
pub(crate) mod route;

pub use decode::{Decoded, is_plausible_time, plausible_presets};
pub use definition::Layout;
pub(crate) use encoding::BASE32_DIGITS;
pub use encoding::Encoding;
pub use field::{Field, Role};
pub use id::Id;
pub(crate) use make::require_span;
pub(crate) use pasted::layers;
pub use pasted::unwrapped;
pub use route::{Place, Router, Shards};
