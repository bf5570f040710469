//! Serials.

use std::rc::Rc;

use nivid::ErrorKind::{ClockSkew, DefinitionMismatch, Exhausted, InvalidInput, StoreWentBack};
use nivid::time::parse_time;
use nivid::{Result, Serial, SerialBuilder, Template};

use crate::support::store::{Connection, TestStore};
use crate::support::world::{Process, World};
use crate::support::{HOUR_MS, assert_unique, ms, refused};

const SHANGHAI: &str = "Asia/Shanghai";

fn invoices(template: &str, zone: &str) -> SerialBuilder {
    let zone = template.contains("{date").then_some(zone);
    Serial::builder("invoices", Template::parse(template, zone).unwrap())
}

fn world_at(time: &str) -> Rc<World> {
    World::at(parse_time(time, None).unwrap())
}

/// A serial in a simulated process. Dropping it is a crash.
struct Running {
    process: Rc<Process>,
    ids: Serial,
}

impl Running {
    fn start(world: &Rc<World>, clock_off_ms: i64, settings: SerialBuilder) -> Self {
        let process = world.process();
        process.host.step_clock(clock_off_ms);
        let opening = process.driver.open_serial(settings, process.store.clone());
        let ids = world.run(opening).unwrap();
        Self { process, ids }
    }

    fn next(&self) -> Result<String> {
        self.process.world.run(self.ids.next_async())
    }

    fn until_refused(&self) -> Vec<String> {
        std::iter::from_fn(|| self.next().ok())
            .take(100_000)
            .collect()
    }
}

#[test]
fn clean_runs_count_on_from_one() {
    let store = TestStore::new();
    let run = |()| {
        invoices("{seq:3}", "")
            .open(store.clone())
            .unwrap()
            .next_id()
            .unwrap()
    };
    assert_eq!([(); 3].map(run), ["001", "002", "003"]);
}

#[test]
fn an_unpadded_count_between_digits_never_repeats_and_decodes() {
    let world = world_at("2026-01-01 12:00");
    let settings = invoices("{date:%m}{seq}{date:%d}{check}", "UTC");
    let mut issued = Vec::new();
    for period in ["01-01", "01-02"] {
        let running = Running::start(&world, 0, settings.clone());
        for count in 1..=120 {
            let serial = running.next().unwrap();
            let decoded = running.ids.template().decode(&serial).unwrap();
            assert_eq!((decoded.period(), decoded.number()), (period, count));
            assert_eq!(serial.len(), 5 + count.to_string().len());
            issued.push(serial);
        }
        drop(running);
        world.time.step_clock(24 * HOUR_MS);
    }
    assert_unique(issued);
}

#[test]
fn an_unpadded_count_is_raised_by_its_value_and_ends_at_18_digits() {
    let (store, template) = (TestStore::new(), Template::parse("A{seq}", None).unwrap());
    let settings = invoices(template.text(), "");
    let raise = |serials: &[&str]| {
        let admin = settings.clone().admin(store.clone()).unwrap().force(true);
        admin
            .raise(serials.iter().map(|it| template.decode(it)))
            .unwrap();
        settings.clone().open(store.clone()).unwrap()
    };
    assert_eq!(raise(&["A99", "A100", "A9"]).next_id().unwrap(), "A101");
    let last = raise(&["A999999999999999998"]);
    assert_eq!(last.next_id().unwrap(), "A999999999999999999");
    refused(last.next_id(), Exhausted, &["more digits"]);

    let rival = Serial::builder("rival", Template::parse("A7{seq:4}", None).unwrap());
    refused(rival.open(store), DefinitionMismatch, &["could print"]);
}

