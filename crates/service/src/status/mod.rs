//! Reads what a store and its generators look like now.

mod report;

use std::sync::Arc;
use std::time::Duration;

use nivid::admin::{self, CountStatus, StoreStatus};
use nivid::store::Durability;
use nivid::time::format_time;
use nivid::{ErrorKind, MemoryStore, Result, Store};

pub use report::{
    CountReport, GeneratorReport, Headroom, HolderReport, PoolReport, ScriptReport, ServerReport,
    Status, StoreReport,
};

use crate::query::Scope;
use crate::{GeneratorSettings, Kind, RedisScriptSettings, Settings};

const TIMEOUT: Duration = Duration::from_secs(10);

impl Status {
    /// Reads the store that `settings` name. It neither creates it nor writes to it.
    pub fn read(settings: &Settings) -> Result<Self> {
        let address = settings.store()?;
        let scope = Scope::all(settings);
        if let Some(store) = address.open_existing()? {
            return Self::read_from(scope, Some(&store));
        }
        let reason = "the store does not exist yet";
        Self::of_no_store(scope, address.to_string(), reason, settings.store_id())
    }

    /// Reads a store that is open already, for the generators in `scope`. `None` stands for the
    /// store that generators without one never opened. It blocks, and writes nothing.
    pub fn read_from(scope: Scope<'_>, store: Option<&Arc<dyn Store>>) -> Result<Self> {
        match store {
            Some(store) => Self::of(scope, store, &inspect(store)?, scope.settings.store_id()),
            None => Self::of_no_store(scope, "none".to_owned(), "no generator needs a store", None),
        }
    }

    fn of_no_store(
        scope: Scope<'_>,
        location: String,
        reason: &str,
        wanted_id: Option<&str>,
    ) -> Result<Self> {
        let empty: Arc<dyn Store> = Arc::new(MemoryStore::new());
        let mut found = inspect(&empty)?;
        found.location = location;
        found.durability = Durability::Unknown(reason.to_owned());
        Self::of(scope, &empty, &found, wanted_id)
    }

    fn of(
        scope: Scope<'_>,
        store: &Arc<dyn Store>,
        found: &StoreStatus,
        wanted_id: Option<&str>,
    ) -> Result<Self> {
        let settings = scope.settings;
        let mut status = Self {
            store: StoreReport::from(found),
            generators: Vec::new(),
            findings: Vec::new(),
        };
        if let Some(wanted) = wanted_id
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
            status.add(generator.name(), Ok(generator.clone()), store)?;
        }
        for (name, definition) in &found.definitions {
            if scope.sees(name) && configured.iter().all(|generator| generator.name() != name) {
                let stored = GeneratorSettings::stored(name, definition, &settings.rules);
                status.add(name, stored, store)?;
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
                node_ids: pool.node_ids,
                free_node_ids: pool.free_node_ids,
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
