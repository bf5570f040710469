//! The store's side of one count record: fetches blocks ahead of need, and gives back the rest.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::sizer::{Block, Sizer};
use super::{Sizing, Tally, Terms};
use crate::reserve::{Claim, Claimant, Extension, Floor, Identity, Ledger, Reservation, keys};
use crate::{Error, Result};

/// How often a count that has stopped looks whether it can go on.
const RECHECK: Duration = Duration::from_secs(1);
const LONGEST_RACE_PAUSE_US: u64 = 20_000;

pub(crate) struct Refiller {
    tally: Arc<Tally>,
    identity: Identity,
    claimant: Claimant,
    timeout: Duration,
    sizer: Sizer,
    claim: Option<Claim>,
    /// The tokens of the claims that the stock came from, each with the end of its last block.
    own_tokens: BTreeMap<String, u64>,
    /// The end of the last block, which no later one starts below.
    own_ceiling: u64,
    /// The record cannot be below this unless the store has lost writes.
    vouched: u64,
    halt: Option<Halt>,
}

struct Halt {
    recheck_at: Instant,
    /// If the store went back: the floor record as it was then, which `raise` will change.
    awaits_raise: Option<Option<String>>,
}

enum Fetch {
    Done,
    Contested,
    Exhausted,
    WentBack,
}

impl Refiller {
    pub(crate) fn new(tally: Arc<Tally>, terms: &Terms, sizing: Sizing) -> Self {
        Self {
            tally,
            identity: terms.identity.clone(),
            claimant: terms.claimant(),
            timeout: terms.timeout,
            sizer: Sizer::new(sizing),
            claim: None,
            own_tokens: BTreeMap::new(),
            own_ceiling: 0,
            vouched: 0,
            halt: None,
        }
    }

    /// Starts with blocks of the size that `other` has come to.
    pub(crate) fn expect_traffic_of(&mut self, other: &Self) {
        self.sizer = other.sizer.carried_over();
    }

    pub(crate) fn tally(&self) -> &Arc<Tally> {
        &self.tally
    }

    /// Fetches a block if one is due. Returns how soon to call again, even if no caller asks.
    pub(crate) async fn step(&mut self, ledger: &Ledger) -> Result<Option<Duration>> {
        if self.is_due(ledger.driver().now()) {
            let fetched = self.fetch(ledger).await;
            if fetched.is_err() || self.halt.is_some() {
                self.tally.supply.lock().state().end_round();
            }
            fetched?;
        }
        Ok(self.awaits_raise().then_some(RECHECK))
    }

    fn awaits_raise(&self) -> bool {
        let halt = self.halt.as_ref();
        halt.is_some_and(|halt| halt.awaits_raise.is_some())
    }

    fn is_due(&self, now: Instant) -> bool {
        let mut locked = self.tally.supply.lock();
        let (stock, demand) = locked.withdraw();
        let awaited = stock.remaining() == 0 && demand.awaited > 0;
        match &self.halt {
            Some(halt) => now >= halt.recheck_at && (awaited || halt.awaits_raise.is_some()),
            None if self.own_ceiling == 0 => awaited || self.sizer.prefetches(),
            None => awaited || stock.remaining() < demand.low_water,
        }
    }

    async fn fetch(&mut self, ledger: &Ledger) -> Result<()> {
        let driver = ledger.driver();
        let floor = ledger
            .read::<Floor>(&keys::count_floor(&self.tally.count.key))
            .await?;
        let (floor_text, floor) =
            floor.map_or((None, 0), |stored| (Some(stored.text), stored.record.floor));
        if self.awaits_raise() {
            self.abandon_if_claimed_again(ledger).await?;
        }
        if let Some(Halt {
            recheck_at,
            awaits_raise: Some(before),
        }) = &mut self.halt
        {
            if floor_text.is_none() || floor_text == *before {
                *recheck_at = driver.now() + RECHECK;
                return Ok(());
            }
            self.vouched = 0;
        }
        self.tally.supply.lock().withdraw().0.skip_to(floor);

        let give_up = driver.now() + self.timeout;
        for losses in 0.. {
            match self.try_block(ledger, floor).await? {
                Fetch::Done => break,
                Fetch::Exhausted => {
                    self.stop(ledger, self.tally.count.exhausted.clone(), None);
                    break;
                }
                Fetch::WentBack => {
                    tracing::error!(
                        generator = self.claimant.generator,
                        "{}",
                        ledger.went_back()
                    );
                    self.tally.supply.lock().state().store_alarms += 1;
                    self.claim = None;
                    // Unless it was raised already, above all that this process has reserved.
                    if floor < self.own_ceiling {
                        self.stop(ledger, ledger.went_back(), Some(floor_text));
                        return self.abandon_if_claimed_again(ledger).await;
                    }
                    self.vouched = 0;
                }
                Fetch::Contested if driver.now() >= give_up => {
                    return Err(ledger.contested(&self.tally.count.key));
                }
                // The first loss only shows that another process has had a turn.
                Fetch::Contested if losses == 0 => {}
                Fetch::Contested => {
                    let longest_us = (losses * 500).min(LONGEST_RACE_PAUSE_US);
                    let pause_us = 1 + driver.host().random()? as u64 % longest_us;
                    driver.sleep(Duration::from_micros(pause_us)).await;
                }
            }
        }
        Ok(())
    }

