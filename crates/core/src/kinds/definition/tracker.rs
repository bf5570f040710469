//! Keeps a running generator's view of the store up to date, by reading it again when the root
//! changes.

use std::sync::Arc;

use super::identity::{Identity, Purpose};
use super::view::StoreView;
use crate::reserve::{RecordStore, Waiters, Watch};
use crate::store::Durability;
use crate::{Result, Store};

pub(crate) struct ViewTracker {
    pub(crate) watch: Watch,
    waiters: Arc<Waiters>,
    identity: Identity,
    /// The last view that the renewer has acted on.
    view: Option<Arc<StoreView>>,
}

impl ViewTracker {
    pub(crate) fn new(waiters: &Arc<Waiters>, store: &Arc<dyn Store>, identity: &Identity) -> Self {
        Self {
            watch: Watch::join(waiters, store, identity.store_id.clone()),
            waiters: Arc::clone(waiters),
            identity: identity.clone(),
            view: None,
        }
    }

    pub(crate) fn records(&self) -> &Arc<RecordStore> {
        &self.watch.records
    }

    pub(crate) fn view(&self) -> Option<&Arc<StoreView>> {
        self.view.as_ref()
    }

    /// The view, and whether it is new. The renewer acts on a new one, and then accepts it.
    pub(crate) async fn read(&self) -> Result<(Arc<StoreView>, bool)> {
        match &self.view {
            Some(known) if !self.watch.has_news_after(&known.notice) => {
                Ok((Arc::clone(known), false))
            }
            known => {
                let opening = self
                    .identity
                    .open(self.records(), Purpose::Issue, known.as_deref());
                Ok((Arc::new(opening.await?), true))
            }
        }
    }

    pub(crate) fn accept(&mut self, view: &Arc<StoreView>) {
        let loss = |it: &StoreView| it.root.last_loss().map(|loss| loss.id.clone());
        let before = self.view.replace(Arc::clone(view));
        if before.is_some_and(|before| loss(view).is_some_and(|id| Some(id) != loss(&before))) {
            self.waiters.count_loss();
        }
        self.waiters.set_store_id(view.root.store_id.clone());
    }

    /// Reads whether the store keeps what it acknowledges, and warns if it cannot tell.
    pub(crate) async fn durability(&self) -> Result<Durability> {
        let durability = self.records().durability().await?;
        if let Durability::Unknown(why) = &durability {
            let location = self.records().location();
            tracing::warn!("cannot tell whether {location} keeps what it acknowledges: {why}");
        }
        Ok(durability)
    }
}
