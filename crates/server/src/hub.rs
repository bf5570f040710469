//! What every adapter calls: the generators, the tokens, and whether the server is ready.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use arc_swap::ArcSwap;
use futures_util::future::join_all;
use nivid::{Error, Result, Store};
use nivid_interop::LeafTable;
use nivid_service::{Adapter, GeneratorSettings, ServerSettings, Settings, Status};

use crate::access::{Access, Credential, Grant};
use crate::fault::{Class, Fault, quote};
use crate::served::{Refusals, Served};
use crate::tags;

/// One reading of the settings. A reload replaces it whole.
pub(crate) struct Catalog {
    pub(crate) settings: Settings,
    pub(crate) server: ServerSettings,
    /// Every name that a request may use.
    pub(crate) generators: BTreeMap<String, Arc<Served>>,
    pub(crate) store: Option<Arc<dyn Store>>,
    pub(crate) leaf_table: Option<Arc<LeafTable>>,
    access: Access,
}

impl Catalog {
    /// Keeps the generators of `previous` that `settings` still has. It opens none.
    pub(crate) fn new(settings: Settings, previous: Option<&Self>) -> Result<Self> {
        let wanted: Result<Vec<_>> = settings
            .names()
            .iter()
            .map(|name| settings.generator(Some(name)))
            .collect();
        let wanted = wanted?;
        let store = match previous.filter(|previous| previous.store.is_some()) {
            Some(previous)
                if previous.settings.store()?.to_string() != settings.store()?.to_string() =>
            {
                return Err(Error::invalid(
                    "the store has changed; restart the server for that",
                ));
            }
            Some(previous) => previous.store.clone(),
            None if wanted.iter().any(|each| each.kind().needs_store()) => {
                Some(settings.store()?.open_for_server()?)
            }
            None => None,
        };
        // Running generators would not compare it.
        let running_on = previous.and_then(Self::store_id);
        if let (Some(wanted), Some(found)) = (settings.store_id(), running_on)
            && wanted != found
        {
            return Err(Error::invalid(format!(
                "store_id is {wanted:?}, but this server runs on {found:?}; correct it"
            )));
        }
        let mut generators = BTreeMap::new();
        for each in wanted {
            let name = each.name().to_owned();
            let served = match previous.and_then(|previous| previous.generators.get(&name)) {
                Some(running)
                    if running.opened().is_some()
                        && !makes_the_same_ids(&running.settings, &each) =>
                {
                    return Err(Error::invalid(format!(
                        "the kind, layout or template of {name} has changed; give it a new name"
                    )));
                }
                Some(running) if running.opened().is_some() => Arc::clone(running),
                _ => Arc::new(Served::new(each, store.clone())),
            };
            generators.insert(name, served);
        }
        let server = settings.server()?;
        Ok(Self {
            leaf_table: tags::table(&settings, previous)?,
            access: Access::new(&server),
            server,
            settings,
            generators,
            store,
        })
    }

    /// The generators in the file, or else the default one: those that are opened at the start,
    /// and that readiness depends on.
    pub(crate) fn principal(&self) -> Vec<&Arc<Served>> {
        let mut named = self.settings.generators().to_vec();
        if named.is_empty() {
            named.extend(self.settings.generator(None));
        }
        named
            .iter()
            .filter_map(|each| self.generators.get(each.name()))
            .collect()
    }

    fn store_id(&self) -> Option<String> {
        self.generators
            .values()
            .find_map(|served| served.health()?.store_id)
    }

    pub(crate) async fn open(&self) -> Result<()> {
        tags::open(self).await?;
        let opening = self.principal().into_iter().map(|served| async move {
            served
                .open()
                .await
                .map(drop)
                .map_err(|error| error.context(served.name()))
        });
        join_all(opening).await.into_iter().collect()
    }

    /// Closes the generators that `kept` does not share.
    pub(crate) async fn close_except(&self, kept: Option<&Self>) -> Result<()> {
        let is_kept = |served: &Arc<Served>| {
            let same_name = kept.and_then(|kept| kept.generators.get(served.name()));
            same_name.is_some_and(|other| Arc::ptr_eq(other, served))
        };
        let closing = self.generators.values().filter(|served| !is_kept(served));
        join_all(closing.map(|served| served.close()))
            .await
            .into_iter()
            .collect()
    }
}

fn makes_the_same_ids(old: &GeneratorSettings, new: &GeneratorSettings) -> bool {
    let template = |each: &GeneratorSettings| {
        let template = each.template()?;
        Some((
            template.text().to_owned(),
            template.zone().map(str::to_owned),
        ))
    };
    old.kind().name() == new.kind().name()
        && old.layout() == new.layout()
        && template(old) == template(new)
}

