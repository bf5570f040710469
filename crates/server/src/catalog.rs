//! The generators and tokens that one reading of the settings gives.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use futures_util::future::join_all;
use nivid::config::Settings;
use nivid::{Error, Nivid, Result, Store};

use crate::access::Access;
use crate::config::ServerSettings;
use crate::named_generator::NamedGenerator;
use crate::tags::Tags;

/// Gives the store to use in place of the one in the settings.
pub(crate) type StoreWrapper = fn(Arc<dyn Store>) -> Arc<dyn Store>;

/// A reload replaces it whole.
pub(crate) struct Catalog {
    pub(crate) nivid: Arc<Nivid>,
    pub(crate) server: ServerSettings,
    /// Every name that a request may use.
    pub(crate) generators: BTreeMap<String, Arc<NamedGenerator>>,
    pub(crate) store: Option<Arc<dyn Store>>,
    pub(crate) tags: Option<Tags>,
    pub(crate) access: Access,
    /// Every request of a pipeline asks this, and a flag costs far less than loading the catalog.
    pub(crate) is_replaced: AtomicBool,
}

impl Catalog {
    /// Keeps the open generators of `previous` that `settings` still has. It opens none.
    pub(crate) fn new(
        settings: Settings,
        server: ServerSettings,
        previous: Option<&Self>,
        wrap: StoreWrapper,
    ) -> Result<Self> {
        let store = match previous.filter(|previous| previous.store.is_some()) {
            Some(previous) => previous.store.clone(),
            None if settings.all_generators().any(|each| each.needs_store()) => {
                let address = settings.store()?;
                address.warn_if_default();
                Some(wrap(address.open()?))
            }
            None => None,
        };
        let earlier_tags = previous.and_then(|previous| previous.tags.as_ref());
        let tags = (server.leaf_url.as_deref())
            .map(|url| Tags::new(url, &settings, earlier_tags))
            .transpose()?;
        // A server that listens beyond loopback checks at its start that the store was initialised.
        let nivid = Nivid::new(settings).allow_new_directory();
        let nivid = Arc::new(store.clone().into_iter().fold(nivid, Nivid::with_store));
        let mut generators = BTreeMap::new();
        for each in nivid.settings().all_generators() {
            let name = each.name().to_owned();
            let running = previous.and_then(|previous| previous.generators.get(&name));
            let named = match running.filter(|running| running.opened().is_some()) {
                Some(running) => Arc::clone(running),
                None => Arc::new(NamedGenerator::new(each.clone(), Arc::clone(&nivid))),
            };
            generators.insert(name, named);
        }
        Ok(Self {
            tags,
            access: Access::new(&server),
            is_replaced: AtomicBool::new(false),
            server,
            nivid,
            generators,
            store,
        })
    }

    pub(crate) fn settings(&self) -> &Settings {
        self.nivid.settings()
    }

    /// The generators in the file, or else the default one: those that are opened at the start,
    /// and that readiness depends on.
    pub(crate) fn principal(&self) -> Vec<&Arc<NamedGenerator>> {
        let mut listed = Vec::from_iter(self.settings().generators());
        if listed.is_empty() {
            listed.extend(self.settings().generator(None));
        }
        listed
            .iter()
            .filter_map(|each| self.generators.get(each.name()))
            .collect()
    }

    pub(crate) fn store_id(&self) -> Option<String> {
        self.generators
            .values()
            .find_map(|named| named.health()?.store_id)
    }

    /// Why the store gives some generator no new range: it is paused, or has moved.
    pub(crate) fn pause(&self) -> Option<Error> {
        self.generators.values().find_map(|named| named.pause())
    }

    /// Closes the generators that `kept` does not share.
    pub(crate) async fn close_except(&self, kept: Option<&Self>) -> Result<()> {
        let is_kept = |named: &Arc<NamedGenerator>| {
            let same_name = kept.and_then(|kept| kept.generators.get(named.name()));
            same_name.is_some_and(|other| Arc::ptr_eq(other, named))
        };
        let closing = self.generators.values().filter(|named| !is_kept(named));
        join_all(closing.map(|named| named.close()))
            .await
            .into_iter()
            .collect()
    }
}
