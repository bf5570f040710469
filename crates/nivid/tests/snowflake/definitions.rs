//! Settings: those that are refused, those that the store remembers, and the pools they make.

use nivid::ErrorKind::{DefinitionMismatch, InvalidInput, NodeInUse, WrongStore};

use crate::support::{assert_unique, refused};
use crate::*;

#[test]
fn bad_settings_are_refused_with_the_value_before_the_store_is_touched() {
    let twitter = || orders().layout(preset("twitter"));
    let cases: [(SnowflakeBuilder, &[&str]); 18] = [
        (pinned(1024), &["1024", "0 to 1023"]),
        (pinned(u64::MAX), &["18446744073709551615"]),
        (
            pinned(1).layout(custom("time:41,sequence:12")),
            &["no node field"],
        ),
        (orders().node("1000-1024".parse().unwrap()), &["1024"]),
        (orders().node("9-3".parse().unwrap()), &["9-3", "3-9"]),
        (twitter().field("datacenter", 32), &["32", "0 to 31"]),
        (twitter().field("worker", 1), &["worker", "datacenter"]),
        (orders().layout(preset("discord")), &["discord"]),
        (orders().lease(Duration::ZERO), &["lease"]),
        (orders().timeout(Duration::ZERO), &["timeout"]),
        (orders().max_ahead(Duration::MAX), &["max_ahead"]),
        (orders().node(Node::Ranges(Vec::new())), &["empty"]),
        (orders().node("0-6,9-8".parse().unwrap()), &["write 8-9"]),
        (orders().node("8-1024,0".parse().unwrap()), &["1024"]),
        (orders().pool("a/b"), &["a/b"]),
        (Snowflake::builder(""), &["cannot name"]),
        (Snowflake::builder("../orders"), &["../orders"]),
        (Snowflake::builder("x".repeat(65)), &["1 to 64"]),
    ];
    let world = World::new();
    let before = world.store.snapshot();
    for (settings, words) in cases {
        refused(settings.validate(), InvalidInput, words);
        refused(start(&world, settings), InvalidInput, words);
    }
    assert_eq!(world.store.snapshot(), before);
    for text in ["", "-1", "1-", "seven", "1.5", "1-2-3", "1,", "1,auto"] {
        refused(text.parse::<Node>(), InvalidInput, &[text, "16-31"]);
    }
}

#[test]
fn a_changed_definition_is_refused_with_both_shown() {
    let world = World::new();
    start(&world, orders()).unwrap().close().unwrap();
    let before = world.store.snapshot();
    let slow = Layout::default().with_tick(ms(10)).unwrap();
    let cases: [(SnowflakeBuilder, &[&str]); 4] = [
        (
            orders().layout(preset("twitter")),
            &["node:10", "datacenter:5"],
        ),
        (orders().layout(preset("unix")), &["epoch", "1288834974657"]),
        (orders().layout(slow), &["1000us", "10000us"]),
        (orders().pool("other"), &["pool", "other"]),
    ];
    for (settings, words) in cases {
        refused(start(&world, settings), DefinitionMismatch, words);
    }
    assert_eq!(world.store.snapshot(), before);
}

#[test]
fn processes_that_would_send_one_key_to_two_shards_do_not_share_a_name() {
    let (world, sharded) = (World::new(), orders().layout(preset("sharded")));
    start(&world, sharded.clone()).unwrap();
    refused(
        start(&world, sharded.hash_keys(true)),
        DefinitionMismatch,
        &["hash_keys"],
    );
}

#[test]
fn constants_tuning_and_the_spelling_of_a_layout_may_change() {
    let (world, twitter) = (World::new(), preset("twitter"));
    let spelt_out = Layout::custom(&twitter.spec(), twitter.epoch_unix_ms(), ms(1)).unwrap();
    let first = start(&world, pinned(4).layout(twitter).field("datacenter", 3)).unwrap();
    let tuned = pinned(4).layout(spelt_out).lease(ms(100)).max_ahead(ms(0));
    let second = start(&world, tuned.field("datacenter", 31)).unwrap();
    for (run, datacenter) in [(first, 3), (second, 31)] {
        let id = run.id();
        assert_eq!(
            (run.field_of(id, "datacenter"), run.field_of(id, "worker")),
            (datacenter, 4)
        );
    }
}

#[test]
fn two_names_on_one_layout_take_different_node_ids() {
    let world = World::new();
    let named = |name| start(&world, Snowflake::builder(name).node(Node::Range(0..=1))).unwrap();
    assert_unique(
        [named("orders"), named("refunds")]
            .iter()
            .map(Running::node),
    );
}

#[test]
fn layouts_that_could_issue_each_others_ids_share_a_pool_unless_one_is_named() {
    let world = World::new();
    let _holder = start(&world, pinned(3 << 5 | 4)).unwrap();
    let same_bits = |name| {
        let settings = Snowflake::builder(name).layout(preset("twitter"));
        settings.field("datacenter", 3).node(Node::Pinned(4))
    };
    refused(start(&world, same_bits("tweets")), NodeInUse, &["orders"]);
    start(&world, same_bits("apart").pool("x")).unwrap();
}

#[test]
fn store_id_refuses_another_store_and_an_emptied_one() {
    let world = World::new();
    let id = start(&world, orders())
        .unwrap()
        .ids
        .health()
        .store_id
        .unwrap();
    start(&world, orders().store_id(&id)).unwrap();
    refused(
        start(&world, orders().store_id("other")),
        WrongStore,
        &["other", &id],
    );
    world.store.restore(&[]);
    refused(
        start(&world, orders().store_id(&id)),
        WrongStore,
        &["empty"],
    );
    let admin = orders().store_id(&id).admin(world.store.clone()).unwrap();
    refused(admin.status(), WrongStore, &[]);
    refused(admin.raise(Id::new(1)), WrongStore, &[]);
    assert_eq!(world.store.snapshot(), []);
}

#[test]
fn a_shard_field_over_a_neighbours_node_bits_needs_its_own_pool() {
    let world = World::new();
    start(&world, orders()).unwrap();
    let epoch = preset("snowflake").epoch_unix_ms();
    let layout = nivid::Layout::custom("time:41,node:6,shard:4,sequence:12", epoch, ms(1));
    let refunds = Snowflake::builder("refunds").layout(layout.unwrap());
    refused(
        start(&world, refunds.clone()),
        DefinitionMismatch,
        &["orders", "shard", "pool"],
    );
    start(&world, refunds.pool("apart")).unwrap();
}
