//! The console's files and the routes that it asks, without a browser.

use std::fs;

use nivid_testbed::Redis;
use serde_json::json;

use super::client::{Client, get};
use super::{SETTINGS, settings_with};
use crate::server::Server;
use crate::tools::repository;

const SHOP: &str = r#"tokens = [{ name = "shop", token = "secret", generators = ["payments"] }]"#;

#[test]
fn every_file_is_served_without_a_token_under_the_policy() {
    let server = Server::start(&settings_with(SHOP));
    for entry in fs::read_dir(repository("crates/server/console")).unwrap() {
        let file = entry.unwrap().path();
        let path = match file.file_name().unwrap().to_str().unwrap() {
            "tsconfig.json" | "replies.d.ts" | "layouts.d.ts" => continue,
            "index.html" => "/".to_owned(),
            name => format!("/console/{name}"),
        };
        let reply = get(&server, &path);
        assert_eq!(reply.body, fs::read_to_string(file).unwrap(), "{path}");
        let policy = reply.header("content-security-policy").unwrap();
        for rule in [
            "default-src 'none'",
            "frame-ancestors 'none'",
            "require-trusted-types-for",
        ] {
            assert!(
                policy.contains(rule) && !policy.contains("unsafe"),
                "{policy}"
            );
        }
        assert_eq!(reply.header("x-content-type-options"), Some("nosniff"));
        assert_eq!(reply.header("referrer-policy"), Some("no-referrer"));
    }
    get(&server, "/console/tsconfig.json").assert_problem(404, "not-found");
}

#[test]
fn the_generators_are_those_of_the_token() {
    let server = Server::start(&settings_with(SHOP));
    get(&server, "/v1/generators").assert_problem(401, "unauthenticated");
    let mut client = Client::connect(&server);
    let mut ask = |path| {
        client
            .ask("GET", path, "authorization: Bearer secret\r\n")
            .json()
    };
    ask("/v1/ids/payments?key=7&count=5");
    let seen = ask("/v1/generators");
    assert_eq!(
        (&seen["ready"], &seen["restricted"]),
        (&json!(true), &json!(true))
    );
    let [payments] = &seen["generators"].as_array().unwrap()[..] else {
        panic!("{seen}");
    };
    assert_eq!(
        (&payments["takes_key"], &payments["ids_issued"]),
        (&json!(true), &json!(5))
    );
    let holder = &ask("/v1/status")["generators"][0]["holders"][0];
    assert_eq!(payments["health"]["node"].as_u64().unwrap(), holder["node"]);
}

#[test]
fn decode_gives_bits_only_when_asked() {
    let server = Server::start(SETTINGS);
    let path = "/v1/decode/1050118621198921728";
    let plain = get(&server, path).json();
    assert_eq!(plain["candidates"][0].get("bits"), None);
    let first = &get(&server, &format!("{path}?bits")).json()["candidates"][0];
    assert_eq!(first["fields"], plain["candidates"][0]["fields"]);
    assert_eq!(
        first["bits"][3],
        json!({"name": "worker", "role": "node", "binary": "11011"})
    );
    assert_eq!(first["also"][0]["bits"][2]["binary"], "0101011011");
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn status_opens_no_connection_of_its_own() {
    const READINGS: u32 = 20;
    let redis = Redis::durable(&[]);
    let server = Server::start_on(&redis.url(), "[generators.orders]");
    let connections = || -> u32 {
        let stats = redis.cli(&["info", "stats"]);
        let mut lines = stats.lines();
        let count = lines.find_map(|line| line.strip_prefix("total_connections_received:"));
        count.unwrap().trim().parse().unwrap()
    };
    let before = connections();
    for _ in 0..READINGS {
        assert_eq!(
            get(&server, "/v1/status").json()["generators"][0]["name"],
            "orders"
        );
    }
    // Counting takes one, and a pool may grow.
    assert!(connections() - before < READINGS / 2);
}
