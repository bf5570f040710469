//! PgBouncer in transaction mode.

use std::net::{Ipv4Addr, TcpStream};

use nix::sys::signal::Signal;

use crate::postgres::{Home, url_at};
use crate::{Daemon, Port, Postgres};

/// One `pgbouncer`, whose clients take turns on three connections to the server.
pub struct PgBouncer {
    /// The process.
    pub daemon: Daemon,
    /// Where it listens.
    pub port: Port,
    home: Home,
}

impl PgBouncer {
    /// Starts one in front of `server`.
    pub fn start(server: &Postgres) -> Self {
        let (home, port) = (Home::new(), Port::free());
        home.write("users", format!("\"nivid\" \"{}\"\n", Postgres::PASSWORD));
        configure(&home, &port, server);
        let mut command = home.command("pgbouncer");
        command.arg("pgbouncer.ini");
        let address = (Ipv4Addr::LOCALHOST, port.number());
        let is_ready = move || TcpStream::connect(address).is_ok();
        let mut daemon = Daemon::new(command, &home.path().join("log"), is_ready);
        daemon.start();
        Self { daemon, port, home }
    }

    /// The store's URL.
    pub fn url(&self) -> String {
        url_at(&self.port)
    }

    /// Soon sends transactions to `server` instead. Clients stay connected.
    pub fn redirect(&self, server: &Postgres) {
        configure(&self.home, &self.port, server);
        self.daemon.signal(Signal::SIGHUP);
    }
}

fn configure(home: &Home, port: &Port, server: &Postgres) {
    let settings = format!(
        "[databases]
nivid = host=127.0.0.1 port={}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = md5
auth_file = users
pool_mode = transaction
default_pool_size = 3
max_client_conn = 400
server_round_robin = 1
server_login_retry = 1
",
        server.port
    );
    home.write("pgbouncer.ini", settings);
}
