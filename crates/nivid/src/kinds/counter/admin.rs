//! Looking at and raising a counter.

use std::fmt;
use std::sync::Arc;

use futures_lite::future::block_on;

use super::builder::Plan;
use crate::admin::{CountStatus, Holder};
use crate::kinds::blocks::CountAdmin;
use crate::{Error, Id, Result, Store};

/// Blocking calls on a counter's records, made by
/// [`CounterBuilder::admin`](crate::CounterBuilder::admin).
pub struct CounterAdmin {
    records: CountAdmin,
    plan: Plan,
}

impl CounterAdmin {
    pub(super) fn new(plan: Plan, store: Arc<dyn Store>) -> Self {
        let terms = plan.terms.clone();
        Self {
            records: CountAdmin { terms, store },
            plan,
        }
    }

    /// Reads how far the counter has come. It writes nothing.
    pub fn status(&self) -> Result<CountStatus> {
        let status = block_on(async {
            self.records
                .status(&self.records.ledger().await?, &self.plan.count)
                .await
        })?;
        Ok(CountStatus {
            next: self.plan.value_at(status.next),
            ..status
        })
    }

    /// Keeps new blocks above `above`, for good, and lets a counter go on that stopped because the
    /// store went back. Returns the holder of the latest block, which may still finish it.
    ///
    /// After a loss, stop every process first: their blocks may reach above what they have issued.
    pub fn raise(&self, above: Id) -> Result<Vec<Holder>> {
        let (plan, records) = (&self.plan, &self.records);
        let floor = plan.position_from(above.as_u64().saturating_add(1));
        if floor >= plan.count.positions.end {
            return Err(Error::invalid(format!(
                "no value of {} lies above {above} and below 2^63; give the largest value issued",
                plan.terms.name()
            )));
        }
        block_on(async {
            let ledger = records.ledger().await?;
            plan.terms.identity.open(&ledger).await?;
            Ok(Vec::from_iter(
                records.raise(&ledger, &plan.count, floor).await?,
            ))
        })
    }

    /// Clears the stored definition, so that the name can be opened with another `step` or
    /// `offset`, or as another kind. Values can then repeat, until [`raise`](Self::raise) is called.
    /// Stop its processes first: only the holder of the latest block is noticed, for ten minutes.
    pub fn forget_definition(&self) -> Result<()> {
        block_on(self.records.forget_definition())
    }
}

impl fmt::Debug for CounterAdmin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CounterAdmin")
            .field("name", &self.plan.terms.name())
            .finish_non_exhaustive()
    }
}
