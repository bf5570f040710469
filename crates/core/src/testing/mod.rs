//! For testing a store of your own.

mod conformance;
mod manual;

pub use conformance::{check_pages, check_store};
pub use manual::ManualDriver;

pub use crate::host::Host;
