//! For testing a store of your own, and for running generators on a simulated machine.

mod conformance;
mod manual;

pub use conformance::check_store;
pub use manual::ManualDriver;

pub use crate::host::Host;