#[test]
fn a_new_template_with_a_mistyped_date_is_refused_with_the_likely_intent() {
    let open = |date| invoices(&format!("{{date:{date}}}-{{seq:4}}"), "UTC").open(TestStore::new());
    for (date, intent) in [
        ("%Y%M%d", "%m for the month"),
        ("%Y%M%d%H%M%S", "%m for the month"),
        ("%Y%M%d%H%m%S", "%m for the month"),
        ("%F%H%m%S", "%M for the minute"),
        ("%F%H%S", "%H%M%S"),
        ("%Y-W%V", "%G or %g"),
        ("%y%V%u", "%G or %g"),
        ("%G%m%d", "%Y or %y"),
        ("%g%j", "%Y or %y"),
        ("%Y%d", "add %m"),
    ] {
        refused(open(date), InvalidInput, &[date, intent]);
    }
    for date in [
        "%FT%T",
        "%H%m%d%H%M",
        "%G-W%V",
        "%F-W%V",
        "%V",
        "%m%d",
        "%y%j",
        "%R",
    ] {
        open(date).unwrap();
    }
}

#[test]
fn a_mistyped_template_that_the_store_has_held_keeps_working() {
    const HELD: &str = r#"nivid/2 cbdf8fce {"revision":2,"nonce":"1f01c64ad7601af0","settings":{"kind":"serial","template":"{date:%Y%M%d}-{seq:4}","zone":"UTC"}}"#;
    let world = world_at("2026-03-01 12:45");
    let mut records = world.store.snapshot();
    records.push(("definition/invoices".to_owned(), format!("{HELD}\n")));
    world.store.restore(&records);
    let settings = invoices("{date:%Y%M%d}-{seq:4}", "UTC");
    let running = Running::start(&world, 0, settings);
    let serial = running.next().unwrap();
    assert_eq!(serial, "20264501-0001");
    assert_eq!(running.ids.template().decode(&serial).unwrap().number(), 1);
}

#[test]
fn only_after_a_loss_does_a_raise_bring_in_a_mistyped_template() {
    let (store, text) = (TestStore::new(), "{date:%Y%V}-{seq:4}");
    let raise = || {
        let last = Template::parse(text, Some("UTC"))?.decode("202610-0042")?;
        invoices(text, "UTC")
            .admin(store.clone())?
            .force(true)
            .raise_above(last)
    };
    refused(raise(), InvalidInput, &["%G"]);
    store.restore(&[]);
    nivid::admin::StoreAdmin::new(store.clone())
        .skip(0)
        .unwrap();
    raise().unwrap();
    invoices(text, "UTC")
        .open(store)
        .unwrap()
        .next_id()
        .unwrap();
}

#[test]
fn restarts_draw_every_random_number_once_and_then_it_is_exhausted() {
    let store = TestStore::new();
    let open = || invoices("{random:3}", "").open(store.clone()).unwrap();
    let mut issued = vec![String::new(); 1_000];
    for batch in issued.chunks_mut(37) {
        open().fill(batch).unwrap();
    }
    refused(open().next_id(), Exhausted, &["all 1000 numbers"]);
    assert!(!issued.is_sorted());
    issued.sort();
    assert_eq!(
        issued,
        Vec::from_iter((0..1_000).map(|number| format!("{number:03}")))
    );
}

#[test]
fn a_full_day_is_exhausted_until_midnight_and_never_wider() {
    let world = world_at("2027-03-01T23:00:00+08:00");
    let run = Running::start(&world, 0, invoices("{date:%m%d}-{seq:2}", SHANGHAI));
    let issued = run.until_refused();
    assert_eq!((issued.len(), issued[98].as_str()), (99, "0301-99"));
    let wait = refused(run.next(), Exhausted, &[]).retry_after().unwrap();
    assert_eq!(wait, ms(HOUR_MS as u64));
    world.pass(wait);
    assert_eq!(run.next().unwrap(), "0302-01");
}

