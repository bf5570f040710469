//! `nivid audit`.

mod doubts;
mod spilling;

use nivid::Layout;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, now_unix_ms};

/// 2026-09-01.
const THEN: i64 = 1_788_220_800_000;

fn id(after_ms: i64, node: u64, sequence: u64) -> u64 {
    let fields = [("node", node), ("sequence", sequence)];
    Layout::default()
        .make(THEN + after_ms, &fields)
        .unwrap()
        .as_u64()
}

fn lines<T: ToString>(ids: impl IntoIterator<Item = T>) -> String {
    ids.into_iter().map(|id| id.to_string() + "\n").collect()
}

#[track_caller]
fn audit(flags: &[&str], input: impl AsRef<[u8]>, code: i32) -> Value {
    let run = Sandbox::new().pipe(&[&["audit", "--json"], flags].concat(), input);
    run.fails(code, &[]);
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn a_long_shuffled_input_gives_capped_duplicates_with_their_lines_and_the_full_count() {
    let nth = |n: i64| id(n * 7919 % 5000, 3, 0);
    let report = audit(&[], lines((0..5300).map(nth)), 1);
    assert_eq!(report["count"], 5300);
    assert_eq!(report["distinct"], 5000);
    assert_eq!(report["duplicate_count"], 300);
    assert_eq!(report["min"], id(0, 3, 0).to_string());
    assert_eq!(report["max"], id(4999, 3, 0).to_string());
    let listed = report["duplicates"].as_array().unwrap();
    assert_eq!(listed.len(), 100);
    for duplicate in listed {
        let first = duplicate["lines"][0].as_i64().unwrap();
        assert_eq!(duplicate["lines"], json!([first, first + 5000]));
        assert_eq!(duplicate["id"], nth(first - 1).to_string());
    }
}

#[test]
fn times_nodes_peak_and_shards_are_counted() {
    let future = now_unix_ms() + 3_600_000 - THEN;
    let ids = [
        id(0, 1, 0),
        id(5, 1, 0),
        id(5, 1, 1),
        id(5, 2, 0),
        id(future, 7, 0),
    ];
    let report = audit(&["--layout", "snowflake", "--shards", "2"], lines(ids), 0);
    assert_eq!(report["layout"]["guessed"], false);
    assert_eq!(report["times"]["first"], "2026-09-01T00:00:00.000Z");
    assert_eq!(report["times"]["future"], 1);
    let traffic = report["times"]["traffic"].as_array().unwrap().iter();
    let traffic: Vec<_> = traffic.map(|period| &period["count"]).collect();
    assert_eq!(json!(traffic), json!([1, 0, 0, 0, 0, 3]));
    assert_eq!(report["nodes"]["seen"], json!([[1, 2], [7, 7]]));
    assert_eq!(
        report["nodes"]["not_seen"],
        json!([[0, 0], [3, 6], [8, 1023]])
    );
    assert_eq!(report["peak"]["count"], 2);
    assert_eq!(report["peak"]["capacity"], 4096);
    assert_eq!(report["shards"], json!([4, 1]));
}

#[test]
fn the_order_of_the_rows_tells_the_likely_cause() {
    let cause = |ids: Vec<u64>| {
        let report = audit(&["--layout", "snowflake"], lines(ids), 1);
        report["duplicates"][0]["likely_cause"].to_string()
    };
    let one_node = |second: i64| id(second * 1000, 4, 0);
    let stepped = cause((0..20).chain(15..30).map(one_node).collect());
    assert!(stepped.contains("the clock of node 4"), "{stepped}");
    let shared = cause((0..20).chain(19..30).map(one_node).collect());
    assert!(
        shared.contains("two processes that both ran as node 4"),
        "{shared}"
    );
    let copied = cause(
        (0..20)
            .chain(15..30)
            .map(|n| id(n, n as u64 % 3, 0))
            .collect(),
    );
    assert!(copied.contains("twice"), "{copied}");
}

#[test]
fn rounded_ids_are_flagged_and_intact_ones_are_not() {
    let ids = || (0..500).map(|n| id(n * 37, 5, n as u64 % 3));
    assert_eq!(audit(&[], lines(ids()), 0)["rounded"], Value::Null);
    let by = |input| audit(&[], input, 0)["rounded"]["by"].clone();
    assert_eq!(by(lines(ids().map(|id| id as f64))), "javascript");
    assert_eq!(by(lines(ids().map(|id| id - id % 10_000))), "spreadsheet");
}

#[test]
fn uuid_spellings_are_one_id_among_integers_and_text() {
    let uuid = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
    let other = uuid.to_uppercase().replace('-', "");
    let report = audit(&[], lines(["7", uuid, "A-1", "007", &other, "A-1", "7"]), 1);
    let twice = |id, lines: [u64; 2]| json!({"id": id, "lines": lines, "files": null, "rows": null, "count": 2, "likely_cause": null});
    let expected = [
        twice("7", [1, 7]),
        twice(uuid, [2, 5]),
        twice("A-1", [3, 6]),
    ];
    assert_eq!(report["duplicates"], json!(expected));
    assert_eq!(report["kinds"][1]["kind"], "uuid");
    assert_eq!(report["distinct"], 4);
}

#[test]
fn duplicates_across_files_name_them_and_control_characters_are_escaped() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "A-1\nB-2\x1b[2J\n");
    sandbox.write("b.txt", "C-3\n\nB-2\x1b[2J\n");
    let run = sandbox.run(&["audit", "a.txt", "b.txt"]);
    run.fails(1, &[]);
    assert!(run.stdout.contains("a.txt:2, b.txt:3"), "{run:?}");
    assert!(!run.stdout.contains('\x1b'), "{run:?}");
}

