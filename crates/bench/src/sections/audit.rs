//! `nivid audit` beside `sort | uniq -d`, its memory, and how its time grows.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use nix::sys::resource::{Resource, UsageWho, getrusage, setrlimit};

use super::Section;
use crate::process;
use crate::report::{Figure, Report, Target, median};

pub const SECTION: Section = Section {
    name: "audit",
    about: "ten million IDs, of which ten repeat",
    run,
    child: Some(audit_once),
};

const IDS: u64 = 10_000_000;
const REPEATS: u64 = 10;
const RUNS: usize = 3;
/// Set it to audit ten times as many too, which takes 4 GB of disk.
const LARGE: &str = "NIVID_BENCH_LARGE";
const UUIDS: u64 = 20_000_000;
/// Every audit runs with its address space limited to this.
const CAP_MB: u64 = 300;
/// The default budget, and a tenth of it. With a tenth of the rows, that spills as much of them.
const BUDGET: &str = "160MiB";
const TENTH_BUDGET: &str = "16MiB";
/// In September 2026, in the `snowflake` layout.
const FIRST_TICK: u64 = 501_000_000_000;

fn run(report: &mut Report) -> Result<()> {
    let directory = process::scratch()?;
    let path = directory.path().join("ids.txt");
    let mut compare = |order: &str, window, limit| -> Result<f64> {
        write_ids(&path, IDS, window)?;
        let (seconds, bytes) = audit(&path, IDS, IDS - REPEATS, BUDGET)?;
        let peer_times = (0..RUNS).map(|_| sort_and_uniq(&path));
        let peer = Figure {
            name: "sort | uniq -d",
            value: median(&mut peer_times.collect::<Result<Vec<_>>>()?),
        };
        report.versus(order, "s", seconds, &[peer], Target::AtMost(limit));
        report.absolute(
            &format!("{order}: memory an ID"),
            "B",
            bytes / IDS as f64,
            Target::AtMost(20.0),
        );
        Ok(seconds)
    };
    compare("nearly sorted", 16, 0.5)?;
    let shuffled = compare("shuffled", IDS, 0.3)?;

    write_lines(&path, (0..UUIDS).map(|n| uuid(n % (UUIDS - REPEATS))))?;
    let (seconds, bytes) = audit(&path, UUIDS, UUIDS - REPEATS, BUDGET)?;
    report.context("twenty million UUIDs", "s", seconds);
    let under_the_cap = || Target::Under(CAP_MB as f64);
    report.absolute(
        "twenty million UUIDs: memory",
        "MB",
        bytes / 1e6,
        under_the_cap(),
    );

    let is_large = std::env::var_os(LARGE).is_some();
    let rows = if is_large { IDS * 10 } else { IDS };
    let one_id = |rows, budget| {
        write_lines(&path, (0..rows).map(|_| FIRST_TICK << 22))?;
        audit(&path, rows, 1, budget)
    };
    let (all, tenth) = (one_id(rows, BUDGET)?, one_id(rows / 10, TENTH_BUDGET)?);
    tenfold(report, "one ID in every row", all.0, tenth.0);
    let many_ids = |rows, budget| {
        write_ids(&path, rows, rows)?;
        audit(&path, rows, rows - REPEATS, budget)
    };
    let (tenth, _) = many_ids(rows / 10, TENTH_BUDGET)?;
    if !is_large {
        tenfold(report, "ten million", shuffled, tenth);
        report.note(&format!("{LARGE}=1 adds a hundred million"));
        return Ok(());
    }
    let (seconds, bytes) = many_ids(rows, BUDGET)?;
    tenfold(report, "a hundred million", seconds, tenth);
    tenfold(report, "the same, to rows in memory", seconds, shuffled);
    report.absolute(
        "a hundred million: memory",
        "MB",
        bytes / 1e6,
        under_the_cap(),
    );
    Ok(())
}

fn tenfold(report: &mut Report, what: &str, seconds: f64, tenth: f64) {
    let tenth = Figure {
        name: "a tenth of the rows",
        value: tenth,
    };
    report.versus(what, "s", seconds, &[tenth], Target::AtMost(12.0));
}

/// A UUID of version 4 that looks random, and differs for each `n`.
fn uuid(n: u64) -> String {
    let high = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (a, b, c) = (high >> 32, high >> 16 & 0xffff, high & 0xfff);
    format!("{a:08x}-{b:04x}-4{c:03x}-8000-{n:012x}")
}

/// Writes the IDs of 16 nodes, shuffled within each `window` of rows.
fn write_ids(path: &Path, count: u64, window: u64) -> Result<()> {
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (((state >> 32) * limit as u64) >> 32) as usize
    };
    let nth = |n: u64| (FIRST_TICK + n / 3) << 22 | (below(16) as u64) << 12 | (n % 3);
    let mut ids: Vec<u64> = (0..count).map(nth).collect();
    for at in (0..ids.len()).step_by((count / REPEATS) as usize) {
        ids[at + 1] = ids[at];
    }
    for rows in ids.chunks_mut(window as usize) {
        for at in 1..rows.len() {
            rows.swap(at, below(at + 1));
        }
    }
    write_lines(path, ids.iter())
}

fn write_lines(path: &Path, mut ids: impl Iterator<Item: Display>) -> Result<()> {
    let mut file = BufWriter::with_capacity(1 << 20, File::create(path)?);
    ids.try_for_each(|id| writeln!(file, "{id}"))?;
    // So that writing it back does not fall into the timed runs.
    Ok(file.into_inner()?.sync_all()?)
}

/// The median time, and the most resident bytes.
fn audit(path: &Path, count: u64, distinct: u64, budget: &str) -> Result<(f64, f64)> {
    let (mut times, mut peak) = (Vec::new(), 0.0_f64);
    for _ in 0..RUNS {
        let arguments = [
            &*path.to_string_lossy(),
            &count.to_string(),
            &distinct.to_string(),
            budget,
        ];
        let child = process::child(SECTION.name, &arguments)?.spawn()?;
        let [seconds, bytes] = process::numbers_from(child)?;
        times.push(seconds);
        peak = peak.max(bytes);
    }
    Ok((median(&mut times), peak))
}

/// The kernel keeps one peak for all of a process's children, so each run has its own parent.
fn audit_once(arguments: &[&str]) -> Result<()> {
    let (path, count, distinct) = (arguments[0], arguments[1], arguments[2]);
    // The command inherits the limit.
    setrlimit(Resource::RLIMIT_AS, CAP_MB * 1_000_000, CAP_MB * 1_000_000)?;
    let directory = process::scratch()?;
    let began = Instant::now();
    let output = process::nivid(&directory)?
        .args(["audit", "--json", path, "--memory", arguments[3]])
        .env("TMPDIR", directory.path())
        .output()?;
    let seconds = began.elapsed().as_secs_f64();
    let counts = format!(r#"{{"count":{count},"distinct":{distinct},"#);
    let is_right = output.status.code() == Some(1) && output.stdout.starts_with(counts.as_bytes());
    ensure!(is_right, "nivid audit gave {output:?}");
    let peak_kib = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss();
    println!("{seconds} {}", peak_kib * 1024);
    Ok(())
}

fn sort_and_uniq(path: &Path) -> Result<f64> {
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"sort "$0" | uniq -d"#])
        .arg(path)
        .env("LC_ALL", "C");
    let began = Instant::now();
    let output = command.output()?;
    let seconds = began.elapsed().as_secs_f64();
    let found = String::from_utf8_lossy(&output.stdout).lines().count() as u64;
    ensure!(found == REPEATS, "sort | uniq -d gave {output:?}");
    Ok(seconds)
}
