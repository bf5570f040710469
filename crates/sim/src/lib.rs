//! Runs the library's own generators on simulated clocks and a simulated store, on one thread.
//! A seed decides everything, so a failure replays from it. See `docs/testing.md`.
//!
//! `world` has the machines, the store and the faults, and knows no kind of ID. A kind brings a
//! `Workload`, with its own checks.

mod report;
mod snowflake;
mod world;

use std::fmt;

pub use report::{Check, Report, Tally, Violation};

/// What is simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scenario {
    /// Snowflake generators, under every fault that the promise covers.
    Snowflake,
    /// Snowflake generators whose store is restored from a backup, or emptied.
    SnowflakeRestore,
}

impl Scenario {
    /// Every scenario.
    pub const ALL: [Self; 2] = [Self::Snowflake, Self::SnowflakeRestore];

    /// Runs one seed. With `traced`, the report lists all that happened.
    pub fn run(self, seed: u64, traced: bool) -> Report {
        let world = world::World::new(seed, traced);
        match self {
            Self::Snowflake => snowflake::under_faults(&world),
            Self::SnowflakeRestore => snowflake::across_a_restore(&world),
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
            Self::SnowflakeRestore => "snowflake-restore",
        })
    }
}
