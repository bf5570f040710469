//! The store's own side: a map with compare-and-swap, and its backups.

use std::collections::BTreeMap;
use std::time::SystemTime;

use nivid::store::Swap;

use super::{State, World};

#[derive(Default)]
pub(super) struct Records {
    current: BTreeMap<String, String>,
    backup: BTreeMap<String, String>,
}

/// A plain field of a record's JSON. It serves the trace and the tally, never a check.
fn field<'a>(record: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = record.split_once(&format!("\"{name}\":"))?;
    rest.split([',', '}']).next()
}

impl State {
    pub(super) fn get(&self, key: &str) -> Option<String> {
        self.records.current.get(key).cloned()
    }

    pub(super) fn list(&self, prefix: &str) -> Vec<(String, String)> {
        // Falling, since a store may list in any order.
        let records = self.records.current.iter().rev();
        records
            .filter(|(key, _)| key.starts_with(prefix))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }

    pub(super) fn store_time(&self) -> Option<SystemTime> {
        self.store_clock
            .map(|clock| clock.read(self.start_unix_us, self.now_us))
    }

    pub(super) fn swap(&mut self, key: &str, expected: Option<&str>, new: &str) -> Swap {
        if self.records.current.get(key).map(String::as_str) != expected {
            self.record("conflict", format_args!("{key}"));
            return Swap::Conflict;
        }
        if self.traced {
            let fields = ["pid", "start", "ceiling", "given_back", "floor"].into_iter();
            let shown: Vec<_> = fields
                .filter_map(|name| Some(format!("{name}={}", field(new, name)?)))
                .collect();
            self.note(format_args!("stored {key} {}", shown.join(" ")));
        }
        if let Some(old) = expected
            && field(old, "token") != field(new, "token")
            && field(old, "given_back") == Some("false")
            && let Some(pid) = field(old, "pid").and_then(|pid| pid.parse().ok())
            && self.living.contains(&pid)
        {
            self.record("takeover", format_args!("{key} from p{pid}"));
        }
        self.records.current.insert(key.to_owned(), new.to_owned());
        Swap::Done
    }
}

impl World {
    pub(crate) fn back_up_store(&self) {
        let mut state = self.state();
        state.records.backup = state.records.current.clone();
        state.note(format_args!("the store is backed up"));
    }

    /// Puts the backup in the store's place. Without one, that empties it.
    pub(crate) fn restore_store(&self) {
        let mut state = self.state();
        state.records.current = state.records.backup.clone();
        let records = state.records.current.len();
        let event = if records == 0 { "flush" } else { "restore" };
        state.record(event, format_args!("{records} records are left"));
    }
}
