use nivid::Counter;
use serde_json::json;

use crate::sandbox::Sandbox;

fn users(keys: &str) -> String {
    format!("[generators.users]\nkind = 'counter'\n{keys}")
}

#[test]
fn runs_one_after_another_leave_no_gap() {
    let sandbox = Sandbox::new().init();
    assert_eq!(sandbox.run(&["gen", "counter", "-n", "2"]).ok(), "1\n2\n");
    assert_eq!(
        sandbox.run(&["gen", "counter", "--json"]).json(),
        json!({"id": "3"})
    );
    let many = sandbox.run(&["gen", "counter", "-n", "10000"]).ids();
    assert!(many.iter().map(|id| id.as_u64()).eq(4..10_004));
}

#[test]
fn every_key_takes_effect_in_any_order() {
    let keys = "block = 20000000\noffset = 3\nstart = 100\nstep = 10\n\
                max_block = 30000000\ntimeout = '5s'";
    let sandbox =
        Sandbox::with_settings(&format!("allow_volatile_store = true\n{}", users(keys))).init();
    assert_eq!(sandbox.run(&["gen", "-n", "2"]).ok(), "103\n113\n");
}

#[test]
fn a_bad_setting_is_refused_with_its_line() {
    for (key, phrase) in [
        ("step = 0", "out of range"),
        ("start = -1", "whole number"),
        ("offset = 5", "out of range"),
        ("block = 11\nmax_block = 10", "1 to 10"),
        ("layout = 'js'", "belongs to kind = \"snowflake\""),
        ("strat = 1", "did you mean \"start\""),
        ("allow_volatile_store = true", "top of the file"),
    ] {
        let run = Sandbox::with_settings(&users(key)).run(&["gen"]);
        run.fails(2, &["line 3", phrase]);
    }
}

#[test]
fn flags_of_a_snowflake_are_refused_before_the_store_is_made() {
    let sandbox = Sandbox::with_settings(&users(""));
    for (args, phrase) in [
        (&["gen", "--node", "1"][..], "no node IDs"),
        (&["gen", "--key", "1"], "no shard field"),
        (&["backfill", "--node", "1"], "kind counter"),
        (
            &["forget", "users", "--node", "1", "--yes"],
            "for a snowflake",
        ),
    ] {
        sandbox.run(args).fails(2, &[phrase]);
    }
    assert!(!sandbox.path("state").exists());
}

#[test]
fn raise_moves_it_up_and_never_down() {
    let sandbox = Sandbox::with_settings(&users("")).init();
    let raised = sandbox.run(&["raise", "users", "--above", "500", "--json"]);
    assert_eq!(
        raised.json(),
        json!({"generator": "users", "above": "500", "holders": []})
    );
    assert_eq!(sandbox.run(&["gen"]).ok(), "501\n");

    let from_stdin = ["raise", "users", "--above-all", "-"];
    sandbox.pipe(&from_stdin, "7\n900\n30\n").ok();
    sandbox.pipe(&from_stdin, "5000\nx\n").fails(2, &["line 2"]);
    sandbox.run(&["raise", "users", "--above", "3"]).ok();
    assert_eq!(sandbox.run(&["gen"]).ok(), "901\n");
}

#[test]
fn the_last_values_are_printed_and_then_it_is_a_finding() {
    let sandbox = Sandbox::with_settings(&users("start = 9223372036854775806")).init();
    let run = sandbox.run(&["gen", "-n", "3"]);
    run.fails(1, &["exhausted"]);
    assert_eq!(run.stdout, "9223372036854775806\n9223372036854775807\n");
    let status = sandbox.run(&["status"]);
    assert_eq!(status.code, Some(1));
    assert!(status.stdout.contains("0 of 2 left"), "{status:?}");
}

#[test]
fn another_step_is_refused_until_the_definition_is_forgotten() {
    let sandbox = Sandbox::with_settings(&users("")).init();
    sandbox.run(&["gen"]).ok();
    sandbox.write("nivid.toml", users("step = 2"));
    sandbox.run(&["gen"]).fails(1, &["definition-mismatch"]);
    sandbox
        .run(&["forget", "users"])
        .fails(2, &["above its earlier", "--yes"]);
    sandbox.run(&["forget", "users", "--yes"]).ok();
    sandbox.run(&["raise", "users", "--above", "100"]).ok();
    assert_eq!(sandbox.run(&["gen", "-n", "2"]).ok(), "101\n103\n");
}

#[test]
fn a_counter_of_another_program_is_shown_raised_and_not_forgotten_while_held() {
    let sandbox = Sandbox::new().init();
    let builder = Counter::builder("tickets").step(10).offset(3);
    let tickets = builder.open(sandbox.store()).unwrap();
    assert_eq!(tickets.next_id().unwrap().as_u64(), 3);
    assert_eq!(sandbox.holders(), 1);
    let pid = std::process::id().to_string();
    sandbox
        .run(&["forget", "tickets", "--yes"])
        .fails(1, &[&pid]);
    tickets.close().unwrap();

    sandbox.run(&["raise", "tickets", "--above", "50"]).ok();
    let status = &sandbox.run(&["status", "--json"]).json()["generators"][0];
    assert_eq!(
        (&status["kind"], &status["next"]),
        (&json!("counter"), &json!("53"))
    );
}
