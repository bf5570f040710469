//! `Nivid` and its one `Generator`.

mod generators;
mod guesses;
mod operating;
mod pasted;
mod scale;
mod scope;
mod settings;

use nivid::{Error, ErrorKind, Nivid};
use tempfile::TempDir;

const EVERY_KIND: &str = r#"
[generators.orders]
layout = "twitter"
fields = { datacenter = 3 }
[generators.payments]
layout = "sharded"
[generators.users]
kind = "counter"
[generators.invoices]
kind = "serial"
template = "INV-{seq:4}"
[generators.events]
kind = "uuid7"
"#;

/// A directory with a `nivid.toml` that has every kind, and no store yet.
fn project() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let settings = format!("store = 'ids'\n{EVERY_KIND}");
    std::fs::write(directory.path().join("nivid.toml"), settings).unwrap();
    directory
}

fn open(project: &TempDir) -> Nivid {
    Nivid::from_file(project.path().join("nivid.toml")).unwrap()
}

fn initialised() -> (TempDir, Nivid) {
    let project = project();
    let nivid = open(&project);
    nivid.init().unwrap();
    (project, nivid)
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: nivid::Result<T>, kind: ErrorKind, phrase: &str) -> Error {
    let error = result.unwrap_err();
    assert!(
        error.kind() == kind && error.message().contains(phrase),
        "{error}"
    );
    error
}
