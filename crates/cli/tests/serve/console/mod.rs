//! The console, in headless Chromium. The checks are in the scripts beside this file.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use nivid::time::now_unix_ms;
use nivid_testbed::{Daemon, FakeClock, Redis, Signal};

use crate::server::{Server, nivid};
use crate::tools::{node, repository};

const SETTINGS: &str = r#"
[generators.orders]
layout = "twitter"
[generators.payments]
layout = "sharded"
[generators.users]
kind = "counter"
[generators.tickets]
kind = "serial"
template = "<b>T/{date:%Y%m%d}?{seq:4}#</b>"
zone = "UTC"
"#;

/// Runs a script, whose first argument is the page's URL. `act` does each thing that the script asks for.
fn run_with(script: &str, arguments: &[&str], mut act: impl FnMut(&str)) {
    let mut child = node()
        .arg(repository("crates/cli/tests/serve/console").join(script))
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("node; scripts/test installs it");
    let mut stdin = child.stdin.take().unwrap();
    let mut printed = String::new();
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        let line = line.unwrap();
        if let Some(request) = line.strip_prefix("please ") {
            act(request);
            writeln!(stdin).unwrap();
        }
        printed += &(line + "\n");
    }
    let has_passed = child.wait().unwrap().success() && printed.ends_with("passed\n");
    assert!(has_passed, "{script}:\n{printed}");
}

fn run(script: &str, arguments: &[&str]) {
    run_with(script, arguments, |request| panic!("{request}?"));
}

