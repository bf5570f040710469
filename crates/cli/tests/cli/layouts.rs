//! `decode`, `make`, `range` and `layout`. docs/concepts/layouts.md holds their plain transcripts.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

/// A tweet from Twitter's API documentation.
const TWEET: &str = "1050118621198921728";
const ORDERS: &str = "[generators.orders]\nlayout = 'twitter'\nepoch = '2015-01-01'\n\
                      fields = { datacenter = 3 }\n";

fn run(sandbox: &Sandbox, line: &str) -> Run {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

fn nivid(line: &str) -> Run {
    run(&Sandbox::new(), line)
}

#[test]
fn decode_needs_no_store_and_prints_the_documented_json() {
    let sandbox = Sandbox::new();
    assert_eq!(
        run(&sandbox, &format!("decode --layout twitter --json {TWEET}")).json(),
        json!({"id": TWEET, "layout": "twitter", "unix_ms": 1539202764211i64,
               "time": "2018-10-10T20:19:24.211Z",
               "fields": {"datacenter": 10, "worker": 27, "sequence": 0}})
    );
    assert!(!sandbox.path("state").exists());
}

#[test]
fn decode_reads_pasted_lines_and_names_the_first_bad_one() {
    let input = format!("\u{feff}\"{TWEET}\",\r\n\n  '{TWEET}'\n1.05E+18\n{TWEET}\n");
    let run = Sandbox::new().pipe(&["decode", "--layout", "twitter"], input);
    run.fails(2, &["line 4", "1.05E+18", "scientific notation"]);
    assert_eq!(run.stdout.matches("worker=27").count(), 2);
}

#[test]
fn decode_answers_each_line_before_its_input_ends() {
    let sandbox = Sandbox::new();
    let mut child = sandbox
        .command(&["decode", "--layout", "twitter"])
        .spawn()
        .unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "{TWEET}").unwrap();
    let mut answer = String::new();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut answer)
        .unwrap();
    assert!(answer.contains("worker=27"));
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_bare_integer_lists_generators_first_and_merges_ties() {
    let sandbox = Sandbox::with_settings(ORDERS);
    let decoded = run(&sandbox, &format!("decode --json {TWEET}")).json();
    let candidates = decoded["candidates"].as_array().unwrap();
    assert_eq!(candidates[0]["generator"], "orders");
    let tied: Vec<_> = candidates
        .iter()
        .filter(|each| each["unix_ms"] == 1539202764211i64)
        .collect();
    assert_eq!(tied.len(), 1);
    assert_eq!(tied[0]["layout"], "snowflake");
    assert_eq!(tied[0]["also"][0]["fields"]["worker"], 27);
    assert_eq!(nivid("decode --json 42").json()["candidates"], json!([]));
}

#[test]
fn doubtful_ids_are_flagged_each_time_and_explained_once() {
    let run = nivid("decode --layout twitter --json 1050118621198921700 1050118621198921700 -1");
    let flags = |line| serde_json::from_str::<Value>(line).unwrap()["flags"].clone();
    assert_eq!(
        run.ok().lines().map(flags).collect::<Vec<_>>(),
        [
            json!(["rounded"]),
            json!(["rounded"]),
            json!(["sign-bit", "future"])
        ]
    );
    assert_eq!(run.stderr.matches("JavaScript").count(), 1);
}

#[test]
fn every_preset_decodes_what_it_makes_inside_its_range() {
    for layout in nivid::Layout::presets().filter(|layout| layout.name() != "vesta") {
        let time = (layout.epoch_unix_ms().max(1_600_000_000_000) / 1000 + 5) * 1000;
        let id = nivid(&format!("make --layout {layout} --time {time} sequence=5"));
        let id = id.ok().trim();
        let decoded = nivid(&format!("decode --json --layout {layout} {id}")).json();
        assert_eq!(decoded["unix_ms"], time, "{layout}");
        assert_eq!(decoded["fields"]["sequence"], 5, "{layout}");

        let above = if layout.name().starts_with("vesta-2015") {
            " machine=0"
        } else {
            ""
        };
        let range = nivid(&format!(
            "range --layout {layout} --from {time} --to {}{above}",
            time + 1
        ));
        let (min, max) = range.ok().trim().split_once(' ').unwrap();
        assert!(
            [min, id, max]
                .map(|id| id.parse::<u64>().unwrap())
                .is_sorted(),
            "{layout}"
        );
    }
}

