//! Everything that the protocol takes from the machine, so that a simulation can supply it.

use std::path::Path;
use std::time::{Instant, SystemTime};

use crate::{Error, ErrorKind, Result};

/// The clocks, randomness and identity of a process.
#[allow(unreachable_pub, reason = "exported by the `testing` feature")]
pub trait Host: Send + Sync + 'static {
    /// The wall clock, which may step either way.
    fn wall(&self) -> SystemTime;
    /// A clock that never falls.
    fn monotonic(&self) -> Instant;
    /// Bits that no other call, in any process, returns.
    fn random(&self) -> Result<u128>;
    /// The host's name.
    fn name(&self) -> String;
    /// The process ID.
    fn pid(&self) -> u32;
    /// Whether `pid` is known to be another process that runs on this host. It is only a hint, so
    /// uniqueness never rests on it.
    fn runs_another(&self, _pid: u32) -> bool {
        false
    }
}

pub(crate) struct System;

impl Host for System {
    fn wall(&self) -> SystemTime {
        SystemTime::now()
    }

    fn monotonic(&self) -> Instant {
        Instant::now()
    }

    // Straight from the kernel, so there is no state for a fork to copy.
    fn random(&self) -> Result<u128> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| {
            Error::new(
                ErrorKind::System,
                format!("the system gave no random bytes ({error}); allow the getrandom call"),
            )
        })?;
        Ok(u128::from_le_bytes(bytes))
    }

    fn name(&self) -> String {
        gethostname::gethostname().to_string_lossy().into_owned()
    }

    fn pid(&self) -> u32 {
        std::process::id()
    }

    // A restarted container has the process ID of its last run.
    fn runs_another(&self, pid: u32) -> bool {
        pid != self.pid() && Path::new(&format!("/proc/{pid}")).exists()
    }
}
