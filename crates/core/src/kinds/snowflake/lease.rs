//! A generator's lease on one node ID: claims it, renews it and gives it back.
//!
//! The invariant: the issuer gets a range only once the claim has gained it, and a node ID is given
//! back only after the issuer has stopped drawing from its ranges.

use std::sync::Arc;
use std::time::Duration;

use super::crowd::Crowd;
use super::holding::{give_back, log_span};
use super::issuer::SnowflakeIssuer;
use crate::clock::{micros, show, span};
use crate::kinds::definition::StoreView;
use crate::reserve::{Claim, Extension, RecordStore, Reservation, Root, Stored, keys, trust};
use crate::{Error, Result};

pub(super) struct Lease {
    issuer: Arc<SnowflakeIssuer>,
    records: Arc<RecordStore>,
    /// A node ID and the claim on it, held or still awaiting its acknowledgement.
    claim: Option<(u64, Claim)>,
    /// When the next renewal is due. It is `u64::MAX` once the lease covers the layout's end.
    renew_tick: u64,
    /// Added to the lease while the store is so slow that a lease would end on its way here.
    slack_ticks: u64,
    /// How far ahead a range may end without a write to the root. See [`Root::reach_ms`].
    recorded_reach_ms: i64,
    /// The claim gets only the trial lease, until it has lasted a whole one. By then every earlier
    /// run's lease has ended, so a crash loop holds one long lease at a time.
    is_on_trial: bool,
    crowd: Option<Crowd>,
}

/// What an attempt to claim or renew came to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// The issuer has a new range.
    Held,
    /// There is no claim now, so a node ID has to be acquired.
    Lost,
    /// The record was locked, or kept changing. The claim can be tried again.
    Contested,
    /// The root has changed, and the renewer must act on that first.
    Outdated,
}

impl Lease {
    pub(super) fn new(issuer: &Arc<SnowflakeIssuer>, records: &Arc<RecordStore>) -> Self {
        Self {
            issuer: Arc::clone(issuer),
            records: Arc::clone(records),
            claim: None,
            renew_tick: 0,
            slack_ticks: 0,
            recorded_reach_ms: 0,
            is_on_trial: false,
            crowd: issuer.plan.has_default_lease.then(|| Crowd::join(records)),
        }
    }

    pub(super) fn issuer(&self) -> &Arc<SnowflakeIssuer> {
        &self.issuer
    }

    pub(super) fn records(&self) -> &Arc<RecordStore> {
        &self.records
    }

    pub(super) fn is_held(&self) -> bool {
        self.claim
            .as_ref()
            .is_some_and(|(_, claim)| claim.is_held())
    }

    /// For the claims that follow.
    pub(super) fn set_on_trial(&mut self, is_on_trial: bool) {
        self.is_on_trial = is_on_trial;
    }

    /// The lease to ask for now.
    fn length(&self) -> Duration {
        let plan = &self.issuer.plan;
        let is_young = |(_, claim): &(u64, Claim)| {
            let claimed_tick = plan.shape.tick_of(claim.record().start);
            self.issuer.progress().tick < claimed_tick.saturating_add(plan.lease_ticks())
        };
        match self.is_on_trial && self.claim.as_ref().is_some_and(is_young) {
            true => plan.trial_lease,
            false => plan.lease,
        }
    }

    /// The most by which a crowd puts off a renewal. The lease is longer by as much.
    fn longest_delay_ticks(&self) -> u64 {
        let plan = &self.issuer.plan;
        let interval = self.crowd.as_ref().map_or(Duration::ZERO, Crowd::interval);
        plan.ticks_in(interval.saturating_sub(plan.lease / 5))
    }

    pub(super) fn is_due(&self) -> bool {
        self.is_held() && self.issuer.progress().tick >= self.renew_tick
    }

    /// The time of the next renewal, if one is needed.
    pub(super) fn renewal_us(&self) -> Option<i64> {
        (self.renew_tick != u64::MAX).then(|| self.issuer.plan.shape.time_of(self.renew_tick))
    }

    /// Makes a renewal due after a new floor or a new stamp. Operators' commands wait for that
    /// renewal, since it shows that this process has heard of the change.
    pub(super) async fn act_on(&mut self, view: &StoreView) -> Result<()> {
        let default_ms = micros(trust::default_reach(&self.records)) / 1000;
        self.recorded_reach_ms = view.root.reach_ms.max(default_ms);
        let Some((_, claim)) = &self.claim else {
            return Ok(());
        };
        let has_new_stamp = claim.record().stamp != view.notice.stamp;
        if has_new_stamp || claim.record().floor != self.read_floor(view).await? {
            self.renew_tick = 0;
        }
        if has_new_stamp && !claim.is_held() {
            self.claim = None;
        }
        Ok(())
    }

