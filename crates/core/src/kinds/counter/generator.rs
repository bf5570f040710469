//! The public face of a counter.

use std::fmt;
use std::sync::Arc;

use futures_lite::future::block_on;

use super::issuer::CounterIssuer;
use super::per_key::CounterSeries;
use crate::fork::ForkGuard;
use crate::kinds::blocks::{CallState, HeldBlocks};
use crate::kinds::keyed::{Counts, PerKey};
use crate::kinds::progression;
use crate::reserve::{Handle, MissedTicket, Refusal};
use crate::{Health, Id, Result};

/// Issues dense integers that rise in each process, and that no process on the store repeats.
///
/// It reserves what is asked for, and under steady traffic a block ahead. Closing gives the unused
/// values back, unless another process has reserved since; a crash leaves a gap. With
/// [`per_key`](crate::CounterBuilder::per_key), it issues through a [`Generator`](crate::Generator).
///
/// ```
/// # let directory = tempfile::tempdir().unwrap();
/// let store = nivid::FileStore::open(directory.path())?;
/// nivid::admin::init(store.clone())?; // once, when the store is new
///
/// let users = nivid::Counter::builder("users").start(1000).open(store.clone())?;
/// assert_eq!(users.next_id()?.as_u64(), 1000);
/// users.close()?;
///
/// let users = nivid::Counter::builder("users").open(store)?;
/// assert_eq!(users.next_id()?.as_u64(), 1001);
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Clone)]
pub struct Counter {
    counts: Counts<CounterIssuer, CounterSeries>,
    /// The blocks of the process that opened it, kept here to spare the hot path two loads.
    blocks: Arc<HeldBlocks>,
    owner: ForkGuard,
}

impl Counter {
    pub(crate) fn name(&self) -> &str {
        self.counts.plan().common.name()
    }

    pub(super) fn new(handle: Arc<Handle<CounterIssuer>>) -> Self {
        Self {
            owner: ForkGuard::new(),
            blocks: Arc::clone(&handle.issuer().blocks),
            counts: Counts::One(handle),
        }
    }

    pub(super) fn per_key(keys: PerKey<CounterSeries>) -> Self {
        Self {
            owner: ForkGuard::new(),
            // These stay empty, so a call without a key leaves the hot path and is refused.
            blocks: Arc::new(HeldBlocks::new(keys.0.plan.count.clone(), 1)),
            counts: Counts::PerKey(keys),
        }
    }

    /// Its counts for each key, if it has those.
    pub(crate) fn keys(&self) -> Option<&PerKey<CounterSeries>> {
        self.counts.keys()
    }

    /// The next value. If the blocks have run dry, it waits up to `timeout` for the store.
    #[inline]
    pub fn next_id(&self) -> Result<Id> {
        self.draw().or_else(|missed| self.wait_for_one(missed))
    }

    /// The hot path. A forked child draws nothing here, since these blocks are its parent's.
    #[inline]
    fn draw(&self) -> Result<Id, Option<MissedTicket>> {
        if self.owner.forked() {
            return Err(None);
        }
        Ok(Id::new(self.blocks.supply.draw(1).map_err(Some)?.first))
    }

    #[cold]
    fn wait_for_one(&self, mut missed: Option<MissedTicket>) -> Result<Id> {
        let (issuer, mut call) = (self.counts.issuer()?, CallState::waiting());
        let run = issuer
            .waiters
            .wait(|| issuer.attempt(missed.take(), &mut call, 1))?;
        Ok(Id::new(run.first))
    }

    /// The next value, or [`WouldBlock`](crate::ErrorKind::WouldBlock) while a block is fetched.
    /// Unless `block` is set, a first call always finds nothing reserved.
    #[inline]
    pub fn try_next(&self) -> Result<Id> {
        self.draw().or_else(|missed| self.try_for_one(missed))
    }

    pub(crate) fn window_memory(&self) -> *const [u8] {
        self.blocks.supply.window_memory()
    }

    #[cold]
    pub(crate) fn try_for_one(&self, missed: Option<MissedTicket>) -> Result<Id> {
        let issuer = self.counts.issuer()?;
        match issuer.attempt(missed, &mut CallState::Polling, 1) {
            Ok(run) => Ok(Id::new(run.first)),
            Err(refusal) => Err(issuer.waiters.refuse(refusal)),
        }
    }

    /// [`next_id`](Self::next_id), on any executor and without blocking it.
    pub async fn next_async(&self) -> Result<Id> {
        let mut id = [Id::default()];
        self.fill_async(&mut id).await.map(|()| id[0])
    }

    /// Fills `ids` with rising values. It waits as [`next_id`](Self::next_id) does; after an error,
    /// [`filled`](crate::Error::filled) says how many were written.
    pub fn fill(&self, ids: &mut [Id]) -> Result<()> {
        let issuer = self.counts.issuer()?;
        issuer.waiters.fill(ids, self.filler(issuer))
    }

    /// [`fill`](Self::fill), on any executor and without blocking it.
    pub async fn fill_async(&self, ids: &mut [Id]) -> Result<()> {
        let issuer = self.counts.issuer()?;
        issuer.waiters.fill_async(ids, self.filler(issuer)).await
    }

    fn filler(&self, issuer: &CounterIssuer) -> impl FnMut(&mut [Id]) -> Result<usize, Refusal> {
        let (step, mut call) = (self.counts.plan().scale.step, CallState::waiting());
        move |ids| {
            let run = issuer.attempt(None, &mut call, ids.len() as u64)?;
            progression::write(&mut ids[..run.count as usize], run.first, step);
            Ok(run.count as usize)
        }
    }

    /// How much it has reserved, how long that lasts, and what it has seen go wrong.
    pub fn health(&self) -> Health {
        self.counts.health(|one| one.blocks.health(&one.waiters))
    }

    /// Stops every clone and gives the unused values back, waiting up to `timeout` for the store.
    /// After an error they are left as a gap; nothing can repeat.
    pub fn close(&self) -> Result<()> {
        block_on(self.close_async())
    }

    /// [`close`](Self::close), on any executor and without blocking it.
    pub async fn close_async(&self) -> Result<()> {
        self.counts.close().await
    }
}

impl fmt::Debug for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Counter")
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}
