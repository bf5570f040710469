//! What every [`Store`] must do.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use futures_lite::future::block_on;

use crate::store::{MAX_KEY_BYTES, MAX_VALUE_BYTES, PAGE_RECORDS, Swap};
use crate::{ErrorKind, Id, Snowflake, Store, admin};

const RACERS: usize = 8;

/// Checks a store against the [`Store`] contract. `connect` opens one more handle to the same
/// store, which starts empty. The suite leaves its records there.
///
/// # Panics
///
/// At the first thing that the store gets wrong.
pub fn check_store<S: Store>(connect: impl Fn() -> S + Sync) {
    let connect = || Blocking(Arc::new(connect()));
    let store = connect();
    assert_eq!(store.list(""), [], "a new store must be empty");
    admin::init(Arc::clone(&store.0)).expect("init failed");
    swaps_only_over_the_expected_value(&store, &connect());
    keeps_keys_and_values_exactly(&store);
    lists_by_literal_prefix(&store);
    deletes_only_the_expected_value(&store, &connect());
    describes_itself(&store, &connect());
    lets_one_racer_create(&connect);
    loses_no_contested_update(&connect);
    backs_generators(&connect);
}

struct Blocking(Arc<dyn Store>);

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(30)
}

impl Blocking {
    fn get(&self, key: &str) -> Option<String> {
        block_on(self.0.get(key, deadline())).expect("get failed")
    }

    fn list(&self, prefix: &str) -> Vec<(String, String)> {
        let mut records = block_on(self.0.list(prefix, deadline())).expect("list failed");
        records.sort();
        assert!(
            self.walk(prefix, |_| {}) == records,
            "the pages of {prefix:?} differ from its list"
        );
        records
    }

    /// Every page's records. Each is shown to `visit` before the next page is asked for.
    fn walk(&self, prefix: &str, visit: impl Fn(&(String, String))) -> Vec<(String, String)> {
        let (mut records, mut cursor) = (BTreeSet::new(), None);
        loop {
            let page = block_on(self.0.list_page(prefix, cursor.as_deref(), deadline()))
                .expect("list_page failed");
            page.records.iter().for_each(&visit);
            records.extend(page.records);
            cursor = page.next;
            if cursor.is_none() {
                return records.into_iter().collect();
            }
        }
    }

    fn delete(&self, key: &str, expected: &str) -> bool {
        block_on(self.0.delete(key, expected, deadline())).expect("delete failed") == Swap::Done
    }

    fn swap(&self, key: &str, expected: Option<&str>, new: &str) -> bool {
        let give_up = deadline();
        loop {
            match block_on(self.0.compare_and_swap(key, expected, new, give_up))
                .expect("swap failed")
            {
                Swap::Busy => assert!(Instant::now() < give_up, "{key} stayed busy"),
                outcome => return outcome == Swap::Done,
            }
        }
    }
}

fn race<T: Send>(
    connect: &(impl Fn() -> Blocking + Sync),
    racer: impl Fn(usize, Blocking) -> T + Sync,
) -> Vec<T> {
    let stores: Vec<_> = (0..RACERS).map(|_| connect()).collect();
    let (start, racer) = (&std::sync::Barrier::new(RACERS), &racer);
    std::thread::scope(|scope| {
        let run = |(number, store)| {
            scope.spawn(move || {
                start.wait();
                racer(number, store)
            })
        };
        let threads: Vec<_> = stores.into_iter().enumerate().map(run).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("a racer failed"))
            .collect()
    })
}

fn swaps_only_over_the_expected_value(store: &Blocking, other: &Blocking) {
    let key = "check/swap";
    assert_eq!(store.get(key), None, "a new store must be empty");
    assert!(
        !store.swap(key, Some("one"), "two"),
        "swapped over an absent key"
    );
    assert_eq!(store.get(key), None, "a refused swap wrote");
    assert!(store.swap(key, None, "one"), "could not create");
    assert!(!other.swap(key, None, "again"), "created twice");
    for near_miss in ["ONE", "one ", "on", ""] {
        assert!(
            !other.swap(key, Some(near_miss), "two"),
            "took {near_miss:?} for \"one\""
        );
    }
    assert!(
        other.swap(key, Some("one"), "two"),
        "refused the right value"
    );
    assert!(
        !store.swap(key, Some("one"), "three"),
        "swapped over a stale value"
    );
    assert_eq!(store.get(key).as_deref(), Some("two"), "read a stale value");
}

fn keeps_keys_and_values_exactly(store: &Blocking) {
    let longest = format!("check/{}", "k".repeat(MAX_KEY_BYTES - "check/".len()));
    let keys = [
        "check/a",
        "check/A",
        "check/a/b",
        "check/a.b",
        "check/a:b",
        "check/a%2Fb",
        "check/..",
        &longest,
    ];
    let value = |key: &str| format!("{key} '\"\\;%_ 订单 🧾\n");
    for key in keys {
        assert!(
            store.swap(key, None, &value(key)),
            "{key} is taken for another key"
        );
    }
    for key in keys {
        assert_eq!(store.get(key), Some(value(key)));
    }
    let largest = "v".repeat(MAX_VALUE_BYTES);
    assert!(store.swap("check/large", None, &largest));
    assert_eq!(store.get("check/large"), Some(largest));
}

