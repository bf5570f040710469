//! Taking IDs.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Instant;

use futures_lite::future::{block_on, poll_once};
use nivid::ErrorKind::{Closed, InvalidInput, NotInitialised, UnknownGenerator, WouldBlock};
use nivid::store::{Durability, StoreFuture, Swap};
use nivid::{Batch, Generator, Id, Ids, Nivid, Snowflake, Store};
use nivid_testbed::wait_until;

use crate::*;

/// Tries again as `try_next` advises, while a block is fetched.
fn polled<T>(try_next: impl Fn() -> nivid::Result<T>) -> nivid::Result<T> {
    loop {
        match try_next() {
            Err(error) if error.kind() == WouldBlock => sleep(error.retry_after().unwrap()),
            result => return result,
        }
    }
}

fn by_every_text_call(generator: &Generator) -> Vec<String> {
    let mut ids = vec![String::new(); 6];
    generator.fill_text(&mut ids[..3]).unwrap();
    block_on(generator.fill_text_async(&mut ids[3..])).unwrap();
    ids.push(generator.next_text().unwrap());
    ids.push(polled(|| generator.try_next_text()).unwrap());
    ids.push(block_on(generator.next_text_async()).unwrap());
    let mut batch = Batch::default();
    generator.issue(2, &mut batch).unwrap();
    match batch.ids() {
        Ids::Integers(integers) => ids.extend(integers.iter().map(Id::to_string)),
        Ids::Texts(texts) => ids.extend_from_slice(texts),
    }
    ids
}

#[test]
fn every_kind_gives_rising_text_by_every_call() {
    let (_project, nivid) = initialised();
    let of = |name| by_every_text_call(&nivid.generator(name).unwrap());
    assert_eq!(
        of("users"),
        Vec::from_iter((1..=11).map(|it| it.to_string()))
    );
    assert_eq!(
        of("invoices"),
        Vec::from_iter((1..=11).map(|it| format!("INV-{it:04}")))
    );
    for ids in [of("orders"), of("events"), of("ulid")] {
        assert!(ids.len() == 11 && ids.is_sorted_by(|a, b| a < b), "{ids:?}");
    }
}

#[test]
fn only_the_integer_kinds_give_integers() {
    let (_project, nivid) = initialised();
    let users = nivid.generator("users").unwrap();
    let mut ids = [Id::default(); 4];
    users.fill(&mut ids[..2]).unwrap();
    block_on(users.fill_async(&mut ids[2..])).unwrap();
    let singles = [
        users.next_id(),
        polled(|| users.try_next()),
        block_on(users.next_async()),
    ];
    let values = ids
        .into_iter()
        .chain(singles.map(Result::unwrap))
        .map(Id::as_u64);
    assert!(values.eq(1..=7));

    for name in ["invoices", "events"] {
        refused(
            nivid.generator(name).unwrap().next_id(),
            InvalidInput,
            "as text",
        );
    }
    let next = nivid.generator("invoices").unwrap().next_text();
    assert_eq!(next.unwrap(), "INV-0001", "the refusal used no number");
}

#[test]
fn a_key_chooses_the_shard_and_only_a_sharded_layout_takes_one() {
    let (_project, nivid) = initialised();
    let (payments, shards) = (nivid.generator("payments").unwrap(), "4x4".parse().unwrap());
    refused(payments.next_id(), InvalidInput, "key");
    refused(payments.with_key(""), InvalidInput, "empty");
    let keyed = payments.with_key("7").unwrap().with_key("1001").unwrap();
    for id in by_every_text_call(&keyed) {
        let place = payments.route(id.parse().unwrap(), shards).unwrap();
        assert_eq!((place.shard, place.database, place.table), (9, 2, 1));
        assert_eq!(place, payments.route_key("1001", shards).unwrap());
    }
    for name in ["orders", "users", "invoices", "events"] {
        refused(
            nivid.generator(name).unwrap().with_key("1"),
            InvalidInput,
            "shard",
        );
    }
}

#[test]
fn a_generator_decodes_makes_and_bounds_its_own_ids() {
    let (_project, nivid) = initialised();
    for name in ["orders", "events"] {
        let generator = nivid.generator(name).unwrap();
        let id = generator.next_text().unwrap();
        let reading = generator.decode(&id).unwrap();
        let unix_ms = reading.unix_ms.unwrap();
        assert!(unix_ms.abs_diff(nivid::time::now_unix_ms()) < 60_000);
        assert_eq!(reading.generator.as_deref(), Some(name));
        assert!(generator.range(unix_ms, unix_ms + 1).unwrap().contains(&id));
        assert!(!generator.range(unix_ms - 9, unix_ms).unwrap().contains(&id));
    }
    // One millisecond after Twitter's epoch, with the datacenter of the settings.
    let made = nivid
        .generator("orders")
        .unwrap()
        .make(1_288_834_974_658, &[("sequence", 5)]);
    assert_eq!(made.unwrap(), (1u64 << 22 | 3 << 17 | 5).to_string());
    let counted = nivid.generator("users").unwrap().decode(1).unwrap();
    assert_eq!((&*counted.layout, counted.unix_ms), ("counter", None));
    let nivid::query::Decoding::Known(serial) = nivid.decode("INV-0042").unwrap() else {
        panic!("a serial is known by its shape");
    };
    assert_eq!(serial.generator.as_deref(), Some("invoices"));
}