/// Starts the same server again, on a clock that can be set.
fn restart_on(clock: &FakeClock, server: &mut Server, store: &str) {
    server.daemon.end(Signal::SIGTERM);
    let mut command = nivid(&server.path(""));
    command.envs(clock.environment());
    command.args(["serve", "--grpc", "off", "--resp", "off", "--store", store]);
    command.args(["--http", &format!("127.0.0.1:{}", server.http)]);
    let log = server.path("second-log");
    server.daemon = Daemon::new(command, &log.clone(), move || {
        fs::read_to_string(&log).is_ok_and(|log| log.contains("INFO  ready"))
    });
    server.daemon.start();
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn it_states_no_guess_as_a_fact() {
    let server = Server::start(
        r#"
        [generators.events]
        [generators.orders]
        layout = "time:41,node:4,shard:8,sequence:10"
        epoch = "2026-01-01"
        [generators.users]
        kind = "counter"
        [generators.invoices]
        kind = "serial"
        template = "INV-{date:%Y%m%d}-{seq:4}{check}"
        zone = "America/New_York"
        [generators.receipts]
        kind = "serial"
        template = "{date:%Y%m%d}{seq:4}{check}"
        zone = "UTC"
        [generators.tickets]
        kind = "serial"
        template = "T-{date:%Y%m%d}-{seq:3}"
        zone = "UTC"
        "#,
    );
    run(
        "readings.cjs",
        &[&server.url("/"), env!("CARGO_BIN_EXE_nivid")],
    );
}

#[test]
#[ignore = "needs Chromium, Redis and libfaketime; run scripts/test"]
fn it_shows_a_daily_serial_stop_in_an_outage_across_midnight() {
    const MIDNIGHT: i64 = 1_893_542_400; // The end of 2030-01-01.
    let settings = r#"
        [generators.daily]
        kind = "serial"
        template = "{date:%Y%m%d}-{seq:9}"
        zone = "UTC"
        block = 1000
        [generators.idle]
        kind = "counter"
        "#;
    let clock = FakeClock::new("+0");
    let set_clock = |seconds: i64| clock.set_offset(MIDNIGHT + seconds - now_unix_ms() / 1000);
    let durable = ["--appendonly", "yes", "--appendfsync", "always"];
    let mut redis = Redis::start_with_environment(&durable, clock.environment());
    let mut server = Server::start_on(&redis.url(), settings);
    set_clock(-55 * 60);
    restart_on(&clock, &mut server, &redis.url());
    run_with(
        "midnight.cjs",
        &[&server.url("/")],
        |request| match request {
            "stop the store" => redis.daemon.kill(),
            "start the store" => redis.daemon.start(),
            "set the clock to 23:59:00" => set_clock(-60),
            "set the clock to 24:00:01" => set_clock(1),
            _ => panic!("{request}?"),
        },
    );
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn it_inspects_every_kind_of_id_exactly() {
    let server = Server::start(SETTINGS);
    run("inspect.cjs", &[&server.url("/")]);
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn it_shows_the_database_and_table_of_a_plan() {
    let settings = r#"
        [generators.events]
        [generators.orders]
        layout = "sharded"
        shards = { count = "4x8", interleave = true, database = "shop_{database}", table = "orders_{table}" }
        [generators.users]
        kind = "counter"
        shards = { count = 16, table = "users_{table:2}" }
        [generators.logs]
        kind = "uuid7"
        shards = { every = "month", zone = "Asia/Shanghai", table = "log_{date:%Y%m}" }
        "#;
    let server = Server::start(settings);
    run_with("plans.cjs", &[&server.url("/")], |request| {
        assert_eq!(request, "double the tables");
        assert!(server.reload(&settings.replace("4x8", "4x16")));
    });
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn it_converts_public_ids_both_ways_in_both_languages() {
    let server = Server::start(SETTINGS);
    let text = server.run("public orders 1050118621198921728");
    run("public.cjs", &[&server.url("/"), text.trim()]);
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn it_suits_each_language_theme_width_and_the_keyboard() {
    let server = Server::start(SETTINGS);
    run("manners.cjs", &[&server.url("/")]);
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn it_shows_the_fleet_and_stored_text_as_text() {
    let server = Server::start(SETTINGS);
    let store = server.path("store").display().to_string();
    run("fleet.cjs", &[&server.url("/"), &store]);
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn it_shows_and_samples_a_count_for_each_tenant() {
    let server = Server::start(
        "[generators.bills]\nkind = 'serial'\nper_key = true\ntemplate = 'B-{key}-{seq:4}'",
    );
    run("tenants.cjs", &[&server.url("/")]);
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn it_asks_for_a_token_also_behind_a_prefix() {
    let shop = r#"{ name = "shop", token = "shop-secret", generators = ["orders"] }"#;
    let ops = r#"{ name = "ops", token = "ops-secret" }"#;
    let scraper = r#"{ name = "scraper", token = "scraper-secret", metrics_only = true }"#;
    let with = |tokens: &str| format!("{SETTINGS}[server]\ntokens = [{tokens}]");
    let server = Server::start(&with(&format!("{shop}, {ops}, {scraper}")));
    run_with("token.cjs", &[&server.url("/")], |request| {
        assert_eq!(request, "revoke the token of ops");
        assert!(server.reload(&with(shop)));
    });
}

#[test]
#[ignore = "needs Chromium, Redis and libfaketime; run scripts/test"]
fn it_shows_trouble_and_recovers() {
    let mut redis = Redis::durable(&[]);
    let settings = "[generators.orders]\nlease = \"1s\"\ntimeout = \"2s\"\n";
    let mut server = Server::start_on(&redis.url(), settings);

    let clock = FakeClock::new("+0");
    restart_on(&clock, &mut server, &redis.url());

    run_with(
        "trouble.cjs",
        &[&server.url("/")],
        |request| match request {
            "stop the store" => redis.daemon.kill(),
            "start the store" => redis.daemon.start(),
            "stop the server" => server.daemon.end(Signal::SIGTERM),
            "start the server" => server.daemon.start(),
            "step the clock" => clock.set_offset(60),
            "empty the store" => drop(redis.cli(&["flushall"])),
            "make the store volatile" => drop(redis.cli(&["config", "set", "appendonly", "no"])),
            _ => panic!("{request}?"),
        },
    );
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn it_shows_a_pause_a_refused_reload_and_a_move_with_the_step_that_ends_each() {
    let settings = "[generators.users]\nkind = 'counter'";
    let mut server = Server::start(settings);
    server.restart_on_a_copy();
    run_with("pause.cjs", &[&server.url("/")], |request| match request {
        "recover" => drop(server.run("recover --nothing-lost")),
        "reload bad settings" => assert!(!server.reload("[generators.users]\nkind = 'none'")),
        "reload good settings" => assert!(server.reload(settings)),
        "copy" => drop(server.run("copy --to elsewhere")),
        _ => panic!("{request}?"),
    });
}
