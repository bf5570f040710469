//! Formats that are not read, each with the way to export it.

use super::cell::{is_rule, is_time};

/// First bytes, and what to say of them.
pub(super) const MARKS: [(&[u8], &str); 11] = [
    (b"\x1f\x8b", "it is packed twice; unpack it once"),
    (
        b"\xd0\xcf\x11\xe0",
        "it is an old .xls workbook, or has a password; save it as .xlsx or CSV",
    ),
    (
        b"PAR1\x15",
        "it is Parquet; export the column: duckdb -csv -c \"SELECT id FROM read_parquet('FILE')\"",
    ),
    (
        b"SQLite format 3\0",
        "it is an SQLite database; export the column: sqlite3 FILE 'SELECT id FROM orders'",
    ),
    (
        b"PGDMP\x01",
        "it is a PostgreSQL dump; restore it, and export the column: psql --csv -c 'SELECT id FROM orders'",
    ),
    (
        b"BZh?1AY&SY",
        "it is packed with bzip2; pipe it in: bzip2 -dc FILE",
    ),
    (
        b"\x28\xb5\x2f\xfd",
        "it is packed with zstd; pipe it in: zstd -dc FILE",
    ),
    (b"\xfd7zXZ", "it is packed with xz; pipe it in: xz -dc FILE"),
    (
        b"\x04\x22\x4d\x18",
        "it is packed with lz4; pipe it in: lz4 -dc FILE",
    ),
    (
        b"7z\xbc\xaf",
        "it is a 7z archive; pipe its file in: 7z e -so FILE",
    ),
    (b"%PDF-", "it is a PDF; export the table as CSV"),
];

pub(super) const CUT_OUT: &str = "cut the IDs out first, as with grep -oE '[0-9]{15,}' FILE";

/// What is wrong with text that starts like this.
pub(super) fn by_text(text: &str) -> Option<String> {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines().next()?;
    let problem = if text.bytes().take(64).filter(|&byte| byte == 0).count() > 1 {
        "it is not text, or is UTF-16 with no byte-order mark; export it as CSV, or give --charset utf-16le"
    } else if is_sql(first) || first.starts_with(['-', '/']) && lines().take(200).any(is_sql) {
        "it is an SQL dump; load it into a database, and export the column: \
         mysql -B -e 'SELECT id FROM orders', psql --csv -c '…' or sqlite3 DATABASE '…'"
    } else if first.starts_with('<') && first.ends_with('>') && lines().any(|it| it.contains("</"))
    {
        "it is XML or HTML; export it as CSV, or cut the IDs out: xmllint --xpath '//id/text()' FILE"
    } else if !first.contains('|')
        && lines().nth(1).is_some_and(is_rule)
        && lines().nth(2).is_some_and(|row| row.starts_with('['))
    {
        "it is JSON in a drawn table; export it with nothing around it, as with psql -At"
    } else if is_logged(first) {
        return Some(format!("it is a log; {CUT_OUT}"));
    } else {
        return None;
    };
    Some(problem.to_owned())
}

fn is_sql(line: &str) -> bool {
    let starts = "insert into |insert ignore into |replace into |create table |drop table |\
                  begin transaction;|begin;|pragma foreign_keys|set statement_timeout|set names |/*!";
    let begins = |start: &str| {
        line.get(..start.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(start))
    };
    starts.split('|').any(begins)
}

/// A time and then a level, as words.
fn is_logged(line: &str) -> bool {
    let levels = [
        "TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL",
    ];
    let mut words = line.split([' ', '[', ']']).filter(|word| !word.is_empty());
    !line.contains(['\t', '|'])
        && words.next().is_some_and(is_time)
        && words.take(6).any(|word| levels.contains(&word))
}