#[test]
fn midnight_needs_no_store_and_the_time_of_day_restarts_nothing() {
    let world = world_at("2027-03-01T22:59:59+08:00");
    let settings = invoices("{date:%Y%m%d%H%M%S}-{seq:4}", SHANGHAI).block(100);
    let run = Running::start(&world, 0, settings);
    assert_eq!(run.next().unwrap(), "20270301225959-0001");
    world.pass(ms(HOUR_MS as u64));
    run.process.store.set(Connection::Silent);
    assert_eq!(run.ids.try_next().unwrap(), "20270301235959-0002");
    world.pass(ms(1_000));
    assert_eq!(run.ids.try_next().unwrap(), "20270302000000-0001");
    assert_eq!(run.ids.health().issued, 3);
}

#[test]
fn health_reaches_past_midnight_only_with_the_next_days_block_in_hand() {
    for store_fails_early in [true, false] {
        let world = world_at("2027-03-01T23:50:00+08:00");
        let run = Running::start(&world, 0, invoices("{date:%Y%m%d}-{seq:8}", SHANGHAI));
        let serve = |seconds| {
            for _ in 0..seconds {
                (0..5).for_each(|_| _ = run.next().unwrap());
                world.pass(ms(1_000));
            }
        };
        serve(480);
        let health = run.ids.health();
        let two_minutes = Some(ms(120_000));
        assert_eq!(health.period_ends_in, two_minutes);
        assert_eq!(health.reserved_for, two_minutes);
        assert_eq!(health.exhausted_in, None);
        if store_fails_early {
            run.process.store.set(Connection::Refused);
        }
        serve(119);
        let promised = run.ids.health().reserved_for.unwrap();
        run.process.store.set(Connection::Refused);
        if store_fails_early {
            assert_eq!(promised, ms(1_000));
            world.pass(promised);
            let health = run.ids.health();
            assert_eq!(
                (health.can_issue, health.reserved_for),
                (false, Some(ms(0)))
            );
        } else {
            assert!(promised >= ms(600_000), "{promised:?}");
            serve(promised.as_secs() * 9 / 10);
        }
    }
}

#[test]
fn only_a_period_that_is_used_up_before_its_end_runs_out() {
    for (template, days_left, runs_out) in [
        ("{date:%Y%m%d}-{seq:4}", Some(1), true),
        ("{date:%Y%m%d}-{seq:6}", Some(1), false),
        ("{date:%u}-{seq:6}", Some(1), false),
        ("{date:%Y%m}-{seq:6}", Some(31), true),
        ("{date:%m}-{seq:7}", Some(31), false),
        ("{date:%Y}-{seq:8}", Some(306), false),
        ("{seq:8}", None, true),
    ] {
        let world = world_at("2027-03-01T00:00:00Z");
        let run = Running::start(&world, 0, invoices(template, "UTC"));
        for _ in 0..600 {
            run.next().unwrap();
            world.pass(ms(1_000));
        }
        let health = run.ids.health();
        let left = days_left.map(|days| ms(days * 24 * HOUR_MS as u64 - 600_000));
        assert_eq!(health.period_ends_in, left, "{template}");
        assert_eq!(health.exhausted_in.is_some(), runs_out, "{template}");
    }
}

#[test]
fn three_processes_with_clocks_apart_cross_midnight() {
    let world = world_at("2027-03-01T23:59:50+08:00");
    let settings = invoices("{date:%d}-{seq:4}", SHANGHAI).block(100);
    let start = |off_ms| Running::start(&world, off_ms, settings.clone());
    let runs = [-4_000, 0, 3_000].map(start);
    let mut issued = Vec::new();
    for _ in 0..200 {
        world.pass(ms(100));
        issued.extend(runs.iter().map(|run| run.ids.try_next().unwrap()));
    }
    for first in ["01-0001", "02-0001"] {
        assert!(issued.iter().any(|serial| serial == first));
    }
    assert_unique(issued);
}

#[test]
fn a_clock_that_steps_back_into_yesterday_goes_on_with_yesterdays_count() {
    let world = world_at("2027-03-01T23:59:00+08:00");
    let run = Running::start(&world, 0, invoices("{date:%d}-{seq:4}", SHANGHAI));
    assert_eq!(run.next().unwrap(), "01-0001");
    world.pass(ms(62_000));
    assert_eq!(run.next().unwrap(), "02-0001");
    run.process.host.step_clock(-5_000);
    assert_eq!(run.next().unwrap(), "02-0002");
    run.process.host.step_clock(-HOUR_MS);
    assert_eq!(run.next().unwrap(), "01-0002");
}

