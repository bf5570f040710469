//! Reserved IDs for rows that already exist: the protocol, with each row's time as now.

use std::fmt;
use std::sync::Arc;

use futures_lite::future::block_on;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::holding::{give_back, log_span};
use super::plan::Plan;
use super::raise::has_seen;
use super::sequencer::{Limit, Sequencer};
use crate::clock::{micros, show, show_span, to_millis};
use crate::fork::ForkGuard;
use crate::kinds::definition::{Purpose, StoreView};
use crate::layout::Role;
use crate::layout::route::DOUBTED_START_MS;
use crate::reserve::{
    Claim, Definition, Driver, Extension, RecordStore, Reservation, ReservedRanges, keys, trust,
};
use crate::time::format_time;
use crate::{Error, ErrorKind, Id, Layout, Result, Store};

/// Issues IDs at past times from one pinned node ID, made by
/// [`SnowflakeBuilder::backfill`](crate::SnowflakeBuilder::backfill).
///
/// The node ID must not have been used at or after the first row's time, nor seen by a `raise` above
/// that time. The store must be [initialised](crate::admin::init). Its calls block.
///
/// ```
/// use nivid::{MemoryStore, Node, Snowflake};
///
/// let mut old_rows = Snowflake::builder("orders")
///     .node(Node::Pinned(1000))
///     .backfill(MemoryStore::new())?;
/// let id = old_rows.id_at(1_600_000_000_000, None)?;
/// assert_eq!(nivid::Layout::default().decode(id)?.unix_ms(), 1_600_000_000_000);
/// old_rows.close()?;
/// # Ok::<(), nivid::Error>(())
/// ```
pub struct Backfill {
    plan: Plan,
    records: RecordStore,
    owner: ForkGuard,
    /// `None` until the first row, so that a backfill that issues nothing stores nothing.
    view: Option<StoreView>,
    /// The store knew the name at the start, so IDs may have been issued under its epoch.
    was_defined: bool,
    claim: Option<Claim>,
    ranges: ReservedRanges,
    sequencer: Sequencer,
    last_row_us: Option<i64>,
    /// The wall clock when it was last read, which is only when a row is later.
    wall_us: i64,
}

impl Backfill {
    pub(super) fn open(plan: Plan, store: Arc<dyn Store>) -> Result<Self> {
        if !plan.pinned {
            return Err(Error::invalid(
                "a backfill needs a node ID of its own; pin one that no running generator has used",
            ));
        }
        let driver = Driver::for_store(store.location());
        let records =
            RecordStore::new(store, driver, plan.timeout).expecting(plan.identity.store_id.clone());
        let view = block_on(plan.identity.peek(&records, Purpose::Backfill))??;
        view.backfill_pause().map_or(Ok(()), Err)?;
        let definition = block_on(records.read::<Definition>(&keys::definition(plan.name())))?;
        Ok(Self {
            was_defined: definition.is_some_and(|stored| {
                !stored.record.settings.is_empty() || !stored.record.forgotten.is_empty()
            }),
            sequencer: Sequencer::new(plan.shape, plan.ahead_ticks()),
            wall_us: records.wall_us(),
            plan,
            records,
            owner: ForkGuard::new(),
            view: None,
            claim: None,
            ranges: ReservedRanges::default(),
            last_row_us: None,
        })
    }

    /// The ID for a row at `unix_ms`, which is not before the last row's. `key` is its shard key,
    /// if the layout has a shard field.
    pub fn id_at(&mut self, unix_ms: i64, key: Option<&str>) -> Result<Id> {
        self.owner.check("the backfill")?;
        let shard_bits = self.plan.shard_bits(key)?;
        let row_us = unix_ms.saturating_mul(1000);
        if Some(row_us) != self.last_row_us {
            self.check_row(unix_ms)?;
        }
        // This is set even if the store then fails, since a claim from this row on may have landed.
        self.last_row_us = Some(row_us);
        let row_tick = self.plan.shape.tick_at(row_us).max(self.first_tick());
        loop {
            match self.sequencer.advance(&mut self.ranges, row_tick) {
                Ok(_) => break,
                Err(Limit::Unreserved) => block_on(self.reserve(row_tick))?,
                Err(Limit::Exhausted) => return Err(self.plan.exhausted()),
                Err(Limit::Ahead(_) | Limit::BelowFloor(_)) => return Err(self.overfull(row_us)),
            }
        }
        Ok(Id::new(
            self.sequencer.encode(self.ranges.take(1).start) | shard_bits,
        ))
    }

