//! What thousands of generators, and years of a serial's periods, cost a server and the commands.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use nivid_testbed::{Daemon, Port, Redis, Signal};
use tempfile::TempDir;

use super::Section;
use crate::pinned::{cpu_seconds, resident_megabytes};
use crate::process;
use crate::report::{Figure, Report, Target, median};

pub const SECTION: Section = Section {
    name: "scale",
    about: "servers with thousands of generators, and commands beside years of periods",
    run,
    child: None,
};

const COUNTERS: usize = 10_000;
const IDLE_SNOWFLAKES: usize = 500;
/// Leases have grown to their full length by then.
const SETTLE: Duration = Duration::from_secs(60);
const WATCH: Duration = Duration::from_secs(60);
const DAILY_SERIALS: usize = 100;
const DAILY: &str = "kind = 'serial'\ntemplate = 'N#-{date:%Y%m%d}-{seq:6}'\nzone = 'UTC'";
const RUNS: usize = 9;

fn run(report: &mut Report) -> Result<()> {
    status_of_one_pool(report)?;
    short_random_serials(report)?;
    for on_redis in [false, true] {
        past_periods(report, on_redis)?;
        many_counters(report, on_redis)?;
    }
    idle_snowflakes(report)
}

fn status_of_one_pool(report: &mut Report) -> Result<()> {
    let site = Site::new(false, &tables(1_000, ""))?;
    let _server = site.serve()?;
    let (status, seconds) = timed(|| site.run(&["status", "--json"]))?;
    let megabytes = status.len() as f64 / 1e6;
    let what = "status, 1,000 Snowflakes in one pool";
    report.absolute(what, "MB", megabytes, Target::Under(1.0));
    report.context("  time", "ms", seconds * 1e3);
    Ok(())
}

fn short_random_serials(report: &mut Report) -> Result<()> {
    let keys = "kind = 'serial'\ntemplate = 'N#-{date:%Y%m%d}-{random:5}'\nzone = 'UTC'";
    let site = Site::new(false, &tables(1_000, keys))?;
    let server = site.serve()?;
    for _ in 0..3 {
        site.call_each(1_000)?;
    }
    let (what, megabytes) = (
        "1,000 {random:5} serials, used",
        resident_megabytes(&server)?,
    );
    report.absolute(what, "MB", megabytes, Target::Under(100.0));
    Ok(())
}

fn past_periods(report: &mut Report, on_redis: bool) -> Result<()> {
    let others = "[generators.events]\n[generators.users]\nkind = 'counter'\n";
    let settings = tables(DAILY_SERIALS, DAILY) + others;
    let [new, old] = [
        Site::new(on_redis, &settings)?,
        Site::new(on_redis, &settings)?,
    ];
    for site in [&new, &old] {
        let server = site.serve()?;
        site.call_each(DAILY_SERIALS)?;
        stop(server)?;
    }
    old.add_three_years()?;
    report.note(&format!(
        "{}, 100 daily serials with 3 years of periods:",
        old.place()
    ));
    let commands: [&[&str]; 6] = [
        &["status"],
        &["gen", "events"],
        &["gen", "g0"],
        &["raise", "users", "--above", "1"],
        &["recover"],
        &["forget", "users", "--yes"],
    ];
    for command in commands {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..RUNS {
            for (site, times) in [&old, &new].into_iter().zip(&mut times) {
                times.push(timed(|| site.run(command))?.1 * 1e3);
            }
        }
        let [ours, value] = times.map(|mut times| median(&mut times));
        let (what, name) = (format!("  {}", command.join(" ")), "no periods");
        report.versus(
            &what,
            "ms",
            ours,
            &[Figure { name, value }],
            Target::AtMost(1.5),
        );
    }
    Ok(())
}

fn many_counters(report: &mut Report, on_redis: bool) -> Result<()> {
    let site = Site::new(on_redis, &tables(COUNTERS, "kind = 'counter'"))?;
    report.note(&format!("{}, 10,000 counters:", site.place()));
    for (calls, when) in [(1, "first"), (2, "second")] {
        let (server, start) = timed(|| site.serve())?;
        report.context(&format!("  {when} start"), "s", start);
        site.call_each(COUNTERS)?;
        report.context("  stop", "s", timed(|| stop(server))?.1);
        let next = format!("\"next\":\"{}\"", calls + 1);
        let gaps = COUNTERS - site.run(&["status", "--json"])?.matches(&next).count();
        report.absolute(
            "  blocks not given back",
            "",
            gaps as f64,
            Target::AtMost(0.0),
        );
    }
    Ok(())
}