#[test]
fn each_day_and_each_store_has_its_own_shuffle() {
    let day = |run: &Running| Vec::from_iter((0..5).map(|_| run.next().unwrap()[3..].to_owned()));
    let world = world_at("2027-03-01");
    let run = Running::start(&world, 0, invoices("{date:%d}-{random:8}", "UTC"));
    let first_day = day(&run);
    world.pass(ms(24 * HOUR_MS as u64));
    assert_ne!(day(&run), first_day);

    let in_a_new_store = |()| {
        invoices("{random:18}", "")
            .open(TestStore::new())
            .unwrap()
            .next_id()
            .unwrap()
    };
    assert_unique([(); 2].map(in_a_new_store));
}

#[test]
fn another_zone_is_refused_and_the_message_holds_no_key() {
    let store = TestStore::new();
    invoices("{date:%Y}{random:6}", "UTC")
        .open(store.clone())
        .unwrap();
    let reopened = invoices("{date:%Y}{random:6}", SHANGHAI).open(store);
    let error = refused(reopened, DefinitionMismatch, &["UTC", SHANGHAI]);
    assert!(!error.message().contains("key"));
}

#[test]
fn after_a_restore_it_stops_until_raised_above_every_serial() {
    let world = world_at("2027-03-01");
    let settings = invoices("{date:%d}-{random:4}", "UTC");
    let run = Running::start(&world, 0, settings.clone());
    let backup = world.store.snapshot();
    let mut issued = Vec::from_iter((0..500).map(|_| run.next().unwrap()));
    world.store.restore(&backup);
    issued.extend(run.until_refused());
    refused(run.next(), StoreWentBack, &["nivid recover"]);

    let (operator, template) = (world.process(), run.ids.template());
    let admin = settings.clone().admin(world.store.clone()).unwrap();
    let admin = operator.driver.serial_admin(admin);
    let last = template.decode(issued.last().unwrap()).unwrap();
    refused(admin.raise_above(last), InvalidInput, &["`above_all`"]);
    let raising = admin.raise_async(issued.iter().map(|serial| template.decode(serial)));
    assert_eq!(world.run(raising).unwrap(), []);
    world.pass(ms(5_000));
    issued.extend(run.until_refused());
    assert_eq!(issued.len(), 10_000);
    assert_unique(issued);
}

#[test]
fn a_paused_serial_goes_on_only_in_a_period_that_nobody_can_have_claimed() {
    for (template, paused_at, max_skew_s, goes_on) in [
        ("{date:%Y%m%d}-{random:4}", "2027-03-01T12:00:00Z", 10, true),
        ("{date:%Y%m%d}-{random:4}", "2027-03-01T23:55:00Z", 10, true),
        (
            "{date:%Y%m%d}-{random:4}",
            "2027-03-01T23:55:00Z",
            600,
            false,
        ),
        (
            "{date:%Y%m%d}-{random:4}",
            "2027-03-01T23:59:30Z",
            10,
            false,
        ),
        ("{date:%d}-{random:4}", "2027-03-01T12:00:00Z", 10, false),
    ] {
        let world = world_at(paused_at);
        let settings = invoices(template, "UTC").max_skew(ms(max_skew_s * 1_000));
        let run = Running::start(&world, 0, settings);
        world.store.restore(&[]);
        run.until_refused();
        refused(run.next(), StoreWentBack, &[]);
        run.process.host.step_clock(12 * HOUR_MS + 60_000);
        world.pass(ms(1_000));
        run.until_refused();
        let kind = run.next().unwrap_err().kind();
        assert_eq!(
            kind,
            if goes_on { Exhausted } else { StoreWentBack },
            "{template} {paused_at}"
        );
    }
}