#[test]
fn threads_that_ask_for_a_name_at_once_share_one_generator() {
    let (_project, nivid) = initialised();
    let ids = std::thread::scope(|scope| {
        let next = || {
            nivid
                .generator("users")
                .unwrap()
                .next_id()
                .unwrap()
                .as_u64()
        };
        let threads = [(); 16].map(|()| scope.spawn(next));
        threads.map(|thread| thread.join().unwrap())
    });
    assert_eq!(HashSet::from(ids), HashSet::from_iter(1..=16));
    refused(
        nivid.generator("user"),
        UnknownGenerator,
        "did you mean \"users\"",
    );
    refused(
        nivid.generator(""),
        InvalidInput,
        "name one of orders, payments",
    );
}

/// Refuses every call after a moment, and counts them.
#[derive(Default)]
struct Refusing(AtomicUsize);

impl Refusing {
    fn refuse<T>(&self) -> StoreFuture<'_, T> {
        Box::pin(async {
            self.0.fetch_add(1, SeqCst);
            futures_lite::future::yield_now().await;
            Err(Error::new(ErrorKind::StoreUnavailable, "it is down"))
        })
    }
}

impl Store for Refusing {
    fn location(&self) -> String {
        "refusing".to_owned()
    }

    fn get<'a>(&'a self, _: &'a str, _: Instant) -> StoreFuture<'a, Option<String>> {
        self.refuse()
    }

    fn list<'a>(&'a self, _: &'a str, _: Instant) -> StoreFuture<'a, Vec<(String, String)>> {
        self.refuse()
    }

    fn compare_and_swap<'a>(
        &'a self,
        _: &'a str,
        _: Option<&'a str>,
        _: &'a str,
        _: Instant,
    ) -> StoreFuture<'a, Swap> {
        self.refuse()
    }

    fn durability(&self, _: Instant) -> StoreFuture<'_, Durability> {
        self.refuse()
    }
}

#[test]
fn callers_that_wait_for_an_opening_share_its_failure_and_a_later_one_tries_again() {
    let store = Arc::new(Refusing::default());
    let nivid = Nivid::from_text("").unwrap().with_store(Arc::clone(&store));
    let calls = [(); 3].map(|()| nivid.generator_async("counter"));
    for result in block_on(futures_util::future::join_all(calls)) {
        refused(result, ErrorKind::StoreUnavailable, "down");
    }
    assert_eq!(store.0.load(SeqCst), 1);
    refused(
        nivid.generator("counter"),
        ErrorKind::StoreUnavailable,
        "down",
    );
    assert_eq!(store.0.load(SeqCst), 2);
}

#[test]
fn close_stops_every_generator_and_gives_its_numbers_back() {
    let (project, nivid) = initialised();
    let users = nivid.generator("users").unwrap();
    users.next_id().unwrap();
    assert!(users.health().unwrap().can_issue);
    nivid.close().unwrap();
    refused(users.next_id(), Closed, "closed");
    refused(nivid.generator("orders"), Closed, "closed");
    let again = open(&project);
    assert_eq!(again.generator("users").unwrap().next_text().unwrap(), "2");
}

#[test]
fn an_opening_that_its_caller_gives_up_is_finished_for_the_next_caller_or_the_close() {
    let (_project, nivid) = initialised();
    nivid.generator("users").unwrap();
    let store = nivid.store().unwrap();
    let held_nodes = || {
        let deadline = Instant::now() + std::time::Duration::from_secs(30);
        let nodes = block_on(store.list("node/", deadline)).unwrap();
        let held = nodes
            .iter()
            .filter(|it| it.1.contains(r#""given_back":false"#));
        held.count()
    };
    for name in ["orders", "payments"] {
        drop(block_on(poll_once(nivid.generator_async(name))));
    }
    wait_until("both have claimed a node ID", || held_nodes() == 2);
    nivid.generator("orders").unwrap().next_id().unwrap();
    assert_eq!(held_nodes(), 2);
    nivid.close().unwrap();
    wait_until("both have given it back", || held_nodes() == 0);
}

#[test]
fn even_a_snowflake_needs_init_and_a_uuid_needs_no_store() {
    let project = project();
    let nivid = open(&project);
    nivid.generator("events").unwrap().next_text().unwrap();
    refused(nivid.generator("orders"), NotInitialised, "nivid init");
    assert!(!project.path().join("ids").exists());

    // A directory that a Snowflake has made is not enough.
    open(&project)
        .allow_new_directory()
        .generator("orders")
        .unwrap();
    refused(nivid.generator("orders"), NotInitialised, "nivid init");
    nivid.init().unwrap();
    nivid.generator("orders").unwrap();
}

#[test]
fn a_typed_generator_becomes_the_same_type_and_the_futures_can_cross_threads() {
    fn is_send<T: Send>(value: T) -> T {
        value
    }
    let store = nivid::MemoryStore::new();
    let typed = Snowflake::builder("orders").open(store.clone()).unwrap();
    let nivid = Nivid::from_text("[generators.orders]")
        .unwrap()
        .with_store(store);
    let named = block_on(is_send(nivid.generator_async("orders"))).unwrap();
    let nodes = [typed.into(), named].map(|generator: Generator| {
        let id = block_on(is_send(generator.next_async())).unwrap();
        assert!(
            generator
                .decode(id)
                .unwrap()
                .flags
                .iter()
                .all(|it| it.flag != "future")
        );
        generator.health().unwrap().node
    });
    assert_ne!(nodes[0], nodes[1]);
    block_on(is_send(nivid.close_async())).unwrap();
}
