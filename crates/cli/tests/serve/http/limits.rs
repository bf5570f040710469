use std::io::Write;
use std::time::Duration;

use nivid_testbed::wait_until;

use super::client::{Client, get, metric, request};
use super::{SETTINGS, settings_with};
use crate::server::Server;

#[test]
fn a_request_past_a_limit_is_told_so_and_closed() {
    let server = Server::start(SETTINGS);
    let post = |headers: &str| request("POST", "/v1/ids/users", headers);
    let padding = "a".repeat(17_000);
    for (text, status, code) in [
        (post(&format!("padding: {padding}\r\n")), 431, "too-large"),
        (post(&"padding: a\r\n".repeat(101)), 431, "too-large"),
        (post("content-length: 17000\r\n"), 413, "too-large"),
        (
            post("transfer-encoding: chunked\r\n") + &format!("4268\r\n{padding}\r\n"),
            413,
            "too-large",
        ),
        ("NEXT users\r\n\r\n".to_owned(), 400, "invalid-input"),
    ] {
        let mut client = Client::connect(&server);
        client.send(request("GET", "/healthz", "") + &text);
        assert_eq!(client.reply().body, "ok\n");
        client.reply().assert_problem(status, code);
        client.assert_closed();
    }
    assert_eq!(get(&server, "/v1/ids/users").ids(), ["1"]);
}

#[test]
#[ignore = "needs 10 seconds; run scripts/test"]
fn an_incomplete_request_times_out_and_an_idle_connection_does_not() {
    let server = Server::start(SETTINGS);
    let [mut idle, mut head, mut body] = [(); 3].map(|()| Client::connect(&server));
    assert_eq!(idle.ask("GET", "/healthz", "").status, 200);
    head.send("GET /healthz HT");
    body.send(request("POST", "/v1/ids/users", "content-length: 2\r\n"));
    head.reply().assert_problem(408, "too-slow");
    body.reply().assert_problem(408, "too-slow");
    assert_eq!(idle.ask("GET", "/healthz", "").status, 200);
}

#[test]
fn a_connection_past_the_limit_is_told_to_retry() {
    let server = Server::start(&settings_with("max_connections = 2"));
    let mut seated = [(); 2].map(|()| Client::connect(&server));
    for client in &mut seated {
        assert_eq!(client.ask("GET", "/healthz", "").status, 200);
    }
    assert_eq!(get(&server, "/healthz").body, "ok\n");
    get(&server, "/readyz").assert_problem(503, "too-many-connections");
    assert!(
        seated[0]
            .ask("GET", "/metrics", "")
            .body
            .contains("\nnivid_connections 2\n")
    );
    drop(seated);
    wait_until("a seat is free", || get(&server, "/readyz").status == 200);
}

#[test]
fn an_idle_connection_is_closed_and_a_waiting_one_is_not() {
    let server = Server::start(&settings_with("idle_timeout = \"700ms\""));
    let mut client = Client::connect(&server);
    assert_eq!(
        client.ask("GET", "/v1/ids/slow?count=16", "").ids().len(),
        16
    );
    client.assert_closed();
}

#[test]
fn a_client_that_never_reads_stops_being_served() {
    let server = Server::start(SETTINGS);
    let mut socket = Client::connect(&server).0.into_inner();
    socket
        .set_write_timeout(Some(Duration::from_secs(1)))
        .unwrap();
    let requests = request("GET", "/v1/ids/users?count=10000", "").repeat(1000);
    assert!((0..2000).any(|_| socket.write_all(requests.as_bytes()).is_err()));
    let issued = || metric(&server, r#"nivid_ids_issued_total{generator="users"}"#).unwrap();
    wait_until("it has stopped", || {
        let before = issued();
        std::thread::sleep(Duration::from_millis(200));
        before == issued()
    });
    // Fewer than were asked for in the first write alone: what the kernel's buffers hold.
    assert!((1.0..5e6).contains(&issued()), "{}", issued());
    assert_eq!(get(&server, "/v1/ids/orders").ids().len(), 1);
}

#[test]
fn a_batch_that_cannot_be_completed_in_time_or_at_all_uses_nothing_up() {
    let few = "[generators.few]\nkind = 'serial'\ntemplate = 'T{seq:2}'";
    let server = Server::start(&format!("{SETTINGS}{few}"));
    get(&server, "/v1/ids/slow?count=121").assert_problem(400, "invalid-input");
    get(&server, "/v1/ids/few?count=100").assert_problem(503, "exhausted");
    assert_eq!(get(&server, "/v1/ids/few?count=99").ids().len(), 99);
}
