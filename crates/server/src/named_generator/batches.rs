//! Makes the reply to a request for many IDs: in its turn, within the budget, a slice at a time.

use std::sync::Arc;
use std::time::Duration;

use nivid::{Batch, Error, ErrorKind, ForKey, Ids};
use tokio::task::coop::consume_budget;

use super::queue::Turn;
use super::{LONGEST_BATCH_SECONDS, NamedGenerator, check_request};
use crate::budget::{Budget, Counted};
use crate::refusal::Refusal;
use crate::usage::Usage;

/// A slice takes about a tenth of a millisecond to make and to write.
const INTEGERS_IN_A_SLICE: usize = 8192;
const TEXTS_IN_A_SLICE: usize = 256;
/// Tokio has a task give way once it has used 128 of these.
const UNITS_OF_A_SLICE: usize = 128;
/// A larger batch waits until those that came before it are complete.
const LARGEST_UNQUEUED: usize = 1024;
const QUEUE_TIME: Duration = Duration::from_secs(30);
/// What is reserved for each ID, until the first slice shows its size.
const GUESSED_ID_BYTES: usize = 44;

/// A request for IDs.
#[derive(Clone, Copy)]
pub(crate) struct Order<'a> {
    pub(crate) count: usize,
    pub(crate) key: Option<&'a str>,
    pub(crate) usage: Usage,
}

impl NamedGenerator {
    /// Issues all of `order`, or after a refusal none that may be used. `write` adds each slice to
    /// the reply. Other tasks run in between, and dropping the future ends the work.
    pub(crate) async fn issue_many(
        &self,
        order: Order<'_>,
        budget: &Arc<Budget>,
        write: impl FnMut(Ids<'_>, &mut Vec<u8>),
    ) -> Result<Counted<Vec<u8>>, Refusal> {
        let outcome = self.make_reply(order, budget, write).await;
        self.record(order.count, order.usage, outcome)
    }

    async fn make_reply(
        &self,
        Order { count, key, .. }: Order<'_>,
        budget: &Arc<Budget>,
        mut write: impl FnMut(Ids<'_>, &mut Vec<u8>),
    ) -> Result<Counted<Vec<u8>>, Refusal> {
        check_request(count, key)?;
        let generator = self.opened_in_time().await?;
        self.check_duration(count)?;
        let generator = generator.for_optional_key(key)?;
        let tenant = key.filter(|_| self.is_per_key).unwrap_or_default();
        // The turn comes first, so that the queue of a slow generator holds none of the budget.
        let turn = self.turn(count, tenant, budget).await?;
        let prints_key = self
            .settings
            .format()
            .template()
            .is_some_and(|it| it.has_key());
        let id_bytes = GUESSED_ID_BYTES + if prints_key { tenant.len() } else { 0 };
        let mut reply = Counted {
            bytes: Vec::new(),
            share: budget.reserve(count * id_bytes).await?,
        };
        let (mut batch, mut written) = (Batch::default(), 0);
        while written < count {
            // How far a key has come may be known only once its first block is reserved.
            if written == 0 || self.is_per_key {
                self.check_remaining(generator, count - written)?;
            }
            let wanted = self.largest_draw().min(count - written);
            self.draw(generator, wanted, &mut batch).await?;
            for (slice, length, units) in slices(batch.ids()) {
                for _ in 0..units {
                    consume_budget().await;
                }
                write(slice, &mut reply.bytes);
                if written == 0 && length < count {
                    let expected = (reply.bytes.len() / length + 1) * count;
                    reply.share.resize(expected);
                    reply.bytes.reserve_exact(expected - reply.bytes.len());
                }
                written += length;
            }
        }
        if let Some(turn) = turn {
            turn.finish();
        }
        Ok(reply)
    }

    /// The batches of a Snowflake share its ticks, and those of a serial its lock. Side by side,
    /// each would take as long as all of them together. Tenants take turns apart, since one may be
    /// waiting for the store.
    async fn turn(
        &self,
        count: usize,
        tenant: &str,
        budget: &Budget,
    ) -> Result<Option<Turn>, Refusal> {
        let is_shared = self.is_snowflake || self.settings.format().template().is_some();
        if count <= LARGEST_UNQUEUED || !is_shared {
            return Ok(None);
        }
        let turn = budget.wait(QUEUE_TIME, self.batches.turn(tenant)).await;
        turn.map(Some).ok_or_else(|| {
            Refusal::busy(&format!(
                "too many batches wait for {}; try again, or ask for fewer IDs",
                self.name()
            ))
        })
    }

    fn largest_draw(&self) -> usize {
        match self.settings.layout() {
            // No more than a tick, so that others who wait get the next one.
            Some(layout) if self.is_snowflake => {
                layout.ids_per_tick().min(INTEGERS_IN_A_SLICE as u64) as usize
            }
            // They cost next to nothing to make, and the store is asked for all of them at once.
            _ if self.is_integer => usize::MAX,
            _ => TEXTS_IN_A_SLICE,
        }
    }

    fn check_duration(&self, count: usize) -> nivid::Result<()> {
        let (name, most) = (self.name(), self.largest_batch());
        if count > most {
            return Err(Error::invalid(format!(
                "{name} would take over {LONGEST_BATCH_SECONDS} s for {count} IDs; ask for at most {most}"
            )));
        }
        Ok(())
    }

    /// Refuses a batch that could not be completed, before any ID is used.
    fn check_remaining(&self, generator: ForKey<'_>, count: usize) -> nivid::Result<()> {
        let template = self.settings.format().template().filter(|_| count > 1);
        let remaining = template.and_then(|_| generator.remaining_ids());
        match remaining.filter(|remaining| (1..count as u64).contains(remaining)) {
            Some(remaining) => Err(Error::new(
                ErrorKind::Exhausted,
                format!(
                    "{} has at most {remaining} numbers left, not {count}; ask for fewer",
                    self.name()
                ),
            )),
            None => Ok(()),
        }
    }
}

/// Each slice of `ids`, with its length and how much of a task's turn it takes.
fn slices(ids: Ids<'_>) -> impl Iterator<Item = (Ids<'_>, usize, usize)> {
    let (count, most) = match ids {
        Ids::Integers(ids) => (ids.len(), INTEGERS_IN_A_SLICE),
        Ids::Texts(ids) => (ids.len(), TEXTS_IN_A_SLICE),
    };
    (0..count).step_by(most).map(move |start| {
        let length = most.min(count - start);
        let slice = match ids {
            Ids::Integers(ids) => Ids::Integers(&ids[start..][..length]),
            Ids::Texts(ids) => Ids::Texts(&ids[start..][..length]),
        };
        (slice, length, length * UNITS_OF_A_SLICE / most)
    })
}
