//! The kinds of ID.

pub(crate) mod blocks;
pub(crate) mod counter;
pub(crate) mod definition;
mod health;
pub(crate) mod keyed;
pub(crate) mod operating;
mod progression;
pub(crate) mod serial;
pub(crate) mod snowflake;
pub(crate) mod standard;

pub use health::Health;