fn idle_snowflakes(report: &mut Report) -> Result<()> {
    let settings = tables(IDLE_SNOWFLAKES, "");
    let sites = [Site::new(false, &settings)?, Site::new(true, &settings)?];
    let servers = [sites[0].serve()?, sites[1].serve()?];
    sleep(SETTLE);
    let before = [cpu_seconds(&servers[0])?, cpu_seconds(&servers[1])?];
    sleep(WATCH);
    for ((site, server), before) in sites.iter().zip(&servers).zip(before) {
        let percent = (cpu_seconds(server)? - before) / WATCH.as_secs_f64() * 100.0;
        let what = format!("{}, 500 idle Snowflakes", site.place());
        report.absolute(&what, "% CPU", percent, Target::Under(5.0));
    }
    servers.into_iter().try_for_each(stop)
}

/// Tables for `g0`, `g1` and so on. A `#` in `keys` stands for the number.
fn tables(count: usize, keys: &str) -> String {
    let table = |nth| {
        let keys = keys.replace('#', &format!("{nth:04}"));
        format!("[generators.g{nth}]\n{keys}\n")
    };
    (0..count).map(table).collect()
}

/// The result, and the seconds that it took.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let began = Instant::now();
    Ok((work()?, began.elapsed().as_secs_f64()))
}

/// Fails unless the server exits with 0, and never had to warn.
fn stop(mut server: Daemon) -> Result<()> {
    let (status, log) = (server.exit_on(Signal::SIGTERM), server.log());
    let trouble = (log.lines()).find(|line| line.contains("WARN") || line.contains("ERROR"));
    let is_clean = status.is_some_and(|status| status.success()) && trouble.is_none();
    ensure!(is_clean, "the server ended with {status:?}: {trouble:?}");
    Ok(())
}

/// Settings, and an initialised store of their own.
struct Site {
    directory: TempDir,
    redis: Option<Redis>,
    http: Port,
    grpc: Port,
    resp: Port,
}

impl Site {
    fn new(on_redis: bool, settings: &str) -> Result<Self> {
        let site = Self {
            directory: process::scratch()?,
            redis: on_redis.then(|| Redis::durable(&[])),
            http: Port::free(),
            grpc: Port::free(),
            resp: Port::free(),
        };
        fs::write(site.directory.path().join("nivid.toml"), settings)?;
        site.run(&["init"])?;
        Ok(site)
    }

    fn place(&self) -> &'static str {
        self.redis.as_ref().map_or("directory", |_| "Redis")
    }

    fn command(&self) -> Result<Command> {
        match &self.redis {
            Some(redis) => process::nivid_on(&self.directory, &redis.url()),
            None => process::nivid(&self.directory),
        }
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command()?.args(arguments).output()?;
        let error = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{arguments:?} failed: {error}");
        Ok(String::from_utf8(output.stdout)?)
    }

    fn serve(&self) -> Result<Daemon> {
        let mut command = self.command()?;
        command.arg("serve");
        for (flag, port) in [
            ("--http", &self.http),
            ("--grpc", &self.grpc),
            ("--resp", &self.resp),
        ] {
            command.args([flag, &format!("127.0.0.1:{port}")]);
        }
        let log = self.directory.path().join("log");
        fs::write(&log, "")?;
        let mut server = Daemon::new(command, &log.clone(), move || {
            fs::read_to_string(&log).is_ok_and(|log| log.contains("INFO  ready"))
        });
        server.start();
        Ok(server)
    }

    /// Takes one ID from each of the first `count` generators.
    fn call_each(&self, count: usize) -> Result<()> {
        let mut connection = TcpStream::connect((Ipv4Addr::LOCALHOST, self.resp.number()))?;
        connection.set_read_timeout(Some(Duration::from_secs(30)))?;
        let mut lines = BufReader::new(connection.try_clone()?).lines();
        for nth in 0..count {
            connection.write_all(format!("NEXT g{nth}\r\n").as_bytes())?;
            let mut line = || lines.next().transpose().map(Option::unwrap_or_default);
            let head = line()?;
            ensure!(head == "*1", "g{nth} gave {head:?}");
            // The ID's length, and the ID.
            line()?;
            line()?;
        }
        Ok(())
    }

    /// The records are fillers of the usual length, so a command that read one would fail.
    fn add_three_years(&self) -> Result<()> {
        let filler = "x".repeat(300);
        for nth in 0..DAILY_SERIALS {
            let date = |day| {
                format!(
                    "{}-{:02}-{:02}",
                    2020 + day / 336,
                    day / 28 % 12 + 1,
                    day % 28 + 1
                )
            };
            let keys = Vec::from_iter((0..1095).map(|day| format!("count/g{nth}/{}", date(day))));
            if let Some(redis) = &self.redis {
                let mut words = vec!["HSET", "nivid:store:default"];
                words.extend(keys.iter().flat_map(|key| [key.as_str(), &filler]));
                redis.cli(&words);
                continue;
            }
            for key in keys {
                let stem = self
                    .directory
                    .path()
                    .join("store")
                    .join(key.replace('/', "+"));
                fs::write(stem.with_extension("record"), &filler)?;
                fs::write(stem.with_extension("lock"), "")?;
            }
        }
        Ok(())
    }
}