    /// Why no node ID can be claimed now.
    pub(super) fn pause(&self, view: &StoreView) -> Option<Error> {
        let plan = &self.issuer.plan;
        let reach_ms = plan.reach_ms(plan.lease_ticks() + self.longest_delay_ticks());
        view.snowflake_pause(self.issuer.now_us(), reach_ms)
    }

    /// Reads the pool's floor, and has the issuer keep above it.
    pub(super) async fn read_floor(&self, view: &StoreView) -> Result<u64> {
        let plan = &self.issuer.plan;
        let raised = self.records.floor(&keys::pool_floor(&plan.pool)).await?;
        let floor = raised
            .floor
            .max(plan.inherited_floor(view.definition.issued_below));
        self.issuer.set_floor(floor);
        Ok(floor)
    }

    /// Tries for `node`, whose record was read as `seen`.
    pub(super) async fn claim(
        &mut self,
        view: &StoreView,
        node: u64,
        seen: Option<Stored<Reservation>>,
        floor: u64,
    ) -> Result<Outcome> {
        let (plan, shape) = (&self.issuer.plan, &self.issuer.plan.shape);
        let now = shape.first_of(shape.tick_at(self.issuer.now_us()));
        let lowest = now.max(floor).max(self.issuer.used_to());
        let (claimant, key) = (plan.claimant(false), plan.node_key(node));
        let claim = Claim::new(&self.records, &claimant, &view.notice, key, seen, lowest)?;
        if shape.tick_of(claim.record().start) > shape.last_tick {
            return Err(plan.exhausted());
        }
        self.claim = Some((node, claim));
        self.extend(view, floor).await
    }

    /// Extends a lease that is held. A contested record is an error here, since no other will do.
    pub(super) async fn renew(&mut self, view: &StoreView) -> Result<Outcome> {
        view.stop().map_or(Ok(()), Err)?;
        if let Some((_, claim)) = &self.claim
            && self.may_have_been_taken_over(claim, view)
        {
            // The issuer keeps what is left of its range, since any rival started above that.
            self.claim = None;
            return Ok(Outcome::Lost);
        }
        let floor = self.read_floor(view).await?;
        match (self.extend(view, floor).await?, &self.claim) {
            (Outcome::Contested, Some((_, claim))) => Err(self.records.contested(claim.key())),
            (outcome, _) => Ok(outcome),
        }
    }

    /// Whether a lost write can have been another process's claim above this one's range. Nobody
    /// takes a node ID over until its ceiling has passed, by a clock within `max_skew`.
    fn may_have_been_taken_over(&self, claim: &Claim, view: &StoreView) -> bool {
        let plan = &self.issuer.plan;
        let free_from_us =
            plan.passes_us(claim.confirmed_to()) - micros(plan.max_ahead + plan.max_skew);
        claim.record().stamp != view.notice.stamp
            && self.pause(view).is_some()
            && (view.loss()).is_some_and(|loss| free_from_us <= loss.at_ms.saturating_mul(1000))
    }

