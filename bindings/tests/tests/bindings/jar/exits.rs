//! A JVM that exits without closing its `Nivid`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use nivid_testbed::child::signal;
use nivid_testbed::{Redis, Signal, wait_until};

use super::program;
use crate::site::Site;

const USERS: &str = "generators.users = { kind = 'counter', block = 1000 }";

/// Runs `Exiting`, and gives the IDs that it took before and after `end`.
fn run(site: &Site, way: &str, end: impl FnOnce(&mut Child)) -> [u64; 2] {
    let mut command = site.enter(program("Exiting"));
    command.arg(way).stdin(Stdio::piped());
    let mut jvm = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(jvm.stdout.take().unwrap()).lines();
    let mut next_id = || lines.next().unwrap().unwrap().parse().unwrap();
    let first = next_id();
    end(&mut jvm);
    let in_hook = next_id();
    wait_until("the JVM has ended", || jvm.try_wait().unwrap().is_some());
    [first, in_hook]
}

fn end_stdin(jvm: &mut Child) {
    jvm.stdin = None;
}

#[test]
#[ignore = "needs Java; run scripts/test"]
fn ranges_go_back_after_the_applications_own_hooks() {
    let site = Site::with_store(USERS);
    let terminate = |jvm: &mut Child| signal(jvm.id(), Signal::SIGTERM as _);
    assert_eq!(run(&site, "return", end_stdin), [1, 2]);
    assert_eq!(run(&site, "exit", end_stdin), [3, 4]);
    assert_eq!(run(&site, "return", terminate), [5, 6]);
    assert_eq!(site.nivid(&["gen", "users"]), "7");
}

#[test]
#[ignore = "needs Java and Redis; run scripts/test"]
fn a_store_that_hangs_does_not_hold_up_the_exit() {
    let redis = Redis::durable(&[]);
    // Longer than the test's patience.
    let users = USERS.replace('}', ", timeout = '10m' }");
    let site = Site::new(&format!("store = '{}'\n{users}", redis.url()));
    site.nivid(&["init"]);
    let ids = run(&site, "exit", |jvm| {
        redis.daemon.signal(Signal::SIGSTOP);
        end_stdin(jvm);
    });
    assert_eq!(ids, [1, 2]);
}
