//! A wall clock for other processes that a test can step, by way of libfaketime.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use tempfile::TempDir;

const LIBRARY: &str = "faketime/libfaketimeMT.so.1";

/// The clock of every process that is given its [`environment`](Self::environment).
pub struct FakeClock(TempDir);

impl FakeClock {
    /// A clock that reads `setting`, as for [`set`](Self::set).
    pub fn new(setting: &str) -> Self {
        let clock = Self(TempDir::new().expect("a directory"));
        clock.set(setting);
        clock
    }

    /// `-5` runs 5 s behind the real clock. `2030-01-01 00:00:00` stands still, in UTC.
    pub fn set(&self, setting: &str) {
        let draft = self.0.path().join("draft");
        fs::write(&draft, format!("{setting}\n")).expect("a clock file");
        fs::rename(draft, self.0.path().join("clock")).expect("a clock file");
    }

    /// Runs this many seconds from the real clock.
    pub fn set_offset(&self, seconds: impl std::fmt::Display) {
        self.set(&format!("{seconds:+}"));
    }

    /// The variables that put a process on this clock.
    pub fn environment(&self) -> [(&'static str, OsString); 5] {
        let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
        let mut preload = [&multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib"]
            .map(|place| Path::new(place).join(LIBRARY))
            .into_iter()
            .find(|path| path.exists())
            .expect("libfaketime; scripts/test installs it")
            .into_os_string();
        // Or Redis's allocator and libfaketime each wait for the other to start.
        preload.push(" libc.so.6");
        [
            ("LD_PRELOAD", preload),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
            ("FAKETIME_NO_CACHE", "1".into()),
            (
                "FAKETIME_TIMESTAMP_FILE",
                self.0.path().join("clock").into(),
            ),
            ("TZ", "UTC".into()),
        ]
    }

    /// Removes the shared memory that libfaketime leaves when its process is killed.
    pub fn clean_up_after(pid: u32) {
        for name in ["faketime_shm", "sem.faketime_sem"] {
            let _ = fs::remove_file(format!("/dev/shm/{name}_{pid}"));
        }
    }
}
