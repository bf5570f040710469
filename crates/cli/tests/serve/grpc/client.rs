//! The Rust client, with one server.

use std::thread::sleep;
use std::time::Duration;

use futures_lite::future::block_on;
use nivid::{Counter, ErrorKind, Id, MemoryStore, Snowflake, StandardKind};
use nivid_client::{Client, Generator};
use nivid_testbed::{Certificates, wait_until};

use super::{GENERATORS, SHORT, address, client_of, open, with_tls, with_tokens};
use crate::server::Server;

#[test]
fn remote_and_embedded_generators_answer_the_same_calls() {
    let server = Server::start(GENERATORS);
    let client = client_of([&server]).connect().unwrap();
    let remote = ["users", "payments", "uuid7"].map(|name| client.generator(name).open().unwrap());
    let sharded = Snowflake::builder("payments").layout("sharded".parse().unwrap());
    let embedded: [Generator; 3] = [
        Counter::builder("users")
            .allow_volatile_store(true)
            .open(MemoryStore::new())
            .unwrap()
            .into(),
        sharded.open(MemoryStore::new()).unwrap().into(),
        StandardKind::Uuid7.into(),
    ];
    for [users, payments, uuids] in [remote, embedded] {
        assert_eq!(users.next_id().unwrap(), Id::new(1));
        assert_eq!(users.next_text().unwrap(), "2");
        // More than one reply holds.
        let mut ids = vec![Id::default(); 100_001];
        users.fill(&mut ids).unwrap();
        assert!(ids[0] == Id::new(3) && ids.is_sorted_by(|a, b| a < b));

        assert_eq!(
            payments
                .with_key("1001")
                .unwrap()
                .next_id()
                .unwrap()
                .as_u64()
                % 16,
            1001 % 16
        );
        StandardKind::Uuid7
            .parse(&uuids.next_text().unwrap())
            .unwrap();
        for refused in [
            payments.next_id(),
            uuids.next_id(),
            users.with_key("1").and_then(|it| it.next_id()),
        ] {
            let error = refused.unwrap_err();
            assert_eq!((error.kind(), error.filled()), (ErrorKind::InvalidInput, 0));
        }

        users.clone().close().unwrap();
        for refused in [users.next_id(), users.try_next()] {
            assert_eq!(refused.unwrap_err().kind(), ErrorKind::Closed);
        }
        uuids.next_text().unwrap();
    }
}

#[test]
fn it_runs_on_any_executor_and_can_be_dropped_there() {
    let server = Server::start(GENERATORS);
    let draw = || async {
        let client = client_of([&server]).connect_async().await.unwrap();
        let users = client.generator("users").open().unwrap();
        users.next_async().await.unwrap().as_u64()
    };
    let tokio = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    assert_eq!([block_on(draw()), tokio.block_on(draw())], [1, 2]);
}

#[test]
fn errors_have_the_servers_kind() {
    let server = with_tokens();
    let as_holder_of = |token, name| open(client_of([&server]).token(token), name);
    as_holder_of("shop-secret", "orders").next_id().unwrap();
    for (token, name, kind) in [
        ("wrong-secret", "orders", ErrorKind::Unauthenticated),
        ("shop-secret", "users", ErrorKind::Forbidden),
        ("all-secret", "nothing", ErrorKind::UnknownGenerator),
        ("all-secret", "tickets", ErrorKind::Exhausted),
    ] {
        let error = as_holder_of(token, name)
            .fill_text(&mut vec![String::new(); 20])
            .unwrap_err();
        assert_eq!((error.kind(), error.retry_after()), (kind, None), "{error}");
        assert!(!error.message().contains("secret"));
    }
}

#[test]
fn tls_needs_trust_both_ways() {
    let (server, files) = with_tls();
    let foreign = Certificates::generate();
    let trusting = |files: &Certificates| client_of([&server]).tls_ca(files.path("ca.crt"));
    let (cert, key) = (files.path("client.crt"), files.path("client.key"));
    open(trusting(&files).tls_identity(&cert, &key), "orders")
        .next_id()
        .unwrap();

    let distrust = open(trusting(&foreign).tls_identity(&cert, &key), "orders")
        .next_id()
        .unwrap_err();
    assert!(
        distrust.message().contains("certificate") && distrust.retry_after().is_none(),
        "{distrust}"
    );
    for client in [trusting(&files), client_of([&server])] {
        let error = open(client.timeout(SHORT), "orders").next_id().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ServerUnavailable);
    }
    let in_clear =
        Client::builder([format!("http://{}", address(&server))]).tls_ca(files.path("ca.crt"));
    assert_eq!(
        in_clear.connect().unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
}

#[test]
fn prefetched_ids_outlive_the_server_but_not_their_age() {
    let mut server = Server::start(GENERATORS);
    let client = client_of([&server]).connect().unwrap();
    let prefetching = |max_age| {
        client
            .generator("users")
            .prefetch(1000, max_age)
            .open()
            .unwrap()
    };
    let direct = client.generator("users").open().unwrap();
    let stock_up = |users: &Generator| {
        let first = users.next_id().unwrap().as_u64();
        wait_until("it has prefetched", || {
            direct.next_id().unwrap().as_u64() > first + 1000
        });
        direct.next_id().unwrap()
    };

    let brief = prefetching(Duration::from_millis(100));
    let later = stock_up(&brief);
    sleep(Duration::from_millis(150));
    assert!(brief.next_id().unwrap() > later);

    let lasting = prefetching(Duration::from_hours(1));
    // A second refill, of the first generator, is on its way.
    wait_until("it has arrived", || {
        direct.next_id().unwrap().as_u64() > later.as_u64() + 1000
    });
    let later = stock_up(&lasting);
    server.daemon.kill();
    let mut ids = [Id::default(); 1000];
    lasting.fill(&mut ids).unwrap();
    assert!(ids.is_sorted_by(|a, b| a < b) && ids[999] < later);
}

#[test]
fn a_full_server_says_so() {
    let server = Server::start("[server]\nmax_connections = 1");
    let seated = open(client_of([&server]), "snowflake");
    seated.next_id().unwrap();
    let refused = open(client_of([&server]).timeout(SHORT), "snowflake");
    wait_until("it has heard why", || {
        let error = refused.next_id().unwrap_err();
        error.retry_after().is_some() && error.message().contains("too-many-connections")
    });
    drop(seated);
    wait_until("it has a seat", || refused.next_id().is_ok());
}

#[test]
fn closing_a_client_ends_its_connection_before_it_is_dropped() {
    let server = Server::start("[server]\nmax_connections = 1");
    let client = client_of([&server]).connect().unwrap();
    let seated = client.generator("snowflake").open().unwrap();
    seated.next_id().unwrap();
    let waiting = open(client_of([&server]).timeout(SHORT), "snowflake");
    waiting.next_id().unwrap_err();
    client.close();
    wait_until("it has a seat", || waiting.next_id().is_ok());
    assert_eq!(seated.next_id().unwrap_err().kind(), ErrorKind::Closed);
}

#[test]
fn a_typeid_comes_with_its_prefix() {
    let server = Server::start(&format!(
        "{GENERATORS}\n[generators.accounts]\nkind = 'typeid'\nprefix = 'account'"
    ));
    let id = open(client_of([&server]), "accounts").next_text().unwrap();
    let suffix = id.strip_prefix("account_").unwrap();
    StandardKind::Ulid.parse(suffix).unwrap();
}
