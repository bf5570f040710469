//! A store on which to try a start without changing anything.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::clock::{micros, to_millis};
use crate::kinds::operating::context::AdminContext;
use crate::reserve::{DEFAULT_MAX_SKEW, RecordStore, Reservation, keys};
use crate::store::{Durability, FirstUse, History, Page, Store, StoreFuture, Swap};
use crate::sync::{Mutex, lock};

/// Reads another store, and keeps its own writes in memory. Nothing is really reserved, so **no ID
/// that is issued on it may be used**. It has the location of the other store, so a process must
/// not run generators on both.
pub struct DryRunStore {
    real: Arc<dyn Store>,
    /// For parsing, and for the host's name and clock.
    records: RecordStore,
    written: Mutex<BTreeMap<String, String>>,
    frees_own_nodes: bool,
}

impl DryRunStore {
    /// One that reads `real`. The node IDs that this host holds look free, as they would after a
    /// restart of their holders.
    pub fn over(real: Arc<dyn Store>) -> Arc<dyn Store> {
        Self::reading(real, true)
    }

    /// One that shows every record of `real` as it is.
    pub(crate) fn beside_holders(real: Arc<dyn Store>) -> Arc<dyn Store> {
        Self::reading(real, false)
    }

    fn reading(real: Arc<dyn Store>, frees_own_nodes: bool) -> Arc<dyn Store> {
        Arc::new(Self {
            records: AdminContext::new(Arc::clone(&real), Duration::ZERO, None).records(),
            real,
            written: Mutex::default(),
            frees_own_nodes,
        })
    }

    /// A record from the future stays in view, since no restart would free it.
    fn is_held_here(&self, key: &str, text: &str) -> bool {
        let is_ours = |record: Reservation| {
            !record.given_back
                && record.host == self.records.driver().host().name()
                && record.written_ms <= to_millis(self.records.wall_us() + micros(DEFAULT_MAX_SKEW))
        };
        self.frees_own_nodes
            && key.starts_with(keys::NODES)
            && (self.records.parse(key, text.to_owned())).is_ok_and(|it| is_ours(it.record))
    }
}

impl Store for DryRunStore {
    fn location(&self) -> String {
        self.real.location()
    }

    fn get<'a>(&'a self, key: &'a str, deadline: Instant) -> StoreFuture<'a, Option<String>> {
        Box::pin(async move { Ok(self.get_with_history(key, deadline).await?.0) })
    }

    fn get_with_history<'a>(
        &'a self,
        key: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, (Option<String>, Option<History>)> {
        Box::pin(async move {
            let (real, mut history) = self.real.get_with_history(key, deadline).await?;
            let written = lock(&self.written).get(key).cloned();
            if let (Some(history), Some(_)) = (&mut history, &written) {
                // A file that has been written is no copy any more.
                history.is_copy = false;
            }
            let real = real.filter(|text| !self.is_held_here(key, text));
            Ok((written.or(real), history))
        })
    }

    fn list<'a>(
        &'a self,
        prefix: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Vec<(String, String)>> {
        Box::pin(async move {
            let mut all = BTreeMap::from_iter(self.real.list(prefix, deadline).await?);
            all.retain(|key, text| !self.is_held_here(key, text));
            let written = lock(&self.written);
            let listed = written.iter().filter(|(key, _)| key.starts_with(prefix));
            all.extend(listed.map(|(key, text)| (key.clone(), text.clone())));
            Ok(all.into_iter().collect())
        })
    }

    /// Only counts are paged through, to see how far they have come, so its own writes are left out.
    fn list_page<'a>(
        &'a self,
        prefix: &'a str,
        cursor: Option<&'a str>,
        deadline: Instant,
    ) -> StoreFuture<'a, Page> {
        self.real.list_page(prefix, cursor, deadline)
    }

    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        Box::pin(async move {
            let found = self.get(key, deadline).await?;
            let mut written = lock(&self.written);
            if written.get(key).or(found.as_ref()).map(String::as_str) != expected {
                return Ok(Swap::Conflict);
            }
            written.insert(key.to_owned(), new.to_owned());
            Ok(Swap::Done)
        })
    }

    fn first_use(&self) -> FirstUse {
        self.real.first_use()
    }

    fn durability(&self, deadline: Instant) -> StoreFuture<'_, Durability> {
        self.real.durability(deadline)
    }

    fn clock(&self, deadline: Instant) -> StoreFuture<'_, Option<SystemTime>> {
        self.real.clock(deadline)
    }

    fn is_local(&self) -> bool {
        self.real.is_local()
    }
}
