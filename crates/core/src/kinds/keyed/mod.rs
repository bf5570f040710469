//! Counts for each key: a counter or serial with `per_key` has one for each tenant.
//!
//! Each open key has the blocks and the refiller that a plain count has. Callers find them in one
//! table, and queue a *job* when a key needs the store. One renewer follows the root for all keys.

mod admin;
mod admission;
mod counts;
mod departed;
mod dispatch;
mod issuer;
mod job;
mod limits;
mod open_key;
mod renewer;
mod schedule;
mod series;
mod source;
mod table;
mod tenant_key;

pub(crate) use admin::KeyFloors;
pub(crate) use admission::{Admission, Place, SeenTally};
pub(crate) use counts::Counts;
pub(crate) use limits::{KeyLimits, KeySettings};
pub(crate) use series::{PeriodPlan, Series};
pub(crate) use source::PerKey;
pub(crate) use tenant_key::TenantKey;
