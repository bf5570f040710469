//! How node IDs are chosen, kept, lost and given back.

use nivid::ErrorKind::{ClockBehind, InvalidInput, NoFreeNode, NodeInUse};
use nivid::time::format_time;

use crate::support::logs::assert_logged;
use crate::support::store::Connection;
use crate::support::world::START_MS;
use crate::support::{HOUR_MS, assert_rising, assert_unique, refused};
use crate::*;

fn eight_nodes() -> SnowflakeBuilder {
    orders().layout(custom("time:41,node:3,sequence:12"))
}

fn start_many(world: &Rc<World>, count: usize, settings: &SnowflakeBuilder) -> Vec<Running> {
    (0..count)
        .map(|_| start(world, settings.clone()).unwrap())
        .collect()
}

#[test]
fn fifty_with_one_host_name_and_pid_get_fifty_node_ids() {
    let fleet = start_many(&World::new(), 50, &orders());
    assert_unique(fleet.iter().map(Running::node));
    assert_unique(fleet.iter().flat_map(|one| one.take(100)));
}

#[test]
fn a_list_of_ranges_gives_each_of_its_node_ids_and_no_other() {
    let settings = orders().node("12-14, 7,0-4，2-5,3".parse().unwrap());
    let world = World::new();
    // One that is free and has a record would otherwise be the first choice.
    start(&world, pinned(6)).unwrap().close().unwrap();
    let fleet = start_many(&world, 10, &settings);
    let mut nodes = Vec::from_iter(fleet.iter().map(Running::node));
    nodes.sort_unstable();
    assert_eq!(nodes, [0, 1, 2, 3, 4, 5, 7, 12, 13, 14]);
    refused(
        start(&world, settings),
        NoFreeNode,
        &["0 to 5, 7, 12 to 14"],
    );
}

#[test]
fn a_start_prefers_given_back_then_expired_then_unused_node_ids() {
    let world = World::new();
    drop(start(&world, pinned(1)).unwrap());
    for node in [9, 5] {
        start(&world, pinned(node)).unwrap().close().unwrap();
    }
    world.pass(LEASE * 2);
    let nodes: Vec<_> = start_many(&world, 4, &orders())
        .iter()
        .map(Running::node)
        .collect();
    assert_eq!(nodes[..3], [5, 9, 1]);
    assert_unique(nodes);
}

#[test]
fn the_first_node_id_of_a_pool_is_random() {
    let world = World::new();
    let first_in = |pool: u32| {
        let name = pool.to_string();
        start(&world, Snowflake::builder(&name).pool(&name))
            .unwrap()
            .node()
    };
    let nodes: std::collections::BTreeSet<_> = (0..20).map(first_in).collect();
    assert!(nodes.len() > 15, "{nodes:?}");
}

#[test]
fn more_clean_restarts_than_node_ids_all_start_at_once_and_rise() {
    let world = World::new();
    let mut issued = Vec::new();
    for _ in 0..40 {
        let run = start(&world, eight_nodes()).unwrap();
        issued.extend(run.take(3_000));
        run.close().unwrap();
    }
    assert_rising(&issued);
    assert_eq!(world.elapsed(), Duration::ZERO);
}

#[test]
fn after_all_holders_are_killed_new_ones_start_above_them_once_the_leases_end() {
    let world = World::new();
    let issue = |fleet: Vec<Running>| {
        fleet
            .iter()
            .flat_map(|one| one.take(100))
            .collect::<Vec<_>>()
    };
    let old = issue(start_many(&world, 8, &eight_nodes()));
    let new = issue(start_many(&world, 8, &eight_nodes()));
    assert!((LEASE..LEASE + ms(1_000)).contains(&world.elapsed()));
    assert!(old.iter().max() < new.iter().min());
}

#[test]
fn a_full_pool_is_refused_after_the_timeout_and_says_when_one_frees() {
    let world = World::new();
    let _fleet = start_many(&world, 8, &eight_nodes());
    let error = refused(
        start(&world, eight_nodes()),
        NoFreeNode,
        &["0 to 7", "frees at 2027-01-15T08:00:1"],
    );
    assert_eq!(world.elapsed(), TIMEOUT);
    assert!(error.retry_after().unwrap() <= LEASE + ms(1));
}

#[test]
fn a_range_bounds_the_node_ids() {
    let (world, settings) = (World::new(), orders().node("16-19".parse().unwrap()));
    let fleet = start_many(&world, 4, &settings);
    let mut nodes: Vec<_> = fleet
        .iter()
        .map(|one| one.field_of(one.id(), "node"))
        .collect();
    nodes.sort_unstable();
    assert_eq!(nodes, [16, 17, 18, 19]);
    refused(start(&world, settings), NoFreeNode, &["16 to 19"]);
}

#[test]
fn a_node_id_can_come_from_the_host_name() {
    let world = World::new();
    let on = |host, node| start_in(world.process_on(host), orders().node(node));
    let list = || Node::Hosts(vec!["alpha".into(), "beta".into()]);
    assert_eq!(on("ids-12.ids.local", Node::Ordinal).unwrap().node(), 12);
    assert_eq!(on("beta.example.com", list()).unwrap().node(), 1);
    refused(on("ids", Node::Ordinal), InvalidInput, &["ids", "-N"]);
    refused(
        on("ids-1024", Node::Ordinal),
        InvalidInput,
        &["1024", "0 to 1023"],
    );
    refused(on("gamma", list()), InvalidInput, &["gamma", "alpha, beta"]);
}

