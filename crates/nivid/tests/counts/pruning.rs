//! Closing a serial's old periods, and deleting their records.

use std::rc::Rc;

use nivid::ErrorKind::{ClockSkew, DefinitionMismatch, InvalidInput, NodeInUse};
use nivid::admin::{Pruned, SerialAdmin};
use nivid::time::parse_time;
use nivid::{Result, Serial, SerialBuilder, Template};

use crate::support::store::TestStore;
use crate::support::world::{Process, World};
use crate::support::{HOUR_MS, ms, refused};

const DAY_MS: i64 = 24 * HOUR_MS;
const DAILY: &str = "{date:%Y%m%d}-{seq:4}";

fn invoices(template: &str) -> SerialBuilder {
    in_zone(template, "UTC")
}

fn in_zone(template: &str, zone: &str) -> SerialBuilder {
    let zone = template.contains("{date").then_some(zone);
    Serial::builder("invoices", Template::parse(template, zone).unwrap())
}

fn world_at(time: &str) -> Rc<World> {
    World::at(parse_time(time, None).unwrap())
}

fn start(
    world: &Rc<World>,
    clock_off_ms: i64,
    settings: SerialBuilder,
) -> Result<(Rc<Process>, Serial)> {
    let process = world.process();
    process.host.step_clock(clock_off_ms);
    let serial = world.run(process.driver.open_serial(settings, process.store.clone()))?;
    Ok((process, serial))
}

/// One number, from a clean run whose clock is `days` off.
fn issue(world: &Rc<World>, days: i64, settings: SerialBuilder) -> Result<String> {
    let (_process, serial) = start(world, days * DAY_MS, settings)?;
    let number = world.run(serial.next_async());
    world.run(serial.close_async())?;
    number
}

fn operate<T>(
    world: &Rc<World>,
    settings: SerialBuilder,
    call: impl AsyncFnOnce(SerialAdmin) -> T,
) -> T {
    let operator = world.process_on("operator");
    let admin = settings.admin(operator.store.clone()).unwrap();
    world.run(call(operator.driver.serial_admin(admin)))
}

fn prune(world: &Rc<World>, settings: SerialBuilder, before: &str) -> Result<Pruned> {
    operate(world, settings, async |admin| {
        admin.prune_async(before).await
    })
}

fn records(store: &TestStore) -> Vec<String> {
    let keys = store.snapshot().into_iter().map(|(key, _)| key);
    keys.filter(|key| key.contains("count/")).collect()
}

fn assert_unpaused(world: &Rc<World>) {
    let recovery = world.operate(async |admin| admin.recovery_async().await);
    assert!(recovery.unwrap().pause.is_none());
}

#[test]
fn a_pruned_period_stays_closed_through_a_raise_a_forget_and_a_copy() {
    let world = world_at("2026-03-10 12:00");
    let old = [-2, -1, 0].map(|days| issue(&world, days, invoices(DAILY)).unwrap());
    let pruned = prune(&world, invoices(DAILY), "2026-03-10").unwrap();
    assert_eq!(pruned.periods, ["2026-03-08", "2026-03-09"]);
    assert_eq!(records(&world.store), ["count/invoices/2026-03-10"]);
    let assert_closed = || refused(issue(&world, -1, invoices(DAILY)), ClockSkew, &["pruned"]);
    assert_closed();

    let template = Template::parse(DAILY, Some("UTC")).unwrap();
    let serials = old.iter().map(|text| template.decode(text));
    operate(&world, invoices(DAILY), async |admin| {
        admin.raise_async(serials).await
    })
    .unwrap();
    assert!(
        records(&world.store)
            .iter()
            .all(|key| key.ends_with("03-10"))
    );
    assert_closed();
    assert_eq!(
        prune(&world, invoices(DAILY), "2026-01-01")
            .unwrap()
            .records,
        0
    );
    assert_closed();

    invoices(DAILY)
        .admin(world.store.clone())
        .unwrap()
        .forget_definition()
        .unwrap();
    // There it is still 9 March, though the moment is past the mark's midnight.
    let western = start(&world, -6 * HOUR_MS, in_zone(DAILY, "Pacific/Honolulu"));
    refused(western.map(drop), ClockSkew, &["pruned"]);
    invoices(DAILY)
        .admin(world.store.clone())
        .unwrap()
        .forget_definition()
        .unwrap();
    assert_eq!(issue(&world, 0, invoices(DAILY)).unwrap(), "20260310-0002");
    assert_unpaused(&world);

    let new = TestStore::empty(None);
    world
        .operate(async |admin| admin.copy_to_async(new.clone()).await)
        .unwrap();
    let process = world.process();
    process.host.step_clock(-DAY_MS);
    refused(
        world.run(process.driver.open_serial(invoices(DAILY), new)),
        ClockSkew,
        &["pruned"],
    );
}

