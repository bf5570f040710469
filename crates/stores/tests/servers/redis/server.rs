//! Servers named directly.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use futures_lite::future::block_on;
use nivid::Snowflake;
use nivid::testing::check_store;
use nivid_testbed::{Port, Redis};

use super::{Client, HASH, assert_lasting, assert_refused, deadline, order};

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn keeps_the_contract_in_one_key_that_never_expires() {
    let server = Redis::durable(&[]);
    check_store(|| Client::open(&server.url()).0);
    assert_eq!(server.cli(&["KEYS", "*"]), HASH);
    assert_eq!(server.cli(&["TTL", HASH]), "-1");
    let clock = block_on(Client::open(&server.url()).0.clock(deadline()));
    assert!(clock.unwrap().is_some());
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn namespaces_and_databases_share_nothing() {
    let server = Redis::start(&[]);
    let url = server.url();
    for place in [
        "",
        "?namespace=eu",
        "?namespace=EU",
        "/1",
        "/1?namespace=eu",
    ] {
        let store = Client::open(&format!("{url}{place}"));
        assert_eq!(store.list(""), []);
        store.put("key", None, "value");
    }
    assert_refused(&format!("{url}/99"), "check that 99 is");

    order(&server, "SET nivid:store:taken text");
    let taken = Client::open(&format!("{url}?namespace=taken"));
    assert_lasting(&taken.get("key").unwrap_err(), "not a hash");
    assert_lasting(&taken.swap("key", None, "1").unwrap_err(), "not a hash");
    assert_eq!(server.cli(&["GET", "nivid:store:taken"]), "text");
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn lists_many_pages() {
    let server = Redis::start(&[]);
    let fill = "for n = 1, 5000 do redis.call('HSET', KEYS[1], 'a/' .. n, n, 'b/' .. n, n) end";
    server.cli(&["EVAL", fill, "1", HASH]);
    let listed = Client::open(&server.url()).list("a/");
    assert_eq!(listed.len(), 5000);
    assert!(
        listed
            .iter()
            .all(|(key, value)| *key == format!("a/{value}"))
    );
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn fifty_first_uses_at_once_get_distinct_ids() {
    let server = Redis::durable(&[]);
    let (url, start) = (server.url(), Barrier::new(50));
    let first_use = || {
        start.wait();
        let store_id = nivid::admin::init(Client::open(&url).0).unwrap();
        let builder = Snowflake::builder("orders").timeout(Duration::from_secs(60));
        builder
            .store_id(&store_id)
            .open(Client::open(&url).0)
            .unwrap()
    };
    let generators = std::thread::scope(|scope| {
        let threads = [(); 50].map(|()| scope.spawn(first_use));
        threads.map(|thread| thread.join().unwrap())
    });
    let ids = generators.iter().map(|ids| ids.next_id().unwrap());
    assert_eq!(ids.collect::<BTreeSet<_>>().len(), 50);
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn carries_on_after_a_crash() {
    let mut server = Redis::durable(&[]);
    let store = Client::open(&server.url());
    store.put("key", None, "1");
    server.daemon.kill();
    assert!(store.get("key").unwrap_err().retry_after().is_some());
    server.daemon.start();
    store.put("key", Some("1"), "2");
    server.wipe();
    assert_eq!(store.get("key").unwrap(), None);
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn waits_for_a_slow_server_until_the_deadline() {
    let server = Redis::start(&[]);
    let store = Client::open(&server.url());
    store.put("key", None, "1");
    order(&server, "CLIENT PAUSE 1500");
    store.put("key", Some("1"), "2");
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn uses_only_the_primary_of_a_list() {
    let flags = [
        "--repl-diskless-sync-delay",
        "0",
        "--replica-read-only",
        "no",
    ];
    let (first, second, closed) = (Redis::start(&flags), Redis::start(&flags), Port::free());
    order(&first, &format!("REPLICAOF 127.0.0.1 {}", second.port));
    first.wait_for_primary();
    let hosts = Redis::hosts([&first, &second]);
    let store = Client::open(&format!("redis://127.0.0.1:{closed},{hosts}"));
    store.put("key", None, "1");
    assert_eq!(second.cli(&["HGET", HASH, "key"]), "1");
    let error = Client::open(&first.url()).get("key").unwrap_err();
    assert!(error.message().contains("replica"), "{error}");

    // The old primary keeps its connections, takes writes, and hears of nothing new.
    let writer = Client::open(&second.url());
    writer.get("key").unwrap();
    second.wait_for_copy_on(&first);
    order(&first, "REPLICAOF NO ONE");
    order(&second, &format!("REPLICAOF 127.0.0.1 {closed}"));
    Client::open(&first.url()).put("key", Some("1"), "2");
    assert_eq!(store.get("key").unwrap().unwrap(), "2");
    let error = writer.swap("key", Some("1"), "stale").unwrap_err();
    assert!(error.retry_after().is_some(), "{error}");
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn refuses_a_list_in_which_two_servers_take_writes() {
    let (mut first, mut second) = (Redis::start(&[]), Redis::start(&[]));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let hosts = Redis::hosts([&first, &second]);
    let url = format!("redis://{hosts},{}", silent.local_addr().unwrap());
    assert_refused(&url, "both take writes");
    let two_names = format!("{},localhost:{}", first.url(), first.port);
    Client::open(&two_names).put("key", None, "1");

    // The other hosts are asked again after a restart, and not for each request.
    second.daemon.kill();
    let store = Client::open(&url);
    store.put("key", Some("1"), "2");
    second.daemon.start();
    store.put("key", Some("2"), "3");
    first.wipe();
    assert_lasting(&store.get("key").unwrap_err(), "both take writes");

    for server in [&first, &second] {
        order(server, "ACL SETUSER default -info");
    }
    assert_refused(&url, "both take writes");
    assert_eq!(Client::open(&two_names).get("key").unwrap(), None);
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn asks_a_server_without_hello_for_its_role() {
    let server = Redis::start(&["--rename-command", "HELLO", ""]);
    let (store, closed) = (Client::open(&server.url()), Port::free());
    store.put("key", None, "1");
    order(&server, &format!("REPLICAOF 127.0.0.1 {closed}"));
    assert!(store.get("key").unwrap_err().message().contains("replica"));
}

#[test]
fn an_unreachable_server_is_named_without_its_password() {
    let (closed, silent) = (Port::free(), TcpListener::bind("127.0.0.1:0").unwrap());
    for port in [closed.number(), silent.local_addr().unwrap().port()] {
        for (scheme, path) in [
            ("redis", ""),
            ("redis+sentinel", "/ids"),
            ("redis+cluster", ""),
        ] {
            let place = format!("127.0.0.1:{port}{path}");
            let store = Client::open(&format!("{scheme}://:hunter2@{place}"));
            let soon = Instant::now() + Duration::from_millis(100);
            let error = block_on(store.0.get("key", soon)).unwrap_err();
            assert!(
                error.message().contains(&format!("{scheme}://{place}")),
                "{error}"
            );
            assert!(!error.message().contains("hunter2"), "{error}");
            assert!(error.retry_after().is_some(), "{error}");
        }
    }
}

#[test]
fn a_wrong_url_is_refused_with_the_remedy() {
    for (url, remedy) in [
        ("redis://localhost/ids", "use a number"),
        ("redis://localhost?sentinel_password=x", "not a parameter"),
        ("redis://localhost?failover=safe", "can only be lossless"),
        ("rediss://localhost?tls=false", "contradicts"),
        ("redis+cluster://localhost/1", "only database 0"),
        ("redis+sentinel://localhost", "HOSTS/MASTER"),
        (
            "redis+sentinel://localhost/ids?sentinel_user=a",
            "give both",
        ),
    ] {
        let error = nivid_stores::open(url).err().unwrap();
        assert!(error.message().contains(remedy), "{error}");
    }
}
