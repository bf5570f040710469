//! The key of public IDs, on a store that fails.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use nivid::store::{Durability, History, StoreFuture, Swap};
use nivid::{ErrorKind, Id, Nivid, PublicIds, Store};

use crate::support::store::{Connection, Snapshot, TestStore};

const ONE: Id = Id::new(1);

fn public_ids(store: impl Store) -> PublicIds {
    let nivid = Nivid::from_text("[generators.orders]").unwrap();
    nivid.with_store(store).public_ids("orders").unwrap()
}

/// Calls `before` ahead of each read and write.
struct Interrupted<F> {
    store: TestStore,
    before: F,
}

impl<F: Fn() + Send + Sync + 'static> Store for Interrupted<F> {
    fn location(&self) -> String {
        self.store.location()
    }

    fn get<'a>(&'a self, key: &'a str, deadline: Instant) -> StoreFuture<'a, Option<String>> {
        (self.before)();
        self.store.get(key, deadline)
    }

    fn get_with_history<'a>(
        &'a self,
        key: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, (Option<String>, Option<History>)> {
        (self.before)();
        self.store.get_with_history(key, deadline)
    }

    fn durability(&self, deadline: Instant) -> StoreFuture<'_, Durability> {
        self.store.durability(deadline)
    }

    fn list<'a>(&'a self, prefix: &'a str, deadline: Instant) -> StoreFuture<'a, Snapshot> {
        self.store.list(prefix, deadline)
    }

    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        (self.before)();
        self.store.compare_and_swap(key, expected, new, deadline)
    }
}

#[test]
fn no_second_public_key_is_used_wherever_a_failover_loses_a_rivals() {
    let mut refusals = 0;
    for moment in 0.. {
        let store = TestStore::new();
        store.fail_over(&store.snapshot());
        nivid::admin::init(store.clone()).unwrap();
        let (backup, calls, shown) = (
            store.snapshot(),
            AtomicUsize::new(0),
            Arc::new(OnceLock::new()),
        );
        let (rivals_store, rivals_text) = (store.clone(), Arc::clone(&shown));
        let before = move || {
            if calls.fetch_add(1, SeqCst) == moment {
                let text = public_ids(rivals_store.clone()).encode(ONE).unwrap();
                rivals_text.set(text).unwrap();
                rivals_store.fail_over(&backup);
            }
        };
        let store_in_use = store.clone();
        let first = public_ids(Interrupted {
            store: store_in_use,
            before,
        })
        .encode(ONE);
        let Some(shown) = shown.get() else {
            break;
        };
        for outcome in [first, public_ids(store.clone()).encode(ONE)] {
            match outcome {
                Ok(text) => assert_eq!(&text, shown, "at call {moment}"),
                Err(_) => refusals += 1,
            }
        }
        public_ids(store.clone()).new_key().unwrap();
        public_ids(store).encode(ONE).unwrap();
    }
    assert!(refusals >= 10, "{refusals}");
}

#[test]
fn a_public_key_outlasts_a_lost_reply_an_outage_and_a_pause() {
    let store = TestStore::new();
    let public = public_ids(store.clone());
    store.set(Connection::LosesAcknowledgements);
    assert_eq!(
        public.encode(ONE).unwrap_err().kind(),
        ErrorKind::StoreUnavailable
    );
    store.set(Connection::Up);
    let text = public.encode(ONE).unwrap();
    store.set(Connection::Refused);
    assert_eq!(public.clone().decode(&text).unwrap(), ONE);
    store.set(Connection::Up);
    for _ in 0..2 {
        store.fail_over(&store.snapshot());
        assert_eq!(public_ids(store.clone()).encode(ONE).unwrap(), text);
    }
}

#[test]
fn no_public_key_goes_into_a_volatile_or_an_emptied_store() {
    let store = TestStore::new();
    let refusal = |store: TestStore| public_ids(store).encode(ONE).unwrap_err().kind();
    assert_eq!(
        refusal(store.volatile("no fsync")),
        ErrorKind::VolatileStore
    );
    public_ids(store.clone()).encode(ONE).unwrap();
    let target = TestStore::empty(None).volatile("no fsync");
    let copied = nivid::admin::StoreAdmin::new(store.clone()).copy_to(target);
    assert_eq!(copied.unwrap_err().kind(), ErrorKind::VolatileStore);
    store.restore(&[]);
    assert_eq!(refusal(store.clone()), ErrorKind::NotInitialised);
    nivid::admin::StoreAdmin::new(store.clone())
        .skip(0)
        .unwrap();
    assert_eq!(refusal(store), ErrorKind::StoreWentBack);
}
