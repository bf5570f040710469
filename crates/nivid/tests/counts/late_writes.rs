//! A write that creates a record is sent before a loss, and lands after the recovery.

use std::rc::Rc;
use std::time::Instant;

use nivid::ErrorKind::{InvalidInput, StoreWentBack};
use nivid::store::Swap;
use nivid::{Id, Store};

use crate::counters::{self, raise, users};
use crate::keys::{Running, tickets};
use crate::support::refused;
use crate::support::world::World;

type Write = (String, String);

fn server() -> Rc<World> {
    let world = World::new();
    world.store.change_history(|_| {});
    // A first use notes the server's history in the root.
    Running::counter(&world, tickets()).close();
    world
}

fn record_with(world: &World, text: &str) -> Write {
    let mut records = world.store.snapshot().into_iter();
    records
        .find(|(key, value)| key.contains(text) || value.contains(text))
        .unwrap()
}

fn land(world: &Rc<World>, (key, value): &Write) {
    let landing = (world.store).compare_and_swap(key, None, value, Instant::now());
    assert!(matches!(world.run(landing), Ok(Swap::Done)));
}

fn skip_one(world: &Rc<World>) {
    let skipped = world.operate(async |admin| admin.skip_async(1).await);
    assert!(skipped.unwrap().was_paused);
}

fn lose_nothing_and_skip_one(world: &Rc<World>) {
    world.store.fail_over(&world.store.snapshot());
    skip_one(world);
}

fn raise_key(world: &Rc<World>, key: &str, above: u64) {
    let operator = world.process_on("operator");
    let admin = tickets().admin(operator.store.clone()).unwrap();
    let admin = operator.driver.counter_admin(admin);
    let silent = world.run(admin.raise_keys_async([Ok((key.to_owned(), Id::new(above)))]));
    assert!(silent.unwrap().is_empty());
}

fn ticket(world: &Rc<World>, key: &str) -> nivid::Result<String> {
    let run = Running::counter(world, tickets().block(1));
    let ticket = run.try_take(key);
    run.close();
    ticket
}

/// The key "old" has issued 2 and "late" 9. The store knows only of "old" at 1. Returns the first
/// claim of "late".
fn lose_a_key(world: &Rc<World>) -> Write {
    let issue = |key, number: u64| assert_eq!(ticket(world, key).unwrap(), number.to_string());
    issue("old", 1);
    let backup = world.store.snapshot();
    issue("late", 1);
    let first_claim = record_with(world, "\"late\"");
    (2..=9).for_each(|number| issue("late", number));
    issue("old", 2);
    world.store.fail_over(&backup);
    first_claim
}

#[test]
fn a_late_claim_leaves_its_key_refused_until_it_is_raised() {
    let ways: [fn(&Rc<World>); 2] = [skip_one, |world| raise_key(world, "old", 2)];
    for end_the_pause in ways {
        let world = server();
        let first_claim = lose_a_key(&world);
        end_the_pause(&world);
        land(&world, &first_claim);
        assert_eq!(ticket(&world, "old").unwrap(), "3");
        refused(ticket(&world, "late"), StoreWentBack, &["nivid raise"]);

        lose_nothing_and_skip_one(&world);
        assert_eq!(ticket(&world, "old").unwrap(), "5");
        refused(ticket(&world, "late"), StoreWentBack, &["nivid raise"]);

        raise_key(&world, "late", 9);
        for (key, next) in [("late", "10"), ("late", "11"), ("old", "6")] {
            assert_eq!(ticket(&world, key).unwrap(), next);
        }
    }
}

#[test]
fn the_key_of_a_late_claim_can_be_declared_new() {
    let world = server();
    let first_claim = lose_a_key(&world);
    skip_one(&world);
    land(&world, &first_claim);
    let declare =
        |key| world.operate(async |it| it.declare_new_keys_async("tickets", Some(key)).await);
    refused(declare("old"), InvalidInput, &["not new"]);
    declare("late").unwrap();
    assert_eq!(ticket(&world, "late").unwrap(), "2");
}

/// The counter `users` has issued 9, and has only its first definition in the recovered store.
fn lose_a_name() -> Rc<World> {
    let world = server();
    let backup = world.store.snapshot();
    let run = counters::Running::start(&world, users());
    let definition = record_with(&world, "definition/users");
    run.take(9);
    run.close();
    world.store.fail_over(&backup);
    skip_one(&world);
    land(&world, &definition);
    world
}

fn user(world: &Rc<World>) -> nivid::Result<u64> {
    counters::Running::open(world.process(), users())?.next()
}

#[test]
fn a_late_definition_leaves_its_name_refused_until_it_is_raised() {
    let world = lose_a_name();
    refused(user(&world), StoreWentBack, &["nivid raise users"]);
    lose_nothing_and_skip_one(&world);
    refused(user(&world), StoreWentBack, &["nivid raise users"]);
    assert!(raise(&world, 9, "nobody").is_empty());
    assert_eq!(user(&world).unwrap(), 10);
}

#[test]
fn the_name_of_a_late_definition_can_be_declared_new() {
    let world = lose_a_name();
    let declared = world.operate(async |admin| admin.declare_new_async(Some("users")).await);
    declared.unwrap();
    assert_eq!(user(&world).unwrap(), 1);
}

#[test]
fn a_name_that_was_only_opened_goes_on_after_each_skip() {
    let world = server();
    counters::Running::start(&world, users()).close();
    lose_nothing_and_skip_one(&world);
    lose_nothing_and_skip_one(&world);
    assert_eq!(user(&world).unwrap(), 3);
}
