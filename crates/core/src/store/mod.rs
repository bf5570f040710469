//! Where reservations are kept: a durable map that knows nothing about IDs.

mod file;
mod history;
pub(crate) mod indexing;
mod interface;
mod memory;
mod workers;

pub use file::FileStore;
pub use history::History;
pub use interface::{
    Durability, FirstUse, MAX_KEY_BYTES, MAX_LISTED, MAX_VALUE_BYTES, PAGE_RECORDS, Page, ROOT_KEY,
    Store, StoreFuture, Swap,
};
pub use memory::MemoryStore;

pub use crate::fork::ForkGuard;
