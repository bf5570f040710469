//! The callers' side of one count record.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::count::Count;
use super::sizer::{Tally, Traffic};
use crate::reserve::{Locked, Refusal, Supply, Waiters};
use crate::{Error, Health};

pub(crate) struct HeldBlocks {
    pub(crate) supply: Supply<Demand>,
    pub(crate) count: Count,
}

/// What callers and the refiller tell each other.
#[derive(Default)]
pub(crate) struct Demand {
    /// How many numbers waiting callers have come for since the last fetch ended.
    awaited: u64,
    /// How many of those the last block did not cover. The next fetch may begin before their
    /// callers have woken and counted themselves again.
    unserved: u64,
    /// A call was refused and did not wait. It may come again and wait, so this adds nothing to
    /// what others ask for.
    was_refused: bool,
    /// Rises when a fetch ends, after which those still waiting count themselves again.
    round: u64,
    pub(super) low_water: u64,
    pub(super) traffic: Option<Traffic>,
    /// Where the next block starts at the earliest, as far as this process knows.
    pub(super) unreserved_from: u64,
    /// Why no more blocks will come.
    pub(super) stop: Option<Error>,
    /// The pause that holds up a block that is due.
    pub(super) pause: Option<Error>,
}

impl Demand {
    fn add(&mut self, call: &mut CallState, wanted: u64) {
        match call {
            CallState::Waiting { counted_in, left } if *counted_in != Some(self.round) => {
                *counted_in = Some(self.round);
                self.awaited = self.awaited.saturating_add(wanted.max(*left));
            }
            _ => self.was_refused = true,
        }
    }

    pub(super) fn end_round(&mut self) {
        (self.awaited, self.unserved, self.was_refused) = (0, 0, false);
        self.round += 1;
    }

    pub(super) fn end_round_with(&mut self, fetched: u64) {
        let unserved = self.wanted().saturating_sub(fetched);
        self.end_round();
        self.unserved = unserved;
    }

    /// The callers may give up, but one number stays asked for. The count then reports its trouble
    /// until a fetch succeeds.
    pub(super) fn end_round_in_trouble(&mut self) {
        let is_asked = self.is_asked();
        self.end_round();
        self.was_refused = is_asked;
    }

    pub(super) fn is_asked(&self) -> bool {
        self.awaited > 0 || self.was_refused
    }

    /// How many numbers would serve those who have asked.
    pub(super) fn wanted(&self) -> u64 {
        self.awaited.max(self.unserved).max(self.was_refused.into())
    }
}

/// The state of one call. It makes the call add to the size of the next block once, however often
/// it tries.
pub(crate) enum CallState {
    /// The call does not wait.
    Polling,
    Waiting {
        counted_in: Option<u64>,
        /// What a call that takes its numbers in parts has yet to take.
        left: u64,
    },
}

impl CallState {
    /// For a call that asks for all that it lacks at each attempt.
    pub(crate) fn waiting() -> Self {
        Self::waiting_for(0)
    }

    pub(crate) fn waiting_for(numbers: usize) -> Self {
        Self::Waiting {
            counted_in: None,
            left: numbers as u64,
        }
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
        Self::take_or(locked, || waiters.wanted.raise(), call, wanted)
    }

    /// [`take`](Self::take), for a count whose refiller is woken by `wake`.
    #[inline]
    pub(crate) fn take_or(
        locked: &mut Locked<'_, Demand>,
        wake: impl FnOnce(),
        call: &mut CallState,
        wanted: u64,
    ) -> Result<(Range<u64>, u64), Refusal> {
        let (ranges, demand) = locked.close_window();
        if ranges.is_sealed() {
            return Err(Refusal::Failed(Waiters::closed_error()));
        }
        let taken = ranges.take(wanted);
        if !taken.is_empty() {
            if let CallState::Waiting { left, .. } = call {
                *left = left.saturating_sub(taken.end - taken.start);
            }
            let Some(spare) = ranges.remaining().checked_sub(demand.low_water) else {
                if demand.stop.is_none() {
                    wake();
                }
                return Ok((taken, u64::MAX));
            };
            return Ok((taken, ranges.next() + spare));
        }
        demand.add(call, wanted);
        match demand.stop.as_ref().or(demand.pause.as_ref()) {
            Some(stop) => {
                // Another process may have given numbers back since.
                wake();
                Err(Refusal::Failed(stop.clone()))
            }
            None => Err(Refusal::Unreserved),
        }
    }

    /// For a call that may take nothing until the refiller has looked at the blocks.
    pub(crate) fn ask(
        locked: &mut Locked<'_, Demand>,
        call: &mut CallState,
        wanted: u64,
    ) -> Refusal {
        let (ranges, demand) = locked.close_window();
        if ranges.remaining() == 0 {
            demand.add(call, wanted);
        }
        Refusal::Unreserved
    }

    pub(crate) fn seal(&self) {
        self.supply.lock().ranges().seal();
    }

    /// Numbers a second.
    pub(crate) fn recent_rate(&self, now: Instant) -> Option<f64> {
        let mut locked = self.supply.lock();
        let (ranges, demand) = locked.close_window();
        let issued = ranges.issued();
        Some(demand.traffic?.recent_rate(Tally { at: now, issued }))
    }

    pub(crate) fn health(&self, waiters: &Waiters) -> Health {
        let rate = self.recent_rate(waiters.driver.now());
        let general = Health::of(waiters);
        let mut locked = self.supply.lock();
        let (ranges, demand) = locked.close_window();
        let is_empty = ranges.remaining() == 0;
        let next = match is_empty {
            true => ranges.next().max(demand.unreserved_from),
            false => ranges.next(),
        };
        let remaining = self.count.positions.end.saturating_sub(next);
        let used_up = (remaining == 0).then(|| self.count.exhausted_error());
        // With nothing in hand, it can issue only while the store answers.
        let outage = waiters.outage().filter(|_| is_empty);
        let trouble = demand.stop.clone().or(demand.pause.clone()).or(used_up);
        let trouble = trouble.or(general.trouble).or(outage);
        let reserves_on_demand =
            is_empty && trouble.is_none() && general.pause.is_none() && !ranges.is_sealed();
        Health {
            can_issue: !is_empty || reserves_on_demand,
            reserves_on_demand,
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
