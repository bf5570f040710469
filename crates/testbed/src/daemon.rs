//! A server process that can be killed, stopped and started again.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// Polls `condition`, and panics if it does not come true.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A process group of our own making.
pub struct Daemon {
    command: Command,
    log: PathBuf,
    is_ready: Box<dyn Fn() -> bool + Send + Sync>,
    child: Option<Child>,
}

impl Daemon {
    /// Prepares `command`, with its output in the file `log`, without starting it.
    pub fn new(
        mut command: Command,
        log: &Path,
        is_ready: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Self {
        let output = || {
            File::options()
                .create(true)
                .append(true)
                .open(log)
                .expect("a log file")
        };
        command
            .stdin(Stdio::null())
            .stdout(output())
            .stderr(output())
            .process_group(0);
        Self {
            command,
            log: log.to_owned(),
            is_ready: Box::new(is_ready),
            child: None,
        }
    }

    /// Starts it, unless it is running, and does not wait.
    pub fn spawn(&mut self) {
        if self.child.is_none() {
            let child = self.command.spawn().unwrap_or_else(|error| {
                panic!(
                    "cannot start {:?}: {error}; scripts/test installs it",
                    self.command.get_program()
                )
            });
            self.child = Some(child);
        }
    }

    /// Starts it, unless it is running, and waits until it is ready.
    pub fn start(&mut self) {
        self.spawn();
        let program = format!("{:?}", self.command.get_program());
        wait_until(&format!("{program} is ready"), || {
            let ended = self
                .child
                .as_mut()
                .and_then(|child| child.try_wait().expect("its state"));
            if let Some(status) = ended {
                self.child = None;
                panic!("{program} ended with {status}:\n{}", self.log());
            }
            (self.is_ready)()
        });
    }

    /// What it has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Its process ID, while it runs.
    pub fn pid(&self) -> Option<u32> {
        self.child.as_ref().map(Child::id)
    }

    /// Signals it and its children.
    pub fn signal(&self, signal: Signal) {
        if let Some(pid) = self.pid() {
            let pid = Pid::from_raw(pid.cast_signed());
            // It may have ended by itself.
            let _ = killpg(pid, signal);
            // Its threads run on for a moment, and could still answer a request.
            #[cfg(target_os = "linux")]
            if signal == Signal::SIGSTOP {
                use nix::sys::wait::{Id, WaitPidFlag as Until, waitid};
                let _ = waitid(
                    Id::Pid(pid),
                    Until::WSTOPPED | Until::WEXITED | Until::WNOWAIT,
                );
            }
        }
    }

    /// Sends `signal`, and waits for it to end.
    pub fn end(&mut self, signal: Signal) {
        self.exit_on(signal);
    }

    /// As [`end`](Self::end), and says how it ended, if it was running.
    pub fn exit_on(&mut self, signal: Signal) -> Option<ExitStatus> {
        self.signal(signal);
        Some(self.child.take()?.wait().expect("its exit status"))
    }

    /// Ends it as a crash would.
    pub fn kill(&mut self) {
        self.end(Signal::SIGKILL);
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
    }
}
