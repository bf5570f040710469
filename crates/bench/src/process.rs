//! Child processes, and the files that they work in.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use nivid::FileStore;
use tempfile::TempDir;

pub const CHILD_FLAG: &str = "--child";

/// A directory beside the executable, since `/tmp` may be in memory, where syncing is free.
pub fn scratch() -> Result<TempDir> {
    Ok(TempDir::with_prefix_in("scratch-", beside_this("")?)?)
}

/// A new store in `directory`, which any kind of generator can use.
pub fn new_store(directory: impl AsRef<Path>) -> Result<FileStore> {
    let store = FileStore::open(directory)?;
    nivid::admin::init(store.clone())?;
    Ok(store)
}

/// The release build of `nivid`, without the caller's settings, on a store in `directory`.
pub fn nivid(directory: &TempDir) -> Result<Command> {
    nivid_on(directory, "./store")
}

/// As [`nivid`], on any `store`.
pub fn nivid_on(directory: &TempDir, store: &str) -> Result<Command> {
    let binary = beside_this("nivid")?;
    ensure!(binary.is_file(), "no {binary:?}; run scripts/bench");
    let mut command = Command::new(binary);
    command.env_clear().current_dir(directory);
    command.args(["--store", store]);
    Ok(command)
}

/// A fresh process that runs the `child` function of `section`.
pub fn child(section: &str, arguments: &[&str]) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([CHILD_FLAG, section]).args(arguments);
    command.stdout(Stdio::piped());
    Ok(command)
}

/// Waits for `child`, and reads the `N` numbers that it printed.
pub fn numbers_from<const N: usize>(child: Child) -> Result<[f64; N]> {
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "a child ended: {}", output.status);
    let text = String::from_utf8(output.stdout)?;
    let numbers: Result<Vec<f64>, _> = text.split_whitespace().map(str::parse).collect();
    let numbers = numbers.ok().and_then(|numbers| numbers.try_into().ok());
    numbers.with_context(|| format!("a child printed {text:?}, not {N} numbers"))
}

fn beside_this(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(name))
}

/// The line `label` of a process's memory in `/proc`.
pub fn memory_kb(pid: u32, label: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(label));
    let kib = line.and_then(|line| line.split_whitespace().next());
    Ok(kib.context("the process has ended")?.parse::<f64>()? * 1.024)
}

/// This process's peak resident size. That of `getrusage` starts at the parent's peak.
pub fn own_peak_kb() -> Result<f64> {
    memory_kb(std::process::id(), "VmHWM:")
}

/// Runs `command`, which must succeed, and gives its stdout.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(output.status.success(), "{command:?}: {stdout}{stderr}");
    Ok(stdout.into_owned())
}