#[test]
fn a_second_process_pinned_to_a_node_id_is_refused_and_names_the_first() {
    let world = World::new();
    let first = start_in(world.process_on("alpha"), pinned(7)).unwrap();
    refused(
        start(&world, pinned(7)),
        NodeInUse,
        &["node 7", "alpha", "4242"],
    );
    assert!(world.elapsed() < LEASE / 2);
    assert_eq!(first.field_of(first.id(), "node"), 7);
}

#[test]
fn a_pinned_start_waits_out_a_crashed_holders_lease_even_past_the_timeout() {
    let world = World::new();
    let last = start(&world, pinned(7).lease(ms(30_000))).unwrap().id();
    let next = start(&world, pinned(7)).unwrap();
    assert!((ms(30_000)..ms(30_500)).contains(&world.elapsed()));
    assert!(next.id() > last);
}

#[test]
fn a_pinned_start_an_hour_in_the_past_is_refused_at_once_with_the_time_it_ends() {
    let world = World::new();
    drop(start(&world, pinned(7)).unwrap());
    let ends = format_time(START_MS + 5_001);
    let error = refused(
        start_with_clock_off(&world, -HOUR_MS, pinned(7)),
        ClockBehind,
        &[&ends],
    );
    assert_eq!(world.elapsed(), Duration::ZERO);
    assert!(error.retry_after().unwrap() >= ms(HOUR_MS as u64));
}

#[test]
fn an_automatic_start_in_the_past_takes_another_node_id() {
    for (back_ms, clean_exit) in [
        (5_000, false),
        (5_000, true),
        (HOUR_MS, false),
        (HOUR_MS, true),
    ] {
        let world = World::new();
        let first = start(&world, orders()).unwrap();
        let node = first.field_of(first.id(), "node");
        if clean_exit {
            first.close().unwrap();
        }
        drop(first);
        let second = start_with_clock_off(&world, -back_ms, orders()).unwrap();
        assert_ne!(second.node(), node);
        assert_eq!(second.time_of(second.id()), START_MS - back_ms);
    }
}

#[test]
fn a_holder_paused_past_its_lease_renews_if_no_one_came() {
    let world = World::new();
    let holder = start(&world, orders()).unwrap();
    let (node, before) = (holder.node(), holder.id());
    holder.process.paused.set(true);
    world.pass(LEASE * 10);
    holder.process.paused.set(false);
    let after = holder.id();
    assert!(after > before);
    assert_eq!(
        (holder.node(), holder.time_of(after)),
        (node, world.time.now_ms())
    );
}

#[test]
fn a_holder_that_comes_back_to_a_taken_node_id_moves_on() {
    let stop: fn(&Process, bool) = |process, away| process.paused.set(away);
    let cut_off: fn(&Process, bool) = |process, away| {
        process.store.set(if away {
            Connection::Silent
        } else {
            Connection::Up
        });
    };
    for set_away in [stop, cut_off] {
        let world = World::new();
        let first = start(&world, orders()).unwrap();
        let (node, mut issued) = (first.node(), first.take(100));
        set_away(&first.process, true);
        world.pass(LEASE * 2);
        let second = start(&world, orders()).unwrap();
        assert_eq!(second.node(), node);

        set_away(&first.process, false);
        issued.extend(first.take(10_000));
        assert_rising(&issued);
        assert_ne!(first.node(), node);
        assert_eq!(first.ids.health().node_changes, 1);
        assert_unique(issued.into_iter().chain(second.take(10_000)));
    }
}

#[test]
fn a_holder_that_was_replaced_gives_nothing_back() {
    let world = World::new();
    let first = start(&world, pinned(7)).unwrap();
    first.process.paused.set(true);
    let _second = start(&world, pinned(7)).unwrap();
    let before = world.store.snapshot();
    first.process.paused.set(false);
    first.close().unwrap();
    assert_eq!(world.store.snapshot(), before);
}

#[test]
fn a_pinned_holder_that_was_replaced_is_refused_until_its_rival_leaves() {
    let world = World::new();
    let first = start(&world, pinned(7)).unwrap();
    first.process.paused.set(true);
    let second = start_in(world.process_on("beta"), pinned(7)).unwrap();
    first.process.paused.set(false);
    refused(first.next(), NodeInUse, &["beta"]);
    let last = second.id();
    second.close().unwrap();
    world.pass(ms(1_000));
    assert!(first.id() > last);
}

#[test]
fn the_default_lease_on_a_remote_store_depends_on_how_scarce_node_ids_are() {
    for (node, seconds) in [("7", 30), ("0-254", 60), ("0-255", 180), ("auto", 180)] {
        let settings = Snowflake::builder("orders").node(node.parse().unwrap());
        let health = start(&World::new(), settings).unwrap().ids.health();
        assert_eq!(
            health.reserved_for.unwrap().as_secs(),
            seconds,
            "node = {node}"
        );
    }
}

#[test]
fn renewal_starts_when_a_fifth_of_the_lease_is_spent() {
    let world = World::new();
    let _holder = start(&world, orders()).unwrap();
    let claimed = world.store.snapshot();
    world.pass(LEASE / 5 - ms(1));
    assert_eq!(world.store.snapshot(), claimed);
    world.pass(ms(2));
    assert_ne!(world.store.snapshot(), claimed);
}

#[test]
fn claims_and_give_backs_are_logged() {
    let world = World::new();
    start_in(world.process_on("alpha"), pinned(7))
        .unwrap()
        .close()
        .unwrap();
    for action in ["claimed", "gave back"] {
        assert_logged(&[action, "node=7", "alpha", "pid=4242", "from=", "to="]);
    }
}
