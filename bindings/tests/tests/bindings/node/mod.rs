//! The npm package, and the programs among its tests.

mod manual;
mod stores;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use nivid_testbed::tools::{repository, stdout_of};

fn package() -> PathBuf {
    repository("bindings/node/nivid")
}

/// It sees none of the caller's settings.
fn node() -> Command {
    let mut command = Command::new("node");
    for variable in ["NIVID_CONFIG", "NIVID_STORE", "NIVID_TOKEN"] {
        command.env_remove(variable);
    }
    command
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
