//! The same program on every network store, and on servers.

use nivid_testbed::{Etcd, MariaDb, Port, Postgres, Redis, ZooKeeper};

use super::take;
use crate::site::Site;

const GENERATORS: &str = "[generators]
    orders = {}
    users = { kind = 'counter' }
    bills = { kind = 'serial', template = '{key}-{seq:4}', per_key = true }";

/// `program` takes IDs, and the command at `store` must agree with it.
fn issues(program: &Site, store: &Site, first: &[&str]) {
    let calls = [
        "long users",
        "users",
        "bills t7",
        "long orders",
        "uuid uuid7",
    ];
    let requests = [first, &calls, &["public orders 42", "long bills"]].concat();
    let answers = take(program, &requests);
    let answers = &answers[first.len()..];
    assert_eq!(answers[..3], ["1", "2", "t7-0001"]);
    assert!(answers[3].parse::<i64>().unwrap() > 1 << 50);
    assert_eq!(
        answers[4].parse::<nivid::Uuid>().unwrap().get_version_num(),
        7
    );
    assert_eq!(answers[5], store.nivid(&["public", "orders", "42"]));
    assert_eq!(answers[6], "invalid-input");
}

fn issues_on(url: &str) {
    let site = Site::new(&format!("store = '{url}'\n{GENERATORS}"));
    issues(&site, &site, &["init"]);
    assert_eq!(site.nivid(&["gen", "users"]), "3");
}

#[test]
#[ignore = "needs Java and PostgreSQL; run scripts/test"]
fn on_postgres() {
    issues_on(&Postgres::start().url());
}

#[test]
#[ignore = "needs Java and MariaDB; run scripts/test"]
fn on_mariadb() {
    issues_on(&MariaDb::start().url());
}

#[test]
#[ignore = "needs Java and Redis; run scripts/test"]
fn on_redis() {
    issues_on(&Redis::durable(&[]).url());
}

#[test]
#[ignore = "needs Java and etcd; run scripts/test"]
fn on_etcd() {
    issues_on(&Etcd::start().url());
}

#[test]
#[ignore = "needs Java and ZooKeeper; run scripts/test"]
fn on_zookeeper() {
    issues_on(&ZooKeeper::start().url());
}

#[test]
#[ignore = "needs Java; run scripts/test"]
fn from_a_server_with_or_without_its_settings() {
    for own_settings in ["", GENERATORS] {
        let (store, port) = (Site::with_store(GENERATORS), Port::free());
        let _server = store.serve(&port);
        let program = Site::new(&format!("servers = '127.0.0.1:{port}'\n{own_settings}"));
        issues(&program, &store, &[]);
    }
}
