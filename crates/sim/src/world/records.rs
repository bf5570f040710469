//! A store's own side: a map with compare-and-swap, on servers that have a history.

use std::collections::BTreeMap;
use std::time::SystemTime;

use fastrand::Rng;
use nivid_core::store::{History, ROOT_KEY, Swap};

use super::{State, World};

const NODES: &str = "node/";

/// What a process's settings name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Address {
    First,
    /// The target of `copy`.
    Second,
}

#[derive(Clone)]
pub(super) enum Change {
    Write(String, String),
    Flush,
}

#[derive(Clone, Default)]
pub(super) struct Server {
    pub(super) records: BTreeMap<String, String>,
    /// Every change that led to `records`, with its time.
    pub(super) log: Vec<(u64, Change)>,
    pub(super) data: u32,
    pub(super) primary: u32,
    pub(super) run: u32,
}

pub(super) struct Stores {
    /// One that was replaced stays, for the requests that are on their way to it.
    pub(super) servers: Vec<Server>,
    /// The server behind each address.
    pub(super) serving: [usize; 2],
    pub(super) shows_history: bool,
    shows_position: bool,
    pub(super) survives_failover: bool,
    pub(super) survives_restart: bool,
    /// The highest ceiling that each count record has had, on any server.
    highest: BTreeMap<String, u64>,
    pub(super) store_id: String,
}

impl Stores {
    pub(super) fn new(random: &mut Rng) -> Self {
        Self {
            servers: vec![Server::default(); 2],
            serving: [0, 1],
            shows_history: random.u32(..4) > 0,
            shows_position: random.bool(),
            survives_failover: true,
            survives_restart: true,
            highest: BTreeMap::new(),
            store_id: String::new(),
        }
    }

    pub(super) fn first(&mut self) -> &mut Server {
        &mut self.servers[self.serving[Address::First as usize]]
    }
}

impl Server {
    pub(super) fn apply(&mut self, at_us: u64, change: Change) {
        match change.clone() {
            Change::Write(key, value) => drop(self.records.insert(key, value)),
            Change::Flush => self.records.clear(),
        }
        self.log.push((at_us, change));
    }
}

fn is_count(key: &str) -> bool {
    key.starts_with("count/") || key.starts_with("keyed/")
}

/// A plain field of a record's JSON.
fn field<'a>(record: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = record.split_once(&format!("\"{name}\":"))?;
    rest.split([',', '}']).next()
}

fn ceiling(record: &str) -> u64 {
    let digits = field(record, "ceiling").map(|text| text.trim_matches('"'));
    let ceiling = digits.and_then(|digits| digits.parse().ok());
    ceiling.expect("a count record has a ceiling")
}

impl State {
    pub(super) fn get(&self, server: usize, key: &str) -> Option<String> {
        self.stores.servers[server].records.get(key).cloned()
    }

    pub(super) fn history(&self, server: usize) -> Option<History> {
        let (stores, server) = (&self.stores, &self.stores.servers[server]);
        let mut history = History::new(server.data.to_string());
        history.primary = Some(server.primary.to_string());
        history.run = Some(server.run.to_string());
        history.survives_restart = Some(stores.survives_restart);
        history.survives_failover = stores.survives_failover;
        history.position = stores.shows_position.then_some(server.log.len() as u64);
        stores.shows_history.then_some(history)
    }

    pub(super) fn list(&self, server: usize, prefix: &str) -> Vec<(String, String)> {
        // Falling, since a store may list in any order.
        let records = self.stores.servers[server].records.iter().rev();
        records
            .filter(|(key, _)| key.starts_with(prefix))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }

    pub(super) fn store_time(&self) -> Option<SystemTime> {
        self.store_clock
            .map(|clock| clock.read(self.start_unix_us, self.now_us))
    }

    pub(super) fn swap(
        &mut self,
        server: usize,
        key: &str,
        expected: Option<&str>,
        new: &str,
    ) -> Swap {
        let found = self.stores.servers[server].records.get(key);
        if found.map(String::as_str) != expected {
            self.record("conflict", format_args!("{key}"));
            return Swap::Conflict;
        }
        self.describe_write(server, key, expected, new);
        if is_count(key) {
            let highest = self.stores.highest.entry(key.to_owned()).or_default();
            *highest = ceiling(new).max(*highest);
        }
        if self.stores.serving.contains(&server) {
            let pauses = key == ROOT_KEY && new.contains("\"pause\":");
            self.losses.note_write(pauses);
        }
        let change = Change::Write(key.to_owned(), new.to_owned());
        self.stores.servers[server].apply(self.now_us, change);
        Swap::Done
    }

    fn describe_write(&mut self, server: usize, key: &str, old: Option<&str>, new: &str) {
        if self.traced {
            let fields = ["pid", "start", "ceiling", "given_back", "floor"].into_iter();
            let shown: Vec<_> = fields
                .filter_map(|name| Some(format!("{name}={}", field(new, name)?)))
                .collect();
            let shown = match is_count(key) || key.starts_with(NODES) {
                true => shown.join(" "),
                false => new.trim_end().to_owned(),
            };
            self.note(format_args!("s{server} stores {key} {shown}"));
        }
        let event = match key.starts_with(NODES) {
            true => "node write",
            false => "other write",
        };
        self.report.tally.add(event, 1);
        if let Some(old) = old
            && field(old, "given_back") == Some("false")
            && field(old, "token") != field(new, "token")
            && let Some(pid) = field(old, "pid").and_then(|pid| pid.parse().ok())
            && self.living.contains(&pid)
        {
            self.record("takeover", format_args!("{key} from p{pid}"));
        }
    }
}

impl World {
    /// As `init` gave it.
    pub(crate) fn store_id(&self) -> String {
        self.state().stores.store_id.clone()
    }

    /// The least skip that takes every count past all that it has reserved. While the faults last,
    /// it allows for the loss of everything.
    pub(crate) fn covering_skip(&self) -> u64 {
        let state = self.state();
        let server = state.stores.serving[Address::First as usize];
        let lost = state.stores.highest.iter().map(|(key, highest)| {
            let record = state.calm_since_us.and_then(|_| state.get(server, key));
            highest - record.as_deref().map_or(0, ceiling)
        });
        lost.max().unwrap_or(0)
    }
}
