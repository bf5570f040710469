//! Looking at and repairing a Snowflake generator's records.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_lite::future::block_on;

use super::occupancy::Occupancy;
use super::pinned::honest_lead;
use super::plan::Plan;
use super::raise::{self, Existing};
use super::vacancies::is_free;
use crate::clock::{micros, show, show_span, span, to_millis};
use crate::kinds::definition::Purpose;
use crate::kinds::operating::context::AdminContext;
use crate::kinds::operating::forget;
use crate::kinds::operating::holder::Holder;
use crate::kinds::operating::repair::Repair;
use crate::layout::Decoded;
use crate::reserve::{RecordStore, Reservation, Stored, Survey, keys};
use crate::store::Swap;
use crate::{Error, ErrorKind, Id, Result, Store};

const WATCH_POLL: Duration = Duration::from_millis(200);

/// The node IDs of a generator, as its store has them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PoolStatus {
    /// Who holds a node ID, under any generator name that shares the pool and the constants.
    pub holders: Vec<Holder>,
    /// How many node IDs the generator may choose from.
    pub node_ids: u64,
    /// How many of those could be claimed now.
    pub free_node_ids: u64,
    /// The time that `raise` keeps new IDs at or above.
    pub floor_unix_ms: Option<i64>,
    /// When the layout runs out.
    pub end_unix_ms: i64,
    /// What needs attention, each with its remedy.
    pub findings: Vec<String>,
}

/// Blocking calls on a generator's records, made by
/// [`SnowflakeBuilder::admin`](crate::SnowflakeBuilder::admin).
pub struct SnowflakeAdmin {
    plan: Plan,
    pub(crate) context: AdminContext,
}

impl SnowflakeAdmin {
    pub(super) fn new(plan: Plan, store: Arc<dyn Store>) -> Self {
        let context = AdminContext::new(store, plan.timeout, plan.identity.store_id.clone());
        Self { plan, context }
    }

    /// Lets [`raise`](Self::raise) take an ID from the future. Generators then give `clock-behind`
    /// until its time.
    #[must_use]
    pub fn force(mut self, force: bool) -> Self {
        self.context.force = force;
        self
    }

    /// Stops waiting for a silent process that is dead: `HOST:PID`, or a host or a pid alone.
    #[must_use]
    pub fn gone(mut self, holder: &str) -> Self {
        self.context.gone.push(holder.to_owned());
        self
    }

    /// Reads the pool. It writes nothing.
    pub fn status(&self) -> Result<PoolStatus> {
        self.status_in(&Survey::default())
    }

    /// [`status`](Self::status), as one of many. Of the generators that share a pool, only the first
    /// has the holders of other names, and the findings about single node IDs.
    pub fn status_in(&self, survey: &Survey) -> Result<PoolStatus> {
        block_on(self.read_status(&self.context.records().surveying(survey)))
    }

    async fn read_status(&self, records: &RecordStore) -> Result<PoolStatus> {
        let (plan, shape) = (&self.plan, &self.plan.shape);
        let view = plan.identity.peek(records, Purpose::Issue).await?;
        let floor = records.floor(&keys::pool_floor(&plan.pool)).await?.floor;
        let occupancy = Occupancy::read(records, plan).await?;
        let is_first = occupancy.take_report();
        let now_us = records.wall_us();
        let now_tick = shape.tick_at(now_us);

        let mut errors: Vec<Error> = plan.check_now(now_us).err().into_iter().collect();
        errors.extend(view.map_or_else(Some, |view| view.stop()));
        if floor > plan.reach(now_tick) {
            errors.push(plan.below_floor(shape.tick_of(floor), now_us));
        }
        let mut findings: Vec<String> = errors.iter().map(Error::to_string).collect();
        findings.extend(plan.ending_soon(now_us));

        let node_ids = plan.nodes.count();
        let (mut holders, mut free_node_ids) = (Vec::new(), node_ids);
        for &(node, ref record) in &occupancy.nodes {
            if is_free(plan, record, now_tick) {
                continue;
            }
            free_node_ids -= u64::from(plan.nodes.contains(node));
            let ends_us = plan.passes_us(record.ceiling);
            if !record.given_back && (is_first || record.generator == plan.name()) {
                holders.push(Holder::new(record, Some(node), Some(to_millis(ends_us))));
            }
            if is_first && span(now_us, ends_us) > honest_lead(plan, record) + plan.max_step {
                findings.push(format!(
                    "node {node} is reserved until {}, which only a wrong clock explains; correct \
                     it, and leave the node ID reserved. Only if no ID from after now is kept \
                     anywhere, run `nivid forget {} --node {node} --yes`",
                    show(ends_us),
                    plan.name()
                ));
            }
        }
        if free_node_ids == 0 && node_ids > 1 && !plan.pinned {
            findings.push("no node ID is free; stop a process, or allow more node IDs".to_owned());
        }
        Ok(PoolStatus {
            holders,
            node_ids,
            free_node_ids,
            floor_unix_ms: (floor > 0).then(|| to_millis(plan.passes_us(floor))),
            end_unix_ms: plan.layout.end_unix_ms(),
            findings,
        })
    }

