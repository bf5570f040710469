//! The parts that stores, kinds and front ends are built from. A program that only takes IDs needs
//! none of them, and they may change in any release.

mod dry_run;
#[cfg(feature = "runtime")]
pub mod runtime;

pub use self::dry_run::DryRunStore;
pub use crate::fork::{PerProcess, spawn_thread};
pub use crate::generator::shared_window::SharedWindow;
pub use crate::generator::source::{Slots, Source, SourceFuture, not_integers, spell};
pub use crate::layout::route::DOUBTED_START_MS;
pub use crate::public::{KeyUse, PublicCodec, PublicKeyRecord};
pub use crate::quote::quoted;
pub use crate::reserve::check_name;
pub use crate::store::indexing::{INDEXED_PREFIXES, admits_first_release, indexed_prefix};
