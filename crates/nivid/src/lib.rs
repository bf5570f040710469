//! Unique IDs that never repeat.

mod error;
pub mod layout;
mod quote;
pub mod time;

pub use error::{Error, ErrorKind, Result};
pub use layout::{Encoding, Id, Layout};
