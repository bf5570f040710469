//! `servers` and `[client]` in the settings, for a program and for `nivid gen`.

use std::collections::BTreeSet;
use std::process::Command;

use nivid::{Error, ErrorKind, Nivid};
use nivid_testbed::child::{fork, isolated};
use nivid_testbed::{Port, wait_until};
use tempfile::TempDir;

use super::{GENERATORS, address, with_tls, with_tokens};
use crate::server::{Server, nivid};
use crate::tools::stdout_of;

fn settings(server: &Server, rest: &str) -> String {
    format!("servers = ['{}']\n{rest}", address(server))
}

fn remote(server: &Server, rest: &str) -> Nivid {
    Nivid::from_text(&settings(server, rest)).unwrap()
}

fn next(nivid: &Nivid, name: &str) -> Result<String, Error> {
    nivid.generator(name)?.next_text()
}

/// `nivid gen`, in a directory that has only `settings`.
fn generate(home: &TempDir, settings: &str, arguments: &str) -> Command {
    std::fs::write(home.path().join("nivid.toml"), settings).unwrap();
    let mut command = nivid(home.path());
    command.arg("gen").args(arguments.split(' '));
    command
}

#[track_caller]
fn assert_refused(command: &mut Command, words: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && output.stdout.is_empty());
    assert!(said.contains(words), "{said}");
}

#[test]
fn one_program_gives_the_same_answers_embedded_and_on_a_server() {
    let program = |nivid: Nivid| {
        let payments = nivid.generator("payments").unwrap();
        let payment = payments.with_key("7").unwrap().next_id().unwrap();
        let place = payments.route(payment, "16".parse().unwrap()).unwrap();
        assert_eq!(place.shard, 7);
        let ids = ["users", "users", "tickets"].map(|name| next(&nivid, name).unwrap());
        assert_eq!(ids, ["1", "2", "T-1"]);
        assert_eq!(next(&nivid, "uuid7").unwrap().len(), 36);
        let unknown = next(&nivid, "nothing").unwrap_err();
        assert_eq!(unknown.kind(), ErrorKind::UnknownGenerator);
        nivid.close().unwrap();
        assert_eq!(next(&nivid, "users").unwrap_err().kind(), ErrorKind::Closed);
        payments.is_remote()
    };
    let store = TempDir::new().unwrap();
    let embedded = Nivid::from_text(&format!("store = {:?}{GENERATORS}", store.path())).unwrap();
    embedded.init().unwrap();
    assert!(!program(embedded));

    let server = Server::start(GENERATORS);
    assert!(program(remote(&server, GENERATORS)));
    assert_eq!(next(&remote(&server, ""), "users").unwrap(), "3");
}

#[test]
fn the_command_takes_the_servers_from_a_list_or_a_variable() {
    let (server, closed) = (Server::start(GENERATORS), Port::free());
    let (home, live) = (TempDir::new().unwrap(), address(&server));
    let list = format!("servers = ['127.0.0.1:{closed}', '{live}']");
    assert_eq!(stdout_of(&mut generate(&home, &list, "users")), "1\n");

    let mut command = generate(&home, "servers = '${IDS}'", "users -n 2");
    assert_refused(&mut command, "IDS");
    assert_refused(command.env("IDS", " , "), "no server");
    command.env("IDS", format!("127.0.0.1:{closed}, {live}"));
    assert_eq!(stdout_of(&mut command), "2\n3\n");
    let files = std::fs::read_dir(home.path()).unwrap();
    assert_eq!(files.count(), 1, "it has made a store of its own");
}

#[test]
fn the_token_comes_from_a_flag_the_table_or_the_environment() {
    let server = with_tokens();
    let with = |token| remote(&server, &format!("[client]\ntoken = '{token}'"));
    assert_eq!(next(&with("all-secret"), "users").unwrap(), "1");
    for (token, kind) in [
        ("shop-secret", ErrorKind::Forbidden),
        ("wrong-secret", ErrorKind::Unauthenticated),
    ] {
        let nivid = with(token);
        let error = next(&nivid, "users").unwrap_err();
        assert_eq!(error.kind(), kind);
        assert!(!format!("{error} {nivid:?}").contains(token));
    }

    let home = TempDir::new().unwrap();
    let mut command = generate(&home, &settings(&server, ""), "users");
    assert_refused(&mut command, "token");
    assert_eq!(stdout_of(command.env("NIVID_TOKEN", "all-secret")), "2\n");
    let shop = settings(&server, "[client]\ntoken = 'shop-secret'");
    let mut command = generate(&home, &shop, "users");
    assert_refused(command.env("NIVID_TOKEN", "all-secret"), "forbidden");
    assert_eq!(stdout_of(command.args(["--token", "all-secret"])), "3\n");
    assert_refused(&mut generate(&home, "", "uuid7 --token t"), "--server");
}

