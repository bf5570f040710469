//! The public face of a Snowflake generator.

use std::fmt;
use std::sync::Arc;

use futures_lite::future::block_on;

use super::issuer::{FastPath, SnowflakeIssuer};
use crate::format::Format;
use crate::kinds::progression;
use crate::layout::Role;
use crate::reserve::{Handle, MAX_WINDOW, Refusal};
use crate::{Health, Id, Layout, Result};

/// Issues 63-bit IDs that rise with time, and that no generator on the same store repeats.
///
/// Clones share one node ID, which is given back when the last is dropped or any is closed.
///
/// ```
/// # let directory = tempfile::tempdir().unwrap();
/// let store = nivid::FileStore::open(directory.path())?;
/// let ids = nivid::Snowflake::builder("orders").open(store)?;
/// let (first, second) = (ids.next_id()?, ids.next_id()?);
/// assert!(first < second);
///
/// ids.close()?;
/// assert_eq!(ids.next_id().unwrap_err().kind(), nivid::ErrorKind::Closed);
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Clone)]
pub struct Snowflake {
    handle: Arc<Handle<SnowflakeIssuer>>,
    /// `None` where the layout has a shard field, and so needs a key.
    fast_path: Option<FastPath>,
}

impl Snowflake {
    pub(super) fn new(handle: Arc<Handle<SnowflakeIssuer>>) -> Self {
        let sharded = handle.plan.layout.field_of(Role::Shard).is_some();
        let fast_path = (!sharded).then(|| handle.issuer().fast_path());
        Self { handle, fast_path }
    }

    /// The next ID. If the sequence is used up it sleeps to the next tick, and if nothing is
    /// reserved it waits up to `timeout` for the store.
    #[inline]
    pub fn next_id(&self) -> Result<Id> {
        match self.draw() {
            Some(id) => Ok(id),
            None => self.next_id_slowly(),
        }
    }

    #[inline]
    fn draw(&self) -> Option<Id> {
        Some(Id::new(self.fast_path.as_ref()?.draw(1)?.first))
    }

    pub(crate) fn window_memory(&self) -> Option<*const [u8]> {
        self.fast_path.as_ref()?.window_memory()
    }

    /// Every call of a forked child comes this way, so it too starts without the lock.
    #[cold]
    fn next_id_slowly(&self) -> Result<Id> {
        self.keyed(None)?.next_id()
    }

    /// The next ID, or [`WouldBlock`](crate::ErrorKind::WouldBlock) with the time to wait.
    #[inline]
    pub fn try_next(&self) -> Result<Id> {
        match self.draw() {
            Some(id) => Ok(id),
            None => self.try_next_slowly(),
        }
    }

    #[cold]
    fn try_next_slowly(&self) -> Result<Id> {
        self.keyed(None)?.try_next()
    }

    /// [`next_id`](Self::next_id), on any executor and without blocking it.
    pub async fn next_async(&self) -> Result<Id> {
        match self.draw() {
            Some(id) => Ok(id),
            None => self.keyed(None)?.next_async().await,
        }
    }

    /// Fills `ids` with rising IDs, far faster than one call for each. It waits as
    /// [`next_id`](Self::next_id) does; after an error, [`filled`](crate::Error::filled) says how
    /// many were written.
    #[inline]
    pub fn fill(&self, ids: &mut [Id]) -> Result<()> {
        self.keyed(None)?.fill(ids)
    }

    /// [`fill`](Self::fill), on any executor and without blocking it.
    pub async fn fill_async(&self, ids: &mut [Id]) -> Result<()> {
        self.keyed(None)?.fill_async(ids).await
    }

