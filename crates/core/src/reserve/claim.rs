//! One process's hold on one record: the reservation protocol.
//!
//! The invariant: a record's ceiling is at or above every position that any claim on it may still
//! issue. Three rules keep it:
//!
//! - A claim starts at or above the ceiling of the record that it replaces.
//! - It owns only the positions that the store has acknowledged.
//! - After its first write, it replaces only a record that has its own token.
//!
//! An acknowledged range is *confirmed*, and may be used, only once a later read of the root shows
//! the same stamp. Without that read, the server that acknowledged the write could be another than
//! the one that the claim's start was read from.

use std::ops::Range;
use std::time::Duration;

use super::record::{Reservation, Stored};
use super::record_store::RecordStore;
use super::root::Notice;
use super::trust;
use crate::clock::{micros, to_millis};
use crate::store::Swap;
use crate::{Error, ErrorKind, Result};

const MAX_ATTEMPTS: u32 = 4;

/// Who claims, as the record will say.
#[derive(Clone)]
pub(crate) struct Claimant {
    pub(crate) generator: String,
    pub(crate) lease: Duration,
    pub(crate) backfill: bool,
}

/// What an attempt to claim or renew came to.
pub(crate) enum Extension {
    /// The store has acknowledged these positions as ours.
    Gained(Range<u64>),
    /// Another claim has replaced ours. The ranges that were gained before are still ours.
    Lost,
    /// The record lacks a write that the store acknowledged. The store has been paused since that
    /// write, so the renewer decides whether its range is still safe.
    WentBack,
    /// The root has changed, and the renewer must act on that first. Nothing was gained yet.
    Outdated,
    /// The record is locked, and nothing was written.
    Busy,
}

pub(crate) struct Claim {
    key: String,
    /// This claim's record as it was last acknowledged. Until then, its ceiling equals its start.
    mine: Reservation,
    /// The end of the confirmed positions. Until the first confirmation, it equals the start.
    confirmed_to: u64,
    /// The stored record as we last knew it, which the next swap expects.
    seen: Option<Stored<Reservation>>,
    /// A write may have landed without an answer, so `seen` may be out of date. This is set before
    /// each swap and cleared by its acknowledgement, so it also covers a dropped future.
    must_read: bool,
}

impl Claim {
    /// Prepares to replace `seen` with a claim from `lowest` or its ceiling, whichever is higher.
    pub(crate) fn new(
        records: &RecordStore,
        claimant: &Claimant,
        notice: &Notice,
        key: String,
        seen: Option<Stored<Reservation>>,
        lowest: u64,
    ) -> Result<Self> {
        let host = records.driver().host();
        let start = lowest.max(seen.as_ref().map_or(0, |stored| stored.record.ceiling));
        let mine = Reservation {
            ceiling: start,
            token: records.new_token()?,
            start,
            backfill: claimant.backfill,
            generator: claimant.generator.clone(),
            host: host.name(),
            pid: host.pid(),
            lease_ms: to_millis(micros(claimant.lease)),
            stamp: notice.stamp.clone(),
            ..Reservation::default()
        };
        Ok(Self {
            key,
            mine,
            confirmed_to: start,
            seen,
            must_read: false,
        })
    }

    /// Has the record say which key's count it is, and the last loss that the claimant knew of.
    pub(crate) fn for_tenant(mut self, tenant: &str, after_loss: Option<&str>) -> Self {
        self.mine.tenant = Some(tenant.to_owned());
        self.mine.after_loss = after_loss.map(str::to_owned);
        self
    }

    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    pub(crate) fn record(&self) -> &Reservation {
        &self.mine
    }

    pub(crate) fn confirmed_to(&self) -> u64 {
        self.confirmed_to
    }

    /// From the next write on, the holder counts as alive for at least `lease` after each.
    pub(crate) fn lengthen_lease(&mut self, lease: Duration) {
        self.mine.lease_ms = self.mine.lease_ms.max(to_millis(micros(lease)));
    }

    /// Has the next write say how fast the holder issues, for `recover` to size a skip by.
    pub(crate) fn note_pace(&mut self, per_second: u64) {
        self.mine.per_second = per_second;
    }

    /// Whether this claim has gained a range.
    pub(crate) fn is_held(&self) -> bool {
        self.confirmed_to > self.mine.start
    }