    /// Keeps the pool's IDs in ticks after that of `above`, and ends this generator's pause. After a
    /// loss, first stop every process that cannot reach the store, which may not know of them.
    ///
    /// It waits some seconds for the processes that hold node IDs, and returns those that can still
    /// issue lower IDs. Until it returns none, the raise is not complete.
    pub fn raise(&self, above: Id) -> Result<Vec<Holder>> {
        block_on(self.raise_async(above))
    }

    /// [`raise`](Self::raise), on any executor.
    pub async fn raise_async(&self, above: Id) -> Result<Vec<Holder>> {
        let existing = Existing::read(&self.plan, &self.context, [Ok(above)], false)?;
        raise::raise(&self.plan, &self.context, &existing).await
    }

    /// As [`raise`](Self::raise), for every ID of the pool, in any order. It also returns the latest.
    ///
    /// Backfills then keep off the node IDs that these have, and may run again after a loss. Nothing
    /// is raised if `ids` has an error.
    pub fn raise_all(
        &self,
        ids: impl IntoIterator<Item = Result<Id>>,
    ) -> Result<(Decoded, Vec<Holder>)> {
        let existing = Existing::read(&self.plan, &self.context, ids, true)?;
        let holders = block_on(raise::raise(&self.plan, &self.context, &existing))?;
        Ok((existing.latest, holders))
    }

    /// Undoes the last `raise` that moved the pool's floor, which goes back to what it was before.
    pub fn forget_floor(&self) -> Result<()> {
        block_on(async {
            let (name, key) = (self.plan.name(), keys::pool_floor(&self.plan.pool));
            let mut repair = Repair::begin(&self.context, Some(name)).await?;
            let raised = repair.records.floor(&key).await?;
            repair.undo_raise(name, &key, &raised).await
        })
    }

    /// Clears the stored definition, so that the name can be opened with another. That one is
    /// refused unless its IDs lie above those issued. This is refused while a process holds the name.
    pub fn forget_definition(&self) -> Result<()> {
        block_on(forget::definition(&self.context, self.plan.name(), false))
    }

    /// As [`forget_definition`](Self::forget_definition), and the next definition may repeat IDs.
    pub fn forget_issued(&self) -> Result<()> {
        block_on(forget::definition(&self.context, self.plan.name(), true))
    }

    /// Lowers a node ID's ceiling to now, and says whether it was ahead. IDs that were issued with
    /// later times can then be repeated.
    ///
    /// It is refused while the holder lives. If the holder's clock was wrong, only a renewal can
    /// show that, so this watches the record for two fifths of the holder's lease.
    pub fn forget_node(&self, node: u64) -> Result<bool> {
        let plan = &self.plan;
        plan.check_node(node)?;
        let key = plan.node_key(node);
        block_on(async {
            let records = Repair::begin(&self.context, Some(plan.name()))
                .await?
                .records;
            let present = || {
                plan.shape
                    .first_of(plan.shape.tick_at(records.wall_us()) + 1)
            };
            let stored = records.read::<Reservation>(&key).await?;
            let Some(stored) = stored.filter(|stored| stored.record.ceiling > present()) else {
                return Ok(false);
            };
            if !stored.record.given_back {
                self.refuse_if_alive(&records, &key, &stored).await?;
            }
            // A new token, so that a holder that was only stopped cannot renew or give back.
            let lowered = Reservation {
                ceiling: present(),
                start: present().min(stored.record.start),
                token: records.new_token()?,
                given_back: true,
                written_ms: to_millis(records.wall_us()),
                ..stored.record.clone()
            };
            match records.swap(&key, Some(&stored), lowered).await?.0 {
                Swap::Done => Ok(true),
                _ => Err(records.contested(&key)),
            }
        })
    }

    async fn refuse_if_alive(
        &self,
        records: &RecordStore,
        key: &str,
        stored: &Stored<Reservation>,
    ) -> Result<()> {
        let (record, driver) = (&stored.record, records.driver());
        let alive = || {
            let message = format!(
                "the node ID is held by {}; stop that process, or wait for its lease to end",
                record.holder()
            );
            Error::new(ErrorKind::NodeInUse, message)
        };
        let latest_honest_us = records.wall_us().saturating_add(micros(self.plan.max_step));
        if record.written_ms <= to_millis(latest_honest_us) {
            return Err(alive());
        }
        let watch = span(0, record.lease_ms.saturating_mul(400)).min(Duration::from_hours(24));
        let watch = watch + self.plan.layout.tick();
        tracing::warn!(
            "watching for {} to see whether the holder still renews",
            show_span(watch)
        );
        let until = driver.now() + watch;
        while driver.now() < until {
            driver.sleep(WATCH_POLL.min(watch)).await;
            if records
                .read::<Reservation>(key)
                .await?
                .is_none_or(|now| now.text != stored.text)
            {
                return Err(alive());
            }
        }
        Ok(())
    }
}

impl fmt::Debug for SnowflakeAdmin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SnowflakeAdmin")
            .field("name", &self.plan.name())
            .finish_non_exhaustive()
    }
}
