//! `nivid audit` beside `sort | uniq -d`, and its memory.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};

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
/// Set it to audit ten times as many too, which takes 2 GB each of disk and memory.
const LARGE: &str = "NIVID_BENCH_LARGE";
/// In September 2026, in the `snowflake` layout.
const FIRST_TICK: u64 = 501_000_000_000;

fn run(report: &mut Report) -> Result<()> {
    let directory = process::scratch()?;
    let path = directory.path().join("ids.txt");
    let mut compare = |order: &str, window, limit| -> Result<f64> {
        write_ids(&path, IDS, window)?;
        let (seconds, bytes) = audit(&path, IDS)?;
        let peer_times = (0..RUNS).map(|_| sort_and_uniq(&path));
        let peer = Figure {
            name: "sort | uniq -d",
            value: median(&mut peer_times.collect::<Result<Vec<_>>>()?),
        };
        report.versus(order, "s", seconds, &[peer], Target::AtMost(limit));
        report.absolute(
            &format!("{order}: memory an ID"),
            "B",
            bytes,
            Target::AtMost(20.0),
        );
        Ok(seconds)
    };
    compare("nearly sorted", 16, 0.5)?;
    let shuffled = compare("shuffled", IDS, 0.3)?;

    if std::env::var_os(LARGE).is_none() {
        report.note(&format!("{LARGE}=1 adds a hundred million"));
        return Ok(());
    }
    write_ids(&path, IDS * 10, IDS * 10)?;
    let (seconds, bytes) = audit(&path, IDS * 10)?;
    let tenth = Figure {
        name: "ten million",
        value: shuffled,
    };
    report.versus(
        "a hundred million",
        "s",
        seconds,
        &[tenth],
        Target::AtMost(12.0),
    );
    report.absolute(
        "a hundred million: memory an ID",
        "B",
        bytes,
        Target::AtMost(20.0),
    );
    Ok(())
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
    let mut file = BufWriter::with_capacity(1 << 20, File::create(path)?);
    ids.iter().try_for_each(|id| writeln!(file, "{id}"))?;
    // So that writing it back does not fall into the timed runs.
    Ok(file.into_inner()?.sync_all()?)
}

/// The median time, and the most bytes an ID.
fn audit(path: &Path, count: u64) -> Result<(f64, f64)> {
    let (mut times, mut peak) = (Vec::new(), 0.0_f64);
    for _ in 0..RUNS {
        let arguments = [&*path.to_string_lossy(), &count.to_string()];
        let child = process::child(SECTION.name, &arguments)?.spawn()?;
        let [seconds, bytes] = process::numbers_from(child)?;
        times.push(seconds);
        peak = peak.max(bytes);
    }
    Ok((median(&mut times), peak / count as f64))
}

/// The kernel keeps one peak for all of a process's children, so each run has its own parent.
fn audit_once(arguments: &[&str]) -> Result<()> {
    let (path, count) = (arguments[0], arguments[1].parse::<u64>()?);
    let directory = process::scratch()?;
    let began = Instant::now();
    let output = process::nivid(&directory)?
        .args(["audit", "--json", path])
        .output()?;
    let seconds = began.elapsed().as_secs_f64();
    let counts = format!(r#"{{"count":{count},"distinct":{},"#, count - REPEATS);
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
