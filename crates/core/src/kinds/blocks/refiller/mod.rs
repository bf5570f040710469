//! The store's side of one count record: fetches blocks when they are due, and gives back the rest.

mod notices;

use std::collections::BTreeMap;
use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_lite::future::zip;

use super::common::CommonPlan;
use super::count::is_missing;
use super::held::HeldBlocks;
use super::sizer::{Sizing, Tally, Traffic};
use super::start::Start;
use crate::kinds::definition::StoreView;
use crate::kinds::keyed::{Admission, Place};
use crate::reserve::{
    Claim, Claimant, Definition, Extension, Next, Notice, RecordStore, keys, trust,
};
use crate::{Error, Result};

/// How often a count that is used up looks whether numbers were given back.
const RECHECK: Duration = Duration::from_secs(1);
const LONGEST_RACE_PAUSE_US: u64 = 20_000;

pub(crate) struct Refiller {
    blocks: Arc<HeldBlocks>,
    claimant: Claimant,
    timeout: Duration,
    sizing: Sizing,
    claim: Option<Claim>,
    /// The tokens of the claims that the held blocks came from, each with the end of its last
    /// block.
    own_tokens: BTreeMap<String, u64>,
    /// The end of the last block. The record is below it only if the store has lost writes.
    own_ceiling: u64,
    /// The last notice that it has acted on, and the floor as it was then.
    acted_on: Option<Notice>,
    floor: u64,
    /// It has dropped blocks that another process claimed, and has yet to tell the store.
    was_overlapped: bool,
    /// The definition is known to name this count's record.
    is_remembered: bool,
    /// Its record has been read, so whatever would stop a first claim has been reported.
    is_checked: bool,
    /// While the count is used up: when to look again.
    recheck_at: Option<Instant>,
    /// A write may have reserved more than it knows of.
    is_in_doubt: bool,
    of_key: Option<OfKey>,
}

/// What only the count of one key has.
struct OfKey {
    admission: Arc<Admission>,
    /// The right to create its record, while a claim is about to.
    place: Option<Place>,
    /// The stamp that `own_ceiling` is known under, until it has acted on a notice.
    first_stamp: Arc<str>,
}

enum Fetch {
    Done,
    Contested,
    Exhausted,
    Outdated,
}

impl Refiller {
    pub(crate) fn new(blocks: Arc<HeldBlocks>, common: &CommonPlan, sizing: Sizing) -> Self {
        let positions = &blocks.count.positions;
        let low_water = sizing.low_water(None, positions.end - positions.start);
        blocks.supply.lock().state().low_water = low_water;
        Self {
            blocks,
            claimant: common.claimant(),
            timeout: common.timeout,
            sizing,
            claim: None,
            own_tokens: BTreeMap::new(),
            own_ceiling: 0,
            acted_on: None,
            floor: 0,
            was_overlapped: false,
            is_remembered: false,
            is_checked: false,
            recheck_at: None,
            is_in_doubt: false,
            of_key: None,
        }
    }

    /// For the count of one key, which this process has issued up to `reached`, as of `stamp`.
    pub(crate) fn of_key(self, admission: &Arc<Admission>, reached: u64, stamp: &Arc<str>) -> Self {
        Self {
            own_ceiling: reached,
            of_key: Some(OfKey {
                admission: Arc::clone(admission),
                place: None,
                first_stamp: Arc::clone(stamp),
            }),
            ..self
        }
    }

    pub(crate) fn admission(&self) -> Option<&Arc<Admission>> {
        self.of_key.as_ref().map(|it| &it.admission)
    }

    /// The limit that its record may have to pass.
    fn admission_if_new(&self) -> Option<Arc<Admission>> {
        self.admission().filter(|_| self.own_ceiling == 0).cloned()
    }

    pub(crate) fn own_ceiling(&self) -> u64 {
        self.own_ceiling
    }

    /// Whether a give-back could free any position.
    pub(crate) fn has_unused(&self) -> bool {
        let used_to = self.blocks.supply.lock().ranges().used_to();
        (self.claim.as_ref()).is_some_and(|it| self.is_in_doubt || it.confirmed_to() > used_to)
    }

    /// Prepares for the traffic that `other` has `now`, which this count takes over at `start`.
    pub(crate) fn expect_traffic_of(&self, other: &Self, now: Instant, start: Instant) {
        let (seen, traffic) = other.traffic(now);
        let (start, _) = self.traffic(start);
        let traffic = traffic.map(|traffic| traffic.carried_over(seen, start));
        self.set_traffic(traffic);
    }

    fn traffic(&self, at: Instant) -> (Tally, Option<Traffic>) {
        let mut locked = self.blocks.supply.lock();
        let (ranges, demand) = locked.close_window();
        let issued = ranges.issued();
        (Tally { at, issued }, demand.traffic)
    }

    fn set_traffic(&self, traffic: Option<Traffic>) {
        let mut locked = self.blocks.supply.lock();
        let (_, demand) = locked.close_window();
        let end = self.blocks.count.positions.end;
        let unreserved = end.saturating_sub(demand.unreserved_from);
        demand.low_water = self.sizing.low_water(traffic, unreserved);
        demand.traffic = traffic;
    }