fn lists_by_literal_prefix(store: &Blocking) {
    let inside = ["list/a_%/1", "list/a_%/2", "list/a_%/deeper/B"];
    let outside = [
        "list/a_%",
        "list/ab%/1",
        "list/a_x/1",
        "list/A_%/1",
        "list/a_%0/1",
    ];
    for key in inside.iter().chain(&outside) {
        assert!(store.swap(key, None, key));
    }
    assert_eq!(
        store.list("list/a_%/"),
        inside.map(|key| (key.to_owned(), key.to_owned()))
    );
    assert_eq!(store.list("list/").len(), inside.len() + outside.len());
    assert_eq!(store.list("list/none/"), []);
}

fn deletes_only_the_expected_value(store: &Blocking, other: &Blocking) {
    let key = "check/delete";
    match block_on(store.0.delete(key, "one", deadline())) {
        // Deleting is optional.
        Err(error) if error.kind() == ErrorKind::InvalidInput => return,
        outcome => assert_eq!(outcome.expect("delete failed"), Swap::Conflict),
    }
    assert!(store.swap(key, None, "one") && store.swap("check/delete/below", None, "one"));
    for near_miss in ["ONE", "one ", "on", ""] {
        assert!(
            !other.delete(key, near_miss),
            "took {near_miss:?} for \"one\""
        );
    }
    assert!(other.delete(key, "one"), "could not delete");
    assert_eq!(store.get(key), None, "read a deleted record");
    assert_eq!(
        store.list(key).len(),
        1,
        "deleted more or less than one record"
    );
    assert!(!store.delete(key, "one"), "deleted twice");
    assert!(
        !store.swap(key, Some("one"), "two"),
        "swapped over a deleted record"
    );
    assert!(store.swap(key, None, "three"), "could not create again");
}

/// Checks that a store gives a long listing in several pages, and misses no record while those of
/// earlier pages are deleted. It writes `count` records, which must be more than its pages hold.
///
/// # Panics
///
/// At the first thing that the store gets wrong.
pub fn check_pages(store: impl Store, count: usize) {
    assert!(count > PAGE_RECORDS);
    let store = Blocking(Arc::new(store));
    let keys = Vec::from_iter((0..count).map(|number| format!("pages/a/{number:06}")));
    for key in keys
        .iter()
        .map(String::as_str)
        .chain(["pages/a", "pages/b/0"])
    {
        assert!(store.swap(key, None, key));
    }
    let first =
        block_on(store.0.list_page("pages/a/", None, deadline())).expect("list_page failed");
    assert!(first.next.is_some(), "one page has all {count} records");
    let walked = store.walk("pages/a/", |(key, value)| {
        store.delete(key, value);
    });
    assert!(
        walked.iter().map(|(key, _)| key).eq(&keys),
        "the pages lack a record"
    );
    assert_eq!(store.list("pages/").len(), 2);
}

fn describes_itself(store: &Blocking, other: &Blocking) {
    assert!(!store.0.location().is_empty());
    assert_eq!(
        store.0.location(),
        other.0.location(),
        "one store has two locations"
    );
    let history = |store: &Blocking| {
        let read = store.0.get_with_history("check/swap", deadline());
        let (value, history) = block_on(read).expect("get_with_history failed");
        assert_eq!(value, store.get("check/swap"));
        history.map(|history| (history.data, history.primary, history.run, history.is_copy))
    };
    assert_eq!(
        history(store),
        history(other),
        "one store has two histories"
    );
    block_on(store.0.durability(deadline())).expect("durability failed");
    if let Some(time) = block_on(store.0.clock(deadline())).expect("clock failed") {
        let skew = SystemTime::now()
            .duration_since(time)
            .unwrap_or_else(|ahead| ahead.duration());
        assert!(
            skew < Duration::from_secs(10),
            "the store's clock is {skew:?} off"
        );
    }
}

fn lets_one_racer_create(connect: &(impl Fn() -> Blocking + Sync)) {
    for round in 0..5 {
        let key = format!("check/create/{round}");
        let won = race(connect, |racer, store| {
            store.swap(&key, None, &racer.to_string())
        });
        let winners: Vec<_> = (0..RACERS).filter(|racer| won[*racer]).collect();
        assert_eq!(winners.len(), 1, "racers {winners:?} all created {key}");
        assert_eq!(connect().get(&key), Some(winners[0].to_string()));
    }
}

fn loses_no_contested_update(connect: &(impl Fn() -> Blocking + Sync)) {
    const EACH: usize = 10;
    let key = "check/count";
    assert!(connect().swap(key, None, "0"));
    race(connect, |_, store| {
        let (mut added, give_up) = (0, deadline());
        while added < EACH {
            assert!(Instant::now() < give_up, "a racer made no progress");
            let seen = store.get(key).expect("the record vanished");
            let next = seen.parse::<usize>().expect("read a torn value") + 1;
            added += usize::from(store.swap(key, Some(&seen), &next.to_string()));
        }
    });
    assert_eq!(
        connect().get(key),
        Some((RACERS * EACH).to_string()),
        "updates were lost"
    );
}

fn backs_generators(connect: &(impl Fn() -> Blocking + Sync)) {
    let opened = race(connect, |_, store| {
        let generator = Snowflake::builder("check")
            .open(store.0)
            .expect("open failed");
        let mut ids = vec![Id::default(); 1000];
        generator.fill(&mut ids).expect("fill failed");
        (generator, ids)
    });
    let nodes: BTreeSet<_> = opened
        .iter()
        .map(|(generator, _)| generator.health().node)
        .collect();
    assert_eq!(nodes.len(), RACERS, "generators share a node ID");
    let ids: BTreeSet<_> = opened.iter().flat_map(|(_, ids)| ids).collect();
    assert_eq!(ids.len(), RACERS * 1000, "an ID was repeated");
    for (generator, _) in &opened {
        generator.close().expect("close failed");
    }
}
