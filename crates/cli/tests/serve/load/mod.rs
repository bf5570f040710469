//! Clients that ask for much, read nothing or give up, beside others that must not suffer for it.

#![cfg(target_os = "linux")]

use nivid_testbed::{Certificates, Port};

use crate::grpc::python::with_stubs;
use crate::server::Server;
use crate::tools::{repository, stdout_of};

/// `slow` has 20 IDs a second, and `steady` 8,000.
const GENERATORS: &str = r#"
[generators.orders]
layout = "twitter"
[generators.users]
kind = "counter"
[generators.slow]
layout = "time:41,node:4,sequence:1"
epoch = 2020-01-01
tick = "100ms"
[generators.steady]
layout = "time:41,node:4,sequence:3"
epoch = 2020-01-01
"#;

/// Runs the function `name` of checks.py, with `settings` under `[server]`.
fn check(name: &str, settings: &str) {
    let server = Server::start(&format!("{GENERATORS}[server]\n{settings}"));
    let ports = [&server.http, &server.grpc, &server.resp].map(Port::to_string);
    let mut command = with_stubs(&server);
    command.arg(repository("crates/cli/tests/serve/load/checks.py"));
    command.args([name, &server.daemon.pid().unwrap().to_string()]);
    print!("{}", stdout_of(command.args(ports)));
}

fn check_with_tls(name: &str, settings: &str) {
    let files = Certificates::generate();
    let [cert, key] = ["server.crt", "server.key"].map(|name| files.path(name));
    check(
        name,
        &format!("{settings}\ntls_cert = {cert:?}\ntls_key = {key:?}"),
    );
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn large_calls_at_once_stay_within_the_budget() {
    check("large_calls", "");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn http_clients_that_do_not_read_give_way() {
    check("unread_http", "");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn redis_clients_that_do_not_read_give_way() {
    check("unread_resp", "");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn streams_that_nobody_reads_are_counted_and_hold_up_no_one() {
    check("unread_streams", "");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn a_stream_that_is_read_slowly_outlasts_a_rush_of_large_requests() {
    check("slow_streams", "max_reply_megabytes = 16");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn a_batch_ends_when_its_client_leaves() {
    check("departures", "");
    check_with_tls("departures", "");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn a_client_that_has_only_finished_sending_is_answered() {
    check("half_closes", "");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn waiters_are_served_in_order_and_one_id_passes_a_batch() {
    check("order", "");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn healthz_answers_at_the_limit_among_refused_clients() {
    check("liveness", "max_connections = 2");
    check_with_tls("liveness", "max_connections = 2");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn a_crowd_of_http_connections_holds_no_buffers_and_loses_no_request() {
    check("crowd", "");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn clients_that_give_up_and_retry_all_make_progress() {
    check("retries", "");
}

#[test]
#[ignore = "needs Python's grpcio and redis; run scripts/test"]
fn grpc_has_a_quarter_of_the_connections() {
    check("grpc_crowd", "");
}
