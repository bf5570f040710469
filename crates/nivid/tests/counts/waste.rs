//! A count reserves what is asked for, and more only while traffic lasts.

use std::rc::Rc;

use nivid::ErrorKind::{Exhausted, InvalidInput, StoreUnavailable, WouldBlock};
use nivid::{Batch, Counter, Generator, Serial, SerialBuilder, Template};

use crate::counters::users;
use crate::support::store::Connection;
use crate::support::world::{Process, World};
use crate::support::{HOUR_MS, ms, refused};

/// A day's numbers are plenty, so that the limit of a hundredth plays no part.
fn orders() -> SerialBuilder {
    let template = Template::parse("{date:%Y%m%d}-{seq:12}", Some("UTC")).unwrap();
    Serial::builder("orders", template)
}

#[derive(Clone, Copy)]
enum Kind {
    Counter,
    Serial,
}

/// Runs `test` for each kind, in a new world whose day ends in 16 hours.
fn for_each_kind(test: impl Fn(&Rc<World>, Kind)) {
    for kind in [Kind::Counter, Kind::Serial] {
        test(&World::new(), kind);
    }
}

/// Dropping it is a crash.
struct Running {
    process: Rc<Process>,
    ids: Generator,
}

impl Running {
    fn start(world: &Rc<World>, kind: Kind) -> Self {
        Self::with_block(world, kind, None)
    }

    fn with_block(world: &Rc<World>, kind: Kind, block: Option<u64>) -> Self {
        let process = world.process();
        let (driver, store) = (&process.driver, process.store.clone());
        let ids = match kind {
            Kind::Counter => {
                let settings = block.into_iter().fold(users(), |it, size| it.block(size));
                let counter: Counter = world.run(driver.open_counter(settings, store)).unwrap();
                counter.into()
            }
            Kind::Serial => {
                let settings = block.into_iter().fold(orders(), SerialBuilder::block);
                let serial = world.run(driver.open_serial(settings, store)).unwrap();
                serial.into()
            }
        };
        Self { process, ids }
    }

    fn next(&self) -> u64 {
        let text = self.process.world.run(self.ids.next_text_async()).unwrap();
        text.rsplit('-').next().unwrap().parse().unwrap()
    }

    fn request(&self, count: usize) {
        let mut batch = Batch::default();
        let issuing = self.ids.issue_async(count, &mut batch);
        self.process.world.run(issuing).unwrap();
    }

    fn serve(&self, calls: usize, gap_ms: u64) {
        for _ in 0..calls {
            self.next();
            self.process.world.pass(ms(gap_ms));
        }
    }

    fn held(&self) -> u64 {
        self.process.world.pass(ms(1));
        self.ids.health().unwrap().reserved_ids.unwrap()
    }
}

#[test]
fn a_count_that_is_never_called_reserves_nothing_on_any_day() {
    for_each_kind(|world, kind| {
        let mut run = Running::start(world, kind);
        for _ in 0..2 {
            let successor = Running::start(world, kind);
            world.run(run.ids.close_async()).unwrap();
            run = successor;
        }
        assert_eq!(Running::start(world, kind).next(), 1);
        world.pass(ms(17 * HOUR_MS as u64));
        let health = run.ids.health().unwrap();
        assert!(health.can_issue && health.reserves_on_demand, "{health:?}");
        let expected = match kind {
            Kind::Counter => 2,
            Kind::Serial => 1,
        };
        assert_eq!(Running::start(world, kind).next(), expected);
    });
}

#[test]
fn a_crash_after_a_hundred_numbers_skips_few_even_in_an_old_process() {
    for (quiet_hours, gap_ms, most) in [(0, 0, 40), (0, 10, 50), (8, 0, 40), (0, 100, 120)] {
        for_each_kind(|world, kind| {
            let run = Running::start(world, kind);
            run.serve(quiet_hours, HOUR_MS as u64);
            run.serve(100, gap_ms);
            let held = run.held();
            drop(run);
            let skipped = Running::start(world, kind).next() - 101 - quiet_hours as u64;
            assert_eq!(skipped, held);
            assert!(skipped <= most, "{skipped} with {gap_ms} ms between calls");
        });
    }
}

#[test]
fn one_large_request_is_one_block_and_leaves_nothing_in_hand() {
    for_each_kind(|world, kind| {
        let run = Running::start(world, kind);
        run.request(5_000);
        assert_eq!((run.held(), run.ids.health().unwrap().waits), (0, 1));
        for expected in 5_001..5_004 {
            assert_eq!((run.next(), run.held()), (expected, 0));
        }
        assert_eq!(Running::start(world, kind).next(), 5_004);
    });
}

#[test]
fn calls_that_try_before_they_wait_add_nothing_to_the_block() {
    for_each_kind(|world, kind| {
        let run = Running::start(world, kind);
        (0..1_000).for_each(|_| _ = refused(run.ids.try_next_text(), WouldBlock, &[]));
        assert_eq!((run.next(), run.held()), (1, 0));
        (0..1_000).for_each(|_| _ = refused(run.ids.try_next_text(), WouldBlock, &[]));
        assert_eq!(run.held(), 1);
        run.ids.try_next_text().unwrap();
    });
}

