//! What clients that ask for large batches cost each other, and a client that asks for one ID.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Section;
use crate::pinned::{Core, Nivid};
use crate::report::{Report, Target, median};
use crate::web::Client;

pub const SECTION: Section = Section {
    name: "serve-fairness",
    about: "one ID beside bulk clients over HTTP, the server on one core",
    run,
    child: None,
};

const SETTINGS: &str = r#"
[generators.orders]
layout = "twitter"
[generators.small]
layout = "js"
[generators.coupons]
kind = "serial"
template = "{random:12}"
"#;
const BATCH: usize = 100_000;
const PATIENCE: Duration = Duration::from_mins(1);
const SAMPLE_TIME: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(1);
const RETRY_TIME: Duration = Duration::from_secs(15);
/// What the layout `js` gives in a second.
const JS_RATE: f64 = 128_000.0;

fn run(report: &mut Report) -> Result<()> {
    let server = Nivid::start(SETTINGS)?;
    for (what, clients, bulk, single) in [
        ("beside 16 {random} clients", 16, "coupons", "orders"),
        ("beside 16 uuid7 clients", 16, "uuid7", "orders"),
        ("behind 6 js batches", 6, "small", "small"),
    ] {
        let mut millis = Core::Load.run(|| latencies(&server, clients, bulk, single))?;
        report.context(&format!("{what}: median"), "ms", median(&mut millis));
        let p99 = millis[millis.len() * 99 / 100];
        report.absolute(&format!("{what}: p99"), "ms", p99, Target::Under(5.0));
    }
    // Six batches take 4.7 s in all, so with less patience some clients must give up.
    for (seconds, least) in [(5, 90.0), (3, 40.0)] {
        let percent =
            Core::Load.run(|| delivered_percent(&server, Duration::from_secs(seconds)))?;
        let what = format!("6 retry after {seconds} s: of js's rate");
        report.absolute(&what, "%", percent, Target::AtLeast(least));
    }
    Ok(())
}

/// Of single IDs of `single`, while `clients` ask for batches of `bulk`. In milliseconds.
fn latencies(server: &Nivid, clients: usize, bulk: &str, single: &str) -> Result<Vec<f64>> {
    let is_over = AtomicBool::new(false);
    let load = || -> Result<()> {
        let mut client = Client::connect(&server.http, PATIENCE)?;
        while !is_over.load(Relaxed) {
            client.get(bulk, BATCH)?;
        }
        Ok(())
    };
    let sample = || {
        let mut client = Client::connect(&server.http, PATIENCE)?;
        client.get(single, 1)?;
        let (began, mut millis) = (Instant::now(), Vec::new());
        while began.elapsed() < SAMPLE_TIME {
            thread::sleep(PAUSE);
            let start = Instant::now();
            client.get(single, 1)?;
            millis.push(start.elapsed().as_secs_f64() * 1e3);
        }
        Ok(millis)
    };
    thread::scope(|scope| {
        let loads = Vec::from_iter((0..clients).map(|_| scope.spawn(load)));
        let millis = sample();
        is_over.store(true, Relaxed);
        (loads.into_iter()).try_for_each(|load| load.join().expect("it does not panic"))?;
        millis
    })
}

/// How much of the layout's rate reaches six clients that hang up after `patience`, and ask again.
fn delivered_percent(server: &Nivid, patience: Duration) -> Result<f64> {
    let began = Instant::now();
    let retry = || -> Result<usize> {
        let mut answers = 0;
        while began.elapsed() < RETRY_TIME {
            let outcome = Client::connect(&server.http, patience)?.get("small", BATCH);
            answers += usize::from(outcome.is_ok());
        }
        Ok(answers)
    };
    let answers: Result<usize> = thread::scope(|scope| {
        let clients = [(); 6].map(|()| scope.spawn(retry));
        (clients.into_iter())
            .map(|client| client.join().expect("it does not panic"))
            .sum()
    });
    Ok((answers? * BATCH) as f64 / began.elapsed().as_secs_f64() / JS_RATE * 100.0)
}
