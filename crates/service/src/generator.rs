//! An open generator of any kind.

use std::fmt::Write;
use std::sync::Arc;

use nivid::{Counter, Error, Node, Result, Serial, Snowflake, StandardKind, Store};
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
        Ok(match (settings.kind(), node) {
            (Kind::Snowflake(snowflake), node) => {
                Self::Snowflake(snowflake.builder_on(node)?.open(store()?)?)
            }
            (other, Some(_)) => {
                return Err(Error::invalid(format!(
                    "{} is of the kind {}, which has no node IDs; leave out the node",
                    settings.name(),
                    other.name()
                )));
            }
            (Kind::Counter(counter), None) => Self::Counter(counter.builder().open(store()?)?),
            (Kind::Serial(serial), None) => {
                let set = serial.redis_set()?;
                let serial = serial.builder().open(store()?)?;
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
        let filled = match (self, key) {
            (Self::Snowflake(snowflake), None) => snowflake.fill(batch.integer_slots(count)),
            (Self::Snowflake(snowflake), Some(key)) => snowflake
                .with_key(key)
                .and_then(|keyed| keyed.fill(batch.integer_slots(count))),
            (Self::RedisScript(script), key) => script.fill(key, batch.integer_slots(count)),
            (_, Some(_)) => Err(Error::invalid(
                "only a generator with a shard field takes a key; leave it out",
            )),
            (Self::Counter(counter), None) => counter.fill(batch.integer_slots(count)),
            (Self::Serial(serial), None) => serial.fill(batch.text_slots(count)),
            (Self::CheckedSerial(serial), None) => serial.fill(batch.text_slots(count)),
            (Self::Standard(kind), None) => fill_standard(*kind, batch.text_slots(count)),
        };
        filled.inspect_err(|error| batch.truncate(error.filled()))
    }

    /// Gives back what was reserved and not used, after stopping every clone from drawing on it.
    pub fn close(&self) -> Result<()> {
        match self {
            Self::Snowflake(snowflake) => snowflake.close(),
            Self::Counter(counter) => counter.close(),
            Self::Serial(serial) => serial.close(),
            Self::CheckedSerial(checked) => checked.serial().close(),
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
