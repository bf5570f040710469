//! Counters.

use std::rc::Rc;
use std::thread;

use nivid::ErrorKind::{
    Closed, DefinitionMismatch, Exhausted, InvalidInput, NodeInUse, StoreUnavailable, VolatileStore,
};
use nivid::{Counter, CounterBuilder, Id, MemoryStore, Result};

use crate::support::store::{Connection, TestStore};
use crate::support::world::{Process, World};
use crate::support::{assert_rising, assert_unique, ms, refused};

pub(crate) fn users() -> CounterBuilder {
    Counter::builder("users")
}

/// It has a block in hand from its opening.
pub(crate) fn stocked() -> CounterBuilder {
    users().block(1_000)
}

fn first(settings: CounterBuilder, store: &TestStore, count: usize) -> Vec<u64> {
    let counter = settings.open(store.clone()).unwrap();
    let values = (0..count)
        .map(|_| counter.next_id().unwrap().as_u64())
        .collect();
    counter.close().unwrap();
    values
}

/// A counter in a simulated process. Dropping it is a crash.
pub(crate) struct Running {
    pub(crate) process: Rc<Process>,
    pub(crate) ids: Counter,
}

impl Running {
    pub(crate) fn open(process: Rc<Process>, settings: CounterBuilder) -> Result<Self> {
        let opening = process.driver.open_counter(settings, process.store.clone());
        let ids = process.world.run(opening)?;
        Ok(Self { process, ids })
    }

    pub(crate) fn start(world: &Rc<World>, settings: CounterBuilder) -> Self {
        Self::open(world.process(), settings).unwrap()
    }

    pub(crate) fn next(&self) -> Result<u64> {
        self.process
            .world
            .run(self.ids.next_async())
            .map(Id::as_u64)
    }

    pub(crate) fn take(&self, count: usize) -> Vec<u64> {
        (0..count).map(|_| self.next().unwrap()).collect()
    }

    pub(crate) fn until_refused(&self) -> Vec<u64> {
        std::iter::from_fn(|| self.next().ok())
            .take(100_000)
            .collect()
    }

    pub(crate) fn close(self) {
        self.process.world.run(self.ids.close_async()).unwrap();
    }
}

impl std::fmt::Debug for Running {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.ids.health().fmt(f)
    }
}

/// Raises `users` from a process of its own, and returns the hosts that did not answer.
pub(crate) fn raise(world: &Rc<World>, above: u64, gone: &str) -> Vec<String> {
    let operator = world.process();
    let admin = users().admin(world.store.clone()).unwrap().gone(gone);
    let admin = operator.driver.counter_admin(admin);
    let silent = world.run(admin.raise_async(Id::new(above))).unwrap();
    silent.into_iter().map(|holder| holder.host).collect()
}

#[test]
fn clean_runs_one_after_another_leave_no_gap() {
    let store = TestStore::new();
    let runs = [1, 3, 5_000, 1].map(|count| first(users(), &store, count));
    assert_eq!(runs.concat(), Vec::from_iter(1..=5_005));
}

#[test]
fn start_step_and_offset_choose_the_values() {
    let values = |settings| first(settings, &TestStore::new(), 3);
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
    let store = TestStore::new();
    assert_eq!(first(users().start(500), &store, 1), [500]);
    assert_eq!(first(users().start(1), &store, 1), [501]);
    assert_eq!(first(users().start(900), &store, 1), [900]);
}

#[test]
fn another_step_is_refused_until_the_definition_is_forgotten() {
    let store = TestStore::new();
    let holder = users().open(store.clone()).unwrap();
    refused(
        users().step(2).open(store.clone()),
        DefinitionMismatch,
        &["step = \"1\"", "step = \"2\""],
    );
    let admin = users().admin(store.clone()).unwrap();
    refused(
        admin.forget_definition(),
        NodeInUse,
        &[&std::process::id().to_string()],
    );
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
    let counter = users().start(largest - 1).open(TestStore::new()).unwrap();
    let mut ids = [Id::default(); 3];
    assert_eq!(refused(counter.fill(&mut ids), Exhausted, &[]).filled(), 2);
    assert_eq!(ids[1].as_u64(), largest);
}

#[test]
fn a_thousand_callers_on_blocks_of_ten_and_a_slow_store_all_succeed() {
    let store = TestStore::new();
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
    let counter = users().block(100).open(TestStore::new()).unwrap();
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
    for _ in 0..60 {
        run.take(100);
        world.pass(ms(1_000));
    }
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
fn raise_reaches_every_holder_of_a_block_and_names_those_that_it_cannot() {
    let world = World::new();
    let start = |host| Running::open(world.process_on(host), stocked()).unwrap();
    let [first, cut_off, dead, _latest] = ["first", "cut-off", "dead", "latest"].map(start);
    cut_off.process.store.set(Connection::Silent);
    drop(dead);
    let mut silent = raise(&world, 50_000, "nobody");
    silent.sort();
    assert_eq!(silent, ["cut-off", "dead"]);
    assert!(first.next().unwrap() > 50_000);
    assert!(cut_off.next().unwrap() < 50_000);

    cut_off.process.store.set(Connection::Up);
    assert_eq!(raise(&world, 50_000, "dead:4242"), [""; 0]);
    assert!(cut_off.next().unwrap() > 50_000);
    assert_eq!(
        raise(&world, 90_000, "nobody"),
        [""; 0],
        "the dead one is struck off"
    );
}

#[test]
fn a_huge_jump_needs_force_and_is_undone_until_a_block_is_claimed() {
    let (store, snowflake) = (TestStore::new(), Id::new(2_104_136_012_447_961_521));
    let admin = users().admin(store.clone()).unwrap();
    let idle = users().block(1).open(store.clone()).unwrap();
    admin.raise(Id::new(500)).unwrap();
    refused(admin.raise(snowflake), InvalidInput, &["501", "`force`"]);
    let admin = admin.force(true);
    admin.raise(snowflake).unwrap();
    admin.forget_floor().unwrap();
    assert_eq!(idle.next_id().unwrap().as_u64(), 501);
    refused(admin.forget_floor(), InvalidInput, &["never goes down"]);
}

#[test]
fn raise_outlasts_a_give_back_and_status_shows_it() {
    let store = TestStore::new();
    let counter = stocked().step(10).open(store.clone()).unwrap();
    let admin = users().step(10).admin(store.clone()).unwrap();
    assert_eq!(admin.raise(Id::new(70_001)).unwrap(), []);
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
    let store = TestStore::new().volatile("fsync = off");
    refused(
        users().open(store.clone()),
        VolatileStore,
        &["fsync = off", "allow_volatile_store"],
    );
    let counter = users().allow_volatile_store(true).open(store).unwrap();
    assert_eq!(counter.next_id().unwrap().as_u64(), 1);

    refused(users().open(MemoryStore::new()), VolatileStore, &["memory"]);
    users()
        .allow_volatile_store(true)
        .open(MemoryStore::new())
        .unwrap();
}

#[test]
fn forget_sees_every_holder_and_the_next_step_goes_on_above_the_values_issued() {
    let store = TestStore::new();
    let earlier = users().step(2).block(1).open(store.clone()).unwrap();
    assert_eq!(earlier.next_id().unwrap().as_u64(), 1);
    assert_eq!(first(users().step(2), &store, 500).pop(), Some(1_001));
    let admin = users().admin(store.clone()).unwrap();
    refused(admin.forget_definition(), NodeInUse, &["`gone`"]);
    earlier.close().unwrap();
    admin.forget_definition().unwrap();
    assert_eq!(first(users(), &store, 1), [1_002]);
}
