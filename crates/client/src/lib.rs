//! IDs from Nivid's servers, over gRPC, with failover. Calls block, or run on any executor.
//!
//! A [`Generator`] is remote or embedded, so the choice can be left to configuration:
//!
//! ```
//! use std::time::Duration;
//!
//! use nivid_client::{Client, Generator};
//!
//! # let servers: Option<String> = None;
//! # let store = nivid::MemoryStore::new();
//! let orders: Generator = match servers {
//!     Some(servers) => Client::builder(servers.split(','))
//!         .connect()?
//!         .generator("orders")
//!         .prefetch(1000, Duration::from_secs(1))
//!         .open()?,
//!     None => nivid::Snowflake::builder("orders").open(store)?.into(),
//! };
//! assert_ne!(orders.next_id()?, orders.next_id()?);
//! # Ok::<(), nivid::Error>(())
//! ```

mod call;
mod client;
mod endpoint;
mod errors;
mod fleet;
mod prefetch;
mod public;
mod remote;
mod slots;

pub use client::{Client, ClientBuilder};
pub use nivid_core::Generator;
pub use remote::RemoteBuilder;
