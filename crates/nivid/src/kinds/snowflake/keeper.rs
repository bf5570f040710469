//! The store's side of a Snowflake generator: claims a node ID, renews it and gives it back.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::clock_check::ClockCheck;
use super::holding::{give_back, log_span};
use super::issuer::TickIssuer;
use super::neighbours::open_among_others;
use super::pinned::{Watch, wait_or_refuse};
use super::plan::Plan;
use super::settings::misnamed_field;
use super::vacancies::{Vacancies, is_free, list_nodes};
use crate::Result;
use crate::clock::{Reading, micros, show, span};
use crate::reserve::{Claim, Extension, Keeper, Ledger, Next, Reservation, Stored, keys};
use crate::store::Durability;

/// After this many lost races, the list of node IDs is stale.
const TRIES_PER_LISTING: u32 = 16;
const SHORTEST_REST: Duration = Duration::from_millis(1);

pub(super) struct NodeKeeper {
    issuer: Arc<TickIssuer>,
    plan: Arc<Plan>,
    ledger: Ledger,
    prepared: bool,
    clock_check: ClockCheck,
    /// A node ID and the claim on it, held or still awaiting its acknowledgement.
    claim: Option<(u64, Claim)>,
    watch: Option<Watch>,
    renew_tick: u64,
    /// Added to the lease while the store is so slow that a lease would end on its way here.
    slack_ticks: u64,
}

/// The time, and the furthest tick that the clock, the callers or the floor have reached.
#[derive(Clone, Copy)]
struct Front {
    reading: Reading,
    tick: u64,
}

impl Keeper for NodeKeeper {
    async fn step(&mut self) -> Result<Next> {
        if !self.prepared {
            self.prepare().await?;
        }
        self.look_into_steps().await;
        if let Some(behind) = self.front().reading.behind {
            if self.plan.may_step_back {
                self.follow_clock_back().await;
            } else if self.is_held() {
                return Ok(Next::Rest(Some(self.plan.lease / 5)));
            } else {
                return Err(self.issuer.clock_behind(behind));
            }
        }
        if self.is_held() && self.front().tick >= self.renew_tick {
            self.renew().await?;
        }
        if !self.is_held()
            && let Some(wait) = self.acquire().await?
        {
            return Ok(wait);
        }
        let now_us = self.front().reading.now_us;
        self.clock_check.warn_of_end(&self.plan, now_us);
        let rest = span(now_us, self.plan.shape.time_of(self.renew_tick));
        Ok(Next::Rest(
            (self.renew_tick != u64::MAX).then_some(rest.max(SHORTEST_REST)),
        ))
    }

    async fn give_back(&mut self) -> Result<()> {
        let used_to = self.issuer.supply.lock().withdraw().0.used_to();
        let now_us = self.front().reading.now_us;
        match &mut self.claim {
            Some((node, claim)) => {
                give_back(&self.plan, &self.ledger, *node, claim, used_to, now_us).await
            }
            None => Ok(()),
        }
    }
}

impl NodeKeeper {
    pub(super) fn new(issuer: Arc<TickIssuer>, ledger: Ledger) -> Self {
        Self {
            plan: Arc::clone(&issuer.plan),
            issuer,
            ledger,
            prepared: false,
            clock_check: ClockCheck::default(),
            claim: None,
            watch: None,
            renew_tick: 0,
            slack_ticks: 0,
        }
    }

    fn is_held(&self) -> bool {
        self.claim
            .as_ref()
            .is_some_and(|(_, claim)| claim.is_held())
    }

    fn front(&self) -> Front {
        let shape = &self.plan.shape;
        let mut locked = self.issuer.supply.lock();
        let (stock, state) = locked.withdraw();
        let reading = self.issuer.read_clock(state);
        let now_tick = shape.tick_at(reading.now_us);
        // Callers skip to a floor within reach. Reserving up to one further off would outlast
        // `forget --floor`.
        let floor = Some(state.sequencer.floor()).filter(|at| *at <= self.plan.reach(now_tick));
        let tick = now_tick.max(shape.tick_of(stock.next().max(floor.unwrap_or(0))));
        Front { reading, tick }
    }

    async fn prepare(&mut self) -> Result<()> {
        // First, so that a generator that cannot run leaves no definition behind.
        self.clock_check
            .at_start(&self.issuer, &self.ledger)
            .await?;
        self.plan.check_now(self.front().reading.now_us)?;
        if let Some(warning) = misnamed_field(&self.plan.layout) {
            tracing::warn!(generator = self.plan.name(), "{warning}");
        }
        let opened = open_among_others(&self.plan, &self.ledger).await?;
        if let Durability::Volatile(setting) = &opened.durability {
            tracing::warn!(
                generator = self.plan.name(),
                "{} can lose acknowledged writes, and IDs could then repeat: {setting}",
                self.ledger.location()
            );
        }
        self.issuer.link.set_store_id(opened.store_id);
        self.prepared = true;
        Ok(())
    }

