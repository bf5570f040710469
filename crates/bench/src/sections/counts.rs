//! What a counter's value and a random serial cost.

use std::hint::black_box;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use aes::Aes128;
use anyhow::{Result, anyhow, ensure};
use fpe::ff1::{FF1, FlexibleNumeralString};
use nivid::{ClockMode, Counter, FileStore, Serial, Template};
use nivid_testbed::Redis;

use super::Section;
use crate::bursts::{Contestant, race};
use crate::report::{Figure, Report, Target, median};
use crate::{peers, process};

pub const SECTION: Section = Section {
    name: "counts",
    about: "time per counter value and per random serial",
    run,
    child: Some(memory_growth),
};

const ROUNDS: usize = 15;
const SERIALS_A_ROUND: usize = 200_000;
const SADDS_A_ROUND: usize = 2_000;
const SHUFFLES_A_ROUND: usize = 20_000;

fn run(report: &mut Report) -> Result<()> {
    let directory = process::scratch()?;
    let store = process::new_store(&directory)?;
    let counter = Counter::builder("users").open(store.clone())?;
    let atomic = AtomicU64::new(0);
    let contestants = [
        Contestant::single("nivid", || counter.next_id().expect("a value")),
        Contestant::single("fetch_add", || atomic.fetch_add(1, Ordering::Relaxed)),
    ];
    let times = race(1, &contestants)?;
    report.versus(
        "counter",
        "ns",
        times[0].value,
        &times[1..],
        Target::AtMost(1.5),
    );
    let flat_out = time_each(500_000_000, || Ok(counter.next_id()?))?;
    report.context("counter, flat out with refills", "ns", flat_out);

    let serial = open_serial(store)?;
    let elsewhere = process::scratch()?;
    let snowflake = peers::nivid(peers::builder(ClockMode::Exact), &elsewhere)?;
    let contestants = [
        Contestant::single("nivid", || serial.next_id().expect("a serial")),
        Contestant::single("exact Snowflake", || snowflake.next_id().expect("an ID")),
    ];
    let times = race(1, &contestants)?;
    report.versus(
        "serial, against a Snowflake",
        "ns",
        times[0].value,
        &times[1..],
        Target::AtMost(9.0),
    );

    let redis = Redis::start(&[]);
    let mut connection = TcpStream::connect((Ipv4Addr::LOCALHOST, redis.port.number()))?;
    connection.set_nodelay(true)?;
    let (mut ours, mut theirs, mut number) = (Vec::new(), Vec::new(), 0);
    let ff1 = FF1::<Aes128>::new(&[7; 16], 10).map_err(|error| anyhow!("{error}"))?;
    let (mut shuffles, mut count) = (Vec::new(), 0);
    for _ in 0..ROUNDS {
        ours.push(time_each(SERIALS_A_ROUND, || Ok(serial.next_id()?))?);
        theirs.push(time_each(SADDS_A_ROUND, || {
            number += 1;
            sadd(&mut connection, number)
        })?);
        shuffles.push(time_each(SHUFFLES_A_ROUND, || {
            count += 1;
            shuffle(&ff1, count)
        })?);
    }
    let sadd = Figure {
        name: "SADD",
        value: median(&mut theirs),
    };
    report.versus(
        "serial, {random:8}",
        "ns",
        median(&mut ours),
        &[sadd],
        Target::AtMost(0.01),
    );

    // Nivid has an FF1 of its own only while a whole serial costs less than the crate's shuffle.
    let fpe = Figure {
        name: "fpe, FF1 alone",
        value: median(&mut shuffles),
    };
    report.versus(
        "serial, against FF1 on 8 digits",
        "ns",
        median(&mut ours),
        &[fpe],
        Target::AtMost(1.0),
    );

    let [growth_kb] = process::numbers_from(process::child(SECTION.name, &[])?.spawn()?)?;
    report.absolute(
        "serial: growth over 10 million",
        "kB",
        growth_kb,
        Target::AtMost(256.0),
    );
    Ok(())
}

fn open_serial(store: FileStore) -> Result<Serial> {
    let template = Template::parse("ORD-{date:%Y%m%d}-{random:8}", Some("Asia/Shanghai"))?;
    Ok(Serial::builder("orders", template).open(store)?)
}

/// The mean nanoseconds of `count` calls.
fn time_each<T>(count: usize, mut call: impl FnMut() -> Result<T>) -> Result<f64> {
    let began = Instant::now();
    for _ in 0..count {
        black_box(call()?);
    }
    Ok(began.elapsed().as_nanos() as f64 / count as f64)
}

/// Shuffles 8 decimal digits, with a record's key as the tweak, as a serial does.
fn shuffle(ff1: &FF1<Aes128>, count: u32) -> Result<u32> {
    let digits = (0..8)
        .rev()
        .map(|place| (count / 10u32.pow(place) % 10) as u16);
    let plain = FlexibleNumeralString::from(digits.collect::<Vec<_>>());
    let shuffled = ff1
        .encrypt(b"count/orders/2026-12-25", &plain)
        .map_err(|error| anyhow!("{error}"))?;
    Ok(Vec::from(shuffled)
        .into_iter()
        .fold(0, |number, digit| number * 10 + u32::from(digit)))
}

/// Over a bare socket, so that no client library slows the peer.
fn sadd(connection: &mut TcpStream, number: u64) -> Result<()> {
    connection
        .write_all(format!("*3\r\n$4\r\nSADD\r\n$3\r\nday\r\n$8\r\n{number:08}\r\n").as_bytes())?;
    let mut reply = [0; 4];
    connection.read_exact(&mut reply)?;
    ensure!(&reply == b":1\r\n", "Redis replied {reply:?}");
    Ok(())
}

/// Prints how many kB the peak memory grows from the first million serials to the eleventh.
fn memory_growth(_: &[&str]) -> Result<()> {
    let directory = process::scratch()?;
    let serial = open_serial(process::new_store(&directory)?)?;
    let peak_kb_after = |count| -> Result<f64> {
        time_each(count, || Ok(serial.next_id()?))?;
        process::own_peak_kb()
    };
    let early = peak_kb_after(1_000_000)?;
    println!("{}", peak_kb_after(10_000_000)? - early);
    Ok(())
}
