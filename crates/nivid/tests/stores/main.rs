//! The stores of the library.

#[path = "../support/mod.rs"]
mod support;

mod copies;
mod damage;
#[cfg(unix)]
mod disk;
#[cfg(target_os = "linux")]
mod index;
mod slow;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use nivid::admin::init;
use nivid::testing::check_store;
use nivid::{FileStore, Id, MemoryStore, Node, Result, Snowflake, SnowflakeBuilder};

#[test]
fn the_memory_store_conforms() {
    let store = MemoryStore::new();
    check_store(|| store.clone());
}

#[test]
fn the_file_store_conforms() {
    let directory = tempfile::tempdir().unwrap();
    check_store(|| FileStore::open(directory.path()).unwrap());
}

fn pinned() -> SnowflakeBuilder {
    Snowflake::builder("orders").node(Node::Pinned(7))
}

/// Opens the store and the generator, takes one ID and closes.
fn run_once(settings: SnowflakeBuilder, directory: &Path) -> Result<Id> {
    let ids = settings.open(FileStore::open(directory)?)?;
    let id = ids.next_id()?;
    ids.close().map(|()| id)
}

/// The files with this extension, and what they hold.
fn files(directory: &Path, extension: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

#[cfg(unix)]
#[test]
fn a_new_directory_is_closed_to_other_users() {
    use std::os::unix::fs::MetadataExt;

    let parent = tempfile::tempdir().unwrap();
    let directory = parent.path().join("new/store");
    init(FileStore::open(&directory).unwrap()).unwrap();
    assert_eq!(directory.metadata().unwrap().mode() & 0o707, 0o700);
}

#[cfg(target_os = "linux")]
#[test]
fn a_directory_in_memory_is_volatile() {
    let directory = tempfile::tempdir_in("/dev/shm").unwrap();
    let store = FileStore::open(directory.path()).unwrap();
    init(store.clone()).unwrap();
    let opened = nivid::Counter::builder("users").open(store);
    support::refused(opened, nivid::ErrorKind::VolatileStore, &["tmpfs"]);
    run_once(pinned(), directory.path()).unwrap();
}

#[test]
fn the_memory_store_has_pages() {
    nivid::testing::check_pages(MemoryStore::new(), 2_100);
}

#[test]
#[ignore = "syncs 8,300 files; run scripts/test"]
fn the_file_store_has_pages_and_leaves_no_file_of_a_deleted_record() {
    let directory = tempfile::tempdir().unwrap();
    nivid::testing::check_pages(FileStore::open(directory.path()).unwrap(), 8_300);
    if cfg!(unix) {
        assert_eq!(directory.path().read_dir().unwrap().count(), 4);
    }
}
