//! What a store and its generators look like now.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use nivid::admin::{self, CountStatus, Holder, StoreStatus};
use nivid::store::Durability;
use nivid::time::format_time;
use nivid::{ErrorKind, Id, MemoryStore, Result, Store, Template};
use serde::Serialize;

use crate::query::Scope;
use crate::{GeneratorSettings, Kind, RedisScriptSettings, Settings};

const TIMEOUT: Duration = Duration::from_secs(10);

/// A store, its generators, and what needs attention. It serializes as `nivid status --json`.
///
/// Its text comes from the store: escape it before showing it.
#[derive(Debug, Serialize)]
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
pub struct StoreReport {
    /// Where it is, without secrets.
    pub location: String,
    /// Its random ID; `None` until a generator has used it.
    pub id: Option<String>,
    /// `durable`, `volatile` or `unknown`.
    pub durability: &'static str,
    /// How the durability is known.
    pub durability_reason: String,
    /// How far this host's clock is ahead of the store's, if the store has one.
    pub skew_ms: Option<i64>,
}

/// A generator's holders and headroom.
#[derive(Debug, Serialize)]
pub struct GeneratorReport {
    /// The generator's name.
    pub name: String,
    /// Its kind, as the settings spell it.
    pub kind: &'static str,
    /// How much it has left; `None` for a UUID, ULID or ObjectId.
    #[serde(flatten)]
    pub headroom: Option<Headroom>,
    /// Who holds a node ID of its pool, or its latest block.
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
pub struct PoolReport {
    /// A preset's name, or the fields.
    pub layout: String,
    /// How many node IDs it may choose from.
    pub nodes: u64,
    /// How many of those could be claimed now.
    pub free_nodes: u64,
    /// The time that `raise` keeps new IDs at or above.
    pub floor: Option<String>,
    /// When the layout runs out.
    pub end: String,
}

/// A counter's or a serial's numbers.
#[derive(Debug, Serialize)]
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
    /// The first number of the next block, unless there is none or the numbers are random.
    pub next: Option<Id>,
    /// How many numbers no process has reserved.
    pub remaining: u64,
    /// How many numbers there are in all.
    pub capacity: u64,
}

/// The servers that make a tag's IDs inside Redis.
#[derive(Debug, Serialize)]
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

impl Status {
    /// Reads the store that `settings` name. It neither creates it nor writes to it.
    pub fn read(settings: &Settings) -> Result<Self> {
        let address = settings.store()?;
        let scope = Scope::all(settings);
        if let Some(store) = address.open_existing()? {
            return Self::read_from(scope, Some(&store));
        }
        let mut status = Self::read_from(scope, None)?;
        status.store.location = address.to_string();
        status.store.durability_reason = "the store does not exist yet".to_owned();
        Ok(status)
    }

    /// Reads a store that is open already, for the generators in `scope`. `None` stands for the
    /// store that generators without one never opened. It blocks, and writes nothing.
    pub fn read_from(scope: Scope<'_>, store: Option<&Arc<dyn Store>>) -> Result<Self> {
        let settings = scope.settings;
        let (store, found) = match store {
            Some(store) => (Arc::clone(store), inspect(store)?),
            None => {
                let empty: Arc<dyn Store> = Arc::new(MemoryStore::new());
                let mut found = inspect(&empty)?;
                found.location = "none".to_owned();
                found.durability = Durability::Unknown("no generator needs a store".to_owned());
                (empty, found)
            }
        };
        let mut status = Self {
            store: StoreReport::from(&found),
            generators: Vec::new(),
            findings: Vec::new(),
        };
        if let Some(wanted) = settings.store_id()
            && found.store_id.as_deref() != Some(wanted)
        {
            // Its generators are not ours, whatever their names.
            status.findings.push(format!(
                "wrong-store: store_id is {wanted:?}, which is not this store's ID; \
                 name the right store, or restore it and run `nivid raise`"
            ));
            return Ok(status);
        }
        if let Durability::Volatile(why) = &found.durability {
            let finding = format!("the store can lose what it acknowledged: {why}");
            status.findings.push(finding);
        }

        let configured = settings.generators();
        for generator in scope.configured() {
            status.add(generator.name(), Ok(generator.clone()), &store)?;
        }
        for (name, definition) in &found.definitions {
            if scope.sees(name) && configured.iter().all(|generator| generator.name() != name) {
                let stored = GeneratorSettings::stored(name, definition, &settings.rules);
                status.add(name, stored, &store)?;
            }
        }
        // Generators can share a pool of node IDs, and so each other's holders.
        for generator in &mut status.generators {
            (generator.holders).retain(|holder| scope.sees(&holder.generator));
        }
        Ok(status)
    }

