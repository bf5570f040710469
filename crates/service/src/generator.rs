//! An open generator of any kind.

use std::fmt::Write;
use std::sync::Arc;

use futures_lite::future::block_on;
use nivid::{Counter, Error, Health, Node, Result, Serial, Snowflake, StandardKind, Store};
use nivid_interop::{CheckedSerial, RedisScript};

use crate::{Batch, GeneratorSettings, Kind};

/// An open generator. Clones share it.
#[derive(Clone)]
pub enum Generator {
    /// See [`Snowflake`].
    Snowflake(Snowflake),
    /// See [`Counter`].
    Counter(Counter),
    /// See [`Serial`].
    Serial(Serial),
    /// A serial with a `redis_set`.
    CheckedSerial(CheckedSerial),
    /// See [`RedisScript`].
    RedisScript(RedisScript),
    /// A UUID, ULID or ObjectId, which has nothing to open.
    Standard(StandardKind),
}

impl Generator {
    /// Opens a generator, on `node` if that is given. A kind that needs no store never calls `store`.
    pub fn open(
        settings: &GeneratorSettings,
        node: Option<Node>,
        store: impl FnOnce() -> Result<Arc<dyn Store>>,
    ) -> Result<Self> {
        block_on(Self::open_async(settings, node, store))
    }

    /// [`open`](Self::open), on any executor.
    pub async fn open_async(
        settings: &GeneratorSettings,
        node: Option<Node>,
        store: impl FnOnce() -> Result<Arc<dyn Store>>,
    ) -> Result<Self> {
        Ok(match (settings.kind(), node) {
            (Kind::Snowflake(snowflake), node) => {
                Self::Snowflake(snowflake.builder_on(node)?.open_async(store()?).await?)
            }
            (other, Some(_)) => {
                return Err(Error::invalid(format!(
                    "{} is of the kind {}, which has no node IDs; leave out the node",
                    settings.name(),
                    other.name()
                )));
            }
            (Kind::Counter(counter), None) => {
                Self::Counter(counter.builder().open_async(store()?).await?)
            }
            (Kind::Serial(serial), None) => {
                let set = serial.redis_set()?;
                let serial = serial.builder().open_async(store()?).await?;
                match set {
                    Some(set) => Self::CheckedSerial(set.wrap(serial)?),
                    None => Self::Serial(serial),
                }
            }
            (Kind::RedisScript(script), None) => Self::RedisScript(script.open()?),
            (Kind::Standard(kind), None) => Self::Standard(*kind),
        })
    }

    /// Puts `count` new IDs in `batch`, in place of what it held. `key` chooses their shard.
    ///
    /// After a failure, `batch` has the IDs that were issued before it.
    pub fn issue(&self, count: usize, key: Option<&str>, batch: &mut Batch) -> Result<()> {
        block_on(self.issue_async(count, key, batch))
    }

    /// [`issue`](Self::issue), on any executor.
    pub async fn issue_async(
        &self,
        count: usize,
        key: Option<&str>,
        batch: &mut Batch,
    ) -> Result<()> {
        let filled = match (self, key) {
            (Self::Snowflake(snowflake), None) => {
                snowflake.fill_async(batch.integer_slots(count)).await
            }
            (Self::Snowflake(snowflake), Some(key)) => match snowflake.with_key(key) {
                Ok(keyed) => keyed.fill_async(batch.integer_slots(count)).await,
                Err(error) => Err(error),
            },
            // Those that call Redis are boxed, so that every other call's future stays small.
            (Self::RedisScript(script), None) => {
                Box::pin(script.fill_async(batch.integer_slots(count))).await
            }
            (Self::RedisScript(script), Some(key)) => match script.with_key(key) {
                Ok(keyed) => Box::pin(keyed.fill_async(batch.integer_slots(count))).await,
                Err(error) => Err(error),
            },
            (_, Some(_)) => Err(Error::invalid(
                "only a generator with a shard field takes a key; leave it out",
            )),
            (Self::Counter(counter), None) => counter.fill_async(batch.integer_slots(count)).await,
            (Self::Serial(serial), None) => serial.fill_async(batch.text_slots(count)).await,
            (Self::CheckedSerial(serial), None) => {
                Box::pin(serial.fill_async(batch.text_slots(count))).await
            }
            (Self::Standard(kind), None) => fill_standard(*kind, batch.text_slots(count)),
        };
        filled.inspect_err(|error| batch.truncate(error.filled()))
    }

    /// Its state, for a kind that reserves in a store.
    pub fn health(&self) -> Option<Health> {
        match self {
            Self::Snowflake(snowflake) => Some(snowflake.health()),
            Self::Counter(counter) => Some(counter.health()),
            Self::Serial(serial) => Some(serial.health()),
            Self::CheckedSerial(checked) => Some(checked.serial().health()),
            Self::RedisScript(_) | Self::Standard(_) => None,
        }
    }

    /// Gives back what was reserved and not used, after stopping every clone from drawing on it.
    pub fn close(&self) -> Result<()> {
        block_on(self.close_async())
    }

    /// [`close`](Self::close), on any executor.
    pub async fn close_async(&self) -> Result<()> {
        match self {
            Self::Snowflake(snowflake) => snowflake.close_async().await,
            Self::Counter(counter) => counter.close_async().await,
            Self::Serial(serial) => serial.close_async().await,
            Self::CheckedSerial(checked) => checked.serial().close_async().await,
            Self::RedisScript(_) | Self::Standard(_) => Ok(()),
        }
    }
}

fn fill_standard(kind: StandardKind, slots: &mut [String]) -> Result<()> {
    for (filled, slot) in slots.iter_mut().enumerate() {
        let id = kind.next_id().map_err(|error| error.with_filled(filled))?;
        slot.clear();
        write!(slot, "{id}").expect("a string takes any text");
    }
    Ok(())
}
