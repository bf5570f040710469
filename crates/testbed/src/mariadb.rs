//! A MariaDB server.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::signal::Signal;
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

    /// Starts a durable one with a binary log, which replicas can follow.
    pub fn start_primary() -> Self {
        Self::start_with(&["--log-bin=binlog", "--sync-binlog=1"])
    }

    /// Starts a read-only replica of this [primary](Self::start_primary), which has caught up.
    pub fn start_replica(&self) -> Self {
        let server_id = format!("--server-id={}", Port::free().number());
        let replica = Self::start_with(&[&server_id, "--log-bin=binlog", "--sync-binlog=1"]);
        self.sql("GRANT REPLICATION SLAVE ON *.* TO copier IDENTIFIED BY 'copier'");
        // It replays the whole log, which begins by creating the database.
        replica.sql(&format!(
            "DROP DATABASE shop; SET GLOBAL read_only = 1; \
             CHANGE MASTER TO master_host = '127.0.0.1', master_port = {}, \
             master_user = 'copier', master_password = 'copier', master_use_gtid = no; START SLAVE",
            self.port
        ));
        replica.catch_up_with(self);
        replica
    }

    /// Starts a replica that has every write until now, and will get no later one.
    pub fn start_stale_replica(&self) -> Self {
        let replica = self.start_replica();
        replica.sql("STOP SLAVE");
        replica
    }

    /// Waits until this replica has applied every write of `primary`.
    pub fn catch_up_with(&self, primary: &Self) {
        let position = primary.sql("SELECT @@gtid_binlog_pos");
        let waited = self.sql(&format!("SELECT MASTER_GTID_WAIT('{position}', 90)"));
        assert_eq!(waited, "0", "{}", self.daemon.log());
    }

    /// Makes this replica take writes. Its primary goes on, unless it is killed.
    pub fn promote(&self) {
        self.sql("STOP SLAVE; RESET SLAVE ALL; SET GLOBAL read_only = 0");
    }

    /// Stops it cleanly, and starts it again.
    pub fn restart(&mut self) {
        self.daemon.end(Signal::SIGTERM);
        self.daemon.start();
    }

    /// A script that drops each table of `shop`, and puts it back as it is now.
    pub fn dump(&self) -> String {
        self.dump_with(&[])
    }

    /// The same, with more `arguments` for `mariadb-dump`.
    pub fn dump_with(&self, arguments: &[&str]) -> String {
        let mut dump = client_program("mariadb-dump", self.directory.path());
        dump.args(arguments).arg("shop");
        run(dump).expect("a dump")
    }

    /// Runs `dump` in `shop`.
    pub fn restore(&self, dump: &str) {
        let mut client = self.client();
        client.arg("shop");
        run_script(client, self.directory.path(), dump);
    }

    /// Where its files are.
    pub fn data_directory(&self) -> PathBuf {
        self.directory.path().join("data")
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

    /// `mariadb`, as the administrator.
    pub fn client(&self) -> Command {
        client_program("mariadb", self.directory.path())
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
            // A killed server's port is sometimes still in use when the next one starts.
            "--port-open-timeout=20",
            "--innodb-buffer-pool-size=32M",
            "--innodb-log-file-size=8M",
        ]);
    if nix::unistd::geteuid().is_root() {
        command.arg("--user=root");
    }
    command
}

fn client(home: &Path, statements: &str) -> Command {
    let mut command = client_program("mariadb", home);
    command.args(["--batch", "--skip-column-names", "--execute", statements]);
    command
}

fn client_program(name: &str, home: &Path) -> Command {
    let mut command = Command::new(name);
    command
        .args(["--no-defaults", "--protocol=socket", "--host=localhost"])
        .arg(format!("--socket={}/socket", home.display()))
        .args(["--user=root", "--password="]);
    command
}

/// Feeds `script` to `client`, through a file in `home`.
pub(crate) fn run_script(mut client: Command, home: &Path, script: &str) {
    let path = home.join("script.sql");
    fs::write(&path, script).expect("a file");
    client.stdin(fs::File::open(path).expect("the script"));
    run(client).expect("the script runs");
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
