//! Passwords, rights and TLS.

use futures_lite::future::block_on;
use nivid::store::Durability;
use nivid::testing::check_store;
use nivid_testbed::{Certificates, Port, Redis};

use super::{Client, assert_lasting, assert_refused, deadline, order};

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn takes_only_the_right_password() {
    let server = Redis::start(&[]);
    let url = |login: &str| format!("redis://{login}127.0.0.1:{}", server.port);
    assert_refused(&url(":hunter2@"), "has no password");
    order(&server, "CONFIG SET requirepass hunter/2");
    for login in [":hunter%2F2@", "hunter%2F2@", "default:hunter%2F2@"] {
        assert_eq!(Client::open(&url(login)).get("key").unwrap(), None);
    }
    for login in [":hunter3@", "hunter3@", "nobody:hunter%2F2@"] {
        assert_refused(&url(login), "password was refused");
    }
    assert_refused(&url(""), "password is required");
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn needs_only_the_documented_rights() {
    let server = Redis::durable(&[]);
    let url = format!("redis://nivid:hunter2@127.0.0.1:{}", server.port);
    let grant = |rights: &str| order(&server, &format!("ACL SETUSER nivid {rights}"));
    grant("on >hunter2 ~nivid:store:*");
    assert_refused(&url, "ACL SETUSER");
    grant("+hget +hscan +eval +evalsha");
    let store = Client::open(&url);
    assert_lasting(&store.swap("key", None, "1").unwrap_err(), "ACL SETUSER");

    grant("+hset");
    let denied = block_on(store.0.delete("key", "1", deadline())).unwrap_err();
    assert_lasting(&denied, "+hdel");
    grant("+hdel");
    check_store(|| Client::open(&url).0);
    assert!(matches!(store.durability(), Durability::Unknown(_)));
    assert_eq!(block_on(store.0.clock(deadline())).unwrap(), None);
    grant("+config|get +info +time");
    assert!(matches!(store.durability(), Durability::Durable(_)));
    assert!(block_on(store.0.clock(deadline())).unwrap().is_some());
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn checks_certificates_both_ways() {
    let (ours, foreign, port) = (
        Certificates::generate(),
        Certificates::generate(),
        Port::free(),
    );
    let server = Redis::with_tls(&ours, &port, &[]);
    let url = |trusted: &Certificates| {
        format!(
            "rediss://127.0.0.1:{port}?tls_ca={}",
            trusted.path("ca.crt").display()
        )
    };
    Client::open(&url(&ours)).put("key", None, "1");
    assert_refused(&url(&foreign), "tls_ca");

    order(&server, "CONFIG SET tls-auth-clients yes");
    // A reset can overtake the alert that says why, so the message varies.
    assert!(Client::open(&url(&ours)).get("key").is_err());
    let [chain, key] = ["client.crt", "client.key"].map(|name| ours.path(name));
    let identity = format!("&tls_cert={}&tls_key={}", chain.display(), key.display());
    Client::open(&(url(&ours) + &identity)).put("key", Some("1"), "2");
}
