//! A PostgreSQL server.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use nix::sys::signal::Signal;
use nix::unistd::{User, geteuid};
use tempfile::TempDir;

use crate::{Certificates, Daemon, Port};

/// After a kill, a new server refuses to start until the old one's backends have noticed. Reading
/// this setting makes the same check.
const LAUNCH: &str = r#"
for _ in $(seq 400); do "$0" -D data -C data_checksums >/dev/null 2>&1 && break; sleep 0.05; done
exec "$0" -D data "$@""#;

/// `md5` also takes SCRAM, from a user whose password is stored for it.
const ACCESS: &str = "\
local all postgres trust
local replication postgres trust
local all all md5
host all all 127.0.0.1/32 md5
";

/// One server, with a database `nivid` that the user `nivid` owns.
pub struct Postgres {
    /// The postmaster. Its backends end when it does, but get none of its signals.
    pub daemon: Daemon,
    /// Where it listens.
    pub port: Port,
    home: Home,
}

impl Postgres {
    /// The password of the user `nivid`.
    pub const PASSWORD: &str = "pg-s3cret";

    /// Starts one that is durable, and has no TLS.
    pub fn start() -> Self {
        Self::create(Home::new(), &[])
    }

    /// Starts one that also offers TLS, and checks a client's certificate if it sends one.
    pub fn start_with_tls(certificates: &Certificates) -> Self {
        let home = Home::new();
        for name in ["ca.crt", "server.crt", "server.key"] {
            home.write(name, fs::read(certificates.path(name)).expect("a PEM file"));
        }
        let settings = [
            "ssl=on",
            "ssl_ca_file=../ca.crt",
            "ssl_cert_file=../server.crt",
            "ssl_key_file=../server.key",
        ];
        Self::create(home, &settings)
    }

    /// Starts a hot standby that follows this one asynchronously.
    pub fn start_standby(&self) -> Self {
        Self::launch(self.base_backup(&["-R"]), &[])
    }

    /// Starts a hot standby that has every write until now, and will get no later one.
    pub fn start_stale_standby(&self) -> Self {
        let home = self.base_backup(&[]);
        home.write("data/standby.signal", "");
        Self::launch(home, &[])
    }

    /// Starts a server that recovers a base backup of this one, and then takes writes.
    pub fn start_point_in_time_restore(&self) -> Self {
        let home = self.base_backup(&[]);
        home.write("data/recovery.signal", "");
        Self::launch(home, &["restore_command=false", "hot_standby=off"])
    }

    /// Starts one with a system identifier of its own. The others of a process share theirs.
    pub fn start_unrelated() -> Self {
        let home = Home::new();
        Self::run_initdb(&home);
        Self::launch(home, &[])
    }

    /// Makes this standby take writes. Its primary goes on, unless it is killed.
    pub fn promote(&self) {
        assert_eq!(self.sql("SELECT pg_promote()"), "t");
    }

    /// Stops it cleanly, and starts it again.
    pub fn restart(&mut self) {
        self.daemon.end(Signal::SIGINT);
        self.daemon.start();
    }

    /// A script that drops each table of the database `nivid`, and puts it back as it is now.
    pub fn dump(&self) -> String {
        run(self
            .client("pg_dump")
            .args(["--clean", "--if-exists", "nivid"]))
    }

    /// A script that only inserts the rows that the database `nivid` has now.
    pub fn dump_rows(&self) -> String {
        run(self.client("pg_dump").args(["--data-only", "nivid"]))
    }

    /// Runs `dump` in one transaction.
    pub fn restore(&self, dump: &str) {
        self.home.write("dump.sql", dump);
        run(self.psql().args(["-q1", "-f", "dump.sql"]));
    }

    /// The store's URL.
    pub fn url(&self) -> String {
        url_at(&self.port)
    }

    /// The directory of its Unix socket.
    pub fn socket_directory(&self) -> &Path {
        self.home.path()
    }

    /// Runs `sql` as the superuser in the database `nivid`, and returns the rows.
    pub fn sql(&self, sql: &str) -> String {
        run(self.psql().args(["-Atq", "-c", sql]))
    }

    /// `psql`, as the superuser in the database `nivid`.
    pub fn psql(&self) -> Command {
        let mut psql = self.client("psql");
        psql.args(["-X", "-v", "ON_ERROR_STOP=1", "-d", "nivid"]);
        psql
    }

    /// Crashes it, and starts it again with the database `nivid` empty.
    pub fn wipe(&mut self) {
        self.shut_down();
        fs::remove_dir_all(self.home.path().join("data")).expect("its data removed");
        Self::initialise(&self.home);
        self.daemon.start();
    }

    fn base_backup(&self, options: &[&str]) -> Home {
        let home = Home::new();
        let mut copy = self.client("pg_basebackup");
        copy.current_dir(home.path()).args(options);
        run(copy.args(["-D", "data", "--checkpoint=fast", "--no-sync"]));
        home
    }

    fn create(home: Home, settings: &[&str]) -> Self {
        Self::initialise(&home);
        Self::launch(home, settings)
    }

    /// `initdb` takes seconds, so its result is kept in memory for this process's other servers.
    fn initialise(home: &Home) {
        static FILES: OnceLock<Vec<Entry>> = OnceLock::new();
        let files = FILES.get_or_init(|| {
            let (original, mut files) = (Home::new(), Vec::new());
            Self::run_initdb(&original);
            read_tree(original.path(), "data".into(), &mut files);
            files
        });
        for (name, contents) in files {
            match contents {
                Some(contents) => home.write(name, contents),
                None => home.create_directory(name),
            }
        }
    }

