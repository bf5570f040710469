//! Counters and serials with a count for each key.

use std::pin::pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use futures_lite::future::{poll_fn, zip};
use nivid::ErrorKind::{
    Closed, DefinitionMismatch, Exhausted, InvalidInput, StoreUnavailable, StoreWentBack,
    WouldBlock,
};
use nivid::store::{Durability, StoreFuture, Swap};
use nivid::{Counter, CounterBuilder, Generator, Result, Serial, SerialBuilder, Store, Template};

use crate::support::store::{Connection, TestStore};
use crate::support::world::{Process, START_MS, World};
use crate::support::{HOUR_MS, assert_unique, ms, refused};

pub(crate) fn tickets() -> CounterBuilder {
    Counter::builder("tickets").per_key(true)
}

fn invoices(template: &str) -> SerialBuilder {
    let template = Template::parse(template, Some("UTC")).unwrap();
    Serial::builder("invoices", template).per_key(true)
}

pub(crate) struct Running {
    process: Rc<Process>,
    ids: Generator,
}

impl Running {
    pub(crate) fn counter(world: &Rc<World>, builder: CounterBuilder) -> Self {
        let process = world.process();
        let opening = process.driver.open_counter(builder, process.store.clone());
        let ids = world.run(opening).unwrap().into();
        Self { process, ids }
    }

    fn serial(world: &Rc<World>, builder: SerialBuilder) -> Result<Self> {
        let process = world.process();
        let opening = process.driver.open_serial(builder, process.store.clone());
        let ids = world.run(opening)?.into();
        Ok(Self { process, ids })
    }

    pub(crate) fn try_take(&self, key: &str) -> Result<String> {
        let world = &self.process.world;
        world.run(self.ids.for_key(key)?.next_text_async())
    }

    #[track_caller]
    pub(crate) fn take(&self, key: &str) -> String {
        self.try_take(key).unwrap()
    }

    fn open_keys(&self) -> u64 {
        self.ids.health().unwrap().open_keys.unwrap()
    }

    pub(crate) fn close(&self) {
        self.process.world.run(self.ids.close_async()).unwrap();
    }
}

#[test]
fn each_key_counts_alone_and_goes_on_after_a_restart() {
    let world = World::new();
    let keys = ["t1", "T1", "租户", "../root", "a b", &"k".repeat(128)];
    for wanted in [["100", "110"], ["120", "130"]] {
        let run = Running::counter(&world, tickets().start(100).step(10).block(50));
        for key in keys {
            assert_eq!([run.take(key), run.take(key)], wanted);
        }
        assert_eq!(run.open_keys(), 6);
        run.close();
        refused(run.try_take("t1"), Closed, &[]);
    }
    let mut records = world.store.snapshot().into_iter();
    assert!(
        records.any(|(key, text)| key.starts_with("keyed/tickets/all/") && text.contains("租户"))
    );
}

#[test]
fn a_bad_or_missing_key_is_refused_and_stores_nothing() {
    let world = World::new();
    let run = Running::serial(&world, invoices("INV-{key}-{seq:4}")).unwrap();
    let before = world.store.snapshot();
    for (key, why) in [
        ("", "empty"),
        ("a\nb", "\"a\\nb\" has the control character"),
        (&"é".repeat(65), "130 bytes"),
        ("t1 ", "a space at an end"),
    ] {
        refused(run.ids.with_key(key), InvalidInput, &[why]);
    }
    assert!(run.ids.needs_key());
    refused(run.ids.next_text(), InvalidInput, &["needs a key"]);
    assert_eq!(world.store.snapshot(), before);
    let typed = tickets().open(TestStore::new()).unwrap();
    refused(typed.next_id(), InvalidInput, &["needs a key"]);
}

