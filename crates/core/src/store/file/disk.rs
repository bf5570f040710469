//! Reads and writes single files, so that they are private and outlast a power cut.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;

use super::origin;
use crate::store::interface::MAX_VALUE_BYTES;

/// A record as its file has it.
pub(super) struct Found {
    pub(super) value: String,
    /// `None` where the file, or its file system, cannot show that.
    pub(super) is_copy: Option<bool>,
    /// Tells this file from every other, unless it may be a copy.
    pub(super) origin: Option<String>,
}

pub(super) fn read_record(directory: &Path, path: &Path) -> io::Result<Found> {
    let (file, mut bytes) = (File::open(path)?, Vec::with_capacity(512));
    // Too long or not UTF-8: either way the text then fails its checksum.
    let limit = MAX_VALUE_BYTES + origin::MAX_LINE_BYTES;
    (&file).take(limit as u64).read_to_end(&mut bytes)?;
    let mut value = String::from_utf8_lossy(&bytes).into_owned();
    let actual = origin::line(&file.metadata()?, &directory.metadata()?);
    let lines = origin::take_line(&mut value).zip(actual);
    Ok(Found {
        value,
        is_copy: lines.as_ref().map(|(written, actual)| written != actual),
        origin: lines.and_then(|(written, actual)| (written == actual).then_some(actual)),
    })
}

pub(super) fn write_synced(directory: &Path, path: &Path, text: &str) -> io::Result<()> {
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
pub(super) fn sync_rename(directory: &Path, file: &Path) -> io::Result<()> {
    match cfg!(unix) {
        true => sync_directory(directory),
        false => OpenOptions::new().write(true).open(file)?.sync_all(),
    }
}

#[cfg(unix)]
pub(super) fn is_deleted(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) == 0)
}

#[cfg(not(unix))]
pub(super) fn is_deleted(_: &File) -> io::Result<bool> {
    Ok(false)
}

pub(super) fn sync_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(path)?.sync_all()?;
    }
    Ok(())
}

/// Creates `path` and its missing parents, so that a power cut cannot take them away again.
pub(super) fn create_durably(path: &Path) -> io::Result<()> {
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