#[test]
fn a_busy_count_holds_ten_minutes_worth_across_midnight() {
    for (gap_ms, warm_up) in [(100, 2_400), (1_000, 240), (30_000, 8)] {
        for_each_kind(|world, kind| {
            let run = Running::start(world, kind);
            let ten_minutes = 600_000 / gap_ms;
            world.pass(ms(16 * HOUR_MS as u64 - 1_200_000));
            run.serve(warm_up, gap_ms);
            let waits = run.ids.health().unwrap().waits;
            for call in 0..3 * ten_minutes {
                run.serve(1, gap_ms);
                let held = run.ids.health().unwrap().reserved_ids.unwrap();
                assert!(
                    held >= ten_minutes * 95 / 100,
                    "{held} at {call}, {gap_ms} ms"
                );
            }
            run.process.store.set(Connection::Refused);
            run.serve(ten_minutes as usize * 95 / 100, gap_ms);
            assert_eq!(run.ids.health().unwrap().waits, waits);
        });
    }
}

#[test]
fn a_burst_is_forgotten_by_midnight() {
    let world = World::new();
    let run = Running::start(&world, Kind::Serial);
    run.serve(100, 0);
    world.pass(ms(17 * HOUR_MS as u64));
    assert_eq!(Running::start(&world, Kind::Serial).next(), 1);
}

#[test]
fn a_counter_flat_out_soon_has_the_largest_blocks() {
    let world = World::new();
    let run = Running::start(&world, Kind::Counter);
    run.serve(1_000_000, 0);
    let waits = run.ids.health().unwrap().waits;
    assert!(waits < 80, "{waits}");
    assert!(run.held() > 100_000);
}

#[test]
fn one_that_holds_nothing_is_ready_only_while_the_store_answers() {
    for fault in [Connection::Refused, Connection::Silent] {
        for_each_kind(|world, kind| {
            let run = Running::start(world, kind);
            let state = || {
                let health = run.ids.health().unwrap();
                assert_eq!(health.reserves_on_demand, health.can_issue);
                assert_eq!(health.reserved_for, Some(ms(0)));
                (health.can_issue, health.trouble.map(|it| it.kind()))
            };
            assert_eq!(state(), (true, None));
            run.process.store.set(fault);
            world.pass(ms(13_000));
            assert_eq!(state(), (false, Some(StoreUnavailable)));
            run.process.store.set(Connection::Up);
            world.pass(ms(13_000));
            assert_eq!(state(), (true, None));
            assert_eq!(Running::start(world, kind).next(), 1);
        });
    }
}

#[test]
fn a_serial_that_nobody_calls_is_ready_again_after_its_clock_steps() {
    let world = World::new();
    let run = Running::start(&world, Kind::Serial);
    run.process.host.step_clock(24 * HOUR_MS);
    run.ids.health();
    world.pass(ms(1));
    assert!(run.ids.health().unwrap().can_issue);
}

#[test]
fn one_that_holds_nothing_knows_what_is_left_and_when_nothing_is() {
    let world = World::new();
    let open = || {
        let process = world.process();
        let settings = Serial::builder("seats", Template::parse("{seq:2}", None).unwrap());
        let seats = world.run(process.driver.open_serial(settings, process.store.clone()));
        let ids = seats.unwrap().into();
        Running { process, ids }
    };
    open().request(90);
    let last = open();
    assert_eq!(last.ids.health().unwrap().remaining_ids, Some(9));
    last.request(9);
    for run in [last, open()] {
        let health = run.ids.health().unwrap();
        let trouble = health.trouble.map(|it| it.kind());
        assert_eq!((health.can_issue, trouble), (false, Some(Exhausted)));
    }
}

#[test]
fn a_set_block_is_in_hand_from_the_opening_and_from_midnight() {
    for_each_kind(|world, kind| {
        let run = Running::with_block(world, kind, Some(50));
        run.ids.try_next_text().unwrap();
        assert_eq!(Running::start(world, kind).next(), 51);
        world.pass(ms(16 * HOUR_MS as u64 - 1_000));
        run.process.store.set(Connection::Refused);
        world.pass(ms(2_000));
        run.ids.try_next_text().unwrap();
    });
}

#[test]
fn a_serial_with_blocks_of_one_counts_across_processes_without_a_gap() {
    let world = World::new();
    let runs = [(); 2].map(|()| Running::with_block(&world, Kind::Serial, Some(1)));
    let numbers = (0..200).map(|turn| runs[turn % 3 % 2].next());
    assert!(numbers.eq(1..=200));
    let too_large = orders().block(1_000_000_000_000).validate();
    refused(too_large, InvalidInput, &["use 1 to 999999999999"]);
    refused(orders().block(0).validate(), InvalidInput, &["block = 0"]);
}