pub(crate) struct Hub {
    pub(crate) catalog: ArcSwap<Catalog>,
    pub(crate) started: AtomicBool,
    pub(crate) draining: AtomicBool,
    /// Open connections, on every listener together.
    pub(crate) connections: AtomicUsize,
    /// Those that reached no generator.
    pub(crate) refusals: Refusals,
}

impl Hub {
    pub(crate) fn new(catalog: Catalog) -> Self {
        Self {
            catalog: ArcSwap::from_pointee(catalog),
            started: AtomicBool::new(false),
            draining: AtomicBool::new(false),
            connections: AtomicUsize::new(0),
            refusals: Refusals::default(),
        }
    }

    /// Checks a request's token. A connection that keeps the result asks again whenever it is not
    /// [current](Caller::is_current), so that a revoked token stops working.
    pub(crate) fn caller(&self, credential: Option<Credential>) -> Result<Caller<'_>, Fault> {
        let catalog = self.catalog.load_full();
        let grant = catalog
            .access
            .grant(credential)
            .map_err(|fault| self.refusals.count(fault))?;
        Ok(Caller {
            hub: self,
            catalog,
            grant,
        })
    }

    /// [`caller`](Self::caller) for another system's clients, which may be let in without a token.
    /// The adapter itself keeps them to its own generators.
    pub(crate) fn adapter_caller(
        &self,
        adapter: Adapter,
        credential: Option<Credential>,
    ) -> Result<Caller<'_>, Fault> {
        let catalog = self.catalog.load_full();
        if !catalog.server.tokenless.contains(&adapter) {
            return self.caller(credential);
        }
        Ok(Caller {
            hub: self,
            catalog,
            grant: Grant::All,
        })
    }

    /// Whether `credential` may use every generator. A refusal is not counted.
    pub(crate) fn sees_everything(&self, credential: Option<Credential>) -> bool {
        matches!(self.catalog.load().access.grant(credential), Ok(Grant::All))
    }

    /// Whether `generator`, or with `None` any generator, can issue. It needs no token.
    pub(crate) fn readiness(&self, generator: Option<&str>) -> Result<(), Fault> {
        if self.draining.load(Relaxed) {
            return Err(Fault::for_a_moment(
                "draining",
                "the server is shutting down; use another",
            ));
        }
        self.check_started()?;
        let catalog = self.catalog.load();
        if let Some(name) = generator {
            return catalog
                .generators
                .get(name)
                .ok_or_else(|| unknown(name))?
                .readiness();
        }
        let mut first_fault = None;
        for served in catalog.principal() {
            match served.readiness() {
                Ok(()) => return Ok(()),
                Err(fault) => first_fault.get_or_insert(fault),
            };
        }
        first_fault.map_or(Ok(()), Err)
    }

    fn check_started(&self) -> Result<(), Fault> {
        if self.started.load(Relaxed) {
            return Ok(());
        }
        Err(Fault::for_a_moment(
            "starting",
            "the server is opening its generators; try again",
        ))
    }

    /// The ID of the store, once a generator that needs it is open.
    pub(crate) fn store_id(&self) -> Option<String> {
        self.catalog.load().store_id()
    }
}

/// It names neither the settings file nor the other generators.
fn unknown(name: &str) -> Fault {
    let message = format!(
        "no generator is called {}; add it to the server's settings",
        quote(name)
    );
    Error::new(nivid::ErrorKind::UnknownGenerator, message).into()
}

/// Someone whose token was accepted, or who needs none.
#[derive(Clone)]
pub(crate) struct Caller<'a> {
    hub: &'a Hub,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) grant: Grant,
}

impl Caller<'_> {
    /// Whether the settings are still those under which the token was accepted.
    pub(crate) fn is_current(&self) -> bool {
        Arc::ptr_eq(&self.hub.catalog.load(), &self.catalog)
    }

    pub(crate) fn generator(&self, name: &str) -> Result<&Arc<Served>, Fault> {
        self.find(name)
            .map_err(|fault| self.hub.refusals.count(fault))
    }

    /// Reads the store, off the runtime's threads, and keeps what this caller may see.
    pub(crate) async fn status(&self) -> Result<Status, Fault> {
        let status = crate::status::read(Arc::clone(&self.catalog), &self.grant).await;
        status.map_err(|error| self.hub.refusals.count(error.into()))
    }

    fn find(&self, name: &str) -> Result<&Arc<Served>, Fault> {
        // First, so that a token learns nothing of the names that it may not use.
        if !self.grant.allows(name) {
            let message = format!(
                "this token may not use {}; add that to its generators",
                quote(name)
            );
            return Err(Fault::new(Class::Forbidden, "forbidden", message));
        }
        self.catalog
            .generators
            .get(name)
            .ok_or_else(|| unknown(name))
    }
}
