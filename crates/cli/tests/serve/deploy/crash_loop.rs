//! `kill -9`, again and again, at the pace of the unit's restarts.

use std::collections::BTreeSet;
use std::thread::sleep;

use nivid::time::parse_duration;
use nivid_testbed::Postgres;
use serde_json::Value;

use super::get;
use super::systemd::directive;
use crate::server::Server;

#[test]
#[ignore = "needs PostgreSQL and curl; run scripts/test"]
fn a_server_with_eight_twitter_generators_never_drains_their_pool() {
    let names = Vec::from_iter((0..8).map(|number| format!("g{number}")));
    let tables = (names.iter()).map(|name| format!("[generators.{name}]\nlayout = 'twitter'\n"));
    let postgres = Postgres::start();
    let mut server = Server::start_on(&postgres.url(), &String::from_iter(tables));
    let mut ids = BTreeSet::new();
    for kills in 0..=6 {
        if kills > 0 {
            server.daemon.kill();
            sleep(parse_duration(&directive("RestartSec")).unwrap());
            server.daemon.start();
        }
        let ask = |path: &str| {
            let (status, body) = get(&server.url(path), None);
            assert_eq!(status, 200, "after {kills} kills: {body}");
            serde_json::from_str::<Value>(&body).unwrap()
        };
        for name in &names {
            let reply = ask(&format!("/v1/ids/{name}?count=100"));
            for id in reply["ids"].as_array().unwrap() {
                assert!(ids.insert(id.to_string()), "{id} came twice");
            }
        }
        let free = ask("/v1/status")["generators"][0]["free_node_ids"].as_u64();
        assert!(free >= Some(8), "{free:?} free after {kills} kills");
    }
}
