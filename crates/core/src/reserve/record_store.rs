//! A store seen as typed records, with a limit on every wait.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::driver::Driver;
use super::observations::Observations;
use super::past_registrations::PastRegistration;
use super::record::{Floor, Stored};
use super::survey::Survey;
use crate::clock::{show_span, to_millis, unix_micros};
use crate::store::{Durability, History, MAX_VALUE_BYTES, Store, StoreFuture, Swap};
use crate::{Error, ErrorKind, Result};

/// How often a contested record is tried before the caller is told to come back.
const MAX_ATTEMPTS: u32 = 16;

/// One reading of the store's clock.
pub(crate) struct StoreTime {
    pub(crate) unix_us: i64,
    /// How far this host's clock is ahead, beyond what the round trip explains.
    pub(crate) skew_us: i64,
}

impl StoreTime {
    pub(crate) fn check_skew(&self, records: &RecordStore, max_skew: Duration) -> Result<()> {
        let skew = Duration::from_micros(self.skew_us.unsigned_abs());
        if skew <= max_skew {
            return Ok(());
        }
        let message = format!(
            "this host's clock is {} {} that of {}, more than max_skew ({}); correct the wrong one",
            show_span(skew),
            if self.skew_us > 0 {
                "ahead of"
            } else {
                "behind"
            },
            records.location(),
            show_span(max_skew)
        );
        Err(Error::new(ErrorKind::ClockSkew, message))
    }
}

pub(crate) struct RecordStore {
    store: Arc<dyn Store>,
    driver: Driver,
    observations: Arc<Observations>,
    survey: Option<Survey>,
    /// The ID that the settings say the store has.
    store_id: Option<String>,
    /// How long a call waits while the store is not known to be slow.
    first_wait: Duration,
    timeout: Duration,
    /// A call has come close to `first_wait`. While this is set, calls get the whole `timeout`, so
    /// that a slow store is still usable.
    is_slow: AtomicBool,
}

impl RecordStore {
    /// A record store whose calls each wait up to `timeout`.
    pub(crate) fn new(store: Arc<dyn Store>, driver: Driver, timeout: Duration) -> Self {
        Self {
            store,
            driver,
            observations: Arc::default(),
            survey: None,
            store_id: None,
            first_wait: timeout,
            timeout,
            is_slow: AtomicBool::new(false),
        }
    }

    /// Shortens the first wait, for a caller that retries. One lost reply should not use up its
    /// whole `timeout`.
    pub(crate) fn impatient(mut self) -> Self {
        self.first_wait = self.timeout / 5;
        self
    }

    /// Shares what it sees of the store with the process's other record stores.
    pub(crate) fn sharing(mut self, observations: Arc<Observations>) -> Self {
        self.observations = observations;
        self
    }

    /// Refuses any store that does not have this ID, when the root is next checked.
    pub(crate) fn expecting(mut self, store_id: Option<String>) -> Self {
        self.store_id = store_id;
        self
    }

    /// For a status, which writes nothing, and so can do with what `survey` has read already.
    pub(crate) fn surveying(mut self, survey: &Survey) -> Self {
        self.survey = Some(survey.clone());
        self
    }

    /// What `read` gives. Within a survey, it is read only once for each `name` and type.
    pub(crate) async fn once_in_survey<T: Any + Send + Sync>(
        &self,
        name: &str,
        read: impl Future<Output = Result<T>>,
    ) -> Result<Arc<T>> {
        if let Some(known) = self.survey.as_ref().and_then(|survey| survey.find(name)) {
            return Ok(known);
        }
        let reading = Arc::new(read.await?);
        if let Some(survey) = &self.survey {
            survey.keep(name, Arc::clone(&reading));
        }
        Ok(reading)
    }

    pub(crate) fn observations(&self) -> &Observations {
        &self.observations
    }

    pub(crate) fn expected_store_id(&self) -> Option<&str> {
        self.store_id.as_deref()
    }

    pub(crate) fn store(&self) -> &dyn Store {
        &self.store
    }

    /// Text that no other call, in any process, returns.
    pub(crate) fn new_token(&self) -> Result<String> {
        Ok(format!("{:032x}", self.driver.host().random()?))
    }

    pub(crate) fn driver(&self) -> &Driver {
        &self.driver
    }

    /// Where this process has registered in this store, if it ever has.
    pub(super) fn past_registration(&self) -> Option<PastRegistration> {
        self.driver.past_registrations().find(&self.location())
    }

    pub(crate) fn location(&self) -> String {
        self.store.location()
    }

