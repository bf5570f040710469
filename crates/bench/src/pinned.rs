//! A server on one core, its load on another, and what the server spends.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use nivid_testbed::{Daemon, Port};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::process;
use crate::report::median;

#[derive(Clone, Copy)]
pub enum Core {
    Server,
    Load,
}

impl Core {
    /// Runs `work` on this core alone. The threads and processes that it starts stay there.
    pub fn run<T: Send>(self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let pinned = move || move_to_core(self as usize).and_then(|()| work());
        // A server that does not start is a panic, and must fail its section only.
        let ended = std::thread::scope(|scope| scope.spawn(pinned).join());
        ended.map_err(|_| anyhow!("see the message above"))?
    }
}

/// Confines this thread to the `nth` of the cores that the benchmark may use.
pub fn move_to_core(nth: usize) -> Result<()> {
    // The main thread's, which is never pinned.
    let allowed = sched_getaffinity(Pid::this())?;
    let mut cores = (0..CpuSet::count()).filter(|&core| allowed.is_set(core) == Ok(true));
    let mut only = CpuSet::new();
    only.set(cores.nth(nth).context("this needs two cores")?)?;
    Ok(sched_setaffinity(Pid::from_raw(0), &only)?)
}

/// `nivid serve` on [`Core::Server`], with a file store of its own.
pub struct Nivid {
    pub daemon: Daemon,
    pub http: Port,
    pub grpc: Port,
    pub resp: Port,
    _directory: TempDir,
}

impl Nivid {
    /// `settings` become its `nivid.toml`.
    pub fn start(settings: &str) -> Result<Self> {
        let directory = process::scratch()?;
        fs::write(directory.path().join("nivid.toml"), settings)?;
        let init = process::nivid(&directory)?.arg("init").output()?;
        ensure!(init.status.success(), "nivid init gave {init:?}");
        let [http, grpc, resp] = [(); 3].map(|()| Port::free());
        let mut command = process::nivid(&directory)?;
        command.arg("serve");
        for (flag, port) in [("--http", &http), ("--grpc", &grpc), ("--resp", &resp)] {
            command.args([flag, &format!("127.0.0.1:{port}")]);
        }
        let log = directory.path().join("log");
        let mut daemon = Daemon::new(command, &log.clone(), move || {
            fs::read_to_string(&log).is_ok_and(|log| log.contains("INFO  ready"))
        });
        start(&mut daemon)?;
        Ok(Self {
            daemon,
            http,
            grpc,
            resp,
            _directory: directory,
        })
    }
}

/// Starts `daemon` on [`Core::Server`].
pub fn start(daemon: &mut Daemon) -> Result<()> {
    Core::Server.run(|| {
        daemon.start();
        Ok(())
    })
}

/// Runs `tool` on [`Core::Load`], and returns what it printed. Debian has it in `package`.
pub fn load(tool: &mut Command, package: &str) -> Result<String> {
    let name = tool.get_program().to_owned();
    let output = Core::Load.run(|| Ok(tool.output()?));
    let output = output.with_context(|| format!("cannot run {name:?}; install {package}"))?;
    ensure!(output.status.success(), "{name:?} gave {output:?}");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// User and system time of all its threads.
pub fn cpu_seconds(server: &Daemon) -> Result<f64> {
    let pid = server.pid().context("the server has ended")?;
    let spent = clock_getcpuclockid(Pid::from_raw(pid.cast_signed()))?.now()?;
    Ok(std::time::Duration::from(spent).as_secs_f64())
}

pub fn resident_megabytes(server: &Daemon) -> Result<f64> {
    megabytes(server, "VmRSS:")
}

/// The most that has been resident since it started.
pub fn peak_megabytes(server: &Daemon) -> Result<f64> {
    megabytes(server, "VmHWM:")
}

fn megabytes(server: &Daemon, label: &str) -> Result<f64> {
    let pid = server.pid().context("the server has ended")?;
    Ok(crate::process::memory_kb(pid, label)? / 1000.0)
}

/// Each server's median CPU time per request, in µs, over `rounds` in which they take turns.
/// `load` sends requests to a port, and says how many were answered.
pub fn micros_per_request<const N: usize>(
    servers: [(&Daemon, &Port); N],
    rounds: usize,
    load: impl Fn(&Port) -> Result<u64>,
) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for ((server, port), times) in servers.iter().zip(&mut times) {
            let before = cpu_seconds(server)?;
            let requests = load(port)?;
            ensure!(requests > 0, "no request was answered");
            times.push((cpu_seconds(server)? - before) * 1e6 / requests as f64);
        }
    }
    Ok(times.map(|mut times| median(&mut times)))
}
