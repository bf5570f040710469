//! The callers' side of a serial: one reading of the clock chooses the period and prints the date.

use std::sync::Arc;
use std::time::Duration;

use super::dated::DatedTemplate;
use super::outlook;
use super::permutation::Permutation;
use super::plan::Plan;

use crate::clock::{Calibration, Freshness, Timeline};
use crate::kinds::blocks::{CallState, HeldBlocks};
use crate::reserve::{Issuer, Refusal, Waiters};
use crate::sync::{Mutex, lock};
use crate::{ErrorKind, Health};

/// A smaller step back does not bring back the day before. Either way nothing repeats.
const MAX_STEP: Duration = Duration::from_secs(10);
/// How many serials are written under the lock, from one reading of the clock.
const LONGEST_RUN: usize = 1024;

pub(crate) struct SerialIssuer {
    state: Mutex<State>,
    /// Says whether `State::second` still holds. A simulated clock is read each time.
    freshness: Option<Freshness>,
    plan: Arc<Plan>,
    pub(super) waiters: Arc<Waiters>,
}

struct State {
    timeline: Timeline,
    calibration: Calibration,
    /// The Unix second of the last reading of the clock, whoever made it.
    second: i64,
    /// The date as it was last printed, and its Unix second.
    dated: Option<(i64, DatedTemplate)>,
    sealed: bool,
    /// The present period, and shortly before its end the next.
    periods: Vec<Period>,
    /// The renewer wants to hear when this Unix second is reached.
    wake_at: i64,
    /// The Unix second at which the present period ends, if that is within a day.
    period_ends: Option<i64>,
    /// The figures for `health` that no open period has.
    past: Health,
}

pub(super) struct Period {
    pub(super) name: String,
    pub(super) blocks: Arc<HeldBlocks>,
    pub(super) permutation: Option<Permutation>,
}

impl Issuer for SerialIssuer {
    type Plan = Plan;

    fn waiters(&self) -> &Waiters {
        &self.waiters
    }

    fn seal(&self) {
        let mut state = lock(&self.state);
        state.sealed = true;
        state.periods.iter().for_each(|period| period.blocks.seal());
    }
}

impl SerialIssuer {
    pub(super) fn new(plan: &Arc<Plan>, waiters: Waiters) -> Self {
        let host = waiters.driver.host();
        let state = State {
            timeline: Timeline::new(host.monotonic(), host.wall(), MAX_STEP),
            calibration: Calibration::default(),
            second: 0,
            dated: None,
            sealed: false,
            periods: Vec::new(),
            wake_at: i64::MAX,
            period_ends: None,
            past: Health::default(),
        };
        Self {
            state: Mutex::new(state),
            freshness: (waiters.driver.is_real_time()).then(|| Freshness::new(host, true)),
            plan: Arc::clone(plan),
            waiters: Arc::new(waiters),
        }
    }

    /// Has callers wake the renewer at the Unix second `wake_at`. `period_ends` tells them how long
    /// to wait once the period is used up.
    pub(super) fn set_schedule(&self, wake_at: i64, period_ends: Option<i64>) {
        let mut state = lock(&self.state);
        (state.wake_at, state.period_ends) = (wake_at, period_ends);
    }

    pub(super) fn add_period(&self, period: Period) {
        lock(&self.state).periods.push(period);
    }

    /// Takes the period that has `blocks` away from the callers, for good.
    pub(super) fn end_period(&self, blocks: &Arc<HeldBlocks>) {
        let mut state = lock(&self.state);
        state
            .periods
            .retain(|open| !Arc::ptr_eq(&open.blocks, blocks));
        blocks.seal();
        state.past.issued += blocks.health(&self.waiters).issued;
    }

    /// The time that a serial would now be dated from.
    pub(super) fn now_us(&self) -> i64 {
        self.read_clock(&mut lock(&self.state))
    }

