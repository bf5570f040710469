//! Counts reserved in blocks: what counters and serials share.
//!
//! Callers take from [`HeldBlocks`], and a [`Refiller`] adds to them through the same claims as a
//! Snowflake's. The next block is a renewal while the record has our token, and a claim otherwise.
//! A [`BlockHolder`] makes the process known to operators' commands.

mod admin;
mod common;
pub(crate) mod count;
mod held;
mod holder;
mod lift;
mod refiller;
mod sizer;
mod start;

pub(crate) use admin::{CountAdmin, out_of_date};
pub use admin::{CountStatus, KeyCount};
pub(crate) use common::{CommonPlan, CommonSettings};
pub(crate) use count::{Count, Scale};
pub(crate) use held::{CallState, HeldBlocks, time_to_use};
pub(crate) use holder::{BlockHolder, is_broken};
pub(crate) use lift::Lift;
pub(crate) use refiller::Refiller;
pub(crate) use sizer::{DEFAULT_MAX_BLOCK, Sizing, check_range};
