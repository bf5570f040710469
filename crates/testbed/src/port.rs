//! Loopback ports that nothing else takes, even while their server is down.

use std::fmt;
use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

/// Below the ports that the kernel hands to outgoing connections.
const PORTS: Range<u16> = 21_000..29_000;

/// A free port, kept from other tests by a file lock until it is dropped.
#[derive(Debug)]
pub struct Port {
    number: u16,
    _lock: File,
}

impl Port {
    /// Reserves one.
    pub fn free() -> Self {
        let directory =
            std::env::temp_dir().join(format!("nivid-ports-{}", nix::unistd::geteuid()));
        fs::create_dir_all(&directory).expect("a directory for port locks");
        let reserve = |number: u16| {
            let lock = File::create(directory.join(number.to_string())).ok()?;
            lock.try_lock().ok()?;
            TcpListener::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
            Some(Self {
                number,
                _lock: lock,
            })
        };
        PORTS.into_iter().find_map(reserve).expect("a free port")
    }

    /// The port's number.
    pub fn number(&self) -> u16 {
        self.number
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(f)
    }
}
