//! A wall clock for workers that a test can step, by way of libfaketime. The fault test of
//! `crates/stores` includes this file too.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const LIBRARY: &str = "faketime/libfaketimeMT.so.1";

pub(crate) struct FakeClock(TempDir);

impl FakeClock {
    pub(crate) fn new() -> Self {
        let clock = Self(tempfile::tempdir().unwrap());
        clock.set_offset(0);
        clock
    }

    /// Puts the clock this many seconds from the real one, also for workers that are running.
    pub(crate) fn set_offset(&self, seconds: impl Display) {
        self.set(&format!("{seconds:+}"));
    }

    /// Stops the clock at a local time such as `2100-01-01 00:00:00`.
    pub(crate) fn freeze_at(&self, time: &str) {
        self.set(time);
    }

    fn set(&self, setting: &str) {
        let draft = self.0.path().join("draft");
        fs::write(&draft, format!("{setting}\n")).unwrap();
        fs::rename(draft, self.0.path().join("offset")).unwrap();
    }

    pub(crate) fn apply(&self, command: &mut Command) {
        command
            .env("LD_PRELOAD", library())
            .env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
            .env("FAKETIME_NO_CACHE", "1")
            .env("FAKETIME_TIMESTAMP_FILE", self.0.path().join("offset"));
    }
}

fn library() -> PathBuf {
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let places = [&multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib"];
    let mut paths = places.iter().map(|place| Path::new(place).join(LIBRARY));
    paths
        .find(|path| path.exists())
        .expect("libfaketime is missing; run scripts/test")
}

/// Removes the shared memory that libfaketime leaves when its process is killed.
pub(crate) fn clean_up_after(pid: u32) {
    for name in ["faketime_shm", "sem.faketime_sem"] {
        let _ = fs::remove_file(format!("/dev/shm/{name}_{pid}"));
    }
}
