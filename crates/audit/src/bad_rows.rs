//! The rows that hold no ID: all are counted, and the first are kept.

use std::collections::BTreeMap;

use crate::column::Place;
use crate::report::{BadRow, MAX_LINES};

#[derive(Default)]
pub(crate) struct BadRows {
    count: u64,
    /// Whether any could hold an ID, as an empty cell cannot.
    pub(crate) may_hide_id: bool,
    /// By place, and by number, since a line of JSON holds many rows.
    first: BTreeMap<(Place, u64), String>,
}

impl BadRows {
    #[cold]
    pub(crate) fn add(&mut self, place: Place, may_hide_id: bool, reason: impl FnOnce() -> String) {
        self.count += 1;
        self.may_hide_id |= may_hide_id;
        let key = (place, self.count);
        if self.first.len() == MAX_LINES {
            match self.first.last_entry() {
                Some(last) if key < *last.key() => drop(last.remove()),
                _ => return,
            }
        }
        self.first.insert(key, reason());
    }

    /// The first rows, and the count of all.
    pub(crate) fn list(&self, files: &[String]) -> (Vec<BadRow>, u64) {
        let rows = self.first.iter().map(|((place, _), reason)| BadRow {
            file: files[place.file].clone(),
            line: place.line,
            reason: reason.clone(),
        });
        (rows.collect(), self.count)
    }
}
