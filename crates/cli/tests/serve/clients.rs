//! The single-file Java and Python clients: their own tests, and the examples in their page.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nivid_testbed::{Certificates, Port};
use tempfile::TempDir;

use crate::impostor::Impostor;
use crate::server::{Server, nivid};
use crate::tools::{self, docs_block, repository, stdout_of};

const PAGE: &str = "guides/clients.md";
const TOKEN: &str = "a-token-for-the-clients";

/// The page's, which end in the `[server]` table.
fn settings() -> String {
    let more = "[generators.users]\nkind = 'counter'\n\
                [generators.items]\nlayout = 'sharded'\n\
                [generators.seats]\nkind = 'counter'\nper_key = true\nmax_keys = 10\n\
                [generators.bills]\nkind = 'serial'\nper_key = true\ntemplate = 'B-{key}-{seq:4}'\n\
                [generators.invoices]\nkind = 'serial'\ntemplate = '发票-{seq:6}'\n";
    more.to_owned() + &docs_block(PAGE, "toml", "tokens").replace("${NIVID_TOKEN}", TOKEN)
}

/// Runs a client's own tests, beside three servers on one store, one on another, and an impostor.
fn passes_its_tests(command: &mut Command) {
    let store = TempDir::new().unwrap();
    let start = |more: &str| Server::start_on(store.path().to_str().unwrap(), &(settings() + more));
    let certificates = Certificates::generate();
    let [cert, key] = ["server.crt", "server.key"].map(|name| certificates.path(name));
    let secure = start(&format!("tls_cert = {cert:?}\ntls_key = {key:?}\n"));
    let (server, doomed) = (start(""), start(""));
    let stranger = Server::start(&settings());
    let (impostor, closed) = (Impostor::start(), Port::free());
    let route = ["route", "--layout", "sharded", "--shards", "256", "--key"];
    let shard = stdout_of(nivid(store.path()).args(route).arg("a&count=2 é+"));
    let (proxy, port) = (impostor.address, impostor.address.port());
    let java_proxy = format!("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={port}");
    stdout_of(command.env("AUTHORITY", certificates.path("ca.crt")).envs([
        ("SERVER", server.url("")),
        ("DOOMED", doomed.url("")),
        ("DOOMED_PID", doomed.daemon.pid().unwrap().to_string()),
        ("STRANGER", stranger.url("")),
        ("STRANGER_PID", stranger.daemon.pid().unwrap().to_string()),
        ("STORE_ID", server.store_id()),
        ("SECURE", secure.url("").replace("http:", "https:")),
        ("IMPOSTOR", format!("http://{}", impostor.address)),
        ("CLOSED", format!("http://127.0.0.1:{closed}")),
        ("SHARD_OF_ODD_KEY", shard.trim().to_owned()),
        ("TOKEN", TOKEN.to_owned()),
        ("http_proxy", format!("http://{proxy}")),
        ("no_proxy", String::new()),
        ("JAVA_TOOL_OPTIONS", java_proxy + " -Dhttp.nonProxyHosts="),
    ]));

    // A request through a proxy, or after a redirect, would add to these.
    let targets = impostor.targets();
    let ways = targets.iter().filter_map(|each| each.split("/v1/").next());
    let expected = [
        "/busy",
        "/drip",
        "/hang",
        "/huge",
        "/ok",
        "/redirect",
        "/unnamed",
    ];
    assert_eq!(BTreeSet::from_iter(ways), expected.into());
}

/// A project that uses the page's examples. Their first server is down.
struct Project {
    directory: TempDir,
    server: Server,
    closed: Port,
}

impl Project {
    fn new() -> Self {
        Self {
            directory: TempDir::new().unwrap(),
            server: Server::start(&settings()),
            closed: Port::free(),
        }
    }

    fn write(&self, name: &str, code: &str) -> PathBuf {
        let path = self.directory.path().join(name);
        let code = code
            .replace("ids-1:7680", &format!("127.0.0.1:{}", self.closed))
            .replace("http://ids-2:7680", &self.server.url(""));
        fs::write(&path, code).unwrap();
        path
    }

    /// Checks that `command` prints `count` different Snowflake IDs.
    fn prints_ids(&self, command: &mut Command, count: usize) {
        command.current_dir(&self.directory);
        let printed = stdout_of(command.env("NIVID_TOKEN", TOKEN));
        let ids = printed.split_whitespace().map(|id| id.parse().unwrap());
        let ids: BTreeSet<u64> = ids.filter(|&id| id > 1 << 53).collect();
        assert_eq!(ids.len(), count, "{printed}");
    }
}

fn python() -> Command {
    let mut python = tools::python();
    python.env("PYTHONPATH", repository("clients/python"));
    python
}

/// Compiles `sources` with the client, and gives `java` with those classes.
fn java(sources: &[PathBuf], classes: &Path) -> Command {
    let mut javac = Command::new("javac");
    javac.args(["--release", "11", "-encoding", "UTF-8", "-d"]);
    let client = repository("clients/java/NividClient.java");
    stdout_of(javac.arg(classes).arg(client).args(sources));
    let mut java = Command::new("java");
    java.arg("-cp").arg(classes);
    java
}

#[test]
#[ignore = "needs Python; run scripts/test"]
fn the_python_client_passes_its_tests() {
    passes_its_tests(python().arg(repository("clients/python/tests/test_client.py")));
}

#[test]
#[ignore = "needs a JDK; run scripts/test"]
fn the_java_client_passes_its_tests() {
    let classes = TempDir::new().unwrap();
    let sources = [repository("clients/java/tests/ClientTest.java")];
    let threads = "-Djava.util.concurrent.ForkJoinPool.common.parallelism=4";
    passes_its_tests(java(&sources, classes.path()).args([threads, "ClientTest"]));
}

#[test]
#[ignore = "needs Python; run scripts/test"]
fn the_python_example_works() {
    let project = Project::new();
    let example = project.write("example.py", &docs_block(PAGE, "python", "print("));
    project.prints_ids(python().arg(example), 4);
}

#[test]
#[ignore = "needs a JDK; run scripts/test"]
fn the_java_example_works() {
    let project = Project::new();
    let sources = [project.write("Example.java", &docs_block(PAGE, "java", "class Example"))];
    project.prints_ids(java(&sources, project.directory.path()).arg("Example"), 4);
}