#[test]
fn settings_under_which_two_keys_could_print_alike_are_refused() {
    for text in ["{key}{seq}", "{seq}1{check}{key}", "{key}{date:%Y}{seq}"] {
        let parsed = Template::parse(text, Some("UTC"));
        refused(parsed, InvalidInput, &["where {key} ends"]);
    }
    let unkeyed = invoices("{key}-{seq}").per_key(false);
    refused(unkeyed.validate(), InvalidInput, &["per_key = true"]);

    let world = World::new();
    Running::serial(&world, invoices("A-{seq:4}"))
        .unwrap()
        .close();
    let plain = Running::serial(&world, invoices("A-{seq:4}").per_key(false));
    refused(plain.map(drop), DefinitionMismatch, &["per_key"]);
    let other = Serial::builder("other", Template::parse("{key}-{seq:4}", None).unwrap());
    let other = Running::serial(&world, other.per_key(true));
    refused(other.map(drop), DefinitionMismatch, &["could print"]);
}

#[test]
fn an_evicted_key_gives_its_block_back_and_its_handle_goes_on() {
    let world = World::new();
    let builder = || tickets().block(100).max_open_keys(2);
    let (run, other) = (
        Running::counter(&world, builder()),
        Running::counter(&world, builder()),
    );
    let kept = run.ids.with_key("a").unwrap();
    assert_eq!(
        ["b", "a", "b", "c"].map(|key| run.take(key)),
        ["1", "1", "2", "1"]
    );
    world.pass(ms(1));
    assert_eq!(run.open_keys(), 2);
    assert_eq!([other.take("a"), other.take("b")], ["2", "101"]);
    assert_eq!(world.run(kept.next_text_async()).unwrap(), "102");
}

#[test]
fn threads_on_few_and_on_many_keys_leave_no_gap_and_no_repeat() {
    for (keys, block) in [(3, None), (3, Some(1)), (200, None), (200, Some(7))] {
        let builder = invoices("{key}/{seq}").max_open_keys(2);
        let builder = block.into_iter().fold(builder, SerialBuilder::block);
        let ids = Generator::from(builder.open(TestStore::new()).unwrap());
        let take = |place: usize| ids.for_key(&format!("t{}", place % keys))?.next_text();
        let mut issued: Vec<_> = std::thread::scope(|scope| {
            let run = || Vec::from_iter((0..600).map(|place| take(place).unwrap()));
            let threads = [(); 4].map(|()| scope.spawn(run));
            threads
                .into_iter()
                .flat_map(|it| it.join().unwrap())
                .collect()
        });
        let wanted = (0..2400).map(|place| format!("t{}/{}", place % keys, place / keys + 1));
        let mut wanted = Vec::from_iter(wanted);
        issued.sort();
        wanted.sort();
        assert!(issued == wanted, "{keys} keys, block {block:?}");
        // The renewer closes keys after their callers have been served.
        crate::support::eventually("two keys are open", || {
            ids.health().unwrap().open_keys <= Some(2)
        });
    }
}

#[test]
fn the_limit_on_keys_is_shared_and_spares_known_keys() {
    let world = World::new();
    let open = || Running::counter(&world, tickets().max_keys(3).max_open_keys(1));
    let (first, second) = (open(), open());
    for (run, key) in [(&first, "a"), (&second, "b"), (&second, "a"), (&first, "c")] {
        run.take(key);
    }
    for run in [&first, &second, &open()] {
        refused(
            run.try_take("d"),
            nivid::ErrorKind::TooManyKeys,
            &["\"d\"", "max_keys = 3"],
        );
        run.take("b");
    }
    let records = world.store.snapshot().into_iter();
    assert_eq!(
        records.filter(|(key, _)| key.starts_with("keyed/")).count(),
        3
    );
    assert_eq!(
        Running::counter(&world, tickets().max_keys(4)).take("d"),
        "1"
    );
}

#[test]
fn a_crowd_of_new_keys_fills_the_limit_exactly() {
    let ids = Generator::from(tickets().max_keys(100).open(TestStore::new()).unwrap());
    let admitted = std::thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|thread| {
            let keys = (0..50).map(move |place| format!("{thread}-{place}"));
            scope.spawn(|| {
                keys.filter(|key| ids.for_key(key).unwrap().next_id().is_ok())
                    .count()
            })
        });
        threads.map(|it| it.join().unwrap()).iter().sum::<usize>()
    });
    assert_eq!(admitted, 100);
}

