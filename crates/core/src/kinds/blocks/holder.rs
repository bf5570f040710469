//! What the renewers of counters and serials share. It registers the process as a holder of blocks,
//! acts on each change of the root, and answers, so that `raise` and `recover` can wait for it.

use std::sync::Arc;

use super::common::CommonPlan;
use super::refiller::Refiller;
use crate::ErrorKind::{DefinitionMismatch, StoreDamaged};
use crate::kinds::definition::{StoreView, ViewTracker};
use crate::reserve::{Notice, RecordStore, Waiters, trust};
use crate::{Error, Result, Store};

pub(crate) struct BlockHolder {
    tracker: ViewTracker,
    waiters: Arc<Waiters>,
    common: CommonPlan,
    is_registered: bool,
}

impl BlockHolder {
    pub(crate) fn new(waiters: &Arc<Waiters>, store: &Arc<dyn Store>, common: &CommonPlan) -> Self {
        Self {
            tracker: ViewTracker::new(waiters, store, &common.identity),
            waiters: Arc::clone(waiters),
            common: common.clone(),
            is_registered: false,
        }
    }

    pub(crate) fn records(&self) -> &Arc<RecordStore> {
        self.tracker.records()
    }

    /// The present view of the store, once each of `refillers` has acted on it.
    pub(crate) async fn catch_up(&mut self, refillers: &mut [Refiller]) -> Result<Arc<StoreView>> {
        let notice = self.records().observations().notice();
        let result = self.act_on(refillers).await;
        if self.is_registered && result.as_ref().is_err_and(is_broken) {
            refillers.iter_mut().for_each(Refiller::abandon);
            self.answer_anyway(notice);
        }
        result
    }

    async fn act_on(&mut self, refillers: &mut [Refiller]) -> Result<Arc<StoreView>> {
        let (view, is_new) = self.read_view().await?;
        if is_new {
            for refiller in refillers {
                refiller.act_on(self.records(), &view).await?;
            }
            self.accept(&view);
            self.answer_if_registered(&view);
        }
        Ok(view)
    }

    /// The present view, and whether it has yet to be [accepted](Self::accept).
    pub(crate) async fn read_view(&self) -> Result<(Arc<StoreView>, bool)> {
        let read = self.tracker.read().await?;
        if self.tracker.view().is_none() {
            let durability = self.tracker.durability().await?;
            self.common.check_durability(self.records(), &durability)?;
        }
        Ok(read)
    }

    pub(crate) fn accept(&mut self, view: &Arc<StoreView>) {
        self.tracker.accept(view);
    }

    pub(crate) fn is_registered(&self) -> bool {
        self.is_registered
    }

    pub(crate) fn answer_if_registered(&self, view: &StoreView) {
        self.answer_anyway(view.notice.clone());
    }

    /// A process gives one answer for all of its generators. One that cannot read its records stops
    /// using its blocks and answers anyway, or it would hold up commands on all the others.
    pub(crate) fn answer_anyway(&self, notice: Notice) {
        if self.is_registered {
            self.tracker.watch.answer(self.common.name(), notice);
        }
    }

    /// Tells callers whether `present`, the count that they draw from, is paused. Before the first
    /// claim it also registers, so that no block is held by a process that `raise` does not know.
    pub(crate) async fn prepare(&mut self, view: &StoreView, present: &Refiller) -> Result<()> {
        let pause = present.pause(view);
        if pause.is_none() && self.waiters.pause().is_some() && self.waiters.is_open() {
            // Once health says that the pause is over, calls must wait for the next block, and not
            // be refused with the old error.
            present.blocks().supply.lock().state().pause = None;
            self.waiters.report_success();
        }
        self.register(view, pause).await
    }

    /// [`prepare`](Self::prepare), for a generator that has no one count.
    pub(crate) async fn register(&mut self, view: &StoreView, pause: Option<Error>) -> Result<()> {
        self.waiters.set_pause(pause.clone());
        if !self.is_registered {
            pause.map_or(Ok(()), Err)?;
            self.answer(view);
            self.tracker.watch.register().await?;
            self.is_registered = true;
        }
        Ok(())
    }

    fn answer(&self, view: &StoreView) {
        let watch = &self.tracker.watch;
        watch.answer(self.common.name(), view.notice.clone());
    }

    /// Gives back what `refillers` have not used. Their blocks must be sealed.
    pub(crate) async fn retire(&mut self, refillers: &mut [Refiller]) -> Result<()> {
        let mut result = Ok(());
        if self.is_registered {
            // The root is checked first. After a loss, the refillers must report how far their
            // blocks reached, and must not give them back.
            trust::check_root(self.records()).await?;
            result = self.catch_up(refillers).await.map(drop);
        }
        if result.is_ok() {
            for refiller in refillers {
                result = result.and(refiller.give_back(self.records()).await);
            }
        }
        result.and(self.unregister().await)
    }

    pub(crate) async fn unregister(&self) -> Result<()> {
        self.tracker.watch.unregister().await
    }
}

/// Whether `error` says that the generator's records cannot be read until someone repairs them.
pub(crate) fn is_broken(error: &Error) -> bool {
    matches!(error.kind(), StoreDamaged | DefinitionMismatch)
}
