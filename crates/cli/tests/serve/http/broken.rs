//! Generators that cannot open, and a store that is paused.

use std::fs;
use std::path::Path;

use nivid_testbed::{Signal, wait_until};

use super::client::{get, metric};
use crate::server::{Server, nivid};

const SETTINGS: &str = "[generators.users]\nkind = 'counter'\n\
    [generators.coupons]\nkind = 'serial'\ntemplate = 'C{random:8}'\n";

#[test]
fn a_damaged_generator_stops_no_other_and_comes_back_once_repaired() {
    let mut server = Server::start(SETTINGS);
    server.daemon.end(Signal::SIGTERM);
    let record = server.path("store/definition+coupons.record");
    let whole = fs::read(&record).unwrap();
    fs::write(&record, "damaged").unwrap();
    server.daemon.start();

    assert_eq!(get(&server, "/v1/ids/users").ids(), ["1"]);
    get(&server, "/v1/ids/coupons").assert_problem(503, "store-damaged");
    get(&server, "/readyz?generator=coupons").assert_problem(503, "store-damaged");
    let ready = get(&server, "/readyz");
    assert!(
        ready.status == 200 && ready.body.contains("coupons cannot open"),
        "{ready:?}"
    );
    let can_issue = || metric(&server, r#"nivid_can_issue{generator="coupons"}"#);
    assert_eq!(can_issue(), Some(0.0));
    assert!(server.daemon.log().contains("cannot open, and will keep"));
    // It must not hold up a reload, which may be revoking a token.
    assert!(server.reload(&format!("{SETTINGS}[generators.more]")));
    assert_eq!(can_issue(), Some(0.0));

    fs::write(&record, whole).unwrap();
    wait_until("it opens with no request", || can_issue() == Some(1.0));
    assert_eq!(get(&server, "/v1/ids/coupons").ids().len(), 1);
    assert_eq!(get(&server, "/readyz").body, "ready\n");
}

#[test]
fn it_starts_unready_on_a_paused_store_and_serves_once_that_is_recovered() {
    let mut server = Server::start(SETTINGS);
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["1"]);
    server.restart_on_a_copy();

    for path in ["/readyz", "/v1/ids/users"] {
        let reply = get(&server, path);
        reply.assert_problem(503, "store-went-back");
        assert!(reply.body.contains("nivid recover"), "{reply:?}");
    }
    let paused = || metric(&server, r#"nivid_store_paused{generator="users"}"#);
    assert_eq!(paused(), Some(1.0));
    assert!(get(&server, "/v1/status").json()["store"]["pause"].is_string());

    server.run("recover --skip 5000");
    wait_until("it is back", || get(&server, "/readyz").body == "ready\n");
    assert_eq!(paused(), Some(0.0));
    assert!(
        get(&server, "/v1/ids/users").ids()[0]
            .parse::<u64>()
            .unwrap()
            > 5000
    );
}

#[test]
fn a_serial_that_has_lost_its_key_stops_no_other() {
    let mut server = Server::start(SETTINGS);
    get(&server, "/v1/ids/coupons").ids();
    server.daemon.end(Signal::SIGTERM);
    fs::remove_file(server.path("store/definition+coupons.record")).unwrap();
    server.daemon.start();
    assert_eq!(get(&server, "/v1/ids/coupons").status, 503);
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["1"]);
}

#[test]
fn it_stays_ready_on_a_store_that_has_moved_and_does_not_start_on_one() {
    let mut server = Server::start(&SETTINGS.replace("'counter'", "'counter'\nblock = 1000"));
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["1"]);
    server.run("copy --to elsewhere");
    wait_until("it knows", || {
        metric(&server, r#"nivid_store_moved{generator="users"}"#) == Some(1.0)
    });
    let ready = get(&server, "/readyz");
    assert!(
        ready.status == 200 && ready.body.contains("has moved"),
        "{ready:?}"
    );
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["2"]);
    get(&server, "/v1/ids/users?count=100000").assert_problem(503, "store-moved");

    server.daemon.end(Signal::SIGTERM);
    assert!(refusal(&server.path(""), "127.0.0.1:0").contains("store-moved"));
}

#[test]
fn it_does_not_listen_beyond_loopback_on_a_store_that_was_not_initialised() {
    let directory = tempfile::tempdir().unwrap();
    let said = refusal(directory.path(), "0.0.0.0:0");
    assert!(
        said.contains("nivid init") && !said.contains("listening"),
        "{said}"
    );
}

/// Why a server on the store in `directory` does not start.
fn refusal(directory: &Path, address: &str) -> String {
    let mut command = nivid(directory);
    command.args("serve --store store --grpc off --resp off --allow-anonymous --http".split(' '));
    let output = command.arg(address).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn on_loopback_a_snowflake_needs_no_init_and_a_counter_does() {
    let server = Server::start_without_init("");
    assert_eq!(get(&server, "/v1/ids/snowflake").ids().len(), 1);
    get(&server, "/v1/ids/counter").assert_problem(503, "not-initialised");
    assert_eq!(get(&server, "/readyz").body, "ready\n");
    assert!(refusal(&server.path(""), "0.0.0.0:0").contains("not-initialised"));
    server.run("init");
    assert_eq!(get(&server, "/v1/ids/counter").ids(), ["1"]);
}
