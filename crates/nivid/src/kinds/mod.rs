//! The kinds of ID.

mod health;
pub(crate) mod serial;
pub(crate) mod snowflake;
pub(crate) mod standard;

pub use health::Health;
