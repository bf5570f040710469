//! A file's bytes, counted and unpacked.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(super) type Bytes = Box<dyn Read + Send>;

/// How far a reader is through its file. Another thread may watch it.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    read: Arc<AtomicU64>,
    total: Option<u64>,
}

impl Progress {
    /// The bytes read so far, as they are stored: before unpacking.
    pub fn read_bytes(&self) -> u64 {
        self.read.load(Ordering::Relaxed)
    }

    /// The file's size; a pipe has none.
    pub fn total_bytes(&self) -> Option<u64> {
        self.total
    }
}

struct Counted(Bytes, Progress);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.read.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

/// Opens the file, or stdin for none.
pub(super) fn open(path: Option<&Path>) -> io::Result<(Bytes, Progress)> {
    let mut progress = Progress::default();
    let bytes: Bytes = match path {
        None => Box::new(io::stdin()),
        Some(path) => {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            progress.total = metadata.is_file().then_some(metadata.len());
            Box::new(file)
        }
    };
    Ok((Box::new(Counted(bytes, progress.clone())), progress))
}
