//! A process with several generators that crashes again and again, on the default lease.

use std::collections::BTreeMap;

use crate::support::assert_unique;
use crate::support::store::Connection;
use crate::*;

const GENERATORS: usize = 8;
const RESTART: Duration = ms(5_000);

fn twitter(number: usize) -> SnowflakeBuilder {
    Snowflake::builder(format!("g{number}")).layout(preset("twitter"))
}

fn server(world: &Rc<World>, host: &str) -> Vec<Running> {
    let process = world.process_on(host);
    let open = |number| start_in(Rc::clone(&process), twitter(number)).unwrap();
    (0..GENERATORS).map(open).collect()
}

fn lease_seconds(one: &Running) -> u64 {
    one.ids.health().reserved_for.unwrap().as_secs()
}

/// Runs a server for each life, and rests after each crash. Gives the most node IDs that were
/// reserved at once, and the longest time that a start took.
fn crash_loop(
    world: &Rc<World>,
    runs: impl IntoIterator<Item = (Duration, Duration)>,
) -> (usize, i64) {
    let (mut reserved_until, mut ids) = (BTreeMap::new(), Vec::new());
    let (mut most, mut longest_ms) = (0, 0);
    for (life, rest) in runs {
        let began_ms = world.time.now_ms();
        let running = server(world, "alpha");
        let now_ms = world.time.now_ms();
        longest_ms = longest_ms.max(now_ms - began_ms);
        reserved_until.retain(|_, until_ms| *until_ms > now_ms);
        reserved_until.extend(running.iter().map(|one| (one.node(), i64::MAX)));
        most = most.max(reserved_until.len());
        ids.extend(running.iter().map(Running::id));
        world.pass(life);
        for one in running {
            ids.push(one.ids.try_next().unwrap());
            let left_ms = one.ids.health().reserved_for.unwrap().as_millis() as i64;
            reserved_until.insert(one.node(), world.time.now_ms() + left_ms);
        }
        world.pass(rest);
    }
    assert_unique(ids);
    (most, longest_ms)
}

#[test]
fn restarts_5_s_apart_hold_three_node_ids_for_each_generator_however_long_the_runs() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut patterns = Vec::from_iter([0, 1, 3, 9, 30, 59, 61].map(|seconds| vec![seconds; 15]));
    // Each run is just long enough to outlast the later ones, if leases grew with age.
    patterns.push(vec![600, 35, 15, 5, 1, 0, 0, 0, 0]);
    patterns.push(Vec::from_iter(
        (0..60).map(|_| random.u64(0..90) >> random.u32(0..6)),
    ));
    for lives in patterns {
        let runs = lives.iter().map(|seconds| (ms(seconds * 1000), RESTART));
        let (most, longest_ms) = crash_loop(&World::with_store_clock(), runs);
        assert!(most <= 3 * GENERATORS, "{most} with {lives:?}");
        assert_eq!(longest_ms, 0, "{lives:?}");
    }
}

#[test]
fn the_back_off_of_kubernetes_holds_no_more() {
    for first_life in [0, 700_000] {
        let lives = [first_life].into_iter().chain(std::iter::repeat(100));
        let rests = [0, 10, 20, 40, 80, 160, 300].map(Duration::from_secs);
        let found = crash_loop(&World::new(), lives.map(ms).zip(rests));
        assert_eq!(found, (2 * GENERATORS, 0));
    }
}

#[test]
fn beside_two_healthy_servers_a_restart_waits_only_for_the_last_run() {
    let world = World::new();
    let healthy = [server(&world, "beta"), server(&world, "gamma")];
    let (_, longest_ms) = crash_loop(&world, [(ms(500), RESTART); 30]);
    assert!((1..5_000).contains(&longest_ms), "{longest_ms}");
    for one in healthy.iter().flatten() {
        assert_eq!(one.ids.health().node_changes, 0);
    }
}

#[test]
fn a_trial_ends_after_one_usual_lease_without_a_stall() {
    let world = World::new();
    drop(server(&world, "alpha"));
    let one = server(&world, "alpha").remove(0);
    assert_eq!(lease_seconds(&one), 8);
    one.process.store.set(Connection::Refused);
    one.trickle(6, ms(1_000));
    one.process.store.set(Connection::Up);
    one.trickle(53, ms(1_000));
    assert!(lease_seconds(&one) <= 8);
    one.trickle(3, ms(1_000));
    assert!(lease_seconds(&one) >= 58);
}

#[test]
fn other_starts_have_their_whole_lease_at_once() {
    let world = World::new();
    let on = |host, settings| lease_seconds(&start_in(world.process_on(host), settings).unwrap());
    // The pool has room, although the run before has crashed.
    assert_eq!([on("delta", twitter(0)), on("delta", twitter(0))], [60, 60]);

    let first = server(&world, "alpha");
    assert!(first.iter().all(|one| lease_seconds(one) == 60));
    assert_eq!(on("beta", twitter(0)), 60);
    assert_eq!(on("alpha", twitter(0).lease(ms(90_000))), 90);

    first[1].close().unwrap();
    assert_eq!(on("alpha", twitter(1)), 60);
}
