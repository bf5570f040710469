//! Looking at and raising a counter.

use std::fmt;
use std::sync::Arc;

use futures_lite::future::block_on;

use super::plan::Plan;
use crate::kinds::blocks::{CountAdmin, CountStatus};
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
        let status = self.counts.status(&records, &self.plan.count).await?;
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
        let (plan, name, value) = (&self.plan, self.plan.common.name(), above.as_u64());
        let floor = plan.scale.position_from(value.saturating_add(1));
        if floor >= plan.count.positions.end {
            return Err(Error::invalid(format!(
                "no value of {name} lies above {above} and below 2^63; give the largest value issued"
            )));
        }
        if value >= HUGE && !self.counts.context.force {
            let next = self.read_status(&Survey::default()).await?.next;
            if value / HUGE_GROWTH > next {
                return Err(Error::invalid(format!(
                    "{above} is far above {next}, where {name} stands, and may be another \
                     generator's ID"
                ))
                .with_remedy("check it, and if it is right, add {force}"));
            }
        }
        let floors = vec![(plan.count.key.clone(), floor)];
        self.counts.raise(floors, &plan.count).await
    }

    /// Undoes the last `raise`. It is refused once a block has been claimed above it.
    pub fn forget_floor(&self) -> Result<()> {
        block_on(self.counts.forget_floor(&self.plan.count))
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
