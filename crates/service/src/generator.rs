//! An open generator of any kind.

use std::sync::Arc;

use nivid::{Encoding, Id, Node, Result, Snowflake, Store};

use crate::GeneratorSettings;

/// An open generator. Clones share it.
#[derive(Clone)]
pub enum Generator {
    /// See [`Snowflake`].
    Snowflake(Snowflake),
}

/// The IDs of one call. Reusing it saves an allocation.
#[derive(Debug, Default)]
pub struct Batch {
    ids: Vec<Id>,
}

impl Generator {
    /// Opens a generator, on `node` if that is given. A kind that needs no store never calls `store`.
    pub fn open(
        settings: &GeneratorSettings,
        node: Option<Node>,
        store: impl FnOnce() -> Result<Arc<dyn Store>>,
    ) -> Result<Self> {
        let builder = settings.snowflake()?.builder_on(node)?;
        Ok(Self::Snowflake(builder.open(store()?)?))
    }

    /// Puts `count` new IDs in `batch`, in place of what it held. `key` chooses their shard.
    ///
    /// After a failure, `batch` has the IDs that were issued before it.
    pub fn issue(&self, count: usize, key: Option<&str>, batch: &mut Batch) -> Result<()> {
        batch.ids.resize(count, Id::default());
        let filled = match (self, key) {
            (Self::Snowflake(snowflake), None) => snowflake.fill(&mut batch.ids),
            (Self::Snowflake(snowflake), Some(key)) => snowflake
                .with_key(key)
                .and_then(|keyed| keyed.fill(&mut batch.ids)),
        };
        filled.inspect_err(|error| batch.ids.truncate(error.filled()))
    }

    /// Stops every clone from issuing, and gives back what was reserved and not used.
    pub fn close(&self) -> Result<()> {
        match self {
            Self::Snowflake(snowflake) => snowflake.close(),
        }
    }
}

impl Batch {
    /// Appends each ID to `text`, between `before` and `after`.
    pub fn append_to(&self, text: &mut String, encoding: Encoding, before: &str, after: &str) {
        for &id in &self.ids {
            text.push_str(before);
            encoding.encode_into(id, text);
            text.push_str(after);
        }
    }
}
