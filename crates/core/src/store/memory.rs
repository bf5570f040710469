//! A store in this process's memory.

use std::collections::BTreeMap;
use std::future::ready;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::Arc;
use std::time::Instant;

use super::interface::{Durability, FirstUse, PAGE_RECORDS, Page, Store, StoreFuture, Swap};
use crate::fork::ForkGuard;
use crate::sync::{AtomicU64, Mutex, Ordering, lock};

type Records = BTreeMap<String, String>;

/// A store for tests: IDs are unique only among the generators that share it or its clones.
///
/// It forgets everything when the process ends, so a counter or serial needs
/// `allow_volatile_store`. It needs no `init`, and gives `forked` in a forked child.
#[derive(Clone)]
pub struct MemoryStore {
    number: u64,
    owner: ForkGuard,
    records: Arc<Mutex<Records>>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        static CREATED: AtomicU64 = AtomicU64::new(0);
        Self {
            number: CREATED.fetch_add(1, Ordering::Relaxed),
            owner: ForkGuard::new(),
            records: Arc::default(),
        }
    }

    fn with_records<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Records) -> T,
    ) -> StoreFuture<'_, T> {
        let checked = self.owner.check("the memory store");
        Box::pin(ready(checked.map(|()| work(&mut lock(&self.records)))))
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.location())
    }
}

impl Store for MemoryStore {
    fn location(&self) -> String {
        format!("memory:{}", self.number)
    }

    fn get<'a>(&'a self, key: &'a str, _: Instant) -> StoreFuture<'a, Option<String>> {
        self.with_records(|records| records.get(key).cloned())
    }

    fn list<'a>(&'a self, prefix: &'a str, _: Instant) -> StoreFuture<'a, Vec<(String, String)>> {
        self.with_records(|records| {
            records
                .range(prefix.to_owned()..)
                .take_while(|(key, _)| key.starts_with(prefix))
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect()
        })
    }

    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        _: Instant,
    ) -> StoreFuture<'a, Swap> {
        self.with_records(|records| {
            if records.get(key).map(String::as_str) != expected {
                return Swap::Conflict;
            }
            records.insert(key.to_owned(), new.to_owned());
            Swap::Done
        })
    }

    fn list_page<'a>(
        &'a self,
        prefix: &'a str,
        cursor: Option<&'a str>,
        _: Instant,
    ) -> StoreFuture<'a, Page> {
        self.with_records(|records| {
            let listed = records
                .range::<str, _>((cursor.map_or(Included(prefix), Excluded), Unbounded))
                .take_while(|(key, _)| key.starts_with(prefix))
                .take(PAGE_RECORDS)
                .map(|(key, value)| (key.clone(), value.clone()));
            Page::in_order(listed.collect(), PAGE_RECORDS)
        })
    }

    fn delete<'a>(&'a self, key: &'a str, expected: &'a str, _: Instant) -> StoreFuture<'a, Swap> {
        self.with_records(|records| {
            if records.get(key).map(String::as_str) != Some(expected) {
                return Swap::Conflict;
            }
            records.remove(key);
            Swap::Done
        })
    }

    fn durability(&self, _: Instant) -> StoreFuture<'_, Durability> {
        let why = "its records are in memory, and end with this process";
        self.with_records(|_| Durability::Volatile(why.to_owned()))
    }

    fn first_use(&self) -> FirstUse {
        FirstUse::Anything
    }

    fn is_local(&self) -> bool {
        true
    }
}
