//! How many numbers of a serial are used up and never issued.

use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nivid::{FileStore, Serial, SerialBuilder, Template};
use tempfile::TempDir;

use super::Section;
use crate::process;
use crate::report::{Report, Target};

pub const SECTION: Section = Section {
    name: "waste",
    about: "numbers lost to overlapping runs of nivid gen, and to a crash",
    run,
    child: Some(crash),
};

const TEMPLATE: &str = "{seq:6}";
const RUNS: usize = 1_000;
const AT_A_TIME: usize = 25;
const BEFORE_THE_CRASH: u64 = 100;
/// A block that was being fetched has reached the store by then.
const SETTLE: Duration = Duration::from_millis(500);

fn run(report: &mut Report) -> Result<()> {
    let directory = process::scratch()?;
    let store = process::new_store(directory.path().join("store"))?;
    let settings = format!("[generators.orders]\nkind = \"serial\"\ntemplate = {TEMPLATE:?}\n");
    std::fs::write(directory.path().join("nivid.toml"), settings)?;
    thread::scope(|scope| {
        let in_turn = || (0..RUNS / AT_A_TIME).try_for_each(|_| generate_one(&directory));
        let running: Vec<_> = (0..AT_A_TIME).map(|_| scope.spawn(in_turn)).collect();
        (running.into_iter()).try_for_each(|runs| runs.join().expect("a run panicked"))
    })?;
    report.absolute(
        "1,000 runs of gen, 25 at a time, use",
        "numbers",
        used_up(store)? as f64,
        Target::AtMost(1_100.0),
    );

    let directory = process::scratch()?;
    let store = process::new_store(&directory)?;
    let path = directory.path().to_str().context("a path is not UTF-8")?;
    let [] = process::numbers_from(process::child(SECTION.name, &[path])?.spawn()?)?;
    report.absolute(
        "a crash after 100 serials skips",
        "numbers",
        (used_up(store)? - BEFORE_THE_CRASH) as f64,
        Target::AtMost(100.0),
    );
    Ok(())
}

fn orders() -> Result<SerialBuilder> {
    Ok(Serial::builder("orders", Template::parse(TEMPLATE, None)?))
}

fn generate_one(directory: &TempDir) -> Result<()> {
    let mut command = process::nivid(directory)?;
    let output = command.args(["gen", "orders"]).output()?;
    ensure!(output.status.success(), "nivid gen gave {output:?}");
    Ok(())
}

/// How many numbers lie below the one that a new process gets.
fn used_up(store: FileStore) -> Result<u64> {
    Ok(orders()?.open(store)?.next_id()?.parse::<u64>()? - 1)
}

fn crash(arguments: &[&str]) -> Result<()> {
    let serial = orders()?.open(FileStore::open(arguments[0])?)?;
    for _ in 0..BEFORE_THE_CRASH {
        serial.next_id()?;
    }
    thread::sleep(SETTLE);
    // No destructor runs, so nothing is given back.
    std::process::exit(0)
}
