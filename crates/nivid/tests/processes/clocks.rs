//! Processes whose wall clock or time zone is not the last one's.

use crate::subject::KINDS;
use crate::support::{assert_rising, assert_unique, eventually, real_now_ms};
use crate::worker::Worker;
use crate::{decode, node_of};
use nivid_testbed::FakeClock;

/// One ID, checked to carry the worker's time, which shows that the fake clock is in force.
#[track_caller]
fn id_at_offset(worker: &mut Worker, seconds: i64) -> String {
    let (before, id, after) = (real_now_ms(), worker.take(1).remove(0), real_now_ms());
    let real_ms = decode(&id).unix_ms() - seconds * 1_000;
    assert!(
        (before..=after).contains(&real_ms),
        "{real_ms} is not in {before}..={after}"
    );
    id
}

#[test]
#[ignore = "needs libfaketime; run scripts/test"]
fn a_restart_in_the_past_takes_another_node_id() {
    let (store, clock) = (tempfile::tempdir().unwrap(), FakeClock::new("+0"));
    let run = |seconds| {
        clock.set_offset(seconds);
        let mut worker = Worker::on_clock(&clock, store.path()).opened("snowflake lease=60000");
        node_of(&id_at_offset(&mut worker, seconds))
    };
    assert_unique([0, -5, -3_600].map(run));
}

#[test]
#[ignore = "needs libfaketime; run scripts/test"]
fn a_pinned_restart_five_seconds_in_the_past_waits_and_goes_on_above() {
    let (store, clock) = (tempfile::tempdir().unwrap(), FakeClock::new("+0"));
    let run = |seconds| {
        clock.set_offset(seconds);
        Worker::on_clock(&clock, store.path())
            .opened("snowflake node=7 lease=200")
            .take(20_000)
    };
    assert_rising(&[0, -5].map(run).concat());
}

#[test]
#[ignore = "needs libfaketime; run scripts/test"]
fn a_pinned_restart_an_hour_in_the_past_is_refused_without_waiting() {
    let (store, clock) = (tempfile::tempdir().unwrap(), FakeClock::new("+0"));
    // The time-out is longer than the test's patience.
    let settings = "snowflake node=7 timeout=600000";
    Worker::on_clock(&clock, store.path())
        .opened(settings)
        .kill();
    clock.set_offset(-3_600);
    Worker::on_clock(&clock, store.path()).refuses(
        &format!("open {settings}"),
        &["clock-behind", "node 7", "until"],
    );
}

#[test]
#[ignore = "needs libfaketime; run scripts/test"]
fn a_small_step_back_while_running_keeps_the_order() {
    for kind in KINDS {
        let (store, clock) = (tempfile::tempdir().unwrap(), FakeClock::new("+0"));
        let mut worker = Worker::on_clock(&clock, store.path()).opened(kind);
        let after_step = |seconds| {
            clock.set_offset(seconds);
            worker.take(20_000)
        };
        assert_rising(&[0, -5, 0, -2].map(after_step).concat());
    }
}

#[test]
#[ignore = "needs libfaketime; run scripts/test"]
fn a_large_step_back_while_running_moves_an_automatic_node_and_stops_a_pinned_one() {
    let (store, clock) = (tempfile::tempdir().unwrap(), FakeClock::new("+0"));
    let mut pinned = Worker::on_clock(&clock, store.path()).opened("snowflake node=7");
    let mut automatic = Worker::on_clock(&clock, store.path()).opened("snowflake");
    let (last, node) = (
        id_at_offset(&mut pinned, 0),
        node_of(&id_at_offset(&mut automatic, 0)),
    );

    clock.set_offset(-3_600);
    // A tick that is under way may be finished first.
    eventually("the step is seen", || pinned.ask("take 1").is_err());
    pinned.refuses("take 1", &["clock-behind"]);
    eventually("the node ID changes", || {
        node_of(&automatic.take(1)[0]) != node
    });
    id_at_offset(&mut automatic, -3_600);

    clock.set_offset(0);
    assert!(pinned.take(1)[0] > last);
}

#[test]
fn an_epoch_written_as_a_date_is_the_same_in_every_time_zone() {
    let store = tempfile::tempdir().unwrap();
    let layout = nivid::Layout::default()
        .with_epoch(1_577_836_800_000)
        .unwrap();
    for zone in ["UTC", "Asia/Shanghai", "CST-8", "America/Los_Angeles"] {
        let worker = Worker::start_with(store.path(), |command| {
            command.env("TZ", zone);
        });
        let mut worker = worker.opened("snowflake epoch=2020-01-01");
        let (before, id, after) = (real_now_ms(), worker.take(1).remove(0), real_now_ms());
        let time = layout.decode(id.parse().unwrap()).unwrap().unix_ms();
        assert!((before..=after).contains(&time), "TZ={zone}");
    }
}
