//! What happens past each limit.

use std::fs;

use super::{SETTINGS, Wire};
use crate::server::Server;

#[test]
fn a_request_past_a_limit_gets_an_error_after_the_earlier_replies() {
    let server = Server::start(SETTINGS);
    for (request, words) in [
        ("x".repeat(100_000), "16384 bytes"),
        ("*1\r\n$999999999\r\n".to_owned(), "16384 bytes"),
        ("*33\r\n".to_owned(), "32 words"),
        ("*1\r\n".repeat(1000), "a flat array"),
    ] {
        let mut wire = Wire::to(&server);
        wire.send(format!("PING\r\n{request}"));
        let rest = wire.rest();
        let is_refused = rest.starts_with("+PONG\r\n-ERR Protocol error: ");
        assert!(is_refused && rest.contains(words), "{rest}");
    }
}

#[test]
fn an_http_request_is_dropped_and_its_body_is_not_run() {
    let server = Server::start(SETTINGS);
    let mut wire = Wire::to(&server);
    wire.send("POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 12\r\n\r\nINCR users\r\n");
    assert_eq!(wire.rest(), "");
    Wire::to(&server).expect(&[("INCR users", ":1")]);
}

#[test]
fn the_multi_queue_is_bounded_in_commands_and_bytes() {
    let server = Server::start(SETTINGS);
    let mut wire = Wire::to(&server);
    let long = format!("ECHO {}", "x".repeat(16 * 1024 - "ECHO \r\n".len()));
    for (command, most) in [("INCR users", 10_000), (&long, 64)] {
        wire.expect(&[("MULTI", "+OK")]);
        wire.send(format!("{command}\r\n").repeat(most));
        assert!((0..most).all(|_| wire.reply() == "+QUEUED"));
        wire.expect(&[
            (command, "-ERR invalid-input: MULTI holds at most …"),
            ("EXEC", "-EXECABORT …"),
        ]);
    }
    wire.expect(&[("INCR users", ":1")]);
}

#[test]
fn a_pipeline_longer_than_the_buffers_is_answered_in_order() {
    let server = Server::start(SETTINGS);
    let mut wire = Wire::to(&server);
    wire.send("*2\r\n$4\r\nINCR\r\n$5\r\nusers\r\n".repeat(10_000));
    (1..=10_000).for_each(|number| assert_eq!(wire.reply(), format!(":{number}")));
}

#[test]
fn connections_are_limited_in_number_and_in_silence() {
    let server = Server::start("[server]\nmax_connections = 1");
    let mut first = Wire::to(&server);
    first.expect(&[("PING", "+PONG")]);
    let refusal = Wire::to(&server).rest();
    assert_eq!(refusal, "-ERR max number of clients reached\r\n");

    let server = Server::start("[server]\nidle_timeout = '200ms'");
    assert_eq!(Wire::to(&server).rest(), "");
}

#[cfg(target_os = "linux")]
fn peak_kib(server: &Server) -> usize {
    let status = fs::read_to_string(format!("/proc/{}/status", server.daemon.pid().unwrap()));
    let mut words = status.as_deref().unwrap().split_whitespace();
    words.find(|word| *word == "VmHWM:");
    words.next().unwrap().parse().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn a_client_that_only_sends_holds_little_memory_and_is_told_so() {
    let server = Server::start(SETTINGS);
    let (mut sender, mut other) = (Wire::to(&server), Wire::to(&server));
    let before = peak_kib(&server);
    let sending = std::thread::spawn(move || {
        let command = format!("ECHO {}\r\n", "x".repeat(16_000));
        (0..8000).for_each(|_| sender.send(&command));
        sender.rest()
    });
    while !sending.is_finished() {
        other.expect(&[("INCR users", ":…")]);
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let replies = sending.join().unwrap();
    let last = replies.lines().last().unwrap();
    assert!(last.starts_with("-ERR invalid-input: too many replies"));
    let grown = peak_kib(&server).saturating_sub(before);
    assert!(grown < 10_000, "{grown} KiB, of 128 MB sent");
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_connection_holds_no_buffers() {
    const CONNECTIONS: usize = 500;
    let server = Server::start(SETTINGS);
    let long = format!("ECHO {}", "x".repeat(16_000));
    let used = |_| {
        let mut wire = Wire::to(&server);
        wire.expect(&[(&long, "x…")]);
        wire
    };
    used(0);
    let before = peak_kib(&server);
    let _held = Vec::from_iter((0..CONNECTIONS).map(used));
    let each = peak_kib(&server).saturating_sub(before) / CONNECTIONS;
    assert!(each < 8, "{each} KiB");
}
