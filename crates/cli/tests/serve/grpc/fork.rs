//! The Rust client in a forked child.

use std::collections::BTreeSet;
use std::pin::pin;
use std::time::Duration;

use futures_lite::future::{block_on, poll_once};
use nivid::{Counter, ErrorKind, FileStore, Generator, Id};
use nivid_testbed::child::{fork, isolated};
use nivid_testbed::{Signal, wait_until};

use super::{GENERATORS, client_of, open, with_tls};
use crate::server::Server;

fn take(generator: &Generator, count: usize) -> Vec<String> {
    (0..count).map(|_| generator.next_text().unwrap()).collect()
}

/// It holds 1 to 1,000, less the first.
fn prefetching(server: &Server) -> Generator {
    let users = client_of([server]).connect().unwrap().generator("users");
    let users = users.prefetch(1000, Duration::from_hours(1));
    let users = users.open().unwrap();
    wait_until("it has prefetched", || users.try_next().is_ok());
    users
}

#[test]
fn a_child_fetches_its_own_ids_and_the_parent_keeps_those_in_hand() {
    isolated(|_| {
        let server = Server::start(GENERATORS);
        let mut users = Some(prefetching(&server));
        let child = fork(|| {
            let users = users.take().unwrap();
            assert_eq!(users.try_next().unwrap_err().kind(), ErrorKind::WouldBlock);
            wait_until("the child has prefetched", || users.try_next().is_ok());
            take(&users, 2000)
        });
        let (in_child, in_parent) = (child.join(), take(&users.unwrap(), 2000));
        assert_eq!((&*in_parent[0], &*in_parent[998]), ("2", "1000"));
        let ids = BTreeSet::from_iter([in_child, in_parent].concat());
        assert_eq!(ids.len(), 4000);
    });
}

#[test]
fn a_call_that_a_fork_interrupts_is_the_parents_alone() {
    isolated(|_| {
        let server = Server::start(GENERATORS);
        let users = prefetching(&server);
        let mut ids = [Id::default(); 1500];
        let in_child = {
            // It has written the prefetched IDs, and waits for the rest.
            let mut call = pin!(users.fill_async(&mut ids));
            server.daemon.signal(Signal::SIGSTOP);
            assert!(block_on(poll_once(&mut call)).is_none());
            let child = fork(|| {
                let error = block_on(&mut call).unwrap_err();
                assert_eq!((error.kind(), error.filled()), (ErrorKind::Forked, 0));
                take(&users, 100)
            });
            server.daemon.signal(Signal::SIGCONT);
            block_on(call).unwrap();
            child.join()
        };
        let ids = ids.iter().map(Id::to_string).chain(in_child);
        assert_eq!(BTreeSet::from_iter(ids).len(), 1600);
    });
}

#[test]
fn a_child_needs_no_right_to_read_the_tls_files() {
    isolated(|_| {
        let (server, files) = with_tls();
        let client = client_of([&server]).tls_ca(files.path("ca.crt"));
        let client = client.tls_identity(files.path("client.crt"), files.path("client.key"));
        let users = open(client, "users");
        assert_eq!(take(&users, 1), ["1"]);
        std::fs::remove_file(files.path("client.key")).unwrap();
        assert_eq!(fork(|| take(&users, 1)).join(), ["2"]);
        assert_eq!(take(&users, 1), ["3"]);
    });
}

#[test]
fn a_child_does_not_stay_on_its_parents_fallback() {
    isolated(|_| {
        let mut server = Server::start(GENERATORS);
        let store = FileStore::open(server.path("store")).unwrap();
        let embedded = Counter::builder("users").block(100).open(store).unwrap();
        let client = client_of([&server]).store_id(&server.store_id());
        let users = client.connect().unwrap().generator("users");
        let users = users.fallback(embedded).open().unwrap();
        server.daemon.end(Signal::SIGTERM);
        let mut ids = take(&users, 5);
        assert!(users.try_next().is_ok());
        let child = fork(|| {
            // Only a fallback can answer without a wait.
            assert_eq!(users.try_next().unwrap_err().kind(), ErrorKind::WouldBlock);
            take(&users, 5)
        });
        ids.extend(child.join());
        assert_eq!(BTreeSet::from_iter(ids).len(), 10);
    });
}
