//! `nivid route`, and the warnings about `id % n`.

use serde_json::json;

use crate::sandbox::{Run, Sandbox};

fn run(sandbox: &Sandbox, command: &str, input: &str) -> Run {
    sandbox.pipe(&command.split(' ').collect::<Vec<_>>(), input)
}

#[test]
fn issued_ids_go_where_their_hashed_key_goes() {
    let settings = "[generators.orders]\nlayout = \"sharded\"\nhash_keys = true";
    let sandbox = Sandbox::with_settings(settings);
    let ids = run(&sandbox, "gen -n 3 --key 123456789 --encoding base32", "");
    let places = run(&sandbox, "route --shards 4x16 --encoding base32", ids.ok());
    // The key's CRC-32 is 0xCBF43926, which is 38 modulo 64.
    assert_eq!(places.ok(), "2 6\n".repeat(3));
    for flags in ["", " --generator orders", " --layout sharded --hash-keys"] {
        let command = format!("route --shards 4x16 --key 123456789{flags}");
        assert_eq!(run(&sandbox, &command, "").ok(), "2 6\n");
    }
}

#[test]
fn a_counters_ids_go_round_any_count() {
    let sandbox = Sandbox::with_settings("[generators.users]\nkind = \"counter\"").init();
    let ids = run(&sandbox, "gen -n 4", "");
    assert_eq!(
        run(&sandbox, "route --shards 3", ids.ok()).ok(),
        "1\n2\n0\n1\n"
    );
}

#[test]
fn json_names_the_id_or_the_key_and_no_store_is_made() {
    let sandbox = Sandbox::new();
    assert_eq!(
        run(&sandbox, "route 23 --shards 10 --json", "").json(),
        json!({"id": "23", "shard": 3})
    );
    let command = "route --layout sharded --key 23 --shards 4x16 --interleave --json";
    assert_eq!(
        run(&sandbox, command, "").json(),
        json!({"key": "23", "shard": 23, "database": 3, "table": 5})
    );
    assert!(!sandbox.path("state").exists());
}

#[test]
fn wrong_input_is_refused_with_a_remedy() {
    let sandbox = Sandbox::new();
    for (flags, phrase) in [
        ("1 --shards 0", "count from 1"),
        ("1 --shards -4", "such as 4x16"),
        ("1 --shards 16 --interleave", "write --shards as in 4x16"),
        ("1 --shards 10 --layout sharded", "8 or 16"),
        ("--key 1 --shards 16", "no shard field"),
        ("--key= --shards 16 --layout sharded", "--key: it is empty"),
        ("1 --shards 4 --generator serial", "`serial` are text"),
        ("1 --shards 4 --generator ulid", "`ulid` are text"),
        ("1 --shards 4 --layout uuid7", "`uuid7` are text"),
        ("--key 1 --shards 4 --generator counter", "no shard field"),
        ("1 --key 1 --shards 16", "cannot be used with"),
        ("1050118621198921728 --shards 2 --layout js", "has 60 bits"),
    ] {
        run(&sandbox, &format!("route {flags}"), "").fails(2, &[phrase]);
    }
    let partial = run(&sandbox, "route --shards 4", "5\r\n\nsix\n");
    partial.fails(2, &["stdin, line 3", "six"]);
    assert_eq!(partial.stdout, "1\n\n");
}

#[test]
fn only_a_skewed_modulo_gets_a_warning() {
    let sandbox = Sandbox::new();
    for (command, warnings) in [
        ("layout vesta-max-peak", 1),
        ("layout sonyflake", 1),
        ("layout redis", 1),
        ("layout snowflake", 0),
        ("layout sharded", 0),
        ("route 1 2 --layout vesta --shards 4", 1),
        ("route 1 2 --layout vesta --shards 5", 0),
        ("route 7412160921600000001 --layout redis --shards 4", 0),
    ] {
        let ran = run(&sandbox, command, "");
        ran.ok();
        assert_eq!(ran.stderr.matches("skewed").count(), warnings, "{ran:?}");
    }
    let facts = run(&sandbox, "layout sonyflake --json", "").json();
    assert!(facts["modulo_warning"].as_str().unwrap().contains("odd"));
}

#[test]
fn each_line_of_the_input_gets_one_line() {
    let sandbox = Sandbox::new();
    let csv = "id,note\n5,\"two\nlines\"\n\n6,x\nTotal,\n";
    let routed = run(&sandbox, "route --shards 4", csv);
    assert_eq!(routed.ok(), "\n1\n\n\n2\n\n");
    let note = "note: read stdin as CSV, column \"id\": 2 rows used, 3 passed over\n";
    assert_eq!(routed.stderr, note);
    assert_eq!(run(&sandbox, "route --shards 4", "5\n").stderr, "");
    assert_eq!(
        run(&sandbox, "route --shards 4", "[\n5,\n6\n]").ok(),
        "1\n2\n"
    );
    run(&sandbox, "route --shards 4", ",0\n0,5\n1,6\n").fails(2, &["--column"]);
    for command in ["decode", "decode --json"] {
        let decoded = run(&sandbox, command, "id\n--\n1050118621198921728\n(1 row)\n");
        let has_id = |line: &str| line.contains("1050118621198921728");
        let lines: Vec<_> = decoded.ok().lines().map(has_id).collect();
        assert_eq!(lines, [false, false, true, false]);
    }
}

