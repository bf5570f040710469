//! The npm package, and the programs among its tests.

mod manual;
mod stores;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use nivid_testbed::tools::{repository, stdout_of, without_settings};

use crate::site::Site;

fn package() -> PathBuf {
    repository("bindings/node/nivid")
}

fn node() -> Command {
    without_settings(Command::new("node"))
}

/// Node, in a site where the package is installed.
pub(crate) fn node_in(site: &Site) -> Command {
    fs::create_dir(site.path("node_modules")).unwrap();
    symlink(package(), site.path("node_modules/nivid")).unwrap();
    site.enter(node())
}

/// A file in the package's `test/programs`.
pub(crate) fn program(name: &str) -> Command {
    let mut command = node();
    // Without it, libfaketime makes every timed wait of V8 spin.
    command.env("FAKETIME_FORCE_MONOTONIC_FIX", "0");
    command.arg(package().join("test/programs").join(name));
    command
}

#[test]
#[ignore = "needs Node; run scripts/test"]
fn its_own_tests_pass() {
    let files = fs::read_dir(package().join("test")).unwrap();
    let files = files.map(|it| it.unwrap().path());
    let files = Vec::from_iter(files.filter(|it| it.to_string_lossy().ends_with(".test.js")));
    assert!(!files.is_empty());
    let options = ["--test", "--test-reporter=spec", "--test-timeout=300000"];
    stdout_of(node().args(options).args(files));
}

#[test]
fn it_has_the_workspaces_version() {
    let manifest = fs::read_to_string(package().join("package.json")).unwrap();
    let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}
