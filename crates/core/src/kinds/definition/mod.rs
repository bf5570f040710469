//! What the store knows of a generator's name: its settings, its past, and whether it may reserve.

mod conflicts;
mod identity;
pub(crate) mod late;
pub(crate) mod stored;
mod tracker;
mod view;

pub(crate) use identity::{Identity, Purpose};
pub(crate) use tracker::ViewTracker;
pub(crate) use view::StoreView;
