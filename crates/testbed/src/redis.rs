//! A Redis server.

use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;

use tempfile::TempDir;

use crate::{Daemon, Port};

/// One `redis-server`.
pub struct Redis {
    /// The process.
    pub daemon: Daemon,
    /// Where it listens.
    pub port: Port,
    _directory: TempDir,
}

impl Redis {
    /// Starts one that keeps nothing on disk, unless `arguments` say otherwise.
    pub fn start(arguments: &[&str]) -> Self {
        let (directory, port) = (TempDir::new().expect("a directory"), Port::free());
        let mut command = Command::new("redis-server");
        command.current_dir(&directory);
        command
            .args([
                "--bind",
                "127.0.0.1",
                "--port",
                &port.to_string(),
                "--save",
                "",
            ])
            .args(arguments);
        let address = (Ipv4Addr::LOCALHOST, port.number());
        let is_ready = move || TcpStream::connect(address).is_ok();
        let mut daemon = Daemon::new(command, &directory.path().join("log"), is_ready);
        daemon.start();
        Self {
            daemon,
            port,
            _directory: directory,
        }
    }
}
