//! A MariaDB server.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::{Certificates, Daemon, Port};

/// One `mariadbd`, where the user `app` has every right on the database `shop`.
pub struct MariaDb {
    /// The process.
    pub daemon: Daemon,
    /// Where it listens.
    pub port: Port,
    directory: TempDir,
}

impl MariaDb {
    /// The password of `app`.
    pub const PASSWORD: &str = "hunter2";

    /// Starts a durable one.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Starts one that offers TLS, and checks clients' certificates against the same authority.
    pub fn start_with_tls(certificates: &Certificates) -> Self {
        let file = |option, name| format!("--ssl-{option}={}", certificates.path(name).display());
        Self::start_with(&[
            &file("ca", "ca.crt"),
            &file("cert", "server.crt"),
            &file("key", "server.key"),
        ])
    }

    /// Starts one with more `arguments` for `mariadbd`.
    pub fn start_with(arguments: &[&str]) -> Self {
        let (directory, port) = (TempDir::new().expect("a directory"), Port::free());
        let home = directory.path().to_owned();
        let mut command = server_program("mariadbd", &home);
        command
            .args(["--bind-address=127.0.0.1", &format!("--port={port}")])
            .arg(format!("--socket={}/socket", home.display()))
            .arg("--max-connections=500")
            .args(arguments);
        let log = home.join("log");
        let is_ready = move || run(client(&home, "DO 0")).is_ok();
        let mut server = Self {
            daemon: Daemon::new(command, &log, is_ready),
            port,
            directory,
        };
        server.wipe();
        server
    }

    /// The store's URL, for `app`.
    pub fn url(&self) -> String {
        format!(
            "mysql://app:{}@127.0.0.1:{}/shop",
            Self::PASSWORD,
            self.port
        )
    }

    /// Runs `statements` as the administrator, and gives their rows, with tabs between columns.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        run(client(self.directory.path(), statements)).expect(statements)
    }

    /// Kills it, and starts it again with no data.
    pub fn wipe(&mut self) {
        self.daemon.kill();
        let home = self.directory.path();
        if home.join("data").exists() {
            fs::remove_dir_all(home.join("data")).expect("the data is removed");
        }
        let mut install = server_program("mariadb-install-db", home);
        install.args([
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
            // Only for the installation, which otherwise waits seconds for the disk.
            "--debug-no-sync",
        ]);
        run(install).expect("a data directory");
        self.daemon.start();
        self.sql(&format!(
            "CREATE DATABASE shop; GRANT ALL ON shop.* TO app IDENTIFIED BY '{}'",
            Self::PASSWORD
        ));
    }
}

fn server_program(name: &str, home: &Path) -> Command {
    // Debian keeps the server out of an ordinary user's PATH.
    let in_sbin = Path::new("/usr/sbin").join(name);
    let mut command = Command::new(if in_sbin.exists() {
        in_sbin
    } else {
        name.into()
    });
    command
        .arg("--no-defaults")
        .arg(format!("--datadir={}/data", home.display()))
        // A starting server deletes the temporary tables that it finds, even another's.
        .arg(format!("--tmpdir={}", home.display()))
        .args([
            "--skip-name-resolve",
            "--innodb-buffer-pool-size=32M",
            "--innodb-log-file-size=8M",
        ]);
    if nix::unistd::geteuid().is_root() {
        command.arg("--user=root");
    }
    command
}

fn client(home: &Path, statements: &str) -> Command {
    let mut command = Command::new("mariadb");
    command
        .args(["--no-defaults", "--protocol=socket", "--host=localhost"])
        .arg(format!("--socket={}/socket", home.display()))
        .args([
            "--user=root",
            "--password=",
            "--batch",
            "--skip-column-names",
        ])
        .args(["--execute", statements]);
    command
}

/// What it printed, or why it failed.
pub(crate) fn run(mut command: Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|error| {
        let program = command.get_program();
        panic!("cannot run {program:?}: {error}; scripts/test installs it")
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(text(&[output.stderr, output.stdout].concat())),
    }
}
