use std::collections::HashSet;

use serde_json::json;

use super::SETTINGS;
use super::client::{Client, get, metric, request, waiting};
use crate::server::Server;

#[test]
fn ids_come_as_json_or_lines_and_head_uses_none() {
    let server = Server::start(SETTINGS);
    let mut client = Client::connect(&server);
    let first = client.ask("GET", "/v1/ids/users?count=2", "");
    assert_eq!(first.body, r#"{"ids":["1","2"]}"#);
    assert_eq!(first.header("cache-control"), Some("no-store"));
    assert_eq!(client.ask("HEAD", "/v1/ids/users", "").status, 200);
    assert_eq!(client.ask("HEAD", "/v1/ids/users?count=0", "").status, 400);
    assert_eq!(
        client
            .ask("POST", "/v1/ids/users?count=2", "accept: text/plain\r\n")
            .body,
        "3\n4\n"
    );
    let either = "accept: application/json, text/plain, */*\r\n";
    assert_eq!(client.ask("GET", "/v1/ids/users?_=17", either).ids(), ["5"]);
    client.send(request("POST", "/v1/ids/users", "content-length: 2\r\n"));
    assert_eq!(client.send("{}").reply().ids(), ["6"]);
    for name in ["orders", "uuid7"] {
        let ids = client
            .ask("GET", &format!("/v1/ids/{name}?count=100000"), "")
            .ids();
        assert_eq!(ids.iter().collect::<HashSet<_>>().len(), 100_000);
    }
    assert_eq!(
        metric(&server, r#"nivid_ids_issued_total{generator="users"}"#),
        Some(6.0)
    );
}

#[test]
fn every_error_is_a_problem_and_makes_no_label() {
    let server = Server::start(SETTINGS);
    let mut client = Client::connect(&server);
    for path in [
        "/v1/ids/orders?count=0",
        "/v1/ids/orders?count=100001",
        "/v1/ids/orders?count=stray",
        "/v1/ids/orders?count=1&count=2",
        "/v1/ids/orders?stray=5",
        "/v1/ids/orders?key=7",
        "/v1/ids/payments",
        "/v1/ids/payments?key=",
        "/v1/ids/payments?key=%ff",
        "/v1/decode/stray",
        "/v1/decode/1?stray=1",
        "/v1/make?generator=orders",
        "/v1/make?generator=orders&time=now&stray=1",
        "/v1/route?generator=orders&shards=4",
    ] {
        client
            .ask("GET", path, "")
            .assert_problem(400, "invalid-input");
    }
    for path in [
        "/v1/ids/stray",
        "/v1/ids/",
        "/readyz?generator=stray",
        "/v1/decode/1?generator=stray",
    ] {
        client
            .ask("GET", path, "")
            .assert_problem(404, "unknown-generator");
    }
    client
        .ask("GET", "/stray", "")
        .assert_problem(404, "not-found");
    for path in ["/v1/ids/orders", "/metrics"] {
        let reply = client.ask("DELETE", path, "");
        reply.assert_problem(405, "method-not-allowed");
        assert!(reply.header("allow").unwrap().contains("GET"));
    }
    assert!(!get(&server, "/metrics").body.contains("stray"));
    assert_eq!(
        metric(
            &server,
            r#"nivid_errors_total{generator="orders",code="invalid-input"}"#
        ),
        Some(6.0)
    );
}

#[test]
fn the_queries_answer_as_the_commands_do() {
    let server = Server::start(SETTINGS);
    let ask = |path: &str| get(&server, path).json();
    let id = "1050118621198921728";
    let decoded = ask(&format!("/v1/decode/{id}?layout=twitter"));
    assert_eq!(
        decoded["fields"],
        json!({"datacenter": 10, "worker": 27, "sequence": 0})
    );
    assert_eq!(
        ask(&format!("/v1/decode/{id}"))["candidates"][0]["generator"],
        "orders"
    );
    let made = ask("/v1/make?generator=orders&time=1539202764211&datacenter=10&field=worker=27");
    assert_eq!(made["id"], id);
    let first = ask("/v1/make?generator=orders&time=2018-10-10+08:00&zone=Asia/Shanghai");
    assert_eq!(
        ask("/v1/range?generator=orders&from=2018-10-10&to=2018-10-11")["min"],
        first["id"]
    );

    let id = get(&server, "/v1/ids/payments?key=ann+b%C3%A9")
        .ids()
        .remove(0);
    let shard = |subject: &str| {
        ask(&format!(
            "/v1/route?generator=payments&shards=4x16&{subject}"
        ))["shard"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(shard(&format!("id={id}")), shard("key=ann%20b%C3%A9"));
    assert_eq!(
        ask("/v1/status")["generators"][0]["holders"][0]["pid"],
        server.daemon.pid().unwrap()
    );
}

#[test]
fn pipelined_replies_keep_their_order_and_wait_for_no_later_request() {
    let server = Server::start(SETTINGS);
    let mut client = Client::connect(&server);
    client.send(request("GET", "/v1/ids/users", "").repeat(500) + "GET /v1/ids/sl");
    for number in 1..=500 {
        assert_eq!(client.reply().ids(), [number.to_string()]);
    }
    let mut client = Client::connect(&server);
    client
        .send(request("GET", "/v1/ids/users", "") + &request("GET", "/v1/ids/slow?count=120", ""));
    assert_eq!(client.reply().ids(), ["501"]);
}

#[test]
fn a_waiting_generator_blocks_no_other() {
    let server = Server::start(SETTINGS);
    let waiters: Vec<_> = (0..20).map(|_| waiting(&server, 120)).collect();
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["1"]);
    for waiter in waiters {
        let socket = waiter.0.into_inner();
        socket.set_nonblocking(true).unwrap();
        assert!(socket.peek(&mut [0]).is_err(), "it has been answered");
    }
}

#[test]
fn a_server_that_needs_no_store_has_no_finding_about_it() {
    let server =
        Server::start_without_init("store_id = 'fleet'\n[generators.keys]\nkind = 'uuid7'");
    let status = get(&server, "/v1/status");
    assert!(status.body.contains(r#""findings":[]"#), "{}", status.body);
}

#[test]
fn a_querys_error_names_parameters_and_not_flags() {
    let server = Server::start("");
    let reply = get(&server, "/v1/decode/1?layout=twitter&generator=snowflake");
    assert!(
        reply.body.contains("leave out layout, epoch and tick"),
        "{}",
        reply.body
    );
}

#[test]
fn a_range_holds_a_burst_that_ran_ahead_only_when_it_is_widened() {
    let server = Server::start(
        "[generators.slow]\nlayout = 'time:41,node:4,sequence:2'\nepoch = 2020-01-01\n\
         tick = '1s'\nmax_ahead = '5min'",
    );
    let burst = get(&server, "/v1/ids/slow?count=120").ids();
    let last: u64 = burst.last().unwrap().parse().unwrap();
    let range = |more| get(&server, &format!("/v1/range?from=2021-01-01&to=now{more}")).json();
    let max = |range: &serde_json::Value| range["max"].as_str().unwrap().parse::<u64>().unwrap();
    let plain = range("");
    assert!(max(&plain) < last);
    assert!(
        plain["notes"].to_string().contains("5min ahead; widen"),
        "{plain}"
    );
    assert!(max(&range("&widen")) >= last);
}

#[test]
fn a_typeid_is_issued_and_decoded_with_its_bits() {
    let server = Server::start("[generators.users]\nkind = 'typeid'\nprefix = 'user'");
    let id = &get(&server, "/v1/ids/users").ids()[0];
    let reading = get(&server, &format!("/v1/decode/{id}?bits")).json();
    assert_eq!(reading["fields"]["prefix"], "user");
    assert_eq!(
        reading["bits"][1],
        json!({"name": "version", "role": "constant", "binary": "0111"})
    );
}

#[test]
fn a_reload_changes_the_shards_of_an_open_generator() {
    let settings = |count: &str| {
        super::settings_with(&format!(
            "[generators.split]\nlayout = 'sharded'\npool = 'split'\n\
             shards = {{ count = {count}, table = 'orders_{{shard}}' }}"
        ))
    };
    let server = Server::start(&settings("8"));
    let id = get(&server, "/v1/ids/split?key=1001").ids().remove(0);
    let route = |id: &str| get(&server, &format!("/v1/route?generator=split&id={id}"));
    assert_eq!(route(&id.to_string()).json()["table_name"], "orders_1");
    assert!(server.reload(&settings("16")));
    assert_eq!(route(&id.to_string()).json()["table_name"], "orders_9");
    assert_eq!(route("12345").status, 400);
}

#[test]
fn a_span_gives_its_tables() {
    let server = Server::start(&super::settings_with(
        "[generators.logs]\nkind = 'ulid'\nshards = { every = 'month', table = 'log_{date:%Y%m}' }",
    ));
    let found = get(&server, "/v1/route?generator=logs&from=2026-11&to=2027").json();
    let tables = found["tables"].as_array().unwrap();
    let names = Vec::from_iter(tables.iter().map(|it| &it["table_name"]));
    assert_eq!(names, ["log_202611", "log_202612"]);
    let last = tables[0]["max"].as_str().unwrap();
    let routed = get(&server, &format!("/v1/route?generator=logs&id={last}"));
    assert_eq!(
        routed.json(),
        json!({"id": last, "table_name": "log_202611"})
    );
}
