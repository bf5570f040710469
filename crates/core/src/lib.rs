//! Nivid's engine: layouts, the reservation protocol and the typed generators.
//!
//! Programs depend on the crate `nivid`, which has all of this under the same paths. This crate is
//! what the stores and the client are built on.

pub mod admin;
mod clock;
mod error;
mod ff1;
mod fork;
pub mod format;
mod generator;
mod host;
mod kinds;
pub mod layout;
mod public;
mod quote;
pub mod raw;
mod reserve;
mod setup;
pub mod store;
mod sync;
#[cfg(feature = "testing")]
pub mod testing;
pub mod time;

pub use error::{Error, ErrorKind, Result};
pub use generator::Generator;
pub use generator::batch::{Batch, Ids};
pub use generator::for_key::ForKey;
pub use kinds::Health;
pub use kinds::counter::{Counter, CounterBuilder};
pub use kinds::serial::{DecodedSerial, Serial, SerialBuilder, Template};
pub use kinds::snowflake::{
    Backfill, ClockMode, Keyed, Node, OnRollback, Rehearsal, Rehearsed, Snowflake, SnowflakeBuilder,
};
pub use kinds::standard::{
    FieldValue, ObjectId, StandardId, StandardKind, Ulid, object_id, ulid, uuid4, uuid7,
};
pub use layout::{Encoding, Id, Layout, Router, Shards};
pub use store::{FileStore, MemoryStore, Store};
pub use uuid::Uuid;
