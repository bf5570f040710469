use std::collections::HashSet;
use std::io::{BufRead, BufReader};

use nivid::{Encoding, Layout};

use crate::sandbox::{Run, Sandbox, field, now_unix_ms};

#[test]
fn with_no_settings_it_prints_one_snowflake_id_of_now() {
    let before = now_unix_ms();
    let ids = Sandbox::new().run(&["gen"]).ids();
    let layout = Layout::preset("snowflake").unwrap();
    assert_eq!(ids.len(), 1);
    let unix_ms = layout.decode(ids[0]).unwrap().unix_ms();
    assert!((before - 1000..now_unix_ms() + 1000).contains(&unix_ms));
}

#[test]
fn ids_rise_within_a_run_and_from_run_to_run() {
    let sandbox = Sandbox::new();
    let mut all = Vec::new();
    for count in [1, 10_000, 0, 4097, 1, 1] {
        let ids = sandbox.run(&["gen", "-n", &count.to_string()]).ids();
        assert_eq!(ids.len(), count);
        all.extend(ids);
    }
    assert!(all.is_sorted_by(|a, b| a < b));
}

#[test]
fn runs_at_the_same_time_share_no_id() {
    let sandbox = Sandbox::new();
    let children: Vec<_> = (0..8)
        .map(|_| sandbox.start(&["gen", "-n", "5000"]))
        .collect();
    let runs = children.into_iter().map(|child| child.wait_with_output());
    let ids: HashSet<_> = runs.flat_map(|run| Run::from(run.unwrap()).ids()).collect();
    assert_eq!(ids.len(), 40_000);
}

#[test]
fn every_preset_that_can_issue_works_by_name() {
    let sandbox = Sandbox::new();
    for name in [
        "snowflake",
        "twitter",
        "js",
        "vesta-max-peak",
        "vesta-min-granularity",
        "vesta-2018-seconds",
        "vesta-2018-milliseconds",
        "vesta-2018-short",
        "sonyflake",
        "cosid",
        "tsid",
        "yitter",
        "shardingsphere",
    ] {
        let id = sandbox.run(&["gen", name]).ids()[0];
        let decoded = Layout::preset(name).unwrap().decode(id).unwrap();
        assert!((decoded.unix_ms() - now_unix_ms()).abs() < 60_000, "{name}");
    }
    sandbox.run(&["gen", "baidu"]).fails(1, &["exhausted"]);
    sandbox.run(&["gen", "discord"]).fails(2, &["discord"]);
}

#[test]
fn json_has_each_id_as_a_string() {
    let run = Sandbox::new().run(&["gen", "-n", "3", "--json"]);
    assert_eq!(run.ok().lines().count(), 3);
    for line in run.ok().lines() {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(row["id"].as_str().unwrap().parse::<u64>().is_ok());
    }
}

#[test]
fn encoded_ids_have_one_width_and_sort_as_text() {
    for (name, encoding, width) in [("hex", Encoding::Hex, 16), ("base32", Encoding::Base32, 13)] {
        let run = Sandbox::new().run(&["gen", "-n", "5000", "--node", "9", "--encoding", name]);
        let lines: Vec<_> = run.ok().lines().collect();
        assert!(lines.iter().all(|line| line.len() == width));
        assert!(lines.is_sorted_by(|a, b| a < b));
        let id = encoding.parse(lines[0]).unwrap();
        assert_eq!(field("snowflake", id, "node"), 9);
    }
}

#[test]
fn the_node_flag_beats_the_settings() {
    let sandbox = Sandbox::with_settings("[generators.orders]\nnode = 7");
    let node = |args: &[&str]| field("snowflake", sandbox.run(args).ids()[0], "node");
    assert_eq!(node(&["gen"]), 7);
    assert_eq!(node(&["gen", "--node", "1023"]), 1023);
    assert!((16..=31).contains(&node(&["gen", "--node", "16-31"])));
    assert!([40, 41, 43].contains(&node(&["gen", "--node", "40-41,43"])));
}

#[test]
fn the_key_chooses_the_shard() {
    let run = Sandbox::new().run(&["gen", "sharded", "--key", "1001", "-n", "300"]);
    assert_eq!(run.ids().len(), 300);
    assert!(run.ids().iter().all(|id| id.as_u64() % 256 == 1001 % 256));
}

#[test]
fn wrong_usage_exits_2_and_creates_no_store() {
    let sandbox = Sandbox::new();
    let cases: [(&[&str], &[&str]); 9] = [
        (&["gen", "snowflak"], &["snowflak", "did you mean"]),
        (&["gen", "-n", "-1"], &["-1"]),
        (&["gen", "-n", "1e6"], &["1e6"]),
        (&["gen", "--node", "1024"], &["1024", "1023"]),
        (&["gen", "--node", "seven"], &["seven"]),
        (&["gen", "--encoding", "base64"], &["base64", "base32"]),
        (&["gen", "sharded"], &["--key"]),
        (&["gen", "sharded", "--key", ""], &["--key is empty"]),
        (&["gen", "--key", "1"], &["no shard field"]),
    ];
    for (args, phrases) in cases {
        let run = sandbox.run(args);
        run.fails(2, phrases);
        assert_eq!(run.stdout, "");
    }
    assert!(!sandbox.path("state").exists());
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let run = Sandbox::new().run(&["gen", "\u{1b}[2J"]);
    run.fails(2, &["[2J"]);
    assert!(!run.stderr.contains('\u{1b}'));
}

#[test]
fn claims_and_give_backs_show_only_when_verbose() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["gen", "--store", "ids"]).stderr, "");
    let run = sandbox.run(&["gen", "--store", "ids", "-v", "--node", "77"]);
    let notes = run.stderr.lines().filter(|line| line.contains("77"));
    assert!(notes.count() >= 2, "{run:?}");
}

#[test]
fn a_closed_pipe_ends_quietly_and_gives_the_node_back() {
    let sandbox = Sandbox::with_settings("store = 'ids'\n[generators.orders]\nlease = '1h'");
    let mut child = sandbox.start(&["gen", "-n", "100000000000"]);
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    stdout.read_line(&mut String::new()).unwrap();
    assert_eq!(sandbox.holders(), 1);
    drop(stdout);
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
    assert_eq!(sandbox.holders(), 0);
}

#[test]
#[cfg(unix)]
fn a_signal_gives_the_node_back_even_when_nobody_reads() {
    use crate::sandbox::end_with_signal;

    for signal in [2, 15] {
        let sandbox = Sandbox::with_settings("[generators.orders]\nlease = '1h'");
        let mut child = sandbox.start(&["gen", "-n", "100000000000"]);
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        stdout.read_line(&mut String::new()).unwrap();
        end_with_signal(child, signal);
        assert_eq!(sandbox.holders(), 0);
    }
}

#[test]
fn a_constant_that_looks_like_a_missing_field_is_pointed_out() {
    let settings = "[generators.orders]\nlayout = 'time:41,node:10,seq:12'\nepoch = 2026-01-01";
    let run = Sandbox::with_settings(settings).run(&["gen"]);
    run.fails(0, &["warning", "`seq` is a constant", "call it `sequence`"]);
}
