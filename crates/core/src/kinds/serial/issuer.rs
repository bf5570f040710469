//! The callers' side of a serial: one reading of the clock chooses the period and prints the date.

use std::sync::Arc;
use std::time::Duration;

use super::calendar::Calendar;
use super::outlook;
use super::permutation::Permutation;
use super::plan::Plan;

use crate::kinds::blocks::{CallState, HeldBlocks};
use crate::reserve::{Issuer, Refusal, Waiters};
use crate::sync::{Mutex, lock};
use crate::{ErrorKind, Health};

/// How many serials are written under the lock, from one reading of the clock.
const LONGEST_RUN: usize = 1024;

pub(crate) struct SerialIssuer {
    state: Mutex<State>,
    plan: Arc<Plan>,
    pub(super) waiters: Arc<Waiters>,
}

struct State {
    calendar: Calendar,
    sealed: bool,
    /// The present period, and shortly before its end the next.
    periods: Vec<Period>,
    /// The renewer wants to hear when this Unix second is reached.
    wake_at: i64,
    /// The Unix second at which the present period ends, if that is within a day.
    period_ends: Option<i64>,
    /// How many serials came from periods that are no longer open.
    issued_before: u64,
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
        let state = State {
            calendar: Calendar::new(&waiters.driver),
            sealed: false,
            periods: Vec::new(),
            wake_at: i64::MAX,
            period_ends: None,
            issued_before: 0,
        };
        Self {
            state: Mutex::new(state),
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
        state.issued_before += blocks.health(&self.waiters).issued;
    }

    /// The time that a serial would now be dated from.
    pub(super) fn now_us(&self) -> i64 {
        lock(&self.state).calendar.now_us()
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
        let second = state.calendar.present_second();
        if second >= state.wake_at {
            state.wake_at = i64::MAX;
            self.waiters.wanted.raise();
        }
        let dated = state
            .calendar
            .dated(&self.plan.template, second)
            .map_err(Refusal::Failed)?;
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
        let now_us = state.calendar.now_us();
        let clock = state.calendar.health();
        let open = || state.periods.iter();
        let blocks_of = |name: &str| Some(&*open().find(|it| it.name == name)?.blocks);
        let health = outlook::health_at(now_us, &self.plan.template, &self.waiters, blocks_of);
        let issued = open().map(|it| it.blocks.supply.lock().ranges().issued());
        Health {
            issued: state.issued_before + issued.sum::<u64>(),
            clock_steps: clock.clock_steps,
            order_breaks: clock.order_breaks,
            ..health
        }
    }
}
