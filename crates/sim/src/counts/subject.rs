//! The counter or serial that a run is about.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::checker::Checker;
use super::settings::Shape;

#[derive(Clone)]
pub(super) struct Counts {
    pub(super) shape: Shape,
    pub(super) checker: Arc<Mutex<Checker>>,
    /// No call that begins from then on may have to wait for the store.
    pub(super) never_waits_from_us: Option<u64>,
}

impl Counts {
    pub(super) fn never_waits_at(&self, now_us: u64) -> bool {
        self.never_waits_from_us.is_some_and(|from| now_us >= from)
    }
}

impl fmt::Debug for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Counter(steps) => steps.fmt(f),
            Shape::Serial(dated) => f.write_str(dated.template.text()),
        }
    }
}
