//! A status, as `nivid status --json` spells it.

use std::fmt;

use nivid_core::admin::{CountStatus, Holder, StoreStatus};
use nivid_core::store::Durability;
use nivid_core::time::format_time;
use nivid_core::{Id, Template};
use serde::Serialize;

/// A store, its generators, and what needs attention. It serializes as `nivid status --json`.
///
/// Its text comes from the store: escape it before showing it.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The store itself.
    pub store: StoreReport,
    /// The generators in the settings, then any others that the store knows.
    pub generators: Vec<GeneratorReport>,
    /// What needs attention, each with its remedy.
    pub findings: Vec<String>,
}

/// A store.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct StoreReport {
    /// Where it is, without secrets.
    pub location: String,
    /// Its random ID; `None` until it is created.
    pub id: Option<String>,
    /// `durable`, `volatile` or `unknown`.
    pub durability: &'static str,
    /// How the durability is known.
    pub durability_reason: String,
    /// What a failover or a restore of it would cost.
    pub failover: String,
    /// Why it is paused, and the command that ends that.
    pub pause: Option<String>,
    /// Where `nivid copy` has moved it.
    pub moved_to: Option<String>,
    /// How far this host's clock is ahead of the store's, if the store has one.
    pub skew_ms: Option<i64>,
}

/// A generator's holders and headroom.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct GeneratorReport {
    /// The generator's name.
    pub name: String,
    /// Its kind, as the settings spell it.
    pub kind: &'static str,
    /// How much it has left; `None` for a kind that reserves nothing, such as a UUID.
    #[serde(flatten)]
    pub headroom: Option<Headroom>,
    /// Who holds a node ID under this name, or its latest block. The first generator of a pool also
    /// has the pool's holders that no other lists.
    pub holders: Vec<HolderReport>,
}

/// How much a generator has left.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Headroom {
    /// Of a Snowflake.
    Pool(PoolReport),
    /// Of a counter, or of a serial's present period.
    Count(CountReport),
    /// Of IDs made inside Redis.
    Script(ScriptReport),
}

/// A Snowflake's node IDs and time.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PoolReport {
    /// A preset's name, or the fields.
    pub layout: String,
    /// How many node IDs it may choose from.
    pub node_ids: u64,
    /// How many of those could be claimed now.
    pub free_node_ids: u64,
    /// The time that `raise` keeps new IDs at or above.
    pub floor: Option<String>,
    /// When the layout runs out.
    pub end: String,
}

/// A counter's or a serial's numbers.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct CountReport {
    /// A serial's template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// The zone of a serial's date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// A serial's present period.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period: Option<String>,
    /// The key whose count this is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Under `per_key`, if no key was named: how many keys count towards `max_keys`. The numbers
    /// below are then those of a new key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<u64>,
    /// The limit on those keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_keys: Option<u64>,
    /// The first number of the next block, unless there is none or the numbers are random.
    pub next: Option<Id>,
    /// How many numbers no process has reserved.
    pub remaining: u64,
    /// How many numbers there are in all.
    pub capacity: u64,
}

/// The servers that make a tag's IDs inside Redis.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ScriptReport {
    /// What the IDs are unique within.
    pub tag: String,
    /// How many servers can share the sequence.
    pub stride: u64,
    /// When the layout runs out.
    pub end: String,
    /// The servers in the settings.
    pub servers: Vec<ServerReport>,
}

/// A Redis server that runs the script.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ServerReport {
    /// Where it is, without secrets.
    pub location: String,
    /// Its offset in the settings.
    pub offset: u64,
    /// Whether it answered, and has stored no other stride or offset.
    pub usable: bool,
    /// How far this host's clock is ahead of the server's, if it answered.
    pub skew_ms: Option<i64>,
}

/// A process with a reservation.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct HolderReport {
    /// The name that it opened.
    pub generator: String,
    /// Its node ID.
    pub node: Option<u64>,
    /// Its host's name.
    pub host: String,
    /// Its process ID.
    pub pid: u32,
    /// When its reservation ends unless it is renewed.
    pub until: Option<String>,
}

impl CountReport {
    pub(crate) fn new(count: &CountStatus, template: Option<&Template>) -> Self {
        let has_next = count.remaining > 0
            && count.keys.is_none()
            && !template.is_some_and(Template::is_random);
        Self {
            template: template.map(|template| template.text().to_owned()),
            zone: template.and_then(Template::zone).map(str::to_owned),
            period: count.period.clone(),
            key: count.key.clone(),
            keys: count.keys.map(|keys| keys.used),
            max_keys: count.keys.map(|keys| keys.limit),
            next: has_next.then(|| Id::new(count.next)),
            remaining: count.remaining,
            capacity: count.capacity,
        }
    }
}

impl From<&StoreStatus> for StoreReport {
    fn from(found: &StoreStatus) -> Self {
        let (durability, reason) = match &found.durability {
            Durability::Durable(reason) => ("durable", reason.as_str()),
            Durability::Volatile(reason) => ("volatile", reason.as_str()),
            Durability::Unknown(reason) => ("unknown", reason.as_str()),
            _ => ("unknown", "this version cannot tell"),
        };
        Self {
            location: found.location.clone(),
            id: found.store_id.clone(),
            durability,
            durability_reason: reason.to_owned(),
            failover: found.failover.clone(),
            pause: found.pause.as_ref().map(|pause| pause.message().to_owned()),
            moved_to: found.moved_to.clone(),
            skew_ms: found.skew_ms,
        }
    }
}

impl From<Holder> for HolderReport {
    fn from(holder: Holder) -> Self {
        Self {
            generator: holder.generator,
            node: holder.node,
            host: holder.host,
            pid: holder.pid,
            until: holder.until_unix_ms.map(format_time),
        }
    }
}

impl fmt::Display for HolderReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(node) = self.node {
            write!(f, "node {node}: ")?;
        }
        write!(f, "{} on {}, pid {}", self.generator, self.host, self.pid)?;
        match &self.until {
            Some(until) => write!(f, ", until {until}"),
            None => Ok(()),
        }
    }
}
