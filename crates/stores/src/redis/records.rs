//! A namespace's records, as the fields of one hash: one Cluster slot, and listed without
//! scanning anyone else's keys.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use nivid_core::raw::{INDEXED_PREFIXES, admits_first_release, indexed_prefix};
use nivid_core::store::{Durability, History, MAX_LISTED, Page, ROOT_KEY};
use redis::{Cmd, FromRedisValue, cmd};

use super::durability::Persistence;
use super::instance::{Reply, read};
use super::session::Session;
use crate::remote::{Answer, Failure, Records};

const FIELDS_PER_PAGE: usize = 1000;
const FIRST_CURSOR: &str = "0";
/// Starts the fields that the scripts keep for themselves. No record's key has it.
const NOT_A_RECORD: &[u8] = b"#";

const SWAP: &str = include_str!("swap.lua");
const LIST: &str = include_str!("list.lua");
const DELETE: &str = include_str!("delete.lua");

/// The key to go on from, and keys with their values.
type IndexPage = (Vec<u8>, Vec<Vec<Vec<u8>>>);

impl Session {
    pub(super) fn read_from_hash<T: FromRedisValue>(&self, reply: Reply) -> Answer<T> {
        match reply {
            Err(error) if error.code() == "WRONGTYPE" => Err(Failure::lasting(format!(
                "the key {} is not a hash; if a store was here, run `nivid recover` once that key is \
                 renamed, and if none ever was, use another namespace",
                self.settings.hash
            ))),
            reply => read(reply),
        }
    }

    /// `None` if the index cannot tell.
    async fn list_by_index(&mut self, prefix: &str) -> Answer<Option<Vec<(String, String)>>> {
        let Some(chain) = indexed_prefix(prefix) else {
            return Ok(None);
        };
        let hash = [self.settings.hash.clone()];
        let (mut records, mut from) = (Vec::new(), Vec::new());
        // A damaged chain may have no end.
        for _ in 0..=MAX_LISTED / FIELDS_PER_PAGE {
            let connection = self.instance.identity();
            let arguments = (chain, &from, prefix, FIELDS_PER_PAGE);
            let reply = self.eval(LIST, &hash, arguments).await?;
            let has_moved = !from.is_empty() && self.instance.identity() != connection;
            let page = self.read_from_hash::<Option<IndexPage>>(reply)?;
            let Some((next, page)) = page.filter(|_| !has_moved) else {
                break;
            };
            let pairs = page.into_iter().flat_map(<[Vec<u8>; 2]>::try_from);
            records.extend(pairs.map(|[key, value]| (text(key), text(value))));
            if next.is_empty() {
                return Ok(Some(records));
            }
            from = next;
        }
        Ok(None)
    }

    fn scan_from(&self, cursor: &str, prefix: &str) -> Cmd {
        let mut pattern: String = prefix.chars().flat_map(|letter| ['\\', letter]).collect();
        pattern.push('*');
        let mut scan = cmd("HSCAN");
        scan.arg(&self.settings.hash).arg(cursor);
        scan.arg(("MATCH", &pattern, "COUNT", FIELDS_PER_PAGE));
        scan
    }

    fn read_scan(&self, reply: Reply) -> Answer<Page> {
        let (next, page): (u64, BTreeMap<Vec<u8>, Vec<u8>>) = self.read_from_hash(reply)?;
        let records = page
            .into_iter()
            .filter(|(key, _)| !key.starts_with(NOT_A_RECORD));
        Ok(Page {
            records: records
                .map(|(key, value)| (text(key), text(value)))
                .collect(),
            next: (next != 0).then(|| next.to_string()),
        })
    }

    /// Goes through the whole hash.
    async fn scan(&mut self, prefix: &str) -> Answer<Vec<(String, String)>> {
        // A scan may give a field twice.
        let mut records = BTreeMap::new();
        let mut cursor = FIRST_CURSOR.to_owned();
        loop {
            let connection = self.instance.identity();
            let reply = self.run(&self.scan_from(&cursor, prefix)).await?;
            if cursor != FIRST_CURSOR && self.instance.identity() != connection {
                return Err(moved());
            }
            let page = self.read_scan(reply)?;
            records.extend(page.records);
            match page.next.filter(|_| records.len() <= MAX_LISTED) {
                Some(next) => cursor = next,
                None => return Ok(records.into_iter().collect()),
            }
        }
    }
}

