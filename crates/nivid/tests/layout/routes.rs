//! An ID and its key lead to the same database and table.

use std::collections::HashSet;
use std::time::Duration;

use nivid::layout::Role;
use nivid::{Id, Layout, MemoryStore, Router, Shards, Snowflake};
use proptest::prelude::*;

use crate::properties::layouts;
use crate::{assert_refused, preset};

fn router(layout: &str, shards: &str) -> nivid::Result<Router> {
    Router::new(&preset(layout), shards.parse()?)
}

fn keys() -> impl Strategy<Value = String> {
    prop_oneof![
        any::<u64>().prop_map(|key| key.to_string()),
        "[+-]?[0-9]{1,22}",
        ".{0,12}"
    ]
}

fn counts() -> impl Strategy<Value = u64> {
    prop_oneof![
        (0..64u32).prop_map(|bits| 1 << bits),
        1..300u64,
        1..=u64::MAX
    ]
}

proptest! {
    #[test]
    fn a_count_is_taken_exactly_if_every_id_is_on_its_keys_shard(
        layout in layouts(Just(1000)),
        count in counts(),
        (key, other_bits) in any::<(u64, u64)>(),
    ) {
        let router = Router::new(&layout, Shards::new(count).unwrap());
        let Some(field) = layout.field_of(Role::Shard) else {
            prop_assert_eq!(router.unwrap().route(Id::new(other_bits)).shard, other_bits % count);
            return Ok(());
        };
        if let Ok(router) = router {
            let mask = field.max() << field.shift();
            let id = Id::new(other_bits & !mask | (key << field.shift()) & mask);
            prop_assert_eq!(router.route(id).shard, key % count);
            prop_assert_eq!(router.route_key(&key.to_string()).unwrap(), router.route(id));
        } else {
            let key_with_field_0 = field.max() + 1;
            prop_assert_ne!(key_with_field_0 % count, 0);
        }
    }

    #[test]
    fn each_shard_has_a_table_of_its_own(databases in 1..9u64, tables in 1..9u64, deal: bool) {
        let shards = Shards::grid(databases, tables).unwrap();
        let router = Router::modulo(shards.interleave(deal));
        let places = (0..shards.count()).map(|id| router.route(Id::new(id)));
        let places: HashSet<_> = places.map(|place| (place.database, place.table)).collect();
        prop_assert_eq!(places.len() as u64, databases * tables);
        prop_assert!(places.iter().all(|&(database, table)| database < databases && table < tables));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn a_generators_ids_are_where_their_keys_are(
        fields in Just(vec!["node:6", "sequence:8", "shard:8"]).prop_shuffle(),
        (database_bits, table_bits) in (0..=4u32, 0..=4u32),
        (hash_keys, deal) in any::<(bool, bool)>(),
        keys in prop::collection::vec(keys(), 1..20),
    ) {
        let fields = format!("time:41,{}", fields.join(","));
        let layout = Layout::custom(&fields, 1_577_836_800_000, Duration::from_millis(1)).unwrap();
        let builder = Snowflake::builder("orders").layout(layout).hash_keys(hash_keys);
        let shards = Shards::grid(1 << database_bits, 1 << table_bits).unwrap();
        let router = builder.router(shards.interleave(deal)).unwrap();
        let orders = builder.open(MemoryStore::new()).unwrap();
        for key in keys {
            let (keyed, mut ids) = (orders.with_key(&key).unwrap(), [Id::default(); 4]);
            keyed.fill(&mut ids[1..]).unwrap();
            ids[0] = keyed.next_id().unwrap();
            prop_assert_eq!(ids.map(|id| router.route(id)), [router.route_key(&key).unwrap(); 4]);
        }
    }
}

#[test]
fn a_shard_field_above_the_sequence_decides_alone() {
    for name in ["redis", "instagram"] {
        let fields = [("shard", 1341), ("sequence", 905)];
        let id = preset(name).make(1_500_000_000_000, &fields).unwrap();
        let router = router(name, "4x16").unwrap();
        let place = router.route(id);
        assert_eq!((place.shard, place.database, place.table), (61, 3, 13));
        assert_eq!(router.route_key("1341").unwrap(), place);
        assert_eq!(router.skew(), None);
    }
}

#[test]
fn a_refused_count_comes_with_those_that_work() {
    assert_refused(
        router("sharded", "3x4"),
        &["12 shards", "1 to 256", "8 or 16"],
    );
    assert_refused(router("sharded", "512"), &["such as 256"]);
    assert_refused(router("redis", &u64::MAX.to_string()), &["such as 4096"]);
    for none in ["0", "0x4", "4x0"] {
        assert_refused(router("snowflake", none), &[none, "count from 1"]);
    }
    assert_refused(router("snowflake", "4294967296x4294967296"), &["use fewer"]);
    for text in ["", "-4", "4x", "2x2x2", "1.5", "18446744073709551616"] {
        assert_refused(router("snowflake", text), &[text, "such as 4x16"]);
    }
}

#[test]
fn a_key_is_refused_where_ids_do_not_follow_it() {
    let by_id = router("snowflake", "16").unwrap();
    assert_refused(by_id.route_key("7"), &["`snowflake`", "no shard field"]);
    let counter = Router::modulo(Shards::new(16).unwrap());
    assert_refused(counter.route_key("7"), &["no shard field"]);
}

#[test]
fn skew_is_reported_where_a_still_bit_decides() {
    for name in ["vesta", "vesta-min-granularity", "sonyflake"] {
        assert!(preset(name).skew(10).unwrap().contains("`machine`"));
        assert_eq!(preset(name).skew(15), None);
    }
    assert_eq!(Layout::default().skew(2048), None);
    assert!(Layout::default().skew(4096).unwrap().contains("`sequence`"));
    assert_eq!(preset("sharded").skew(256), None);
    assert_eq!(preset("sonyflake").skew(0), None);
}