    /// Gives back the time after the last row, so that a later backfill can go on from there.
    pub fn close(mut self) -> Result<()> {
        self.owner.check("the backfill")?;
        self.give_back()
    }

    fn node(&self) -> u64 {
        self.plan.nodes.lowest()
    }

    /// An ID with a shard field is made to be routed, so it must not look like an old small number.
    fn first_tick(&self) -> u64 {
        let (layout, shape) = (&self.plan.layout, &self.plan.shape);
        let doubted_to_us = (layout.epoch_unix_ms() + DOUBTED_START_MS) * 1000;
        (layout.field_of(Role::Shard)).map_or(0, |_| shape.tick_at(doubted_to_us - 1) + 1)
    }

    fn check_row(&mut self, unix_ms: i64) -> Result<()> {
        let row_us = unix_ms.saturating_mul(1000);
        if let Some(last_us) = self.last_row_us.filter(|last_us| row_us < *last_us) {
            return Err(Error::invalid(format!(
                "{} comes after {}; sort the rows by time",
                show(row_us),
                show(last_us)
            )));
        }
        if unix_ms < self.plan.layout.epoch_unix_ms() {
            return Err(self.before_epoch(unix_ms));
        }
        self.plan.layout.tick_at(unix_ms)?;
        if row_us > self.wall_us {
            self.wall_us = self.records.wall_us();
        }
        // One mistyped year would otherwise keep the node ID reserved until then.
        if row_us > self.wall_us.saturating_add(micros(self.plan.max_skew)) {
            return Err(Error::invalid(format!(
                "{} is in the future; correct the row, or its time zone",
                show(row_us)
            )));
        }
        Ok(())
    }

    /// The refusal of a row that is older than the epoch.
    pub(super) fn before_epoch(&self, unix_ms: i64) -> Error {
        let (layout, name) = (&self.plan.layout, self.plan.name());
        let remedy = match earlier_epoch(layout, unix_ms, to_millis(self.wall_us)) {
            None => "use a layout with a longer life, as no epoch lets this one reach from then \
                     until today"
                .to_owned(),
            Some((date, until_ms)) => {
                let setting = format!(
                    "`epoch = {date}` beside its layout in the settings, which lasts until {}",
                    format_time(until_ms)
                );
                match self.was_defined {
                    false => format!("give {name} {setting}"),
                    true => format!(
                        "give the row a later time. The store has the epoch of {name} already, and \
                         IDs under another could equal those that it has issued; only if none of \
                         them is in use, replace it by a generator of another name, with {setting}"
                    ),
                }
            }
        };
        Error::invalid(format!(
            "{} is before the epoch of {name}, {}; correct the row, or {remedy}",
            format_time(unix_ms),
            format_time(layout.epoch_unix_ms())
        ))
    }

    fn overfull(&self, row_us: i64) -> Error {
        let message = format!(
            "more rows have the time {} than fit within max_ahead ({}) of it; raise max_ahead, or \
             split the rows over several node IDs",
            show(row_us),
            show_span(self.plan.max_ahead)
        );
        Error::new(ErrorKind::Exhausted, message)
    }

    async fn reserve(&mut self, row_tick: u64) -> Result<()> {
        let node = self.node();
        let (plan, shape) = (&self.plan, self.plan.shape);
        let opening = plan
            .identity
            .open(&self.records, Purpose::Backfill, self.view.as_ref());
        let view = &*self.view.insert(opening.await?);
        view.backfill_pause().map_or(Ok(()), Err)?;
        self.claim
            .take_if(|claim| !claim.is_held() && claim.record().stamp != view.notice.stamp);
        let claim = match &mut self.claim {
            Some(claim) => claim,
            none => {
                let claim = begin(plan, &self.records, view, node, row_tick).await?;
                trust::outdate_copies(&self.records).await?;
                none.insert(claim)
            }
        };
        // Rows may span years. Doubling keeps the writes few, and what a crash wastes in proportion.
        let front = row_tick.max(shape.tick_of(self.ranges.next()));
        let covered = front.saturating_sub(shape.tick_of(claim.record().start));
        let to_present = shape.tick_at(self.wall_us).saturating_sub(front);
        let lease_ticks = covered.min(to_present).max(plan.lease_ticks());
        let ceiling = shape.first_of(front.saturating_add(lease_ticks + 1));

        let was_held = claim.is_held();
        let seed = self.records.driver().host().random()? as u64;
        match claim
            .extend(
                &self.records,
                &view.notice,
                0..ceiling,
                self.records.wall_us(),
            )
            .await?
        {
            Extension::Gained(range) if was_held => self.ranges.add(range),
            Extension::Gained(range) => {
                log_span(plan, "claimed", node, claim.record());
                self.sequencer
                    .adopt(&mut self.ranges, plan.node_bits(node), range, seed);
            }
            Extension::Outdated => {}
            Extension::Busy => return Err(self.records.contested(claim.key())),
            Extension::Lost => {
                let rival = claim
                    .rival()
                    .map_or("another process".to_owned(), Reservation::holder);
                let message =
                    format!("{rival} took node {node}; go on from this row with another node ID");
                return Err(Error::new(ErrorKind::NodeInUse, message));
            }
            Extension::WentBack => {
                trust::report_loss(&self.records, None, claim.key()).await?;
                let message = format!(
                    "the store {} lost the record of node {node}; run `nivid recover`",
                    self.records.location()
                );
                return Err(Error::new(ErrorKind::StoreWentBack, message));
            }
        }
        Ok(())
    }

