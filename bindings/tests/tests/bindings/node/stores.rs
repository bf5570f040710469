//! The same program on every network store and on servers, and a store that hangs.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use nivid_testbed::tools::stdout_of;
use nivid_testbed::{Etcd, MariaDb, Port, Postgres, Redis, Signal, ZooKeeper, wait_until};

use super::program;
use crate::site::Site;

const GENERATORS: &str = "[generators]
    orders = {}
    users = { kind = 'counter' }
    seats = { kind = 'serial', template = 'S{seq:1}' }
    bills = { kind = 'serial', template = '{key}-{seq:4}', per_key = true }";

/// Gives the public form of 42.
fn run(site: &Site, arguments: &[&str]) -> String {
    let printed = stdout_of(site.enter(program("on-a-store.js")).args(arguments));
    printed.trim_end().to_owned()
}

fn issues_on(url: &str) {
    let site = Site::new(&format!("store = '{url}'\n{GENERATORS}"));
    assert_eq!(
        run(&site, &["init"]),
        site.nivid(&["public", "orders", "42"])
    );
    // The program has not closed anything.
    assert_eq!(site.nivid(&["gen", "users"]), "3001");
}

#[test]
#[ignore = "needs Node and PostgreSQL; run scripts/test"]
fn on_postgres() {
    issues_on(&Postgres::start().url());
}

#[test]
#[ignore = "needs Node and MariaDB; run scripts/test"]
fn on_mariadb() {
    issues_on(&MariaDb::start().url());
}

#[test]
#[ignore = "needs Node and Redis; run scripts/test"]
fn on_redis() {
    issues_on(&Redis::durable(&[]).url());
}

#[test]
#[ignore = "needs Node and etcd; run scripts/test"]
fn on_etcd() {
    issues_on(&Etcd::start().url());
}

#[test]
#[ignore = "needs Node and ZooKeeper; run scripts/test"]
fn on_zookeeper() {
    issues_on(&ZooKeeper::start().url());
}

#[test]
#[ignore = "needs Node; run scripts/test"]
fn from_a_server() {
    let (store, port) = (Site::with_store(GENERATORS), Port::free());
    let _server = store.serve(&port);
    let site = Site::new(&format!("servers = '127.0.0.1:{port}'"));
    assert_eq!(run(&site, &[]), store.nivid(&["public", "orders", "42"]));
}

#[test]
#[ignore = "needs Node and Redis; run scripts/test"]
fn a_store_that_hangs_holds_up_neither_the_loop_nor_the_exit() {
    let redis = Redis::durable(&[]);
    // The first time-out is longer than the test's patience.
    let site = Site::new(&format!(
        "store = '{}'
         generators.users = {{ kind = 'counter', timeout = '10m' }}
         generators.tickets = {{ kind = 'counter', per_key = true, timeout = '1s' }}",
        redis.url()
    ));
    site.nivid(&["init"]);
    let mut command = site.enter(program("outage.js"));
    let mut node = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
    let mut lines = BufReader::new(node.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "open");
    redis.daemon.signal(Signal::SIGSTOP);
    node.stdin = None;
    wait_until("Node has ended", || node.try_wait().unwrap().is_some());
    assert!(node.wait().unwrap().success());
    assert_eq!(lines.next().unwrap().unwrap(), "done");
}
