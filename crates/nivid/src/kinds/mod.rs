//! The kinds of ID.

mod health;
pub(crate) mod serial;
pub(crate) mod snowflake;

pub use health::Health;