#[test]
fn unreadable_rows_and_empty_input_exit_2() {
    let sandbox = Sandbox::new();
    let run = sandbox.pipe(&["audit"], "12\n12\n2.10204E+18\n");
    run.fails(2, &["line 3", "scientific notation"]);
    let input = "12\n".to_owned() + &"1x2\n".repeat(50);
    let run = sandbox.pipe(&["audit", "--layout", "twitter"], input);
    run.fails(2, &["line 2:", "line 21:", "50 in all"]);
    assert!(!run.stderr.contains("line 22:"), "{run:?}");
    sandbox.run(&["audit"]).fails(2, &["no ID"]);
}

#[test]
fn words_and_damaged_numbers_among_integers_are_unreadable() {
    let report = audit(
        &[],
        "11\n12x\n13\nNULL\n14\nExported by finance\n15\nA-1\n",
        2,
    );
    let rows = report["unreadable"].as_array().unwrap().iter();
    let lines: Vec<_> = rows.map(|row| &row["line"]).collect();
    assert_eq!(json!(lines), json!([2, 4, 6]));
    assert_eq!(report["count"], 5);
}

#[test]
fn grouped_digits_do_not_pass_for_serials_above_a_counter() {
    let report = audit(&[], "id\n999\n\"1,000\"\n\"1,001\"\n", 2);
    assert_eq!(report["unreadable_count"], 2);
    let notes = report["notes"].to_string();
    assert!(notes.contains("no `raise`"), "{notes}");
    assert_eq!(report["take_over"], Value::Null);
}

#[test]
fn a_repeated_uuid_counts_once_in_the_traffic() {
    let report = audit(&[], lines(["017f22e2-79b0-7cc3-98c4-dc0c0c07398f"; 2]), 1);
    assert_eq!(report["times"]["traffic"][0]["count"], 1);
}

#[test]
fn the_take_over_settings_and_command_put_new_ids_above_the_old() {
    let made = |preset, fields: &[(&str, u64)]| {
        let layout = Layout::preset(preset).unwrap();
        layout.make(now_unix_ms() - 2000, fields).unwrap().as_u64()
    };
    let cases = [
        (&[][..], 41_000),
        (
            &["--layout", "snowflake"],
            made("snowflake", &[("node", 1023)]),
        ),
        (&["--layout", "discord"], made("discord", &[("worker", 31)])),
        (
            &["--layout", "vesta"],
            made("vesta-min-granularity", &[("gen_method", 2)]),
        ),
    ];
    for (flags, largest) in cases {
        let report = audit(flags, lines([largest, largest - 1]), 0);
        let sandbox =
            Sandbox::with_settings(report["take_over"]["settings"].as_str().unwrap()).init();
        let command = report["take_over"]["command"].as_str().unwrap();
        assert!(command.ends_with(&largest.to_string()), "{command}");
        sandbox
            .run(&command.split(' ').skip(1).collect::<Vec<_>>())
            .ok();
        let next = sandbox.run(&["gen"]).ids()[0].as_u64();
        assert!(next > largest, "{next} after {report}");
        assert!(next - largest < largest / 100, "{next} after {report}");
    }
}

#[test]
fn a_serial_generator_takes_over_from_the_same_column_and_settings() {
    let settings = "[generators.bills]\nkind = \"serial\"\ntemplate = \"B-{seq:4}\"\n";
    let sandbox = Sandbox::new().init();
    sandbox.write("b.toml", settings);
    sandbox.write("old.csv", "id,bill\n1,B-0041\n2,B-0007\n");
    let run = |line: &str| sandbox.run(&line.split(' ').collect::<Vec<_>>());
    let audit = "audit old.csv --generator bills --config b.toml --json";
    run(audit).fails(2, &["line 2"]);
    let report = run(&format!("{audit} --column bill")).json();
    let command = report["take_over"]["command"].as_str().unwrap();
    run(command.strip_prefix("nivid ").unwrap()).ok();
    assert_eq!(run("gen --config b.toml").ok(), "B-0042\n");
}

#[test]
fn the_command_repeats_the_list_and_the_charset() {
    let settings = "[generators.bills]\nkind = \"serial\"\ntemplate = \"É-{seq:4}\"\n";
    let sandbox = Sandbox::with_settings(settings).init();
    let json = b"{\"a\":[{\"id\":\"\xc9-0002\"}],\"b\":[{\"id\":\"\xc9-0041\"}]}";
    sandbox.write("old.json", json);
    let run = |line: &str| sandbox.run(&line.split(' ').collect::<Vec<_>>());
    let report = run("audit old.json --generator bills --list b --charset latin1 --json").json();
    let command = report["take_over"]["command"].as_str().unwrap();
    run(command.strip_prefix("nivid ").unwrap()).ok();
    assert_eq!(run("gen").ok(), "É-0042\n");
}

#[test]
fn the_report_says_what_was_read_of_each_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "name,id\nAda,1\nBo,2\n");
    sandbox.write("b.txt", "3\n");
    let read = &sandbox.run(&["audit", "a.csv", "b.txt", "--json"]).json()["read"];
    assert_eq!(read[0]["column"], "id");
    assert_eq!(read[0]["rows_used"], 2);
    assert_eq!(read[1]["file"], "b.txt");
    let run = sandbox.run(&["audit", "a.csv", "b.txt"]);
    let read: Vec<_> = run
        .ok()
        .lines()
        .filter(|it| it.starts_with("Read "))
        .collect();
    assert!(
        read[0].contains("a.csv") && read[1].contains("b.txt"),
        "{run:?}"
    );
}
