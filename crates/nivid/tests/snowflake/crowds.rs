//! A process with hundreds of Snowflakes, whose default lease is 30 s since they are pinned.

use serde_json::Value;

use crate::*;

const CROWD: u64 = 300;

fn crowd(world: &Rc<World>, adjust: fn(SnowflakeBuilder) -> SnowflakeBuilder) -> Vec<Running> {
    let process = world.process();
    let open = |node| {
        let settings = Snowflake::builder("orders").node(Node::Pinned(node));
        start_in(Rc::clone(&process), adjust(settings)).unwrap()
    };
    (0..CROWD).map(open).collect()
}

/// The number `field` of each record whose key starts with `prefix`.
fn stored(world: &World, prefix: &str, field: &str) -> Vec<u64> {
    let read = |text: &str| {
        let json: Value = serde_json::from_str(&text[text.find('{').unwrap()..]).unwrap();
        json[field].as_u64().unwrap()
    };
    let records = world.store.snapshot().into_iter();
    let wanted = records.filter(|(key, _)| key.starts_with(prefix));
    wanted.map(|(_, text)| read(&text)).collect()
}

fn renewals_in_a_minute(world: &World) -> u64 {
    let writes = || stored(world, "node/", "revision").iter().sum::<u64>();
    let before = writes();
    world.pass(Duration::from_mins(1));
    writes() - before
}

#[test]
fn a_crowd_renews_25_a_second_and_keeps_four_fifths_of_its_lease_in_hand() {
    let world = World::new();
    let running = crowd(&world, |settings| settings);
    let in_hand = |each: &Running| each.ids.health().reserved_for.unwrap();
    assert!(running.iter().all(|each| in_hand(each) < ms(30_010)));
    for _ in 0..30 {
        world.pass(ms(1_000));
        assert!(running.iter().all(|each| in_hand(each) >= ms(24_000)));
    }
    assert_eq!(renewals_in_a_minute(&world), 25 * 60);
    // Commands take a holder for alive as long as its record says.
    assert_eq!(
        stored(&world, "node/", "lease_ms"),
        [36_000; CROWD as usize]
    );
}

#[test]
fn a_lease_that_is_set_does_not_grow() {
    let world = World::new();
    let _running = crowd(&world, |settings| settings.lease(ms(30_000)));
    assert_eq!(renewals_in_a_minute(&world), CROWD * 10);
    assert_eq!(
        stored(&world, "node/", "lease_ms"),
        [30_000; CROWD as usize]
    );
}
