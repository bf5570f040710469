//! What a store holds, and how it is spelt. This is a stored format: see `docs/reference/format.md`.
//!
//! A value is one line, `nivid/FORMAT CHECKSUM JSON`. The checksum covers the key too, so a record
//! that was copied over another is found.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const MAGIC: &str = "nivid/";
const FORMAT: u32 = 2;
/// Records of this format are read like today's, and lack only the newer fields.
const FIRST_FORMAT: u32 = 1;

/// A generator's settings, as they are stored and compared.
pub(crate) type Settings = BTreeMap<String, String>;

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(crate) mod keys {
    pub(crate) const ROOT: &str = crate::store::ROOT_KEY;
    /// Marks a store that another is being copied into.
    pub(crate) const COPY: &str = "copy";
    pub(crate) const DEFINITIONS: &str = "definition/";
    pub(crate) const NODES: &str = "node/";
    pub(crate) const COUNTS: &str = "count/";
    pub(crate) const KEYED: &str = "keyed/";
    pub(crate) const FLOORS: &str = "floor/";
    pub(crate) const PROCESSES: &str = "process/";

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

    /// What the records of a generator's keys start with: in one `period`, or in all of them.
    pub(crate) fn keyed(name: &str, period: Option<&str>) -> String {
        match period {
            Some(period) => format!("{KEYED}{name}/{period}/"),
            None => format!("{KEYED}{name}/"),
        }
    }

    /// The record that counts a generator's keys in one `period`.
    pub(crate) fn key_tally(name: &str, period: &str) -> String {
        format!("tally/{name}/{period}")
    }

    pub(crate) fn count_floor(count_key: &str) -> String {
        format!("{FLOORS}{count_key}")
    }

    /// The period in the key of a count's record, of a key's record, or of the floor of either.
    pub(crate) fn period_of(key: &str) -> Option<&str> {
        key.strip_prefix(FLOORS).unwrap_or(key).split('/').nth(2)
    }

    pub(crate) fn pool_floor(pool: &str) -> String {
        format!("{FLOORS}{NODES}{pool}")
    }
}

/// Not `Debug`, so that the key cannot reach a log.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Definition {
    /// These are empty after `forget`.
    pub(crate) settings: Settings,
    /// A random serial's secret, in hex. It is kept after `forget`, because a new secret would
    /// shuffle unused counts into numbers that were already issued.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) key: Option<String>,
    /// The settings have yet to be compared with those of names that were created at the same time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) unchecked: bool,
    /// The keys of its newest count records, so that one that goes missing is noticed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) counts: Vec<String>,
    /// The settings that `forget` cleared, until the name is opened again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) forgotten: Settings,
    /// Every integer ID of its earlier definitions is below this.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) issued_below: u64,
    /// Its earlier definitions as a serial, whose text must not come again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) earlier_serials: Vec<Settings>,
    /// The pause that `raise` or `recover --new` has ended for this generator.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) resumed: Option<String>,
    /// The pause since which it is known which node IDs its backfills have used.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) backfills_resumed: Option<String>,
    /// How far beyond the default any process has set this serial's `max_skew`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) extra_skew_ms: i64,
    /// A day in the serial's zone. Periods that end before it are closed for good, and `prune` may
    /// have deleted their records.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) pruned_before: Option<String>,
    /// The loss since which it is known that each of its keys without a record is new.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) keys_new: Option<String>,
    /// The ID of the last loss after which it was defined, or allowed to go on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) after_loss: Option<String>,
}

impl Definition {
    /// Enough for the present period, the next one, and one that a wrong clock stepped into.
    const REMEMBERED_COUNTS: usize = 3;

    /// The settings that its records were last written under.
    pub(crate) fn last_settings(&self) -> &Settings {
        match self.settings.is_empty() {
            true => &self.forgotten,
            false => &self.settings,
        }
    }

    /// The latest time that a clock can have shown before `loss_ms`, apart from the default skew.
    /// The clock that noticed the loss may be behind by as much as another is ahead.
    pub(crate) fn latest_clock_ms(&self, loss_ms: i64) -> i64 {
        loss_ms.saturating_add(self.extra_skew_ms.saturating_mul(2))
    }