    /// A store that has forgotten our blocks can give them to another process.
    async fn abandon_if_claimed_again(&self, ledger: &Ledger) -> Result<()> {
        let Some(stored) = ledger.read::<Reservation>(&self.tally.count.key).await? else {
            return Ok(());
        };
        let record = stored.record;
        let mut locked = self.tally.supply.lock();
        let stock = locked.withdraw().0;
        if !self.own_tokens.contains_key(&record.token)
            && stock.overlaps(record.start..record.ceiling)
        {
            stock.abandon();
        }
        Ok(())
    }

    fn stop(&mut self, ledger: &Ledger, error: Error, awaits_raise: Option<Option<String>>) {
        self.tally.supply.lock().state().stop = Some(error);
        self.halt = Some(Halt {
            recheck_at: ledger.driver().now() + RECHECK,
            awaits_raise,
        });
    }

    async fn try_block(&mut self, ledger: &Ledger, floor: u64) -> Result<Fetch> {
        let count = &self.tally.count;
        let claim = match &mut self.claim {
            Some(claim) => claim,
            none => {
                let seen = ledger.read::<Reservation>(&count.key).await?;
                if seen.as_ref().map_or(0, |stored| stored.record.ceiling) < self.vouched {
                    return Ok(Fetch::WentBack);
                }
                if self.own_ceiling > 0 {
                    // Whoever took the record may have come after `forget`, with other settings.
                    self.identity.recheck(ledger).await?;
                }
                let lowest = floor.max(count.positions.start).max(self.own_ceiling);
                let claim = Claim::new(ledger, &self.claimant, count.key.clone(), seen, lowest)?;
                if claim.record().start >= count.positions.end {
                    return Ok(Fetch::Exhausted);
                }
                none.insert(claim)
            }
        };
        let from = claim.record().ceiling.max(floor);
        if from >= count.positions.end {
            return Ok(Fetch::Exhausted);
        }
        let block = {
            let mut locked = self.tally.supply.lock();
            let (stock, demand) = locked.withdraw();
            let (now, unreserved) = (ledger.driver().now(), count.positions.end - from);
            self.sizer
                .plan(now, stock.issued(), demand.wanted(), unreserved)
        };
        let was_held = claim.is_held();
        match claim
            .extend(ledger, from + block.size, ledger.wall_us())
            .await?
        {
            Extension::Gained(range) => {
                if !was_held {
                    log_span("claimed", claim);
                }
                self.own_tokens
                    .insert(claim.record().token.clone(), range.end);
                self.stock_up(range, &block);
                Ok(Fetch::Done)
            }
            Extension::WentBack => Ok(Fetch::WentBack),
            Extension::Busy => Ok(Fetch::Contested),
            Extension::Lost => {
                self.claim = None;
                Ok(Fetch::Contested)
            }
        }
    }

    fn stock_up(&mut self, range: std::ops::Range<u64>, block: &Block) {
        (self.own_ceiling, self.vouched) = (range.end, range.end);
        self.halt = None;
        self.sizer.fetched(block);
        let mut locked = self.tally.supply.lock();
        let (stock, demand) = locked.withdraw();
        stock.add(range);
        self.own_tokens.retain(|_, end| *end > stock.next());
        demand.low_water = block.low_water;
        demand.pace = Some(block.pace);
        demand.stop = None;
        demand.end_round_with(block.size);
    }

    /// The tally must be sealed, or never have been filled.
    pub(crate) async fn give_back(&mut self, ledger: &Ledger) -> Result<()> {
        let used_to = self.tally.supply.lock().withdraw().0.used_to();
        if let Some(claim) = &mut self.claim
            && claim.give_back(ledger, used_to, ledger.wall_us()).await?
        {
            log_span("gave back", claim);
        }
        self.claim = None;
        Ok(())
    }
}

fn log_span(action: &str, claim: &Claim) {
    let record = claim.record();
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
