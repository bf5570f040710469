//! What `INCR` costs the server, beside Redis without persistence.

use std::process::Command;

use anyhow::Result;
use nivid_testbed::{Port, Redis};

use super::Section;
use crate::pinned::{self, Core, Nivid};
use crate::report::{Figure, Report, Target};

pub const SECTION: Section = Section {
    name: "serve-resp",
    about: "the server's CPU time per INCR from redis-benchmark",
    run,
    child: None,
};

const ROUNDS: usize = 21;
/// redis-benchmark does not name itself, so `INCR` would refuse it a Snowflake.
pub(super) const SETTINGS: &str = "[server]\nresp_exact_integers = true";

fn run(report: &mut Report) -> Result<()> {
    let nivid = Nivid::start(SETTINGS)?;
    let redis = Core::Server.run(|| Ok(Redis::start(&[])))?;
    let servers = [(&nivid.daemon, &nivid.resp), (&redis.daemon, &redis.port)];
    // Each count is a whole number of pipelines for each of the 50 clients.
    for (generator, pipeline, requests, most) in [
        ("snowflake", 1, 50_000, 1.0),
        ("snowflake", 128, 960_000, 0.6),
        ("counter", 128, 960_000, 0.45),
    ] {
        let load = |port: &Port| incr(port, generator, pipeline, requests);
        let [ours, value] = pinned::micros_per_request(servers, ROUNDS, load)?;
        let (what, name) = (format!("{generator}, pipeline {pipeline}"), "Redis");
        let target = Target::AtMost(most);
        report.versus(&what, "µs", ours, &[Figure { name, value }], target);
    }
    Ok(())
}

/// `redis-benchmark` fails on an error reply, so a refusal cannot pass for a cheap call.
pub(super) fn incr(port: &Port, generator: &str, pipeline: u32, requests: u64) -> Result<u64> {
    let mut tool = Command::new("redis-benchmark");
    tool.args(["-h", "127.0.0.1", "-p", &port.to_string(), "-c", "50", "-q"])
        .args(["-P", &pipeline.to_string(), "-n", &requests.to_string()])
        .args(["INCR", generator]);
    pinned::load(&mut tool, "redis-tools").map(|_| requests)
}
