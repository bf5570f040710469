//! What `audit` does not guess, and when it offers no `raise`.

use nivid::Layout;
use serde_json::{Value, json};

use super::{THEN, audit, id, lines};
use crate::sandbox::{Sandbox, now_unix_ms};

const NAMED: &[&str] = &["--layout", "snowflake"];

#[track_caller]
fn assert_no_raise(report: &Value, cause: &str) {
    assert_eq!(report["take_over"], Value::Null);
    assert!(report["notes"].to_string().contains(cause), "{report}");
}

#[test]
fn rival_layouts_are_listed_and_none_is_taken_for_a_fact() {
    for preset in ["yitter", "shardingsphere", "snowflake"] {
        let layout = Layout::preset(preset).unwrap();
        let ids = [0, 60_000, 60_000].map(|ms| layout.make(THEN + ms, &[]).unwrap());
        let report = audit(&[], lines(ids), 1);
        for key in ["layout", "times", "nodes", "peak", "take_over"] {
            assert_eq!(report[key], Value::Null, "{report}");
        }
        assert_eq!(report["duplicates"][0]["likely_cause"], Value::Null);
        let mut candidates = report["candidates"].as_array().unwrap().iter();
        let right = candidates.find(|it| it["name"] == preset).unwrap();
        assert_eq!(right["flags"], format!("--layout {preset}"));
        assert_eq!(right["first"], "2026-09-01T00:00:00.000Z");
        assert_eq!(right["last"], "2026-09-01T00:01:00.000Z");
        let named = audit(&["--layout", preset], lines(ids), 1);
        assert!(named["take_over"]["settings"].to_string().contains(preset));
    }
}

#[test]
fn a_generator_in_the_settings_is_a_candidate_like_any_other() {
    let sandbox = Sandbox::with_settings("[generators.orders]\n");
    let run = sandbox.pipe(&["audit"], lines([id(0, 1, 0)]));
    assert!(run.ok().contains("--generator orders "), "{run:?}");
    assert!(!run.stdout.contains("nivid raise"), "{run:?}");
}

#[test]
fn the_only_plausible_layout_is_used() {
    let settings = "[generators.orders]\nlayout = \"time:32,node:2,sequence:4\"\n\
                    epoch = \"2026-01-01\"\ntick = \"1s\"\n";
    let run = Sandbox::with_settings(settings).pipe(&["audit", "--json"], "640000000\n");
    let report = run.json();
    assert_eq!(report["layout"]["guessed"], true);
    let command = "nivid raise orders --above 640000000";
    assert_eq!(report["take_over"]["command"], command);
}

#[test]
fn an_id_in_the_future_gets_no_raise() {
    let ids = [id(0, 1, 0), id(now_unix_ms() + 3_600_000 - THEN, 1, 0)];
    assert_no_raise(&audit(NAMED, lines(ids), 0), "future");
    let settings = "[generators.bills]\nkind = \"serial\"\nzone = \"UTC\"\n\
                    template = \"B{date:%Y%m%d}-{seq:4}\"\n";
    let arguments = ["audit", "--json", "--generator", "bills"];
    let run = Sandbox::with_settings(settings).pipe(&arguments, "B20990101-0001\n");
    assert_no_raise(&run.json(), "future");
}

#[test]
fn ids_that_went_through_a_float_get_no_raise_and_blame_no_node() {
    let ids = || (0..30).map(|n| id(n * 61_003, 33, 300 + n as u64 * 37));
    type Rounding = fn(u64) -> String;
    let roundings: [(&str, Rounding); 3] = [
        ("float", |id| (id as f64 as u64).to_string()),
        ("javascript", |id| (id as f64).to_string()),
        ("spreadsheet", |id| (id - id % 10_000).to_string()),
    ];
    for (by, round) in roundings {
        let report = audit(NAMED, lines(ids().chain(ids().take(1)).map(round)), 1);
        assert_eq!(report["rounded"]["by"], by);
        assert_no_raise(&report, "went through a float");
        let cause = report["duplicates"][0]["likely_cause"].to_string();
        assert!(cause.contains("rounded to one"), "{cause}");
    }
}

#[test]
fn a_few_round_ids_and_a_quiet_generators_ids_are_not_called_rounded() {
    let intact = |ids: Vec<u64>| {
        let report = audit(NAMED, lines(ids), 0);
        assert_eq!(report["rounded"], Value::Null);
        assert!(report["take_over"].is_object(), "{report}");
    };
    let printed = |n| (id(n, 5, 1) as f64).to_string().parse().unwrap();
    intact(vec![printed(0)]);
    intact(vec![printed(0), printed(1)]);
    intact(vec![id(0, 5, 0) / 10_000 * 10_000]);
    intact(vec![id(0, 5, 256), id(1, 5, 512), id(2, 5, 768)]);
    intact((0..5000).map(|n| id(n * 977, n as u64 % 7, 0)).collect());
    let one_burst = (0..300).map(|sequence| id(1, 5, sequence));
    let quiet = (0..20_000).map(|n| id(n * 977, 5, 0));
    intact(quiet.chain(one_burst).collect());
}

