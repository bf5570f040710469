//! The two formats of the server's log.

use std::fs;

use nivid_testbed::{Daemon, Port, Signal, wait_until};
use serde_json::Value;

use crate::server::nivid;

/// The name of the settings file, which the error of a reload quotes as it is.
const FILE: &str = "a\nforged\r\x1b.toml";

/// The log of a server that has started, and refused a reload.
fn log_with(flags: &[&str]) -> String {
    let directory = tempfile::tempdir().unwrap();
    let (settings, log) = (directory.path().join(FILE), directory.path().join("log"));
    fs::write(&settings, "").unwrap();
    let port = Port::free();
    let mut command = nivid(directory.path());
    command.args("serve --store store --grpc off --resp off".split(' '));
    command.args(["--config", FILE, "--http", &format!("127.0.0.1:{port}")]);
    command.args(flags);
    let mut daemon = Daemon::new(command, &log.clone(), move || {
        fs::read_to_string(&log).is_ok_and(|log| log.contains("ready"))
    });
    daemon.start();
    fs::write(&settings, "[server]\ntokenless = ['resp']").unwrap();
    daemon.signal(Signal::SIGHUP);
    wait_until("it refuses", || daemon.log().contains("kept the old"));
    daemon.log()
}

#[test]
fn text_in_a_message_cannot_start_a_line_or_steer_a_terminal() {
    let log = log_with(&[]);
    let last = log.lines().last().unwrap();
    assert!(last.contains("Z ERROR kept the old settings: "), "{log}");
    assert!(last.contains(r"a\nforged\r"), "{log}");
    assert!(
        last.ends_with("use vesta or leaf or thrift or dubbo"),
        "{log}"
    );
    assert!(!last.contains(char::is_control), "{log}");
}

#[test]
fn with_json_each_line_is_an_object_with_the_fields() {
    let log = log_with(&["--json"]);
    let parse = |line| serde_json::from_str::<Value>(line).unwrap();
    let events = Vec::from_iter(log.lines().map(parse));
    let opened = events.iter().find(|it| it["message"] == "opened").unwrap();
    assert_eq!(opened["level"], "INFO");
    assert_eq!(opened["generator"], "snowflake");
    assert_eq!(opened["free_node_ids"], 1023);
    assert!(opened["time"].as_str().unwrap().ends_with('Z'));
    let refused = events.last().unwrap()["message"].as_str().unwrap();
    assert!(refused.contains(FILE), "{log}");
}
