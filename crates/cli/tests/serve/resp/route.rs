//! `ROUTE`.

use super::Wire;
use crate::server::Server;

pub(crate) const SHARD_PLANS: &str = r#"
[generators.orders]
layout = "sharded"
shards = { count = "4x16", database = "shop_{database}", table = "orders_{table}" }
[generators.logs]
shards = { every = "month", table = "log_{date:%Y%m}" }
[generators.hourly]
kind = "ulid"
shards = { every = "hour", table = "log_{date:%Y%m%d%H}" }
[generators.users]
kind = "counter"
shards = { count = 4 }
[server]
tokens = [{ name = "shop", token = "shop-secret", generators = ["orders", "logs", "hourly"] }]
"#;

/// The words that follow each `key` in a reply.
fn values<'a>(reply: &'a str, key: &str) -> Vec<&'a str> {
    let words = Vec::from_iter(reply.split(' '));
    let pairs = words.windows(2).filter(|pair| pair[0] == key);
    pairs.map(|pair| pair[1]).collect()
}

#[test]
fn ids_and_keys_are_routed_for_a_token_that_may_use_the_generator() {
    let server = Server::start(SHARD_PLANS);
    let mut wire = Wire::to(&server);
    let usage = "-ERR invalid-input: wrong arguments for ROUTE…";
    wire.expect(&[
        ("ROUTE orders KEY 1001", "-NOAUTH…"),
        ("AUTH shop-secret", "+OK"),
        ("ROUTE users 1", "-NOPERM…"),
        ("ROUTE orders x", "-ERR invalid-input…"),
        ("ROUTE orders FROM 2026 TO 2027", "-ERR invalid-input…"),
        ("ROUTE orders", usage),
        ("ROUTE orders KEY", usage),
        ("ROUTE orders 1 2", usage),
        ("ROUTE orders KEY 1 WIDEN", usage),
        ("ROUTE logs FROM 2026", usage),
    ]);
    let id = wire.ask("NEXT orders KEY 1001").replace("*1 ", "");
    let by_id = wire.ask(&format!("ROUTE orders {id}"));
    assert_eq!(values(&by_id, "id"), [&id]);
    for reply in [by_id, wire.ask("route orders key 1001")] {
        let keys = ["shard", "database", "table", "database_name", "table_name"];
        let found = keys.map(|key| values(&reply, key)[0]);
        assert_eq!(found, [":41", ":2", ":9", "shop_2", "orders_9"]);
    }
    let plain = wire.ask("ROUTE orders KEY 1001 SHARDS 8");
    assert_eq!(plain, "*4 key 1001 shard :1");
    wire.ask("HELLO 3");
    let dealt = wire.ask("ROUTE orders KEY 1001 SHARDS 4x16 INTERLEAVE");
    assert!(dealt.starts_with("%4 "), "{dealt}");
    assert_eq!(values(&dealt, "table"), [":10"]);
}

#[test]
fn a_span_gives_its_tables_with_their_bounds_as_strings() {
    let server = Server::start(SHARD_PLANS);
    let mut wire = Wire::to(&server);
    wire.expect(&[("AUTH shop-secret", "+OK")]);
    let found = wire.ask("ROUTE logs FROM 2026-11 TO 2027");
    assert_eq!(values(&found, "table_name"), ["log_202611", "log_202612"]);
    assert!(found.ends_with("WIDEN includes those"), "{found}");
    let last: u64 = values(&found, "max")[0].parse().unwrap();
    assert_eq!(values(&found, "min")[1], (last + 1).to_string());
    let routed = wire.ask(&format!("ROUTE logs {last}"));
    assert_eq!(values(&routed, "table_name"), ["log_202611"]);
    let wider = wire.ask("ROUTE logs FROM 2026-11 TO 2027 WIDEN");
    assert_eq!(values(&wider, "table_name")[2], "log_202701");

    let year = wire.ask("ROUTE hourly FROM 2026 TO 2027");
    assert_eq!(values(&year, "table_name").len(), 365 * 24);
    wire.expect(&[
        ("ROUTE hourly FROM 2026 TO 2028", "-ERR invalid-input…"),
        ("PING", "+PONG"),
    ]);
}