#[test]
fn only_a_row_that_may_hide_an_id_stops_the_raise() {
    assert_no_raise(&audit(&[], "11\n12\n9x9\n", 2), "cannot be read");
    assert_no_raise(&audit(&[], "11\n12\n0100\n", 0), "compared as text");
    let report = audit(&[], "id,name\n11,a\n,b\nNULL,c\n12,d\n", 2);
    assert_eq!(report["take_over"]["command"], "nivid raise ids --above 12");
}

#[test]
fn thirty_two_digits_are_a_uuid_only_among_uuids() {
    let digits = "20260310101540008000000000007919";
    assert_eq!(audit(&[], lines([digits]), 0)["kinds"][0]["kind"], "text");
    let report = audit(
        &[],
        lines([digits, "20260310-1015-4000-8000-000000007919"]),
        1,
    );
    assert_eq!(report["duplicates"][0]["lines"], json!([1, 2]));
}

#[test]
fn lines_and_words_are_not_compared_but_serials_with_spaces_and_codes_are() {
    let column = |cells: &[&str]| "id,n\n".to_owned() + &cells.join(",1\n") + ",1\n";
    for cells in [
        ["1 2028047848318308360", "2 2028047848318308360"],
        ["10:00:01 INFO 17", "10:00:02 INFO 17"],
        ["created order 17", "paid order 17"],
        ["paid", "Shipped"],
        ["A-1", "pending"],
    ] {
        let run = Sandbox::new().pipe(&["audit"], column(&cells));
        run.fails(2, &[]);
        assert!(!run.stdout.contains(cells[1]), "{run:?}");
    }
    for cells in [["INV 2026 001", "INV 2026 002"], ["kqzxw", "k7zxw"]] {
        assert_eq!(audit(&[], column(&cells), 0)["distinct"], 2);
    }
    let named = audit(&["--column", "id"], column(&["kqzxw", "kqzxw"]), 1);
    assert_eq!(named["duplicate_count"], 1);
}

#[cfg(unix)]
#[test]
fn the_command_runs_in_a_shell_whatever_the_names() {
    let settings = "[generators.\"-a.b\"]\nkind = \"serial\"\ntemplate = \"B-{seq:4}\"\n";
    for file in ["it's $HOME `x`.csv", "-old.csv", "a\x1b\n%s\\.csv"] {
        let sandbox = Sandbox::with_settings(settings).init();
        sandbox.write(file, "id,bill's no\n1,B-0041\n2,B-0007\n");
        let flags = ["--generator=-a.b", "--column", "bill's no", "--", file];
        let run = sandbox.run(&[&["audit"], &flags[..]].concat());
        sandbox.shell(run.ok().lines().last().unwrap()).ok();
        assert_eq!(sandbox.run(&["gen"]).ok(), "B-0042\n");
    }
}

#[test]
fn vestas_last_ids_are_not_taken_for_earlier_ones() {
    for kind in ["seconds", "milliseconds", "short"] {
        let preset = format!("vesta-2018-{kind}");
        let layout = Layout::preset(&preset).unwrap();
        let ids = [0, 60_000].map(|ms| layout.make(THEN + ms, &[]).unwrap());
        let report = audit(&[], lines(ids), 0);
        assert_eq!(report["times"], Value::Null, "{report}");
        let mut candidates = report["candidates"].as_array().unwrap().iter();
        let right = candidates.find(|it| it["name"] == *preset).unwrap();
        assert_eq!(right["first"], "2026-09-01T00:00:00.000Z");

        let notes = audit(&["--layout", "vesta"], lines(ids), 0)["notes"].to_string();
        let offer = format!("--layout {preset} (2026-09-01T00:00:00.000Z to");
        assert!(notes.contains(&offer), "{notes}");
        let named = audit(&["--layout", &preset], lines(ids), 0);
        assert!(named["take_over"]["settings"].to_string().contains(&preset));
    }
}

#[test]
fn a_preset_that_only_reads_is_taken_over_with_its_type_bit() {
    let layout = Layout::preset("vesta-2015-milliseconds").unwrap();
    let ids = lines([layout.make(THEN, &[]).unwrap()]);
    let report = audit(&["--layout", layout.name()], ids, 0);
    let sandbox = Sandbox::with_settings(report["take_over"]["settings"].as_str().unwrap()).init();
    let next = layout.decode(sandbox.run(&["gen"]).ids()[0]).unwrap();
    assert!(next.unix_ms().abs_diff(now_unix_ms()) < 60_000);
}
