//! Each verdict on a server's settings.

use nivid::store::Durability::{Durable, Unknown, Volatile};
use nivid_testbed::Redis;

use super::{Client, order};

#[track_caller]
fn assert_volatile(store: &Client, setting: &str) {
    let verdict = store.durability();
    assert!(
        matches!(&verdict, Volatile(why) if why.contains(setting)),
        "{verdict:?}"
    );
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn names_each_setting_that_loses_writes() {
    let server = Redis::durable(&["--maxmemory", "1gb"]);
    let store = Client::open(&server.url());
    for (setting, unsafe_value, safe_value) in [
        ("appendfsync", "everysec", "always"),
        ("no-appendfsync-on-rewrite", "yes", "no"),
        ("maxmemory-policy", "allkeys-lru", "volatile-lru"),
        ("appendonly", "no", "yes"),
    ] {
        assert!(matches!(store.durability(), Durable(_)));
        order(&server, &format!("CONFIG SET {setting} {unsafe_value}"));
        assert_volatile(&store, &format!("{setting} is {unsafe_value}"));
        order(&server, &format!("CONFIG SET {setting} {safe_value}"));
    }
    order(
        &server,
        "CONFIG SET maxmemory 0 maxmemory-policy allkeys-lru",
    );
    assert!(matches!(store.durability(), Durable(_)));
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn falls_back_on_info_where_config_is_refused() {
    let without_config = |flags: &[&str]| {
        let server = Redis::durable(&[&["--rename-command", "CONFIG", ""], flags].concat());
        (Client::open(&server.url()), server)
    };
    let (store, _server) = without_config(&[]);
    let verdict = store.durability();
    assert!(
        matches!(&verdict, Unknown(why) if why.contains("appendfsync")),
        "{verdict:?}"
    );
    let (store, _server) = without_config(&["--appendonly", "no"]);
    assert_volatile(&store, "appendonly");
    let (store, _server) =
        without_config(&["--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lfu"]);
    assert_volatile(&store, "allkeys-lfu");
}
