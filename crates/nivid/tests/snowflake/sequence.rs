//! What happens within a tick, and when it is full.

use nivid::ErrorKind::{InvalidInput, WouldBlock};

use crate::support::world::START_MS;
use crate::support::{assert_rising, assert_unique, refused};
use crate::*;

#[test]
fn a_full_tick_runs_into_the_next_which_starts_at_zero() {
    let world = World::new();
    let run = start(&world, orders()).unwrap();
    let issued: Vec<_> = (0..4_096 + 2)
        .map(|_| run.ids.try_next().unwrap())
        .collect();
    assert_rising(&issued);
    assert_eq!(run.ids.health().issued, 4_098);
    let first_ahead = *issued
        .iter()
        .find(|id| run.time_of(**id) > START_MS)
        .unwrap();
    assert_eq!(
        (
            run.time_of(first_ahead),
            run.field_of(first_ahead, "sequence")
        ),
        (START_MS + 1, 0)
    );
}

#[test]
fn issuing_stops_at_max_ahead_and_sleeps_to_the_next_tick() {
    for ahead_ms in [0, 5] {
        let world = World::new();
        let run = start(&world, orders().max_ahead(ms(ahead_ms))).unwrap();
        let last = std::iter::from_fn(|| run.ids.try_next().ok())
            .take(100_000)
            .last()
            .unwrap();
        assert_eq!(run.time_of(last), START_MS + ahead_ms as i64);
        // Refused calls use nothing up.
        for _ in 0..10_000 {
            assert_eq!(
                refused(run.ids.try_next(), WouldBlock, &[]).retry_after(),
                Some(ms(1))
            );
        }
        let next = run.id();
        assert_eq!(world.elapsed(), ms(1));
        assert_eq!(
            (run.time_of(next), run.field_of(next, "sequence")),
            (run.time_of(last) + 1, 0)
        );
    }
}

#[test]
fn a_tick_longer_than_the_timeout_is_still_waited_for() {
    let world = World::new();
    let layout = Layout::custom("time:30,node:4,sequence:2", 0, ms(60_000)).unwrap();
    assert_rising(&start(&world, orders().layout(layout)).unwrap().take(9));
    assert_eq!(world.elapsed(), ms(120_000));
}

#[test]
fn light_traffic_spreads_evenly_over_shards() {
    for per_tick in [1, 2] {
        let world = World::new();
        let run = start(&world, orders()).unwrap();
        let first_of_tick = |_| {
            world.pass(ms(1));
            run.take(per_tick)[0]
        };
        let issued: Vec<_> = (0..10_240).map(first_of_tick).collect();
        assert!(
            issued
                .iter()
                .all(|id| run.field_of(*id, "sequence") < 2_048)
        );
        for shards in [2, 4, 16, 1_024] {
            let mut counts = vec![0.0_f64; shards];
            for id in &issued {
                counts[id.as_u64() as usize % shards] += 1.0;
            }
            let (mean, freedom) = (issued.len() as f64 / shards as f64, shards as f64 - 1.0);
            let chi_square: f64 = counts
                .iter()
                .map(|count| (count - mean).powi(2) / mean)
                .sum();
            let five_sigma = freedom + 5.0 * (2.0 * freedom).sqrt();
            assert!(chi_square < five_sigma, "modulo {shards}: {chi_square}");
        }
    }
}

#[test]
fn every_preset_that_can_issue_gives_rising_ids_of_the_present() {
    // Before the end of the shortest-lived preset, and after the latest epoch.
    let times = [1_600_000_000_000, START_MS];
    for layout in Layout::presets().filter(Layout::can_issue) {
        let now_ms = times
            .into_iter()
            .find(|time| layout.tick_at(*time).is_ok())
            .unwrap();
        let world = World::at(now_ms);
        let run = start(&world, orders().layout(layout.clone())).unwrap();
        let mut issued = vec![Id::new(0); 10_000];
        match run.ids.with_key("1") {
            Ok(keyed) => world.run(keyed.fill_async(&mut issued)).unwrap(),
            Err(_) => issued = run.take(10_000),
        }
        assert_rising(&issued);
        assert_eq!(
            layout.decode(issued[0]).unwrap().tick(),
            layout.tick_at(now_ms).unwrap()
        );
    }
}

#[test]
fn the_last_id_of_the_js_preset_survives_a_double() {
    let world = World::at(preset("js").end_unix_ms() - 1);
    let run = start(&world, pinned(31).layout(preset("js"))).unwrap();
    let last = std::iter::from_fn(|| run.ids.try_next().ok())
        .take(1_000)
        .last()
        .unwrap();
    assert_eq!(last.as_u64(), (1 << 53) - 1);
}

#[test]
fn layouts_without_a_node_or_a_sequence_still_never_repeat() {
    for fields in [
        "time:41,sequence:4",
        "time:41,node:4",
        "time:41",
        "node:4,time:41,sequence:4",
    ] {
        let (world, mut issued) = (World::new(), Vec::new());
        for _ in 0..3 {
            let run = start(&world, orders().layout(custom(fields))).unwrap();
            issued.extend(run.take(1_500));
            run.close().unwrap();
        }
        assert_rising(&issued);
    }
}

#[test]
fn a_shard_field_takes_its_value_from_the_key() {
    let world = World::new();
    let run = start(&world, orders().layout(preset("sharded"))).unwrap();
    let with_key = |key: u64| {
        let id = run
            .ids
            .with_key(&key.to_string())
            .unwrap()
            .try_next()
            .unwrap();
        assert_eq!(run.field_of(id, "shard"), key % 256);
        id
    };
    assert_unique((0..1_000).map(with_key));
    refused(run.next(), InvalidInput, &["needs a key"]);
    let plain = start(&World::new(), orders()).unwrap();
    refused(plain.ids.with_key("7"), InvalidInput, &["no shard field"]);
}
