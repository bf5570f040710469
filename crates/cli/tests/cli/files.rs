//! The files in `saved/`, each of which stands for a way in which people save IDs. Their values are
//! made up.

use std::fs;

use nivid::Id;
use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox, field};

fn saved(name: &str) -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/saved");
    fs::read(format!("{folder}/{name}")).unwrap()
}

fn audit(name: &str, flags: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write(name, saved(name));
    sandbox.run(&[&["audit", "--json", name], flags].concat())
}

#[track_caller]
fn report(name: &str, flags: &[&str], code: i32) -> Value {
    let run = audit(name, flags);
    run.fails(code, &[]);
    serde_json::from_str(&run.stdout).unwrap()
}

/// Checks that there are `count` IDs, of which only `id` occurs twice.
#[track_caller]
fn repeats(name: &str, flags: &[&str], count: u64, id: &str) -> Value {
    let report = report(name, flags, 1);
    let found = json!([
        report["count"],
        report["distinct"],
        report["duplicates"][0]["id"]
    ]);
    assert_eq!(found, json!([count, count - 1, id]), "{name}");
    report
}

#[track_caller]
fn has_the_repeat(name: &str, flags: &[&str]) -> Value {
    repeats(name, flags, 5, "2028047848318308360")
}

#[track_caller]
fn stops(name: &str, flags: &[&str], phrases: &[&str]) {
    let run = audit(name, flags);
    run.fails(2, phrases);
    assert_eq!(run.stdout, "", "{name}");
}

fn with_generators() -> Sandbox {
    let settings = "[generators.plain]\n[generators.sharded]\nlayout = 'sharded'\n\
                    [generators.numbers]\nkind = 'counter'";
    Sandbox::with_settings(settings).init()
}

fn backfill(sandbox: &Sandbox, generator: &str, name: &str, flags: &[&str]) -> Run {
    let args = [&["backfill", generator, "--node", "9"], flags].concat();
    sandbox.pipe(&args, saved(name))
}

#[track_caller]
fn shards(run: &Run) -> Vec<u64> {
    let ids = run.ok().lines().filter(|line| !line.is_empty());
    ids.map(|id| field("sharded", Id::new(id.parse().unwrap()), "shard"))
        .collect()
}

#[test]
fn what_is_in_the_way_of_the_ids_changes_nothing() {
    for name in [
        "clean.txt",
        "powershell-utf16.txt",
        "excel-gbk.csv",
        "semicolon-bom.csv",
        "psql.txt",
        "mysql.txt",
        "numbers.jsonl",
    ] {
        repeats(name, &[], 7, "2102038470514978818");
    }
}

#[test]
fn digits_lost_to_scientific_notation_stop_the_audit() {
    stops("excel-damaged.csv", &[], &["line 2", "2.10204E+18"]);
}

#[test]
fn rival_columns_are_shown_with_a_value_and_the_flag() {
    let ids = ["order_id", "user_id", "2102038470456258560", "--column"];
    stops("two-id-columns.csv", &[], &ids);
    let numbers = ["order_sn", "user_id", "2024786101662658561", "--column"];
    stops("col-order-sn.csv", &[], &numbers);
    let serials = ["invoice", "customer_id", "INV-2026-0001", "--column"];
    stops("col-invoice.csv", &[], &serials);

    let report = has_the_repeat("col-order-sn.csv", &["--column", "order_sn"]);
    assert_eq!(report["read"][0]["column"], "order_sn");
    assert_eq!(report["read"][0]["rows_used"], 5);
    let invoice = ["--column", "invoice"];
    repeats("col-invoice.csv", &invoice, 5, "INV-2026-0002");
}

#[test]
fn raise_guesses_no_column() {
    let sandbox = with_generators();
    sandbox.write("orders.csv", saved("col-raise-repeats.csv"));
    let raise = ["raise", "numbers", "--above-all", "orders.csv"];
    (sandbox.run(&raise)).fails(2, &["order_num", "customer_id", "--column"]);

    let raised = sandbox.run(&[&raise[..], &["--column", "order_num"]].concat());
    assert!(raised.ok().contains("order_num"), "{raised:?}");
    assert_eq!(sandbox.run(&["gen", "numbers"]).ok(), "106\n");
}

#[test]
fn a_key_among_several_columns_must_be_named() {
    let (sandbox, name) = (with_generators(), "key-third-column-csv.csv");
    backfill(&sandbox, "sharded", name, &[]).fails(2, &["--key-column"]);
    // The same node ID still serves, so the first run has stored nothing.
    let run = backfill(&sandbox, "sharded", name, &["--key-column", "2"]);
    assert_eq!(shards(&run), [42; 5]);
}

#[test]
fn what_is_no_key_gets_no_shard() {
    for (name, phrases) in [
        ("key-null.csv", ["line 3", "NULL"]),
        ("key-scientific.csv", ["line 2", "2.02805E+18"]),
        ("key-pandas-index.csv", ["key", "--key-column"]),
    ] {
        let run = backfill(&with_generators(), "sharded", name, &[]);
        run.fails(2, &phrases);
        let ids = run.stdout.split_whitespace();
        assert!(
            ids.count() <= usize::from(name == "key-null.csv"),
            "{run:?}"
        );
    }
}

