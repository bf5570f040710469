//! How long a serial's numbers last, given that those of a period are of no use after its end.

use std::time::Duration;

use super::template::Template;
use crate::Health;
use crate::clock::span;
use crate::kinds::blocks::{HeldBlocks, time_to_use};
use crate::reserve::Waiters;

/// The health of the period that has `now_us`. `blocks_of` finds an open period by its name.
pub(super) fn health_at<'a>(
    now_us: i64,
    template: &Template,
    waiters: &Waiters,
    blocks_of: impl Fn(&str) -> Option<&'a HeldBlocks>,
) -> Health {
    let blocks_at = |second| blocks_of(template.dated(second).ok()?.period());
    let end_after = |second| template.period_end(second).ok().flatten();
    let time_until = |second: i64| span(now_us, second.saturating_mul(1_000_000));
    let second = now_us.div_euclid(1_000_000);
    let end = end_after(second);
    let Some(present) = blocks_at(second) else {
        // The clock has stepped into this period, and no caller may come to tell the renewer.
        waiters.wanted.raise();
        return Health {
            reserved_ids: Some(0),
            reserved_for: Some(Duration::ZERO),
            period_ends_in: end.map(time_until),
            ..Health::of(waiters)
        };
    };
    let health = present.health(waiters);
    let Some(end) = end else {
        return health;
    };
    let ends_in = time_until(end);
    let before_end = |time: Option<Duration>| time.filter(|time| *time < ends_in);
    let into_next = || {
        let held = blocks_at(end)?.health(waiters).reserved_ids?;
        let used_in = time_to_use(held, present.recent_rate(waiters.driver.now()));
        let used_in = used_in.map(|time| time.saturating_add(ends_in));
        let next_ends_in = end_after(end).map(time_until);
        used_in.into_iter().chain(next_ends_in).min()
    };
    let reserved_for = before_end(health.reserved_for).or_else(into_next);
    Health {
        reserved_for: reserved_for.or(Some(ends_in)),
        exhausted_in: before_end(health.exhausted_in),
        period_ends_in: Some(ends_in),
        ..health
    }
}
