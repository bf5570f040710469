//! The callers' side of one count record.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::count::Count;
use super::sizer::Pace;
use crate::reserve::{Locked, Refusal, Supply, Waiters};
use crate::{Error, Health};

pub(crate) struct HeldBlocks {
    pub(crate) supply: Supply<Demand>,
    pub(crate) count: Count,
}

/// What callers and the refiller tell each other.
#[derive(Default)]
pub(crate) struct Demand {
    /// How many numbers callers have come for since the last fetch ended.
    pub(super) awaited: u64,
    /// How many of those the last block did not cover. The next fetch may begin before their
    /// callers have woken and counted themselves again.
    unserved: u64,
    /// Rises when a fetch ends, after which those still waiting count themselves again.
    round: u64,
    pub(super) low_water: u64,
    pub(super) pace: Option<Pace>,
    /// Why no more blocks will come.
    pub(super) stop: Option<Error>,
}

impl Demand {
    pub(super) fn end_round(&mut self) {
        (self.awaited, self.unserved) = (0, 0);
        self.round += 1;
    }

    pub(super) fn end_round_with(&mut self, fetched: u64) {
        let unserved = self.wanted().saturating_sub(fetched);
        self.end_round();
        self.unserved = unserved;
    }

    /// How many numbers would serve those who wait.
    pub(super) fn wanted(&self) -> u64 {
        self.awaited.max(self.unserved)
    }
}

/// The state of one call. It makes the call add to the size of the next block once, however often
/// it tries.
pub(crate) enum CallState {
    /// The call does not wait. It may be a retry of the one before, so it adds at most one number.
    Polling,
    Waiting {
        counted_in: Option<u64>,
    },
}

impl CallState {
    pub(crate) fn waiting() -> Self {
        Self::Waiting { counted_in: None }
    }
}

impl HeldBlocks {
    /// `step` is the difference between the values of neighbouring positions.
    pub(crate) fn new(count: Count, step: u64) -> Self {
        Self {
            supply: Supply::new(step, Demand::default()),
            count,
        }
    }

    /// Takes from 1 to `wanted` positions. Also returns the position at which the window has to
    /// end, so that a caller comes here again and wakes the refiller when the blocks run low.
    pub(crate) fn take(
        locked: &mut Locked<'_, Demand>,
        waiters: &Waiters,
        call: &mut CallState,
        wanted: u64,
    ) -> Result<(Range<u64>, u64), Refusal> {
        let (ranges, demand) = locked.close_window();
        if ranges.is_sealed() {
            return Err(Refusal::Failed(Waiters::closed_error()));
        }
        let taken = ranges.take(wanted);
        if !taken.is_empty() {
            let Some(spare) = ranges.remaining().checked_sub(demand.low_water) else {
                if demand.stop.is_none() {
                    waiters.wanted.raise();
                }
                return Ok((taken, u64::MAX));
            };
            return Ok((taken, ranges.next() + spare));
        }
        match call {
            CallState::Waiting { counted_in } if *counted_in != Some(demand.round) => {
                *counted_in = Some(demand.round);
                demand.awaited = demand.awaited.saturating_add(wanted);
            }
            _ => demand.awaited = demand.awaited.max(1),
        }
        match &demand.stop {
            Some(stop) => {
                // Another process may have given numbers back since.
                waiters.wanted.raise();
                Err(Refusal::Failed(stop.clone()))
            }
            None => Err(Refusal::Unreserved),
        }
    }

    pub(crate) fn seal(&self) {
        self.supply.lock().ranges().seal();
    }

    /// Numbers a second.
    pub(crate) fn recent_rate(&self, now: Instant) -> Option<f64> {
        let mut locked = self.supply.lock();
        let (ranges, demand) = locked.close_window();
        demand.pace?.recent_rate(now, ranges.issued())
    }

    pub(crate) fn health(&self, waiters: &Waiters) -> Health {
        let rate = self.recent_rate(waiters.driver.now());
        let general = Health::of(waiters);
        let mut locked = self.supply.lock();
        let (ranges, demand) = locked.close_window();
        let remaining = self.count.positions.end.saturating_sub(ranges.next());
        let trouble = demand.stop.clone().or(general.trouble);
        // Without prefetch, no block is held between calls.
        let fetches_on_demand = demand.low_water == 0
            && trouble.is_none()
            && general.pause.is_none()
            && !ranges.is_sealed();
        Health {
            can_issue: ranges.remaining() > 0 || fetches_on_demand,
            reserves_on_demand: ranges.remaining() == 0 && fetches_on_demand,
            trouble,
            reserved_ids: Some(ranges.remaining()),
            reserved_for: time_to_use(ranges.remaining(), rate),
            remaining_ids: Some(remaining),
            exhausted_in: time_to_use(remaining, rate),
            issued: ranges.issued(),
            ..general
        }
    }
}

/// How long `numbers` last at `rate` a second. `None` is for ever.
pub(crate) fn time_to_use(numbers: u64, rate: Option<f64>) -> Option<Duration> {
    match numbers {
        0 => Some(Duration::ZERO),
        _ => Duration::try_from_secs_f64(numbers as f64 / rate?).ok(),
    }
}
