//! A store that may have lost writes: the pause, and each way out of it.

use std::rc::Rc;

use nivid::ErrorKind::{InvalidInput, NodeInUse, NotInitialised, StoreWentBack, WrongStore};
use nivid::admin::{Recovered, inspect};
use nivid::store::History;
use nivid::{Counter, Result};

use crate::counters::{Running, raise, stocked, users};
use crate::support::store::{Connection, Snapshot, TestStore};
use crate::support::world::World;
use crate::support::{assert_rising, assert_unique, ms, real_now_ms, refused};

fn open(world: &Rc<World>) -> Result<Running> {
    Running::open(world.process(), users())
}

fn run_once(world: &Rc<World>, count: usize) -> Vec<u64> {
    let run = open(world).unwrap();
    let values = run.take(count);
    run.close();
    values
}

/// A durable server, and its backup after the values 1 to 10.
fn used_world() -> (Rc<World>, Snapshot) {
    let world = World::new();
    world.store.change_history(|history| {
        history.run = Some("first".to_owned());
        history.survives_restart = Some(true);
    });
    run_once(&world, 10);
    let backup = world.store.snapshot();
    (world, backup)
}

fn skip(world: &Rc<World>, numbers: u64) -> Result<Recovered> {
    world.operate(async |admin| admin.skip_async(numbers).await)
}

fn nothing_lost(world: &Rc<World>) -> Result<Recovered> {
    world.operate(async |admin| admin.nothing_lost_async().await)
}

