//! The generators and tokens that one reading of the settings gives.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use nivid::{Error, Result, Store};
use nivid_interop::LeafTable;
use nivid_service::{GeneratorSettings, ServerSettings, Settings};

use crate::access::Access;
use crate::served::Served;
use crate::tags;

/// A reload replaces it whole.
pub(crate) struct Catalog {
    pub(crate) settings: Settings,
    pub(crate) server: ServerSettings,
    /// Every name that a request may use.
    pub(crate) generators: BTreeMap<String, Arc<Served>>,
    pub(crate) store: Option<Arc<dyn Store>>,
    pub(crate) leaf_table: Option<Arc<LeafTable>>,
    pub(crate) access: Access,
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

    pub(crate) fn store_id(&self) -> Option<String> {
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
