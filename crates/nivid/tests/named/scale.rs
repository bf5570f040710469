//! What many generators, and years of periods, ask of a store. It is counted, and never timed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use futures_lite::future::{block_on, yield_now};
use futures_util::future::join_all;
use nivid::store::{Durability, FirstUse, History, StoreFuture, Swap};
use nivid::{FileStore, Forget, MemoryStore, Store};

use crate::*;

#[derive(Default)]
struct Tally {
    listings: AtomicUsize,
    records_read: AtomicUsize,
    /// Each call in flight has a clone.
    in_flight: Arc<()>,
    most_in_flight: AtomicUsize,
}

struct Counted {
    store: Arc<dyn Store>,
    tally: Arc<Tally>,
}

impl Counted {
    /// The call stays in flight while other tasks run, as on a server.
    fn count<'a, T: Send + 'a>(
        &'a self,
        call: StoreFuture<'a, T>,
        records_in: fn(&T) -> usize,
    ) -> StoreFuture<'a, T> {
        Box::pin(async move {
            let tally = &self.tally;
            let flying = Arc::clone(&tally.in_flight);
            let in_flight = Arc::strong_count(&flying) - 1;
            tally.most_in_flight.fetch_max(in_flight, SeqCst);
            yield_now().await;
            let answer = call.await;
            let records = answer.as_ref().map_or(0, records_in);
            tally.records_read.fetch_add(records, SeqCst);
            answer
        })
    }
}

impl Store for Counted {
    fn location(&self) -> String {
        self.store.location()
    }

    fn get<'a>(&'a self, key: &'a str, by: Instant) -> StoreFuture<'a, Option<String>> {
        self.count(self.store.get(key, by), |found| found.iter().len())
    }

    fn get_with_history<'a>(
        &'a self,
        key: &'a str,
        by: Instant,
    ) -> StoreFuture<'a, (Option<String>, Option<History>)> {
        let call = self.store.get_with_history(key, by);
        self.count(call, |found| found.0.iter().len())
    }

    fn list<'a>(&'a self, prefix: &'a str, by: Instant) -> StoreFuture<'a, Vec<(String, String)>> {
        self.tally.listings.fetch_add(1, SeqCst);
        self.count(self.store.list(prefix, by), Vec::len)
    }

    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        by: Instant,
    ) -> StoreFuture<'a, Swap> {
        self.count(self.store.compare_and_swap(key, expected, new, by), |_| 0)
    }

    fn create(&self, by: Instant) -> StoreFuture<'_, ()> {
        self.store.create(by)
    }

    fn first_use(&self) -> FirstUse {
        self.store.first_use()
    }

    fn durability(&self, by: Instant) -> StoreFuture<'_, Durability> {
        self.count(self.store.durability(by), |_| 0)
    }

    fn is_local(&self) -> bool {
        self.store.is_local()
    }
}

fn counted(settings: &str, store: impl Store) -> (Nivid, Arc<Tally>) {
    let (store, tally) = (Arc::new(store), Arc::<Tally>::default());
    let counted = Counted {
        store,
        tally: Arc::clone(&tally),
    };
    let nivid = Nivid::from_text(settings).unwrap().with_store(counted);
    (nivid, tally)
}

/// Tables for `g0`, `g1` and so on.
fn tables(count: usize, keys: &str) -> String {
    let table = |nth| format!("[generators.g{nth}]\n{keys}\n");
    (0..count).map(table).collect()
}

#[test]
fn a_status_lists_each_holder_of_a_shared_pool_once_and_reads_the_pool_once() {
    const OPEN: usize = 100;
    let (store, settings) = (MemoryStore::new(), tables(2 * OPEN, "lease = '1h'"));
    let (running, _) = counted(&settings, store.clone());
    running.init().unwrap();
    for nth in 0..OPEN {
        running.generator(&format!("g{nth}")).unwrap();
    }

    let (nivid, tally) = counted(&settings, store);
    let status = nivid.status().unwrap();
    for (nth, generator) in status.generators.iter().enumerate() {
        let names = Vec::from_iter(generator.holders.iter().map(|it| &it.generator));
        assert_eq!(names, vec![&generator.name; usize::from(nth < OPEN)]);
    }
    let json = serde_json::to_value(&status).unwrap();
    assert_eq!(json["generators"][150]["free_node_ids"], 1024 - OPEN);
    assert!(json.to_string().len() < 300 * 2 * OPEN);
    assert_eq!(tally.listings.load(SeqCst), 3);
    assert!(tally.records_read.load(SeqCst) < 5 * OPEN);
}

