//! A directory with settings, in which the command and the bindings' programs run.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use nivid_testbed::tools::{nivid, stdout_of};
use nivid_testbed::{Daemon, Port};
use tempfile::TempDir;

pub(crate) struct Site(TempDir);

impl Site {
    /// Its store has not been created.
    pub(crate) fn new(settings: &str) -> Self {
        let site = Self(TempDir::new().unwrap());
        fs::write(site.path("nivid.toml"), settings).unwrap();
        site
    }

    /// On a store in its directory, which has been created.
    pub(crate) fn with_store(generators: &str) -> Self {
        let site = Self::new(&format!("store = 'ids'\n{generators}"));
        site.nivid(&["init"]);
        site
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn enter(&self, mut command: Command) -> Command {
        command.current_dir(&self.0);
        command
    }

    /// What the command prints, without the last line's end.
    #[track_caller]
    pub(crate) fn nivid(&self, arguments: &[&str]) -> String {
        let printed = stdout_of(self.enter(nivid()).args(arguments));
        printed.trim_end().to_owned()
    }

    /// Starts `nivid serve` here, with gRPC on `port`.
    pub(crate) fn serve(&self, port: &Port) -> Daemon {
        let mut serve = self.enter(nivid());
        serve.args(["serve", "--grpc", &format!("127.0.0.1:{port}")]);
        serve.args(["--http", "off", "--resp", "off"]);
        let log = self.path("log");
        let mut server = Daemon::new(serve, &log.clone(), move || {
            fs::read_to_string(&log).is_ok_and(|log| log.contains("INFO  ready"))
        });
        server.start();
        server
    }
}
