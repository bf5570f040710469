//! Counts reserved in blocks: what counters and serials share.
//!
//! Callers take from a [`Tally`], and a [`Refiller`] tops it up through the same claims as a
//! Snowflake's. The next block is a renewal while the record has our token, and a claim otherwise.

mod admin;
mod refiller;
mod sizer;
mod tally;
mod terms;

pub(crate) use admin::CountAdmin;
pub use admin::CountStatus;
pub(crate) use refiller::Refiller;
pub(crate) use sizer::Sizing;
pub(crate) use tally::{Caller, Count, Tally};
pub(crate) use terms::{Common, Terms};
