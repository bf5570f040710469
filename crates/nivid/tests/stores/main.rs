//! The stores of the library.

use nivid::testing::check_store;
use nivid::{FileStore, MemoryStore};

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