    async fn look_into_steps(&mut self) {
        let (reading, is_new) = {
            let mut locked = self.issuer.supply.lock();
            let state = locked.state();
            let reading = self.issuer.read_clock(state);
            let steps = state.timeline.steps();
            (
                reading,
                std::mem::replace(&mut state.steps_handled, steps) != steps,
            )
        };
        if is_new {
            if reading.doubted {
                self.clock_check
                    .while_running(&self.issuer, &self.ledger)
                    .await;
            }
            ClockCheck::warn_of_step(&self.plan, self.front().reading, self.ledger.wall_us());
        }
    }

    /// Leaves the node ID, whose past is used up, so that another can be claimed at the new time.
    async fn follow_clock_back(&mut self) {
        let host = self.ledger.driver().host();
        let (used_to, before_us) = {
            let mut locked = self.issuer.supply.lock();
            let (stock, state) = locked.withdraw();
            let left = (stock.used_to(), self.issuer.read_clock(state).now_us);
            stock.rewind();
            state.timeline.restart(host.monotonic(), host.wall());
            state.order_breaks += 1;
            left
        };
        tracing::warn!(
            generator = self.plan.name(),
            "the clock stepped back from {} to {}; following it on another node ID, so IDs stay \
             unique but their order breaks once",
            show(before_us),
            show(self.ledger.wall_us())
        );
        // Taken out first: the rewound stock no longer knows how far this claim was used.
        if let Some((node, mut claim)) = self.claim.take() {
            // If this fails the node ID stays reserved until its ceiling, which is safe.
            let _ = give_back(
                &self.plan,
                &self.ledger,
                node,
                &mut claim,
                used_to,
                before_us,
            )
            .await;
        }
    }

    async fn read_floor(&self) -> Result<u64> {
        let floor = self
            .ledger
            .floor(&keys::pool_floor(&self.plan.pool))
            .await?;
        self.issuer
            .supply
            .lock()
            .withdraw()
            .1
            .sequencer
            .set_floor(floor);
        Ok(floor)
    }

    async fn renew(&mut self) -> Result<()> {
        self.read_floor().await?;
        if self.extend().await? == Outcome::Contested
            && let Some((_, claim)) = &self.claim
        {
            return Err(self.ledger.contested(claim.key()));
        }
        if self.is_held() {
            // Callers are woken first, so that a slow answer about the time cannot hold them up.
            self.issuer.link.report_success();
            self.clock_check
                .while_running(&self.issuer, &self.ledger)
                .await;
        }
        Ok(())
    }

    /// Claims a node ID, or says what to wait for.
    async fn acquire(&mut self) -> Result<Option<Next>> {
        let floor = self.read_floor().await?;
        let now_us = self.front().reading.now_us;
        let plan = Arc::clone(&self.plan);
        let now_tick = plan.shape.tick_at(now_us);
        if now_tick.max(plan.shape.tick_of(floor)) > plan.shape.last_tick {
            return Err(plan.exhausted());
        }
        if now_us < plan.shape.epoch_us {
            return Err(plan.before_epoch(now_us));
        }
        if floor > plan.reach(now_tick) {
            return Err(plan.below_floor(plan.shape.tick_of(floor), now_us));
        }
        // A claim whose outcome is unknown comes first, or its node ID could leak.
        if self.claim.is_some() && self.extend().await? == Outcome::Held {
            return Ok(None);
        }
        if plan.pinned {
            return self.acquire_pinned(floor).await;
        }
        let records = list_nodes(&self.ledger, &plan, |node| plan.nodes.contains(&node)).await?;
        let now_us = self.front().reading.now_us;
        let mut vacancies = Vacancies::new(&plan, records, plan.shape.tick_at(now_us));
        for _ in 0..TRIES_PER_LISTING {
            let Some((node, seen)) = vacancies.pick(self.ledger.driver().host().random()?) else {
                return Err(vacancies.none_free(now_us));
            };
            if self.claim(node, seen, floor).await? == Outcome::Held {
                return Ok(None);
            }
        }
        Err(self.ledger.contested(&keys::nodes(&plan.pool)))
    }

    async fn acquire_pinned(&mut self, floor: u64) -> Result<Option<Next>> {
        let node = *self.plan.nodes.start();
        let key = self.plan.node_key(node);
        let seen = self.ledger.read::<Reservation>(&key).await?;
        let (plan, now_us) = (&self.plan, self.front().reading.now_us);
        if let Some(stored) = &seen
            && !is_free(plan, &stored.record, plan.shape.tick_at(now_us))
        {
            let monotonic = self.ledger.driver().now();
            return wait_or_refuse(plan, stored, &mut self.watch, now_us, monotonic).map(Some);
        }
        self.watch = None;
        match self.claim(node, seen, floor).await? {
            Outcome::Held => Ok(None),
            _ => Err(self.ledger.contested(&key)),
        }
    }