#[test]
fn a_key_in_a_code_page_needs_its_name() {
    let (sandbox, name) = (with_generators(), "key-windows-1252.csv");
    backfill(&sandbox, "sharded", name, &[]).fails(2, &["--charset"]);
    let run = backfill(&sandbox, "sharded", name, &["--charset", "windows-1252"]);
    assert_eq!(shards(&run), [21]);
}

#[test]
fn rival_times_are_both_named() {
    let run = backfill(&with_generators(), "plain", "time-gmt-create.csv", &[]);
    run.fails(2, &["gmt_create", "pay_date", "--column"]);
}

#[test]
fn every_page_of_json_is_read() {
    stops("json-pages.jsonl", &[], &["data", "--list"]);
    has_the_repeat("json-pages.jsonl", &["--list", "data"]);
    has_the_repeat("json-own-http-replies.jsonl", &[]);
}

#[test]
fn either_of_two_lists_can_be_chosen() {
    let name = "json-two-lists.json";
    stops(name, &[], &["users", "orders", "--list"]);
    has_the_repeat(name, &["--list", "orders"]);
    assert_eq!(report(name, &["--list", "users"], 0)["count"], 2);
}

#[test]
fn json_from_python_is_read_or_its_cause_is_named() {
    stops("json-pandas-default.json", &[], &["orient=\"records\""]);
    audit("json-nan-elsewhere.jsonl", &[]).fails(2, &["line 4", "NaN"]);
}

#[test]
fn dumps_and_logs_are_named_and_never_compared_by_the_line() {
    stops("text-sqlite-dump.sql", &[], &["SQL dump", "SELECT"]);
    let first = ["--column", "1"];
    stops("text-mysqldump-advice.sql", &first, &["SQL dump", "SELECT"]);
    stops("text-log-comma-millis.log", &[], &["log", "grep"]);
    stops("bracketed-log.log", &[], &["log", "grep"]);
}

#[test]
fn no_row_is_lost_to_a_hash_or_a_line_end() {
    has_the_repeat("hash-first-cell.csv", &[]);
    has_the_repeat("outfile-newline.tsv", &[]);
    has_the_repeat("sqlite-box-newline.txt", &[]);
    let run = audit("quoted-newline.csv", &[]);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(report["duplicate_count"], 0);
}

#[test]
fn ids_that_went_through_a_float_get_no_raise() {
    let report = report("double-int.txt", &["--layout", "snowflake"], 1);
    assert_eq!(report["rounded"]["count"], report["distinct"]);
    assert_eq!(report["take_over"], Value::Null);
    let cause = report["duplicates"][0]["likely_cause"].to_string();
    assert!(
        !cause.contains("clock") && !cause.contains("node"),
        "{cause}"
    );
}

#[test]
fn settings_wait_until_one_of_several_layouts_is_named() {
    for preset in ["yitter", "shardingsphere"] {
        let name = format!("guess-{preset}.txt");
        let guessed = report(&name, &[], 0);
        assert_eq!(guessed["take_over"], Value::Null);
        assert!(guessed.to_string().contains(preset), "{guessed}");

        let named = report(&name, &["--layout", preset], 0);
        let time = |end: &str| named["times"][end].as_str().unwrap()[..7].to_owned();
        assert_eq!([time("first"), time("last")], ["2026-03", "2026-04"]);
        let settings = named["take_over"]["settings"].as_str().unwrap();
        assert!(settings.contains(preset), "{settings}");
    }
}

#[test]
fn serials_of_32_digits_are_no_uuids() {
    let report = report("guess-32-digit-serial.txt", &[], 0);
    assert_eq!(report["kinds"][0]["kind"], "text");
    assert_eq!(report["kinds"][0]["count"], 5);
}

#[test]
fn append_stops_where_it_would_change_a_cell() {
    let append = |input: &[u8], flags: &[&str]| {
        let args = [&["route", "--shards", "4", "--append"], flags].concat();
        Sandbox::new().pipe(&args, input)
    };
    append(b"id\tnote\n21\ttwo\\\nlines\n22\tx\n", &[]).fails(2, &["line 2", "backslash"]);
    append(b"id,note\n21,a\xff\n", &["--charset", "gbk"]).fails(2, &["line 2", "not text"]);
    let late = "{\"id\":21}\n".repeat(300) + "{\"id\":22,\"shard\":9}\n";
    append(late.as_bytes(), &[]).fails(2, &["line 301", "rename"]);
}

#[test]
fn a_link_or_a_bracket_hides_no_repeat() {
    let ids =
        "https://shop.example/orders/1001?page=2\n「1001」\nhttps://shop.example/v2?id=1001\n";
    let run = Sandbox::new().pipe(&["audit", "--json"], ids);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!([&report["count"], &report["distinct"]], [3, 1]);
    let queries = Sandbox::new().pipe(&["audit"], "page=1&id=1001\npage=2&id=1001\n");
    queries.fails(2, &["is a query"]);
}

#[test]
fn a_link_with_two_ids_is_not_read() {
    let link = "https://shop.example/users/5555?id=1001";
    let run = Sandbox::new().run(&["route", "--shards", "4", link]);
    run.fails(2, &["link"]);
}
