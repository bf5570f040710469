//! One process's hold on one record: the reservation protocol.
//!
//! The invariant: a record's ceiling is at or above every position that any claim on it may still
//! issue. A claim starts at or above the ceiling that it replaces, owns only what was
//! acknowledged, and writes only over a record that it has shown to be its own.

use std::ops::Range;
use std::time::Duration;

use super::{Ledger, Reservation, Stored};
use crate::Result;
use crate::clock::{micros, to_millis};
use crate::store::Swap;

const MAX_ATTEMPTS: u32 = 4;

/// Who claims, as the record will say.
#[derive(Clone)]
pub(crate) struct Claimant {
    pub(crate) generator: String,
    pub(crate) lease: Duration,
    pub(crate) backfill: bool,
}

pub(crate) enum Extension {
    /// The store has acknowledged these positions as ours.
    Gained(Range<u64>),
    /// Someone else claimed the record. What was acknowledged before is still ours.
    Lost,
    /// The record is below what the store acknowledged to us.
    WentBack,
    /// The record is locked, and nothing was written.
    Busy,
}

pub(crate) struct Claim {
    key: String,
    /// This claim's record, with the last acknowledged ceiling: its start, until there is one.
    mine: Reservation,
    /// The stored record as we last knew it, which the next swap expects.
    seen: Option<Stored<Reservation>>,
    /// Set before each swap and cleared by its acknowledgement, so it also covers a dropped future.
    must_read: bool,
}

impl Claim {
    /// Prepares to replace `seen` with a claim from `lowest` or its ceiling, whichever is higher.
    pub(crate) fn new(
        ledger: &Ledger,
        claimant: &Claimant,
        key: String,
        seen: Option<Stored<Reservation>>,
        lowest: u64,
    ) -> Result<Self> {
        let host = ledger.driver().host();
        let start = lowest.max(seen.as_ref().map_or(0, |stored| stored.record.ceiling));
        let mine = Reservation {
            ceiling: start,
            token: format!("{:032x}", host.random()?),
            start,
            given_back: false,
            backfill: claimant.backfill,
            generator: claimant.generator.clone(),
            host: host.name(),
            pid: host.pid(),
            lease_ms: to_millis(micros(claimant.lease)),
            written_ms: 0,
        };
        Ok(Self {
            key,
            mine,
            seen,
            must_read: false,
        })
    }

    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    pub(crate) fn record(&self) -> &Reservation {
        &self.mine
    }

    /// Whether the store has acknowledged this claim.
    pub(crate) fn is_held(&self) -> bool {
        self.mine.ceiling > self.mine.start
    }

    /// The stored record, if it was another claim's when last read.
    pub(crate) fn rival(&self) -> Option<&Reservation> {
        let seen = self.seen.as_ref().map(|stored| &stored.record);
        seen.filter(|record| record.token != self.mine.token)
    }

    /// After [`Extension::WentBack`]: lets the next extension write over what was found.
    pub(crate) fn write_back(&mut self) {
        self.must_read = false;
    }

    /// Claims or renews, up to `ceiling`, which is above the claim's own. After an error nothing
    /// was gained, the write may still land, and the call may be repeated.
    pub(crate) async fn extend(
        &mut self,
        ledger: &Ledger,
        ceiling: u64,
        now_us: i64,
    ) -> Result<Extension> {
        let record = Reservation {
            ceiling: ceiling.max(self.mine.ceiling),
            written_ms: to_millis(now_us),
            ..self.mine.clone()
        };
        let gained = self.mine.ceiling..record.ceiling;
        Ok(self
            .write(ledger, record)
            .await?
            .unwrap_or(Extension::Gained(gained)))
    }

    /// Lowers the ceiling to `used_to`. The range must already be closed for every thread, and
    /// never be issued from again. Says whether the record was still ours to give back.
    pub(crate) async fn give_back(
        &mut self,
        ledger: &Ledger,
        used_to: u64,
        now_us: i64,
    ) -> Result<bool> {
        if !self.is_held() {
            // Only a claim whose write landed unacknowledged has anything to undo.
            let landed = self.must_read && self.reread(ledger).await?.is_none() && self.is_stored();
            if !landed {
                return Ok(false);
            }
        }
        let used_to = used_to.clamp(self.mine.start, self.mine.ceiling);
        let record = Reservation {
            ceiling: used_to,
            given_back: true,
            written_ms: to_millis(now_us),
            ..self.mine.clone()
        };
        match self.write(ledger, record.clone()).await? {
            None => Ok(true),
            Some(Extension::Busy) => Err(ledger.contested(&self.key)),
            // A rival from `used_to` on followed this give-back, whose reply was lost.
            Some(Extension::WentBack) if self.rival().is_none_or(|rival| rival.start < used_to) => {
                if self.rival().is_none_or(|rival| rival.ceiling < used_to) {
                    self.write_back();
                    self.write(ledger, record).await?;
                }
                let alarm = ledger.went_back();
                tracing::error!(generator = self.mine.generator, "{alarm}");
                Err(alarm)
            }
            Some(_) => Ok(false),
        }
    }

    fn is_stored(&self) -> bool {
        self.seen.is_some() && self.rival().is_none()
    }

    /// `None` once `record` is acknowledged; otherwise what stands in the way.
    async fn write(&mut self, ledger: &Ledger, record: Reservation) -> Result<Option<Extension>> {
        for _ in 0..MAX_ATTEMPTS {
            if self.must_read
                && let Some(obstacle) = self.reread(ledger).await?
            {
                return Ok(Some(obstacle));
            }
            self.must_read = true;
            match ledger
                .swap(&self.key, self.seen.as_ref(), record.clone())
                .await?
            {
                (Swap::Done, stored) => {
                    self.mine = record;
                    self.seen = Some(stored);
                    self.must_read = false;
                    return Ok(None);
                }
                (Swap::Conflict, _) => {}
                (Swap::Busy, _) => return Ok(Some(Extension::Busy)),
            }
        }
        Err(ledger.contested(&self.key))
    }

    /// Reads the record again. `None` if this claim may swap it.
    async fn reread(&mut self, ledger: &Ledger) -> Result<Option<Extension>> {
        let found = ledger.read::<Reservation>(&self.key).await?;
        let text = |stored: &Option<Stored<Reservation>>| stored.as_ref().map(|s| s.text.clone());
        let unchanged = text(&found) == text(&self.seen);
        let obstacle = self.judge(found.as_ref().map(|stored| &stored.record), unchanged);
        // A claim that is not held may only ever replace the record that fixed its start.
        if self.is_held() || obstacle.is_none() {
            self.seen = found;
        }
        Ok(obstacle)
    }

    fn judge(&self, found: Option<&Reservation>, unchanged: bool) -> Option<Extension> {
        let ours = found.is_some_and(|record| record.token == self.mine.token);
        if !self.is_held() {
            return (!ours && !unchanged).then_some(Extension::Lost);
        }
        match found {
            // Our own give-back, whose reply was lost, is the one write that may lower it.
            Some(record) if ours && (record.ceiling >= self.mine.ceiling || record.given_back) => {
                None
            }
            Some(record) if !ours && record.start >= self.mine.ceiling => Some(Extension::Lost),
            _ => Some(Extension::WentBack),
        }
    }
}
