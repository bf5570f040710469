//! A store that the first release wrote, in `tests/format-1`. Every later release must pass these
//! tests, with those files as they are.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use nivid::Id;

use crate::sandbox::{Run, Sandbox};

fn fixture(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    directory.join(name)
}

fn copy_of_the_store() -> Sandbox {
    let sandbox = Sandbox::with_settings(&fs::read_to_string(fixture("nivid.toml")).unwrap());
    for entry in fs::read_dir(fixture("store")).unwrap() {
        let entry = entry.unwrap();
        let name = format!("store/{}", entry.file_name().display());
        sandbox.write(&name, fs::read(entry.path()).unwrap());
    }
    sandbox
}

fn issued(name: &str) -> String {
    fs::read_to_string(fixture(&format!("issued/{name}.txt"))).unwrap()
}

#[track_caller]
fn assert_above(run: &Run, name: &str) {
    let last: Id = issued(name).lines().last().unwrap().parse().unwrap();
    assert!(run.ids()[0] > last, "{name} is not above {last}: {run:?}");
}

#[test]
fn it_opens_whole() {
    let sandbox = copy_of_the_store();
    let status = sandbox.run(&["status", "--json"]).json();
    assert_eq!(status["store"]["id"], "de38d005ca7cfc8686abd0ae76b1de98");
    assert_eq!(status["generators"].as_array().unwrap().len(), 11);
    for name in ["orders", "crashed", "raised", "custom"] {
        assert_above(&sandbox.run(&["gen", name]), name);
    }
    sandbox.write("nivid.toml", "store = 'store'\n[generators.custom]");
    sandbox.run(&["gen"]).fails(1, &["definition-mismatch"]);
}

#[test]
fn counts_go_on_where_they_ended() {
    let sandbox = copy_of_the_store();
    for (name, next) in [
        ("Users", "4\n"),
        ("eu:accounts", "5002\n"),
        ("tickets", "T-00045\n"),
    ] {
        assert_eq!(sandbox.run(&["gen", name]).ok(), next);
    }
    let all = issued("coupons") + sandbox.run(&["gen", "coupons", "-n", "980"]).ok();
    assert_eq!(HashSet::<&str>::from_iter(all.lines()).len(), 1000);
    sandbox.run(&["gen", "coupons"]).fails(1, &["exhausted"]);

    let settings = "store = 'store'\n[generators.forgotten]\nkind = 'counter'";
    sandbox.write("nivid.toml", settings);
    assert_eq!(sandbox.run(&["gen"]).ok(), "3\n");
}

#[test]
fn a_backfill_goes_on_after_its_last_row() {
    let sandbox = copy_of_the_store();
    let backfill = |rows| sandbox.pipe(&["backfill", "history", "--node", "1023"], rows);
    assert_eq!(backfill("2020-01-01 09:30\n").stdout, "");
    assert_above(&backfill("2021-06-15\n"), "history");
}

/// The store was written at 12:00:00. Before that time, only its records keep new IDs above the old.
#[cfg(unix)]
#[test]
#[ignore = "needs libfaketime; run scripts/test"]
fn its_records_hold_against_an_earlier_clock() {
    let sandbox = copy_of_the_store();
    let clock = nivid_testbed::FakeClock::new("2026-12-01 11:59:59.5");
    let run = |args: &[&str]| -> Run {
        let mut command = sandbox.command(args);
        command.envs(clock.environment()).output().unwrap().into()
    };
    for name in ["orders", "raised", "custom"] {
        assert_above(&run(&["gen", name]), name);
    }
    assert_above(&run(&["gen", "payments", "--key", "42"]), "payments");
    assert_eq!(
        run(&["gen", "invoices", "-n", "2"]).ok(),
        "INV-20261201-42897920\nINV-20261201-50849933\n"
    );
    clock.set("2026-12-01 11:00:00");
    run(&["gen", "crashed"]).fails(1, &["clock-behind"]);
}