#[test]
fn a_holder_whose_clock_is_behind_drops_its_block_and_pauses_nothing() {
    let world = world_at("2026-03-10 12:00");
    let (process, serial) = start(&world, -3 * DAY_MS, invoices(DAILY).block(100)).unwrap();
    assert_eq!(world.run(serial.next_async()).unwrap(), "20260307-0001");

    process.paused.set(true);
    refused(
        prune(&world, invoices(DAILY), "2026-03-09"),
        NodeInUse,
        &["host:4242"],
    );
    assert_eq!(records(&world.store).len(), 1, "its holder has not heard");
    process.paused.set(false);
    assert_eq!(
        prune(&world, invoices(DAILY), "2026-03-09")
            .unwrap()
            .records,
        1
    );
    refused(
        world.run(serial.next_async()),
        ClockSkew,
        &["correct the clock"],
    );
    world.pass(ms(60_000));

    process.host.step_clock(3 * DAY_MS);
    assert_eq!(world.run(serial.next_async()).unwrap(), "20260310-0001");
    world.run(serial.close_async()).unwrap();
    assert_eq!(records(&world.store), ["count/invoices/2026-03-10"]);
    assert_unpaused(&world);
}

#[test]
fn a_holder_of_keys_whose_clock_is_behind_drops_their_blocks_and_pauses_nothing() {
    let world = world_at("2026-03-10 12:00");
    let settings = || invoices(DAILY).per_key(true).block(100).max_open_keys(2);
    let (process, serial) = start(&world, -3 * DAY_MS, settings()).unwrap();
    let ids = nivid::Generator::from(serial);
    let next = |key| world.run(ids.for_key(key)?.next_text_async());
    for key in ["a", "b", "c"] {
        assert_eq!(next(key).unwrap(), "20260307-0001");
    }
    world.pass(ms(1_000));
    assert_eq!(
        prune(&world, settings(), "2026-03-09").unwrap().records,
        4,
        "with the tally"
    );
    for key in ["a", "c", "new"] {
        refused(next(key), ClockSkew, &["pruned"]);
    }
    world.pass(ms(60_000));

    process.host.step_clock(3 * DAY_MS);
    assert_eq!(next("c").unwrap(), "20260310-0001");
    world.run(ids.close_async()).unwrap();
    assert!(
        world
            .store
            .snapshot()
            .iter()
            .all(|(key, _)| !key.contains("03-07"))
    );
    assert_unpaused(&world);
}

#[test]
fn a_write_that_lands_after_the_delete_reopens_nothing() {
    let world = world_at("2026-03-10 12:00");
    issue(&world, -2, invoices(DAILY)).unwrap();
    let mut late = world.store.snapshot();
    late.retain(|(key, _)| key.starts_with("count/"));
    prune(&world, invoices(DAILY), "2026-03-10").unwrap();
    world
        .store
        .restore(&[world.store.snapshot(), late].concat());
    refused(issue(&world, -2, invoices(DAILY)), ClockSkew, &["pruned"]);
    assert_eq!(
        prune(&world, invoices(DAILY), "2026-03-10")
            .unwrap()
            .records,
        1
    );
    assert_unpaused(&world);
}

