//! The files in `deploy/` and the steps in docs/operating/operations.md, with no engine or cluster.

mod alerts;
mod crash_loop;
mod image;
mod kubernetes;
mod restore;
mod systemd;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use nivid_testbed::{Daemon, Port};
use serde_json::Value;

use crate::tools::{python, repository, stdout_of, venv};

const TOKEN: &str = "a-token-for-the-tests";
/// After `drain_delay`: the time for requests to finish, and a generator's default `timeout`.
const LONGEST_STOP: Duration = Duration::from_secs(10 + 10);

#[test]
#[ignore = "needs yamllint; run scripts/test"]
fn yamllint_accepts_the_files() {
    let mut yamllint = venv("yamllint");
    yamllint.current_dir(repository("deploy"));
    stdout_of(yamllint.args(["--strict", "."]));
}

fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

/// The documents of a YAML file in the repository.
fn read_yaml(path: &str) -> Vec<Value> {
    let to_json = "import json, sys, yaml; \
                   print(json.dumps(list(yaml.safe_load_all(open(sys.argv[1])))))";
    let json = stdout_of(python().args(["-c", to_json]).arg(repository(path)));
    serde_json::from_str(&json).unwrap()
}

fn strings(list: &Value) -> Vec<String> {
    serde_json::from_value(list.clone()).unwrap()
}

fn drain_delay(settings: &str) -> Duration {
    let value = (settings.lines()).find_map(|line| line.strip_prefix("drain_delay = "));
    value.map_or(Duration::ZERO, |value| {
        nivid::time::parse_duration(value.trim_matches('"')).unwrap()
    })
}

/// The status and the body.
fn get(url: &str, token: Option<&str>) -> (u16, String) {
    let mut curl = Command::new("curl");
    curl.args([
        "-sS",
        "--noproxy",
        "*",
        "--write-out",
        "\n%{http_code}",
        url,
    ]);
    if let Some(token) = token {
        curl.args(["--oauth2-bearer", token]);
    }
    let printed = stdout_of(&mut curl);
    let (body, status) = printed.rsplit_once('\n').unwrap();
    (status.parse().unwrap(), body.to_owned())
}

/// A server from a deployment file's command line, moved to loopback.
struct Deployed {
    daemon: Daemon,
    ports: [Port; 3],
}

impl Deployed {
    fn start(mut command: Command, log: &Path) -> Self {
        let ports = on_loopback(&mut command);
        let readiness = format!("http://127.0.0.1:{}/readyz", ports[0]);
        let mut daemon = Daemon::new(command, log, move || {
            let mut curl = Command::new("curl");
            let asked = curl.args(["-sf", "--noproxy", "*", &readiness]).output();
            asked.unwrap().status.success()
        });
        daemon.start();
        Self { daemon, ports }
    }

    fn get(&self, path: &str, token: Option<&str>) -> (u16, String) {
        get(&format!("http://127.0.0.1:{}{path}", self.ports[0]), token)
    }

    /// An ID, which only a caller with the token may have.
    #[track_caller]
    fn issue(&self) -> u64 {
        assert_eq!(self.get("/v1/ids/snowflake", None).0, 401);
        let (status, body) = self.get("/v1/ids/snowflake", Some(TOKEN));
        assert_eq!(status, 200, "{body}");
        let reply: Value = serde_json::from_str(&body).unwrap();
        strings(&reply["ids"])[0].parse().unwrap()
    }
}

fn on_loopback(command: &mut Command) -> [Port; 3] {
    ["--http", "--grpc", "--resp"].map(|flag| {
        let port = Port::free();
        command.args([flag, &format!("127.0.0.1:{port}")]);
        port
    })
}
