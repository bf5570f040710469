//! Looking at and raising count records.

use std::sync::Arc;

use super::{Count, Terms};
use crate::admin::{self, Holder};
use crate::reserve::{Definition, Ledger, Reservation, keys};
use crate::{Result, Store};

/// A counter, or one period of a serial, as its store has it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CountStatus {
    /// A serial's period: the values of its date, down to the day.
    pub period: Option<String>,
    /// Where the next block starts: a counter's value, or a serial's count before any shuffling.
    pub next: u64,
    /// How many numbers no process has reserved yet.
    pub remaining: u64,
    /// How many numbers there are in all.
    pub capacity: u64,
    /// Who has the latest block. Processes that took earlier ones may still be using them.
    pub holder: Option<Holder>,
    /// What needs attention, each with its remedy.
    pub findings: Vec<String>,
}

pub(crate) struct CountAdmin {
    pub(crate) terms: Terms,
    pub(crate) store: Arc<dyn Store>,
}

impl CountAdmin {
    /// The ledger, once the store is known to be the one that `store_id` names.
    pub(crate) async fn ledger(&self) -> Result<Ledger> {
        let ledger = admin::ledger(Arc::clone(&self.store), self.terms.timeout);
        self.terms.identity.check_store(&ledger).await?;
        Ok(ledger)
    }

    /// `next` in the result is a position.
    pub(crate) async fn status(&self, ledger: &Ledger, count: &Count) -> Result<CountStatus> {
        let (terms, positions) = (&self.terms, &count.positions);
        let definition = ledger
            .read::<Definition>(&keys::definition(terms.name()))
            .await?;
        let floor = ledger.floor(&keys::count_floor(&count.key)).await?;
        let (ceiling, holder) = reservation(ledger, count).await?;
        let next = ceiling.max(floor).clamp(positions.start, positions.end);
        let (remaining, capacity) = (positions.end - next, positions.end - positions.start);

        let problems = [
            definition.and_then(|stored| terms.identity.compare(&stored.record).err()),
            terms
                .check_durability(ledger, &ledger.durability().await?)
                .err(),
            (remaining == 0).then(|| count.exhausted.clone()),
        ];
        let mut findings: Vec<String> =
            problems.iter().flatten().map(ToString::to_string).collect();
        if (1..capacity / 10).contains(&remaining) {
            findings.push(format!(
                "only {remaining} of {capacity} numbers are left; move to a generator with more"
            ));
        }
        Ok(CountStatus {
            period: None,
            next,
            remaining,
            capacity,
            holder,
            findings,
        })
    }

    /// Keeps new blocks at or above the position `floor`.
    pub(crate) async fn raise(
        &self,
        ledger: &Ledger,
        count: &Count,
        floor: u64,
    ) -> Result<Option<Holder>> {
        ledger
            .set_floor(&keys::count_floor(&count.key), |old| old.max(floor))
            .await?;
        Ok(reservation(ledger, count).await?.1)
    }

    pub(crate) async fn forget_definition(&self) -> Result<()> {
        admin::forget_definition(&self.ledger().await?, self.terms.name()).await
    }
}

async fn reservation(ledger: &Ledger, count: &Count) -> Result<(u64, Option<Holder>)> {
    let stored = ledger.read::<Reservation>(&count.key).await?;
    Ok(stored.map_or((0, None), |stored| {
        let record = &stored.record;
        (
            record.ceiling,
            (!record.given_back).then(|| Holder::new(record, None, None)),
        )
    }))
}
