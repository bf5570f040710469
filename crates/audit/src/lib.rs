//! What an export of IDs shows: duplicates, times, nodes, shards, and how to take over.
//!
//! This crate is a part of the `nivid` command, and has no stable API.

mod audit;
mod bad_rows;
mod cause;
mod cell;
mod column;
mod columns;
mod duplicates;
mod formatted;
mod guess;
mod integers;
mod nodes;
mod options;
mod periods;
mod record;
mod report;
mod rounding;
mod shape;
mod shell;
mod sort;
mod sorted;
mod speed;
mod spool;
mod strays;
mod survey;
mod take_over;
mod tape;
mod times;

pub use self::audit::Audit;
pub use self::options::{Candidate, DEFAULT_MEMORY, Expected, Options};
pub use self::report::{
    BadRow, Duplicate, KindCount, LayoutUsed, Nodes, Peak, Period, Plausible, Report, Rounded,
    RoundedBy, TakeOver, Times,
};
