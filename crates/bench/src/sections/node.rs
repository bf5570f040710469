//! What an ID costs in Node, beside the packages that Node programs use.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use nivid_testbed::tools::repository;

use super::Section;
use crate::process::{output_of, scratch};
use crate::report::{Figure, Report, Target};

pub const SECTION: Section = Section {
    name: "node",
    about: "time per ID in Node",
    run,
    child: None,
};

fn run(report: &mut Report) -> Result<()> {
    output_of(Command::new(repository("scripts/package")).args(["--for-bench", "node"]))?;
    let (source, directory) = (repository("bindings/node/bench"), scratch()?);
    let place = directory.path();
    fs::copy(source.join("package.json"), place.join("package.json"))?;
    let install = ["install", "--ignore-scripts", "--no-audit", "--no-fund"];
    output_of(Command::new("npm").args(install).current_dir(place))?;

    let mut race = Command::new("node");
    race.env("NODE_PATH", place.join("node_modules"));
    let printed = output_of(race.arg(source.join("race.js")).current_dir(place))?;
    let time_of = |contestant: &str| {
        let mut lines = printed.lines().filter_map(|line| line.split_once(' '));
        let time = lines.find(|it| it.0 == contestant);
        (time.and_then(|it| it.1.parse().ok())).with_context(|| format!("Node printed {printed:?}"))
    };
    let peer = |contestant, name| time_of(contestant).map(|value| [Figure { name, value }]);

    let (ours, peers) = (time_of("bigint")?, peer("sapphire", "@sapphire/snowflake")?);
    report.versus("Snowflake, bigint", "ns", ours, &peers, Target::AtMost(0.6));
    report.context("  as a string", "ns", time_of("text")?);
    report.context("  awaited", "ns", time_of("awaited")?);
    let (ours, peers) = (time_of("uuid")?, peer("uuidv7", "uuidv7")?);
    report.versus("UUIDv7 text", "ns", ours, &peers, Target::AtMost(0.3));
    Ok(())
}
