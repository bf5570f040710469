//! Whether a generator may reserve, by the root and its definition as they were last read.

use super::late::missed_by;
use super::stored::ClosedPeriods;
use crate::clock::span;
use crate::reserve::{Definition, Notice, Pause, RecordStore, Reservation, Root};
use crate::time::format_time;
use crate::{Error, ErrorKind};

/// The root and one generator's definition, as they were last read.
pub(crate) struct StoreView {
    pub(crate) root: Root,
    pub(crate) definition: Definition,
    pub(crate) notice: Notice,
    closed: Option<ClosedPeriods>,
    name: String,
    location: String,
}

impl StoreView {
    pub(super) fn new(
        records: &RecordStore,
        name: &str,
        root: Root,
        definition: Definition,
    ) -> Self {
        Self {
            notice: root.notice(),
            closed: ClosedPeriods::of(&definition),
            root,
            definition,
            name: name.to_owned(),
            location: records.location(),
        }
    }

    fn unless_resumed<'a>(&self, pause: Option<&'a Pause>) -> Option<&'a Pause> {
        pause.filter(|pause| self.definition.resumed.as_ref() != Some(&pause.id))
    }

    /// The store's pause, unless it has been ended for this generator.
    pub(crate) fn open_pause(&self) -> Option<&Pause> {
        self.unless_resumed(self.root.pause.as_ref())
    }

    /// The loss that a Snowflake has to stay clear of.
    pub(crate) fn loss(&self) -> Option<&Pause> {
        self.unless_resumed(self.root.last_loss())
    }

    /// Why no generator of any kind may reserve, not even by a renewal.
    pub(crate) fn stop(&self) -> Option<Error> {
        let pause = self.open_pause().filter(|pause| pause.stops_all);
        match (&self.root.moved, pause) {
            (Some(moved), _) => Some(moved.error(&self.location)),
            (None, pause) => pause.map(|pause| pause.stops_everything(&self.location)),
        }
    }

    /// Why a count may not reserve. `first_claim_ms` is a time before which nobody claims it.
    pub(crate) fn count_pause(&self, first_claim_ms: Option<i64>) -> Option<Error> {
        self.stop().or_else(|| {
            let pause = self.open_pause()?;
            let consequence = format!(
                "{} gives no new block until you run `nivid recover`",
                self.name
            );
            let latest_ms = self.definition.latest_clock_ms(pause.at_ms);
            let may_be_lost = first_claim_ms.is_none_or(|first_ms| first_ms <= latest_ms);
            may_be_lost.then(|| pause.error(&self.location, &consequence))
        })
    }

    /// Why the count with the record `key` may not reserve: its period is pruned, the store is
    /// paused, or a loss may have taken its record. `is_unknown_key` says that it is one key's count,
    /// and that the store does not [know](Self::knows_key) it. This reads nothing.
    pub(crate) fn count_refusal(
        &self,
        key: &str,
        first_claim_ms: Option<i64>,
        is_unknown_key: bool,
    ) -> Option<Error> {
        (self.closure(key))
            .or_else(|| self.count_pause(first_claim_ms))
            .or_else(|| self.doubt_of_definition())
            .or_else(|| is_unknown_key.then(|| self.doubt_of_new_keys(first_claim_ms))?)
    }

    /// Why nothing is ever issued from the record `key` again. Its holder must drop its blocks and
    /// its claim, and not touch the record, which may be deleted.
    pub(crate) fn closure(&self, key: &str) -> Option<Error> {
        let closed = self.closed.as_ref().filter(|closed| closed.has(key))?;
        let message = format!(
            "the periods of {} before {} were pruned, and this host's clock is in one of them; \
             correct the clock",
            self.name, closed.before
        );
        Some(Error::new(ErrorKind::ClockSkew, message))
    }

    fn doubt_of_definition(&self) -> Option<Error> {
        let loss = missed_by(&self.root, &self.definition)?;
        let has_secret = self.definition.key.is_some();
        Some(lost_name(loss, &self.location, &self.name, has_secret))
    }

    pub(crate) fn last_loss_id(&self) -> Option<&str> {
        self.root.last_loss().map(|loss| &*loss.id)
    }

    /// Whether a key's `record` allows for the last loss. That it exists is not enough: a first claim
    /// that was sent before the loss was noticed may land after the recovery.
    pub(crate) fn knows_key(&self, record: Option<&Reservation>) -> bool {
        record.is_some_and(|record| record.after_loss.as_deref() == self.last_loss_id())
    }

    /// Why a key that the store does not know may not start at its first number.
    pub(crate) fn doubt_of_new_keys(&self, first_claim_ms: Option<i64>) -> Option<Error> {
        let (loss, name) = (self.root.last_loss()?, &self.name);
        let latest_ms = self.definition.latest_clock_ms(loss.at_ms);
        let is_known = self.definition.keys_new.as_ref() == Some(&loss.id)
            || first_claim_ms.is_some_and(|first_ms| first_ms > latest_ms);
        (!is_known).then(|| {
            let consequence = format!(
                "a key of {name} that has no record may be among what was lost. Run `nivid raise \
                 {name}` for each key that was used. Only for a key that never was, run `nivid \
                 recover --new {name} --key KEY`, or for all the rest `nivid recover --new-keys {name}`"
            );
            loss.error(&self.location, &consequence)
        })
    }

    /// Whether `rival`, a record that overlaps a range from before the loss, may be in use.
    ///
    /// A record with an earlier stamp is normally out of date, or was never confirmed. But if the
    /// pause came late, it may have been claimed and confirmed after the loss.
    pub(crate) fn may_be_in_use(&self, rival: &Reservation) -> bool {
        rival.stamp == self.notice.stamp || self.root.last_loss().is_none_or(|loss| loss.late)
    }

    /// Why a Snowflake may not claim a node ID at `now_us`. `reach_ms` is how far its own ranges
    /// can reach. It is given here too, because the root's record of it may be among the lost
    /// writes.
    pub(crate) fn snowflake_pause(&self, now_us: i64, reach_ms: i64) -> Option<Error> {
        self.stop().or_else(|| {
            let loss = self.loss()?;
            let from_ms = loss
                .snowflakes_from_ms
                .max(loss.at_ms.saturating_add(reach_ms));
            let wait = span(now_us, from_ms.saturating_mul(1000));
            let consequence = format!(
                "{} claims no node ID until {}, when every range that can have been lost has \
                 ended; wait, or see `nivid recover`",
                self.name,
                format_time(from_ms)
            );
            (!wait.is_zero()).then(|| {
                loss.error(&self.location, &consequence)
                    .with_retry_after(wait)
            })
        })
    }

    /// Why a backfill may not claim. Its IDs lie in the past, so no wait makes a lost range safe.
    pub(crate) fn backfill_pause(&self) -> Option<Error> {
        self.stop().or_else(|| {
            let loss = self.root.last_loss()?;
            let name = &self.name;
            let consequence = format!(
                "it may have forgotten which node IDs backfills used. Run `nivid raise {name} \
                 --above-all` with every ID of the pool. Only if no backfill has run since the \
                 store's last good state, run `nivid recover --new {name}`"
            );
            let is_known = self.definition.backfills_resumed.as_ref() == Some(&loss.id);
            (!is_known).then(|| loss.error(&self.location, &consequence))
        })
    }
}

/// The refusal of a name whose definition `loss` may have taken. A random serial's has a secret.
pub(super) fn lost_name(loss: &Pause, location: &str, name: &str, has_secret: bool) -> Error {
    let if_used = match has_secret {
        true => {
            "its key is lost, so restore a later backup, or use another name and other literal text"
        }
        false => &format!("run `nivid raise {name}` above all that it issued"),
    };
    let consequence = format!(
        "it has no record of {name}, which may be among what was lost. If {name} was ever used, \
         {if_used}. Only if it never was, run `nivid recover --new {name}`"
    );
    loss.error(location, &consequence)
}
