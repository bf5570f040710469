//! A memory store that acts as a remote one: it can have a clock, fail, and be restored.

use std::future::{pending, ready};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use futures_lite::future::block_on;
use nivid::store::{Durability, History, Page, StoreFuture, Swap};
use nivid::testing::Host;
use nivid::{Error, ErrorKind, MemoryStore, Store};

use super::ms;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Connection {
    #[default]
    Up,
    /// Every call fails at once.
    Refused,
    /// No call is ever answered.
    Silent,
    /// Writes land, but are reported as failed.
    LosesAcknowledgements,
    /// Each write takes this long, in real time.
    Slow(Duration),
}

/// Clones share a connection; [`connect`](Self::connect) makes another.
#[derive(Clone)]
pub(crate) struct TestStore {
    location: String,
    records: Arc<Mutex<MemoryStore>>,
    clock: Option<Arc<dyn Host>>,
    connection: Arc<Mutex<Connection>>,
    durability: Durability,
    history: Arc<Mutex<Option<History>>>,
    /// A longer listing fails the test.
    pub(crate) max_listed: usize,
}

pub(crate) type Snapshot = Vec<(String, String)>;

impl TestStore {
    /// An initialised store without a clock.
    pub(crate) fn new() -> Self {
        let store = Self::empty(None);
        nivid::admin::init(store.clone()).unwrap();
        store
    }

    pub(crate) fn empty(clock: Option<Arc<dyn Host>>) -> Self {
        let records = MemoryStore::new();
        Self {
            location: records.location(),
            records: Arc::new(Mutex::new(records)),
            clock,
            connection: Arc::default(),
            history: Arc::default(),
            max_listed: nivid::store::MAX_LISTED,
            durability: Durability::Durable("in a test".to_owned()),
        }
    }

    pub(crate) fn volatile(&self, setting: &str) -> Self {
        Self {
            durability: Durability::Volatile(setting.to_owned()),
            ..self.clone()
        }
    }

    pub(crate) fn connect(&self) -> Self {
        Self {
            connection: Arc::default(),
            ..self.clone()
        }
    }

    pub(crate) fn set(&self, connection: Connection) {
        *self.connection.lock().unwrap() = connection;
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        block_on(self.records().list("", Instant::now())).unwrap()
    }

    /// Replaces every record. An empty snapshot is a flush.
    pub(crate) fn restore(&self, snapshot: &[(String, String)]) {
        let records = MemoryStore::new();
        for (key, value) in snapshot {
            block_on(records.compare_and_swap(key, None, value, Instant::now())).unwrap();
        }
        *self.records.lock().unwrap() = records;
    }

    /// From now on the store shows a history. Until then it is like a store of someone's own.
    pub(crate) fn change_history(&self, change: impl FnOnce(&mut History)) {
        let mut history = self.history.lock().unwrap();
        change(history.get_or_insert_with(|| History::new("test")));
    }

    /// Another server takes over, with the records of `snapshot`.
    pub(crate) fn fail_over(&self, snapshot: &[(String, String)]) {
        self.restore(snapshot);
        self.change_history(|history| history.primary.get_or_insert_default().push('+'));
    }

    fn records(&self) -> MemoryStore {
        self.records.lock().unwrap().clone()
    }

    fn call<'a, T: Send + 'a>(
        &self,
        is_write: bool,
        work: impl Future<Output = nivid::Result<T>> + Send + 'a,
    ) -> StoreFuture<'a, T> {
        let failure = Error::new(ErrorKind::StoreUnavailable, "the connection broke");
        let failure = failure.with_retry_after(ms(100));
        match *self.connection.lock().unwrap() {
            Connection::Refused => Box::pin(ready(Err(failure))),
            Connection::Silent => Box::pin(pending()),
            Connection::LosesAcknowledgements if is_write => {
                Box::pin(async { work.await.and(Err(failure)) })
            }
            Connection::Slow(delay) if is_write => Box::pin(async move {
                std::thread::sleep(delay);
                work.await
            }),
            _ => Box::pin(work),
        }
    }
}

impl Store for TestStore {
    fn location(&self) -> String {
        self.location.clone()
    }

    fn get<'a>(&'a self, key: &'a str, deadline: Instant) -> StoreFuture<'a, Option<String>> {
        self.call(
            false,
            async move { self.records().get(key, deadline).await },
        )
    }

    fn get_with_history<'a>(
        &'a self,
        key: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, (Option<String>, Option<History>)> {
        Box::pin(async move {
            let value = self.get(key, deadline).await?;
            Ok((value, self.history.lock().unwrap().clone()))
        })
    }

    fn list<'a>(&'a self, prefix: &'a str, deadline: Instant) -> StoreFuture<'a, Snapshot> {
        self.call(false, async move {
            let listed = self.records().list(prefix, deadline).await?;
            assert!(
                listed.len() <= self.max_listed,
                "too many records start with {prefix:?}"
            );
            Ok(listed)
        })
    }

    fn list_page<'a>(
        &'a self,
        prefix: &'a str,
        cursor: Option<&'a str>,
        deadline: Instant,
    ) -> StoreFuture<'a, Page> {
        self.call(false, async move {
            self.records().list_page(prefix, cursor, deadline).await
        })
    }

    fn delete<'a>(
        &'a self,
        key: &'a str,
        expected: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        self.call(true, async move {
            self.records().delete(key, expected, deadline).await
        })
    }

    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        self.call(true, async move {
            self.records()
                .compare_and_swap(key, expected, new, deadline)
                .await
        })
    }

    fn durability(&self, _: Instant) -> StoreFuture<'_, Durability> {
        self.call(false, ready(Ok(self.durability.clone())))
    }

    fn clock(&self, _: Instant) -> StoreFuture<'_, Option<SystemTime>> {
        self.call(
            false,
            ready(Ok(self.clock.as_ref().map(|host| host.wall()))),
        )
    }
}
