//! What a store holds, and how it is spelt. This is a stored format: see `docs/format.md`.
//!
//! A value is one line, `nivid/FORMAT CHECKSUM JSON`. The checksum covers the key too, so a record
//! that was copied over another is found.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const MAGIC: &str = "nivid/";
const FORMAT: u32 = 1;

pub(crate) mod keys {
    pub(crate) const ROOT: &str = "root";
    pub(crate) const DEFINITIONS: &str = "definition/";
    pub(crate) const NODES: &str = "node/";
    pub(crate) const COUNTS: &str = "count/";

    pub(crate) fn definition(name: &str) -> String {
        format!("{DEFINITIONS}{name}")
    }

    /// What the keys of a pool's node records start with.
    pub(crate) fn nodes(pool: &str) -> String {
        format!("{NODES}{pool}/")
    }

    /// A counter's record, or with a `period` a serial's.
    pub(crate) fn count(name: &str, period: Option<&str>) -> String {
        match period {
            Some(period) => format!("{COUNTS}{name}/{period}"),
            None => format!("{COUNTS}{name}"),
        }
    }

    pub(crate) fn count_floor(count_key: &str) -> String {
        format!("floor/{count_key}")
    }

    pub(crate) fn pool_floor(pool: &str) -> String {
        format!("floor/{NODES}{pool}")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Root {
    pub(crate) store_id: String,
}

/// Not `Debug`, so that the key cannot reach a log.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Definition {
    /// Empty once forgotten.
    pub(crate) settings: BTreeMap<String, String>,
    /// A random serial's secret, in hex. It outlives `forget`: another would reshuffle the numbers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Floor {
    pub(crate) floor: u64,
}

/// A node or count record: every position below `ceiling` may have been issued.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reservation {
    pub(crate) ceiling: u64,
    /// The rest describes the latest claim.
    pub(crate) token: String,
    pub(crate) start: u64,
    pub(crate) given_back: bool,
    pub(crate) backfill: bool,
    pub(crate) generator: String,
    pub(crate) host: String,
    pub(crate) pid: u32,
    pub(crate) lease_ms: i64,
    pub(crate) written_ms: i64,
}

impl Reservation {
    /// Whether the holder has written within its lease, and so is taken to be alive.
    pub(crate) fn is_leased(&self, now_ms: i64) -> bool {
        !self.given_back && now_ms < self.written_ms.saturating_add(self.lease_ms)
    }

    /// The holder as messages name it, with stored text made safe for a terminal.
    pub(crate) fn holder(&self) -> String {
        format!(
            "pid {} on host {} (generator {})",
            self.pid,
            self.host.escape_debug(),
            self.generator.escape_debug()
        )
    }
}

/// The count rises with each write. The nonce keeps a revision from repeating after a restore.
#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    revision: u64,
    nonce: String,
    #[serde(flatten)]
    record: T,
}

/// A record, and the exact text that a swap must expect.
#[derive(Clone, Debug)]
pub(crate) struct Stored<T> {
    pub(crate) record: T,
    pub(crate) text: String,
    revision: u64,
}

impl<T: Serialize + DeserializeOwned> Stored<T> {
    /// `record` as the revision after `previous`.
    pub(crate) fn after(
        previous: Option<&Self>,
        key: &str,
        record: T,
        nonce: u64,
    ) -> Result<Self, String> {
        let envelope = Envelope {
            revision: previous.map_or(1, |stored| stored.revision.wrapping_add(1)),
            nonce: format!("{nonce:016x}"),
            record,
        };
        let json = serde_json::to_string(&envelope).map_err(|error| error.to_string())?;
        Ok(Self {
            text: format!("{MAGIC}{FORMAT} {} {json}\n", checksum(key, &json)),
            record: envelope.record,
            revision: envelope.revision,
        })
    }

    /// The error finishes the sentence "the record ...", remedy included.
    pub(crate) fn parse(key: &str, text: String) -> Result<Self, String> {
        let damaged = |how: &str| {
            format!(
                "is damaged ({how}) and was left as it is; stop every process, restore or \
                 remove it, and run `nivid raise` with the largest ID issued"
            )
        };
        let mut parts = text.trim_end().splitn(3, ' ');
        let format = parts
            .next()
            .and_then(|part| part.strip_prefix(MAGIC)?.parse::<u32>().ok());
        match format {
            None => return Err(damaged("it does not start as a record does")),
            Some(FORMAT) => {}
            Some(other) => {
                return Err(format!(
                    "is in format {other}, and this version reads format {FORMAT}; upgrade Nivid"
                ));
            }
        }
        let json = match (parts.next(), parts.next()) {
            (Some(sum), Some(json)) if sum == checksum(key, json) => json,
            _ => return Err(damaged("its checksum does not match")),
        };
        // The parser's own message could quote a secret.
        let envelope: Envelope<T> =
            serde_json::from_str(json).map_err(|_| damaged("a field is missing or wrong"))?;
        Ok(Self {
            record: envelope.record,
            revision: envelope.revision,
            text,
        })
    }
}

fn checksum(key: &str, json: &str) -> String {
    format!(
        "{:08x}",
        crc32fast::hash(format!("{key} {json}").as_bytes())
    )
}
