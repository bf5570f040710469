//! The server's resident memory: idle, holding many connections, and under a long mixed load.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nivid_testbed::Port;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use super::{Section, serve_http, serve_resp};
use crate::pinned::{self, Nivid, resident_megabytes};
use crate::report::{Report, Target, median};

pub const SECTION: Section = Section {
    name: "serve-memory",
    about: "the server's resident memory",
    run,
    child: None,
};

const CONNECTIONS: usize = 10_000;
const SOAK_VARIABLE: &str = "NIVID_SOAK_SECONDS";
const DEFAULT_SOAK_SECONDS: u64 = 20;
const FEWEST_SOAK_ROUNDS: usize = 6;
/// The allocator's noise is below this; a leak of a byte a request passes it within seconds.
const FLAT_MEGABYTES: f64 = 2.0;

/// A request for one ID, and how its answer starts and ends.
struct Exchange {
    request: &'static str,
    start: &'static str,
    end: &'static str,
}

const RESP: Exchange = Exchange {
    request: "INCR snowflake\r\n",
    start: ":",
    end: "\r\n",
};
const HTTP: Exchange = Exchange {
    request: "GET /v1/ids/snowflake HTTP/1.1\r\nHost: localhost\r\n\r\n",
    start: "HTTP/1.1 200",
    end: "]}",
};

fn run(report: &mut Report) -> Result<()> {
    let seconds = std::env::var(SOAK_VARIABLE).map_or(Ok(DEFAULT_SOAK_SECONDS), |text| {
        let wrong = || format!("{SOAK_VARIABLE} is {text:?}; give whole seconds, such as 600");
        text.parse().with_context(wrong)
    })?;
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    let has_room = most_files > CONNECTIONS as u64 + 500;
    ensure!(has_room, "only {most_files} open files; raise `ulimit -Hn`");
    setrlimit(Resource::RLIMIT_NOFILE, most_files, most_files)?;

    let nivid = Nivid::start(super::serve_resp::SETTINGS)?;
    let idle = resident_megabytes(&nivid.daemon)?;
    report.absolute("idle", "MB", idle, Target::Under(30.0));
    let held = hold(&nivid, &nivid.resp, &RESP)?;
    report.context("holding 10,000 Redis connections", "MB", held);
    // A fresh server each time, since freed memory may stay resident.
    drop(nivid);
    let nivid = Nivid::start(super::serve_resp::SETTINGS)?;
    let held = hold(&nivid, &nivid.http, &HTTP)?;
    report.context("holding 10,000 HTTP connections", "MB", held);
    drop(nivid);
    soak(report, &Nivid::start(super::serve_resp::SETTINGS)?, seconds)
}

/// Every connection is used before the measurement, and again after it.
fn hold(nivid: &Nivid, port: &Port, exchange: &Exchange) -> Result<f64> {
    let open = |number| {
        let opened = exchange.on_new_connection(port);
        opened.with_context(|| format!("connection {number}"))
    };
    let connections: Vec<TcpStream> = (0..CONNECTIONS).map(open).collect::<Result<_>>()?;
    let megabytes = resident_megabytes(&nivid.daemon)?;
    connections.iter().try_for_each(|each| exchange.on(each))?;
    Ok(megabytes)
}

/// Compares the last third of the rounds with the middle one; the first is the warm-up.
fn soak(report: &mut Report, nivid: &Nivid, seconds: u64) -> Result<()> {
    let (began, mut samples, mut requests) = (Instant::now(), Vec::new(), 0);
    while began.elapsed().as_secs() < seconds || samples.len() < FEWEST_SOAK_ROUNDS {
        requests += mixed_load(nivid)?;
        samples.push(resident_megabytes(&nivid.daemon)?);
    }
    let third = samples.len() / 3;
    let (middle, last) = samples[third..].split_at_mut(third);
    let (middle, last) = (median(middle), median(last));
    let what = format!("soak of {} s", began.elapsed().as_secs());
    report.context(&format!("{what}: requests"), "", requests as f64);
    report.context(&format!("{what}: at the end"), "MB", last);
    let flat = Target::Under(FLAT_MEGABYTES);
    report.absolute(&format!("{what}: growth"), "MB", last - middle, flat);
    Ok(())
}

/// Single IDs, pipelines, batches, each kind, refusals and short connections. Counts the requests.
fn mixed_load(nivid: &Nivid) -> Result<u64> {
    let mut requests = serve_http::answered(&mut serve_http::wrk(&nivid.http, "/v1/ids/uuid7"))?;
    requests += serve_resp::incr(&nivid.resp, "snowflake", 128, 320_000)?;
    for (count, words) in [
        (500, ["NEXT", "serial", "100"]),
        (10, ["NEXT", "counter", "100000"]),
        (5000, ["DECODE", "snowflake", "1050118621198921728"]),
    ] {
        let mut tool = Command::new("redis-benchmark");
        tool.args(["-h", "127.0.0.1", "-p", &nivid.resp.to_string(), "-q"]);
        tool.args(["-c", "5", "-n", &count.to_string()]).args(words);
        pinned::load(&mut tool, "redis-tools")?;
        requests += count;
    }
    let refused = Exchange {
        request: "INCR nothing\r\n",
        start: "-ERR",
        ..RESP
    };
    for (port, exchange) in [(&nivid.http, &HTTP), (&nivid.resp, &refused)].repeat(100) {
        exchange.on_new_connection(port)?;
        requests += 1;
    }
    Ok(requests)
}

impl Exchange {
    fn on_new_connection(&self, port: &Port) -> Result<TcpStream> {
        let connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port.number()))?;
        connection.set_read_timeout(Some(Duration::from_secs(10)))?;
        self.on(&connection)?;
        Ok(connection)
    }

    fn on(&self, mut connection: &TcpStream) -> Result<()> {
        connection.write_all(self.request.as_bytes())?;
        let (mut answer, mut piece) = (String::new(), [0; 1024]);
        while !answer.contains(self.end) {
            let length = connection.read(&mut piece);
            let length = length.with_context(|| format!("after {answer:?}"))?;
            ensure!(length > 0, "the server hung up after {answer:?}");
            answer += &String::from_utf8_lossy(&piece[..length]);
        }
        ensure!(answer.starts_with(self.start), "it answered {answer:?}");
        Ok(())
    }
}
