//! One visit to the store for one key.

use std::sync::Arc;

use super::tenant_key::TenantKey;
use crate::kinds::blocks::Refiller;
use crate::kinds::definition::StoreView;
use crate::reserve::{Next, RecordStore, trust};
use crate::{ErrorKind, Result};

/// The view that jobs act on.
#[derive(Clone)]
pub(super) struct Basis {
    pub(super) view: Arc<StoreView>,
    pub(super) stamp: Arc<str>,
    /// Rises with each new view. A key's blocks are used only once they were checked under it.
    pub(super) edition: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Errand {
    /// Checks an open key's blocks, and fetches another if that is due.
    Refill,
    /// After a possible loss, tells the store how far a key had come.
    Report,
    /// Gives back the blocks of a key, which are sealed.
    Leave,
}

pub(super) struct Job {
    pub(super) errand: Errand,
    pub(super) tenant: TenantKey,
    pub(super) refiller: Box<Refiller>,
    pub(super) basis: Basis,
    /// How many of this key's jobs in a row have failed.
    pub(super) failures: u32,
}

pub(super) enum Outcome {
    Done,
    /// The root has changed, so the job has to be done again with a new view.
    Outdated,
}

impl Job {
    pub(super) async fn run(&mut self, records: &RecordStore) -> Result<Outcome> {
        let (refiller, view) = (&mut *self.refiller, &*self.basis.view);
        match self.errand {
            Errand::Refill => {
                if let Next::Again = refiller.step(records, view).await? {
                    return Ok(Outcome::Outdated);
                }
            }
            Errand::Report => refiller.act_on(records, view).await?,
            Errand::Leave => {
                // After a loss it must report how far its blocks reached, and not give them back.
                if refiller.has_unused()
                    && trust::check_root(records).await?.notice() != view.notice
                {
                    return Ok(Outcome::Outdated);
                }
                if refiller.has_to_report(view)
                    || view.closure(&refiller.blocks().count.key).is_some()
                {
                    refiller.act_on(records, view).await?;
                }
                if refiller.has_unused() {
                    refiller.give_back(records).await?;
                }
            }
        }
        Ok(Outcome::Done)
    }

    /// Whether the store knows how far the key has come. A damaged record cannot be told, and must
    /// not hold up the process's answer for all the others.
    pub(super) fn has_reported(&self, outcome: &Result<Outcome>) -> bool {
        let is_damaged = matches!(outcome, Err(error) if error.kind() == ErrorKind::StoreDamaged);
        is_damaged || !self.refiller.has_to_report(&self.basis.view)
    }
}
