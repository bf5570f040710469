//! Listing without a scan of the hash.

use nivid_testbed::Redis;

use super::{Client, HASH, order};

/// The keys with `prefix`, and whether the hash was scanned for them.
fn listed(server: &Redis, client: &Client, prefix: &str) -> (Vec<String>, bool) {
    order(server, "CONFIG RESETSTAT");
    let mut keys = Vec::from_iter(client.list(prefix).into_iter().map(|(key, _)| key));
    keys.sort();
    (
        keys,
        server.cli(&["INFO", "commandstats"]).contains("hscan"),
    )
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn what_commands_list_needs_no_scan() {
    let server = Redis::start(&[]);
    let client = Client::open(&server.url());
    client.put("definition/early", None, "a");
    client.put("root", None, "1");
    let nodes = Vec::from_iter((0..2_500).map(|node| format!("node/a/{node:04}")));
    for key in nodes
        .iter()
        .map(String::as_str)
        .chain(["node/b/1", "count/a/1"])
    {
        client.put(key, None, "a");
    }
    client.put("node/b/1", Some("a"), "b");
    assert_eq!(listed(&server, &client, "node/a/"), (nodes, false));
    assert_eq!(client.list("node/b/"), [("node/b/1".into(), "b".into())]);
    let definitions = vec!["definition/early".to_owned()];
    assert_eq!(
        listed(&server, &client, "definition/"),
        (definitions, false)
    );
    assert_eq!(listed(&server, &client, "process/"), (vec![], false));
    assert_eq!(client.list("").len(), 2_504);
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn a_record_that_the_index_missed_is_listed() {
    let server = Redis::start(&[]);
    let client = Client::open(&server.url());
    let count = || {
        let (keys, was_scanned) = listed(&server, &client, "node/");
        (keys.len(), was_scanned)
    };
    let upgrading = r#"{"upgrading":true}"#;
    client.put("root", None, upgrading);
    // The first release counts no writes.
    server.cli(&["HSET", HASH, "node/1", "a"]);
    client.put("root", Some(upgrading), "2");
    assert_eq!(count(), (1, false));

    server.cli(&["HSET", HASH, "node/2", "a", "#writes", "70"]);
    client.put("node/3", None, "a");
    assert_eq!(count(), (3, true));
    client.put("root", Some("2"), "3");
    assert_eq!(count(), (3, false));

    server.cli(&["HDEL", HASH, "node/1"]);
    assert_eq!(count(), (2, false));
    server.cli(&["HDEL", HASH, "#after:node/2"]);
    assert_eq!(count(), (2, true));
}
