//! A backfill that stores nothing and gives out no ID.

use std::fmt;
use std::sync::Arc;

use super::backfill::Backfill;
use super::plan::Plan;
use crate::raw::DryRunStore;
use crate::{Error, Result, Store};

/// Finds what a [`Backfill`] would refuse, by running one that reads the store and keeps its writes
/// in memory. Made by
/// [`SnowflakeBuilder::rehearse_backfill`](crate::SnowflakeBuilder::rehearse_backfill). Its calls
/// block.
///
/// ```
/// use nivid::{MemoryStore, Node, Snowflake};
///
/// let orders = Snowflake::builder("orders").node(Node::Pinned(1000));
/// let mut rehearsal = orders.rehearse_backfill(MemoryStore::new())?;
/// rehearsal.add(1_600_000_000_000, None, "order 1");
/// rehearsal.add(1_500_000_000_000, None, "order 2");
/// assert!(rehearsal.finish().unwrap_err().message().starts_with("order 2: "));
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Debug)]
pub struct Rehearsal {
    backfill: Backfill,
    epoch_unix_ms: i64,
    rehearsed: Rehearsed,
    first_refusal: Option<Error>,
    /// The time and the label of the oldest row, if that is before the epoch.
    too_old: Option<(i64, String)>,
}

/// The rows of a [`Rehearsal`] that found nothing wrong.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rehearsed {
    /// How many there were.
    pub rows: u64,
    /// The times of the first and the last, if there were any.
    pub span_unix_ms: Option<(i64, i64)>,
}

impl Rehearsal {
    pub(super) fn open(plan: Plan, store: Arc<dyn Store>) -> Result<Self> {
        Ok(Self {
            epoch_unix_ms: plan.layout.epoch_unix_ms(),
            backfill: Backfill::open(plan, DryRunStore::beside_holders(store))?,
            rehearsed: Rehearsed::default(),
            first_refusal: None,
            too_old: None,
        })
    }

    /// Tries the next row, as [`Backfill::id_at`] would. A refusal waits for
    /// [`finish`](Self::finish), and names the row by `label`.
    pub fn add(&mut self, unix_ms: i64, key: Option<&str>, label: impl fmt::Display) {
        if unix_ms < self.too_old.as_ref().map_or(self.epoch_unix_ms, |it| it.0) {
            self.too_old = Some((unix_ms, label.to_string()));
        }
        if self.first_refusal.is_none() {
            let refusal = self.backfill.id_at(unix_ms, key).err();
            self.first_refusal = refusal.map(|error| error.context(label));
        }
        self.rehearsed.rows += 1;
        let span = self.rehearsed.span_unix_ms.get_or_insert((unix_ms, 0));
        span.1 = unix_ms;
    }

    /// Gives the first refusal. If any row is before the epoch, it refuses the oldest instead, so
    /// that the epoch in the message does for every row, sorted or not.
    pub fn finish(self) -> Result<Rehearsed> {
        if let Some((unix_ms, label)) = self.too_old {
            return Err(self.backfill.before_epoch(unix_ms).context(label));
        }
        self.first_refusal.map_or(Ok(self.rehearsed), Err)
    }
}
