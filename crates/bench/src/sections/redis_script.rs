//! What the ID script costs Redis, by Redis's own account of its CPU time.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nivid_testbed::Redis;

use super::Section;
use crate::process;
use crate::report::{Figure, Report, Target, median};

pub const SECTION: Section = Section {
    name: "script",
    about: "Redis's CPU time per unpipelined call of the ID script",
    run,
    child: None,
};

const BARE: &str =
    "local t = redis.call('TIME') return { t[1], t[2], redis.call('INCR', KEYS[1]) }";
const CALLS: u32 = 20_000;
const ROUNDS: usize = 7;

fn run(report: &mut Report) -> Result<()> {
    let directory = process::scratch()?;
    let mut print = process::nivid(&directory)?;
    let printed = print
        .args(["redis-script", "--stride", "3", "--offset", "0"])
        .output()?;
    ensure!(printed.status.success(), "nivid ended: {}", printed.status);

    let redis = Redis::start(&[]);
    let ours = redis.cli(&["SCRIPT", "LOAD", &String::from_utf8(printed.stdout)?]);
    let bare = redis.cli(&["SCRIPT", "LOAD", BARE]);
    for (what, clients, key) in [
        ("1 client, one shard", "1", "7"),
        ("1 client, random shards", "1", "__rand_int__"),
        ("50 clients, one shard", "50", "7"),
        ("50 clients, random shards", "50", "__rand_int__"),
    ] {
        let (mut our_times, mut bare_times) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            our_times.push(micros_per_call(&redis, clients, &[&ours, "2", "tag", key])?);
            bare_times.push(micros_per_call(&redis, clients, &[&bare, "1", "count"])?);
        }
        let peer = Figure {
            name: "TIME and INCR",
            value: median(&mut bare_times),
        };
        report.versus(
            what,
            "µs",
            median(&mut our_times),
            &[peer],
            Target::AtMost(2.0),
        );
    }
    Ok(())
}

/// `redis-benchmark` fails on an error reply, so a refusal cannot pass for a cheap call.
fn micros_per_call(redis: &Redis, clients: &str, words: &[&str]) -> Result<f64> {
    let before = cpu_seconds(redis)?;
    let status = Command::new("redis-benchmark")
        .args(["-h", "127.0.0.1", "-p", &redis.port.to_string()])
        .args([
            "-c",
            clients,
            "-n",
            &CALLS.to_string(),
            "-r",
            "4096",
            "-q",
            "EVALSHA",
        ])
        .args(words)
        .stdout(Stdio::null())
        .status()
        .context("cannot run redis-benchmark; scripts/test installs it")?;
    ensure!(status.success(), "redis-benchmark ended: {status}");
    Ok((cpu_seconds(redis)? - before) * 1e6 / f64::from(CALLS))
}

fn cpu_seconds(redis: &Redis) -> Result<f64> {
    let info = redis.cli(&["INFO", "cpu"]);
    let seconds = |name| -> Result<f64> {
        let value = info.lines().find_map(|line| line.strip_prefix(name));
        Ok(value
            .with_context(|| format!("INFO has no {name}"))?
            .parse()?)
    };
    Ok(seconds("used_cpu_user:")? + seconds("used_cpu_sys:")?)
}
