//! A generator's calls, with a key that is borrowed.

use std::{fmt, slice};

use futures_lite::future::block_on;

use super::batch::Batch;
use super::source::{Slots, Source, spell};
use crate::{Counter, Error, Id, Keyed, Result, Snowflake};

/// A [`Generator`](crate::Generator) with a key, made by [`for_key`](crate::Generator::for_key).
/// It only borrows the two, so it is cheap enough to make for each call.
#[derive(Clone, Copy)]
pub struct ForKey<'a>(pub(super) Target<'a>);

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Snowflake(&'a Snowflake),
    Shard(Keyed<'a>),
    Counter(&'a Counter),
    /// A source whose IDs are known to be integers.
    Integers(&'a dyn Source, Option<&'a str>),
    Texts(&'a dyn Source, Option<&'a str>),
}

/// Evaluates `$typed` with a typed generator, or `$other` with a source and its key.
macro_rules! dispatch {
    ($self:ident, $ids:ident => $typed:expr, ($source:ident, $key:ident) => $other:expr) => {
        match $self.0 {
            Target::Snowflake($ids) => $typed,
            Target::Shard($ids) => $typed,
            Target::Counter($ids) => $typed,
            Target::Integers($source, $key) | Target::Texts($source, $key) => $other,
        }
    };
}

impl ForKey<'_> {
    /// As [`Generator::next_id`](crate::Generator::next_id).
    #[inline]
    pub fn next_id(self) -> Result<Id> {
        dispatch!(self, ids => ids.next_id(), (source, key) => {
            one(|id| source.fill(key, Slots::Integers(id)))
        })
    }

    /// As [`Generator::try_next`](crate::Generator::try_next).
    #[inline]
    pub fn try_next(self) -> Result<Id> {
        dispatch!(self, ids => ids.try_next(), (source, key) => {
            one(|id| source.try_fill_one(key, Slots::Integers(id)))
        })
    }

    /// As [`Generator::next_async`](crate::Generator::next_async).
    pub async fn next_async(self) -> Result<Id> {
        dispatch!(self, ids => ids.next_async().await, (source, key) => {
            let mut id = [Id::default()];
            source.fill_async(key, Slots::Integers(&mut id)).await.map(|()| id[0])
        })
    }

    /// As [`Generator::fill`](crate::Generator::fill).
    #[inline]
    pub fn fill(self, ids: &mut [Id]) -> Result<()> {
        dispatch!(self, typed => typed.fill(ids), (source, key) => {
            source.fill(key, Slots::Integers(ids))
        })
    }

    /// As [`Generator::fill_async`](crate::Generator::fill_async).
    pub async fn fill_async(self, ids: &mut [Id]) -> Result<()> {
        dispatch!(self, typed => typed.fill_async(ids).await, (source, key) => {
            source.fill_async(key, Slots::Integers(ids)).await
        })
    }

    /// As [`Generator::next_text`](crate::Generator::next_text).
    #[inline]
    pub fn next_text(self) -> Result<String> {
        match self.0 {
            Target::Texts(source, key) => one(|id| source.fill(key, Slots::Texts(id))),
            _ => self.next_id().map(|id| id.to_string()),
        }
    }

    /// As [`Generator::try_next_text`](crate::Generator::try_next_text).
    pub fn try_next_text(self) -> Result<String> {
        match self.0 {
            Target::Texts(source, key) => one(|id| source.try_fill_one(key, Slots::Texts(id))),
            _ => self.try_next().map(|id| id.to_string()),
        }
    }

    /// As [`Generator::next_text_async`](crate::Generator::next_text_async).
    pub async fn next_text_async(self) -> Result<String> {
        let mut id = String::new();
        self.fill_text_async(slice::from_mut(&mut id)).await?;
        Ok(id)
    }

    /// As [`Generator::fill_text`](crate::Generator::fill_text).
    #[inline]
    pub fn fill_text(self, ids: &mut [String]) -> Result<()> {
        match self.0 {
            Target::Texts(source, key) => source.fill(key, Slots::Texts(ids)),
            _ => block_on(self.fill_text_async(ids)),
        }
    }

    /// As [`Generator::fill_text_async`](crate::Generator::fill_text_async).
    pub async fn fill_text_async(self, ids: &mut [String]) -> Result<()> {
        if let Target::Texts(source, key) = self.0 {
            return source.fill_async(key, Slots::Texts(ids)).await;
        }
        let mut integers = vec![Id::default(); ids.len()];
        let outcome = self.fill_async(&mut integers).await;
        integers.truncate(outcome.as_ref().map_or_else(Error::filled, |()| ids.len()));
        (ids.iter_mut().zip(integers)).for_each(|(slot, id)| spell(slot, id));
        outcome
    }

    /// At most how many numbers are left, for a counter or a serial. It calls no store, so it does
    /// not know of those that other processes have taken since this one last reserved.
    pub fn remaining_ids(self) -> Option<u64> {
        match self.0 {
            Target::Snowflake(_) | Target::Shard(_) => None,
            Target::Counter(counter) => counter.health().remaining_ids,
            Target::Integers(source, key) | Target::Texts(source, key) => source.remaining_ids(key),
        }
    }

    /// As [`Generator::issue`](crate::Generator::issue).
    pub fn issue(self, count: usize, batch: &mut Batch) -> Result<()> {
        block_on(self.issue_async(count, batch))
    }

    /// As [`Generator::issue_async`](crate::Generator::issue_async).
    pub async fn issue_async(self, count: usize, batch: &mut Batch) -> Result<()> {
        let filled = match self.0 {
            Target::Texts(source, key) => {
                let slots = Slots::Texts(batch.text_slots(count));
                source.fill_async(key, slots).await
            }
            _ => self.fill_async(batch.integer_slots(count)).await,
        };
        filled.inspect_err(|error| batch.truncate(error.filled()))
    }
}

#[inline]
fn one<T: Default>(fill: impl FnOnce(&mut [T]) -> Result<()>) -> Result<T> {
    let mut id = T::default();
    fill(slice::from_mut(&mut id)).map(|()| id)
}

impl fmt::Debug for ForKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ForKey").finish_non_exhaustive()
    }
}
