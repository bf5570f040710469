use std::process::Command;

use nivid_testbed::{Redis, Signal, wait_until};
use tempfile::TempDir;

use super::client::{Client, get, metric, waiting};
use super::{SETTINGS, settings_with};
use crate::server::{Server, nivid};

#[test]
fn the_log_says_what_headroom_it_starts_with() {
    let log = Server::start("").daemon.log();
    let opened = log
        .lines()
        .find(|line| line.contains("INFO  opened"))
        .unwrap();
    for words in [
        r#"generator="snowflake""#,
        "free_node_ids=1023",
        "runs_without_store_for=",
    ] {
        assert!(opened.contains(words), "{log}");
    }
}

#[track_caller]
fn assert_refuses(arrange: impl FnOnce(&mut Command) -> &mut Command, remedy: &str) {
    let directory = TempDir::new().unwrap();
    let mut command = nivid(directory.path());
    command.args(["serve", "--grpc", "off", "--resp", "off"]);
    let output = arrange(&mut command).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{stderr}");
    assert!(
        stderr.contains(remedy) && !stderr.contains("listening"),
        "{stderr}"
    );
}

#[test]
fn it_refuses_to_listen_beyond_loopback_without_a_token() {
    assert_refuses(
        |serve| serve.args(["--store", "store", "--http", "0.0.0.0:0"]),
        "--allow-anonymous",
    );
}

#[test]
fn it_refuses_the_default_store_under_kubernetes() {
    assert_refuses(
        |serve| {
            serve
                .args(["--http", "127.0.0.1:0"])
                .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        },
        "name a store",
    );
}

#[test]
fn sigterm_finishes_requests_and_gives_back() {
    let mut server = Server::start(SETTINGS);
    let mut idle = Client::connect(&server);
    assert_eq!(idle.ask("GET", "/v1/ids/users", "").ids(), ["1"]);
    let mut busy = waiting(&server, 16);
    server.daemon.end(Signal::SIGTERM);
    assert_eq!(busy.reply().ids().len(), 16);
    busy.assert_closed();
    idle.assert_closed();
    let log = server.daemon.log();
    assert!(
        log.contains(r#"gave back a node ID generator="orders""#),
        "{log}"
    );
    assert!(!log.contains("gave up"), "{log}");
    server.daemon.start();
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["2"]);
}

#[test]
fn it_is_unready_and_still_serves_during_the_drain_delay() {
    let server = Server::start(&settings_with("drain_delay = \"5min\""));
    server.daemon.signal(Signal::SIGTERM);
    wait_until("it drains", || get(&server, "/readyz").status != 200);
    get(&server, "/readyz").assert_problem(503, "draining");
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["1"]);
}

#[test]
fn sighup_adds_a_generator_and_bad_settings_change_nothing() {
    let server = Server::start(SETTINGS);
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["1"]);
    let more = format!("{SETTINGS}[generators.more]\nkind = \"counter\"\n");
    for bad in [
        format!("{more}strat = 5"),
        more.replace("twitter", "sonyflake"),
        format!("store_id = \"other\"\n{SETTINGS}"),
    ] {
        assert!(!server.reload(&bad), "{bad}");
        get(&server, "/v1/ids/more").assert_problem(404, "unknown-generator");
    }
    assert!(server.reload(&more));
    assert_eq!(get(&server, "/v1/ids/more").ids(), ["1"]);
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["2"]);
    assert!(server.reload(SETTINGS));
    get(&server, "/v1/ids/more").assert_problem(404, "unknown-generator");
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn readiness_follows_the_store() {
    let mut redis = Redis::durable(&[]);
    let generator =
        |name, lease| format!("[generators.{name}]\nlease = \"{lease}\"\ntimeout = \"2s\"\n");
    let server = Server::start_on(
        &redis.url(),
        &(generator("brief", "1s") + &generator("long", "10min")),
    );
    redis.daemon.kill();
    wait_until("the lease is over", || {
        get(&server, "/readyz?generator=brief").status == 503
    });
    get(&server, "/v1/ids/brief").assert_problem(503, "store-unavailable");
    assert_eq!(
        metric(&server, r#"nivid_can_issue{generator="brief"}"#),
        Some(0.0)
    );
    assert_eq!(get(&server, "/readyz").status, 200);
    assert_eq!(get(&server, "/v1/ids/long").ids().len(), 1);

    assert!(server.reload(&generator("brief", "1s")));
    get(&server, "/readyz").assert_problem(503, "store-unavailable");
    assert_eq!(get(&server, "/healthz").status, 200);
    redis.daemon.start();
    wait_until("it is ready again", || {
        get(&server, "/readyz").status == 200
    });
    wait_until("it issues again", || {
        get(&server, "/v1/ids/brief").status == 200
    });
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn a_counter_that_holds_nothing_is_ready_while_the_store_answers() {
    let mut redis = Redis::durable(&[]);
    let settings = "[generators.users]\nkind = \"counter\"\ntimeout = \"2s\"\n";
    let server = Server::start_on(&redis.url(), settings);
    let figure = |name| metric(&server, &format!(r#"nivid_{name}{{generator="users"}}"#));
    let figures = || ["reserved_ids", "can_issue", "store_failing"].map(figure);
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["1"]);
    assert_eq!(figures(), [0.0, 1.0, 0.0].map(Some));
    assert_eq!(get(&server, "/readyz").status, 200);

    redis.daemon.kill();
    wait_until("it notices with no request", || {
        get(&server, "/readyz").status == 503
    });
    assert_eq!(figures(), [0.0, 0.0, 1.0].map(Some));
    redis.daemon.start();
    wait_until("it is ready again", || {
        get(&server, "/readyz").status == 200
    });
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["2"]);
}

#[test]
fn a_key_given_in_place_of_its_path_is_not_printed() {
    let directory = tempfile::tempdir().unwrap();
    let key = std::fs::read_to_string(nivid_testbed::Certificates::generate().path("server.key"))
        .unwrap();
    let settings = "[server]\ntls_cert = 'server.crt'\ntls_key = '${KEY}'";
    std::fs::write(directory.path().join("nivid.toml"), settings).unwrap();
    let output = nivid(directory.path())
        .env("KEY", &key)
        .args(["serve", "--store", "ids"])
        .output();
    let stderr = String::from_utf8(output.unwrap().stderr).unwrap();
    assert!(stderr.contains("not its text"), "{stderr}");
    assert!(key.lines().all(|line| !stderr.contains(line)), "{stderr}");
}
