//! Counters.

use std::rc::Rc;
use std::thread;

use nivid::ErrorKind::{
    Closed, DefinitionMismatch, Exhausted, InvalidInput, NodeInUse, StoreUnavailable,
    StoreWentBack, VolatileStore,
};
use nivid::{Counter, CounterBuilder, Id, MemoryStore, Result};

use crate::support::logs::assert_logged;
use crate::support::store::{Connection, TestStore};
use crate::support::world::{Process, World};
use crate::support::{assert_rising, assert_unique, ms, refused};

fn users() -> CounterBuilder {
    Counter::builder("users")
}

fn first(settings: CounterBuilder, store: &MemoryStore, count: usize) -> Vec<u64> {
    let counter = settings.open(store.clone()).unwrap();
    let values = (0..count)
        .map(|_| counter.next_id().unwrap().as_u64())
        .collect();
    counter.close().unwrap();
    values
}

/// A counter in a simulated process. Dropping it is a crash.
struct Running {
    process: Rc<Process>,
    ids: Counter,
}

impl Running {
    fn start(world: &Rc<World>, settings: CounterBuilder) -> Self {
        let process = world.process();
        let opening = process.driver.open_counter(settings, process.store.clone());
        let ids = world.run(opening).unwrap();
        Self { process, ids }
    }

    fn next(&self) -> Result<u64> {
        self.process
            .world
            .run(self.ids.next_async())
            .map(Id::as_u64)
    }

    fn until_refused(&self) -> Vec<u64> {
        std::iter::from_fn(|| self.next().ok())
            .take(100_000)
            .collect()
    }
}

#[test]
fn clean_runs_one_after_another_leave_no_gap() {
    let store = MemoryStore::new();
    let runs = [1, 3, 5_000, 1].map(|count| first(users(), &store, count));
    assert_eq!(runs.concat(), Vec::from_iter(1..=5_005));
}

#[test]
fn start_step_and_offset_choose_the_values() {
    let values = |settings| first(settings, &MemoryStore::new(), 3);
    assert_eq!(values(users().start(0)), [0, 1, 2]);
    assert_eq!(values(users().step(10)), [1, 11, 21]);
    assert_eq!(values(users().step(2).offset(2)), [2, 4, 6]);
    assert_eq!(
        values(users().start(100).step(3).offset(2)),
        [101, 104, 107]
    );
}

#[test]
fn a_later_start_moves_up_and_never_down() {
    let store = MemoryStore::new();
    assert_eq!(first(users().start(500), &store, 1), [500]);
    assert_eq!(first(users().start(1), &store, 1), [501]);
    assert_eq!(first(users().start(900), &store, 1), [900]);
}

#[test]
fn another_step_is_refused_until_the_definition_is_forgotten() {
    let store = MemoryStore::new();
    let holder = users().open(store.clone()).unwrap();
    refused(
        users().step(2).open(store.clone()),
        DefinitionMismatch,
        &["step = \"1\"", "step = \"2\""],
    );
    let admin = users().admin(store.clone()).unwrap();
    refused(admin.forget_definition(), NodeInUse, &["pid"]);
    holder.close().unwrap();
    admin.forget_definition().unwrap();
    users().step(2).open(store).unwrap();
}

#[test]
fn bad_settings_name_the_value_and_the_range() {
    for (settings, words) in [
        (users().step(0), "step = 0"),
        (
            users().step(2).offset(3),
            "offset = 3 is out of range; use 0 to 2",
        ),
        (users().start(1 << 63), "start = 9223372036854775808"),
        (users().block(0), "block = 0"),
        (
            users().block(11).max_block(10),
            "block = 11 is out of range; use 1 to 10",
        ),
    ] {
        refused(settings.validate(), InvalidInput, &[words]);
    }
}

#[test]
fn the_last_value_is_below_bit_63() {
    let largest = i64::MAX as u64;
    let counter = users().start(largest - 1).open(MemoryStore::new()).unwrap();
    let mut ids = [Id::default(); 3];
    assert_eq!(refused(counter.fill(&mut ids), Exhausted, &[]).filled(), 2);
    assert_eq!(ids[1].as_u64(), largest);
}

#[test]
fn a_thousand_callers_on_blocks_of_ten_and_a_slow_store_all_succeed() {
    let store = TestStore::new(None);
    let counter = users().block(10).open(store.clone()).unwrap();
    store.set(Connection::Slow(ms(200)));
    let mut values: Vec<u64> = thread::scope(|scope| {
        let call = || counter.next_id().unwrap().as_u64();
        let callers: Vec<_> = (0..1_000).map(|_| scope.spawn(call)).collect();
        callers
            .into_iter()
            .map(|caller| caller.join().unwrap())
            .collect()
    });
    values.sort_unstable();
    assert_eq!(values, Vec::from_iter(1..=1_000));
    store.set(Connection::Up);
}

#[test]
fn threads_that_race_over_refills_each_get_rising_values() {
    let counter = users().block(100).open(MemoryStore::new()).unwrap();
    let take = || Vec::from_iter((0..20_000).map(|_| counter.next_id().unwrap()));
    let taken = thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(take))
            .map(|thread| thread.join().unwrap())
    });
    taken.iter().for_each(|ids| assert_rising(ids));
    assert_unique(taken.concat());
    counter.close().unwrap();
    refused(counter.try_next(), Closed, &[]);
}