    fn run_initdb(home: &Home) {
        let mut initdb = home.command(program("initdb"));
        run(initdb.args([
            "-D",
            "data",
            "-U",
            "postgres",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
            "--wal-segsize=1",
        ]));
        home.write("data/pg_hba.conf", ACCESS);
        // An unoptimised client spends a tenth of a second on each SCRAM login.
        let password = Self::PASSWORD;
        home.write(
            "setup.sql",
            format!("CREATE USER nivid PASSWORD '{password}'\nCREATE DATABASE nivid OWNER nivid\n"),
        );
        let setup = fs::File::open(home.path().join("setup.sql")).expect("the script");
        let mut single = home.command(program("postgres"));
        single.args([
            "--single",
            "-F",
            "-D",
            "data",
            "-c",
            "password_encryption=md5",
        ]);
        run(single
            .args(["-c", "exit_on_error=on", "postgres"])
            .stdin(setup));
    }

    fn launch(home: Home, settings: &[&str]) -> Self {
        let port = Port::free();
        let mut command = home.command("sh");
        command.args(["-c", LAUNCH]).arg(program("postgres"));
        command.args(["-h", "127.0.0.1", "-p", &port.to_string(), "-k"]);
        command.arg(home.path());
        let common = [
            "max_connections=200",
            "shared_buffers=16MB",
            "dynamic_shared_memory_type=mmap",
        ];
        for setting in common.iter().chain(settings) {
            command.args(["-c", setting]);
        }
        let (directory, number) = (home.path().to_owned(), port.to_string());
        let is_ready = move || {
            let mut ask = Command::new(program("pg_isready"));
            ask.args(["-q", "-U", "postgres", "-p", &number, "-h"]);
            ask.arg(&directory).status().expect("pg_isready").success()
        };
        let mut daemon = Daemon::new(command, &home.path().join("log"), is_ready);
        daemon.start();
        Self { daemon, port, home }
    }

    fn client(&self, name: &str) -> Command {
        let mut command = self.home.command(program(name));
        command.args(["-U", "postgres", "-p", &self.port.to_string(), "-h"]);
        command.arg(self.home.path());
        command
    }

    /// Only a running server can remove its System V memory segment.
    fn shut_down(&mut self) {
        self.daemon.signal(Signal::SIGCONT);
        if self.daemon.pid().is_none() && !std::thread::panicking() {
            self.daemon.start();
        }
        self.daemon.end(Signal::SIGQUIT);
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.shut_down();
    }
}

pub(crate) fn url_at(port: &Port) -> String {
    let password = Postgres::PASSWORD;
    format!("postgres://nivid:{password}@127.0.0.1:{port}/nivid")
}

/// A temporary directory, and the user who works in it: these servers refuse to run as root.
pub(crate) struct Home {
    directory: TempDir,
    stand_in: Option<(u32, u32)>,
}

impl Home {
    pub(crate) fn new() -> Self {
        let stand_in = geteuid().is_root().then(|| {
            let user = User::from_name("nobody").ok().flatten();
            let user = user.expect("the user nobody");
            (user.uid.as_raw(), user.gid.as_raw())
        });
        let home = Self {
            directory: TempDir::new().expect("a directory"),
            stand_in,
        };
        home.hand_over(home.path());
        home
    }

    pub(crate) fn path(&self) -> &Path {
        self.directory.path()
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::write(&path, contents).expect("a file");
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).expect("permissions");
        self.hand_over(&path);
    }

    /// Without the caller's `PG*` variables, which could name another server.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env_clear();
        let path = std::env::var("PATH").unwrap_or_default();
        command.env("PATH", format!("{path}:/usr/sbin"));
        if let Some((user, group)) = self.stand_in {
            command.uid(user).gid(group);
        }
        command
    }

    fn create_directory(&self, name: &Path) {
        let path = self.path().join(name);
        fs::DirBuilder::new()
            .mode(0o700)
            .create(&path)
            .expect("a directory");
        self.hand_over(&path);
    }

    fn hand_over(&self, path: &Path) {
        if let Some((user, group)) = self.stand_in {
            chown(path, Some(user), Some(group)).expect("a new owner");
        }
    }
}

/// A relative path, with its contents unless it is a directory.
type Entry = (PathBuf, Option<Vec<u8>>);

fn read_tree(root: &Path, name: PathBuf, entries: &mut Vec<Entry>) {
    let path = root.join(&name);
    if !path.is_dir() {
        return entries.push((name, Some(fs::read(path).expect("a file"))));
    }
    entries.push((name.clone(), None));
    for entry in fs::read_dir(path).expect("a directory") {
        read_tree(
            root,
            name.join(entry.expect("an entry").file_name()),
            entries,
        );
    }
}

/// Debian keeps each version's programs out of the `PATH`.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten();
    let directories = versions.flatten().map(|version| version.path().join("bin"));
    let newest = directories.filter(|bin| bin.join("initdb").exists()).max();
    newest.unwrap_or_default().join(name)
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| {
        panic!("cannot run {command:?}: {error}; scripts/test installs it")
    });
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {complaint}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
