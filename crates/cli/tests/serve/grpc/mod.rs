//! gRPC: the protocol by Python's grpcio, the Rust client, and `nivid gen --server`.

mod client;
mod command;
mod failover;
mod fork;
pub(crate) mod python;
mod settings;

use std::time::Duration;

use nivid_client::{Client, ClientBuilder, Generator};
use nivid_testbed::Certificates;
use tempfile::TempDir;

use crate::server::Server;

const GENERATORS: &str = r#"
[generators.orders]
kind = "snowflake"
[generators.payments]
kind = "snowflake"
layout = "sharded"
[generators.users]
kind = "counter"
[generators.tickets]
kind = "serial"
template = "T-{seq:1}"
"#;

const TOKENS: &str = r#"
[server]
tokens = [
  { name = "all", token = "all-secret" },
  { name = "shop", token = "shop-secret", generators = ["orders"] },
]
"#;

/// For calls that are meant to run out of time.
const SHORT: Duration = Duration::from_millis(400);

fn with_tokens() -> Server {
    Server::start(&format!("{GENERATORS}{TOKENS}"))
}

/// One that wants a client certificate.
fn with_tls() -> (Server, Certificates) {
    let files = Certificates::generate();
    let [cert, key, ca] = ["server.crt", "server.key", "ca.crt"].map(|name| files.path(name));
    let tls = format!("[server]\ntls_cert = {cert:?}\ntls_key = {key:?}\ntls_client_ca = {ca:?}");
    (Server::start(&format!("{GENERATORS}{tls}")), files)
}

fn on_one_store<const N: usize>() -> ([Server; N], TempDir) {
    let store = TempDir::new().unwrap();
    let path = store.path().to_str().unwrap();
    ([(); N].map(|()| Server::start_on(path, GENERATORS)), store)
}

fn address(server: &Server) -> String {
    format!("127.0.0.1:{}", server.grpc)
}

fn client_of<'a>(servers: impl IntoIterator<Item = &'a Server>) -> ClientBuilder {
    Client::builder(servers.into_iter().map(address))
}

fn open(client: ClientBuilder, name: &str) -> Generator {
    client.connect().unwrap().generator(name).open().unwrap()
}
