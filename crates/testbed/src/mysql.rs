//! A MySQL server. Debian has none, so `scripts/test` takes conda-forge's.

use std::path::Path;
use std::process::Command;

use nix::sys::signal::Signal;
use tempfile::TempDir;

use crate::mariadb::{run, run_script};
use crate::tools::installed;
use crate::{Daemon, Port};

/// One `mysqld`, where the user `app` has every right on the database `shop`.
pub struct MySql {
    /// The process.
    pub daemon: Daemon,
    /// Where it listens.
    pub port: Port,
    directory: TempDir,
}

impl MySql {
    /// Starts one with MySQL's defaults, which are durable.
    pub fn start() -> Self {
        let (directory, port) = (TempDir::new().expect("a directory"), Port::free());
        let home = directory.path().to_owned();
        let mut install = server(&home);
        install.arg("--initialize-insecure");
        run(install).expect("a data directory");
        let mut command = server(&home);
        command
            .args([
                "--bind-address=127.0.0.1",
                &format!("--port={port}"),
                "--mysqlx=OFF",
            ])
            .arg(format!("--socket={}/socket", home.display()));
        let log = home.join("log");
        let is_ready = move || run(client(&home, "DO 0")).is_ok();
        let mut daemon = Daemon::new(command, &log, is_ready);
        daemon.start();
        let started = Self {
            daemon,
            port,
            directory,
        };
        started.sql(
            "CREATE DATABASE shop; CREATE USER app IDENTIFIED BY 'hunter2'; \
             GRANT ALL ON shop.* TO app",
        );
        started
    }

    /// The store's URL, for `app`.
    pub fn url(&self) -> String {
        format!("mysql://app:hunter2@127.0.0.1:{}/shop", self.port)
    }

    /// Stops it cleanly, and starts it again.
    pub fn restart(&mut self) {
        self.daemon.end(Signal::SIGTERM);
        self.daemon.start();
    }

    /// A script that drops each table of `shop`, and puts it back as it is now.
    pub fn dump(&self) -> String {
        let mut dump = client_program("mysqldump", self.directory.path());
        dump.arg("shop");
        run(dump).expect("a dump")
    }

    /// Runs `dump` in `shop`.
    pub fn restore(&self, dump: &str) {
        let mut client = client_program("mysql", self.directory.path());
        client.arg("shop");
        run_script(client, self.directory.path(), dump);
    }

    /// Runs `statements` as the administrator, and gives their rows, with tabs between columns.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        run(client(self.directory.path(), statements)).expect(statements)
    }
}

/// By its whole path, since MariaDB installs programs of the same names.
fn program(name: &str) -> Command {
    let mut command = Command::new(installed("mysql/bin").join(name));
    command.arg("--no-defaults");
    command
}

fn server(home: &Path) -> Command {
    let mut command = program("mysqld");
    command
        .arg(format!("--datadir={}/data", home.display()))
        .arg(format!("--tmpdir={}", home.display()))
        .args(["--innodb-buffer-pool-size=32M", "--performance-schema=OFF"]);
    if nix::unistd::geteuid().is_root() {
        command.arg("--user=root");
    }
    command
}

fn client(home: &Path, statements: &str) -> Command {
    let mut command = client_program("mysql", home);
    command.args(["--batch", "--skip-column-names", "--execute", statements]);
    command
}

fn client_program(name: &str, home: &Path) -> Command {
    let mut command = program(name);
    command
        .arg(format!("--socket={}/socket", home.display()))
        .arg("--user=root");
    command
}
