//! The callers' side of a Snowflake generator: draws from the window, and turns the ticks.
//!
//! The reserved ranges and the clock's state share one lock, which only this file takes. So no call
//! can draw between a change to one of them and the matching change to the other.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::modes::ClockMode;
use super::plan::Plan;
use super::sequencer::{Limit, Sequencer};
use crate::clock::{Calibration, Freshness, Reading, Timeline, show_span, span};
use crate::fork::ForkGuard;
use crate::reserve::{Issuer, Locked, Refusal, Run, Signal, Supply, Waiters};
use crate::{Error, ErrorKind, Health};

/// Sleeping for less would be spinning.
const SHORTEST_SLEEP: Duration = Duration::from_micros(10);

pub(crate) struct SnowflakeIssuer {
    owner: ForkGuard,
    supply: Arc<Supply<State>>,
    /// `None` where the ticker closes the window at the end of each tick.
    freshness: Option<Arc<Freshness>>,
    /// Raised while the ticker has to run.
    pub(super) ticking: Signal,
    pub(super) plan: Arc<Plan>,
    pub(super) waiters: Arc<Waiters>,
}

/// The parts of an issuer that a draw needs, copied into the caller's own handle. That saves
/// pointer loads, each of which would have to wait for the last call's `fetch_add`.
///
/// A forked child never drops its parent's issuer, so it never frees what a fast path points to.
#[derive(Clone)]
pub(super) struct FastPath {
    owner: ForkGuard,
    supply: Arc<Supply<State>>,
    freshness: Option<Arc<Freshness>>,
}

impl FastPath {
    /// As [`SnowflakeIssuer::draw`], and nothing in a forked child.
    #[inline]
    pub(super) fn draw(&self, wanted: u64) -> Option<Run> {
        if self.owner.forked() || !is_fresh(self.freshness.as_deref()) {
            return None;
        }
        self.supply.draw(wanted).ok()
    }

    /// `None` if each draw has to check the clock.
    pub(super) fn window_memory(&self) -> Option<*const [u8]> {
        (self.freshness.is_none()).then(|| self.supply.window_memory())
    }
}

#[inline]
fn is_fresh(freshness: Option<&Freshness>) -> bool {
    freshness.is_none_or(Freshness::holds)
}

struct State {
    timeline: Timeline,
    sequencer: Sequencer,
    calibration: Calibration,
    /// The renewer wants to hear when this position is reached.
    renew_at: u64,
    /// How many steps of the clock the renewer has looked into.
    steps_handled: u64,
    node_changes: u64,
    order_breaks: u64,
}

/// How far the generator has come.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub(super) reading: Reading,
    /// The furthest tick that the clock, the callers or the floor have reached.
    pub(super) tick: u64,
}

impl Issuer for SnowflakeIssuer {
    type Plan = Plan;

    fn waiters(&self) -> &Waiters {
        &self.waiters
    }

    fn seal(&self) {
        self.supply.lock().ranges().seal();
    }
}

impl SnowflakeIssuer {
    pub(super) fn new(plan: &Arc<Plan>, waiters: Waiters) -> Self {
        let (driver, host) = (&waiters.driver, waiters.driver.host());
        let state = State {
            timeline: Timeline::new(host.monotonic(), host.wall(), plan.max_step),
            sequencer: Sequencer::new(plan.shape, plan.ahead_ticks()),
            calibration: Calibration::default(),
            renew_at: u64::MAX,
            steps_handled: 0,
            node_changes: 0,
            order_breaks: 0,
        };
        let exact = plan.clock == ClockMode::Exact;
        Self {
            owner: ForkGuard::new(),
            supply: Arc::new(Supply::new(plan.shape.step(), state)),
            freshness: exact.then(|| Arc::new(Freshness::new(host, driver.is_real_time()))),
            ticking: Signal::default(),
            plan: Arc::clone(plan),
            waiters: Arc::new(waiters),
        }
    }

    pub(super) fn fast_path(&self) -> FastPath {
        FastPath {
            owner: self.owner,
            supply: Arc::clone(&self.supply),
            freshness: self.freshness.clone(),
        }
    }

    #[inline]
    fn is_fresh(&self) -> bool {
        is_fresh(self.freshness.as_deref())
    }

    /// Draws from the open window, without the lock.
    #[inline]
    pub(super) fn draw(&self, wanted: u64) -> Option<Run> {
        if self.is_fresh() {
            self.supply.draw(wanted).ok()
        } else {
            None
        }
    }

    #[inline]
    pub(super) fn draw_or_attempt(&self, wanted: u64) -> Result<Run, Refusal> {
        self.draw(wanted).map_or_else(|| self.attempt(wanted), Ok)
    }