    /// Asks for one lease beyond the generator's progress, and hands what is gained to the issuer.
    pub(super) async fn extend(&mut self, view: &StoreView, floor: u64) -> Result<Outcome> {
        let length = self.length();
        let lease_ticks = self.issuer.plan.ticks_in(length) + self.slack_ticks;
        let longest_delay = self.longest_delay_ticks();
        self.record_reach(self.issuer.plan.reach_ms(lease_ticks + longest_delay))
            .await?;
        let progress = self.issuer.progress();
        let (plan, shape) = (&self.issuer.plan, self.issuer.plan.shape);
        let Some((node, claim)) = &mut self.claim else {
            return Ok(Outcome::Lost);
        };
        let (node, was_held) = (*node, claim.is_held());
        let from_tick = progress.tick.max(shape.tick_of(claim.record().start));
        // The delay grows with the claim's age, so that a crash loop's leases stay short.
        let age = from_tick - shape.tick_of(claim.record().start);
        let delay = if length < plan.lease {
            0
        } else {
            longest_delay.min(age)
        };
        claim.lengthen_lease(plan.claimant(false).lease + span(0, delay as i64 * shape.tick_us));
        let ceiling = shape.first_of(from_tick.saturating_add(lease_ticks + delay + 1));
        let asked = self.records.driver().now();
        let seed = self.records.driver().host().random()? as u64;

        let (records, notice, now_us) = (&self.records, &view.notice, progress.reading.now_us);
        let mut extension = claim
            .extend(records, notice, floor..ceiling, now_us)
            .await?;
        if matches!(extension, Extension::WentBack) {
            extension = if survives_loss(&self.issuer, records, view, claim).await? {
                claim.write_back();
                claim
                    .extend(records, notice, floor..ceiling, now_us)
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
                    false => from_tick + (plan.ticks_in(length) / 5).max(1) + delay,
                };
                // A renewal can take four times as long as this part of it did.
                let took = (records.driver().now() - asked).min(plan.timeout);
                let slack = if took > length / 2 {
                    took * 4
                } else {
                    Duration::ZERO
                };
                self.slack_ticks = (micros(slack) / shape.tick_us) as u64;
                let renew_at = shape.first_of(self.renew_tick);
                match was_held {
                    true => self.issuer.add_renewal(range, renew_at),
                    false => self.issuer.adopt_claim(node, range, renew_at, seed),
                }
                Ok(Outcome::Held)
            }
            Extension::Outdated => Ok(Outcome::Outdated),
            // Here `WentBack` means that the record changed again while it was written back.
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

    /// Puts a reach beyond the default into the root before any range has it, so that the wait
    /// after a loss covers that range.
    async fn record_reach(&mut self, reach_ms: i64) -> Result<()> {
        if reach_ms > self.recorded_reach_ms {
            let record = |root: &mut Root| {
                root.reach_ms = root.reach_ms.max(reach_ms);
                Ok(())
            };
            trust::amend_root(&self.records, record).await?;
            self.recorded_reach_ms = reach_ms;
        }
        Ok(())
    }

    /// Leaves the node ID, whose past is used up, so that another can be claimed at the new time.
    pub(super) async fn follow_clock_back(&mut self) {
        let (plan, records) = (&self.issuer.plan, &self.records);
        let (used_to, before_us) = self.issuer.rewind();
        tracing::warn!(
            generator = plan.name(),
            "the clock stepped back from {} to {}; following it on another node ID, so IDs stay \
             unique but their order breaks once",
            show(before_us),
            show(records.wall_us())
        );
        // The claim is taken out before the await. The rewound issuer no longer knows how far it
        // was used, so a later give-back would free positions that were issued.
        if let Some((node, mut claim)) = self.claim.take() {
            // If this fails the node ID stays reserved until its ceiling, which is safe.
            let _ = give_back(plan, records, node, &mut claim, used_to, before_us).await;
        }
    }

    /// The issuer must be sealed, or never have had a range.
    pub(super) async fn give_back(&mut self) -> Result<()> {
        let (plan, used_to, now_us) = (
            &self.issuer.plan,
            self.issuer.used_to(),
            self.issuer.now_us(),
        );
        match &mut self.claim {
            Some((node, claim)) => {
                give_back(plan, &self.records, *node, claim, used_to, now_us).await
            }
            None => Ok(()),
        }
    }
}

/// Reports that the store has lost the record of `claim`, and says whether to write it back and go
/// on. If another process may be issuing from what is left of its range, that is abandoned instead.
async fn survives_loss(
    issuer: &SnowflakeIssuer,
    records: &RecordStore,
    view: &StoreView,
    claim: &Claim,
) -> Result<bool> {
    let is_still_ours = !issuer.abandon_if(|used_to| {
        let used_to = used_to.max(claim.record().start);
        claim
            .rival()
            .is_some_and(|rival| rival.ceiling > used_to && view.may_be_in_use(rival))
    });
    // After `recover --skip`, new claims wait until this range has ended, so its loss needs no new
    // pause. After `recover --nothing-lost` they do not wait, and the loss has to be reported.
    let ends_ms = issuer.plan.passes_us(claim.confirmed_to()) / 1000;
    let recovered = view
        .root
        .recovered
        .as_ref()
        .filter(|_| view.root.pause.is_none());
    if !is_still_ours || recovered.is_none_or(|loss| loss.snowflakes_from_ms < ends_ms) {
        let explained_since = is_still_ours.then_some(claim.record().stamp.as_str());
        trust::report_loss(records, explained_since, claim.key()).await?;
    }
    Ok(is_still_ours)
}
