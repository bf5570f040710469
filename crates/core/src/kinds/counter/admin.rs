//! Looking at and raising a counter.

use std::fmt;
use std::sync::Arc;

use futures_lite::future::block_on;

use super::plan::Plan;
use crate::kinds::blocks::{Count, CountAdmin, CountStatus};
use crate::kinds::keyed::{KeyFloors, TenantKey};
use crate::kinds::operating::forget;
use crate::kinds::operating::holder::Holder;
use crate::reserve::Survey;
use crate::{Error, Id, Result, Store};

/// Few counters come this far, and most Snowflake IDs do.
const HUGE: u64 = 1_000_000_000_000;
const HUGE_GROWTH: u64 = 1_000;

/// Blocking calls on a counter's records, made by
/// [`CounterBuilder::admin`](crate::CounterBuilder::admin).
pub struct CounterAdmin {
    pub(crate) counts: CountAdmin,
    plan: Plan,
}

impl CounterAdmin {
    pub(super) fn new(plan: Plan, store: Arc<dyn Store>) -> Self {
        Self {
            counts: CountAdmin::new(&plan.common, store),
            plan,
        }
    }

    /// Lets [`raise`](Self::raise) make a jump so large that it looks like another kind's ID, or
    /// end a pause with a value that looks out of date.
    #[must_use]
    pub fn force(mut self, force: bool) -> Self {
        self.counts.context.force = force;
        self
    }

    /// Stops waiting for a silent process that is dead: `HOST:PID`, or a host or a pid alone.
    #[must_use]
    pub fn gone(mut self, holder: &str) -> Self {
        self.counts.context.gone.push(holder.to_owned());
        self
    }

    /// Under `per_key`, makes the status, a raise and its undoing be about this key alone. Such a
    /// raise does not end the generator's pause, since it says nothing of the other keys.
    pub fn key(mut self, key: &str) -> Result<Self> {
        self.counts.tenant = Some(self.counts.tenant_of(key)?);
        Ok(self)
    }

    fn count(&self) -> Count {
        match &self.counts.tenant {
            Some(tenant) => self.plan.keyed_count(tenant),
            None => self.plan.count.clone(),
        }
    }

    /// Reads how far the counter has come. It writes nothing.
    pub fn status(&self) -> Result<CountStatus> {
        self.status_in(&Survey::default())
    }

    /// [`status`](Self::status), as one of many.
    pub fn status_in(&self, survey: &Survey) -> Result<CountStatus> {
        block_on(self.read_status(survey))
    }

    async fn read_status(&self, survey: &Survey) -> Result<CountStatus> {
        let records = self.counts.context.records().surveying(survey);
        let mut status = self.counts.status(&records, &self.count()).await?;
        self.counts
            .count_keys(&records, TenantKey::NO_PERIOD, &mut status)
            .await?;
        Ok(CountStatus {
            next: self.plan.scale.value_at(status.next),
            ..status
        })
    }

    /// Keeps the counter's values above `above`, and ends its pause.
    ///
    /// It waits some seconds for the processes that have it open to drop their lower values, and
    /// returns those that did not answer. Until it returns none, the raise is not complete.
    pub fn raise(&self, above: Id) -> Result<Vec<Holder>> {
        block_on(self.raise_async(above))
    }

    /// [`raise`](Self::raise), on any executor.
    pub async fn raise_async(&self, above: Id) -> Result<Vec<Holder>> {
        let (counts, count) = (&self.counts, self.count());
        if counts.common.per_key.is_some() && counts.tenant.is_none() {
            return Err(counts.lacks_key());
        }
        let floor = self.floor_above(above)?;
        self.check_jump(above, &count).await?;
        let Some(tenant) = counts.tenant.clone() else {
            return counts.raise(vec![(count.key.clone(), floor)], &count).await;
        };
        let mut floors = KeyFloors::default();
        floors.add(count.key.clone(), tenant, floor)?;
        counts
            .raise_keys(floors, false, TenantKey::NO_PERIOD, &count)
            .await
    }

    /// As [`raise`](Self::raise), under `per_key`, for every key that has a value. A key may come
    /// many times. Nothing is raised if `values` has an error.
    pub fn raise_keys(
        &self,
        values: impl IntoIterator<Item = Result<(String, Id)>>,
    ) -> Result<Vec<Holder>> {
        block_on(self.raise_keys_async(values))
    }

    /// [`raise_keys`](Self::raise_keys), on any executor.
    pub async fn raise_keys_async(
        &self,
        values: impl IntoIterator<Item = Result<(String, Id)>>,
    ) -> Result<Vec<Holder>> {
        let (counts, name, mut floors) =
            (&self.counts, self.plan.common.name(), KeyFloors::default());
        for value in values {
            let (key, above) = value?;
            let tenant = counts.tenant_of(&key)?;
            floors.add(
                tenant.record(name, TenantKey::NO_PERIOD),
                tenant,
                self.floor_above(above)?,
            )?;
        }
        for given in floors.0.values() {
            let above = self.plan.scale.value_at(given.floor.saturating_sub(1));
            if above >= HUGE {
                self.check_jump(Id::new(above), &self.plan.keyed_count(&given.tenant))
                    .await?;
            }
        }
        counts
            .raise_keys(
                floors,
                counts.tenant.is_none(),
                TenantKey::NO_PERIOD,
                &self.plan.count,
            )
            .await
    }

    fn floor_above(&self, above: Id) -> Result<u64> {
        let (plan, name) = (&self.plan, self.plan.common.name());
        let floor = plan.scale.position_from(above.as_u64().saturating_add(1));
        if floor >= plan.count.positions.end {
            return Err(Error::invalid(format!(
                "no value of {name} lies above {above} and below 2^63; give the largest value issued"
            )));
        }
        Ok(floor)
    }

    async fn check_jump(&self, above: Id, count: &Count) -> Result<()> {
        if above.as_u64() < HUGE || self.counts.context.force {
            return Ok(());
        }
        let status = self
            .counts
            .status(&self.counts.context.records(), count)
            .await?;
        let (next, name) = (
            self.plan.scale.value_at(status.next),
            self.plan.common.name(),
        );
        if above.as_u64() / HUGE_GROWTH > next {
            return Err(Error::invalid(format!(
                "{above} is far above {next}, where {name} stands, and may be another \
                 generator's ID"
            ))
            .with_remedy("check it, and if it is right, add {force}"));
        }
        Ok(())
    }

    /// Undoes the last `raise`. It is refused once a block has been claimed above it.
    pub fn forget_floor(&self) -> Result<()> {
        block_on(self.counts.forget_floor(&self.count()))
    }

    /// Clears the stored definition, so that the name can be opened with another `step` or
    /// `offset`, or as another kind. Its IDs then go on above the values issued. This is refused
    /// while a process has the counter open.
    pub fn forget_definition(&self) -> Result<()> {
        block_on(forget::definition(
            &self.counts.context,
            self.plan.common.name(),
            false,
        ))
    }

    /// As [`forget_definition`](Self::forget_definition), and the next definition may repeat values.
    pub fn forget_issued(&self) -> Result<()> {
        block_on(forget::definition(
            &self.counts.context,
            self.plan.common.name(),
            true,
        ))
    }
}

impl fmt::Debug for CounterAdmin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CounterAdmin")
            .field("name", &self.plan.common.name())
            .finish_non_exhaustive()
    }
}
