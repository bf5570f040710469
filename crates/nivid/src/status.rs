//! Reads what a store and its generators look like now.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use nivid_core::admin::{self, StoreStatus, Survey};
use nivid_core::store::{Durability, FirstUse};
use nivid_core::{Error, ErrorKind, MemoryStore, Result, Store};

use crate::config::{GeneratorSettings, Scope};
use crate::kinds::kind::GeneratorStatus;
use crate::report::{GeneratorReport, HolderReport, Status, StoreReport};

const TIMEOUT: Duration = Duration::from_secs(10);

impl GeneratorReport {
    /// The report, and its findings.
    pub(crate) fn new(
        generator: &GeneratorSettings,
        status: GeneratorStatus,
    ) -> (Self, Vec<String>) {
        let report = Self {
            name: generator.name().to_owned(),
            kind: generator.kind(),
            headroom: status.headroom,
            holders: status.holders.into_iter().map(Into::into).collect(),
        };
        (report, status.findings)
    }
}

impl Status {
    /// Reads a store that is open already, for the generators in `scope`. `None` stands for the
    /// store that generators without one never opened. It blocks, and writes nothing.
    pub fn read(scope: Scope<'_>, store: Option<&Arc<dyn Store>>) -> Result<Self> {
        let inspect = |store: &Arc<dyn Store>| admin::inspect(Arc::clone(store), TIMEOUT);
        match store {
            Some(store) => Self::of(scope, store, &inspect(store)?, scope.settings.store_id()),
            None => {
                let empty: Arc<dyn Store> = Arc::new(MemoryStore::new());
                let mut found = inspect(&empty)?;
                found.location = "none".to_owned();
                found.failover = "no generator needs a store".to_owned();
                found.durability = Durability::Unknown(found.failover.clone());
                Self::of(scope, &empty, &found, None)
            }
        }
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
                 name the right store, or if this one was emptied, restore it or run `nivid recover`"
            ));
            return Ok(status);
        }
        if let Durability::Volatile(why) = &found.durability {
            let finding = format!("the store can lose what it acknowledged: {why}");
            status.findings.push(finding);
        }

        // A pause that ends by itself needs no attention.
        let pause = found.pause.as_ref().filter(|it| it.retry_after().is_none());
        // The first Snowflake may create a directory. A counter or serial reports its own need.
        let is_needed = found.store_id.is_none() && store.first_use() == FirstUse::Nothing;
        let missing = found.not_initialised.as_ref().filter(|_| is_needed);
        let moved = found.moved_to.as_ref().map(|to| {
            format!("store-moved: the store has moved to {to}; name that one in the settings")
        });
        let moved_code = moved.is_some().then_some(ErrorKind::StoreMoved);
        let of_store: Vec<_> = pause
            .or(missing)
            .map(Error::kind)
            .into_iter()
            .chain(moved_code)
            .collect();
        let errors = pause.or(missing).map(ToString::to_string);
        status.findings.extend(errors.into_iter().chain(moved));

        let configured: HashSet<_> = settings.generators().iter().map(|it| it.name()).collect();
        let survey = Survey::default();
        for generator in scope.configured() {
            status.add(generator.name(), Ok(generator.clone()), store, &survey)?;
        }
        for (name, definition) in &found.definitions {
            if scope.sees(name) && !configured.contains(name.as_str()) {
                let stored = GeneratorSettings::stored(name, definition, &settings.rules);
                status.add(name, stored, store, &survey)?;
            }
        }
        // Every generator would only repeat what is wrong with the whole store.
        let repeats = |finding: &str| {
            of_store
                .iter()
                .any(|code| finding.contains(&format!(": {code}: ")))
        };
        status.findings.retain(|finding| !repeats(finding));
        status.list_holders_once(scope);
        Ok(status)
    }

    /// The first generator of a pool comes with all of the pool's holders. It keeps those of other
    /// names only if they are in sight, and are not listed under their own.
    fn list_holders_once(&mut self, scope: Scope<'_>) {
        let identify = |it: &HolderReport| (it.generator.clone(), it.node, it.host.clone(), it.pid);
        let under_own_name: HashSet<_> = (self.generators.iter())
            .flat_map(|each| each.holders.iter().filter(|it| it.generator == each.name))
            .map(identify)
            .collect();
        for generator in &mut self.generators {
            generator.holders.retain(|holder| {
                holder.generator == generator.name
                    || (scope.sees(&holder.generator)
                        && !under_own_name.contains(&identify(holder)))
            });
        }
    }

    /// One generator's trouble is a finding, so that it does not hide the others.
    fn add(
        &mut self,
        name: &str,
        generator: Result<GeneratorSettings>,
        store: &Arc<dyn Store>,
        survey: &Survey,
    ) -> Result<()> {
        let read = generator.and_then(|it| {
            Ok(GeneratorReport::new(
                &it,
                it.setup.status(Arc::clone(store), survey)?,
            ))
        });
        let findings = match read {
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
