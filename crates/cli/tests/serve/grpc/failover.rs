//! The Rust client, while servers die, hang or disagree.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use nivid::{ErrorKind, FileStore, Id, MemoryStore, Snowflake};
use nivid_client::Generator;
use nivid_testbed::{Signal, wait_until};

use super::{GENERATORS, SHORT, address, client_of, on_one_store, open};
use crate::server::Server;

#[test]
fn losing_servers_under_load_gives_no_error_and_no_duplicate() {
    let (mut servers, _store) = on_one_store::<3>();
    let client = client_of(&servers).connect().unwrap();
    let (stop, deadline) = (
        AtomicBool::new(false),
        Instant::now() + Duration::from_mins(1),
    );
    let plain = |name| client.generator(name).open().unwrap();
    let prefetching = |name| {
        client
            .generator(name)
            .prefetch(64, Duration::from_secs(1))
            .open()
            .unwrap()
    };
    let loads = [
        plain("orders"),
        prefetching("orders"),
        plain("users"),
        prefetching("users"),
    ]
    .map(|generator| (generator, AtomicUsize::new(0)));
    let draw = |(generator, calls): &(Generator, AtomicUsize)| {
        let (mut all, mut ids) = (Vec::new(), [Id::default(); 10]);
        while !stop.load(Relaxed) && Instant::now() < deadline {
            generator.fill(&mut ids).unwrap();
            all.extend(ids);
            calls.fetch_add(1, Relaxed);
        }
        all
    };
    let carry_on = || {
        let counts = || loads.each_ref().map(|(_, calls)| calls.load(Relaxed));
        let before = counts();
        wait_until("every load has gone on", || {
            counts()
                .iter()
                .zip(before)
                .all(|(&now, then)| now > then + 25)
        });
    };
    let ids: Vec<Id> = thread::scope(|scope| {
        let threads = loads.each_ref().map(|load| scope.spawn(move || draw(load)));
        // In the list's order, so that the one in use is among them.
        for (server, signal) in servers.iter_mut().zip([Signal::SIGKILL, Signal::SIGTERM]) {
            carry_on();
            server.daemon.end(signal);
        }
        carry_on();
        stop.store(true, Relaxed);
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len());
}

#[test]
fn a_silent_server_hides_no_other() {
    let (servers, _store) = on_one_store::<2>();
    let connected_before = open(client_of(&servers), "orders");
    connected_before.next_id().unwrap();
    servers[0].daemon.signal(Signal::SIGSTOP);
    connected_before.next_id().unwrap();
    open(client_of(&servers), "orders").next_id().unwrap();

    servers[1].daemon.signal(Signal::SIGSTOP);
    let error = open(client_of(&servers).timeout(SHORT), "orders")
        .next_id()
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ServerUnavailable);
    assert!(error.retry_after().is_some());
    assert!(
        servers
            .iter()
            .all(|server| error.message().contains(&address(server))),
        "{error}"
    );
}

#[test]
fn a_call_waits_for_a_restart() {
    let mut server = Server::start(GENERATORS);
    let users = open(
        client_of([&server]).timeout(Duration::from_mins(1)),
        "users",
    );
    let before = users.next_id().unwrap();
    server.daemon.kill();
    let waiting = thread::spawn(move || users.next_id());
    server.daemon.start();
    assert!(waiting.join().unwrap().unwrap() > before);
}

#[test]
fn a_server_on_another_store_is_refused() {
    let mut servers = [(); 2].map(|()| Server::start(GENERATORS));
    // A server that is slow to answer is not compared until later.
    wait_until("both have answered", || {
        client_of(&servers)
            .connect()
            .is_err_and(|error| error.kind() == ErrorKind::WrongStore)
    });

    servers[1].daemon.kill();
    let users = open(client_of(&servers).timeout(Duration::from_secs(2)), "users");
    users.next_id().unwrap();
    servers[1].daemon.start();
    servers[0].daemon.kill();
    assert_eq!(users.next_id().unwrap_err().kind(), ErrorKind::WrongStore);
}

#[test]
fn the_fallback_issues_only_while_the_servers_are_down() {
    let ([mut server], store) = on_one_store();
    let embedded = Snowflake::builder("orders")
        .open(FileStore::open(store.path()).unwrap())
        .unwrap();
    let is_embedded =
        |id: Id| embedded.layout().decode(id).unwrap().field("node") == embedded.health().node;
    let client = client_of([&server]).connect().unwrap();
    let orders = client
        .generator("orders")
        .fallback(embedded.clone())
        .open()
        .unwrap();
    wait_until("the server issues", || {
        !is_embedded(orders.next_id().unwrap())
    });

    let foreign = Snowflake::builder("orders")
        .open(MemoryStore::new())
        .unwrap();
    let refusal = client
        .generator("orders")
        .fallback(foreign)
        .open()
        .unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::WrongStore);

    server.daemon.kill();
    assert!(is_embedded(orders.next_id().unwrap()));

    // A client that has seen no server cannot know that the store is theirs, unless it is told.
    let late = client_of([&server]).timeout(SHORT);
    let told = late.clone().store_id(&embedded.health().store_id.unwrap());
    let [late, told] = [late, told].map(|client| {
        let orders = client.connect().unwrap().generator("orders");
        orders.fallback(embedded.clone()).open().unwrap().next_id()
    });
    assert!(late.unwrap_err().message().contains("store_id"));
    assert!(is_embedded(told.unwrap()));

    server.daemon.start();
    wait_until("it is back on the server", || {
        !is_embedded(orders.next_id().unwrap())
    });
}