    fn give_back(&mut self) -> Result<()> {
        let Some(mut claim) = self.claim.take() else {
            return Ok(());
        };
        let (used_to, now_us) = (self.ranges.used_to(), self.records.wall_us());
        block_on(give_back(
            &self.plan,
            &self.records,
            self.node(),
            &mut claim,
            used_to,
            now_us,
        ))
    }
}

/// A date for an epoch with which `layout` covers both times, and when the layout then ends. It is
/// New Year's Day if that will do, which leaves room for rows that are a little older.
fn earlier_epoch(layout: &Layout, oldest_ms: i64, now_ms: i64) -> Option<(Date, i64)> {
    let oldest = Timestamp::from_millisecond(oldest_ms).ok()?;
    let day = Offset::UTC.to_datetime(oldest).date();
    [day.first_of_year(), day].into_iter().find_map(|date| {
        let midnight = Offset::UTC.to_timestamp(date.into()).ok()?;
        let moved = layout.clone().with_epoch(midnight.as_millisecond()).ok()?;
        (moved.end_unix_ms() > now_ms).then(|| (date, moved.end_unix_ms()))
    })
}

async fn begin(
    plan: &Plan,
    records: &RecordStore,
    view: &StoreView,
    node: u64,
    row_tick: u64,
) -> Result<Claim> {
    let (shape, key) = (&plan.shape, plan.node_key(node));
    let floor = records.floor(&keys::pool_floor(&plan.pool)).await?;
    if shape.first_of(row_tick) < floor.floor && has_seen(&floor, plan.node_bits(node)) {
        let message = format!(
            "`nivid raise` saw IDs of node {node}, up to {} at the latest, which is past the first \
             row at {}; use a node ID that has issued nothing",
            show(plan.passes_us(floor.floor)),
            show(shape.time_of(row_tick))
        );
        return Err(Error::new(ErrorKind::NodeInUse, message));
    }
    let inherited = plan.inherited_floor(view.definition.issued_below);
    if shape.first_of(row_tick) < inherited {
        let message = format!(
            "IDs from before {} could equal those that {} issued under its earlier settings; \
             backfill only later rows",
            show(plan.passes_us(inherited)),
            plan.name()
        );
        return Err(Error::new(ErrorKind::DefinitionMismatch, message));
    }
    let seen = trust::read_record::<Reservation>(records, &key).await?;
    if let Some(stored) = &seen
        && shape.tick_of(stored.record.ceiling) > row_tick
    {
        let message = format!(
            "node {node} was used or reserved until {} by {}, which is past the first row at {}; \
             use a node ID that was not",
            show(plan.passes_us(stored.record.ceiling)),
            stored.record.holder(),
            show(shape.time_of(row_tick))
        );
        return Err(Error::new(ErrorKind::NodeInUse, message));
    }
    Claim::new(
        records,
        &plan.claimant(true),
        &view.notice,
        key,
        seen,
        shape.first_of(row_tick),
    )
}

impl Drop for Backfill {
    fn drop(&mut self) {
        if !self.owner.forked() {
            // Failing leaves the rest of the reservation unused, which is safe.
            let _ = self.give_back();
        }
    }
}

impl fmt::Debug for Backfill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backfill")
            .field("name", &self.plan.name())
            .field("node", &self.node())
            .finish_non_exhaustive()
    }
}