    pub(crate) fn blocks(&self) -> &Arc<HeldBlocks> {
        &self.blocks
    }

    /// Why the store gives this count no new block.
    pub(crate) fn pause(&self, view: &StoreView) -> Option<Error> {
        let count = &self.blocks.count;
        view.count_refusal(&count.key, count.first_claim_ms, false)
    }

    /// Fetches a block if one is due. If none is due at first, it only checks the record.
    pub(crate) async fn step(&mut self, records: &RecordStore, view: &StoreView) -> Result<Next> {
        let start = self.act_on_and_read_ahead(records, view).await?;
        let is_due = self.is_due(records.driver().now());
        let has_work = is_due || !self.is_checked;
        let pause = self.pause(view).filter(|_| has_work);
        self.blocks.supply.lock().state().pause.clone_from(&pause);
        if !has_work {
            return Ok(Next::Rest(None));
        }
        let fetched = match pause {
            Some(pause) => Err(pause),
            None => self.fetch(records, view, is_due, start).await,
        };
        if fetched.is_err() {
            self.blocks.supply.lock().state().end_round_in_trouble();
        } else if self.recheck_at.is_some() {
            self.blocks.supply.lock().state().end_round();
        }
        fetched
    }

    /// A key's first caller is waiting, so its record is read at the same time as its floor.
    async fn act_on_and_read_ahead(
        &mut self,
        records: &RecordStore,
        view: &StoreView,
    ) -> Result<Option<Start>> {
        let is_first = self.of_key.is_some() && self.acted_on.is_none();
        if !is_first || self.has_to_report(view) || self.pause(view).is_some() {
            return self.act_on(records, view).await.map(|()| None);
        }
        let (blocks, admission) = (Arc::clone(&self.blocks), self.admission_if_new());
        let start = Start::read(records, &blocks.count, admission.as_deref());
        let (acted, start) = zip(self.act_on(records, view), start).await;
        acted.and(start).map(Some)
    }

    fn is_due(&self, now: Instant) -> bool {
        let mut locked = self.blocks.supply.lock();
        let (ranges, demand) = locked.close_window();
        let is_asked = ranges.remaining() == 0 && demand.is_asked();
        match self.recheck_at {
            Some(recheck_at) => now >= recheck_at && is_asked,
            None => is_asked || ranges.remaining() < demand.low_water,
        }
    }

    async fn fetch(
        &mut self,
        records: &RecordStore,
        view: &StoreView,
        is_due: bool,
        mut start: Option<Start>,
    ) -> Result<Next> {
        let driver = records.driver();
        let give_up = driver.now() + self.timeout;
        for losses in 0.. {
            let fetch = match is_due {
                true => self.try_block(records, view, start.take()).await?,
                false => match self.read_start(records, view, start.take()).await? {
                    Continue(_) => Fetch::Done,
                    Break(obstacle) => obstacle,
                },
            };
            match fetch {
                Fetch::Done => break,
                Fetch::Outdated => return Ok(Next::Again),
                Fetch::Exhausted => {
                    self.blocks.supply.lock().state().stop =
                        Some(self.blocks.count.exhausted_error());
                    self.recheck_at = Some(driver.now() + RECHECK);
                    break;
                }
                Fetch::Contested if driver.now() >= give_up => {
                    return Err(records.contested(&self.blocks.count.key));
                }
                // Losing one race only shows that another process has fetched a block since ours,
                // so there is no pause before the second try.
                Fetch::Contested if losses == 0 => {}
                Fetch::Contested => {
                    let longest_us = (losses * 500).min(LONGEST_RACE_PAUSE_US);
                    let pause_us = 1 + driver.host().random()? as u64 % longest_us;
                    driver.sleep(Duration::from_micros(pause_us)).await;
                }
            }
        }
        self.is_checked = true;
        Ok(Next::Rest(None))
    }

    /// The record that a new claim would replace, and the position that it would start from.
    async fn read_start(
        &self,
        records: &RecordStore,
        view: &StoreView,
        read_ahead: Option<Start>,
    ) -> Result<ControlFlow<Fetch, (Start, u64)>> {
        let (count, name) = (&self.blocks.count, &self.claimant.generator);
        let start = match read_ahead {
            Some(start) => start,
            None => Start::read(records, count, self.admission_if_new().as_deref()).await?,
        };
        let went_back = match &start.seen {
            Some(stored) => stored.record.ceiling < self.own_ceiling,
            None if self.own_ceiling > 0 => true,
            None => self.of_key.is_none() && is_missing(records, name, &count.key).await?,
        };
        if went_back {
            trust::report_loss(records, Some(&view.notice.stamp), &count.key).await?;
            return Ok(Break(Fetch::Outdated));
        }
        let record = start.seen.as_ref().map(|stored| &stored.record);
        let is_unknown_key = self.of_key.is_some() && !view.knows_key(record);
        if let Some(refusal) = view.count_refusal(&count.key, count.first_claim_ms, is_unknown_key)
        {
            return Err(refusal);
        }
        let lowest = count.next_after(record).max(self.floor);
        self.note_unreserved_from(lowest);
        Ok(match lowest < count.positions.end {
            true => Continue((start, lowest)),
            false => Break(Fetch::Exhausted),
        })
    }