    pub(crate) fn remember_count(&mut self, key: &str) {
        self.counts.retain(|known| known != key);
        self.counts.insert(0, key.to_owned());
        self.counts.truncate(Self::REMEMBERED_COUNTS);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Floor {
    pub(crate) floor: u64,
    /// The floors before the last few raises, the latest last.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) earlier: Vec<u64>,
    /// The floor as it was when a raise last ended a pause. Undoing that raise pauses the store
    /// again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) ended_pause_at: u64,
    /// The last loss that the store knew of when the floor rose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) raised_after: Option<String>,
    /// The node bits of the IDs that were given to a pool's raises, as rising spans that include
    /// both ends. Backfills keep off these.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) nodes: Vec<(u64, u64)>,
}

impl Floor {
    const UNDOABLE_RAISES: usize = 16;

    pub(crate) fn raise(&mut self, floor: u64) {
        if floor > self.floor {
            self.earlier.push(std::mem::replace(&mut self.floor, floor));
            let surplus = self.earlier.len().saturating_sub(Self::UNDOABLE_RAISES);
            self.earlier.drain(..surplus);
        }
    }
}

/// A node or count record: every position below `ceiling` may have been issued.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reservation {
    pub(crate) ceiling: u64,
    /// Identifies the latest claim. The fields below describe that claim too.
    pub(crate) token: String,
    pub(crate) start: u64,
    pub(crate) given_back: bool,
    pub(crate) backfill: bool,
    pub(crate) generator: String,
    pub(crate) host: String,
    pub(crate) pid: u32,
    pub(crate) lease_ms: i64,
    pub(crate) written_ms: i64,
    /// The ID of the store's stamp that it was written under.
    #[serde(default)]
    pub(crate) stamp: String,
    /// How many positions the last write added.
    #[serde(default)]
    pub(crate) added: u64,
    /// How many numbers of a count its holder was issuing each second.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) per_second: u64,
    /// The floor that its holder keeps above.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) floor: u64,
    /// What `recover` skipped. The next claim also starts this far above its own `start` setting.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) skipped: u64,
    /// Where the last claim began, if `start` no longer shows it. A holder's report after a loss
    /// and `recover --skip` both overwrite `start`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) claimed_from: Option<u64>,
    /// The key whose count this is. The record's own name has only its digest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tenant: Option<String>,
    /// The ID of the last loss after which that key was allowed to go on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) after_loss: Option<String>,
}

impl Reservation {
    pub(crate) fn last_claim_start(&self) -> u64 {
        self.claimed_from.unwrap_or(self.start)
    }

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

/// Any record, for those who need only its revision.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct AnyRecord {
    #[serde(flatten)]
    fields: serde_json::Map<String, serde_json::Value>,
}

/// What every record is wrapped in, so that no two writes have the same text. `revision` rises with
/// each write, and `nonce` tells apart two writes that got one revision because of a restore.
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
    pub(crate) revision: u64,
}

impl<T> Stored<T> {
    /// Whether a process of the first release can read it.
    pub(crate) fn is_first_format(&self) -> bool {
        self.text.starts_with(&format!("{MAGIC}{FIRST_FORMAT} "))
    }

    /// Whether this is the write that had `revision` and `text`, or a later one. If not, that write
    /// was lost.
    pub(crate) fn follows(&self, revision: u64, text: &str) -> bool {
        self.revision > revision || self.text == text
    }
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
                "is damaged ({how}) and was left as it is; restore the whole store, and run \
                 `nivid recover`. Or stop every process, remove that record, and run `nivid raise` \
                 above every ID that its generator has issued"
            )
        };
        let mut parts = text.trim_end().splitn(3, ' ');
        let format = parts
            .next()
            .and_then(|part| part.strip_prefix(MAGIC)?.parse::<u32>().ok());
        match format {
            None => return Err(damaged("it does not start as a record does")),
            Some(FIRST_FORMAT..=FORMAT) => {}
            Some(other) => {
                return Err(format!(
                    "is in format {other}, and this version reads up to format {FORMAT}; upgrade Nivid"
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
