//! The protocol, as Python's grpcio sees it.

use std::fs;
use std::process::Command;

use super::{address, with_tls, with_tokens};
use crate::resp::route::SHARD_PLANS;
use crate::server::Server;
use crate::tools::{docs_block, python, repository, stdout_of};

/// Python, with stubs that the command in the docs has made.
pub(crate) fn with_stubs(server: &Server) -> Command {
    let definition = repository("crates/proto/proto/nivid/v1/nivid.proto");
    fs::copy(definition, server.path("nivid.proto")).unwrap();
    let in_directory = || {
        let mut command = python();
        command
            .current_dir(server.path(""))
            .env("PYTHONPATH", server.path(""));
        command.env("no_grpc_proxy", "127.0.0.1");
        command
    };
    let compile = docs_block("reference/grpc.md", "sh", "grpc_tools");
    stdout_of(in_directory().args(compile.split_whitespace().skip(1)));
    in_directory()
}

/// Runs the function `name` of checks.py.
fn check(server: &Server, name: &str, argument: &str) {
    let mut command = with_stubs(server);
    command.arg(repository("crates/cli/tests/serve/grpc/checks.py"));
    stdout_of(command.args([name, &address(server), argument]));
}

fn check_with_tokens(name: &str) {
    let server = with_tokens();
    check(&server, name, &server.daemon.pid().unwrap().to_string());
}

#[test]
#[ignore = "needs Python's grpcio; run scripts/test"]
fn the_example_in_the_docs_works() {
    let server = with_tokens();
    let example = docs_block("reference/grpc.md", "python", "IdsStub")
        .replace("127.0.0.1:7681", &address(&server));
    let printed = stdout_of(
        with_stubs(&server)
            .env("NIVID_TOKEN", "shop-secret")
            .args(["-c", &example]),
    );
    assert!(
        printed.ends_with("Z\n100000\nunauthenticated\n"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs Python's grpcio; run scripts/test"]
fn every_call_answers() {
    check_with_tokens("calls");
}

#[test]
#[ignore = "needs Python's grpcio; run scripts/test"]
fn ids_keys_and_spans_are_routed() {
    check(&Server::start(SHARD_PLANS), "routes", "");
}

#[test]
#[ignore = "needs Python's grpcio; run scripts/test"]
fn bad_requests_are_refused_with_their_kind() {
    check_with_tokens("refusals");
}

#[test]
#[ignore = "needs Python's grpcio; run scripts/test"]
fn health_and_reflection_need_no_token() {
    check_with_tokens("discovery");
}

#[test]
#[ignore = "needs Python's grpcio; run scripts/test"]
fn a_stream_that_nobody_reads_stops_issuing() {
    check_with_tokens("back_pressure");
}

#[test]
#[ignore = "needs Python's grpcio; run scripts/test"]
fn open_streams_end_on_a_reload_without_their_token_and_on_sigterm() {
    check_with_tokens("endings");
}

#[test]
#[ignore = "needs Python's grpcio; run scripts/test"]
fn tls_works_with_a_client_certificate() {
    let (server, files) = with_tls();
    check(&server, "tls", files.path("").to_str().unwrap());
}
