use super::client::{Client, get};
use super::settings_with;
use crate::server::Server;

const SHOP: &str = r#"{ name = "shop", token = "shop-secret", generators = ["orders"] }"#;
const OPS: &str = r#"{ name = "ops", token = "ops-secret" }"#;
const AS_SHOP: &str = "authorization: Bearer shop-secret\r\n";
const AS_OPS: &str = "authorization: bearer ops-secret\r\n";

#[test]
fn only_health_and_the_document_need_no_token() {
    let server = Server::start(&settings_with(&format!("tokens = [{OPS}]")));
    let mut client = Client::connect(&server);
    for path in [
        "/",
        "/healthz",
        "/readyz",
        "/readyz?generator=users",
        "/openapi.json",
    ] {
        assert_eq!(get(&server, path).status, 200, "{path}");
    }
    for path in [
        "/v1/ids/orders",
        "/v1/decode/1",
        "/v1/make?generator=orders&time=now",
        "/v1/range?generator=orders&from=2020-01-01&to=now",
        "/v1/route?generator=orders&shards=2&id=1",
        "/v1/status",
        "/metrics",
    ] {
        assert_eq!(client.ask("GET", path, AS_OPS).status, 200, "{path}");
        for headers in ["", AS_SHOP] {
            let reply = client.ask("GET", path, headers);
            reply.assert_problem(401, "unauthenticated");
            assert_eq!(reply.header("www-authenticate"), Some("Bearer"));
        }
    }
    assert!(!server.daemon.log().contains("-secret"));
}

#[test]
fn a_restricted_token_sees_only_its_generators() {
    let settings = settings_with(&format!("tokens = [{SHOP}, {OPS}]"));
    let server = Server::start(&format!(
        "{settings}[generators.refunds]\nlayout = \"twitter\""
    ));
    let mut client = Client::connect(&server);
    assert_eq!(client.ask("GET", "/v1/ids/orders", AS_SHOP).ids().len(), 1);
    for path in [
        "/v1/ids/refunds",
        "/v1/ids/missing",
        "/v1/decode/1?generator=refunds",
    ] {
        client
            .ask("GET", path, AS_SHOP)
            .assert_problem(403, "forbidden");
    }
    for path in ["/v1/status", "/metrics"] {
        let seen = client.ask("GET", path, AS_SHOP).body;
        assert!(
            seen.contains("orders") && !seen.contains("refunds"),
            "{seen}"
        );
        assert!(client.ask("GET", path, AS_OPS).body.contains("refunds"));
    }
}

#[test]
fn a_reload_revokes_a_token_on_open_connections_too() {
    let server = Server::start(&settings_with(&format!("tokens = [{SHOP}, {OPS}]")));
    let mut client = Client::connect(&server);
    assert_eq!(client.ask("GET", "/v1/ids/orders", AS_SHOP).status, 200);
    assert!(server.reload(&settings_with(&format!("tokens = [{OPS}]"))));
    client
        .ask("GET", "/v1/ids/orders", AS_SHOP)
        .assert_problem(401, "unauthenticated");
    assert_eq!(client.ask("GET", "/v1/ids/orders", AS_OPS).status, 200);
}
