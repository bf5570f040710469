//! The library as it is, over a fixed set of seeds.

use std::process::Command;

use nivid_sim::Scenario;

/// A fault that never happens, or never bites, tests nothing.
fn passes_and_shows(scenario: Scenario, seeds: u64, events: &[&str]) {
    let tally = scenario
        .run_all(0..seeds)
        .unwrap_or_else(|failure| panic!("{failure}"));
    for event in events {
        assert!(tally.of(event) > 0, "no {event} happened:\n{tally}");
    }
}

#[test]
fn snowflake_ids_stay_unique_and_rising_and_resume_after_faults() {
    let faults = [
        "crash",
        "close",
        "drop",
        "pause",
        "stall",
        "partition",
        "store down",
        "busy",
        "lost write",
        "late write",
        "unacknowledged write",
        "small step back",
        "small step ahead",
        "large step back",
        "large step ahead",
        "drift",
        "lossless failover",
        "durable restart",
        "complete raise",
    ];
    let effects = [
        "id",
        "conflict",
        "takeover",
        "node change",
        "order break",
        "fall",
        "wait",
        "would-block",
        "closed",
        "no-free-node",
        "node-in-use",
        "clock-behind",
        "clock-skew",
        "store-unavailable",
    ];
    passes_and_shows(Scenario::Snowflake, 100, &[&faults[..], &effects].concat());
}

const LOSS_EVENTS: &[&str] = &[
    "failover",
    "restore",
    "volatile restart",
    "flush",
    "rollback",
    "request to the old server",
    "crash",
    "pause",
    "partition",
    "unacknowledged write",
    "alarm",
    "noticed in time",
    "store-went-back",
];
const COPY_EVENTS: &[&str] = &[
    "copy",
    "interrupted copy",
    "crash",
    "store-moved",
    "not-initialised",
];

#[test]
fn snowflakes_recover_alone_from_a_loss_and_a_holder_with_enough_left_never_stalls() {
    let events = ["call through a pause", "takeover", "skip"];
    passes_and_shows(
        Scenario::SnowflakeLoss,
        50,
        &[LOSS_EVENTS, &events].concat(),
    );
}

#[test]
fn snowflake_ids_stay_unique_while_the_store_is_copied() {
    passes_and_shows(Scenario::SnowflakeCopy, 50, COPY_EVENTS);
}

const COUNT_EVENTS: &[&str] = &[
    "id",
    "crash",
    "close",
    "drop",
    "pause",
    "store down",
    "lossless failover",
    "durable restart",
    "busy",
    "lost write",
    "late write",
    "unacknowledged write",
    "conflict",
    "takeover",
    "wait",
    "would-block",
    "store-unavailable",
    "exhausted",
];

#[test]
fn counters_stay_unique_and_rising_and_resume_after_faults() {
    let events = [
        "adaptive block",
        "fixed block",
        "block of one",
        "interleaved",
        "complete raise",
    ];
    passes_and_shows(Scenario::Counter, 25, &[COUNT_EVENTS, &events].concat());
}

#[test]
fn serials_stay_unique_and_dated_by_their_own_clock_when_the_day_changes() {
    let events = [
        "seq",
        "random",
        "new period",
        "two periods at once",
        "hour skipped",
        "hour repeated",
        "order break",
    ];
    passes_and_shows(Scenario::Serial, 40, &[COUNT_EVENTS, &events].concat());
}

#[test]
fn without_faults_a_lone_process_leaves_no_gap_and_no_one_waits_at_midnight() {
    let events = [
        "gapless period",
        "drained period",
        "new period without a wait",
        "close",
    ];
    passes_and_shows(Scenario::CountQuiet, 30, &events);
}

#[test]
fn a_count_pauses_after_a_loss_until_the_operator_acts_or_a_new_period_begins() {
    let events = [
        "skip",
        "complete raise",
        "declare new",
        "resumed by the operator",
        "resumed by period",
    ];
    passes_and_shows(Scenario::CountLoss, 120, &[LOSS_EVENTS, &events].concat());
}

#[test]
fn counts_stay_unique_while_the_store_is_copied() {
    passes_and_shows(Scenario::CountCopy, 50, COPY_EVENTS);
}

#[test]
fn counts_for_each_key_stay_unique_and_rising_through_evictions_and_faults() {
    let events = [
        "id",
        "closed key",
        "complete raise",
        "crash",
        "conflict",
        "late write",
    ];
    passes_and_shows(Scenario::Keys, 40, &events);
}

#[test]
fn counts_for_each_key_stay_unique_when_a_loss_takes_whole_keys() {
    let events = ["closed key", "alarm", "skip", "declare new keys"];
    passes_and_shows(Scenario::KeyLoss, 40, &events);
}

#[test]
fn the_watch_of_an_idle_process_costs_little_however_many_generators_it_has() {
    let events = [
        "one generator",
        "many generators",
        "idle read",
        "idle write",
        "node write",
    ];
    passes_and_shows(Scenario::Idle, 12, &events);
}

#[test]
fn a_seed_gives_the_same_trace_twice_and_in_another_process() {
    for scenario in Scenario::ALL {
        let mut traces = Vec::new();
        for seed in 0..2 {
            let report = scenario.run(seed, true);
            assert!(report == scenario.run(seed, true), "{scenario} {seed}");
            assert_eq!(report.tally, scenario.run(seed, false).tally);
            assert!(!traces.contains(&report.trace), "the seed changed nothing");
            traces.push(report.trace);
        }
        let replay = Command::new(env!("CARGO_BIN_EXE_nivid-sim"))
            .args([&scenario.to_string(), "0", "--trace"])
            .output()
            .unwrap();
        assert!(replay.stdout.starts_with(traces[0].join("\n").as_bytes()));
    }
}