    async fn claim(
        &mut self,
        node: u64,
        seen: Option<Stored<Reservation>>,
        floor: u64,
    ) -> Result<Outcome> {
        let plan = &self.plan;
        let now = plan
            .shape
            .first_of(plan.shape.tick_at(self.front().reading.now_us));
        let own_last = self.issuer.supply.lock().withdraw().0.used_to();
        let lowest = now.max(floor).max(own_last);
        let claim = Claim::new(
            &self.ledger,
            &plan.claimant(false),
            plan.node_key(node),
            seen,
            lowest,
        )?;
        if plan.shape.tick_of(claim.record().start) > plan.shape.last_tick {
            return Err(plan.exhausted());
        }
        self.claim = Some((node, claim));
        self.extend().await
    }

    /// Asks for a lease from the front, and acts on the answer.
    async fn extend(&mut self) -> Result<Outcome> {
        let front = self.front();
        let (plan, shape) = (&self.plan, self.plan.shape);
        let Some((node, claim)) = &mut self.claim else {
            return Ok(Outcome::Lost);
        };
        let (node, was_held) = (*node, claim.is_held());
        let from_tick = front.tick.max(shape.tick_of(claim.record().start));
        let lease_ticks = plan.lease_ticks() + self.slack_ticks;
        let ceiling = shape.first_of(from_tick.saturating_add(lease_ticks + 1));
        let asked = self.ledger.driver().now();
        let seed = self.ledger.driver().host().random()? as u64;

        let mut extension = claim
            .extend(&self.ledger, ceiling, front.reading.now_us)
            .await?;
        if matches!(extension, Extension::WentBack) {
            extension = if sound_alarm(&self.issuer, &self.ledger, node, claim) {
                claim.write_back();
                claim
                    .extend(&self.ledger, ceiling, front.reading.now_us)
                    .await?
            } else {
                Extension::Lost
            };
        }
        match extension {
            Extension::Gained(range) => {
                if !was_held {
                    log_span(plan, "claimed", node, claim.record());
                }
                self.renew_tick = match shape.tick_of(range.end) > shape.last_tick {
                    true => u64::MAX,
                    false => from_tick + (plan.lease_ticks() / 5).max(1),
                };
                // A renewal is up to three such calls.
                let took = (self.ledger.driver().now() - asked).min(plan.timeout);
                let slack = if took > plan.lease / 2 {
                    took * 4
                } else {
                    Duration::ZERO
                };
                self.slack_ticks = (micros(slack) / shape.tick_us) as u64;
                self.stock_up(node, range, was_held, seed);
                Ok(Outcome::Held)
            }
            // The second means that it changed again as we wrote it back; a later step starts over.
            Extension::Busy | Extension::WentBack => Ok(Outcome::Contested),
            Extension::Lost => {
                if let Some(rival) = claim.rival().filter(|_| was_held) {
                    let generator = plan.name();
                    tracing::warn!(
                        generator,
                        node,
                        "{} took over the node ID; claiming again",
                        rival.holder()
                    );
                }
                self.claim = None;
                Ok(Outcome::Lost)
            }
        }
    }

    fn stock_up(&self, node: u64, range: Range<u64>, renewal: bool, seed: u64) {
        let node_bits = self.plan.node_bits(node);
        let mut locked = self.issuer.supply.lock();
        let (stock, state) = locked.withdraw();
        state.renew_at = self.plan.shape.first_of(self.renew_tick);
        if renewal {
            return stock.add(range);
        }
        let moved = state
            .sequencer
            .node_bits()
            .is_some_and(|bits| bits != node_bits);
        state.node_changes += u64::from(moved);
        state.order_breaks += u64::from(state.sequencer.adopt(stock, node_bits, range, seed));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Held,
    Lost,
    Contested,
}

/// The store has lost our record. Says whether to write it back and go on; if another process
/// may be issuing from what is left of our range, that is abandoned instead.
fn sound_alarm(issuer: &TickIssuer, ledger: &Ledger, node: u64, claim: &Claim) -> bool {
    tracing::error!(
        generator = issuer.plan.name(),
        node,
        "{}",
        ledger.went_back()
    );
    let mut locked = issuer.supply.lock();
    let (stock, state) = locked.withdraw();
    state.store_alarms += 1;
    let used_to = stock.used_to().max(claim.record().start);
    let overlaps = claim.rival().is_some_and(|rival| rival.ceiling > used_to);
    if overlaps {
        stock.abandon();
    }
    !overlaps
}
