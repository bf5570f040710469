//! Listing a page at a time, and deleting meanwhile, on each server.

use std::time::{Duration, Instant};

use futures_lite::future::block_on;
use nivid::testing::check_pages;
use nivid_testbed::{Etcd, MariaDb, Postgres, Redis, ZooKeeper};

fn check(url: &str) {
    let store = nivid_stores::open(url).unwrap();
    block_on(store.create(Instant::now() + Duration::from_secs(30))).unwrap();
    check_pages(store, 2_100);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn postgres_has_pages() {
    check(&Postgres::start().url());
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn mariadb_has_pages() {
    check(&MariaDb::start().url());
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn redis_has_pages() {
    check(&Redis::durable(&[]).url());
}

#[test]
#[ignore = "needs etcd; run scripts/test"]
fn etcd_has_pages() {
    check(&Etcd::start().url());
}

#[test]
#[ignore = "needs ZooKeeper; run scripts/test"]
fn zookeeper_has_pages() {
    check(&ZooKeeper::start().url());
}