    fn note_unreserved_from(&self, position: u64) {
        self.blocks.supply.lock().state().unreserved_from = position;
    }

    async fn try_block(
        &mut self,
        records: &RecordStore,
        view: &StoreView,
        read_ahead: Option<Start>,
    ) -> Result<Fetch> {
        let notice = &view.notice;
        if self.claim.is_none() {
            let (start, lowest) = match self.read_start(records, view, read_ahead).await? {
                Continue(start) => start,
                Break(obstacle) => return Ok(obstacle),
            };
            let (key, tenant) = (self.blocks.count.key.clone(), &self.blocks.count.tenant);
            if let (Some(of_key), Some(tenant)) = (&mut self.of_key, tenant) {
                of_key.place = None;
                if let Some(tally) = start.tally {
                    of_key.place = Some(of_key.admission.admit(records, tally, tenant).await?);
                }
            }
            let claim = Claim::new(records, &self.claimant, notice, key, start.seen, lowest)?;
            self.claim = Some(match tenant {
                Some(tenant) => claim.for_tenant(tenant.as_str(), view.last_loss_id()),
                None => claim,
            });
        }
        let (now, traffic) = self.traffic(records.driver().now());
        let traffic = traffic.map_or(Traffic::beginning(now), |it| it.seen_again(now));
        let claim = self.claim.as_mut().expect("it has just been made");
        let (from, end) = (
            claim.confirmed_to().max(self.floor),
            self.blocks.count.positions.end,
        );
        if from >= end {
            return Ok(Fetch::Exhausted);
        }
        let awaited = self.blocks.supply.lock().state().wanted();
        // The traffic may have died down since the block fell due, and then one number will do.
        let size = self.sizing.block_for(traffic, awaited, end - from).max(1);
        let (was_held, wanted) = (claim.is_held(), self.floor..from + size);
        claim.note_pace(traffic.recent_rate(now) as u64);
        self.is_in_doubt = true;
        match claim
            .extend(records, notice, wanted, records.wall_us())
            .await?
        {
            Extension::Gained(range) => {
                if !was_held {
                    log_span("claimed", claim);
                }
                self.own_tokens
                    .insert(claim.record().token.clone(), range.end);
                if !self.is_remembered {
                    self.remember(records).await?;
                }
                if let Some(of_key) = &mut self.of_key
                    && let Some(place) = &mut of_key.place
                {
                    place.fill(records).await?;
                    of_key.place = None;
                }
                self.add_range(from..range.end, traffic);
                Ok(Fetch::Done)
            }
            Extension::Outdated | Extension::WentBack => Ok(Fetch::Outdated),
            Extension::Busy => Ok(Fetch::Contested),
            Extension::Lost => {
                self.claim = None;
                Ok(Fetch::Contested)
            }
        }
    }

    /// Names the record in the definition, so that its loss is noticed.
    async fn remember(&mut self, records: &RecordStore) -> Result<()> {
        let key = &self.blocks.count.key;
        let remember = |definition: &mut Definition| {
            if !definition.settings.is_empty() && !definition.counts.contains(key) {
                definition.remember_count(key);
            }
            Ok(())
        };
        let definition = keys::definition(&self.claimant.generator);
        records.edit(&definition, remember).await?;
        self.is_remembered = true;
        Ok(())
    }

    fn add_range(&mut self, range: Range<u64>, traffic: Traffic) {
        self.own_ceiling = range.end;
        (self.recheck_at, self.is_in_doubt) = (None, false);
        let mut locked = self.blocks.supply.lock();
        let (ranges, demand) = locked.close_window();
        demand.stop = None;
        demand.end_round_with(range.end - range.start);
        ranges.add(range);
        self.own_tokens.retain(|_, end| *end > ranges.next());
        demand.unreserved_from = self.own_ceiling;
        drop(locked);
        self.set_traffic(Some(traffic));
    }

    /// The blocks must be sealed, or never have been filled.
    pub(crate) async fn give_back(&mut self, records: &RecordStore) -> Result<()> {
        let used_to = self.blocks.supply.lock().ranges().used_to();
        if let Some(claim) = &mut self.claim
            && claim.give_back(records, used_to, records.wall_us()).await?
        {
            log_span("gave back", claim);
        }
        self.claim = None;
        Ok(())
    }
}

fn log_span(action: &str, claim: &Claim) {
    let record = claim.record();
    if record.tenant.is_some() {
        // There can be a million keys.
        let (from, to) = (record.start, record.ceiling);
        return tracing::debug!(record = claim.key(), from, to, "{action} a block");
    }
    tracing::info!(
        generator = record.generator,
        record = claim.key(),
        host = record.host,
        pid = record.pid,
        from = record.start,
        to = record.ceiling,
        "{action} a block"
    );
}
