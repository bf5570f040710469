//! Listing without a scan of the directory.

use std::time::{Duration, Instant};

use futures_lite::future::block_on;
use nivid::Store;
use nivid::store::Swap;
use tempfile::TempDir;

use crate::*;

struct Site {
    directory: TempDir,
    store: FileStore,
}

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

impl Site {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let store = FileStore::open(directory.path()).unwrap();
        Self { directory, store }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn put(&self, key: &str, value: &str) {
        let old = block_on(self.store.get(key, deadline())).unwrap();
        let swap = (self.store).compare_and_swap(key, old.as_deref(), value, deadline());
        assert_eq!(block_on(swap).unwrap(), Swap::Done);
    }

    fn nodes(&self) -> usize {
        block_on(self.store.list("node/", deadline()))
            .unwrap()
            .len()
    }

    /// Only a scan finds a file that nobody has written through the store, or asked for.
    fn scans(&self) -> bool {
        let before = self.nodes();
        fs::write(self.file("node+probe.record"), "a").unwrap();
        let scans = self.nodes() > before;
        fs::remove_file(self.file("node+probe.record")).unwrap();
        scans
    }
}

#[test]
fn what_commands_list_needs_no_scan() {
    let site = Site::new();
    site.put("node/1", "a");
    assert!(site.scans());
    site.put("root", "1");
    site.put("node/2", "a");
    site.put("root", "2");
    assert_eq!((site.nodes(), site.scans()), (2, false));
}

#[test]
fn an_index_that_is_put_back_or_lost_is_not_used_until_it_is_made_anew() {
    let site = Site::new();
    site.put("root", "1");
    let backup = ["keys.index", "root.record"].map(|it| (it, fs::read(site.file(it)).unwrap()));
    site.put("node/1", "a");
    for restored in [&backup[..1], &backup[..]] {
        site.put("root", "2");
        assert_eq!((site.nodes(), site.scans()), (1, false));
        for (name, bytes) in restored {
            fs::write(site.file(name), bytes).unwrap();
        }
        assert_eq!((site.nodes(), site.scans()), (1, true));
    }
    fs::remove_file(site.file("keys.index")).unwrap();
    site.put("node/2", "a");
    assert_eq!((site.nodes(), site.scans()), (2, true));
}

#[test]
fn a_record_that_outlasts_a_restore_is_listed() {
    let site = Site::new();
    site.put("root", "1");
    let backup = ["keys.index", "root.record"].map(|it| (it, fs::read(site.file(it)).unwrap()));
    site.put("node/1", "a");
    for (name, bytes) in backup {
        fs::write(site.file(name), bytes).unwrap();
    }
    assert_eq!(site.nodes(), 1);
    site.put("root", "2");
    assert_eq!((site.nodes(), site.scans()), (1, false));
}

#[test]
fn a_record_of_another_writer_is_listed_after_an_upgrade_or_once_it_is_read() {
    let site = Site::new();
    site.put("root", r#"{"upgrading":true}"#);
    fs::write(site.file("node+1.record"), "a").unwrap();
    site.put("root", "2");
    assert_eq!(site.nodes(), 1);
    fs::write(site.file("node+2.record"), "a").unwrap();
    block_on(site.store.get("node/2", deadline())).unwrap();
    assert_eq!((site.nodes(), site.scans()), (2, false));
}

#[test]
fn no_record_is_missed_while_the_index_is_made_anew() {
    let site = Site::new();
    for round in 0..20 {
        let _ = fs::remove_file(site.file("keys.index"));
        std::thread::scope(|scope| {
            scope.spawn(|| site.put("root", &round.to_string()));
            (0..3).for_each(|nth| site.put(&format!("node/{round}/{nth}"), "a"));
        });
        assert_eq!((site.nodes(), site.scans()), (3 * (round + 1), false));
    }
}