#[test]
fn a_prefetch_answered_after_the_block_ran_dry_keeps_values_rising() {
    let world = World::new();
    let run = Running::start(&world, users().block(10));
    let rival = Running::start(&world, users().block(10));
    run.process.store.set(Connection::LosesAcknowledgements);
    let mut values = run.until_refused();
    assert_eq!(values.len(), 10);
    refused(run.next(), StoreUnavailable, &[]);
    let theirs = Vec::from_iter((0..30).map(|_| rival.next().unwrap()));
    run.process.store.set(Connection::Up);
    values.extend((0..30).map(|_| run.next().unwrap()));
    assert_rising(&values);
    assert_unique([values, theirs].concat());
}

#[test]
fn with_blocks_of_one_values_rise_across_processes_without_a_gap() {
    let world = World::new();
    let runs = [(); 3].map(|()| Running::start(&world, users().block(1)));
    let values = [0, 0, 1, 2, 1, 0, 2, 2].map(|turn| {
        world.pass(ms(5));
        runs[turn].next().unwrap()
    });
    assert_eq!(values, [1, 2, 3, 4, 5, 6, 7, 8]);
}

#[test]
fn blocks_grow_to_ride_out_ten_minutes_at_the_recent_rate() {
    let world = World::new();
    let run = Running::start(&world, users());
    let one_second = || {
        (0..100).for_each(|_| _ = run.ids.try_next().unwrap());
        world.pass(ms(1_000));
    };
    (0..120).for_each(|_| one_second());
    assert!(run.ids.health().reserved_for.unwrap() >= ms(600_000));
    run.process.store.set(Connection::Refused);
    (0..600).for_each(|_| one_second());
}

#[test]
fn health_forgets_the_rate_of_a_past_burst() {
    let world = World::new();
    let run = Running::start(&world, users());
    (0..500).for_each(|_| _ = run.next().unwrap());
    world.pass(ms(1));
    let at_once = run.ids.health().reserved_for.unwrap();
    world.pass(ms(600_000));
    let health = run.ids.health();
    assert!(
        health
            .reserved_for
            .is_none_or(|later| later > at_once * 100),
        "{health:?}"
    );
    assert_eq!(health.remaining_ids, Some(i64::MAX as u64 - 500));
}

#[test]
fn max_block_bounds_what_a_crash_skips() {
    let world = World::new();
    let run = Running::start(&world, users().max_block(500));
    let last = (0..5_000).map(|_| run.next().unwrap()).max().unwrap();
    world.pass(ms(1));
    drop(run);
    let next = Running::start(&world, users()).next().unwrap();
    assert!((last + 1..=last + 1_000).contains(&next), "{last}, {next}");
}

#[test]
fn after_the_store_goes_back_it_finishes_its_block_and_stops_until_raised() {
    let world = World::new();
    let run = Running::start(&world, users().block(10));
    let backup = world.store.snapshot();
    let mut values = Vec::from_iter((0..50).map(|_| run.next().unwrap()));
    world.store.restore(&backup);
    values.extend(run.until_refused());
    assert!(values.len() <= 70);
    world.pass(ms(60_000));
    refused(run.next(), StoreWentBack, &["nivid raise"]);
    assert_eq!(run.ids.health().store_alarms, 1);
    assert_logged(&["ERROR", "lost writes"]);

    let admin = users().admin(world.store.clone()).unwrap();
    admin.raise(Id::new(*values.last().unwrap())).unwrap();
    world.pass(ms(1_500));
    values.push(run.next().unwrap());
    assert_rising(&values);
}

#[test]
fn raise_outlasts_a_give_back_and_status_shows_it() {
    let store = MemoryStore::new();
    let counter = users().step(10).open(store.clone()).unwrap();
    let admin = users().step(10).admin(store.clone()).unwrap();
    assert_eq!(
        admin.raise(Id::new(70_001)).unwrap()[0].pid,
        std::process::id()
    );
    counter.close().unwrap();
    let status = admin.status().unwrap();
    assert_eq!(
        (status.next, status.holder, status.findings.len()),
        (70_011, None, 0)
    );
    assert_eq!(first(users().step(10), &store, 1), [70_011]);
    refused(admin.raise(Id::new(u64::MAX)), InvalidInput, &["2^63"]);
}

#[test]
fn a_volatile_store_is_refused_unless_allowed() {
    let store = TestStore::new(None).volatile("fsync = off");
    refused(
        users().open(store.clone()),
        VolatileStore,
        &["fsync = off", "allow_volatile_store"],
    );
    let counter = users().allow_volatile_store(true).open(store).unwrap();
    assert_eq!(counter.next_id().unwrap().as_u64(), 1);
}

#[test]
fn a_block_that_a_restored_store_gave_away_again_is_abandoned() {
    // The holder notices the loss before the newcomer starts, or after.
    for before_newcomer in [2, 200] {
        let world = World::new();
        let run = Running::start(&world, users().block(1_000));
        world.store.restore(&[]);
        let mut values = Vec::from_iter((0..before_newcomer).map(|_| run.next().unwrap()));
        world.pass(ms(1));
        let _newcomer = Running::start(&world, users().start(500).block(100));
        world.pass(ms(1_500));
        while let Ok(value) = run.next() {
            values.push(value);
            world.pass(ms(1));
        }
        assert!(values.last() < Some(&500), "{:?}", values.last());
        refused(run.next(), StoreWentBack, &["stop the processes"]);
    }
}

#[test]
fn a_holder_that_forget_overlooked_stops_at_another_definition() {
    let store = MemoryStore::new();
    let overlooked = users().block(1).open(store.clone()).unwrap();
    assert_eq!(overlooked.next_id().unwrap().as_u64(), 1);
    assert_eq!(first(users(), &store, 1), [2]);
    let admin = users().admin(store.clone()).unwrap();
    admin.forget_definition().unwrap();
    assert_eq!(first(users().step(10), &store, 1), [31]);
    refused(overlooked.next_id(), DefinitionMismatch, &["step = \"10\""]);
}