#[test]
fn at_midnight_each_key_starts_anew_and_a_clock_that_goes_back_repeats_nothing() {
    let world = World::at(START_MS + 16 * HOUR_MS - 5_000);
    let builder = invoices("{key}-{date:%y%m%d}-{seq:1}").block(5).max_keys(2);
    let run = Running::serial(&world, builder).unwrap();
    assert_eq!([run.take("a"), run.take("b")], ["a-270115-1", "b-270115-1"]);
    world.pass(ms(6_000));
    assert_eq!(run.open_keys(), 0);
    assert_eq!([run.take("a"), run.take("c")], ["a-270116-1", "c-270116-1"]);
    (2..=9).for_each(|_| drop(run.take("a")));
    let error = refused(run.try_take("a"), Exhausted, &["\"a\"", "all 9"]);
    assert!(error.retry_after() > Some(ms(23 * HOUR_MS as u64)));
    assert_eq!(run.take("c"), "c-270116-2");
    run.process.host.step_clock(-HOUR_MS);
    assert_eq!(run.take("a"), "a-270115-2");
}

#[test]
fn random_numbers_differ_between_keys_and_never_repeat_within_one() {
    let world = World::new();
    let run = Running::serial(&world, invoices("{random:2}").max_open_keys(1)).unwrap();
    let (a, b): (Vec<_>, Vec<_>) = (0..100).map(|_| (run.take("a"), run.take("b"))).unzip();
    assert_ne!(a, b);
    assert_unique(a);
    assert_unique(b);
}

#[test]
fn in_an_outage_open_keys_go_on_and_others_fail_in_time() {
    for outage in [
        Connection::Refused,
        Connection::Silent,
        Connection::LosesAcknowledgements,
    ] {
        let world = World::new();
        let run = Running::counter(&world, tickets().block(10).max_open_keys(2));
        assert_eq!(run.take("a"), "1");
        run.process.store.set(outage);
        refused(run.ids.for_key("b").unwrap().try_next(), WouldBlock, &[]);
        let (result, took) = world.timed(|| run.try_take("b"));
        refused(result, StoreUnavailable, &[]);
        assert_eq!(took, ms(10_000));
        assert!(run.ids.health().unwrap().trouble.is_some());
        assert_eq!(run.take("a"), "2");
        run.process.store.set(Connection::Up);
        assert_eq!(run.take("b"), "1");
        world.pass(ms(15_000));
        let health = run.ids.health().unwrap();
        assert!(health.can_issue && health.trouble.is_none(), "{health:?}");
    }
}

#[test]
fn after_a_loss_open_and_evicted_keys_report_how_far_they_came() {
    let world = World::new();
    world.store.change_history(|_| {});
    let run = Running::counter(&world, tickets().block(1).max_open_keys(2));
    let keys = Vec::from_iter((0..40).map(|key| key.to_string()));
    keys[..20].iter().for_each(|key| drop(run.take(key)));
    let backup = world.store.snapshot();
    let before = Vec::from_iter(keys.iter().map(|key| (key, run.take(key))));
    let crashed = Running::counter(&world, tickets());
    crashed.take("forgotten");
    drop(crashed.process);

    world.store.fail_over(&backup);
    refused(run.try_take("39"), StoreWentBack, &["nivid recover"]);
    world
        .operate(async |admin| admin.skip_async(1).await)
        .unwrap();
    let later = Running::counter(&world, tickets());
    let after = keys.iter().map(|key| (key, later.take(key)));
    assert_unique(after.chain(before));
    refused(later.try_take("forgotten"), StoreWentBack, &["no record"]);
}

#[test]
fn a_record_that_went_back_unseen_is_noticed_when_its_key_opens_again() {
    let world = World::new();
    let run = Running::counter(&world, tickets().max_open_keys(1));
    run.take("a");
    let backup = world.store.snapshot();
    assert_eq!([run.take("a"), run.take("b")], ["2", "1"]);
    world.store.restore(&backup);
    refused(run.try_take("a"), StoreWentBack, &[]);
}