#[test]
fn the_pause_of_a_day_refuses_no_call_of_the_next() {
    let world = world_at("2027-03-01T23:50:00Z");
    let run = Running::start(&world, 0, invoices("{date:%Y%m%d}-{seq:4}", "UTC"));
    run.next().unwrap();
    world.store.restore(&[]);
    world.pass(ms(590_000));
    for _ in 0..1_000 {
        refused(run.next(), StoreWentBack, &["nivid recover"]);
        world.pass(ms(10));
    }
    assert_eq!(run.next().unwrap(), "20270302-0001");
    assert_eq!(run.next().unwrap(), "20270302-0002");
}

#[test]
fn a_skip_covers_a_period_that_the_store_never_heard_of() {
    let world = world_at("2027-03-01T23:00:00Z");
    let settings = invoices("{date:%Y%m%d}-{seq:6}", "UTC");
    let first = Running::start(&world, 0, settings.clone());
    world.run(first.ids.close_async()).unwrap();
    world.store.change_history(|_| {});
    world
        .operate(async |admin| admin.init_async().await)
        .unwrap();
    let backup = world.store.snapshot();
    world.pass(ms(2 * HOUR_MS as u64));
    assert_eq!(
        Running::start(&world, 0, settings.clone()).next().unwrap(),
        "20270302-000001"
    );
    world.store.fail_over(&backup);
    world
        .operate(async |admin| admin.skip_async(5_000).await)
        .unwrap();
    assert_eq!(
        Running::start(&world, 0, settings).next().unwrap(),
        "20270302-005001"
    );
}

#[test]
fn a_name_that_could_print_anothers_serials_needs_its_own_pool() {
    let store = TestStore::new();
    invoices("A{date:%Y}-{seq:4}", "UTC")
        .open(store.clone())
        .unwrap();
    let corrected = |text| Serial::builder("bills", Template::parse(text, Some(SHANGHAI)).unwrap());
    for text in ["A{date:%Y}-{seq:4}", "A{date:%y%m}-{random:3}{check}"] {
        refused(
            corrected(text).open(store.clone()),
            DefinitionMismatch,
            &["invoices", "pool"],
        );
    }
    corrected("A{date:%Y}-{seq:4}")
        .pool("bills")
        .open(store)
        .unwrap();
}

#[test]
fn after_forget_another_zone_counts_on_and_another_kind_of_number_is_refused() {
    let store = TestStore::new();
    let one = |template, zone| invoices(template, zone).open(store.clone())?.next_id();
    let forget = || {
        invoices("{seq:1}", "")
            .admin(store.clone())
            .unwrap()
            .forget_definition()
            .unwrap()
    };
    assert!(
        one("{date:%Y}-{seq:4}", "+00:01")
            .unwrap()
            .ends_with("-0001")
    );
    forget();
    assert!(one("{date:%Y}-{seq:4}", "UTC").unwrap().ends_with("-0002"));
    forget();
    refused(
        one("{date:%Y}-{random:4}", "UTC"),
        DefinitionMismatch,
        &["literal text"],
    );
    one("{date:%Y}/{random:4}", "UTC").unwrap();
}

#[test]
fn a_date_from_a_clock_far_from_the_stores_is_refused() {
    let world = World::with_store_clock();
    let process = world.process();
    process.host.step_clock(365 * 24 * HOUR_MS);
    let open = |settings| world.run(process.driver.open_serial(settings, process.store.clone()));
    refused(
        open(invoices("{date:%Y}-{seq:4}", "UTC")),
        ClockSkew,
        &["ahead"],
    );
    open(Serial::builder(
        "undated",
        Template::parse("{seq:4}", None).unwrap(),
    ))
    .unwrap();
}

#[test]
fn random_numbers_cannot_be_raised_above_without_their_key() {
    let admin = invoices("{random:4}", "").admin(TestStore::new()).unwrap();
    refused(admin.raise([]), InvalidInput, &["no key"]);
}
