use std::collections::BTreeSet;
use std::fs;

use nivid::time::format_time;
use nivid::{Serial, Template};
use serde_json::json;

use crate::sandbox::{Run, Sandbox, now_unix_ms};

fn with_template(template: &str) -> Sandbox {
    Sandbox::with_settings(&format!(
        "[generators.invoices]\nkind = 'serial'\ntemplate = '{template}'\nzone = 'UTC'"
    ))
    .init()
}

#[test]
fn three_runs_count_one_two_three() {
    let sandbox = with_template("{seq:3}");
    for wanted in ["001\n", "002\n", "003\n"] {
        assert_eq!(sandbox.run(&["gen"]).ok(), wanted);
    }
    let status = &sandbox.run(&["status", "--json"]).json()["generators"][0];
    let wanted = json!({
        "name": "invoices", "kind": "serial", "template": "{seq:3}", "period": "all",
        "next": "4", "remaining": 996, "capacity": 999, "holders": [],
    });
    assert_eq!(status, &wanted);
}

#[test]
fn overlapping_runs_leave_no_gap() {
    for (count, rounds) in [(1, 4), (5_000, 1)] {
        let sandbox = with_template("{seq:6}");
        let mut numbers = Vec::new();
        for _ in 0..rounds {
            let runs = [(); 25].map(|()| sandbox.start(&["gen", "-n", &count.to_string()]));
            for run in runs {
                let run = Run::from(run.wait_with_output().unwrap());
                numbers.extend(run.ok().lines().map(|line| line.parse::<u64>().unwrap()));
            }
        }
        numbers.push(sandbox.run(&["gen"]).ok().trim().parse().unwrap());
        numbers.sort_unstable();
        assert!(numbers.into_iter().eq(1..=25 * rounds * count + 1));
    }
}

#[test]
fn block_is_a_setting_within_the_numbers_of_a_period() {
    let with_block = |block: u64| {
        Sandbox::with_settings(&format!(
            "[generators.invoices]\nkind = 'serial'\ntemplate = '{{seq:3}}'\nblock = {block}"
        ))
    };
    assert_eq!(with_block(999).init().run(&["gen"]).ok(), "001\n");
    let refused = with_block(1_000).run(&["gen"]);
    refused.fails(2, &["block = 1000", "use 1 to 999"]);
}

#[test]
fn one_process_drains_every_random_number_and_is_then_exhausted() {
    let sandbox = with_template("{random:3}");
    let run = sandbox.run(&["gen", "-n", "1001"]);
    run.fails(1, &["exhausted"]);
    let mut numbers: Vec<_> = run.stdout.lines().collect();
    assert!(!numbers.is_sorted());
    numbers.sort_unstable();
    assert!(numbers.into_iter().eq((0..1000).map(|n| format!("{n:03}"))));

    sandbox.run(&["gen"]).fails(1, &["exhausted"]);
    let status = sandbox.run(&["status"]);
    assert!(status.stdout.contains("invoices: exhausted"), "{status:?}");
}

#[test]
fn processes_side_by_side_share_no_number() {
    let sandbox = with_template("{random:4}");
    let children = [(); 3].map(|()| sandbox.start(&["gen", "-n", "1000"]));
    let runs = children.map(|child| Run::from(child.wait_with_output().unwrap()));
    let distinct: BTreeSet<_> = runs.iter().flat_map(|run| run.ok().lines()).collect();
    assert_eq!(distinct.len(), 3000);
}

#[test]
fn the_built_in_serial_shows_today_in_utc() {
    let today = || format_time(now_unix_ms())[..10].replace('-', "");
    let before = today();
    let run = Sandbox::new().init().run(&["gen", "serial"]);
    let parts: Vec<_> = run.ok().trim().split('-').collect();
    assert_eq!((parts[0], parts[2].len()), ("ID", 8));
    assert!([before, today()].contains(&parts[1].to_owned()), "{run:?}");
}

