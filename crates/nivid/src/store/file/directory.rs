//! The file store's blocking calls.
//!
//! A record is replaced by renaming a synced draft over it, so a reader needs no lock and a crash
//! at any point leaves the old value or the new one.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::names::{self, DRAFT, LOCK, RECORD};
use crate::fork::Unshared;
use crate::store::{MAX_LISTED, MAX_VALUE_BYTES, Swap};
use crate::{Error, ErrorKind, Result};

/// A writer holds a lock for two syncs. One that holds it longer may be stopped, so we move on.
const LONGEST_LOCK_WAIT: Duration = Duration::from_millis(100);
const LOCK_POLL: Duration = Duration::from_millis(1);

#[derive(Debug)]
pub(super) struct Directory(PathBuf);

impl Directory {
    pub(super) fn open(path: &Path) -> Result<Self> {
        if path.as_os_str().is_empty() {
            return Err(Error::invalid(
                "the file store's path is empty; name a directory",
            ));
        }
        // Absolute, so that a later change of working directory does not move the store.
        std::path::absolute(path)
            .and_then(|path| create_durably(&path).and_then(|()| path.canonicalize()))
            .map(Self)
            .map_err(|error| failure("create the directory", path, error))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    fn file(&self, key: &str, suffix: &str) -> PathBuf {
        self.0.join(names::stem(key) + suffix)
    }

    pub(super) fn get(&self, key: &str) -> Result<Option<String>> {
        let path = self.file(key, RECORD);
        let mut bytes = Vec::with_capacity(512);
        // Too long or not UTF-8: either way the text then fails its checksum.
        let limit = MAX_VALUE_BYTES as u64 + 1;
        match File::open(&path).and_then(|file| file.take(limit).read_to_end(&mut bytes)) {
            Ok(_) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
            Err(error) if error.kind() == NotFound => Ok(None),
            Err(error) => Err(failure("read", &path, error)),
        }
    }

    pub(super) fn list(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let unlistable = |error| failure("list", &self.0, error);
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == NotFound => return Ok(Vec::new()),
            entries => entries.map_err(unlistable)?,
        };
        // A map, because a file that is replaced meanwhile may be listed twice.
        let mut records = std::collections::BTreeMap::new();
        for entry in entries {
            let name = entry.map_err(unlistable)?.file_name();
            if let Some(key) = name.to_str().and_then(names::key_of)
                && key.starts_with(prefix)
                && let Some(value) = self.get(&key)?
            {
                records.insert(key, value);
            }
            if records.len() > MAX_LISTED {
                let too_many = format!("more than {MAX_LISTED} records start with {prefix}");
                return Err(unlistable(io::Error::other(too_many)));
            }
        }
        Ok(records.into_iter().collect())
    }

    pub(super) fn swap(
        &self,
        key: &str,
        expected: Option<&str>,
        new: &str,
        deadline: Instant,
    ) -> Result<Swap> {
        let lock_path = self.file(key, LOCK);
        let held = self
            .lock(&lock_path, deadline)
            .map_err(|error| failure("lock", &lock_path, error))?;
        let Some(_held) = held else {
            return Ok(Swap::Busy);
        };
        if self.get(key)?.as_deref() != expected {
            return Ok(Swap::Conflict);
        }
        let (draft, record) = (self.file(key, DRAFT), self.file(key, RECORD));
        write_synced(&draft, new)
            .and_then(|()| fs::rename(&draft, &record))
            .and_then(|()| sync_directory(&self.0))
            .map_err(|error| {
                let _ = fs::remove_file(&draft);
                failure("write", &record, error)
            })?;
        Ok(Swap::Done)
    }

    /// The file is opened afresh each time: a kept descriptor would exclude neither other threads
    /// nor forked children. It is never renamed or deleted.
    fn lock(&self, path: &Path, deadline: Instant) -> io::Result<Option<Held>> {
        let open = || OpenOptions::new().create(true).append(true).open(path);
        let file = match open() {
            // The directory was deleted under us. The protocol raises the alarm, and writes back.
            Err(error) if error.kind() == NotFound => create_durably(&self.0).and_then(|()| open()),
            // Made by another user, as by `sudo nivid raise`. A lock needs no right to write.
            Err(error) if error.kind() == PermissionDenied => File::open(path).or(Err(error)),
            opened => opened,
        }?;
        let unshared = Unshared::new(&file);
        let give_up = deadline.min(Instant::now() + LONGEST_LOCK_WAIT);
        loop {
            match file.try_lock() {
                Ok(()) => {
                    return Ok(Some(Held {
                        _unshared: unshared,
                        file,
                    }));
                }
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if Instant::now() >= give_up => return Ok(None),
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL),
            }
        }
    }
}

struct Held {
    /// First, so that it ends before the descriptor is closed.
    _unshared: Unshared,
    file: File,
}

impl Drop for Held {
    // Closing is not enough: a child forked meanwhile would keep the lock through its copy.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

fn write_synced(path: &Path, text: &str) -> io::Result<()> {
    let create = || File::create_new(path);
    let mut file = match create() {
        // Left by a writer that was killed, perhaps another user's.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            fs::remove_file(path).and_then(|()| create())
        }
        created => created,
    }?;
    file.write_all(text.as_bytes())?;
    file.sync_data()
}

fn sync_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(path)?.sync_all()?;
    }
    Ok(())
}

/// Creates `path` and its missing parents, so that a power cut cannot take them away again.
fn create_durably(path: &Path) -> io::Result<()> {
    let missing = path.ancestors().take_while(|dir| !dir.is_dir()).count();
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut builder = fs::DirBuilder::new();
    // Whoever reads a serial's key can foretell its numbers.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o770);
    builder.recursive(true).create(path)?;
    path.ancestors()
        .skip(1)
        .take(missing)
        .try_for_each(sync_directory)
}

fn failure(action: &str, path: &Path, error: io::Error) -> Error {
    use io::ErrorKind as Io;
    let remedy = match error.kind() {
        Io::StorageFull | Io::QuotaExceeded | Io::FileTooLarge => Some("free some disk space"),
        Io::PermissionDenied | Io::ReadOnlyFilesystem => {
            Some("make the store's directory writable by this user, or name another store")
        }
        Io::NotADirectory | Io::AlreadyExists | Io::IsADirectory | Io::NotFound => {
            Some("name a directory that only Nivid writes in")
        }
        Io::InvalidFilename => Some("use a shorter name"),
        _ => None,
    };
    let message = format!(
        "cannot {action} {}: {error}; {}",
        path.display(),
        remedy.unwrap_or("check the disk")
    );
    let failed = Error::new(ErrorKind::StoreUnavailable, message).with_source(error);
    match remedy {
        Some(_) => failed,
        None => failed.with_retry_after(Duration::from_secs(1)),
    }
}