    /// Draws under the lock, after reading the clock. It never waits.
    #[cold]
    pub(super) fn attempt(&self, wanted: u64) -> Result<Run, Refusal> {
        let mut locked = self.supply.lock();
        if self.is_fresh()
            && let Some(run) = locked.redraw(None, wanted)
        {
            return Ok(run);
        }
        let (run, _) = self.turn(&mut locked, wanted)?;
        if self.freshness.is_none() {
            self.ticking.raise();
        }
        Ok(run)
    }

    /// Moves to the present tick, takes up to `wanted` IDs and offers the rest of the tick.
    /// Also returns how long the present tick has left.
    fn turn(
        &self,
        locked: &mut Locked<'_, State>,
        wanted: u64,
    ) -> Result<(Run, Duration), Refusal> {
        let (shape, host) = (&self.plan.shape, self.waiters.driver.host());
        let (ranges, state) = locked.close_window();
        if ranges.is_sealed() {
            return Err(Refusal::Failed(Waiters::closed_error()));
        }
        let count = self.freshness.as_deref().map_or(0, Freshness::count);
        let monotonic = host.monotonic();
        let reading = state.timeline.read(monotonic, host.wall());
        if (reading.doubted || reading.behind.is_some())
            && state.timeline.steps() != state.steps_handled
        {
            self.waiters.wanted.raise();
        }
        match reading.behind {
            Some(_) if self.plan.may_step_back => return Err(Refusal::Unreserved),
            Some(behind) => return Err(Refusal::Failed(self.clock_behind(behind))),
            None => {}
        }

        let now_tick = shape.tick_at(reading.now_us);
        let advanced = state.sequencer.advance(ranges, now_tick);
        let tick_end = advanced.map_err(|limit| self.refusal(&limit, reading.now_us))?;
        let taken = ranges.take(wanted.min(tick_end - ranges.next()));
        if taken.start >= state.renew_at {
            self.waiters.wanted.raise();
        }
        let run = Run {
            first: state.sequencer.encode(taken.start),
            count: taken.end - taken.start,
        };
        locked.offer(tick_end, |state, position| state.sequencer.encode(position));

        let tick_left = span(reading.now_us, shape.time_of(now_tick + 1));
        if let Some(freshness) = &self.freshness {
            // The reading was rounded down to a microsecond.
            let trusted = tick_left.saturating_sub(Duration::from_micros(1));
            freshness.trust(&mut locked.state().calibration, count, monotonic, trusted);
        }
        Ok((run, tick_left))
    }

    /// Turns the tick for the ticker, and returns how long the new one has left. `None` parks the
    /// ticker. `is_in_use` is given the number of IDs issued so far.
    pub(super) fn turn_or_park(&self, is_in_use: impl FnOnce(u64) -> bool) -> Option<Duration> {
        let mut locked = self.supply.lock();
        if is_in_use(locked.ranges().issued())
            && let Ok((_, tick_left)) = self.turn(&mut locked, 0)
        {
            return Some(tick_left);
        }
        // The window is closed and the lock is held, so the next caller to open it raises this again.
        self.ticking.lower();
        None
    }

    fn refusal(&self, limit: &Limit, now_us: i64) -> Refusal {
        let plan = &self.plan;
        match *limit {
            Limit::Exhausted => Refusal::Failed(plan.exhausted()),
            Limit::BelowFloor(tick) => Refusal::Failed(plan.below_floor(tick, now_us)),
            Limit::Ahead(tick) => {
                let allowed_us = plan.shape.time_of(tick - plan.ahead_ticks());
                Refusal::Tick(span(now_us, allowed_us).max(SHORTEST_SLEEP))
            }
            Limit::Unreserved => Refusal::Unreserved,
        }
    }

    pub(super) fn clock_behind(&self, behind: Duration) -> Error {
        let max_step = self.plan.max_step;
        let message = format!(
            "the clock stepped back, and is {} behind the last ID, more than max_step ({}); \
             correct it, or wait for it to catch up",
            show_span(behind),
            show_span(max_step)
        );
        Error::new(ErrorKind::ClockBehind, message)
            .with_retry_after(behind.saturating_sub(max_step))
    }

    fn read_clock(&self, state: &mut State) -> Reading {
        let host = self.waiters.driver.host();
        state.timeline.read(host.monotonic(), host.wall())
    }

