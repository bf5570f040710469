//! Stock clients. Most of their code is the examples in docs/resp.md.

use std::process::Command;

use nivid_testbed::Certificates;

use crate::server::Server;
use crate::tools::{docs_block, node, python, stdout_of};

const PAGE: &str = "resp.md";

fn documented_server() -> Server {
    Server::start(&docs_block(PAGE, "toml", "orders"))
}

/// Gives `code` to `interpreter`, with the server's port in it. It must print `count` rising IDs.
#[track_caller]
fn check(server: &Server, interpreter: &mut Command, code: &str, count: usize) {
    let printed = stdout_of(interpreter.arg(code.replace("7679", &server.resp.to_string())));
    let ids: Result<Vec<u64>, _> = printed.split_whitespace().map(str::parse).collect();
    let are_new = |ids: Vec<u64>| ids.len() == count && ids.is_sorted_by(|a, b| a < b);
    assert!(ids.is_ok_and(are_new), "{printed}");
}

#[test]
#[ignore = "needs redis-cli; run scripts/test"]
fn redis_cli_gets_ids_in_both_protocols() {
    let (server, code) = (documented_server(), docs_block(PAGE, "sh", "redis-cli"));
    for code in [code.replace("redis-cli", "redis-cli -3"), code] {
        check(&server, Command::new("sh").arg("-ec"), &code, 4);
    }
}

#[test]
#[ignore = "needs redis-py; run scripts/test"]
fn redis_py_gets_ids_in_both_protocols_and_by_pipeline() {
    let (server, code) = (documented_server(), docs_block(PAGE, "python", "redis"));
    let in_protocol = |version| code.replace("port=", &format!("protocol={version}, port="));
    for code in [&code, &in_protocol(2), &in_protocol(3)] {
        check(&server, python().arg("-c"), code, 5);
    }
    let long = code
        + "for transaction in True, False:
    pipeline = ids.pipeline(transaction)
    for _ in range(5000): pipeline.incr('orders')
    print(*pipeline.execute())";
    check(&server, python().arg("-c"), &long, 10_005);
}

#[test]
#[ignore = "needs node-redis and ioredis; run scripts/test"]
fn nodes_clients_get_ids() {
    let server = documented_server();
    for client in ["createClient", "ioredis"] {
        let code = docs_block(PAGE, "js", client);
        check(
            &server,
            node().args(["--input-type=module", "-e"]),
            &code,
            2,
        );
    }
}

#[test]
#[ignore = "needs redis-cli; run scripts/test"]
fn tls_admits_only_clients_with_a_certificate_from_its_authority() {
    let (ours, foreign) = (Certificates::generate(), Certificates::generate());
    let [cert, key, ca] = ["server.crt", "server.key", "ca.crt"].map(|name| ours.path(name));
    let server = Server::start(&format!(
        "[server]\ntls_cert = {cert:?}\ntls_key = {key:?}\ntls_client_ca = {ca:?}"
    ));
    let tls = format!("--tls --cacert {ca:?}");
    let as_client_of = |set: &Certificates| {
        let (cert, key) = (set.path("client.crt"), set.path("client.key"));
        format!("{tls} --cert {cert:?} --key {key:?}")
    };
    let next = |flags: &str| format!("redis-cli -p 7679 {flags} NEXT snowflake 100000");
    let admitted = next(&as_client_of(&ours));
    check(&server, Command::new("sh").arg("-c"), &admitted, 100_000);
    for flags in ["", &tls, &as_client_of(&foreign)] {
        let refused = format!("! {}", next(flags));
        check(&server, Command::new("sh").arg("-c"), &refused, 0);
    }
}