#[test]
fn json_escapes_the_literal_text() {
    let printed = with_template(r#"单"\{seq:1}"#)
        .run(&["gen", "--json"])
        .json();
    assert_eq!(printed, json!({"id": r#"单"\1"#}));
}

#[test]
fn a_bad_setting_is_refused_with_its_line() {
    for (keys, phrases) in [
        ("", ["line 1", "template is missing"]),
        ("template = '{date:%F}{seq:3}'", ["line 3", "needs a zone"]),
        (
            "template = '{seq:3}'\nzone = 'Mars'",
            ["line 4", "unknown time zone"],
        ),
        ("template = '{seq:3}'\ntimeout = 'x'", ["line 4", "timeout"]),
        ("template = '{seq:3}'\nstep = 1", ["line 4", "counter"]),
    ] {
        let sandbox = Sandbox::with_settings(&format!("[generators.a]\nkind = 'serial'\n{keys}"));
        sandbox.run(&["gen"]).fails(2, &phrases);
    }
    let run = with_template("{seq:3}").run(&["gen", "--encoding", "hex"]);
    run.fails(2, &["--encoding"]);
}

#[test]
fn raise_checks_every_serial_before_it_changes_anything() {
    let sandbox = with_template("A{seq:3}");
    let from_stdin = ["raise", "invoices", "--above-all", "-"];
    sandbox.pipe(&from_stdin, "").fails(2, &["no ID"]);
    sandbox
        .pipe(&from_stdin, "A900\nB901\n")
        .fails(2, &["line 2"]);
    let raised = sandbox.pipe(&from_stdin, "A007\nA041\nA012\n");
    assert!(raised.ok().contains("A041 and 2 more"), "{raised:?}");
    assert_eq!(sandbox.run(&["gen"]).ok(), "A042\n");
}

#[test]
fn raise_touches_only_the_period_of_the_serial_and_questions_the_future() {
    let sandbox = with_template("{date:%Y}-{seq:3}");
    let raise = |more: &[&str]| sandbox.run(&[&["raise", "invoices", "--above"], more].concat());
    raise(&["2020-500"]).ok();
    raise(&["9000-500"]).fails(2, &["future", "--force"]);
    raise(&["9000-500", "--force"]).ok();
    assert!(sandbox.run(&["gen"]).ok().ends_with("-001\n"));
}

#[test]
fn after_a_restore_raise_skips_the_random_numbers_that_were_issued() {
    let sandbox = with_template("{random:6}");
    sandbox.run(&["gen"]).ok();
    let files = fs::read_dir(sandbox.path("state/nivid")).unwrap();
    let paths = files.map(|entry| entry.unwrap().path());
    let backup: Vec<_> = paths.map(|path| (fs::read(&path).unwrap(), path)).collect();
    let restore = || {
        for (bytes, path) in &backup {
            fs::write(path, bytes).unwrap();
        }
    };
    let issued = sandbox.run(&["gen", "-n", "50"]);
    let following = sandbox.run(&["gen"]);

    restore();
    sandbox.run(&["gen"]).fails(1, &["store-went-back"]);
    let one = [
        "raise",
        "invoices",
        "--above",
        issued.ok().lines().last().unwrap(),
    ];
    sandbox.run(&one).fails(2, &["random", "--above-all"]);
    sandbox
        .pipe(&["raise", "invoices", "--above-all", "-"], issued.ok())
        .ok();
    assert_eq!(sandbox.run(&["gen"]).ok(), following.ok());
}

#[test]
fn a_serial_of_another_program_is_shown_and_can_be_forgotten() {
    let sandbox = Sandbox::new().init();
    let open = |text| {
        let template = Template::parse(text, Some("Asia/Shanghai")).unwrap();
        Serial::builder("receipts", template).open(sandbox.store())
    };
    open("{date:%Y}{random:6}").unwrap().close().unwrap();
    let status = &sandbox.run(&["status", "--json"]).json()["generators"][0];
    assert_eq!(
        (&status["zone"], &status["next"]),
        (&json!("Asia/Shanghai"), &json!(null))
    );

    assert!(open("R{seq:6}").is_err());
    sandbox.run(&["forget", "receipts", "--yes"]).ok();
    open("R{seq:6}").unwrap();
}

#[test]
fn raising_above_another_keys_numbers_needs_force() {
    let settings = "[generators.coupons]\nkind = 'serial'\ntemplate = 'C-{random:6}'";
    let (old, new) = (
        Sandbox::with_settings(settings).init(),
        Sandbox::with_settings(settings).init(),
    );
    new.write("old.txt", old.run(&["gen", "-n", "100"]).ok());
    new.run(&["gen"]).ok();
    let remaining = || {
        let status: serde_json::Value =
            serde_json::from_str(&new.run(&["status", "--json"]).stdout).unwrap();
        status["generators"][0]["remaining"].as_u64().unwrap()
    };
    let raise = ["raise", "coupons", "--above-all", "old.txt", "--force"];
    new.run(&raise[..4])
        .fails(2, &["the 100 given", "another key", "--force"]);
    assert_eq!(remaining(), 999_999);
    new.run(&raise).ok();
    assert!(remaining() < 500_000);
}

#[test]
fn the_built_in_serial_decodes_without_being_named() {
    let sandbox = Sandbox::new().init();
    let run = sandbox.run(&["gen", "serial"]);
    let decoded = sandbox.run(&["decode", run.ok().trim(), "--json"]).json();
    assert_eq!(decoded["generator"], "serial");
}

#[test]
fn a_random_serial_that_lost_its_key_makes_no_other() {
    let settings = "store = 'ids'\n[generators.k]\nkind = 'serial'\ntemplate = 'K{random:4}'";
    let sandbox = Sandbox::with_settings(settings).init();
    sandbox.run(&["gen"]).ok();
    std::fs::remove_file(sandbox.path("ids/definition+k.record")).unwrap();
    for _ in 0..2 {
        sandbox
            .run(&["gen"])
            .fails(1, &["store-damaged", "its key is gone"]);
    }
    let status = sandbox.run(&["status"]);
    assert!(
        status.code == Some(1) && status.stdout.contains("its key is gone"),
        "{status:?}"
    );
}