    /// Issues IDs whose shard field comes from `key`. A layout with that field issues no other way.
    ///
    /// ```
    /// let ids = nivid::Snowflake::builder("orders")
    ///     .layout("sharded".parse()?)
    ///     .open(nivid::MemoryStore::new())?;
    /// let order = ids.with_key("1001")?.next_id()?;
    /// assert_eq!(order.as_u64() % 16, 1001 % 16);
    /// # Ok::<(), nivid::Error>(())
    /// ```
    pub fn with_key(&self, key: &str) -> Result<Keyed<'_>> {
        self.keyed(Some(key))
    }

    #[inline]
    fn keyed(&self, key: Option<&str>) -> Result<Keyed<'_>> {
        let handle = &*self.handle;
        let shard_bits = if self.fast_path.is_none() || key.is_some() {
            handle.plan.shard_bits(key)?
        } else {
            0
        };
        Ok(Keyed { handle, shard_bits })
    }

    #[inline]
    pub(crate) fn with_shard_bits(&self, shard_bits: u64) -> Keyed<'_> {
        let handle = &*self.handle;
        Keyed { handle, shard_bits }
    }

    pub(crate) fn needs_key(&self) -> bool {
        self.fast_path.is_none()
    }

    pub(crate) fn format(&self) -> &Format {
        &self.handle.plan.format
    }

    /// The layout, which decodes this generator's IDs.
    pub fn layout(&self) -> &Layout {
        &self.handle.plan.layout
    }

    /// Its node ID, how long it can run without the store, and what it has seen go wrong.
    pub fn health(&self) -> Health {
        self.handle.issuer().health()
    }

    /// Stops every clone and gives the node ID back, waiting up to `timeout` for the store.
    /// After an error the node ID stays reserved until its lease ends; nothing can repeat.
    pub fn close(&self) -> Result<()> {
        block_on(self.close_async())
    }

    /// [`close`](Self::close), on any executor and without blocking it.
    pub async fn close_async(&self) -> Result<()> {
        self.handle.close().await
    }
}

impl fmt::Debug for Snowflake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snowflake")
            .field("name", &self.handle.plan.name())
            .field("layout", &self.layout().name())
            .finish_non_exhaustive()
    }
}

/// A [`Snowflake`] with a shard key, made by [`Snowflake::with_key`].
#[derive(Clone, Copy)]
pub struct Keyed<'a> {
    handle: &'a Handle<SnowflakeIssuer>,
    shard_bits: u64,
}

impl Keyed<'_> {
    pub(crate) fn shard_bits(self) -> u64 {
        self.shard_bits
    }

    /// As [`Snowflake::next_id`].
    #[inline]
    pub fn next_id(self) -> Result<Id> {
        match self.handle.started().and_then(|issuer| issuer.draw(1)) {
            Some(run) => Ok(self.id(run.first)),
            None => self.wait_for_one(),
        }
    }

    #[cold]
    fn wait_for_one(self) -> Result<Id> {
        let issuer = self.handle.issuer();
        Ok(self.id(issuer.waiters.wait(|| issuer.attempt(1))?.first))
    }

    /// As [`Snowflake::try_next`].
    pub fn try_next(self) -> Result<Id> {
        let issuer = self.handle.issuer();
        let run = issuer
            .draw_or_attempt(1)
            .map_err(|refusal| issuer.waiters.refuse(refusal))?;
        Ok(self.id(run.first))
    }

    /// As [`Snowflake::next_async`].
    pub async fn next_async(self) -> Result<Id> {
        let issuer = self.handle.issuer();
        Ok(self.id(issuer
            .waiters
            .wait_async(|| issuer.draw_or_attempt(1))
            .await?
            .first))
    }

    /// As [`Snowflake::fill`].
    pub fn fill(self, ids: &mut [Id]) -> Result<()> {
        let issuer = self.handle.issuer();
        issuer
            .waiters
            .fill(ids, |unfilled| self.fill_some(issuer, unfilled))
    }

    /// As [`Snowflake::fill_async`].
    pub async fn fill_async(self, ids: &mut [Id]) -> Result<()> {
        let issuer = self.handle.issuer();
        issuer
            .waiters
            .fill_async(ids, |unfilled| self.fill_some(issuer, unfilled))
            .await
    }

    fn fill_some(self, issuer: &SnowflakeIssuer, ids: &mut [Id]) -> Result<usize, Refusal> {
        let run = issuer.draw_or_attempt((ids.len() as u64).min(MAX_WINDOW))?;
        let ids = &mut ids[..run.count as usize];
        progression::write(ids, run.first | self.shard_bits, issuer.plan.shape.step());
        Ok(ids.len())
    }

    #[inline]
    fn id(self, value: u64) -> Id {
        Id::new(value | self.shard_bits)
    }
}

impl fmt::Debug for Keyed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keyed").finish_non_exhaustive()
    }
}
