//! The calls on a whole store.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_lite::future::block_on;

use super::copy::{self, Copied};
use super::recover::{self, Recovered, Recovery};
use crate::kinds::operating::context::AdminContext;
use crate::reserve::trust;
use crate::{Result, Store, setup};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// Creates the store, and returns its ID. An existing store loses nothing, and stays paused if it is.
///
/// Call it once, when the store is new, and never at each start: an emptied store would then pass
/// for a new one, and counters would begin again.
pub fn init(store: impl Store) -> Result<String> {
    StoreAdmin::new(store).init()
}

/// Calls on a whole store. Each blocks, and has a twin for any executor.
#[derive(Clone)]
#[must_use]
pub struct StoreAdmin {
    pub(crate) context: AdminContext,
    allow_volatile_store: bool,
}

impl StoreAdmin {
    /// For `store`, waiting up to 10 s for each answer.
    pub fn new(store: impl Store) -> Self {
        Self {
            context: AdminContext::new(Arc::new(store), DEFAULT_TIMEOUT, None),
            allow_volatile_store: false,
        }
    }

    /// Refuses any store that does not have this ID. An emptied one gets it back from [`skip`](Self::skip).
    pub fn store_id(mut self, store_id: &str) -> Self {
        self.context.store_id = Some(store_id.to_owned());
        self
    }

    /// Stops waiting for a silent process that is dead: `HOST:PID`, or a host or a pid alone.
    pub fn gone(mut self, holder: &str) -> Self {
        self.context.gone.push(holder.to_owned());
        self
    }

    /// Lets [`copy_to`](Self::copy_to) move counters and serials to a store that can lose writes.
    pub fn allow_volatile_store(mut self, allow: bool) -> Self {
        self.allow_volatile_store = allow;
        self
    }

    /// As [`init`].
    pub fn init(&self) -> Result<String> {
        block_on(self.init_async())
    }

    /// [`init`](Self::init), on any executor.
    pub async fn init_async(&self) -> Result<String> {
        Ok(setup::init(&self.context.records()).await?.store_id)
    }

    /// Gives `not-initialised` unless [`init`] has created the store. A program whose IDs meet those
    /// of other hosts calls it first, since a directory that a Snowflake made is for one host only.
    pub fn require_initialised(&self) -> Result<()> {
        block_on(self.require_initialised_async())
    }

    /// [`require_initialised`](Self::require_initialised), on any executor.
    pub async fn require_initialised_async(&self) -> Result<()> {
        let records = self.context.records();
        let (root, _) = trust::peek_root(&records).await?;
        trust::check_store_id(&records, root.as_ref())?;
        setup::check_initialised(&records, root.as_ref())
    }

    /// Says why the store is paused and who waits, after giving the holders some seconds to report.
    pub fn recovery(&self) -> Result<Recovery> {
        block_on(self.recovery_async())
    }

    /// [`recovery`](Self::recovery), on any executor.
    pub async fn recovery_async(&self) -> Result<Recovery> {
        recover::report(&self.context).await
    }

    /// Ends the pause: each waiting count goes on `numbers` above the highest that is known. That
    /// must be more than any of them has reserved since the store's last good state.
    ///
    /// It is refused while a process that may hold blocks is silent. An emptied store gets a new
    /// root. Counters and serials without a record stay refused, until they are raised or
    /// [declared new](Self::declare_new), and [so do keys](Self::declare_new_keys).
    pub fn skip(&self, numbers: u64) -> Result<Recovered> {
        block_on(self.skip_async(numbers))
    }

    /// [`skip`](Self::skip), on any executor.
    pub async fn skip_async(&self, numbers: u64) -> Result<Recovered> {
        recover::skip(&self.context, numbers).await
    }

    /// Ends the pause as a false alarm, after a volume was moved or a clean switchover. It is refused
    /// if a write is known to be lost, or while a holder is silent.
    pub fn nothing_lost(&self) -> Result<Recovered> {
        block_on(self.nothing_lost_async())
    }

    /// [`nothing_lost`](Self::nothing_lost), on any executor.
    pub async fn nothing_lost_async(&self) -> Result<Recovered> {
        recover::nothing_lost(&self.context).await
    }

    /// After a loss, says that the counter or serial `name` was never used, or that the Snowflake
    /// `name` has lost no backfill. `None` says so of every counter and serial without a record.
    pub fn declare_new(&self, name: Option<&str>) -> Result<Recovered> {
        block_on(self.declare_new_async(name))
    }

    /// [`declare_new`](Self::declare_new), on any executor.
    pub async fn declare_new_async(&self, name: Option<&str>) -> Result<Recovered> {
        recover::declare_new(&self.context, name).await
    }

    /// After a loss, says that `key` of the generator `name` was never used, or for a serial not in
    /// the present period. `None` says so of each of its keys without a record, now and later.
    pub fn declare_new_keys(&self, name: &str, key: Option<&str>) -> Result<Recovered> {
        block_on(self.declare_new_keys_async(name, key))
    }

    /// [`declare_new_keys`](Self::declare_new_keys), on any executor.
    pub async fn declare_new_keys_async(&self, name: &str, key: Option<&str>) -> Result<Recovered> {
        recover::declare_new_keys(&self.context, name, key).await
    }

    /// Seals this store, copies it whole to the empty `target`, and reads the copy back. Running
    /// processes use up their ranges, and then give `store-moved`. After a failure, call it again.
    pub fn copy_to(&self, target: impl Store) -> Result<Copied> {
        block_on(self.copy_to_async(target))
    }

    /// [`copy_to`](Self::copy_to), on any executor.
    pub async fn copy_to_async(&self, target: impl Store) -> Result<Copied> {
        let target = AdminContext {
            store: Arc::new(target),
            store_id: None,
            ..self.context.clone()
        };
        copy::copy(&self.context, &target, self.allow_volatile_store).await
    }
}

impl fmt::Debug for StoreAdmin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StoreAdmin")
            .field(&self.context.store.location())
            .finish()
    }
}
