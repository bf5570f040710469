//! What an ID costs in the JVM, by JMH, beside the libraries that Java programs use.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use nivid_testbed::java::class_path;
use nivid_testbed::tools::repository;

use super::Section;
use crate::process::{output_of, scratch};
use crate::report::{Figure, Report, Target, median};

pub const SECTION: Section = Section {
    name: "java",
    about: "time per ID in the JVM, by JMH",
    run,
    child: None,
};

/// Each round gives every contestant a new JVM, in turn, so that noise falls on all alike.
const ROUNDS: usize = 3;
/// The smallest object has 16 bytes. This leaves room for a class that loads, and a rare wait.
const NO_ALLOCATION: Target = Target::Under(0.01);

type Peers = &'static [(&'static str, &'static str)];

/// Each has its method's name, and its own.
const SNOWFLAKES: Peers = &[
    ("cosId", "CosId"),
    ("hutool", "Hutool"),
    // It reads a time that a thread of its own keeps, as `clock = "ticker"` does.
    ("myBatisPlus", "MyBatis-Plus"),
    ("yitter", "yitter"),
];
const COUNTERS: Peers = &[("cosId", "CosId's chain")];
const UUIDS: Peers = &[
    ("javaUuidGenerator", "java-uuid-generator"),
    ("uuidCreator", "uuid-creator"),
    ("uuidCreatorFast", "uuid-creator, fast"),
];

fn run(report: &mut Report) -> Result<()> {
    output_of(Command::new(repository("scripts/package")).args(["--for-bench", "java"]))?;
    for (what, class, threads, peers, ratio) in [
        ("Snowflake, 1 thread", "Snowflakes", 1, SNOWFLAKES, 0.6),
        ("Snowflake, 2 threads", "Snowflakes", 2, SNOWFLAKES, 0.6),
        ("counter", "Counters", 1, COUNTERS, 1.2),
        ("UUIDv7", "Uuids", 1, UUIDS, 0.7),
    ] {
        let laps = race(class, threads)?;
        let time_of = |method: &str| {
            let own = laps.iter().filter(|lap| lap.0 == method);
            let mut times: Vec<f64> = own.map(|lap| lap.1).collect();
            ensure!(times.len() == ROUNDS, "JMH did not run {class}.{method}");
            Ok(median(&mut times))
        };
        let peer = |&(method, name)| time_of(method).map(|value| Figure { name, value });
        let peers = peers.iter().map(peer).collect::<Result<Vec<_>>>()?;
        let target = Target::AtMost(ratio);
        report.versus(what, "ns", time_of("nivid")?, &peers, target);
        if class == "Snowflakes" {
            let what = format!("{what}, ticker");
            report.versus(&what, "ns", time_of("nividTicker")?, &peers, target);
        }
    }
    let bytes = program(&["nivid.bench.Allocation"])?.trim().parse()?;
    report.absolute("allocated for each Snowflake", "B", bytes, NO_ALLOCATION);
    Ok(())
}

/// Each run's method, and its nanoseconds an ID.
fn race(class: &str, threads: usize) -> Result<Vec<(String, f64)>> {
    let mut laps = Vec::new();
    for _ in 0..ROUNDS {
        for line in program(&["nivid.bench.Race", class, &threads.to_string()])?.lines() {
            let lap = line.split_once(' ');
            let lap = lap.and_then(|(method, time)| Some((method.to_owned(), time.parse().ok()?)));
            laps.push(lap.with_context(|| format!("JMH printed {line:?}"))?);
        }
    }
    Ok(laps)
}

/// Not on the tests' JVM, whose options hold the compiler back. JMH would hand those down.
fn program(arguments: &[&str]) -> Result<String> {
    let (mut java, directory) = (Command::new("java"), scratch()?);
    java.args(["-cp", &class_path("bench")]).args(arguments);
    output_of(java.current_dir(&directory))
}
