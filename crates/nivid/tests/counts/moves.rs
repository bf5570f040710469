//! Copying a store to another.

use nivid::ErrorKind::{InvalidInput, NotInitialised, StoreMoved, StoreWentBack, VolatileStore};
use nivid::admin::{StoreAdmin, init, inspect};
use nivid::{MemoryStore, Serial, Snowflake, Store, Template};

use crate::counters::{stocked, users};
use crate::support::store::{Connection, TestStore};
use crate::support::{assert_unique, eventually, ms, refused};

#[test]
fn processes_use_up_their_ranges_on_the_old_store_while_others_start_on_the_new() {
    let (old, new) = (TestStore::new(), TestStore::empty(None));
    let coupons = || Serial::builder("coupons", Template::parse("{random:4}", None).unwrap());
    let (counter, serial) = (
        stocked().open(old.clone()).unwrap(),
        coupons().block(100).open(old.clone()).unwrap(),
    );
    let snowflake = Snowflake::builder("orders").open(old.clone()).unwrap();
    let copied = StoreAdmin::new(old.clone()).copy_to(new.clone()).unwrap();
    assert_eq!(Some(&copied.store_id), counter.health().store_id.as_ref());

    let mut values = Vec::from_iter(std::iter::from_fn(|| counter.next_id().ok()).take(100_000));
    refused(counter.next_id(), StoreMoved, &[&new.location()]);
    refused(users().open(old.clone()), StoreMoved, &[&new.location()]);
    eventually("the Snowflake hears", || snowflake.health().pause.is_some());
    let moved = users()
        .store_id(&copied.store_id)
        .open(new.clone())
        .unwrap();
    values.extend((0..2_000).map(|_| moved.next_id().unwrap()));
    assert_unique(values);

    let serials = [serial, coupons().open(new.clone()).unwrap()];
    let drain = |serial: &Serial| Vec::from_iter(std::iter::from_fn(|| serial.next_id().ok()));
    let issued = Vec::from_iter(serials.iter().flat_map(drain));
    assert_eq!(issued.len(), 10_000, "the key has moved too");
    assert_unique(issued);
    let other = Snowflake::builder("orders").open(new).unwrap();
    assert_ne!(other.health().node, snowflake.health().node);
    assert!(inspect(old, ms(10_000)).unwrap().moved_to.is_some());
}

#[test]
fn a_copy_that_was_cut_short_gives_nothing_until_it_is_run_again() {
    let (old, new) = (TestStore::new(), TestStore::empty(None));
    assert_eq!(
        users()
            .open(old.clone())
            .unwrap()
            .next_id()
            .unwrap()
            .as_u64(),
        1
    );
    // Each run gets one write further.
    new.set(Connection::LosesAcknowledgements);
    let admin = StoreAdmin::new(old.clone());
    for _ in 0..3 {
        admin.copy_to(new.clone()).unwrap_err();
        refused(users().open(new.connect()), NotInitialised, &[]);
        refused(init(new.connect()), NotInitialised, &["nivid copy"]);
    }
    refused(users().open(old.clone()), StoreMoved, &["being moved"]);
    new.set(Connection::Up);
    admin.copy_to(new.clone()).unwrap();
    assert_eq!(
        users()
            .open(new.clone())
            .unwrap()
            .next_id()
            .unwrap()
            .as_u64(),
        2
    );

    admin.copy_to(new.clone()).unwrap();
    assert_eq!(
        users()
            .open(new.clone())
            .unwrap()
            .next_id()
            .unwrap()
            .as_u64(),
        3
    );
    refused(admin.copy_to(TestStore::empty(None)), StoreMoved, &[]);
    new.restore(&[]);
    refused(admin.copy_to(new), StoreMoved, &[]);
}

#[test]
fn a_second_run_copies_what_the_target_lost_before_it_had_a_root() {
    let (old, new) = (TestStore::new(), TestStore::empty(None));
    users().open(old.clone()).unwrap().next_id().unwrap();
    let admin = StoreAdmin::new(old.clone());
    // Each run gets one write further, and the last of these has marked the copy as made.
    old.set(Connection::LosesAcknowledgements);
    for _ in 0..2 {
        admin.copy_to(new.clone()).unwrap_err();
    }
    old.set(Connection::Up);
    let mut records = new.snapshot();
    assert!(records.iter().any(|(key, _)| key == "count/users"));
    records.retain(|(key, _)| key == "copy");
    new.restore(&records);
    admin.copy_to(new.clone()).unwrap();
    assert_eq!(users().open(new).unwrap().next_id().unwrap().as_u64(), 2);
}

#[test]
fn a_second_run_strikes_off_the_processes_that_have_stopped_on_the_old_store() {
    let (old, new) = (TestStore::new(), TestStore::empty(None));
    let (counter, admin) = (users().open(old.clone()).unwrap(), StoreAdmin::new(old));
    admin.copy_to(new.clone()).unwrap();
    let on_new = users().admin(new.clone()).unwrap();
    refused(on_new.forget_definition(), nivid::ErrorKind::NodeInUse, &[]);
    counter.close().unwrap();
    admin.copy_to(new).unwrap();
    assert_eq!(on_new.raise(5_000u64.into()).unwrap(), []);
}

#[test]
fn nothing_is_sealed_for_a_target_that_will_not_do() {
    let old = TestStore::new();
    old.change_history(|_| {});
    users().open(old.clone()).unwrap();
    let (admin, before) = (StoreAdmin::new(old.clone()), old.snapshot());
    refused(
        admin.copy_to(TestStore::new()),
        InvalidInput,
        &["not empty"],
    );
    refused(admin.copy_to(old.clone()), InvalidInput, &["not empty"]);
    refused(admin.copy_to(MemoryStore::new()), VolatileStore, &[]);
    assert_eq!(old.snapshot(), before);
    old.fail_over(&before);
    refused(
        admin.copy_to(TestStore::empty(None)),
        StoreWentBack,
        &["nivid recover"],
    );
}
