//! The kinds that need no store, across threads, forks and changes of the real clock.

use std::thread;

use nivid::{StandardId, StandardKind};

use crate::support::child::{fork, isolated};
use crate::support::{HOUR_MS, assert_rising, assert_unique, real_now_ms};
use crate::worker::Worker;
use nivid_testbed::FakeClock;

const RISING: [StandardKind; 2] = [StandardKind::Uuid7, StandardKind::Ulid];

pub(crate) fn take(kind: StandardKind, count: usize) -> nivid::Result<Vec<String>> {
    (0..count)
        .map(|_| Ok(kind.next_id()?.to_string()))
        .collect()
}

fn time_of(id: &str) -> Option<i64> {
    id.parse::<StandardId>().unwrap().unix_ms()
}

#[test]
fn threads_share_no_id() {
    for &kind in StandardKind::ALL {
        let threads = [(); 4].map(|()| thread::spawn(move || take(kind, 20_000).unwrap()));
        assert_unique(threads.into_iter().flat_map(|each| each.join().unwrap()));
    }
}

#[test]
fn ids_rise_from_one_thread_to_the_next() {
    for kind in RISING {
        let ids = std::sync::Mutex::new(Vec::new());
        let append = || {
            for _ in 0..10_000 {
                let mut ids = ids.lock().unwrap();
                ids.push(kind.next_id().unwrap().to_string());
            }
        };
        thread::scope(|scope| [(); 4].map(|()| drop(scope.spawn(append))));
        assert_rising(&ids.into_inner().unwrap());
    }
}

#[test]
fn parent_children_and_grandchildren_share_no_random_bits() {
    isolated(|_| {
        for &kind in StandardKind::ALL {
            let before = take(kind, 3).unwrap();
            let draw = || take(kind, 500).unwrap();
            let family = || {
                let grandchild = fork(draw);
                [draw(), grandchild.join()].concat()
            };
            let children = [fork(family), fork(family)];
            let after = [draw(), children.map(|child| child.join()).concat()].concat();
            assert_eq!(after.len(), 2_500);
            if RISING.contains(&kind) {
                assert!(after.iter().all(|id| *id > before[2]));
            }
            // The time could hide a copied generator, so it is left out.
            if kind == StandardKind::ObjectId {
                assert_unique(after.chunks(500).map(|ids| &ids[0][8..18]));
            } else {
                assert_unique(after.iter().map(|id| &id[id.len() - 12..]));
            }
            assert_unique([before, after].concat());
        }
    });
}

#[test]
fn a_fork_while_other_threads_issue_leaves_the_child_no_lock() {
    isolated(|_| {
        let one_of_each = || {
            let kinds = StandardKind::ALL.iter();
            kinds.flat_map(|&kind| take(kind, 1).unwrap()).collect()
        };
        thread::scope(|scope| {
            let forker =
                scope.spawn(|| assert_unique((0..30).flat_map(|_| fork(one_of_each).join())));
            while !forker.is_finished() {
                one_of_each();
            }
        });
    });
}

#[test]
#[ignore = "needs libfaketime; run scripts/test"]
fn a_frozen_clock_and_a_step_back_repeat_nothing() {
    for &kind in StandardKind::ALL {
        let (directory, clock) = (tempfile::tempdir().unwrap(), FakeClock::new("+0"));
        clock.set("2100-01-01 00:00:00");
        let mut worker = Worker::on_clock(&clock, directory.path()).opened(kind.name());
        let mut ids = worker.take(100_000);
        clock.set_offset(-3_600);
        ids.extend(worker.take(20_000));

        if kind.tick().is_some() {
            let frozen = time_of(&ids[0]);
            assert!(frozen > Some(real_now_ms() + HOUR_MS));
            assert_eq!(time_of(&ids[ids.len() - 1]), frozen);
        }
        if RISING.contains(&kind) {
            assert_rising(&ids);
        }
        assert_unique(ids);
    }
}
