//! Waiting for a pinned node ID that is still reserved.

use std::time::{Duration, Instant};

use super::plan::Plan;
use crate::clock::{micros, show, span};
use crate::reserve::{Next, Reservation, Stored};
use crate::{Error, ErrorKind, Result};

const LONGEST_POLL: Duration = Duration::from_millis(200);
const SHORTEST_POLL: Duration = Duration::from_millis(1);

/// The reservation that is being waited out.
pub(super) struct AwaitedReservation {
    text: String,
    /// By then even a stopped clock has had its chance.
    give_up: Instant,
}

/// How far ahead of a right clock a live holder's ceiling can be.
pub(super) fn honest_lead(plan: &Plan, record: &Reservation) -> Duration {
    let lease_us = record.lease_ms.saturating_mul(1000);
    let written = span(
        record.written_ms.saturating_mul(1000),
        plan.passes_us(record.ceiling),
    );
    written.max(span(0, lease_us))
}

/// Decides about `stored`, which is not free: wait a little longer, or refuse.
pub(super) fn wait_or_refuse(
    plan: &Plan,
    stored: &Stored<Reservation>,
    awaited: &mut Option<AwaitedReservation>,
    now_us: i64,
    monotonic: Instant,
) -> Result<Next> {
    let (record, node) = (&stored.record, plan.nodes.lowest());
    let ends_us = plan.passes_us(record.ceiling);
    let (left, allowed) = if record.given_back {
        let usable_us = ends_us.saturating_sub(micros(plan.max_ahead) + plan.shape.tick_us);
        (span(now_us, usable_us), plan.max_step)
    } else {
        (
            span(now_us, ends_us),
            honest_lead(plan, record) + plan.max_step,
        )
    };
    let in_use = || {
        let message = format!(
            "node {node} is held by {} until {}; stop that process, or use another node ID, since \
             each generator of a pool needs its own",
            record.holder(),
            show(ends_us)
        );
        Error::new(ErrorKind::NodeInUse, message)
    };
    let behind = || {
        let message = format!(
            "node {node} is reserved until {}, and it is now {}; correct the clock, wait, or use \
             another node ID. Only if no ID from after now is kept anywhere, run \
             `nivid forget {} --node {node} --yes`",
            show(ends_us),
            show(now_us),
            plan.name()
        );
        Error::new(ErrorKind::ClockBehind, message).with_retry_after(left)
    };

    let earlier = awaited.take();
    let changed = earlier
        .as_ref()
        .is_some_and(|earlier| earlier.text != stored.text);
    if changed && !record.given_back {
        return Err(in_use());
    }
    let give_up = match earlier {
        Some(earlier) if !changed => earlier.give_up,
        _ => monotonic + left.min(allowed) + plan.timeout,
    };
    if left > allowed || monotonic > give_up {
        return Err(behind());
    }
    *awaited = Some(AwaitedReservation {
        text: stored.text.clone(),
        give_up,
    });
    Ok(Next::Wait {
        pause: left.clamp(SHORTEST_POLL, LONGEST_POLL),
        reason: if record.given_back {
            behind()
        } else {
            in_use().with_retry_after(left)
        },
    })
}
