//! A store seen as typed records, with a limit on every wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Driver;
use super::record::{Floor, Stored};
use crate::clock::{show_span, unix_micros};
use crate::store::{Durability, MAX_VALUE_BYTES, Store, StoreFuture, Swap};
use crate::{Error, ErrorKind, Result};

/// How often a contested record is tried before the caller is told to come back.
const MAX_ATTEMPTS: u32 = 16;

/// One reading of the store's clock.
pub(crate) struct StoreTime {
    pub(crate) unix_us: i64,
    /// How far this host's clock is ahead, beyond what the round trip explains.
    pub(crate) skew_us: i64,
}

pub(crate) struct Ledger {
    store: Arc<dyn Store>,
    driver: Driver,
    first_wait: Duration,
    timeout: Duration,
    /// Calls get the whole `timeout`, so that a slow store is still usable.
    is_slow: AtomicBool,
}

impl Ledger {
    /// A ledger whose calls each wait up to `timeout`.
    pub(crate) fn new(store: Arc<dyn Store>, driver: Driver, timeout: Duration) -> Self {
        Self {
            store,
            driver,
            first_wait: timeout,
            timeout,
            is_slow: AtomicBool::new(false),
        }
    }

    /// For a caller that retries: a lost reply should not use up its whole `timeout`.
    pub(crate) fn impatient(mut self) -> Self {
        self.first_wait = self.timeout / 5;
        self
    }

    pub(crate) fn driver(&self) -> &Driver {
        &self.driver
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

    pub(crate) fn went_back(&self) -> Error {
        let message = format!(
            "the store {} has lost writes that it acknowledged; IDs may repeat until you stop \
             the processes that use it, and run `nivid raise` with the largest one issued",
            self.location()
        );
        Error::new(ErrorKind::StoreWentBack, message)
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
        let started = self.driver.now();
        let deadline = started + wait;
        let answer = self.driver.before(deadline, request(deadline)).await;
        let took = self.driver.now().saturating_duration_since(started);
        // A store may give up a little early, to say why.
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

    /// Keys and unparsed values, in the order of the keys.
    pub(crate) async fn list(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let mut records = self
            .call(|deadline| self.store.list(prefix, deadline))
            .await?;
        records.sort_unstable();
        Ok(records)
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
        let started = self.driver.now();
        let outcome = self.call(swap).await?;
        // Only a write shows that it is quick again: a slow disk still answers reads at once.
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

    pub(crate) async fn floor(&self, key: &str) -> Result<u64> {
        Ok(self
            .read::<Floor>(key)
            .await?
            .map_or(0, |stored| stored.record.floor))
    }

    /// Replaces a floor, which is zero if there is none, by what `change` makes of it.
    pub(crate) async fn set_floor(&self, key: &str, change: impl Fn(u64) -> u64) -> Result<()> {
        let write = |seen: Option<&Floor>| {
            let floor = change(seen.map_or(0, |record| record.floor));
            Ok(Some(Floor { floor }))
        };
        self.update(key, write).await.map(drop)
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