/// A store whose calls wait until the test ends a round trip.
#[derive(Clone)]
struct Distant {
    store: TestStore,
    link: Arc<Mutex<Link>>,
}

#[derive(Default)]
struct Link {
    is_held: bool,
    trips: u64,
    waiting: Vec<Waker>,
    /// Calls on the record with this name are never answered.
    stuck: Option<String>,
}

impl Distant {
    fn open(world: &Rc<World>, builder: SerialBuilder) -> (Running, Self) {
        let process = world.process();
        let (store, link) = (process.store.clone(), Arc::default());
        let distant = Self { store, link };
        let opening = process.driver.open_serial(builder, distant.clone());
        let ids = world.run(opening).unwrap().into();
        (Running { process, ids }, distant)
    }

    fn call<'a, T: 'a>(&'a self, key: &'a str, call: StoreFuture<'a, T>) -> StoreFuture<'a, T> {
        let sent_in = self.link.lock().unwrap().trips;
        let trip = poll_fn(move |context| {
            let mut link = self.link.lock().unwrap();
            link.waiting.push(context.waker().clone());
            match (link.is_held && link.trips == sent_in) || link.stuck.as_deref() == Some(key) {
                true => Poll::Pending,
                false => Poll::Ready(()),
            }
        });
        Box::pin(async {
            trip.await;
            call.await
        })
    }

    fn end_trip(&self) {
        let mut link = self.link.lock().unwrap();
        link.trips += 1;
        link.waiting.drain(..).for_each(Waker::wake);
    }
}

impl Store for Distant {
    fn location(&self) -> String {
        self.store.location()
    }

    fn get<'a>(&'a self, key: &'a str, deadline: Instant) -> StoreFuture<'a, Option<String>> {
        self.call(key, self.store.get(key, deadline))
    }

    fn list<'a>(
        &'a self,
        prefix: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Vec<(String, String)>> {
        self.call(prefix, self.store.list(prefix, deadline))
    }

    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        self.call(
            key,
            self.store.compare_and_swap(key, expected, new, deadline),
        )
    }

    fn durability(&self, deadline: Instant) -> StoreFuture<'_, Durability> {
        self.store.durability(deadline)
    }
}

#[test]
fn the_first_numbers_of_keys_take_three_round_trips_side_by_side() {
    let world = World::new();
    let builder = invoices("{key}-{date:%Y}-{seq}").block(10).max_open_keys(2);
    let (run, store) = Distant::open(&world, builder);
    store.link.lock().unwrap().is_held = true;
    // The later keys evict the earlier ones, and the last have records already.
    for keys in [["a", "b"], ["c", "d"], ["e", "f"], ["a", "b"]] {
        let [first, second] = keys.map(|key| run.ids.for_key(key).unwrap().next_text_async());
        let (mut both, mut trips) = (pin!(zip(first, second)), 0);
        let mut context = Context::from_waker(Waker::noop());
        assert!(both.as_mut().poll(&mut context).is_pending());
        let (first, second) = loop {
            run.process.driver.run_until_idle();
            match both.as_mut().poll(&mut context) {
                Poll::Ready(serials) => break serials,
                Poll::Pending => store.end_trip(),
            }
            trips += 1;
            assert!(trips <= 3, "{keys:?}");
        };
        assert!(first.is_ok() && second.is_ok() && trips == 3);
    }
}

#[test]
fn a_key_whose_record_is_stuck_holds_up_no_other() {
    let world = World::new();
    let (run, store) = Distant::open(&world, invoices("{key}-{seq}").max_open_keys(1));
    let record = "keyed/invoices/all/ba7816bf8f01cfea414140de5dae2223";
    store.link.lock().unwrap().stuck = Some(record.to_owned());
    refused(
        run.ids.for_key("abc").unwrap().try_next_text(),
        WouldBlock,
        &[],
    );
    let (serials, took) = world.timed(|| ["a", "b", "a"].map(|key| run.take(key)));
    assert_eq!(
        (serials, took),
        (["a-1", "b-1", "a-2"].map(String::from), ms(0))
    );
    refused(run.try_take("abc"), StoreUnavailable, &[]);
}
