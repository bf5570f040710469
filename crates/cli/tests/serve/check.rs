//! `nivid serve --check`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use nivid_testbed::{Port, Postgres, Signal};
use tempfile::TempDir;

use crate::server::{Server, nivid};
use crate::tools::stdout_of;

const LISTENERS: &str = "[server]\nhttp = '127.0.0.1:0'\ngrpc = 'off'\nresp = 'off'\n";
const USERS: &str = "[generators.users]\nkind = 'counter'\n";
const SERIAL: &str = "kind = 'serial'\ntemplate = 'S-{random:6}'\n";

/// Runs `nivid serve` with `settings`.
fn serve(directory: &Path, settings: &str, flags: &str) -> Output {
    fs::write(directory.join("tried.toml"), settings).unwrap();
    let mut command = nivid(directory);
    command.args(["serve", "--config", "tried.toml"]);
    command.args(flags.split(' ')).output().unwrap()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[track_caller]
fn assert_passed(output: &Output) {
    assert!(output.status.success(), "{}", stderr(output));
    assert!(!stderr(output).contains("error"), "{}", stderr(output));
    assert_eq!(output.stdout, b"the server would start\n");
}

fn files_in(store: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(store).unwrap().map(|it| it.unwrap().path());
    paths
        .map(|it| (it.clone(), fs::read(it).unwrap()))
        .collect()
}

#[test]
fn it_writes_nothing_and_creates_no_store() {
    let directory = TempDir::new().unwrap();
    let (here, store) = (directory.path(), directory.path().join("store"));
    assert_passed(&serve(here, LISTENERS, "--check --store store"));
    assert!(!store.exists());

    stdout_of(nivid(here).args(["init", "--store", "store"]));
    stdout_of(nivid(here).args(["gen", "--store", "store"]));
    let before = files_in(&store);
    let settings = format!("{LISTENERS}{USERS}[generators.snowflake]\n[generators.s]\n{SERIAL}");
    assert_passed(&serve(here, &settings, "--check --store store"));
    assert_eq!(files_in(&store), before);
}

#[test]
fn it_fails_with_the_error_and_the_code_of_a_start() {
    let directory = TempDir::new().unwrap();
    let (here, port) = (directory.path(), Port::free());
    stdout_of(nivid(here).args(["init", "--store", "store"]));
    stdout_of(nivid(here).args(["gen", "--store", "store"]));
    let same_port = format!("--store store --http 127.0.0.1:{port} --resp 127.0.0.1:{port}");
    let twins = format!("[generators.a]\n{SERIAL}[generators.b]\n{SERIAL}");
    let on_store = "--store store";
    for (settings, flags, reason) in [
        ("htpp = 1", on_store, "unknown key"),
        (
            "tokens = [{ name = 'a', token_file = 'none' }]",
            on_store,
            "cannot read it",
        ),
        (
            "tls_cert = 'none'\ntls_key = 'none'",
            on_store,
            "cannot use tls_key",
        ),
        ("", "--store store --resp 0.0.0.0:0", "without a token"),
        ("", "--store store --resp 7679", "is not an address"),
        ("", &same_port, "cannot listen for"),
        (
            "tokens = [{ name = 'a', token = 'b' }]",
            "--store store --thrift 127.0.0.1:0",
            "Thrift clients",
        ),
        (USERS, "--store absent", "not been initialised"),
        (
            "[generators.snowflake]\nlayout = 'twitter'",
            on_store,
            "the store defines",
        ),
        (&twins, on_store, "could print the serials"),
    ] {
        let settings = format!("{LISTENERS}{settings}");
        let checked = serve(here, &settings, &format!("--check {flags}"));
        assert!(stderr(&checked).contains(reason), "{reason}: {checked:?}");
        let started = serve(here, &settings, flags);
        assert!(stderr(&started).contains(reason), "{reason}: {started:?}");
        assert!(!checked.status.success() && checked.stdout.is_empty());
        assert_eq!(checked.status, started.status, "{reason}");
    }
}

#[test]
fn it_passes_beside_a_server_that_has_the_port_and_the_node_id() {
    let pinned = format!("[generators.orders]\nnode = 7\n{USERS}[generators.s]\n{SERIAL}");
    let server = Server::start(&pinned);
    let flags = format!("--check --store store --http 127.0.0.1:{}", server.http);
    let checked = serve(&server.path(""), &format!("{LISTENERS}{pinned}"), &flags);
    assert_passed(&checked);
    assert!(stderr(&checked).contains("is in use"), "{checked:?}");
    assert!(server.run("status").contains("node 7: orders"));
    assert!(!server.daemon.log().contains("WARN"));
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn it_needs_a_network_store_to_be_initialised_and_up() {
    let (mut postgres, directory) = (Postgres::start(), TempDir::new().unwrap());
    let (here, url) = (directory.path(), postgres.url());
    let settings = format!("{LISTENERS}{USERS}timeout = '2s'\n[generators.a]\ntimeout = '2s'");
    let check = || serve(here, &settings, &format!("--check --store {url}"));
    assert!(stderr(&check()).contains("not been initialised"));

    stdout_of(nivid(here).args(["init", "--store", &url]));
    assert_passed(&check());
    let status = stdout_of(nivid(here).args(["status", "--json", "--store", &url]));
    assert!(!status.contains("users"), "{status}");

    postgres.daemon.end(Signal::SIGQUIT);
    let checked = check();
    assert_eq!(checked.status.code(), Some(1));
    assert!(
        stderr(&checked).contains("store-unavailable"),
        "{checked:?}"
    );
}