#[test]
fn a_holder_that_its_own_generator_does_not_show_stands_under_the_first_of_its_pool() {
    let store = MemoryStore::new();
    let in_datacenter =
        |number| format!("layout = 'twitter'\nfields = {{ datacenter = {number} }}");
    let (running, _) = counted(&tables(1, &in_datacenter(3)), store.clone());
    running.init().unwrap();
    running.generator("g0").unwrap();

    // Here only the store knows g0, and so not its datacenter.
    let settings = tables(2, &in_datacenter(3)).replace(".g", ".other");
    let status = counted(&settings, store).0.status().unwrap();
    let holders = status.generators.iter().map(|it| it.holders.len());
    assert_eq!(Vec::from_iter(holders), [1, 0, 0]);
}

#[test]
fn many_counters_open_hear_news_and_close_a_few_at_a_time() {
    const COUNTERS: usize = 1_000;
    let store = MemoryStore::new();
    let settings =
        "allow_volatile_store = true\n".to_owned() + &tables(COUNTERS, "kind = 'counter'");
    let (nivid, tally) = counted(&settings, store.clone());
    nivid.init().unwrap();
    let names = Vec::from_iter((0..COUNTERS).map(|nth| format!("g{nth}")));
    let opening = join_all(names.iter().map(|name| nivid.generator_async(name)));
    for generator in block_on(opening) {
        assert_eq!(generator.unwrap().next_text().unwrap(), "1");
    }
    let (operator, _) = counted(&settings, store);
    let _ = operator.raise("g0", 1).unwrap();
    nivid.close().unwrap();
    let most_in_flight = tally.most_in_flight.load(SeqCst);
    assert!(most_in_flight < COUNTERS / 10, "{most_in_flight} at once");

    let status = serde_json::to_value(operator.status().unwrap()).unwrap();
    for generator in status["generators"].as_array().unwrap() {
        assert_eq!(generator["next"], "2", "{generator}");
    }
}

const DAILY: &str = "[generators.orders]
kind = 'serial'
template = 'A{date:%Y%m%d}-{random:6}'
zone = 'UTC'
[generators.events]";

/// How many records each command reads, beside `periods` past ones.
fn records_read_by_commands(periods: usize) -> Vec<usize> {
    let directory = tempfile::tempdir().unwrap();
    let store = FileStore::open(directory.path()).unwrap();
    let (first, _) = counted(DAILY, store.clone());
    first.init().unwrap();
    let serial = first.generator("orders").unwrap().next_text().unwrap();
    first.close().unwrap();
    for period in 0..periods {
        let key = format!("count/orders/{}-01-01", 1000 + period);
        let by = Instant::now() + Duration::from_secs(60);
        block_on(store.compare_and_swap(&key, None, "past", by)).unwrap();
    }

    let commands: [&dyn Fn(&Nivid); 6] = [
        &|nivid| assert!(nivid.status().unwrap().findings.is_empty()),
        &|nivid| drop(nivid.generator("events").unwrap().next_text().unwrap()),
        &|nivid| drop(nivid.generator("orders").unwrap().next_text().unwrap()),
        &|nivid| {
            let admin = nivid.generator_admin("orders").unwrap();
            let _ = admin.raise_all([serial.as_str()].into_iter()).unwrap();
        },
        &|nivid| drop(nivid.store_admin().unwrap().recovery().unwrap()),
        &|nivid| {
            let admin = nivid.generator_admin("orders").unwrap();
            admin.forget(Forget::Definition).unwrap();
        },
    ];
    let run = |command: &dyn Fn(&Nivid)| {
        let (nivid, tally) = counted(DAILY, store.clone());
        command(&nivid);
        nivid.close().unwrap();
        tally.records_read.load(SeqCst)
    };
    commands.into_iter().map(run).collect()
}

#[test]
fn no_command_reads_a_past_period() {
    for (command, records) in records_read_by_commands(200).into_iter().enumerate() {
        assert!(records < 100, "command {command} read {records} records");
    }
}