    /// One generator's trouble is a finding, so that it does not hide the others.
    fn add(
        &mut self,
        name: &str,
        generator: Result<GeneratorSettings>,
        store: &Arc<dyn Store>,
    ) -> Result<()> {
        let findings = match generator.and_then(|generator| report(&generator, store)) {
            Ok((report, findings)) => {
                self.generators.push(report);
                findings
            }
            Err(error) if error.kind() == ErrorKind::StoreUnavailable => return Err(error),
            Err(error) => vec![error.to_string()],
        };
        let named = findings.iter().map(|finding| format!("{name}: {finding}"));
        self.findings.extend(named);
        Ok(())
    }
}

pub(crate) fn inspect(store: &Arc<dyn Store>) -> Result<StoreStatus> {
    admin::inspect(Arc::clone(store), TIMEOUT)
}

fn report(
    generator: &GeneratorSettings,
    store: &Arc<dyn Store>,
) -> Result<(GeneratorReport, Vec<String>)> {
    let store = Arc::clone(store);
    let of_count = |count: CountStatus| {
        let headroom = Headroom::Count(CountReport::new(&count, generator.template()));
        (Some(headroom), Vec::from_iter(count.holder), count.findings)
    };
    let (headroom, holders, findings) = match generator.kind() {
        Kind::Snowflake(snowflake) => {
            let pool = snowflake.builder().admin(store)?.status()?;
            let headroom = Headroom::Pool(PoolReport {
                layout: snowflake.layout().name().to_owned(),
                nodes: pool.nodes,
                free_nodes: pool.free_nodes,
                floor: pool.floor_unix_ms.map(format_time),
                end: format_time(pool.end_unix_ms),
            });
            (Some(headroom), pool.holders, pool.findings)
        }
        Kind::Counter(counter) => of_count(counter.builder().admin(store)?.status()?),
        Kind::Serial(serial) => {
            let mut count = serial.builder().admin(store)?.status()?;
            let set = serial.redis_set();
            let probed = set.and_then(|set| set.map_or(Ok(()), |set| set.probe(serial.template())));
            count
                .findings
                .extend(probed.err().map(|error| error.to_string()));
            of_count(count)
        }
        Kind::RedisScript(script) => {
            let (report, findings) = ScriptReport::read(script)?;
            (Some(Headroom::Script(report)), Vec::new(), findings)
        }
        Kind::Standard(_) => Default::default(),
    };
    let report = GeneratorReport {
        name: generator.name().to_owned(),
        kind: generator.kind().name(),
        headroom,
        holders: holders.into_iter().map(Into::into).collect(),
    };
    Ok((report, findings))
}

impl ScriptReport {
    fn read(settings: &RedisScriptSettings) -> Result<(Self, Vec<String>)> {
        let (mut servers, mut findings) = (Vec::new(), Vec::new());
        for server in settings.open()?.status() {
            findings.extend(server.trouble.as_ref().map(ToString::to_string));
            servers.push(ServerReport {
                location: server.location,
                offset: server.offset,
                usable: server.trouble.is_none(),
                skew_ms: server.skew_ms,
            });
        }
        let report = Self {
            tag: settings.tag().to_owned(),
            stride: settings.stride(),
            end: format_time(settings.layout().end_unix_ms()),
            servers,
        };
        Ok((report, findings))
    }
}

impl CountReport {
    fn new(count: &CountStatus, template: Option<&Template>) -> Self {
        let has_next = count.remaining > 0 && !template.is_some_and(Template::is_random);
        Self {
            template: template.map(|template| template.text().to_owned()),
            zone: template.and_then(Template::zone).map(str::to_owned),
            period: count.period.clone(),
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
