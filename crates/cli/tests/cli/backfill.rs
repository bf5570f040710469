mod rehearsal;

use std::io::{BufRead, BufReader, Write};

use nivid::{Id, Layout};

use crate::sandbox::{Sandbox, field};

const BACKFILL: &[&str] = &["backfill", "--node", "5"];
const NEW_YEAR_2020: i64 = 1_577_836_800_000;

fn unix_ms(id: Id) -> i64 {
    let layout = Layout::preset("snowflake").unwrap();
    layout.decode(id).unwrap().unix_ms()
}

#[test]
fn each_row_gets_an_id_of_its_own_time() {
    let rows =
        "2020-01-01\n1577836800\r\n2020-01-01T00:00:00.250Z\n \"2020/01/02\" \n1677836800123";
    let ids = Sandbox::new().init().pipe(BACKFILL, rows).ids();
    let offsets: Vec<_> = ids.iter().map(|&id| unix_ms(id) - NEW_YEAR_2020).collect();
    assert_eq!(offsets, [0, 0, 250, 86_400_000, 100_000_000_123]);
    assert!(ids.is_sorted_by(|a, b| a < b));
    assert!(ids.iter().all(|&id| field("snowflake", id, "node") == 5));
}

#[test]
fn more_rows_than_a_tick_holds_stay_unique() {
    let ids = Sandbox::new()
        .init()
        .pipe(BACKFILL, "2020-01-01\n".repeat(10_000))
        .ids();
    assert_eq!(ids.len(), 10_000);
    assert!(ids.is_sorted_by(|a, b| a < b));
}

#[test]
fn the_zone_applies_to_times_without_an_offset() {
    let args = ["backfill", "--node", "5", "--zone", "Asia/Shanghai"];
    let ids = Sandbox::new().init().pipe(&args, "2020-01-01 08:00").ids();
    assert_eq!(unix_ms(ids[0]), NEW_YEAR_2020);
}

#[test]
fn a_blank_line_keeps_the_later_ids_beside_their_rows() {
    let run = Sandbox::new()
        .init()
        .pipe(BACKFILL, "2020-01-01\n\n \n2020-01-02\n\n");
    let blank: Vec<_> = run.ok().lines().map(str::is_empty).collect();
    assert_eq!(blank, [false, true, true, false, true]);
}

#[test]
fn a_file_from_powershell_is_read() {
    let text = "\u{feff}2020-01-01\r\n2020-01-02\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, text.into()] {
        let ids = Sandbox::new().init().pipe(BACKFILL, bytes).ids();
        assert_eq!((ids.len(), unix_ms(ids[0])), (2, NEW_YEAR_2020));
    }
}

#[test]
fn a_late_bad_row_is_named_and_the_ids_before_it_are_printed() {
    let good = "2020-01-01\n".repeat(20_000);
    let long = "1".repeat(1_000_000);
    let cases: [(&[u8], &str); 5] = [
        (b"2019-12-31", "sort"),
        (b"yesterday", "yesterday"),
        (b"2100-01-01", "2100"),
        (b"\xff\xff", "UTF-8"),
        (long.as_bytes(), "longer than"),
    ];
    for (row, phrase) in cases {
        let run = Sandbox::new()
            .init()
            .pipe(BACKFILL, [good.as_bytes(), row].concat());
        run.fails(2, &["stdin, line 20001", phrase]);
        assert_eq!(run.stdout.lines().count(), 20_000);
    }
    let run = Sandbox::new().init().pipe(BACKFILL, "2001-01-01");
    run.fails(2, &["line 1", "2001"]);
}

#[test]
fn a_node_goes_on_with_later_rows_and_refuses_earlier_ones() {
    let sandbox = Sandbox::new().init();
    sandbox.pipe(BACKFILL, "2020-01-01\n2020-06-01").ok();
    let again = sandbox.pipe(BACKFILL, "2020-01-01");
    assert!(
        again.code != Some(0) && again.stdout.is_empty(),
        "{again:?}"
    );
    assert_eq!(sandbox.pipe(BACKFILL, "2020-06-02").ids().len(), 1);
}