/// A scan's cursor means nothing to another server, or to this one after a restart.
fn moved() -> Failure {
    Failure::passing("the records moved while being listed")
}

impl Records for Session {
    async fn get(&mut self, key: &str) -> Answer<Option<String>> {
        let mut command = cmd("HGET");
        let reply = self.run(command.arg(&self.settings.hash).arg(key)).await?;
        Ok(self.read_from_hash::<Option<Vec<u8>>>(reply)?.map(text))
    }

    async fn get_with_history(&mut self, key: &str) -> Answer<(Option<String>, Option<History>)> {
        let (value, history) = self.read_with_history(key).await?;
        Ok((value.map(text), Some(history)))
    }

    async fn list(&mut self, prefix: &str) -> Answer<Vec<(String, String)>> {
        match self.list_by_index(prefix).await? {
            Some(records) => Ok(records),
            None => self.scan(prefix).await,
        }
    }

    /// The cursor is the scan's, and the ID of the server's run that it belongs to.
    async fn list_page(&mut self, prefix: &str, cursor: Option<&str>) -> Answer<Page> {
        let (place, run) = cursor.and_then(|it| it.split_once(' ')).unzip();
        let scan = self.scan_from(place.unwrap_or(FIRST_CURSOR), prefix);
        let (reply, info) = self
            .run_then(&scan, &[cmd("INFO").arg("server").clone()])
            .await?;
        let info = info
            .into_iter()
            .find_map(|it| read::<String>(it).ok())
            .unwrap_or_default();
        let run_now = info.lines().find_map(|line| line.strip_prefix("run_id:"));
        if run.is_some() && run != run_now {
            return Err(moved());
        }
        let mut page = self.read_scan(reply)?;
        if let Some(run) = run_now {
            page.next = page.next.map(|place| format!("{place} {run}"));
            return Ok(page);
        }
        // Without that ID, only one connection can vouch for a cursor.
        let records = self.scan(prefix).await?;
        if records.len() > MAX_LISTED {
            return Err(Failure::lasting(format!(
                "more than {MAX_LISTED} records can be listed only by a user who may run INFO; \
                 grant it with ACL SETUSER and +info"
            )));
        }
        Ok(Page {
            records,
            next: None,
        })
    }

    async fn delete(&mut self, key: &str, expected: &str) -> Answer<bool> {
        let hash = [self.settings.hash.clone()];
        let reply = self.eval(DELETE, &hash, (key, expected)).await?;
        match self.read_from_hash::<i64>(reply)? {
            -1 => Err(Failure::lasting(
                "this user may not delete records; grant it with ACL SETUSER and +hdel",
            )),
            deleted => Ok(deleted == 1),
        }
    }

    async fn swap(&mut self, key: &str, expected: Option<&str>, new: &str) -> Answer<bool> {
        let hash = [self.settings.hash.clone()];
        let upkeep = match key {
            ROOT_KEY if expected.is_some_and(admits_first_release) => "remake",
            ROOT_KEY => "mend",
            _ => "",
        };
        let expected = expected.map_or_else(String::new, |value| format!("={value}"));
        let arguments = (key, new, expected, upkeep, &INDEXED_PREFIXES[..]);
        let reply = self.eval(SWAP, &hash, arguments).await?;
        Ok(self.read_from_hash::<i64>(reply)? == 1)
    }

    async fn durability(&mut self) -> Answer<Durability> {
        // Any read leads to the server that holds the hash.
        let read = cmd("HGET").arg(&self.settings.hash).arg("").clone();
        let (reply, settings) = self.run_then(&read, &Persistence::queries()).await?;
        self.read_from_hash::<()>(reply)?;
        Ok(Persistence::of(settings).verdict())
    }

    async fn clock(&mut self) -> Answer<Option<SystemTime>> {
        self.get("").await?;
        // A user who may not ask the time can do without.
        let Ok(time) = self.instance.ask(&cmd("TIME")).await? else {
            return Ok(None);
        };
        let (seconds, microseconds) = read(Ok(time))?;
        let elapsed =
            Duration::from_secs(seconds).saturating_add(Duration::from_micros(microseconds));
        Ok(SystemTime::UNIX_EPOCH.checked_add(elapsed))
    }
}

/// Bytes that are not text reach the library as a damaged record, which no swap matches.
fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).into_owned()
}
