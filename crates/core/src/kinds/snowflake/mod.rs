//! Snowflake IDs: a time, a leased node ID and a sequence in 63 bits.

mod acquire;
mod admin;
mod backfill;
mod builder;
mod clock_check;
mod crowd;
mod generator;
mod holding;
mod issuer;
mod lease;
mod modes;
mod node;
mod node_set;
mod occupancy;
mod pinned;
mod plan;
mod raise;
mod rehearsal;
mod renewer;
mod sequencer;
mod settings;
mod shape;
mod stored;
mod ticker;
mod vacancies;

pub use admin::{PoolStatus, SnowflakeAdmin};
pub use backfill::Backfill;
pub use builder::SnowflakeBuilder;
pub use generator::{Keyed, Snowflake};
pub use modes::{ClockMode, OnRollback};
pub use node::Node;
pub use rehearsal::{Rehearsal, Rehearsed};
pub(crate) use stored::StoredSnowflake;