#[test]
fn answers_are_appended_in_the_format_of_the_input() {
    let sandbox = Sandbox::new();
    for (command, input, output) in [
        ("route --shards 4", "5\n6", "5,1\n6,2\n"),
        (
            "route --shards 2x2",
            "\u{feff}id;note;table\r\n'7;\"a;\r\nb\";oak\r\n6\r\n",
            "\u{feff}id;note;table;database;nivid_table\r\n'7;\"a;\r\nb\";oak;1;1\r\n6;;;1;0\r\n",
        ),
        (
            "route --shards 4",
            "{\"id\": 5}\n",
            "{\"id\": 5,\"shard\":1}\n",
        ),
        (
            "decode --layout snowflake",
            "id\n2006515713438674944\n",
            "id,time,node,sequence,flags\n2006515713438674944,2026-01-01T00:00:00.000Z,7,0,\n",
        ),
    ] {
        assert_eq!(
            run(&sandbox, &format!("{command} --append"), input).ok(),
            output
        );
    }
    let append = "route --shards 4 --append";
    run(&sandbox, append, "[5]").fails(2, &["a JSON document"]);
    run(&sandbox, append, " id\n---\n 5\n").fails(2, &["export it as CSV"]);
    run(&sandbox, "decode --append", "2006515713438674944\n").fails(2, &["--layout"]);
    sandbox.write("in.csv", b"id,name\n5,M\xfcller\n");
    let latin = std::fs::read(sandbox.path("in.csv")).unwrap();
    let args: Vec<_> = append.split(' ').collect();
    sandbox
        .pipe(&args, latin)
        .fails(2, &["line 2", "--charset"]);
    let mut command = sandbox.command(&[&args[..], &["--charset", "latin1"]].concat());
    command.stdin(std::fs::File::open(sandbox.path("in.csv")).unwrap());
    assert_eq!(
        command.output().unwrap().stdout,
        b"id,name,shard\n5,M\xfcller,1\n"
    );
}

#[test]
fn a_file_without_rows_gets_the_columns_that_rows_would() {
    let routed = run(&Sandbox::new(), "route --shards 4x2 --append", "id,note\n");
    assert_eq!(routed.ok(), "id,note,database,table\n");
}

#[test]
fn a_new_plan_hears_of_interleaving_but_not_for_each_id() {
    let plan = "[generators.orders]\nlayout = 'sharded'\nshards = { count = '4x8'";
    for (choice, notes) in [(" }", 1), (", interleave = false }", 0)] {
        let sandbox = Sandbox::with_settings(&format!("{plan}{choice}"));
        for command in ["init", "status"] {
            assert_eq!(
                run(&sandbox, command, "").stderr.matches("75%").count(),
                notes
            );
        }
        assert_eq!(run(&sandbox, "route --key 1001", "").stderr, "");
    }
}

#[test]
fn a_row_from_the_very_epoch_is_routed_by_name_and_an_old_number_is_not() {
    let settings = "[generators.orders]\nlayout = 'sharded'\nepoch = 2026-01-01\n\
                    shards = { count = '4x8', database = 'd{database}', table = 't{table}' }";
    let sandbox = Sandbox::with_settings(settings).init();
    let rows = "2026-01-01,9\n2026-01-01 00:00:00.5,9\n2026-01-01 00:00:01,9\n";
    let ids = run(&sandbox, "backfill --node 0", rows).ids();
    assert!(ids.is_sorted_by(|a, b| a < b));
    let table = format!("id,item\n{},tea\n", ids[0]);
    assert_eq!(
        run(&sandbox, "route --append", &table).ok(),
        format!("id,item,database,table\n{},tea,d1,t1\n", ids[0])
    );
    run(&sandbox, "route 12345", "").fails(2, &["before the layout"]);
}

#[test]
fn the_last_seven_days_touch_eight_daily_tables() {
    let settings = "[generators.logs]\nshards = { every = 'day', table = 'log_{date:%Y%m%d}' }";
    let sandbox = Sandbox::with_settings(settings);
    let tables = run(&sandbox, "route --from -7d --to now", "");
    assert_eq!(tables.ok().lines().count(), 8);
}

#[test]
fn another_count_keeps_the_plans_interleaving() {
    let settings =
        "[generators.orders]\nlayout = 'sharded'\nshards = { count = '4x8', interleave = true }";
    let sandbox = Sandbox::with_settings(settings);
    let route = |flags| run(&sandbox, &format!("route --key 23 {flags}"), "");
    assert_eq!(route("--shards 4x16").ok(), "3 5\n");
    assert_eq!(route("--shards 16").ok(), "7\n");
    assert_eq!(route("--shards 4x16 --layout sharded").ok(), "1 7\n");
}

#[test]
fn a_span_is_read_by_the_tables_rules_whatever_the_host_s_say() {
    let sandbox = Sandbox::with_settings(
        "[generators.logs]\nshards = { every = 'month', zone = 'Asia/Shanghai', table = 'log_{date:%Y%m}' }",
    );
    // A zone file of version 1, with no transitions and the one offset 0.
    let counts = [0, 0, 0, 0, 1, 4].map(u32::to_be_bytes).concat();
    let utc = [b"TZif".as_slice(), &[0; 16], &counts, &[0; 6], b"UTC\0"].concat();
    std::fs::create_dir_all(sandbox.path("zones/Asia")).unwrap();
    sandbox.write("zones/Asia/Shanghai", utc);
    let on_that_host = |command| sandbox.shell(&format!("TZDIR=$PWD/zones nivid {command}"));
    let range = "range --from 2026-01 --to 2026-02";
    assert_eq!(
        on_that_host(format!("{range} --zone Asia/Shanghai")).ok(),
        run(&sandbox, range, "").ok(),
    );
    let route = "route --from 2026-01 --to 2026-02";
    let tables = on_that_host(route.to_owned());
    assert_eq!(tables.ok(), run(&sandbox, route, "").ok());
    assert_eq!(tables.ok().lines().count(), 1);
}
