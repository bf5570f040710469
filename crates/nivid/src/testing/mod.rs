//! For testing a store of your own.

mod conformance;
mod manual;

pub use conformance::check_store;
#[doc(hidden)]
pub use manual::ManualDriver;

#[doc(hidden)]
pub use crate::host::Host;