    fn is_acknowledged(&self) -> bool {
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

    /// Claims or renews, up to the end of `wanted`. The start of `wanted` is the floor that the
    /// holder keeps above, and `notice` is the last one that the renewer has acted on.
    ///
    /// After an error nothing was gained, although the write may still land. The call may be
    /// repeated.
    pub(crate) async fn extend(
        &mut self,
        records: &RecordStore,
        notice: &Notice,
        wanted: Range<u64>,
        now_us: i64,
    ) -> Result<Extension> {
        if records.observations().notice() != *notice {
            return Ok(Extension::Outdated);
        }
        let ceiling = wanted.end.max(self.mine.ceiling);
        let record = Reservation {
            ceiling,
            written_ms: to_millis(now_us),
            stamp: notice.stamp.clone(),
            added: ceiling - wanted.start.clamp(self.confirmed_to, ceiling),
            floor: wanted.start,
            ..self.mine.clone()
        };
        match self.write(records, record).await? {
            None => {}
            Some(Extension::WentBack) if self.mine.stamp == notice.stamp => {
                self.report_loss(records).await?;
                return Ok(Extension::Outdated);
            }
            Some(obstacle) => return Ok(obstacle),
        }
        if trust::check_root(records).await?.notice() != *notice {
            return Ok(Extension::Outdated);
        }
        let from = std::mem::replace(&mut self.confirmed_to, ceiling);
        Ok(Extension::Gained(from..ceiling))
    }

    async fn report_loss(&self, records: &RecordStore) -> Result<()> {
        trust::report_loss(records, Some(&self.mine.stamp), &self.key).await
    }

    /// Lowers the ceiling to `used_to`. The range must already be closed for every thread, and
    /// never be issued from again. Says whether the record was still ours to give back.
    pub(crate) async fn give_back(
        &mut self,
        records: &RecordStore,
        used_to: u64,
        now_us: i64,
    ) -> Result<bool> {
        if !self.is_acknowledged() {
            // Only a claim whose write landed unacknowledged has anything to undo.
            let landed =
                self.must_read && self.reread(records).await?.is_none() && self.is_stored();
            if !landed {
                return Ok(false);
            }
        }
        let used_to = used_to.clamp(self.mine.start, self.mine.ceiling);
        let record = Reservation {
            ceiling: used_to,
            given_back: true,
            per_second: 0,
            written_ms: to_millis(now_us),
            ..self.mine.clone()
        };
        match self.write(records, record.clone()).await? {
            None => Ok(true),
            Some(Extension::Busy) => Err(records.contested(&self.key)),
            // A rival below our ceiling usually shows a lost write. It does not if it starts at
            // `used_to` or above: then an earlier attempt at this give-back landed without an
            // answer, and the rival claimed what that freed.
            Some(Extension::WentBack) if self.rival().is_none_or(|rival| rival.start < used_to) => {
                self.report_loss(records).await?;
                if self.rival().is_none_or(|rival| rival.ceiling < used_to) {
                    self.write_back();
                    self.write(records, record).await?;
                }
                let message = format!(
                    "the store {} has lost writes that it acknowledged; run `nivid recover`",
                    records.location()
                );
                Err(Error::new(ErrorKind::StoreWentBack, message))
            }
            Some(_) => Ok(false),
        }
    }

    fn is_stored(&self) -> bool {
        self.seen.is_some() && self.rival().is_none()
    }

    /// Returns `None` once `record` is acknowledged, and otherwise what stands in the way.
    async fn write(
        &mut self,
        records: &RecordStore,
        record: Reservation,
    ) -> Result<Option<Extension>> {
        for _ in 0..MAX_ATTEMPTS {
            if self.must_read
                && let Some(obstacle) = self.reread(records).await?
            {
                return Ok(Some(obstacle));
            }
            self.must_read = true;
            match records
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
        Err(records.contested(&self.key))
    }

    /// Reads the record again. Returns `None` if this claim may replace it.
    async fn reread(&mut self, records: &RecordStore) -> Result<Option<Extension>> {
        let found = records.read::<Reservation>(&self.key).await?;
        let text = |stored: &Option<Stored<Reservation>>| stored.as_ref().map(|s| s.text.clone());
        let unchanged = text(&found) == text(&self.seen);
        let obstacle = self.judge(found.as_ref().map(|stored| &stored.record), unchanged);
        // The start of an unacknowledged claim was worked out from `seen`. If it replaced any other
        // claim's record, it could start below that one's ceiling.
        if self.is_acknowledged() || obstacle.is_none() {
            self.seen = found;
        }
        Ok(obstacle)
    }

    /// What keeps this claim from replacing `found`. `unchanged` says that it is still `seen`.
    fn judge(&self, found: Option<&Reservation>, unchanged: bool) -> Option<Extension> {
        let ours = found.is_some_and(|record| record.token == self.mine.token);
        if !self.is_acknowledged() {
            return (!ours && !unchanged).then_some(Extension::Lost);
        }
        match found {
            // Our own record may be below our ceiling only after a give-back whose reply was lost.
            Some(record) if ours && (record.ceiling >= self.mine.ceiling || record.given_back) => {
                None
            }
            Some(record) if !ours && record.start >= self.mine.ceiling => Some(Extension::Lost),
            _ => Some(Extension::WentBack),
        }
    }
}
