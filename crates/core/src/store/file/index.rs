//! A file with the keys that commands list, so that they need not go through the whole directory.
//!
//! The invariant: while its first line names the root's present file, it has every such key that has
//! a record. It may have more. A copy, a restore, or a write by a program that keeps no index gives
//! the root another file. The directory is then scanned, until the next write of the root.

use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::io::ErrorKind::NotFound;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::disk::{sync_rename, write_synced};
use super::names::{self, DRAFT};
use super::origin::MAX_LINE_BYTES;
use crate::store::indexing::{INDEXED_PREFIXES, indexed_prefix};

const NAME: &str = "keys.index";

pub(super) struct Index<'a> {
    directory: &'a Path,
}

impl<'a> Index<'a> {
    pub(super) fn of(directory: &'a Path) -> Self {
        Self { directory }
    }

    pub(super) fn path(&self) -> PathBuf {
        self.directory.join(NAME)
    }

    /// The keys with `prefix`, if this is the index of the root whose file has `root_origin`.
    pub(super) fn keys(&self, root_origin: &str, prefix: &str) -> Option<BTreeSet<String>> {
        let text = fs::read_to_string(self.path()).ok()?;
        let lines = text.strip_prefix(&heading(root_origin))?.lines();
        Some(
            lines
                .filter(|key| key.starts_with(prefix))
                .map(str::to_owned)
                .collect(),
        )
    }

    /// For a new record, call it after the lock file is made and before the record is. An index
    /// that is being made then either finds the lock file, or is the one that is added to.
    pub(super) fn add(&self, key: &str) -> io::Result<()> {
        if indexed_prefix(key).is_none() {
            return Ok(());
        }
        match self.append_if_missing(key) {
            Err(error) if error.kind() == NotFound => Ok(()),
            // One that lacks the key must not stay.
            Err(_) => fs::remove_file(self.path())
                .and_then(|()| sync_rename(self.directory, &self.path())),
            Ok(()) => Ok(()),
        }
    }

    fn append_if_missing(&self, key: &str) -> io::Result<()> {
        let mut file = OpenOptions::new()
            .read(true)
            .append(true)
            .open(self.path())?;
        // The first line feed ends a line that a crash may have cut short.
        let (line, mut text) = (format!("\n{key}\n"), String::new());
        file.read_to_string(&mut text)?;
        if !text.contains(&line) {
            file.write_all(line.as_bytes())?;
        }
        file.sync_data()
    }

    /// Makes it the index of a root that was just written, whose lock the caller still holds. It is
    /// made anew, unless it was that of the root `before`.
    pub(super) fn follow_root(&self, before: Option<&str>, root_origin: &str) -> io::Result<()> {
        let open = || OpenOptions::new().read(true).write(true).open(self.path());
        let sound = before.and_then(|before| {
            let (mut file, mut first) = (open().ok()?, [0; MAX_LINE_BYTES]);
            file.read_exact(&mut first).ok()?;
            (first == heading(before).as_bytes()).then_some(file)
        });
        let mut file = sound.map_or_else(|| self.remake().and_then(|()| open()), Ok)?;
        // If a crash loses this, the index is only not used.
        file.rewind()?;
        file.write_all(heading(root_origin).as_bytes())
    }

    fn remake(&self) -> io::Result<()> {
        let (draft, path) = (self.directory.join(NAME.to_owned() + DRAFT), self.path());
        write_synced(self.directory, &draft, &heading(""))?;
        fs::rename(&draft, &path)?;
        sync_rename(self.directory, &path)?;
        let keys = names::scan(self.directory, &INDEXED_PREFIXES)?;
        let lines: String = keys.iter().flat_map(|key| ["\n", key, "\n"]).collect();
        let mut file = OpenOptions::new().append(true).open(path)?;
        file.write_all(lines.as_bytes())?;
        file.sync_data()
    }
}

/// Always of one length, so that it can be overwritten while keys are being added.
fn heading(root_origin: &str) -> String {
    format!("{:1$}\n", root_origin.trim(), MAX_LINE_BYTES - 1)
}
