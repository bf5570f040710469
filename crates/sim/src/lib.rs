//! Runs the library's own generators on simulated clocks and a simulated store, on one thread.
//! A seed decides everything, so a failure replays from it. See `docs/internals/testing.md`.
//!
//! `world` has the machines, the store and the faults, and knows no kind of ID. A kind brings a
//! `Workload`, with its own checks.

mod counts;
mod floor;
mod idle;
mod keyed;
mod operator;
mod report;
mod snowflake;
mod user;
mod world;

use std::fmt;

pub use report::{Check, Report, Tally, Violation};

/// What is simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scenario {
    /// Snowflake generators, under every fault that the promise covers.
    Snowflake,
    /// Snowflake generators whose store loses writes.
    SnowflakeLoss,
    /// Snowflake generators whose store is copied to another.
    SnowflakeCopy,
    /// Counters, under every fault that the promise covers.
    Counter,
    /// Serials under those faults, across midnight or a change of daylight-saving time.
    Serial,
    /// Counters and serials with no fault: no gap, and no wait at midnight.
    CountQuiet,
    /// Counters and serials whose store loses writes, and an operator who ends the pauses.
    CountLoss,
    /// Counters and serials whose store is copied to another.
    CountCopy,
    /// Counts for each key, with few keys open, under every fault that the promise covers.
    Keys,
    /// Counts for each key whose store loses writes, and an operator who ends the pauses.
    KeyLoss,
    /// A process that issues nothing, and what its watch costs the store.
    Idle,
}

impl Scenario {
    /// Every scenario.
    pub const ALL: [Self; 11] = [
        Self::Snowflake,
        Self::SnowflakeLoss,
        Self::SnowflakeCopy,
        Self::Counter,
        Self::Serial,
        Self::CountQuiet,
        Self::CountLoss,
        Self::CountCopy,
        Self::Keys,
        Self::KeyLoss,
        Self::Idle,
    ];

    /// Runs one seed. With `traced`, the report lists all that happened.
    pub fn run(self, seed: u64, traced: bool) -> Report {
        let world = world::World::new(seed, traced);
        match self {
            Self::Snowflake => snowflake::under_faults(&world),
            Self::SnowflakeLoss => snowflake::across_losses(&world),
            Self::SnowflakeCopy => snowflake::across_a_copy(&world),
            Self::Counter => counts::counters_under_faults(&world),
            Self::Serial => counts::serials_under_faults(&world),
            Self::CountQuiet => counts::without_faults(&world),
            Self::CountLoss => counts::across_losses(&world),
            Self::CountCopy => counts::across_a_copy(&world),
            Self::Keys => keyed::under_faults(&world),
            Self::KeyLoss => keyed::across_losses(&world),
            Self::Idle => idle::watch_cost(&world),
        }
        world.report()
    }

    /// Runs each seed and adds up what happened. The error says how to replay the first failure.
    pub fn run_all(self, seeds: impl IntoIterator<Item = u64>) -> Result<Tally, String> {
        let mut tally = Tally::default();
        for seed in seeds {
            let report = self.run(seed, false);
            if let Some(violation) = report.violation {
                return Err(format!(
                    "seed {seed} failed: {violation}\n\
                     replay it: cargo run -p nivid-sim -- {self} {seed} --trace"
                ));
            }
            tally.merge(&report.tally);
        }
        Ok(tally)
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Snowflake => "snowflake",
            Self::SnowflakeLoss => "snowflake-loss",
            Self::SnowflakeCopy => "snowflake-copy",
            Self::Counter => "counter",
            Self::Serial => "serial",
            Self::CountQuiet => "count-quiet",
            Self::CountLoss => "count-loss",
            Self::CountCopy => "count-copy",
            Self::Keys => "keys",
            Self::KeyLoss => "key-loss",
            Self::Idle => "idle",
        })
    }
}
