//! How many IDs come a second time after a restart with the clock set back.

use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use nivid::{ClockMode, Node};
use nivid_testbed::FakeClock;

use super::Section;
use crate::report::{Figure, OUR_COLUMN, PEER_COLUMN, Report, Target};
use crate::{peers, process};

pub const SECTION: Section = Section {
    name: "restart",
    about: "IDs repeated after a restart with the clock set back 5 s",
    run,
    child: Some(child),
};

const STEP_SECONDS: u64 = 5;
/// The second run lives through part of the first one's time again.
const FIRST_RUN_MS: u64 = STEP_SECONDS * 1000 + 500;
const SECOND_RUN_MS: u64 = 2000;
/// Within the 256 IDs in 10 ms that Sonyflake allows.
const IDS_PER_MS: usize = 20;

const CRASHED: &str = "Nivid, automatic node, crash";
const PINNED: &str = "Nivid, pinned node, clean exit";

struct Outcome {
    repeated: usize,
    issued: usize,
    first_id_after: Duration,
}

fn run(report: &mut Report) -> Result<()> {
    let set_back = &FakeClock::new(&format!("-{STEP_SECONDS}"));
    let names = [CRASHED, PINNED].into_iter().chain(peers::NAMES);
    let outcomes: Vec<_> = thread::scope(|scope| {
        let start = |name| (name, scope.spawn(move || experiment(name, set_back)));
        let running: Vec<_> = names.map(start).collect();
        let ended = running.into_iter().map(|(name, run)| (name, run.join()));
        ended.collect()
    });
    for (name, outcome) in outcomes {
        let outcome = outcome.expect("an experiment panicked").context(name)?;
        let value = 100.0 * outcome.repeated as f64 / outcome.issued as f64;
        let indent = if peers::NAMES.contains(&name) {
            report.peers("%", &[Figure { name, value }]);
            PEER_COLUMN
        } else {
            report.absolute(name, "%", value, Target::AtMost(0.0));
            OUR_COLUMN
        };
        let (repeated, issued, after) = (outcome.repeated, outcome.issued, outcome.first_id_after);
        report.note(&format!(
            "{:indent$}({repeated} of {issued}; its first ID took {} ms)",
            "",
            after.as_millis()
        ));
    }
    Ok(())
}

fn experiment(name: &str, clock: &FakeClock) -> Result<Outcome> {
    let store = process::scratch()?;
    let run = |run_ms: u64, set_back: u64| -> Result<(Vec<u64>, Duration)> {
        let mut command = process::child(SECTION.name, &[name, &run_ms.to_string()])?;
        if set_back > 0 {
            // The clock never moves, and reading its file for each call would slow the peers.
            command
                .envs(clock.environment())
                .env_remove("FAKETIME_NO_CACHE");
        }
        let output = command.current_dir(&store).spawn()?.wait_with_output()?;
        ensure!(output.status.success(), "a run ended: {}", output.status);
        let text = String::from_utf8(output.stdout)?;
        let numbers: Vec<u64> = text.lines().map(str::parse).collect::<Result<_, _>>()?;
        let [ref ids @ .., first_id_after_us, its_time] = numbers[..] else {
            bail!("a run printed nothing");
        };
        ensure!(
            unix_seconds()? >= its_time + set_back,
            "the clock was not set back"
        );
        Ok((ids.to_vec(), Duration::from_micros(first_id_after_us)))
    };
    let (before, _) = run(FIRST_RUN_MS, 0)?;
    let (after, first_id_after) = run(SECOND_RUN_MS, STEP_SECONDS)?;
    let mut seen: HashSet<u64> = before.into_iter().collect();
    Ok(Outcome {
        repeated: after.iter().filter(|id| !seen.insert(**id)).count(),
        issued: after.len(),
        first_id_after,
    })
}

/// Prints the IDs of one run, then how long the first took, then its idea of the time.
fn child(arguments: &[&str]) -> Result<()> {
    let &[name, run_ms] = arguments else {
        bail!("unknown arguments {arguments:?}");
    };
    let (started, length) = (Instant::now(), Duration::from_millis(run_ms.parse()?));
    let mut next = source(name)?;
    let mut numbers = vec![next()?];
    let first_id_after = started.elapsed();
    while started.elapsed() < first_id_after + length {
        for _ in 0..IDS_PER_MS {
            numbers.push(next()?);
        }
        thread::sleep(Duration::from_millis(1));
    }
    numbers.extend([first_id_after.as_micros() as u64, unix_seconds()?]);
    let lines: Vec<String> = numbers.iter().map(u64::to_string).collect();
    println!("{}", lines.join("\n"));
    if name == CRASHED {
        // Runs no destructor, so nothing is given back.
        std::process::exit(0);
    }
    Ok(())
}

fn source(name: &str) -> Result<peers::Source> {
    let node = match name {
        CRASHED => Node::Auto,
        PINNED => Node::Pinned(peers::NODE.into()),
        peer => return peers::by_name(peer),
    };
    let ids = peers::nivid(peers::builder(ClockMode::Exact).node(node), "store")?;
    Ok(Box::new(move || Ok(ids.next_id()?.as_u64())))
}

fn unix_seconds() -> Result<u64> {
    Ok(SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs())
}
