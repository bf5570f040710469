//! Counts for each key that processes share, each with room for two of the five keys.

use nivid::FileStore;
use nivid::admin::init;

use crate::subject;
use crate::support::assert_unique;
use crate::support::child::{fork, isolated};
use crate::worker::Worker;

#[test]
fn a_forked_child_uses_no_block_of_its_parents_keys_and_gives_none_back() {
    isolated(|directory| {
        init(FileStore::open(directory).unwrap()).unwrap();
        let ids = subject::open("keyed", FileStore::open(directory).unwrap()).unwrap();
        let mut own = ids.take(10).unwrap();
        let child = fork(|| {
            let issued = ids.take(200).unwrap();
            ids.close().unwrap();
            issued
        });
        own.extend(ids.take(200).unwrap());
        let theirs = child.join();
        own.extend(ids.take(200).unwrap());
        assert_eq!(theirs.len(), 200);
        assert_unique([own, theirs].concat());
    });
}

#[test]
fn processes_that_are_killed_amid_evictions_repeat_nothing() {
    let directory = tempfile::tempdir().unwrap();
    init(FileStore::open(directory.path()).unwrap()).unwrap();
    let mut issued = Vec::new();
    for _ in 0..3 {
        let mut workers = [(); 3].map(|()| Worker::start(directory.path()));
        workers.iter_mut().for_each(|it| it.send("churn keyed"));
        for worker in workers {
            issued.extend(worker.reply().unwrap());
            issued.extend(worker.kill());
        }
    }
    assert!(issued.len() >= 9_000);
    assert_unique(issued);
}