#[test]
fn a_node_that_has_issued_live_ids_is_refused() {
    let sandbox = Sandbox::new().init();
    sandbox.run(&["gen", "--node", "5"]).ok();
    let run = sandbox.pipe(BACKFILL, "2020-01-01");
    assert!(run.code != Some(0) && run.stdout.is_empty(), "{run:?}");
}

#[test]
fn the_node_must_be_given_and_fit() {
    let sandbox = Sandbox::new().init();
    sandbox.run(&["backfill"]).fails(2, &["--node"]);
    let run = sandbox.run(&["backfill", "--node", "1024"]);
    run.fails(2, &["1024"]);
}

#[test]
fn keys_come_from_the_rows_or_from_the_flag() {
    let shards = |args: &[&str], rows| {
        let run = Sandbox::new().init().pipe(
            &[&["backfill", "sharded", "--node", "5"], args].concat(),
            rows,
        );
        let shard = |id: Id| id.as_u64() % 256;
        run.ids().into_iter().map(shard).collect::<Vec<_>>()
    };
    let rows = "2026-01-02,7\n2026-01-02 10:00,258\n\"2026-01-03\", \"9\"";
    let wide = "2026-01-02\t5\t42\n2026-01-03\t6\t42\n";
    assert_eq!(shards(&["--key-column", "3"], wide), [42, 42]);
    assert_eq!(shards(&[], rows), [7, 2, 9]);
    assert_eq!(shards(&["--key", "3"], "2026-01-02\n2026-01-03"), [3, 3]);

    let run = Sandbox::new()
        .init()
        .pipe(&["backfill", "sharded", "--node", "5"], "2026-01-02");
    run.fails(2, &["line 1", "no key"]);
}

#[test]
#[cfg(unix)]
fn a_row_is_answered_at_once_and_a_signal_gives_the_node_back() {
    let sandbox = Sandbox::new().init();
    let mut child = sandbox.start(BACKFILL);
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"2020-01-01\n").unwrap();
    let mut answer = String::new();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    stdout.read_line(&mut answer).unwrap();
    assert_eq!(unix_ms(answer.parse().unwrap()), NEW_YEAR_2020);

    crate::sandbox::end_with_signal(child, 15);
    let next = sandbox.pipe(BACKFILL, "2020-01-01 00:00:00.001");
    assert_eq!(unix_ms(next.ids()[0]), NEW_YEAR_2020 + 1);
}

#[test]
fn a_table_keeps_its_ids_beside_their_rows() {
    let rows = "created_at;paid_at\n2020-01-01;2020-02-02\n";
    Sandbox::new()
        .init()
        .pipe(BACKFILL, rows)
        .fails(2, &["--column"]);
    let run = Sandbox::new()
        .init()
        .pipe(&[BACKFILL, &["--column", "Created_At"]].concat(), rows);
    let id = run.ok().strip_prefix('\n').unwrap().trim_end();
    assert_eq!(unix_ms(id.parse().unwrap()), NEW_YEAR_2020);
}

#[test]
fn a_mistake_in_the_first_rows_leaves_the_node_id_unused() {
    let sandbox = Sandbox::new().init();
    let args = ["backfill", "sharded", "--node", "5"];
    for (row, phrase) in [
        ("2026-01-03,NULL", "NULL"),
        ("2026-01-02,7", "sort"),
        ("03/04/2026,7", "--date-order"),
    ] {
        let run = sandbox.pipe(&args, format!("2026-01-03,7\n{row}\n"));
        run.fails(2, &["line 2", phrase]);
        assert_eq!(run.stdout, "");
    }
    assert_eq!(sandbox.pipe(&args, "2026-01-02,7\n").ids().len(), 1);
}

#[test]
fn ids_are_appended_to_rows_whose_date_order_is_given() {
    let args = [BACKFILL, &["--append", "--date-order", "dmy"]].concat();
    let run = Sandbox::new().init().pipe(&args, "id;day\n7;02/01/2020\n");
    let id = run
        .ok()
        .strip_prefix("id;day;new_id\n7;02/01/2020;")
        .unwrap();
    assert_eq!(
        unix_ms(id.trim_end().parse().unwrap()),
        NEW_YEAR_2020 + 86_400_000
    );
}
