//! The binary on stores that are servers.

use std::net::{Ipv4Addr, TcpListener};
use std::time::{Duration, Instant};

use nivid_testbed::{Port, Redis};

use crate::sandbox::{Run, Sandbox};

const PASSWORD: &str = "hunter2";
const GENERATORS: &str = "
[generators.orders]
[generators.users]
kind = 'counter'
[generators.invoices]
kind = 'serial'
template = 'INV-{seq:6}'
";

/// Checks that `gen` fails on `store` with each of `phrases`, hides the password, and has not
/// waited for the default `timeout` in place of this one.
#[track_caller]
fn is_refused(store: &str, timeout: &str, code: i32, phrases: &[&str]) {
    let sandbox = Sandbox::with_settings(&format!("[generators.orders]\ntimeout = '{timeout}'"));
    let began = Instant::now();
    let run = sandbox.run(&["gen", "--verbose", "--store", store]);
    assert!(began.elapsed() < Duration::from_secs(10), "{run:?}");
    run.fails(code, phrases);
    assert!(
        !run.stderr.contains(PASSWORD) && run.stdout.is_empty(),
        "{run:?}"
    );
    assert_eq!(run.stderr.lines().count(), 1, "{run:?}");
}

fn status_of(run: &Run) -> serde_json::Value {
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn an_unknown_scheme_is_refused_with_the_known_ones() {
    let store = format!("postgress://app:{PASSWORD}@127.0.0.1:{}/app", Port::free());
    let known = [
        "postgres://",
        "mysql://",
        "redis://",
        "etcd://",
        "zookeeper://",
    ];
    is_refused(&store, "1s", 2, &[&["postgress://"], &known[..]].concat());
    is_refused("sqlite:///ids.db", "1s", 2, &known);
}

#[test]
fn a_host_that_refuses_or_never_answers_is_named() {
    let (closed, silent) = (Port::free(), Port::free());
    let _listener = TcpListener::bind((Ipv4Addr::LOCALHOST, silent.number())).unwrap();
    let kinds = [
        ("postgres", "/app"),
        ("mysql", "/app"),
        ("redis", ""),
        ("etcd", ""),
        ("zookeeper", ""),
    ];
    for (scheme, path) in kinds {
        for port in [&closed, &silent] {
            let store = format!("{scheme}://app:{PASSWORD}@127.0.0.1:{port}{path}");
            let name = format!("{scheme}://app@127.0.0.1:{port}{path}");
            is_refused(&store, "200ms", 1, &["store-unavailable", &name]);
        }
    }
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn a_wrong_password_is_reported_without_waiting() {
    let redis = Redis::start(&["--requirepass", "another"]);
    let place = format!("127.0.0.1:{}", redis.port);
    let store = format!("redis://:{PASSWORD}@{place}");
    is_refused(&store, "1min", 1, &["redis://", &place, "password"]);
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn a_volatile_store_warns_a_snowflake_and_refuses_counts_unless_allowed() {
    let redis = Redis::start(&[]);
    let settings = format!("store = '{}'\n{GENERATORS}", redis.url());
    let sandbox = Sandbox::with_settings(&settings).init();
    let run = sandbox.run(&["gen", "orders"]);
    assert_eq!(run.ids().len(), 1);
    run.fails(0, &["warning", "appendonly"]);
    for name in ["users", "invoices"] {
        let phrases = ["volatile-store", "appendonly", "allow_volatile_store"];
        sandbox.run(&["gen", name]).fails(1, &phrases);
    }
    let run = sandbox.run(&["status", "--json"]);
    run.fails(1, &[]);
    assert_eq!(status_of(&run)["store"]["durability"], "volatile");

    sandbox.write(
        "nivid.toml",
        format!("allow_volatile_store = true\n{settings}"),
    );
    assert_eq!(sandbox.run(&["gen", "users"]).ok(), "1\n");
    assert_eq!(sandbox.run(&["gen", "invoices"]).ok(), "INV-000001\n");
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn status_shows_a_durable_store_whose_id_refuses_it_once_emptied() {
    let mut redis = Redis::durable(&[]);
    let settings = format!("store = '{}'\n{GENERATORS}", redis.url());
    let sandbox = Sandbox::with_settings(&settings).init();
    assert_eq!(sandbox.run(&["gen", "orders"]).stderr, "");
    let run = sandbox.run(&["status"]);
    let row = run.ok().lines().find(|row| row.starts_with("Durability"));
    assert!(
        row.is_some_and(|row| row.contains(" durable: ") && row.contains("appendfsync")),
        "{run:?}"
    );

    let id = &status_of(&sandbox.run(&["status", "--json"]))["store"]["id"];
    sandbox.write("nivid.toml", format!("store_id = {id}\n{settings}"));
    assert_eq!(sandbox.run(&["gen", "users"]).ok(), "1\n");
    redis.wipe();
    for name in ["orders", "users", "invoices"] {
        sandbox
            .run(&["gen", name])
            .fails(1, &["wrong-store", "is empty"]);
    }
}

#[test]
#[ignore = "needs Redis and libfaketime; run scripts/test"]
fn a_dated_serial_refuses_a_clock_that_is_not_the_stores() {
    let (redis, clock) = (Redis::durable(&[]), nivid_testbed::FakeClock::new("+2d"));
    let (sandbox, store) = (Sandbox::new(), redis.url());
    sandbox.run(&["init", "--store", &store]).ok();
    let generate = ["gen", "serial", "--store", &store];
    assert_eq!(sandbox.run(&generate).stderr, "");
    let ahead = sandbox
        .command(&generate)
        .envs(clock.environment())
        .output();
    Run::from(ahead.unwrap()).fails(1, &["clock-skew", "ahead"]);
}