#[test]
fn each_change_of_server_pauses_unless_it_is_known_to_lose_nothing() {
    let restart = |history: &mut History| history.run = Some("second".to_owned());
    let promote = |history: &mut History| history.primary = Some("standby".to_owned());
    type Change<'a> = &'a dyn Fn(&mut History);
    let cases: [(Change<'_>, Option<&str>); 7] = [
        (&restart, None),
        (&|it| it.survives_restart = None, None),
        (&|it| (promote(it), it.survives_failover = true).1, None),
        (&promote, Some("taken over")),
        (&|it| it.data = "dump".to_owned(), Some("restored")),
        (
            &|it| (restart(it), it.survives_restart = Some(false)).1,
            Some("restarted"),
        ),
        (
            &|it| (restart(it), it.survives_restart = None).1,
            Some("restarted"),
        ),
    ];
    for (change, reason) in cases {
        let (world, _) = used_world();
        world.store.change_history(change);
        let (before, seen) = (
            world.store.snapshot(),
            inspect(world.store.clone(), ms(10_000)),
        );
        assert_eq!(seen.unwrap().pause.is_some(), reason.is_some());
        assert_eq!(world.store.snapshot(), before, "looking writes nothing");
        match reason {
            Some(reason) => drop(refused(
                open(&world),
                StoreWentBack,
                &[reason, "nivid recover"],
            )),
            None => assert_eq!(run_once(&world, 1), [11]),
        }
    }
}

#[test]
fn a_server_that_stopped_syncing_is_not_trusted_when_it_comes_back_syncing() {
    let (world, _) = used_world();
    world
        .store
        .change_history(|it| it.survives_restart = Some(false));
    run_once(&world, 1);
    world
        .store
        .change_history(|it| (it.run, it.survives_restart) = (Some("2".to_owned()), Some(true)));
    refused(open(&world), StoreWentBack, &["restarted"]);
}

#[test]
fn the_suggested_skip_covers_what_was_lost_and_init_ends_no_pause() {
    let (world, backup) = used_world();
    let lost = run_once(&world, 5_000);
    world.store.fail_over(&backup);
    world
        .operate(async |admin| admin.init_async().await)
        .unwrap();
    refused(open(&world), StoreWentBack, &[]);

    let found = world
        .operate(async |admin| admin.recovery_async().await)
        .unwrap();
    assert_eq!(
        (&found.waiting[..], found.is_proven),
        (&["users".to_owned()][..], false)
    );
    let numbers = found.suggested_skip.unwrap();
    assert_eq!(skip(&world, numbers).unwrap().resumed, ["users"]);
    let next = run_once(&world, 1);
    assert_eq!(next, [11 + numbers]);
    assert_rising(&[lost, next].concat());
    assert!(!skip(&world, numbers).unwrap().was_paused);
}

#[test]
fn a_short_runs_block_of_one_does_not_shrink_the_suggested_skip() {
    let (world, _) = used_world();
    run_once(&world, 1);
    let backup = world.store.snapshot();
    let mut highest = 0;
    for _ in 0..1_000 {
        highest = run_once(&world, 150).pop().unwrap();
        world.pass(ms(600_000));
    }
    world.store.fail_over(&backup);
    let found = world.operate(async |admin| admin.recovery_async().await);
    skip(&world, found.unwrap().suggested_skip.unwrap()).unwrap();
    assert!(run_once(&world, 1)[0] > highest);
}

#[test]
fn the_suggested_skip_keeps_up_with_traffic_that_the_last_block_does_not_show() {
    for builder in [users(), users().block(10)] {
        let (world, _) = used_world();
        let run = Running::open(world.process(), builder).unwrap();
        for _ in 0..30 {
            run.take(100);
            world.pass(ms(100));
        }
        let backup = world.store.snapshot();
        run.close();
        world.pass(ms(3_600_000));
        world.store.fail_over(&backup);
        let found = world.operate(async |admin| admin.recovery_async().await);
        let suggested = found.unwrap().suggested_skip.unwrap();
        assert!(suggested > 1_000 * 3_600, "{suggested}");
    }
}

#[test]
fn a_holder_of_nothing_obeys_a_raise_and_a_pause() {
    let (world, backup) = used_world();
    let idle = open(&world).unwrap();
    assert_eq!(raise(&world, 500, "nobody"), [""; 0]);
    assert_eq!(idle.take(1), [501]);
    world.store.fail_over(&backup);
    world.pass(ms(7_000));
    let health = idle.ids.health();
    assert!(!health.can_issue && health.pause.is_some(), "{health:?}");
    refused(idle.next(), StoreWentBack, &["nivid recover"]);
    skip(&world, 0).unwrap();
    world.pass(ms(5_000));
    assert!(idle.ids.health().can_issue);
    assert_eq!(idle.take(1), [502]);
}

#[test]
fn a_skip_counts_from_a_start_that_the_store_never_saw() {
    let (world, backup) = used_world();
    let later = || users().start(1_000_000);
    let lost = Running::start(&world, later()).take(10);
    world.store.fail_over(&backup);
    skip(&world, 5_000).unwrap();
    assert_eq!(
        (lost[0], Running::start(&world, later()).take(1)[0]),
        (1_000_000, 1_005_000)
    );
}

#[test]
fn an_idle_holder_notices_within_seconds_reports_its_blocks_and_finishes_them() {
    for shows_history in [true, false] {
        let (world, backup) = used_world();
        let run = Running::start(&world, users().block(1_000));
        let mut values = run.take(4_500);
        match shows_history {
            true => world.store.fail_over(&backup),
            false => world.store.restore(&backup),
        }
        world.pass(ms(7_000));
        let health = run.ids.health();
        assert!(health.can_issue && health.pause.is_some(), "{health:?}");
        refused(open(&world), StoreWentBack, &[]);
        refused(nothing_lost(&world), StoreWentBack, &["known to be lost"]);

        skip(&world, 0).unwrap();
        let newcomer = run_once(&world, 100);
        world.pass(ms(5_000));
        values.extend(run.take(5_000));
        assert_rising(&values);
        assert_unique([values, newcomer].concat());
    }
}

#[test]
fn a_pause_does_not_end_while_a_process_with_blocks_is_silent() {
    let (world, _) = used_world();
    let forgotten = Running::open(world.process_on("forgotten"), stocked()).unwrap();
    forgotten.process.store.set(Connection::Silent);
    world.store.fail_over(&world.store.snapshot());
    refused(
        nothing_lost(&world),
        NodeInUse,
        &["forgotten:4242", "`gone`"],
    );
    refused(skip(&world, 1), NodeInUse, &["forgotten:4242"]);
    assert_eq!(raise(&world, 5_000, "nobody"), ["forgotten"]);
    refused(open(&world), StoreWentBack, &[]);

    drop(forgotten);
    world
        .operate(async |admin| admin.gone("forgotten").nothing_lost_async().await)
        .unwrap();
    assert_eq!(run_once(&world, 1), [5_001]);
}

#[test]
fn a_late_holder_whose_blocks_a_skip_did_not_cover_drops_them_and_pauses_again() {
    let (world, backup) = used_world();
    let late = Running::start(&world, stocked());
    late.process.paused.set(true);
    world.store.fail_over(&backup);
    skip(&world, 500).unwrap();
    assert_eq!(run_once(&world, 1), [511]);
    late.process.paused.set(false);
    world.pass(ms(3_000));
    refused(late.next(), StoreWentBack, &[]);
    refused(open(&world), StoreWentBack, &["count/users"]);
}

#[test]
fn a_name_without_a_record_stays_refused_until_it_is_raised_or_declared_new() {
    let (world, backup) = used_world();
    let named = |name| Running::open(world.process(), Counter::builder(name));
    named("lost").unwrap().close();
    world.store.fail_over(&backup);
    skip(&world, 10_000).unwrap();
    for name in ["lost", "new", "later"] {
        refused(named(name), StoreWentBack, &["nivid raise", "--new"]);
    }
    let declare = |name| world.operate(async |admin| admin.declare_new_async(name).await);
    refused(declare(Some("users")), InvalidInput, &["not new"]);
    declare(Some("new")).unwrap();
    assert_eq!(named("new").unwrap().take(1), [1]);
    let admin = Counter::builder("lost").admin(world.store.clone()).unwrap();
    admin.raise(700u64.into()).unwrap();
    assert_eq!(named("lost").unwrap().take(1), [701]);
    refused(named("later"), StoreWentBack, &[]);
    declare(None).unwrap();
    named("later").unwrap();
}

#[test]
fn a_count_whose_record_is_deleted_does_not_begin_again() {
    for deleted in ["count/users", "root"] {
        let (world, mut records) = used_world();
        records.retain(|(key, _)| key != deleted);
        world.store.restore(&records);
        let status = users()
            .admin(world.store.clone())
            .unwrap()
            .status()
            .unwrap();
        assert!(
            status.findings.concat().contains("nivid recover"),
            "{status:?}"
        );
        let kind = if deleted == "root" {
            NotInitialised
        } else {
            StoreWentBack
        };
        refused(open(&world), kind, &["nivid recover"]);
        let _ = world.operate(async |admin| admin.init_async().await);
        refused(open(&world), kind, &[]);
        let found = world.operate(async |admin| admin.recovery_async().await);
        skip(&world, found.unwrap().suggested_skip.unwrap()).unwrap();
        assert!(run_once(&world, 1)[0] > 10_000);
    }
}

#[test]
fn undoing_the_raise_that_ended_a_pause_brings_the_pause_back() {
    let (world, backup) = used_world();
    world.store.fail_over(&backup);
    assert_eq!(raise(&world, 5_000, "nobody"), [""; 0]);
    users()
        .admin(world.store.clone())
        .unwrap()
        .forget_floor()
        .unwrap();
    refused(open(&world), StoreWentBack, &["undone"]);
}

#[test]
fn undoing_the_raise_that_bounded_a_lost_name_pauses_the_store() {
    let (world, backup) = used_world();
    let lost = || Counter::builder("lost");
    Running::start(&world, lost()).close();
    world.store.fail_over(&backup);
    skip(&world, 10_000).unwrap();
    let admin = lost().admin(world.store.clone()).unwrap();
    let admin = world.process().driver.counter_admin(admin);
    world.run(admin.raise_async(700u64.into())).unwrap();
    let admin = lost().admin(world.store.clone()).unwrap();
    admin.forget_floor().unwrap();
    refused(Running::open(world.process(), lost()), StoreWentBack, &[]);
}

#[test]
fn a_lost_name_gives_nothing_below_its_raise_wherever_that_is_cut_short() {
    let (world, backup) = used_world();
    let lost = || Counter::builder("lost");
    Running::start(&world, lost()).close();
    world.store.fail_over(&backup);
    skip(&world, 10_000).unwrap();
    let operator = world.process();
    let admin = lost().admin(operator.store.clone()).unwrap();
    let admin = operator.driver.counter_admin(admin);
    // This run ends after its first write.
    operator.store.set(Connection::LosesAcknowledgements);
    world.run(admin.raise_async(700u64.into())).unwrap_err();
    refused(Running::open(world.process(), lost()), StoreWentBack, &[]);
    operator.store.set(Connection::Up);
    world.run(admin.raise_async(700u64.into())).unwrap();
    assert_eq!(Running::start(&world, lost()).take(1), [701]);
}

#[test]
fn a_raise_from_before_the_loss_does_not_end_the_pause() {
    let (world, _) = used_world();
    let try_raise = |above: u64, force| {
        let admin = users().admin(world.store.clone()).unwrap().force(force);
        let operator = world.process();
        world.run(
            operator
                .driver
                .counter_admin(admin)
                .raise_async(above.into()),
        )
    };
    try_raise(500, false).unwrap();
    let backup = world.store.snapshot();
    run_once(&world, 100);
    world.store.fail_over(&backup);
    refused(try_raise(500, false), StoreWentBack, &["out of date"]);
    try_raise(600, false).unwrap();

    run_once(&world, 100);
    run_once(&world, 100);
    world.store.fail_over(&world.store.snapshot());
    refused(try_raise(650, false), StoreWentBack, &["`force`"]);
    refused(open(&world), StoreWentBack, &[]);
    try_raise(650, true).unwrap();
    assert_eq!(run_once(&world, 1), [801]);
}

#[test]
fn a_late_holder_drops_a_block_that_an_earlier_claim_than_the_last_took() {
    let (world, backup) = used_world();
    let late = Running::start(&world, stocked());
    late.process.paused.set(true);
    world.store.fail_over(&backup);
    skip(&world, 0).unwrap();
    let others = [run_once(&world, 5_000), run_once(&world, 10)].concat();
    late.process.paused.set(false);
    world.pass(ms(3_000));
    assert_unique([others, late.take(10)].concat());
}

#[test]
fn a_name_is_not_forgotten_or_redefined_during_a_pause() {
    let (world, _) = used_world();
    let forget = || {
        users()
            .admin(world.store.clone())
            .unwrap()
            .forget_definition()
    };
    forget().unwrap();
    world.store.fail_over(&world.store.snapshot());
    let restepped = || Running::open(world.process(), users().step(7));
    refused(restepped(), StoreWentBack, &["forgotten", "nivid recover"]);
    world.pass(ms(10_000));
    refused(forget(), StoreWentBack, &["nivid recover"]);
    skip(&world, 1_000).unwrap();
    assert!(restepped().unwrap().take(1)[0] > 1_010);
}

#[test]
fn a_broken_counter_does_not_keep_its_process_from_answering_for_another() {
    let world = World::new();
    let process = world.process();
    let run = Running::open(process.clone(), stocked()).unwrap();
    let broken = Running::open(process, Counter::builder("broken").block(1_000)).unwrap();
    let mut records = world.store.snapshot();
    records.push(("floor/count/broken".to_owned(), "rubbish".to_owned()));
    world.store.restore(&records);
    assert_eq!(raise(&world, 5_000, "nobody"), [""; 0]);
    assert_eq!(run.take(1), [5_001]);
    refused(
        broken.next(),
        nivid::ErrorKind::StoreDamaged,
        &["nivid raise"],
    );
}

#[test]
fn an_emptied_store_gets_its_id_back_from_recover_and_not_from_init() {
    let (world, _) = used_world();
    let id = inspect(world.store.clone(), ms(10_000))
        .unwrap()
        .store_id
        .unwrap();
    world.store.restore(&[]);
    let init = world.operate(async |admin| admin.store_id(&id).init_async().await);
    refused(init, WrongStore, &["nivid recover"]);
    assert!(
        world
            .operate(async |admin| admin.recovery_async().await)
            .unwrap()
            .is_empty
    );
    assert_eq!(world.store.snapshot(), []);

    world
        .operate(async |admin| admin.store_id(&id).skip_async(0).await)
        .unwrap();
    refused(open(&world), StoreWentBack, &["no record of users"]);
    raise(&world, 10, "nobody");
    assert_eq!(Running::start(&world, users().store_id(&id)).take(1), [11]);
}

#[test]
fn a_process_does_not_return_to_a_server_that_it_has_left() {
    let (world, _) = used_world();
    let run = Running::start(&world, users().block(10));
    world
        .store
        .change_history(|it| it.primary = Some("old".to_owned()));
    nothing_lost(&world).unwrap();
    let old_server = world.store.snapshot();
    world
        .store
        .change_history(|it| it.primary = Some("new".to_owned()));
    nothing_lost(&world).unwrap();
    world.pass(ms(5_000));
    let mut values = run.take(1_000);
    let new_server = world.store.snapshot();

    world.store.restore(&old_server);
    world
        .store
        .change_history(|it| it.primary = Some("old".to_owned()));
    values.extend(run.until_refused());
    refused(run.next(), StoreWentBack, &["was replaced"]);
    refused(open(&world), StoreWentBack, &["was replaced"]);

    world.store.restore(&new_server);
    world
        .store
        .change_history(|it| it.primary = Some("new".to_owned()));
    world.pass(ms(5_000));
    values.extend(run.take(1_000));
    assert_rising(&values);
}

#[test]
fn a_process_that_is_led_to_an_older_store_of_someone_else_leaves_it_alone() {
    let theirs = TestStore::new().snapshot();
    let world = World::at(real_now_ms() + 60_000);
    let run = Running::start(&world, users().block(10));
    world.store.restore(&theirs);
    world.pass(ms(10_000));
    assert_eq!(run.until_refused().len(), 10);
    refused(run.next(), WrongStore, &["another ID"]);
    assert_eq!(world.store.snapshot(), theirs);
}
