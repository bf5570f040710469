//! Vesta's service over Dubbo.

mod consumers;
mod frames;
mod jvm;
mod registry;
mod settings;
mod tree;
mod wire;

use nivid_testbed::Port;

use crate::server::Server;

const INTERFACE: &str = "com.robert.vesta.service.intf.IdService";
const SECRET: &str = "shop-secret";
const TOKENS: &str = "tokens = [{ name = \"shop\", token = \"shop-secret\" }]";

struct Provider {
    server: Server,
    port: Port,
}

impl Provider {
    /// One with `lines` under `[server]`, whose machine ID is `machine`.
    fn start(machine: u64, lines: &str) -> Self {
        let port = Port::free();
        let server = Server::start(&settings(&port, machine, lines));
        Self { server, port }
    }

    fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }
}

fn settings(port: &Port, machine: u64, lines: &str) -> String {
    format!(
        "[server]\ndubbo = \"127.0.0.1:{port}\"\nvesta = \"ids\"\n{lines}\n\
         [generators.ids]\nlayout = \"vesta-min-granularity\"\nnode = {machine}\n\
         fields = {{ gen_method = 1 }}\n"
    )
}
