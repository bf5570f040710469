//! Counts for each key: a counter or serial with `per_key` has one for each tenant.

mod limits;
mod tenant_key;

pub(crate) use limits::{KeyLimits, KeySettings};
pub(crate) use tenant_key::TenantKey;
