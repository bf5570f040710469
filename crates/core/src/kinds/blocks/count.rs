//! One count record: the positions that it may give, and what is written there beside claims.

use std::ops::Range;
use std::sync::Arc;

use crate::kinds::keyed::TenantKey;
use crate::reserve::{Definition, RecordStore, Reservation, keys};
use crate::{Error, Result};

#[derive(Clone)]
pub(crate) struct Count {
    pub(crate) key: String,
    pub(crate) positions: Range<u64>,
    /// What callers are told when those are used up. All keys share it.
    pub(crate) exhausted: Arc<Error>,
    /// How positions become values, for a counter.
    pub(crate) scale: Option<Scale>,
    /// For a period that comes only once: nobody claims it before this time.
    pub(crate) first_claim_ms: Option<i64>,
    /// The key that it counts for, under `per_key`.
    pub(crate) tenant: Option<TenantKey>,
}

/// A counter's position `p` stands for the value `p * step + offset`, so a new `start` moves no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Scale {
    pub(crate) step: u64,
    pub(crate) offset: u64,
}

impl Scale {
    #[inline]
    pub(crate) fn value_at(self, position: u64) -> u64 {
        position
            .saturating_mul(self.step)
            .saturating_add(self.offset)
    }

    /// The first position whose value is at least `value`.
    pub(crate) fn position_from(self, value: u64) -> u64 {
        value.saturating_sub(self.offset).div_ceil(self.step)
    }
}

impl Count {
    /// The same positions, counted for `tenant` alone.
    pub(crate) fn for_tenant(&self, name: &str, period: &str, tenant: &TenantKey) -> Self {
        Self {
            key: tenant.record(name, period),
            positions: self.positions.clone(),
            exhausted: Arc::clone(&self.exhausted),
            tenant: Some(tenant.clone()),
            ..*self
        }
    }

    pub(crate) fn exhausted_error(&self) -> Error {
        let error = Error::clone(&self.exhausted);
        match &self.tenant {
            Some(tenant) => error.context(format_args!("for the key {tenant}")),
            None => error,
        }
    }

    /// The lowest position that `raise`, and the name's earlier definitions, leave to be issued.
    pub(crate) async fn read_floor(
        &self,
        records: &RecordStore,
        definition: &Definition,
    ) -> Result<u64> {
        let raised = records.floor(&keys::count_floor(&self.key)).await?.floor;
        let inherited = self
            .scale
            .map(|scale| scale.position_from(definition.issued_below));
        Ok(raised.max(inherited.unwrap_or(0)))
    }

    /// Where a new claim on `record` starts, if no floor is higher.
    pub(crate) fn next_after(&self, record: Option<&Reservation>) -> u64 {
        let (ceiling, skipped) = record.map_or((0, 0), |record| (record.ceiling, record.skipped));
        ceiling.max(self.positions.start.saturating_add(skipped))
    }
}

/// Whether the record `key`, which the definition of `name` says exists, is gone.
pub(crate) async fn is_missing(records: &RecordStore, name: &str, key: &str) -> Result<bool> {
    // The definition is read first. A record is created before its definition names it, so in the
    // other order a new record would look lost.
    let is_named = || async {
        let definition = records.read::<Definition>(&keys::definition(name)).await?;
        Ok(definition.is_some_and(|stored| stored.record.counts.iter().any(|it| it == key)))
    };
    if !is_named().await? || records.read::<Reservation>(key).await?.is_some() {
        return Ok(false);
    }
    // `prune` strikes a record off before it deletes it.
    is_named().await
}