    pub(crate) fn wall_us(&self) -> i64 {
        unix_micros(self.driver.host().wall())
    }

    pub(crate) fn unavailable(&self, why: &str) -> Error {
        Error::new(
            ErrorKind::StoreUnavailable,
            format!("the store {} {why}", self.location()),
        )
        .with_retry_after(Duration::from_secs(1))
    }

    pub(crate) fn silent_for(&self, wait: Duration) -> Error {
        self.unavailable(&format!(
            "did not answer within {}; check that it is up and reachable",
            show_span(wait)
        ))
    }

    pub(crate) fn contested(&self, key: &str) -> Error {
        self.unavailable(&format!(
            "has the record {key} locked or contested; look for a stopped process"
        ))
    }

    async fn call<'a, T>(
        &'a self,
        request: impl FnOnce(Instant) -> StoreFuture<'a, T>,
    ) -> Result<T> {
        let wait = match self.is_slow.load(Ordering::Relaxed) {
            true => self.timeout,
            false => self.first_wait,
        };
        let (turn, deadline) = self.driver.turn_to_call(wait).await;
        let answer = match turn {
            Some(_) => self.driver.before(deadline, request(deadline)).await,
            None => None,
        };
        let now = self.driver.now();
        if let (Some(turn), Some(Ok(_))) = (turn, &answer) {
            turn.served(now);
        }
        let took = (now + wait).saturating_duration_since(deadline);
        // A store may give up shortly before the deadline, so that it can report its own reason.
        if took >= wait * 3 / 4 {
            self.is_slow.store(true, Ordering::Relaxed);
        }
        answer.unwrap_or_else(|| Err(self.silent_for(wait)))
    }

    fn refuse(&self, key: &str, why: &str) -> Error {
        let (key, store) = (key.escape_debug(), self.location());
        Error::new(
            ErrorKind::StoreDamaged,
            format!("the record {key} in {store} {why}"),
        )
    }

    pub(crate) fn parse<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        text: String,
    ) -> Result<Stored<T>> {
        Stored::parse(key, text).map_err(|why| self.refuse(key, &why))
    }

    pub(crate) async fn read<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
    ) -> Result<Option<Stored<T>>> {
        let text = self.call(|deadline| self.store.get(key, deadline)).await?;
        text.map(|text| self.parse(key, text)).transpose()
    }

    pub(crate) async fn read_with_history<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
    ) -> Result<(Option<Stored<T>>, Option<History>)> {
        let read = |deadline| self.store.get_with_history(key, deadline);
        let (text, history) = self.call(read).await?;
        Ok((text.map(|text| self.parse(key, text)).transpose()?, history))
    }

    /// Keys and records, in the order of the keys.
    pub(crate) async fn read_all<T: Serialize + DeserializeOwned>(
        &self,
        prefix: &str,
    ) -> Result<Vec<(String, Stored<T>)>> {
        let parse = |(key, text): (String, _)| self.parse(&key, text).map(|stored| (key, stored));
        self.list(prefix).await?.into_iter().map(parse).collect()
    }

    pub(crate) async fn create(&self) -> Result<()> {
        self.call(|deadline| self.store.create(deadline)).await
    }

    /// Stores another store's record as it is, unless the key is taken.
    pub(crate) async fn insert(&self, key: &str, text: &str) -> Result<Swap> {
        let insert = |deadline| self.store.compare_and_swap(key, None, text, deadline);
        self.call(insert).await
    }

    /// Keys and unparsed values, in the order of the keys.
    pub(crate) async fn list(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let mut records = self
            .call(|deadline| self.store.list(prefix, deadline))
            .await?;
        records.sort_unstable();
        Ok(records)
    }

    /// The records with `prefix`, a page at a time, however many there are.
    pub(crate) fn walk(&self, prefix: &str) -> Walk<'_> {
        Walk {
            records: self,
            prefix: prefix.to_owned(),
            cursor: None,
            is_done: false,
        }
    }

    /// Whether any record starts with `prefix`.
    pub(crate) async fn has_any(&self, prefix: &str) -> Result<bool> {
        Ok(self.walk(prefix).next_page().await?.is_some())
    }

    /// Removes the record `key`, if it still has the text `expected`.
    pub(crate) async fn delete(&self, key: &str, expected: &str) -> Result<Swap> {
        self.call(|deadline| self.store.delete(key, expected, deadline))
            .await
    }

    /// Swaps `record` in for `expected`. The record returned is stored only if the swap is done.
    pub(crate) async fn swap<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        expected: Option<&Stored<T>>,
        record: T,
    ) -> Result<(Swap, Stored<T>)> {
        let nonce = self.driver.host().random()? as u64;
        let new = Stored::after(expected, key, record, nonce).map_err(Error::invalid)?;
        if new.text.len() > MAX_VALUE_BYTES {
            return Err(Error::invalid(format!(
                "the record {key} would pass {MAX_VALUE_BYTES} bytes; shorten the generator's settings"
            )));
        }
        let (expected, text) = (
            expected.map(|stored| stored.text.as_str()),
            new.text.as_str(),
        );
        let swap = |deadline| self.store.compare_and_swap(key, expected, text, deadline);
        let (started, stamp) = (self.driver.now(), self.observations.notice().stamp);
        let outcome = self.call(swap).await?;
        if outcome == Swap::Done {
            self.observations.note_write(stamp, key, &new);
        }
        // Only a quick write shows that the store is quick again, since a slow disk still answers
        // reads at once.
        if outcome == Swap::Done && self.driver.now() < started + self.first_wait / 4 {
            self.is_slow.store(false, Ordering::Relaxed);
        }
        Ok((outcome, new))
    }

    /// Writes what `change` makes of the record, unless that is `None`. Returns what is stored.
    pub(crate) async fn update<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        mut change: impl FnMut(Option<&T>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        for _ in 0..MAX_ATTEMPTS {
            let seen = self.read::<T>(key).await?;
            let Some(record) = change(seen.as_ref().map(|stored| &stored.record))? else {
                return Ok(seen.map(|stored| stored.record));
            };
            if let (Swap::Done, stored) = self.swap(key, seen.as_ref(), record).await? {
                return Ok(Some(stored.record));
            }
        }
        Err(self.contested(key))
    }

    /// Writes what `change` makes of the record, if that differs. A missing one starts as the default.
    pub(crate) async fn edit<T>(
        &self,
        key: &str,
        mut change: impl FnMut(&mut T) -> Result<()>,
    ) -> Result<T>
    where
        T: Serialize + DeserializeOwned + Clone + Default + PartialEq,
    {
        let edit = |seen: Option<&T>| {
            let before = seen.cloned().unwrap_or_default();
            let mut record = before.clone();
            change(&mut record)?;
            Ok((record != before).then_some(record))
        };
        Ok(self.update(key, edit).await?.unwrap_or_default())
    }

    pub(crate) async fn floor(&self, key: &str) -> Result<Floor> {
        let stored = self.read::<Floor>(key).await?;
        Ok(stored.map(|stored| stored.record).unwrap_or_default())
    }

    /// The time in Unix milliseconds: by the store's clock, or else by this host's.
    pub(crate) async fn now_ms(&self) -> Result<i64> {
        let time = self.clock().await?;
        Ok(to_millis(
            time.map_or_else(|| self.wall_us(), |time| time.unix_us),
        ))
    }

    pub(crate) async fn durability(&self) -> Result<Durability> {
        self.call(|deadline| self.store.durability(deadline)).await
    }

    pub(crate) async fn clock(&self) -> Result<Option<StoreTime>> {
        let asked = self.driver.now();
        let Some(time) = self.call(|deadline| self.store.clock(deadline)).await? else {
            return Ok(None);
        };
        // The store read its clock at some point of the round trip, which a pause can make long.
        let latest_us = self.wall_us();
        let round_trip = self.driver.now().saturating_duration_since(asked);
        let earliest_us = latest_us.saturating_sub(crate::clock::micros(round_trip));
        let store_us = unix_micros(time);
        let skew_us = store_us.clamp(earliest_us, latest_us) - store_us;
        Ok(Some(StoreTime {
            unix_us: latest_us - skew_us,
            skew_us,
        }))
    }
}

/// A listing that is read a page at a time. A record can come more than once.
pub(crate) struct Walk<'a> {
    records: &'a RecordStore,
    prefix: String,
    cursor: Option<String>,
    is_done: bool,
}

impl Walk<'_> {
    /// The next keys and unparsed values, of which there is at least one.
    pub(crate) async fn next_page(&mut self) -> Result<Option<Vec<(String, String)>>> {
        while !self.is_done {
            let (store, cursor) = (&self.records.store, self.cursor.as_deref());
            let list = |deadline| store.list_page(&self.prefix, cursor, deadline);
            let mut page = self.records.call(list).await?;
            (self.is_done, self.cursor) = (page.next.is_none(), page.next);
            if !page.records.is_empty() {
                page.records.sort_unstable();
                return Ok(Some(page.records));
            }
        }
        Ok(None)
    }
}
