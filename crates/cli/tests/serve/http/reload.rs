//! A reload applies a change, or refuses it.

use nivid_testbed::Redis;

use super::client::get;
use crate::server::Server;

const SETTINGS: &str = "# top
[server]
# server
[generators.orders]
# orders
[generators.users]
kind = 'counter'
# users
[generators.tickets]
kind = 'serial'
template = 'T{seq:4}'
# tickets
";

#[track_caller]
fn refusal(server: &Server, settings: &str) -> String {
    assert!(!server.reload(settings), "{settings}");
    let log = server.daemon.log();
    let (_, last) = log.rsplit_once("kept the old settings").unwrap();
    last.lines().next().unwrap().to_owned()
}

#[test]
fn a_change_that_needs_a_restart_is_refused_by_its_key() {
    let server = Server::start(SETTINGS);
    for (place, line) in [
        ("top", "allow_volatile_store = true"),
        ("top", "store = 'elsewhere'"),
        ("server", "grpc = 'off'"),
        ("server", "max_connections = 9"),
        ("server", "max_reply_megabytes = 9"),
        ("server", "idle_timeout = '1s'"),
        ("orders", "node = 7"),
        ("orders", "lease = '7s'"),
        ("orders", "max_ahead = '7s'"),
        ("orders", "pool = 'other'"),
        ("users", "start = 5000"),
        ("users", "step = 2"),
        ("tickets", "timeout = '7s'"),
    ] {
        let said = refusal(&server, &SETTINGS.replace(&format!("# {place}"), line));
        let key = line.split(' ').next().unwrap();
        assert!(said.contains(&format!("{key} cannot change")), "{said}");
    }
    let said = refusal(&server, &SETTINGS.replace("seq:4", "random:4"));
    assert!(
        said.contains("put back") && !said.contains("name"),
        "{said}"
    );

    let pinned = SETTINGS.replace("# top", &format!("store_id = '{}'", server.store_id()));
    assert!(server.reload(&pinned.replace("'counter'", "\"counter\"  # the same")));
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["1"]);
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn the_stores_new_password_is_refused_and_not_shown() {
    let redis = Redis::durable(&["--requirepass", "hunter2"]);
    let settings = format!("store = 'redis://:hunter2@127.0.0.1:{}'", redis.port);
    let server = Server::start_on("", &settings);
    assert!(server.reload(&settings));
    let said = refusal(&server, &settings.replace("hunter2", "hunter3"));
    assert!(said.contains("store cannot change"), "{said}");
    assert!(!server.daemon.log().contains("hunter"));
}
