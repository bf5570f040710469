//! The Rust client in a forked child.

#![allow(unsafe_code, reason = "std cannot fork")]

use std::time::Duration;

use nivid::{Error, ErrorKind};
use nivid_testbed::wait_until;

use super::{GENERATORS, client_of};
use crate::server::Server;

#[test]
fn a_forked_child_gets_no_prefetched_id() {
    let server = Server::start(GENERATORS);
    let client = client_of([&server]).connect().unwrap();
    let direct = client.generator("users").open().unwrap();
    let users = client
        .generator("users")
        .prefetch(1000, Duration::from_hours(1))
        .open()
        .unwrap();
    users.next_id().unwrap();
    wait_until("it has prefetched", || {
        direct.next_id().unwrap().as_u64() > 1000
    });

    // SAFETY: the child uses only the allocator and the client, which claims to allow it.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        // SAFETY: it takes no pointers. The alarm ends a child that hangs.
        unsafe { libc::alarm(30) };
        let is_forked = |error: Error| error.kind() == ErrorKind::Forked;
        let is_refused = users.next_id().is_err_and(is_forked)
            && direct.next_id().is_err_and(is_forked)
            && client.generator("users").open().is_err_and(is_forked);
        drop((client, direct, users));
        // SAFETY: it takes no pointers, and keeps the child out of the test harness.
        unsafe { libc::_exit((!is_refused).into()) }
    }
    assert!(pid > 0, "cannot fork");
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    assert_eq!(unsafe { libc::waitpid(pid, &mut status, 0) }, pid);
    assert_eq!(status, 0, "the child got an ID, or hung");
    assert!(users.next_id().unwrap() < direct.next_id().unwrap());
}
