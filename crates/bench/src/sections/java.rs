//! What an ID costs in the JVM, by JMH, beside the libraries that Java programs use.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use nivid_testbed::java::class_path;
use nivid_testbed::tools::repository;

use super::Section;
use crate::process::scratch;
use crate::report::{Figure, Report, Target, median};

pub const SECTION: Section = Section {
    name: "java",
    about: "time per ID in the JVM, by JMH",
    run,
    child: None,
};

/// Each round gives every contestant a new JVM, in turn, so that noise falls on all alike.
const ROUNDS: usize = 3;
/// The smallest object has 16 bytes. JMH's own records come to less than this for each ID.
const NO_ALLOCATION: Target = Target::Under(0.1);

type Peers = &'static [(&'static str, &'static str)];

/// Each has its method's name, and its own.
const SNOWFLAKES: Peers = &[
    ("cosId", "CosId"),
    ("hutool", "Hutool"),
    ("myBatisPlus", "MyBatis-Plus"),
    ("yitter", "yitter"),
];
const COUNTERS: Peers = &[("cosId", "CosId's chain")];
const UUIDS: Peers = &[
    ("javaUuidGenerator", "java-uuid-generator"),
    ("uuidCreator", "uuid-creator"),
    ("uuidCreatorFast", "uuid-creator, fast"),
];

struct Lap {
    method: String,
    nanoseconds: f64,
    bytes: f64,
}

fn run(report: &mut Report) -> Result<()> {
    output_of(Command::new(repository("scripts/package")).arg("--for-bench"))?;
    for (what, class, threads, peers, ratio) in [
        ("Snowflake, 1 thread", "Snowflakes", 1, SNOWFLAKES, 0.6),
        ("Snowflake, 2 threads", "Snowflakes", 2, SNOWFLAKES, 0.6),
        ("counter", "Counters", 1, COUNTERS, 1.2),
        ("UUIDv7", "Uuids", 1, UUIDS, 0.7),
    ] {
        let laps = race(class, threads)?;
        let median_of = |method: &str, figure: fn(&Lap) -> f64| {
            let own = laps.iter().filter(|lap| lap.method == method);
            let mut figures: Vec<f64> = own.map(figure).collect();
            ensure!(figures.len() == ROUNDS, "JMH did not run {class}.{method}");
            Ok(median(&mut figures))
        };
        let time_of = |method| median_of(method, |lap| lap.nanoseconds);
        let peer = |&(method, name)| time_of(method).map(|value| Figure { name, value });
        let peers = peers.iter().map(peer).collect::<Result<Vec<_>>>()?;
        report.versus(what, "ns", time_of("nivid")?, &peers, Target::AtMost(ratio));
        if class == "Snowflakes" {
            let bytes = median_of("nivid", |lap| lap.bytes)?;
            report.absolute("  allocated for each ID", "B", bytes, NO_ALLOCATION);
        }
    }
    Ok(())
}

fn race(class: &str, threads: usize) -> Result<Vec<Lap>> {
    let (directory, mut laps) = (scratch()?, Vec::new());
    for _ in 0..ROUNDS {
        // Not the tests' JVM, whose options hold the compiler back. JMH would hand those down.
        let mut jmh = Command::new("java");
        jmh.args(["-cp", &class_path("bench")]);
        jmh.args(["nivid.bench.Race", class, &threads.to_string()]);
        for line in output_of(jmh.current_dir(&directory))?.lines() {
            laps.push(lap(line).with_context(|| format!("JMH printed {line:?}"))?);
        }
    }
    Ok(laps)
}

fn lap(line: &str) -> Option<Lap> {
    let mut words = line.split(' ');
    Some(Lap {
        method: words.next()?.to_owned(),
        nanoseconds: words.next()?.parse().ok()?,
        bytes: words.next()?.parse().ok()?,
    })
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(output.status.success(), "{command:?}: {stdout}{stderr}");
    Ok(stdout.into_owned())
}