    pub(super) fn health(&self) -> Health {
        let (plan, general) = (&self.plan, Health::of(&self.waiters));
        let mut locked = self.supply.lock();
        let (ranges, state) = locked.close_window();
        let reading = self.read_clock(state);
        let reserved = ranges.front();
        let advanced = state
            .sequencer
            .advance(ranges, plan.shape.tick_at(reading.now_us));
        let reserved_to_us = if reserved.is_empty() {
            reading.now_us
        } else {
            plan.passes_us(reserved.end)
        };
        Health {
            can_issue: reading.behind.is_none()
                && !reserved.is_empty()
                && matches!(advanced, Ok(_) | Err(Limit::Ahead(_))),
            node: state.sequencer.node_bits().map(|bits| plan.node_in(bits)),
            reserved_for: Some(span(reading.now_us, reserved_to_us)),
            exhausted_in: Some(span(reading.now_us, plan.end_us())),
            issued: ranges.issued(),
            clock_steps: state.timeline.steps(),
            node_changes: state.node_changes,
            order_breaks: state.order_breaks,
            ..general
        }
    }
}

/// What the renewer reads and changes.
impl SnowflakeIssuer {
    pub(super) fn progress(&self) -> Progress {
        let shape = &self.plan.shape;
        let mut locked = self.supply.lock();
        let (ranges, state) = locked.close_window();
        let reading = self.read_clock(state);
        let now_tick = shape.tick_at(reading.now_us);
        // Callers skip to a floor that is within reach. One that is further off may be a mistake,
        // and a reservation up to it would remain after `forget --floor`.
        let floor = Some(state.sequencer.floor()).filter(|at| *at <= self.plan.reach(now_tick));
        let tick = now_tick.max(shape.tick_of(ranges.next().max(floor.unwrap_or(0))));
        Progress { reading, tick }
    }

    /// The time that an ID would now have.
    pub(super) fn now_us(&self) -> i64 {
        self.progress().reading.now_us
    }

    /// One past the last position that was issued, or zero.
    pub(super) fn used_to(&self) -> u64 {
        self.supply.lock().ranges().used_to()
    }

    pub(super) fn set_floor(&self, floor: u64) {
        self.supply
            .lock()
            .close_window()
            .1
            .sequencer
            .set_floor(floor);
    }

    /// Adds a range of the node ID in use. Callers wake the renewer at the position `renew_at`.
    pub(super) fn add_renewal(&self, range: Range<u64>, renew_at: u64) {
        let mut locked = self.supply.lock();
        let (ranges, state) = locked.close_window();
        state.renew_at = renew_at;
        ranges.add(range);
    }

    /// Moves to a new claim on `node`, whose first range is `range`.
    pub(super) fn adopt_claim(&self, node: u64, range: Range<u64>, renew_at: u64, seed: u64) {
        let node_bits = self.plan.node_bits(node);
        let mut locked = self.supply.lock();
        let (ranges, state) = locked.close_window();
        state.renew_at = renew_at;
        let moved = state
            .sequencer
            .node_bits()
            .is_some_and(|bits| bits != node_bits);
        state.node_changes += u64::from(moved);
        state.order_breaks += u64::from(state.sequencer.adopt(ranges, node_bits, range, seed));
    }

    /// Gives up the unused ranges if `overlaps` says so of [`used_to`](Self::used_to), and returns
    /// its answer.
    pub(super) fn abandon_if(&self, overlaps: impl FnOnce(u64) -> bool) -> bool {
        let mut locked = self.supply.lock();
        let ranges = locked.ranges();
        let overlaps = overlaps(ranges.used_to());
        if overlaps {
            ranges.abandon();
        }
        overlaps
    }

    /// Starts to follow the clock from its present reading.
    pub(super) fn start_clock(&self, store_has_clock: bool) {
        let host = self.waiters.driver.host();
        let mut locked = self.supply.lock();
        let timeline = &mut locked.state().timeline;
        timeline.restart(host.monotonic(), host.wall());
        timeline.set_store_has_clock(store_has_clock);
    }

    /// Lets the store's time decide whether a doubted step of the clock was real.
    pub(super) fn consult_store_clock(&self, store_us: i64) {
        let host = self.waiters.driver.host();
        let mut locked = self.supply.lock();
        let timeline = &mut locked.close_window().1.timeline;
        timeline.consult(host.monotonic(), host.wall(), store_us);
    }

    /// The clock's reading, if it has stepped since the last call.
    pub(super) fn take_clock_step(&self) -> Option<Reading> {
        let mut locked = self.supply.lock();
        let state = locked.state();
        let reading = self.read_clock(state);
        let steps = state.timeline.steps();
        (std::mem::replace(&mut state.steps_handled, steps) != steps).then_some(reading)
    }

    /// Gives up every range, and follows the clock back. Returns [`used_to`](Self::used_to) and the
    /// time, both as they were before.
    pub(super) fn rewind(&self) -> (u64, i64) {
        let host = self.waiters.driver.host();
        let mut locked = self.supply.lock();
        let (ranges, state) = locked.close_window();
        let before = (ranges.used_to(), self.read_clock(state).now_us);
        ranges.rewind();
        state.timeline.restart(host.monotonic(), host.wall());
        state.order_breaks += 1;
        before
    }
}
