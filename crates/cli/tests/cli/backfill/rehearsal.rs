//! What a backfill finds before it stores anything, with `--dry-run` and without.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};

use serde_json::json;

use super::BACKFILL;
use crate::sandbox::{Run, Sandbox};

const DRY_RUN: &[&str] = &["backfill", "--node", "5", "--dry-run"];
const SHARDED: &str = "[generators.orders]\nlayout = 'sharded'\n";

fn stored(sandbox: &Sandbox) -> BTreeMap<OsString, Vec<u8>> {
    let files = fs::read_dir(sandbox.path("state/nivid")).unwrap();
    let files = files.map(Result::unwrap).filter(|it| it.path().is_file());
    files
        .map(|file| (file.file_name(), fs::read(file.path()).unwrap()))
        .collect()
}

fn from_file(sandbox: &Sandbox, args: &[&str], rows: &str) -> Run {
    sandbox.write("rows.txt", rows);
    let file = File::open(sandbox.path("rows.txt")).unwrap();
    sandbox.command(args).stdin(file).output().unwrap().into()
}

#[test]
fn a_dry_run_prints_no_id_and_leaves_the_store_as_it_was() {
    let sandbox = Sandbox::new().init();
    let before = stored(&sandbox);
    let rows = "2020-01-01\n".repeat(20_000) + "2021-06-15\n";
    for flags in [&[][..], &["--append"]] {
        let run = sandbox.pipe(&[DRY_RUN, flags].concat(), &rows);
        assert_eq!(run.ok(), "");
        assert!(run.stderr.contains("20001 rows from 2020-01-01"), "{run:?}");
    }
    assert_eq!(
        sandbox.pipe(&[DRY_RUN, &["--json"]].concat(), &rows).json(),
        json!({"dry_run": true, "rows": 20_001,
               "from": "2020-01-01T00:00:00.000Z", "to": "2021-06-15T00:00:00.000Z"})
    );
    assert_eq!(stored(&sandbox), before);
    assert_eq!(from_file(&sandbox, BACKFILL, &rows).ids().len(), 20_001);
}

#[test]
fn a_late_mistake_stores_nothing_in_a_dry_run_or_from_a_file() {
    let sandbox = Sandbox::new().init();
    let before = stored(&sandbox);
    for (row, phrase) in [
        ("2019-12-31", "sort"),
        ("yesterday", "yesterday"),
        ("2070-01-01", "future"),
        ("2009-05-05", "epoch = 2009-01-01"),
    ] {
        let rows = "2020-01-01\n".repeat(20_000) + row;
        let dry = sandbox.pipe(DRY_RUN, &rows);
        let real = from_file(&sandbox, BACKFILL, &rows);
        real.fails(2, &["line 20001", phrase]);
        assert_eq!((dry.code, dry.stderr), (real.code, real.stderr));
        assert_eq!(dry.stdout + &real.stdout, "");
    }
    assert_eq!(stored(&sandbox), before);
}

#[test]
fn a_file_is_read_again_from_where_it_stood() {
    let sandbox = Sandbox::new().init();
    sandbox.write("rows.txt", "2019-01-01\n2020-01-01\n");
    let mut file = File::open(sandbox.path("rows.txt")).unwrap();
    file.seek(SeekFrom::Start(11)).unwrap();
    let run = Run::from(sandbox.command(BACKFILL).stdin(file).output().unwrap());
    assert_eq!(run.ids().len(), 1);
}

#[test]
fn a_dry_run_meets_the_refusals_of_the_store() {
    let refused_alike = |sandbox: &Sandbox, phrase| {
        let [dry, real] = [DRY_RUN, BACKFILL].map(|args| sandbox.pipe(args, "2020-01-01"));
        dry.fails(1, &[phrase]);
        assert_eq!((dry.code, dry.stderr), (real.code, real.stderr));
    };
    refused_alike(&Sandbox::new(), "not-initialised");

    let used = Sandbox::new().init();
    used.run(&["gen", "--node", "5"]).ok();
    refused_alike(&used, "node 5 was used");

    let raised = Sandbox::new().init();
    let old = raised.run(&["make", "--time", "2021-01-01", "node=5"]);
    raised
        .run(&["raise", "snowflake", "--above", old.ok().trim()])
        .ok();
    refused_alike(&raised, "saw IDs of node 5");

    // A holder on this host, which has not given the node ID back.
    let held = Sandbox::new().init();
    let mut holder = held.start(BACKFILL);
    let mut stdin = holder.stdin.take().unwrap();
    stdin.write_all(b"2020-01-01\n").unwrap();
    let mut stdout = BufReader::new(holder.stdout.take().unwrap());
    stdout.read_line(&mut String::new()).unwrap();
    refused_alike(&held, "node 5 was used");
    drop(stdin);
    assert!(holder.wait().unwrap().success());
}

#[test]
fn the_epoch_that_is_advised_does_for_the_oldest_row() {
    let sandbox = Sandbox::with_settings(SHARDED).init();
    let before = stored(&sandbox);
    for args in [DRY_RUN, BACKFILL] {
        let run = sandbox.pipe(
            args,
            "2026-02-01,1\n2024-05-05,1\n2019-03-04,1\n2021-01-01,1\n",
        );
        run.fails(2, &["line 3", "give orders `epoch = 2019-01-01`", "2088"]);
    }
    assert_eq!(stored(&sandbox), before);
    sandbox.write("nivid.toml", format!("{SHARDED}epoch = 2019-01-01"));
    assert_eq!(sandbox.pipe(BACKFILL, "2019-03-04,1\n").ids().len(), 1);
}

#[test]
fn an_epoch_that_has_been_used_is_not_simply_changed() {
    let sandbox = Sandbox::with_settings(SHARDED).init();
    sandbox.run(&["gen", "--key", "1"]).ok();
    let run = sandbox.pipe(DRY_RUN, "2019-03-04,1\n");
    run.fails(2, &["could equal", "another name", "epoch = 2019-01-01"]);
    let renamed = SHARDED.replace("orders", "orders2") + "epoch = 2019-01-01";
    sandbox.write("nivid.toml", renamed);
    assert_eq!(sandbox.pipe(BACKFILL, "2019-03-04,1\n").ids().len(), 1);
}

#[test]
fn no_epoch_is_advised_that_would_end_before_today() {
    let run = Sandbox::new().init().pipe(DRY_RUN, "1901-01-01\n");
    run.fails(2, &["line 1", "longer life"]);
}
