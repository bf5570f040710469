//! The file store's blocking calls.
//!
//! A record is replaced by renaming a synced draft over it, so a reader needs no lock and a crash
//! at any point leaves the old value or the new one.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::disk::{
    Found, create_durably, is_deleted, read_record, sync_directory, sync_rename, write_synced,
};
use super::index::Index;
use super::names::{self, DRAFT, LOCK, RECORD};
use crate::fork::Unshared;
use crate::store::indexing::{admits_first_release, indexed_prefix};
use crate::store::interface::{MAX_LISTED, Page, ROOT_KEY, Swap};
use crate::{Error, ErrorKind, Result};

/// A writer holds a lock for two syncs. One that holds it longer may be stopped, so we move on.
const LONGEST_LOCK_WAIT: Duration = Duration::from_millis(100);
const LOCK_POLL: Duration = Duration::from_millis(1);
/// Each page goes through the whole directory, so pages are large.
const PAGE_FILES: usize = 8192;

/// A clone of the records would be a second store, and a serial's key is a secret.
const GITIGNORE: &str = "/*.record\n/*.draft\n/*+*.lock\n/root.lock\n/copy.lock\n/keys.index\n";

#[derive(Debug)]
pub(super) struct Directory(PathBuf);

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
            Ok(found) => {
                // A file that was put here by hand must be listed too, so that `recover` finds it.
                if found.origin.is_none() {
                    let _ = self.index().add(key);
                }
                Ok(Some(found))
            }
            Err(error) if error.kind() == NotFound => Ok(None),
            Err(error) => Err(failure("read", &path, error)),
        }
    }

    pub(super) fn list(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let unlistable = |error| failure("list", &self.0, error);
        let keys = self.keys(prefix).map_err(unlistable)?;
        if keys.len() > MAX_LISTED {
            let too_many = format!("more than {MAX_LISTED} records start with {prefix}");
            return Err(unlistable(io::Error::other(too_many)));
        }
        self.read_each(keys)
    }

    pub(super) fn page(&self, prefix: &str, after: Option<&str>) -> Result<Page> {
        let keys = names::first_keys(&self.0, prefix, after, PAGE_FILES)
            .map_err(|error| failure("list", &self.0, error))?;
        Ok(Page {
            next: keys.last().filter(|_| keys.len() == PAGE_FILES).cloned(),
            records: self.read_each(keys)?,
        })
    }

    fn read_each(&self, keys: BTreeSet<String>) -> Result<Vec<(String, String)>> {
        let mut records = Vec::new();
        for key in keys {
            let path = self.file(&key, RECORD);
            match read_record(&self.0, &path) {
                Ok(found) => records.push((key, found.value)),
                Err(error) if error.kind() == NotFound => {}
                Err(error) => return Err(failure("read", &path, error)),
            }
        }
        Ok(records)
    }

    /// Some may have no record.
    fn keys(&self, prefix: &str) -> io::Result<BTreeSet<String>> {
        let origin = indexed_prefix(prefix).and_then(|_| self.root_origin());
        match origin.and_then(|origin| self.index().keys(&origin, prefix)) {
            Some(keys) => Ok(keys),
            None => names::scan(&self.0, &[prefix]),
        }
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
        let found = self.find(key)?;
        if found.as_ref().map(|found| found.value.as_str()) != expected {
            return Ok(Swap::Conflict);
        }
        if found.is_none() {
            let added = self.index().add(key);
            added.map_err(|error| failure("write", &self.index().path(), error))?;
            if self.outdate_copies_of_index(key, deadline)? == Swap::Busy {
                return Ok(Swap::Busy);
            }
        }
        let (draft, record) = (self.file(key, DRAFT), self.file(key, RECORD));
        write_synced(&self.0, &draft, new)
            .and_then(|()| fs::rename(&draft, &record))
            .and_then(|()| sync_rename(&self.0, &record))
            .map_err(|error| {
                let _ = fs::remove_file(&draft);
                failure("write", &record, error)
            })?;
        if key == ROOT_KEY
            && let Some(origin) = self.root_origin()
        {
            let before = found.filter(|found| !admits_first_release(&found.value));
            // If this fails, the index is not that of the new root, and so is not used.
            let _ = (self.index()).follow_root(before.and_then(|it| it.origin).as_deref(), &origin);
        }
        Ok(Swap::Done)
    }

    pub(super) fn delete(&self, key: &str, expected: &str, deadline: Instant) -> Result<Swap> {
        let is_expected = || Ok::<_, Error>(self.get(key)?.as_deref() == Some(expected));
        // Locking would leave a lock file for a key that has no record.
        if !is_expected()? {
            return Ok(Swap::Conflict);
        }
        let (lock_path, record) = (self.file(key, LOCK), self.file(key, RECORD));
        let held = self.lock(&lock_path, deadline);
        let Some(_held) = held.map_err(|error| failure("lock", &lock_path, error))? else {
            return Ok(Swap::Busy);
        };
        if !is_expected()? {
            return Ok(Swap::Conflict);
        }
        fs::remove_file(&record)
            .and_then(|()| sync_directory(&self.0))
            .map_err(|error| failure("delete", &record, error))?;
        // Only where `is_deleted` can tell a writer that was waiting for this file.
        if cfg!(unix) {
            let _ = fs::remove_file(&lock_path);
        }
        Ok(Swap::Done)
    }

    /// Gives the root another file, so that an index from before `key` was added is never used
    /// again. A restore may put that index back, and leave the record. Whoever makes a definition
    /// writes the root anyway.
    fn outdate_copies_of_index(&self, key: &str, deadline: Instant) -> Result<Swap> {
        if indexed_prefix(key).is_none_or(|prefix| prefix == "definition/") {
            return Ok(Swap::Done);
        }
        // A root that is a copy must stay one, and has no index.
        match self.find(ROOT_KEY)?.filter(|root| root.origin.is_some()) {
            Some(root) => self.swap(ROOT_KEY, Some(&root.value), &root.value, deadline),
            None => Ok(Swap::Done),
        }
    }

    fn index(&self) -> Index<'_> {
        Index::of(&self.0)
    }

    fn root_origin(&self) -> Option<String> {
        self.find(ROOT_KEY).ok()??.origin
    }

    /// The file is opened afresh each time: a kept descriptor would exclude neither other threads
    /// nor forked children. It is never renamed, and only its holder deletes it.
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
                // Another writer may already hold a new file of that name.
                Ok(()) if is_deleted(&file)? => return Ok(None),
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
