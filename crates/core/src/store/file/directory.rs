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
use super::origin;
use crate::fork::Unshared;
use crate::store::interface::{MAX_LISTED, MAX_VALUE_BYTES, Swap};
use crate::{Error, ErrorKind, Result};

/// A writer holds a lock for two syncs. One that holds it longer may be stopped, so we move on.
const LONGEST_LOCK_WAIT: Duration = Duration::from_millis(100);
const LOCK_POLL: Duration = Duration::from_millis(1);

/// A clone of the records would be a second store, and a serial's key is a secret.
const GITIGNORE: &str = "/*.record\n/*.draft\n/*+*.lock\n/root.lock\n/copy.lock\n";

#[derive(Debug)]
pub(super) struct Directory(PathBuf);

/// A record as its file has it.
pub(super) struct Found {
    pub(super) value: String,
    /// `None` where the file, or its file system, cannot show that.
    pub(super) is_copy: Option<bool>,
}

impl Directory {
    pub(super) fn open(path: &Path) -> Result<Self> {
        // Absolute, so that a later change of working directory does not move the store.
        let absolute = std::path::absolute(path).map_err(|error| failure("find", path, error))?;
        let resolve = |existing: &Path| {
            let rest = absolute.strip_prefix(existing).ok()?;
            Some((existing.canonicalize().ok()?, rest))
        };
        match absolute.ancestors().find_map(resolve) {
            Some((existing, rest)) if existing.is_dir() => {
                Ok(Self(existing.iter().chain(rest).collect()))
            }
            _ => Err(failure("use", path, io::ErrorKind::NotADirectory.into())),
        }
    }

    pub(super) fn create(&self) -> Result<()> {
        create_durably(&self.0).map_err(|error| failure("create the directory", &self.0, error))?;
        // A file that is there already is the user's, and a copy is noticed without this one.
        let _ = File::create_new(self.0.join(".gitignore"))
            .and_then(|mut file| file.write_all(GITIGNORE.as_bytes()));
        Ok(())
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    fn file(&self, key: &str, suffix: &str) -> PathBuf {
        self.0.join(names::stem(key) + suffix)
    }

    pub(super) fn get(&self, key: &str) -> Result<Option<String>> {
        Ok(self.find(key)?.map(|found| found.value))
    }

    pub(super) fn find(&self, key: &str) -> Result<Option<Found>> {
        let path = self.file(key, RECORD);
        match read_record(&self.0, &path) {
            Ok(found) => Ok(Some(found)),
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
        let stem = names::stem(prefix);
        for entry in entries {
            let name = entry.map_err(unlistable)?.file_name();
            if name.as_encoded_bytes().starts_with(stem.as_bytes())
                && let Some(key) = name.to_str().and_then(names::key_of)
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
        write_synced(&self.0, &draft, new)
            .and_then(|()| fs::rename(&draft, &record))
            .and_then(|()| sync_rename(&self.0, &record))
            .map_err(|error| {
                let _ = fs::remove_file(&draft);
                failure("write", &record, error)
            })?;
        Ok(Swap::Done)
    }

    /// The file is opened afresh each time: a kept descriptor would exclude neither other threads
    /// nor forked children. It is never renamed or deleted.
    fn lock(&self, path: &Path, deadline: Instant) -> io::Result<Option<Held>> {
        // Windows does not lock a file that is open only for appending.
        let mut options = OpenOptions::new();
        let file = match options.create(true).write(true).truncate(false).open(path) {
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

fn read_record(directory: &Path, path: &Path) -> io::Result<Found> {
    let (file, mut bytes) = (File::open(path)?, Vec::with_capacity(512));
    // Too long or not UTF-8: either way the text then fails its checksum.
    let limit = MAX_VALUE_BYTES + origin::MAX_LINE_BYTES;
    (&file).take(limit as u64).read_to_end(&mut bytes)?;
    let mut value = String::from_utf8_lossy(&bytes).into_owned();
    let actual = origin::line(&file.metadata()?, &directory.metadata()?);
    let lines = origin::take_line(&mut value).zip(actual);
    Ok(Found {
        value,
        is_copy: lines.map(|(written, actual)| written != actual),
    })
}

fn write_synced(directory: &Path, path: &Path, text: &str) -> io::Result<()> {
    let mut file = match create_private(directory, path) {
        // Left by a writer that was killed, perhaps another user's.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            fs::remove_file(path).and_then(|()| create_private(directory, path))
        }
        created => created,
    }?;
    let last_line = origin::line(&file.metadata()?, &directory.metadata()?).unwrap_or_default();
    file.write_all([text, &last_line].concat().as_bytes())?;
    file.sync_data()
}

/// Whoever reads a serial's key can foretell its numbers, so a file is only for those who may
/// write in the directory.
#[cfg(unix)]
fn create_private(directory: &Path, path: &Path) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};

    let directory = directory.metadata()?;
    let is_public = directory.mode() & 0o002 != 0;
    let mode = if is_public { 0o666 } else { 0o660 };
    let mut options = OpenOptions::new();
    let file = options.write(true).create_new(true).mode(mode).open(path)?;
    // After `sudo nivid raise`, or a write by another of its group, the owner must still read it.
    let _ = fchown(&file, Some(directory.uid()), Some(directory.gid()))
        .or_else(|_| fchown(&file, None, Some(directory.gid())));
    Ok(file)
}

#[cfg(not(unix))]
fn create_private(_: &Path, path: &Path) -> io::Result<File> {
    File::create_new(path)
}

/// Windows cannot sync a directory, and commits a file's new name when the file is flushed.
fn sync_rename(directory: &Path, file: &Path) -> io::Result<()> {
    match cfg!(unix) {
        true => sync_directory(directory),
        false => OpenOptions::new().write(true).open(file)?.sync_all(),
    }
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
