//! The memory budget, and `--rows`.

use serde_json::json;

use super::{audit, id, lines};
use crate::sandbox::Sandbox;

#[track_caller]
fn same_when_spilled(flags: &[&str], input: &str, code: i32) -> serde_json::Value {
    let held = audit(flags, input, code);
    let spilled = audit(&[flags, &["--memory", "64KB"]].concat(), input, code);
    assert_eq!(spilled, held);
    held
}

#[test]
fn integers_give_the_same_report_from_disk() {
    // Enough for more runs than are merged at once.
    let nth = |n: i64| id(n * 7919 % 140_000 / 2, (n % 10) as u64, 1);
    let flags = ["--layout", "snowflake", "--shards", "7"];
    let report = same_when_spilled(&flags, &lines((0..150_000).map(nth)), 1);
    assert_eq!(report["distinct"], 140_000);
    assert_eq!(report["duplicate_count"], 10_000);
    assert_eq!(report["nodes"]["count"], 10);

    let stepped = (0..9000).chain(8800..12_000).map(|n| id(n, 4, 1));
    let report = same_when_spilled(&flags, &lines(stepped), 1);
    let cause = report["duplicates"][0]["likely_cause"].to_string();
    assert!(cause.contains("the clock of node 4"), "{cause}");
}

#[test]
fn one_id_in_every_row_is_one_duplicate() {
    for id in ["7", "A-7", "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"] {
        let report = same_when_spilled(&[], &lines([id; 10_000]), 1);
        assert_eq!(report["duplicate_count"], 1);
        assert_eq!(report["duplicates"][0]["count"], 10_000);
    }
}

#[test]
fn mixed_kinds_with_rows_and_gaps_give_the_same_report_from_disk() {
    let row = |n: u64| {
        let (value, gap) = (n % 7960, if n % 7 == 3 { "\n" } else { "" });
        let id = match n % 4 {
            _ if n == 5001 => "12x".to_owned(),
            0 => value.to_string(),
            1 => format!("017f22e2-79b0-7cc3-98c4-{value:012x}"),
            2 => format!("user_01h455vb4pex5vsknk084{value:05}"),
            _ => format!("A-{value}"),
        };
        format!("{id},row {n}{gap}")
    };
    let input = "id,note\n".to_owned() + &lines((0..8000).map(row));
    let report = same_when_spilled(&["--rows"], &input, 2);
    assert_eq!(report["kinds"].as_array().unwrap().len(), 4);
    assert_eq!(report["duplicate_count"], 40);
    assert_eq!(report["unreadable_count"], 1);
    let rows = json!(["A-7,row 7", "A-7,row 7967"]);
    assert_eq!(report["duplicates"][39]["rows"], rows);
}

#[cfg(unix)]
#[test]
fn temporary_files_are_few_leave_nothing_and_fail_clearly() {
    let sandbox = Sandbox::new();
    sandbox.write("ids.txt", lines((1..40_000).map(|n| format!("A-{n}"))));
    let audit = "nivid audit ids.txt --memory 64KB";
    let script = format!("mkdir tmp; export TMPDIR=tmp; ulimit -n 20; {audit}; rmdir tmp");
    assert!(sandbox.shell(&script).ok().contains("39999 distinct"));
    let run = sandbox.shell(&format!("export TMPDIR=missing; {audit}"));
    run.fails(2, &["missing", "TMPDIR", "--memory"]);
    // A limit on the size of files stands in for a full disk.
    let run = sandbox.shell(&format!("trap '' XFSZ; ulimit -f 100; {audit}"));
    run.fails(2, &["temporary file", "TMPDIR"]);
    assert_eq!(run.stdout, "");
    let held = sandbox.shell("export TMPDIR=missing; nivid audit ids.txt");
    assert!(held.ok().contains("39999 distinct"));
}

#[test]
fn a_budget_needs_a_unit_and_some_room() {
    let run = |size| Sandbox::new().pipe(&["audit", "--memory", size], "1\n");
    run("300").fails(2, &["300", "64MB"]);
    run("1KB").fails(2, &["at least 64KB"]);
    assert!(run("1.5 gib").ok().contains("1 distinct"));
}

#[test]
fn rows_are_shown_whole_but_bounded_and_with_no_control_character() {
    let long = "é".repeat(5000);
    let input = format!("id,note\n7,a\x1b[2J\u{9b}b\n8,other\n7,{long}\n");
    let rows = &audit(&["--rows"], &input, 1)["duplicates"][0]["rows"];
    let cut = format!("7,{}…", "é".repeat(999));
    assert_eq!(*rows, json!(["7,a\x1b[2J\u{9b}b", cut]));
    for flags in [&["audit", "--rows"][..], &["audit", "--rows", "--json"]] {
        let shown = Sandbox::new().pipe(flags, &input).stdout;
        assert!(shown.contains(&cut) && !shown.contains("other"), "{shown}");
        assert!(!shown.contains(['\x1b', '\u{9b}']), "{shown}");
    }
}
