//! Which of a pool's node IDs are free, and the order in which an automatic claim tries them.

use std::collections::BTreeMap;

use super::plan::Plan;
use crate::clock::{show, span};
use crate::host::Host;
use crate::reserve::{RecordStore, Reservation, Stored, keys};
use crate::{Error, ErrorKind, Result};

/// Past this many lost races, unused node IDs are as good as those with a record. Before it they
/// are spared, as each adds a record that every later start has to read.
const THRIFTY_LOSSES: u32 = 3;

pub(super) type NodeRecords = BTreeMap<u64, Stored<Reservation>>;

/// The records of the node IDs that have this generator's constants, and pass `wanted`.
pub(super) async fn list_nodes(
    records: &RecordStore,
    plan: &Plan,
    wanted: impl Fn(u64) -> bool,
) -> Result<NodeRecords> {
    let mut listed = NodeRecords::new();
    for (key, text) in records.list(&keys::nodes(&plan.pool)).await? {
        if let Some(node) = plan.node_of_key(&key).filter(|node| wanted(*node)) {
            listed.insert(node, records.parse(&key, text)?);
        }
    }
    Ok(listed)
}

/// The node ID and record of each of the pool's reservations, whatever its constants.
pub(super) async fn list_pool(
    records: &RecordStore,
    plan: &Plan,
) -> Result<Vec<(u64, Reservation)>> {
    let listed = records.read_all(&keys::nodes(&plan.pool)).await?;
    let with_node = |(key, stored): (String, Stored<Reservation>)| {
        Some((
            plan.node_in(key.rsplit('/').next()?.parse().ok()?),
            stored.record,
        ))
    };
    Ok(listed.into_iter().filter_map(with_node).collect())
}

/// Whether a new claim on `record` could issue at `now_tick` without disturbing its holder.
pub(super) fn is_free(plan: &Plan, record: &Reservation, now_tick: u64) -> bool {
    let limit = if record.given_back {
        plan.reach(now_tick)
    } else {
        plan.shape.first_of(now_tick)
    };
    record.ceiling <= limit
}

/// Whether a claim from `host` may be one of a crash loop that could drain the pool: a dead run
/// of this generator still has a node ID there, and a quarter of the pool is reserved.
pub(super) fn shows_crash_loop(
    plan: &Plan,
    listed: &NodeRecords,
    now_tick: u64,
    host: &dyn Host,
) -> bool {
    let records = listed.values().map(|stored| &stored.record);
    let mut reserved = records.filter(|record| !is_free(plan, record, now_tick));
    reserved.clone().count() as u64 * 4 >= plan.nodes.count()
        && reserved.any(|it| {
            !it.given_back
                && it.generator == plan.name()
                && it.host == host.name()
                && !host.runs_another(it.pid)
        })
}

pub(super) struct Vacancies<'a> {
    plan: &'a Plan,
    listed: NodeRecords,
    /// Free node IDs that have a record: those given back, then the expired, each lowest first.
    reusable: Vec<u64>,
    /// Free ones to take last, from the end. Claiming one that a backfill used ends its use for
    /// backfills. One that was held before a pause or a move may still be, on the old server.
    last_resorts: Vec<u64>,
    /// The node IDs that have been used, rising. One that was given back before a pause counts as
    /// unused. Otherwise the next claim after a loss would prefer the very node ID that a lost
    /// claim took.
    used: Vec<u64>,
    losses: u32,
}

impl<'a> Vacancies<'a> {
    /// `listed` holds those within the plan's ranges, and `stamp` is the store's present one.
    pub(super) fn new(plan: &'a Plan, listed: NodeRecords, now_tick: u64, stamp: &str) -> Self {
        let (mut reusable, mut last_resorts, mut used) = (Vec::new(), Vec::new(), Vec::new());
        for (&node, Stored { record, .. }) in &listed {
            match (record.stamp == stamp, record.given_back) {
                _ if !is_free(plan, record, now_tick) => {}
                _ if record.backfill => last_resorts.push(node),
                (true, _) => reusable.push(node),
                (false, false) => last_resorts.push(node),
                (false, true) => continue,
            }
            used.push(node);
        }
        reusable.sort_by_key(|node| !listed[node].record.given_back);
        last_resorts.sort_by_key(|node| listed[node].record.backfill);
        Self {
            plan,
            used,
            listed,
            reusable,
            last_resorts,
            losses: 0,
        }
    }

    /// The next node ID to try, with its record. Calling again means that the last was lost.
    pub(super) fn pick(&mut self, random: u128) -> Option<(u64, Option<Stored<Reservation>>)> {
        let unused = self.plan.nodes.count() - self.used.len() as u64;
        let reusable = self.reusable.len() as u64;
        let draw = |count: u64| (random % u128::from(count)) as u64;
        let place = match self.losses {
            _ if reusable + unused == 0 => None,
            0 if reusable > 0 => Some(0),
            ..=THRIFTY_LOSSES if reusable > 0 => Some(draw(reusable)),
            _ => Some(draw(reusable + unused)),
        };
        self.losses += 1;
        let node = match place {
            Some(place) if place < reusable => self.reusable.remove(place as usize),
            Some(place) => self.take_unused(place - reusable)?,
            None => self.last_resorts.pop()?,
        };
        Some((node, self.listed.get(&node).cloned()))
    }

    fn take_unused(&mut self, place: u64) -> Option<u64> {
        let node = self.plan.nodes.unused_at(place, &self.used)?;
        let below = self.used.partition_point(|used| *used < node);
        self.used.insert(below, node);
        Some(node)
    }

    pub(super) fn none_free(&self, now_us: i64) -> Error {
        let plan = self.plan;
        let ends = self
            .listed
            .values()
            .map(|stored| plan.passes_us(stored.record.ceiling));
        let first_us = ends.min().unwrap_or(now_us).max(now_us);
        let message = format!(
            "the node IDs {} of {} are all reserved, and the first frees at {} unless it is \
             renewed; stop a process, or allow more node IDs",
            plan.nodes,
            plan.name(),
            show(first_us)
        );
        Error::new(ErrorKind::NoFreeNode, message).with_retry_after(span(now_us, first_us))
    }
}
