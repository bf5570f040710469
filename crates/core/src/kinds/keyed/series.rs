//! What differs between a counter and a serial with a count for each key.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::tenant_key::TenantKey;
use crate::generator::source::Slots;
use crate::kinds::blocks::{CommonPlan, Count, Sizing};
use crate::reserve::{Definition, Driver};
use crate::{Health, Result};

/// The present period, whose count each key has a copy of.
pub(crate) struct PeriodPlan {
    pub(crate) name: String,
    pub(crate) count: Count,
    /// For a period with a date: how far the clock may be from the store's.
    pub(crate) max_skew: Option<Duration>,
}

/// Turns a key's positions into IDs. It lives under the lock of the open keys.
pub(crate) trait Series: Send + 'static {
    type Plan: Send + Sync + 'static;
    type Id: Send;
    /// What it keeps for each open key.
    type PerKey: Default + Send;

    fn new(plan: &Arc<Self::Plan>, driver: &Driver) -> Self;

    fn settings(plan: &Self::Plan) -> (&CommonPlan, Sizing);

    fn check_key(_plan: &Self::Plan, key: &str) -> Result<()> {
        TenantKey::check(key)
    }

    fn ids(slots: Slots<'_>) -> Result<&mut [Self::Id]>;

    /// Reads the clock, and names the period that [`write`](Self::write) then prints.
    fn period(&mut self) -> Result<&str>;

    fn plan_period(&mut self) -> Result<PeriodPlan>;

    /// How long the period that was last planned goes on. `None` is for ever.
    fn time_left(&mut self) -> Option<Duration> {
        None
    }

    /// Takes what it needs from `definition`. Says whether positions now stand for other IDs.
    fn adopt(&mut self, _definition: &Definition) -> Result<bool> {
        Ok(false)
    }

    /// Overwrites `ids`, which has a place for each of `positions`.
    fn write(
        &mut self,
        key: &str,
        own: &mut Self::PerKey,
        count: &Count,
        positions: Range<u64>,
        ids: &mut [Self::Id],
    );

    /// The figures that only it has.
    fn health(&mut self) -> Health {
        Health::default()
    }
}
