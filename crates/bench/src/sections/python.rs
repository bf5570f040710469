//! What an ID costs in Python, beside the packages that Python programs use.

use std::process::Command;

use anyhow::{Context, Result};
use nivid_testbed::tools::repository;

use super::Section;
use crate::process::{output_of, scratch};
use crate::report::{Figure, Report, Target};

pub const SECTION: Section = Section {
    name: "python",
    about: "time per ID in Python, with the loop",
    run,
    child: None,
};

/// Each has its group in `race.py`, its label, its peers, and its ratio to the fastest of them.
const RACES: [(&str, &str, &[&str], f64); 4] = [
    (
        "snowflake",
        "Snowflake",
        &["sonyflake-turbo", "snowflake-id"],
        0.6,
    ),
    (
        "uuid7-text",
        "UUIDv7 text",
        &["fastuuidv7", "fastuuid7", "uuid-utils"],
        1.0,
    ),
    (
        "uuid7-object",
        "UUIDv7 as a uuid.UUID",
        &["fastuuid7", "uuid-utils"],
        1.0,
    ),
    (
        "ulid-text",
        "ULID text",
        &["ulid-transform", "python-ulid"],
        1.0,
    ),
];

fn run(report: &mut Report) -> Result<()> {
    output_of(Command::new(repository("scripts/package")).args(["--for-bench", "python"]))?;
    let (source, directory) = (repository("bindings/python/bench"), scratch()?);
    let venv = directory.path().join("venv");
    output_of(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
    let mut pip = Command::new(venv.join("bin/pip"));
    pip.args(["install", "--requirement"]);
    output_of(pip.arg(source.join("requirements.txt")))?;

    let mut race = Command::new(venv.join("bin/python"));
    race.env("PYTHONPATH", repository("target/python/release"));
    let printed = output_of(race.arg(source.join("race.py")).current_dir(&directory))?;
    let time_of = |group: &str, name: &str| {
        let start = format!("{group}\t{name}\t");
        let time = printed.lines().find_map(|line| line.strip_prefix(&start));
        (time.and_then(|it| it.parse().ok())).with_context(|| format!("Python printed {printed:?}"))
    };
    for (group, what, peers, ratio) in RACES {
        let peer = |&name| time_of(group, name).map(|value| Figure { name, value });
        let peers = peers.iter().map(peer).collect::<Result<Vec<_>>>()?;
        let ours = time_of(group, "nivid")?;
        report.versus(what, "ns", ours, &peers, Target::AtMost(ratio));
    }
    report.context("Snowflake with a key", "ns", time_of("keyed", "nivid")?);
    Ok(())
}
