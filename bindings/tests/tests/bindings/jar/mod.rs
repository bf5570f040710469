//! The jar, and the programs among its tests.

mod command;
mod exits;
mod loading;
mod manual;
mod stores;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use nivid_testbed::java::{java, junit};
use nivid_testbed::tools::{repository, stdout_of};

use crate::site::Site;

/// A class in the package `nivid.programs`.
pub(crate) fn program(name: &str) -> Command {
    let mut command = java("nivid");
    // Without it, libfaketime makes every timed wait of the JVM spin.
    command.env("FAKETIME_FORCE_MONOTONIC_FIX", "0");
    command.arg(format!("nivid.programs.{name}"));
    command
}

fn jar() -> PathBuf {
    let name = concat!("nivid-", env!("CARGO_PKG_VERSION"), ".jar");
    repository("bindings/java/nivid/target").join(name)
}

/// How a process ended, and what it printed.
#[derive(Debug)]
struct Ended {
    code: i32,
    stdout: String,
    stderr: String,
}

/// `java OPTIONS -jar JAR ARGUMENTS`. Both are split at spaces.
fn run_jar(site: &Site, options: &str, arguments: &str) -> Ended {
    let mut command = site.enter(java("nivid"));
    command
        .args(options.split_whitespace())
        .arg("-jar")
        .arg(jar());
    let output = command.args(arguments.split(' ')).output().unwrap();
    Ended {
        code: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// The answers of the program `Take`.
#[track_caller]
fn take(site: &Site, requests: &[&str]) -> Vec<String> {
    fs::write(site.path("requests"), requests.join("\n")).unwrap();
    let requests = File::open(site.path("requests")).unwrap();
    let answers = stdout_of(site.enter(program("Take")).stdin(requests));
    answers.lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs Java; run scripts/test"]
fn its_junit_tests_pass() {
    junit("nivid", |java| java.arg("-Xcheck:jni"));
}

#[test]
#[ignore = "needs Java; run scripts/test"]
fn a_key_hashes_as_it_does_in_the_command() {
    let site = Site::with_store(
        "[generators.orders]
         layout = 'time:41,node:2,sequence:4,shard:16'
         epoch = 2026-01-01
         hash_keys = true",
    );
    // JNI's own UTF-8 spells the last one otherwise.
    let keys = ["alice", "Zoë", "订单", "😀"];
    let requests = keys.map(|key| format!("orders {key}"));
    let ids = take(&site, &requests.each_ref().map(String::as_str));
    let shard = |id: &str| id.parse::<u64>().unwrap() % 65_536;
    let expected = keys.map(|key| shard(&site.nivid(&["gen", "orders", "--key", key])));
    assert_eq!(Vec::from_iter(ids.iter().map(|id| shard(id))), expected);
}