#[test]
fn tls_files_are_found_from_the_settings_file() {
    let (server, files) = with_tls();
    let table = "[client]\ntls_ca = 'ca.crt'\ntls_cert = 'client.crt'\ntls_key = 'client.key'";
    std::fs::write(files.path("nivid.toml"), settings(&server, table)).unwrap();
    let nivid = Nivid::from_file(files.path("nivid.toml")).unwrap();
    assert_eq!(next(&nivid, "users").unwrap(), "1");
}

#[test]
fn only_prefetch_lets_a_call_succeed_without_a_wait() {
    let server = Server::start(GENERATORS);
    let direct = remote(&server, "").generator("users").unwrap();
    assert_eq!(direct.try_next().unwrap_err().kind(), ErrorKind::WouldBlock);

    let table = "[client]\nprefetch = 100\nprefetch_age = '1h'";
    let nivid = remote(&server, table);
    // Each call looks the generator up again, and must find the same IDs in hand.
    let try_next = || nivid.generator("users").unwrap().try_next_text();
    wait_until("it has prefetched", || try_next().is_ok());
    assert_eq!(try_next().unwrap(), "2");
    assert_eq!(direct.next_text().unwrap(), "101");

    let home = TempDir::new().unwrap();
    let mut command = generate(&home, &settings(&server, table), "users");
    assert_eq!(stdout_of(&mut command), "102\n");
    assert_eq!(direct.next_text().unwrap(), "103");

    let none = next(&remote(&server, "[client]\nprefetch = 0"), "users");
    assert!(none.unwrap_err().message().contains("use 1 to 100000"));
}

#[test]
fn decoding_needs_the_generators_table() {
    let server = Server::start(GENERATORS);
    let bare = remote(&server, "").generator("orders").unwrap();
    let id = bare.next_id().unwrap();
    let refusal = bare.decode(id).unwrap_err();
    assert!(refusal.message().contains("[generators."), "{refusal}");

    let orders = remote(&server, GENERATORS).generator("orders").unwrap();
    let issued_ms = orders.decode(id).unwrap().unix_ms.unwrap();
    let now_ms = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    assert!(issued_ms.abs_diff(now_ms) < 60_000);
}

#[test]
fn store_id_refuses_a_server_on_another_store() {
    let (server, stranger) = (Server::start(GENERATORS), Server::start(GENERATORS));
    let pin = format!("store_id = '{}'", server.store_id());
    assert_eq!(next(&remote(&server, &pin), "users").unwrap(), "1");
    let refusal = next(&remote(&stranger, &pin), "users").unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::WrongStore);

    let home = TempDir::new().unwrap();
    let mut command = generate(&home, &settings(&stranger, &pin), "users");
    assert_refused(&mut command, &stranger.store_id());
}

#[test]
fn a_server_ignores_the_servers_in_its_own_file() {
    let other = Server::start(GENERATORS);
    let server = Server::start(&settings(&other, GENERATORS));
    assert_eq!(next(&remote(&server, ""), "users").unwrap(), "1");
    assert_eq!(next(&remote(&other, ""), "users").unwrap(), "1");
    // Nor does a server need the variable that its clients find it by.
    let server = Server::start(&format!("servers = '${{UNSET}}'{GENERATORS}"));
    assert_eq!(next(&remote(&server, ""), "users").unwrap(), "1");
}

#[test]
fn a_forked_child_goes_on_with_the_same_settings() {
    isolated(|_| {
        let server = Server::start(GENERATORS);
        let nivid = remote(&server, "[client]\nprefetch = 100\nprefetch_age = '1h'");
        let users = nivid.generator("users").unwrap();
        wait_until("it has prefetched", || users.try_next().is_ok());
        let take = || {
            let pair = |_| [users.next_text().unwrap(), next(&nivid, "users").unwrap()];
            (0..100).flat_map(pair).collect::<Vec<_>>()
        };
        let child = fork(take);
        let ids = BTreeSet::from_iter([take(), child.join()].concat());
        assert_eq!(ids.len(), 400);
    });
}

#[test]
fn a_table_that_differs_from_the_servers_is_refused_before_a_number_is_used() {
    let server = Server::start(GENERATORS);
    for (name, table) in [
        ("users", ""),
        ("payments", "layout = 'sharded'\nhash_keys = true"),
        ("payments", "layout = 'sharded'\nepoch = 2020-01-01"),
    ] {
        let nivid = remote(&server, &format!("[generators.{name}]\n{table}"));
        let generator = nivid.generator(name).unwrap();
        let key = Some("1001").filter(|_| name == "payments");
        let error = generator.for_optional_key(key).unwrap().next_id();
        assert_eq!(error.unwrap_err().kind(), ErrorKind::DefinitionMismatch);
    }
    let users = remote(&server, GENERATORS).generator("users").unwrap();
    assert_eq!(users.next_text().unwrap(), "1");
    assert_eq!(users.format().unwrap().signature(), "kind=counter");
    let twitter = nivid::format::Format::from(nivid::Layout::preset("twitter").unwrap());
    assert_eq!(
        twitter.signature(),
        "layout=time:41,datacenter:5,worker:5,sequence:12 epoch=1288834974657 tick=1000us \
         hash_keys=false"
    );
}
