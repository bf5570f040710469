//! What counts for each key cost on PostgreSQL: memory, round trips, and time for an open key.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use futures_lite::future::block_on;
use futures_util::future::try_join_all;
use nivid::store::{Durability, History, StoreFuture, Swap};
use nivid::{Generator, Serial, SerialBuilder, Store, Template};
use nivid_testbed::Postgres;

use super::Section;
use crate::bursts::{Contestant, race};
use crate::process;
use crate::report::{Report, Target, median};

pub const SECTION: Section = Section {
    name: "keys",
    about: "counts for each key on PostgreSQL",
    run,
    child: Some(use_many_keys),
};

const MANY_KEYS: usize = 100_000;
const CALLERS: usize = 32;
const FIRST_NUMBERS: usize = 200;
const OPEN_KEYS: usize = 100;
/// More than a race uses, so that it times no fetch.
const BLOCK: u64 = 10_000_000;

fn invoices(name: &str, key: &str) -> Result<SerialBuilder> {
    let text = format!("{name}-{key}-{{date:%Y}}-{{seq:10}}");
    Ok(Serial::builder(name, Template::parse(&text, Some("UTC"))?))
}

fn run(report: &mut Report) -> Result<()> {
    let server = Postgres::start();
    let store = nivid_stores::open(&server.url())?;
    nivid::admin::init(Arc::clone(&store))?;
    open_key(report, &store)?;
    first_number(report, store)?;

    let child = process::child(SECTION.name, &[&server.url()])?.spawn()?;
    let [peak_kb, seconds] = process::numbers_from(child)?;
    let target = Target::Under(100.0);
    report.absolute("100,000 keys: peak memory", "MB", peak_kb / 1000.0, target);
    report.context("  new keys, 32 callers", "/s", MANY_KEYS as f64 / seconds);
    Ok(())
}

fn open_key(report: &mut Report, store: &Arc<dyn Store>) -> Result<()> {
    let open = |builder: SerialBuilder| builder.block(BLOCK).open(Arc::clone(store));
    let keyed = Generator::from(open(invoices("keyed", "{key}")?.per_key(true))?);
    let plain = Generator::from(open(invoices("plain", "t1042")?)?);
    let keys = Vec::from_iter((0..OPEN_KEYS).map(|key| format!("t1{key:03}")));
    let next = |key: &str| keyed.for_key(key).and_then(|it| it.next_text());
    for key in &keys {
        next(key)?;
    }
    let turn = AtomicUsize::new(0);
    let in_turn = |calls| {
        let keys = keys
            .iter()
            .cycle()
            .skip(turn.fetch_add(1, SeqCst) % OPEN_KEYS);
        (keys.take(calls)).for_each(|key| _ = std::hint::black_box(next(key).expect("a serial")));
    };
    let contestants = [
        Contestant::batch("nivid", in_turn),
        Contestant::single("plain serial", || plain.next_text().expect("a serial")),
    ];
    let times = race(1, &contestants)?;
    let what = "serial, 100 open keys in turn";
    report.versus(what, "ns", times[0].value, &times[1..], Target::AtMost(2.0));
    keyed.close()?;
    Ok(plain.close()?)
}

fn first_number(report: &mut Report, store: Arc<dyn Store>) -> Result<()> {
    let depth = Arc::new(AtomicU64::new(0));
    let store = Chained(store, Arc::clone(&depth));
    let ids = Generator::from(invoices("first", "{key}")?.per_key(true).open(store)?);
    let (mut trips, mut times) = (Vec::new(), Vec::new());
    for key in 0..FIRST_NUMBERS {
        // The last key is added to the tally after its caller has gone on.
        std::thread::sleep(Duration::from_millis(20));
        let (before, began) = (depth.load(SeqCst), Instant::now());
        ids.for_key(&key.to_string())?.next_text()?;
        trips.push((depth.load(SeqCst) - before) as f64);
        times.push(began.elapsed().as_secs_f64() * 1e3);
    }
    let what = "a key's first number: round trips";
    report.absolute(what, "", median(&mut trips), Target::AtMost(3.0));
    report.context("  time", "ms", median(&mut times));
    Ok(ids.close()?)
}

/// Prints the peak memory in kB, and the seconds, of taking two serials for each of many keys.
fn use_many_keys(arguments: &[&str]) -> Result<()> {
    let builder = invoices("many", "{key}")?.per_key(true);
    let ids = &Generator::from(builder.open(nivid_stores::open(arguments[0])?)?);
    let began = Instant::now();
    block_on(try_join_all((0..CALLERS).map(|caller| async move {
        let mut serials = [String::new(), String::new()];
        for key in (caller..MANY_KEYS).step_by(CALLERS) {
            let key = format!("tenant-{key}");
            ids.for_key(&key)?.fill_text_async(&mut serials).await?;
            ensure!(serials[0].ends_with("-0000000001"), "{key} got {serials:?}");
        }
        Ok(())
    })))?;
    let seconds = began.elapsed().as_secs_f64();
    println!("{} {seconds}", process::own_peak_kb()?);
    Ok(ids.close()?)
}

/// Keeps the length of the longest chain of calls, each of which began after the last had ended.
struct Chained(Arc<dyn Store>, Arc<AtomicU64>);

impl Chained {
    fn link<'a, T: 'a>(&'a self, call: StoreFuture<'a, T>) -> StoreFuture<'a, T> {
        let before = self.1.load(SeqCst);
        Box::pin(async move {
            let answer = call.await;
            self.1.fetch_max(before + 1, SeqCst);
            answer
        })
    }
}

impl Store for Chained {
    fn location(&self) -> String {
        self.0.location()
    }

    fn get<'a>(&'a self, key: &'a str, deadline: Instant) -> StoreFuture<'a, Option<String>> {
        self.link(self.0.get(key, deadline))
    }

    fn get_with_history<'a>(
        &'a self,
        key: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, (Option<String>, Option<History>)> {
        self.link(self.0.get_with_history(key, deadline))
    }

    fn list<'a>(
        &'a self,
        prefix: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Vec<(String, String)>> {
        self.link(self.0.list(prefix, deadline))
    }

    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        self.link(self.0.compare_and_swap(key, expected, new, deadline))
    }

    fn durability(&self, deadline: Instant) -> StoreFuture<'_, Durability> {
        self.link(self.0.durability(deadline))
    }

    fn clock(&self, deadline: Instant) -> StoreFuture<'_, Option<SystemTime>> {
        self.link(self.0.clock(deadline))
    }
}
