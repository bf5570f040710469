//! One table, exported by the real programs in each of their styles.

use std::process::Command;

use nivid_testbed::tools::{python, stdout_of};
use nivid_testbed::{MariaDb, Postgres};
use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const REPEATED: &str = "2028047848318308360";
/// The notes hold what separates cells and rows, and what starts comments and footers.
const TABLE: &str = "
CREATE TABLE orders (note text, id bigint, total decimal(8, 2));
INSERT INTO orders VALUES
    ('茶, \"green\"; hot', 2028047592453181447, 12.50),
    ('two
lines', 2028047848318308360, NULL),
    ('# best', 2028048104183435273, 3.25),
    (NULL, 2028047848318308360, 0.75),
    ('Total', 2028048615913689099, 8.10);";
const SELECT: &str = "SELECT * FROM orders";

#[track_caller]
fn has_the_repeat(run: &Run, export: &str) {
    assert_eq!(run.code, Some(1), "{export}\n{run:?}");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let found = [
        &report["count"],
        &report["distinct"],
        &report["duplicates"][0]["id"],
    ];
    assert_eq!(json!(found), json!([5, 4, REPEATED]), "{export}");
}

/// Checks that `audit` finds the repeat, and that `route` answers beside each ID's line.
#[track_caller]
fn is_read(export: &str) {
    let sandbox = Sandbox::new();
    has_the_repeat(&sandbox.pipe(&["audit", "--json"], export), export);

    let routed = sandbox.pipe(&["route", "--shards", "10"], export);
    assert_eq!(routed.ok().lines().count(), export.lines().count());
    let answers: Vec<_> = routed.ok().split_whitespace().collect();
    assert_eq!(answers, ["7", "0", "3", "0", "9"], "{export}");
}

#[track_caller]
fn is_named_a_dump(dump: &str) {
    (Sandbox::new().pipe(&["audit"], dump)).fails(2, &["SQL dump"]);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn psql_is_read() {
    let postgres = Postgres::start();
    postgres.sql(TABLE);
    let styles: [&[&str]; 8] = [
        &[],
        &["--csv"],
        &["--csv", "--tuples-only"],
        &["--tuples-only"],
        &["--expanded"],
        &["--pset=border=2"],
        &["--pset=border=2", "--pset=linestyle=unicode"],
        &["--pset=null=(null)", "--command=\\timing"],
    ];
    for style in styles {
        is_read(&stdout_of(postgres.psql().args(style).args(["-c", SELECT])));
    }
    for query in [
        "COPY orders TO STDOUT",
        "COPY orders TO STDOUT WITH (FORMAT csv, HEADER, FORCE_QUOTE *)",
        "SELECT row_to_json(orders) FROM orders",
    ] {
        is_read(&postgres.sql(query));
    }
    is_named_a_dump(&postgres.dump());
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn mariadb_is_read() {
    let mariadb = MariaDb::start();
    mariadb.sql(&format!(
        "SET NAMES utf8mb4; USE shop; ALTER DATABASE shop CHARACTER SET utf8mb4; {TABLE}"
    ));
    let styles: [&[&str]; 5] = [
        &["--batch"],
        &["--batch", "--skip-column-names"],
        &["--table"],
        &["--table", "-vvv"],
        &["--vertical"],
    ];
    for style in styles {
        let mut client = mariadb.client();
        client.args(["--default-character-set=utf8mb4", "shop", "-e", SELECT]);
        is_read(&stdout_of(client.args(style)));
    }
    is_named_a_dump(&mariadb.dump());
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn sqlite_is_read() {
    let sandbox = Sandbox::new();
    let sqlite = |args: &[&str]| {
        let mut sqlite = Command::new("sqlite3");
        sqlite.args(["-init", "/dev/null"]);
        stdout_of(sqlite.arg(sandbox.path("shop.db")).args(args))
    };
    sqlite(&[TABLE]);
    for style in ["csv", "box", "table"] {
        is_read(&sqlite(&[".headers on", &format!(".mode {style}"), SELECT]));
    }
    // These styles do not show where a value of several lines ends.
    let flat = "SELECT replace(note, char(10), ' ') AS note, id, total FROM orders";
    for style in ["column", "markdown", "list", "tabs", "line"] {
        is_read(&sqlite(&[".headers on", &format!(".mode {style}"), flat]));
    }
    let json = sqlite(&[".mode json", SELECT]);
    has_the_repeat(&sandbox.pipe(&["audit", "--json"], &json), &json);
    is_named_a_dump(&sqlite(&[".dump"]));
    (sandbox.run(&["audit", "shop.db"])).fails(2, &["SQLite", "sqlite3"]);
}

#[test]
#[ignore = "needs pandas; run scripts/test"]
fn pandas_is_read() {
    let script = "
import sqlite3, sys, pandas
database = sqlite3.connect(':memory:')
database.executescript(sys.argv[1])
orders = pandas.read_sql(sys.argv[2], database)
orders.to_csv('indexed.csv')
orders.to_csv('excel.csv', sep=';', decimal=',', encoding='utf-8-sig', index=False)
orders.to_csv('wide.tsv', sep='\\t', encoding='utf-16', index=False)
orders.to_csv('chinese.csv', encoding='gbk', index=False)
orders.to_csv('packed.csv.gz', index=False)
orders.to_json('records.json', orient='records', indent=2)
orders.to_json('lines.jsonl', orient='records', lines=True)
orders.astype({'id': str}).to_excel('text.xlsx', index=False)

orders.to_excel('numbers.xlsx', index=False)
orders.astype({'id': float}).to_csv('floats.csv', index=False)
for packing in ['bz2', 'xz', 'zip']:
    orders.to_csv('packed.csv.' + packing)
";
    let sandbox = Sandbox::new();
    let mut python = python();
    python.current_dir(sandbox.path("."));
    stdout_of(python.args(["-c", script, TABLE, SELECT]));
    for name in [
        "indexed.csv",
        "excel.csv",
        "wide.tsv",
        "chinese.csv",
        "packed.csv.gz",
        "records.json",
        "lines.jsonl",
        "text.xlsx",
    ] {
        has_the_repeat(&sandbox.run(&["audit", "--json", name]), name);
    }
    for (name, cause) in [
        ("numbers.xlsx", "digits"),
        ("floats.csv", "digits"),
        ("packed.csv.bz2", "bzip2"),
        ("packed.csv.xz", "xz"),
        ("packed.csv.zip", "ZIP"),
    ] {
        (sandbox.pipe(&["audit"], std::fs::read(sandbox.path(name)).unwrap())).fails(2, &[cause]);
    }
}
