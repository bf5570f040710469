//! Unique IDs that never repeat.

mod error;

pub use error::{Error, ErrorKind, Result};
