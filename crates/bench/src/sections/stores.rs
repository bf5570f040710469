//! What the network stores cost: nothing for each ID, and little for each generator.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_lite::future::block_on;
use futures_util::future::join_all;
use nivid::{ClockMode, Counter, MemoryStore, Snowflake, Store};
use nivid_testbed::{Daemon, Etcd, MariaDb, Postgres, Proxy, Redis, ZooKeeper};

use super::Section;
use crate::bursts::{Contestant, race};
use crate::report::{Report, Target};
use crate::{peers, process};

pub const SECTION: Section = Section {
    name: "stores",
    about: "time per Snowflake ID on each store, up and down; opening 1,000 counters",
    run,
    child: Some(open_counters),
};

/// Each race is long enough for a renewal to fall due, and ends before the range does.
const LEASE: Duration = Duration::from_secs(10);
const COUNTERS: usize = 1_000;
const ORDERS: [&str; 2] = ["in turn", "at once"];

fn run(report: &mut Report) -> Result<()> {
    macro_rules! measure {
        ($name:literal, $start:expr) => {{
            let mut server = $start;
            compare(report, $name, &server.url(), &mut server.daemon)?;
        }};
    }
    measure!("PostgreSQL", Postgres::start());
    measure!("MariaDB", MariaDb::start());
    measure!("Redis", Redis::durable(&[]));
    measure!("etcd", Etcd::start());
    measure!("ZooKeeper", ZooKeeper::start());

    for order in ORDERS {
        let server = Postgres::start();
        nivid::admin::init(nivid_stores::open(&server.url())?)?;
        let proxy = Proxy::start(&server.port);
        let url =
            (server.url()).replace(&format!(":{}/", server.port), &format!(":{}/", proxy.port));
        let child = process::child(SECTION.name, &[&url, order])?.spawn()?;
        let [seconds, threads] = process::numbers_from(child)?;
        let connections = proxy.traffic().peak_connections as f64;
        let what = format!("1,000 counters, opened {order}");
        report.absolute(&what, "s", seconds, Target::AtMost(30.0));
        report.absolute("  most connections", "", connections, Target::AtMost(4.0));
        report.absolute("  threads added", "", threads, Target::AtMost(8.0));
    }
    Ok(())
}

fn compare(report: &mut Report, name: &str, url: &str, daemon: &mut Daemon) -> Result<()> {
    nivid::admin::init(nivid_stores::open(url)?)?;
    let open = |store: Arc<dyn Store>| peers::builder(ClockMode::Exact).lease(LEASE).open(store);
    let (remote, memory) = (
        open(nivid_stores::open(url)?)?,
        open(Arc::new(MemoryStore::new()))?,
    );
    let contestants = [next_id("nivid", &remote), next_id("memory", &memory)];
    let mut measure = |state: &str| -> Result<()> {
        let times = race(1, &contestants)?;
        let what = format!("next_id, {name} {state}");
        report.versus(
            &what,
            "ns",
            times[0].value,
            &times[1..],
            Target::AtMost(1.1),
        );
        Ok(())
    };
    measure("up")?;
    daemon.kill();
    measure("down")?;
    ensure!(
        remote.health().trouble.is_some(),
        "no renewal failed while {name} was down"
    );
    Ok(())
}

fn next_id<'a>(name: &'static str, ids: &'a Snowflake) -> Contestant<'a> {
    Contestant::single(name, move || ids.next_id().expect("an ID"))
}

/// Prints the seconds until every counter has issued, and how many threads that added.
fn open_counters(arguments: &[&str]) -> Result<()> {
    let threads = || std::fs::read_dir("/proc/self/task").map(Iterator::count);
    let (began, threads_before) = (Instant::now(), threads()?);
    let store = nivid_stores::open(arguments[0])?;
    let open_and_issue = async |nth| -> Result<Counter> {
        let settings = Counter::builder(format!("table-{nth}"));
        let counter = settings.open_async(Arc::clone(&store)).await?;
        let first = counter.next_async().await?;
        ensure!(first.as_u64() == 1, "a counter did not start at 1");
        Ok(counter)
    };
    let openings = (0..COUNTERS).map(open_and_issue);
    let counters = match arguments[1] == ORDERS[0] {
        true => openings.map(block_on).collect(),
        false => block_on(join_all(openings)),
    };
    let _counters = counters.into_iter().collect::<Result<Vec<_>>>()?;
    println!(
        "{} {}",
        began.elapsed().as_secs_f64(),
        threads()? - threads_before
    );
    Ok(())
}