    fn read_clock(&self, state: &mut State) -> i64 {
        let host = self.waiters.driver.host();
        let count = self.freshness.as_ref().map_or(0, Freshness::count);
        let (monotonic, wall) = (host.monotonic(), host.wall());
        let mut reading = state.timeline.read(monotonic, wall);
        if reading.behind.is_some() {
            state.timeline.restart(monotonic, wall);
            state.past.order_breaks += 1;
            reading = state.timeline.read(monotonic, wall);
        }
        state.second = reading.now_us.div_euclid(1_000_000);
        if let Some(freshness) = &self.freshness {
            // The reading was rounded down to a microsecond.
            let left_us = 999_999 - reading.now_us.rem_euclid(1_000_000);
            let left = Duration::from_micros(left_us as u64);
            freshness.trust(&mut state.calibration, count, monotonic, left);
        }
        reading.now_us
    }

    #[inline]
    fn present_second(&self, state: &mut State) -> i64 {
        if !self.freshness.as_ref().is_some_and(Freshness::holds) {
            self.read_clock(state);
        }
        state.second
    }

    /// Overwrites at least one of `serials`, and says how many. It never waits.
    pub(super) fn attempt(
        &self,
        call: &mut CallState,
        serials: &mut [String],
    ) -> Result<usize, Refusal> {
        let attempted = self.attempt_dated(call, serials);
        attempted.map(|(written, _)| written)
    }

    /// [`attempt`](Self::attempt), with the Unix second that the serials were dated from.
    pub(super) fn attempt_dated(
        &self,
        call: &mut CallState,
        serials: &mut [String],
    ) -> Result<(usize, i64), Refusal> {
        let state = &mut *lock(&self.state);
        if state.sealed {
            return Err(Refusal::Failed(Waiters::closed_error()));
        }
        let second = self.present_second(state);
        if second >= state.wake_at {
            state.wake_at = i64::MAX;
            self.waiters.wanted.raise();
        }
        let dated = match &mut state.dated {
            Some((dated_at, dated)) if *dated_at == second => dated,
            stale => {
                let dated = self.plan.template.dated(second).map_err(Refusal::Failed)?;
                &mut stale.insert((second, dated)).1
            }
        };
        let Some(period) = state
            .periods
            .iter_mut()
            .find(|period| period.name == dated.period())
        else {
            return Err(Refusal::Unreserved);
        };

        let wanted = serials.len().min(LONGEST_RUN) as u64;
        let taken = HeldBlocks::take(
            &mut period.blocks.supply.lock(),
            &self.waiters,
            call,
            wanted,
        );
        let (counts, _) = taken.map_err(|refusal| match (refusal, state.period_ends) {
            (Refusal::Failed(error), Some(ends)) if error.kind() == ErrorKind::Exhausted => {
                Refusal::Failed(error.with_retry_after(Duration::from_secs(ends.abs_diff(second))))
            }
            (refusal, _) => refusal,
        })?;
        let written = (counts.end - counts.start) as usize;
        for (serial, count) in serials.iter_mut().zip(counts) {
            let number = period
                .permutation
                .as_mut()
                .map_or(count, |shuffle| shuffle.apply(count));
            serial.clear();
            dated.write(number, serial);
        }
        Ok((written, second))
    }

    pub(super) fn health(&self) -> Health {
        let state = &mut *lock(&self.state);
        let now_us = self.read_clock(state);
        let open = || state.periods.iter();
        let blocks_of = |name: &str| Some(&*open().find(|it| it.name == name)?.blocks);
        let health = outlook::health_at(now_us, &self.plan.template, &self.waiters, blocks_of);
        let issued = open().map(|it| it.blocks.supply.lock().ranges().issued());
        Health {
            issued: state.past.issued + issued.sum::<u64>(),
            clock_steps: state.timeline.steps(),
            order_breaks: state.past.order_breaks,
            ..health
        }
    }
}
