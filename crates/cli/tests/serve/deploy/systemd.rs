//! The unit, checked by systemd's own tools, and its command line run without systemd.

use std::fs;
use std::process::Command;

use nivid::time::parse_duration;
use nivid_testbed::{Signal, wait_until};
use tempfile::TempDir;

use super::{Deployed, LONGEST_STOP, TOKEN, drain_delay, read};
use crate::server::nivid;
use crate::tools::stdout_of;

const UNIT: &str = "deploy/systemd/nivid.service";
const SETTINGS: &str = "deploy/systemd/nivid.toml";
const PROGRAM: &str = "/usr/local/bin/nivid";

fn directives(name: &str) -> Vec<String> {
    let unit = read(UNIT);
    let values = (unit.lines()).filter_map(|line| line.strip_prefix(name)?.strip_prefix('='));
    values.map(str::to_owned).collect()
}

pub(super) fn directive(name: &str) -> String {
    directives(name).into_iter().next().expect(name)
}

#[test]
#[ignore = "needs systemd-analyze; run scripts/test"]
fn systemd_accepts_the_unit_and_finds_it_confined() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("nivid.service");
    let unit = read(UNIT).replace(PROGRAM, env!("CARGO_BIN_EXE_nivid"));
    fs::write(&path, unit).unwrap();
    // Without --recursive-errors, an unknown directive is only a warning.
    for arguments in [
        &["verify", "--recursive-errors=no"][..],
        &["security", "--offline=true", "--threshold=20"],
    ] {
        stdout_of(Command::new("systemd-analyze").args(arguments).arg(&path));
    }
}

#[test]
fn the_stop_time_out_outlasts_the_drain() {
    let time_out = parse_duration(&directive("TimeoutStopSec")).unwrap();
    assert!(time_out > drain_delay(&read(SETTINGS)) + LONGEST_STOP);
}

#[test]
#[ignore = "needs curl; run scripts/test"]
fn the_unit_starts_reloads_and_stops_a_server() {
    let root = TempDir::new().unwrap();
    let under_root = |text: &str| {
        let moved = |path| format!("{}{path}", root.path().display());
        (text.replace("/etc/", &moved("/etc/"))).replace("/var/", &moved("/var/"))
    };
    let state = under_root(&format!("/var/lib/{}", directive("StateDirectory")));
    fs::create_dir_all(&state).unwrap();
    fs::create_dir_all(under_root("/etc/nivid")).unwrap();
    let settings = under_root(&read(SETTINGS));
    fs::write(under_root("/etc/nivid/nivid.toml"), settings).unwrap();

    let config = under_root("/etc/nivid/nivid.toml");
    stdout_of(nivid(root.path()).args(["init", "--config", &config]));
    let start = under_root(&directive("ExecStart"));
    let mut command = nivid(root.path());
    command.args(start.strip_prefix(PROGRAM).unwrap().split_whitespace());
    command.env("NIVID_TOKEN", TOKEN);
    let mut server = Deployed::start(command, &root.path().join("log"));
    server.issue();
    assert!(fs::read_dir(&state).unwrap().count() > 0);

    let script = under_root(&directives("ExecReload").join(" && "));
    let mut reload = Command::new("sh");
    reload.args(["-c", &script.replace(PROGRAM, env!("CARGO_BIN_EXE_nivid"))]);
    reload.env("MAINPID", server.daemon.pid().unwrap().to_string());
    stdout_of(reload.env("NIVID_TOKEN", TOKEN));
    wait_until("it has reloaded", || {
        server.daemon.log().contains("reloaded the settings")
    });
    fs::write(&config, "[server").unwrap();
    assert_eq!(reload.output().unwrap().status.code(), Some(2));
    server.issue();
    server.daemon.end(Signal::SIGTERM);
    assert!(server.daemon.log().contains("gave back a node ID"));
}