#[test]
fn make_and_range_default_to_the_only_generator() {
    let sandbox = Sandbox::with_settings(ORDERS);
    assert_eq!(
        run(&sandbox, "make --time 2015-01-01").ok(),
        format!("{}\n", 3 << 17)
    );
    assert_eq!(
        run(&sandbox, "make --time 2015-01-01 datacenter=0").ok(),
        "0\n"
    );
    let range = run(
        &sandbox,
        "range --from 2015-01-01 --to 2015-01-01T00:00:00.001Z --json",
    );
    let note = "this goes by the time in the IDs, which a burst puts up to 1s ahead; --widen includes those";
    assert_eq!(
        range.json(),
        json!({"min": "0", "max": "4194303", "notes": [note]})
    );

    sandbox.write("nivid.toml", format!("{ORDERS}[generators.refunds]\n"));
    run(&sandbox, "make --time now").fails(2, &["--generator", "orders, refunds"]);
    run(&sandbox, "make --time now --generator refunds").ok();
}

#[test]
fn dates_do_not_depend_on_the_tz_variable() {
    let sandbox = Sandbox::new();
    for zone in ["UTC", "Asia/Shanghai"] {
        let mut make =
            sandbox.command(&["make", "--epoch", "2020-01-01", "--time", "1577836800001"]);
        let run = Run::from(make.env("TZ", zone).output().unwrap());
        assert_eq!(run.ok(), "4194304\n");
    }
}

#[test]
fn bad_input_exits_2_with_the_value_and_the_remedy() {
    for (line, phrases) in [
        (
            "layout time:42,node:11,sequence:12",
            ["65 bits", "take away"],
        ),
        ("layout node:10,sequence:12", ["node:10", "no time field"]),
        (
            "decode 1 --layout time:41,node:10",
            ["time:41", "needs an epoch"],
        ),
        ("decode 1 --epoch 2999-01-01", ["2999-01-01", "future"]),
        ("decode 1 --tick 5", ["--tick", "unit"]),
        ("decode 12x4", ["'x'", "position 3"]),
        ("make --time now node=1024", ["node=1024", "0 to 1023"]),
        ("make --time now node=-1", ["node=-1", "node=7"]),
        ("make --time 2000-01-01", ["2000-01-01", "2010-11-04"]),
        ("make --time tomorrow", ["--time", "tomorrow"]),
        ("make --time now --zone Nowhere", ["Nowhere", "+08:00"]),
        (
            "range --from 2021-01-01 --to 2020-01-01",
            ["2021-01-01", "empty"],
        ),
        (
            "range --from 2020-01-01 --to now --sql id;--",
            ["id;--", "orders.id"],
        ),
    ] {
        let run = nivid(line);
        run.fails(2, &phrases);
        assert_eq!(
            (run.stdout.as_str(), run.stderr.lines().count()),
            ("", 1),
            "{line}"
        );
    }
}

#[test]
fn layout_describes_every_preset_and_extreme_layouts() {
    assert_eq!(
        nivid("layout --json").ok().lines().count(),
        nivid::Layout::presets().count()
    );
    assert!(nivid("layout baidu").ok().contains("run out"));
    assert!(nivid("layout vesta").ok().contains("vesta-min-granularity"));
    assert_eq!(nivid("layout js --json").json()["javascript_safe"], true);
    for extreme in [
        "time:64 --tick 1d",
        "time:1,sequence:63 --tick 1us",
        "node:63,time:1",
    ] {
        assert!(
            nivid(&format!("layout {extreme} --epoch 0"))
                .ok()
                .contains("Digits")
        );
    }
}

#[test]
fn a_tsid_in_base32_needs_its_encoding_and_is_told_so() {
    nivid("decode 0AWE5HZP3SKTK").fails(2, &["encoding base32"]);
    nivid("decode --layout tsid 0AWE5HZP3SKTK").fails(2, &["encoding base32"]);
    let read = nivid("decode --json --layout tsid --encoding base32 0AWE5HZP3SKTK").json();
    assert_eq!(read["time"], "2022-12-18T13:47:17.296Z");
}
