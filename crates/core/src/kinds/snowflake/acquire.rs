//! Finds a node ID for a generator that has none: any free one, or the one that is pinned.

use std::sync::Arc;
use std::time::Duration;

use super::lease::{Lease, Outcome};
use super::pinned::{AwaitedReservation, wait_or_refuse};
use super::plan::Plan;
use super::vacancies::{Vacancies, is_free, list_nodes, shows_crash_loop};
use crate::Result;
use crate::kinds::definition::StoreView;
use crate::reserve::{Next, Reservation, keys, trust};

/// After this many lost races, the list of node IDs is stale.
const TRIES_PER_LISTING: u32 = 16;
/// How often a generator that waits out a pause looks whether it has been ended.
const PAUSE_POLL: Duration = Duration::from_millis(200);

/// Gives `lease` a node ID and returns `None`, or says what has to happen first.
pub(super) async fn acquire(
    lease: &mut Lease,
    view: &StoreView,
    awaited: &mut Option<AwaitedReservation>,
) -> Result<Option<Next>> {
    let (issuer, records) = (Arc::clone(lease.issuer()), Arc::clone(lease.records()));
    let plan = &*issuer.plan;
    if let Some(reason) = lease.pause(view) {
        return match reason.retry_after().filter(|wait| *wait < plan.timeout) {
            Some(wait) => Ok(Some(Next::Wait {
                pause: wait.min(PAUSE_POLL),
                reason,
            })),
            None => Err(reason),
        };
    }
    let floor = lease.read_floor(view).await?;
    check_can_start(plan, floor, issuer.now_us())?;
    // An earlier claim may have landed without an answer. It is tried first, or its node ID could
    // stay reserved with nobody to use it.
    if let Some(next) = settled(lease.extend(view, floor).await?) {
        return Ok(next);
    }
    if plan.pinned {
        let node = plan.nodes.lowest();
        let key = plan.node_key(node);
        let seen = trust::read_record::<Reservation>(&records, &key).await?;
        let now_us = issuer.now_us();
        if let Some(stored) = &seen
            && !is_free(plan, &stored.record, plan.shape.tick_at(now_us))
        {
            return wait_or_refuse(plan, stored, awaited, now_us, records.driver().now()).map(Some);
        }
        *awaited = None;
        let outcome = lease.claim(view, node, seen, floor).await?;
        return settled(outcome).ok_or_else(|| records.contested(&key));
    }

    let listed = list_nodes(&records, plan, |node| plan.nodes.contains(node)).await?;
    let now_us = issuer.now_us();
    let now_tick = plan.shape.tick_at(now_us);
    let host = records.driver().host();
    lease.set_on_trial(shows_crash_loop(plan, &listed, now_tick, &**host));
    let mut vacancies = Vacancies::new(plan, listed, now_tick, &view.notice.stamp);
    for _ in 0..TRIES_PER_LISTING {
        let Some((node, seen)) = vacancies.pick(host.random()?) else {
            return Err(vacancies.none_free(now_us));
        };
        // A list does not show which history it came from, so this read checks that.
        trust::read_record::<Reservation>(&records, &plan.node_key(node)).await?;
        if let Some(next) = settled(lease.claim(view, node, seen, floor).await?) {
            return Ok(next);
        }
    }
    Err(records.contested(&keys::nodes(&plan.pool)))
}

/// Refuses to claim while no node ID would let the generator issue.
fn check_can_start(plan: &Plan, floor: u64, now_us: i64) -> Result<()> {
    let (now_tick, floor_tick) = (plan.shape.tick_at(now_us), plan.shape.tick_of(floor));
    if now_tick.max(floor_tick) > plan.shape.last_tick {
        return Err(plan.exhausted());
    }
    if now_us < plan.shape.epoch_us {
        return Err(plan.before_epoch(now_us));
    }
    if floor > plan.reach(now_tick) {
        return Err(plan.below_floor(floor_tick, now_us));
    }
    Ok(())
}

/// What [`acquire`] returns after `outcome`, or `None` if another node ID should be tried.
fn settled(outcome: Outcome) -> Option<Option<Next>> {
    match outcome {
        Outcome::Held => Some(None),
        Outcome::Outdated => Some(Some(Next::Again)),
        Outcome::Lost | Outcome::Contested => None,
    }
}
