//! What a [`Generator`](crate::Generator) takes its IDs from.

use std::fmt::{Display, Write};
use std::future::ready;
use std::pin::Pin;

use futures_lite::future::block_on;

use crate::{Error, ErrorKind, Health, Id, Result, StandardKind};

/// What a source's async methods return. Any executor can poll it, and polling never blocks.
pub type SourceFuture<'a> = Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>>;

/// The places that a caller wants IDs written to.
#[derive(Debug)]
pub enum Slots<'a> {
    /// For a kind whose IDs are integers.
    Integers(&'a mut [Id]),
    /// For any kind.
    Texts(&'a mut [String]),
}

impl<'a> Slots<'a> {
    /// How many IDs are wanted.
    pub fn count(&self) -> usize {
        match self {
            Self::Integers(slots) => slots.len(),
            Self::Texts(slots) => slots.len(),
        }
    }

    /// The slots, for a source that has only text to give.
    pub fn texts(self) -> Result<&'a mut [String]> {
        match self {
            Self::Texts(slots) => Ok(slots),
            Self::Integers(_) => Err(not_integers()),
        }
    }

    /// The slots, for a source of integers. A generator spells those out itself.
    pub fn integers(self) -> Result<&'a mut [Id]> {
        match self {
            Self::Integers(slots) => Ok(slots),
            Self::Texts(_) => Err(Error::invalid(
                "this source gives integers; give its generator a format that says so",
            )),
        }
    }
}

/// Writes `id` in `slot`, whose buffer is kept.
pub fn spell(slot: &mut String, id: impl Display) {
    slot.clear();
    write!(slot, "{id}").expect("a string takes any text");
}

/// A way to issue IDs. [`Generator::new`](crate::Generator::new) makes a generator of it.
///
/// A fill that fails says with [`Error::with_filled`] how many slots it has written.
pub trait Source: Send + Sync + 'static {
    /// Fills `slots` without blocking the executor. [`check_key`](Self::check_key) has accepted `key`.
    fn fill_async<'a>(&'a self, key: Option<&'a str>, slots: Slots<'a>) -> SourceFuture<'a>;

    /// Fills `slots`, and blocks while it has to wait.
    fn fill(&self, key: Option<&str>, slots: Slots<'_>) -> Result<()> {
        block_on(self.fill_async(key, slots))
    }

    /// Fills the only slot in `slot` if that needs no wait.
    fn try_fill_one(&self, _key: Option<&str>, _slot: Slots<'_>) -> Result<()> {
        let message = "this generator asks a server for each ID; use a blocking or an async call";
        Err(Error::new(ErrorKind::WouldBlock, message))
    }

    /// Refuses a key that it cannot issue for.
    fn check_key(&self, _key: &str) -> Result<()> {
        Err(takes_no_key())
    }

    /// At most how many IDs it has left for `key`, if it counts them.
    fn remaining_ids(&self, _key: Option<&str>) -> Option<u64> {
        self.health()?.remaining_ids
    }

    /// Whether it is known to issue only for a key.
    fn needs_key(&self) -> bool {
        false
    }

    /// Its state, if it reserves in a store.
    fn health(&self) -> Option<Health> {
        None
    }

    /// The kind, if its IDs are exactly those of a [`StandardKind`] made in this process.
    fn standard_kind(&self) -> Option<StandardKind> {
        None
    }

    /// Whether its IDs come from Nivid's servers.
    fn is_remote(&self) -> bool {
        false
    }

    /// Gives back what it has reserved and not used.
    fn close(&self) -> SourceFuture<'_> {
        Box::pin(ready(Ok(())))
    }
}

/// The refusal to give IDs that are text as integers.
pub fn not_integers() -> Error {
    Error::invalid("this generator's IDs are text, not integers; ask for them as text")
}

pub(super) fn takes_no_key() -> Error {
    Error::invalid("this generator has no shard field and no per_key; leave out the key")
}