#[test]
fn a_running_process_writes_the_mark_back_after_a_restore() {
    let world = world_at("2026-03-10 12:00");
    issue(&world, -2, invoices(DAILY)).unwrap();
    let _running = start(&world, 0, invoices(DAILY)).unwrap();
    let backup = world.store.snapshot();
    issue(&world, -2, invoices(DAILY)).unwrap();
    prune(&world, invoices(DAILY), "2026-03-10").unwrap();
    world.store.restore(&backup);
    world.pass(ms(30_000));
    assert!(
        world
            .operate(async |admin| admin.skip_async(0).await)
            .unwrap()
            .was_paused
    );
    refused(issue(&world, -2, invoices(DAILY)), ClockSkew, &["pruned"]);
}

#[test]
fn only_periods_that_are_over_for_every_clock_and_never_return_are_pruned() {
    let world = world_at("2026-03-10 00:30");
    let patient = || invoices(DAILY).max_skew(ms(HOUR_MS as u64));
    refused(
        prune(&world, patient(), "2026-03-01"),
        InvalidInput,
        &["no definition"],
    );
    issue(&world, 0, patient()).unwrap();
    // The stored max_skew counts, whatever the operator's settings say.
    refused(
        prune(&world, invoices(DAILY), "2026-03-10"),
        InvalidInput,
        &["give 2026-03-09"],
    );
    for day in ["2026-02-30", "yesterday", "2026-03-01T10:00", ""] {
        refused(
            prune(&world, patient(), day),
            InvalidInput,
            &["like 2026-01-01"],
        );
    }
    for template in ["{seq:4}", "{date:%m%d}-{seq:4}"] {
        refused(
            prune(&world, invoices(template), "2026-01-01"),
            InvalidInput,
            &["no date with a year"],
        );
    }
    for (template, before, periods) in [
        ("{date:%y%m}-{seq:4}", "2026-03-01", &["25-12", "26-02"][..]),
        ("{date:%Y}-{seq:4}", "2026-01-01", &["2025"]),
        ("{date:%G%V}-{seq:4}", "2026-03-09", &["2026-01", "2026-09"]),
        (
            "{date:%Y%j%H}-{seq:4}",
            "2026-03-10",
            &["2025-364", "2026-059"],
        ),
    ] {
        let world = world_at("2026-03-10 12:00");
        for days in [-70, -10, 0] {
            issue(&world, days, invoices(template)).unwrap();
        }
        let pruned = prune(&world, invoices(template), "2026-03-10").unwrap();
        assert_eq!(pruned.before, before);
        assert_eq!(pruned.periods, periods);
        refused(
            issue(&world, -70, invoices(template)),
            ClockSkew,
            &["pruned"],
        );
        assert!(
            !issue(&world, 0, invoices(template))
                .unwrap()
                .ends_with("0001")
        );
    }
}

#[test]
fn an_earlier_template_keeps_its_present_period_and_its_pruned_serials() {
    let (monthly, weekly) = ("M{date:%Y%m}-{seq:4}", "W{date:%G%V}-{seq:4}");
    let world = world_at("2026-03-10 12:00");
    let forget = |template| {
        invoices(template)
            .admin(world.store.clone())
            .unwrap()
            .forget_definition()
            .unwrap()
    };
    issue(&world, 0, invoices(monthly)).unwrap();
    forget(monthly);
    issue(&world, -75, invoices(weekly)).unwrap();
    // The record of March has the name that week 3 would have.
    assert_eq!(
        prune(&world, invoices(weekly), "2026-03-10")
            .unwrap()
            .periods,
        ["2025-52"]
    );
    forget(weekly);
    assert_eq!(issue(&world, 0, invoices(monthly)).unwrap(), "M202603-0002");

    let world = world_at("2026-03-10 12:00");
    issue(&world, -2, invoices(DAILY)).unwrap();
    prune(&world, invoices(DAILY), "2026-03-10").unwrap();
    invoices(DAILY)
        .admin(world.store.clone())
        .unwrap()
        .forget_definition()
        .unwrap();
    refused(
        issue(&world, 0, invoices("20260308-{seq:4}")),
        DefinitionMismatch,
        &["could print"],
    );
}
