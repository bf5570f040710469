//! Leaf's routes on Nivid's own generators.

use nivid::{Id, Layout};

use super::{ask, assert_refused, id};
use crate::server::Server;

const SETTINGS: &str = "[server]\nleaf = 'snowflake'\n\
    [generators.snowflake]\nkind = 'snowflake'\n[generators.orders]\nkind = 'counter'\n";

#[test]
fn any_method_gets_a_bare_decimal() {
    let server = Server::start(SETTINGS);
    for (method, expected) in ["GET", "POST", "PUT", "DELETE"].into_iter().zip(1..) {
        let reply = ask(&server, method, "/api/segment/get/orders", "");
        assert_eq!(reply, (200, format!("{expected}")));
    }
    let first = id(&server, "/api/snowflake/get/anything");
    assert!(id(&server, "/api/snowflake/get/%FF") > first);
    let made = Layout::default().decode(Id::new(first as u64)).unwrap();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    assert!(made.unix_ms().abs_diff(now) < 60_000);
}

#[test]
fn a_segment_key_that_names_no_counter_is_a_500() {
    let server = Server::start(SETTINGS);
    for (key, words) in [
        ("Orders", "unknown-generator"),
        ("snowflake", "name a counter"),
        ("uuid7", "name a counter"),
        ("%FF", "UTF-8"),
    ] {
        assert_refused(&server, &format!("/api/segment/get/{key}"), 500, words);
    }
}
