//! The one type that application code draws IDs from.

use std::sync::Arc;
use std::{fmt, slice};

use futures_lite::future::block_on;
use nivid::{Counter, ErrorKind, Id, Result, Serial, Snowflake, StandardKind};

use crate::embedded::Embedded;
use crate::remote::Remote;
use crate::runtime::Confined;
use crate::slots::Slots;

/// A source of IDs: remote, from [`Client::generator`](crate::Client::generator), or embedded,
/// from a [`Snowflake`], [`Counter`], [`Serial`] or [`StandardKind`] with `into`. Clones share it.
///
/// Every kind can be had as text, and the integer kinds as [`Id`]s too. The `async` calls run on
/// any executor and never block it.
#[derive(Clone)]
pub struct Generator {
    pub(crate) source: Source,
    pub(crate) key: Option<Arc<str>>,
}

#[derive(Clone)]
pub(crate) enum Source {
    Embedded(Embedded),
    Remote(Confined<Arc<Remote>>),
}

impl Generator {
    pub(crate) fn new(source: Source) -> Self {
        Self { source, key: None }
    }

    /// The same generator, issuing IDs whose shard field comes from `key`.
    #[must_use]
    pub fn with_key(&self, key: &str) -> Self {
        Self {
            source: self.source.clone(),
            key: Some(key.into()),
        }
    }

    /// The next ID of an integer kind.
    pub fn next_id(&self) -> Result<Id> {
        block_on(self.next_async())
    }

    /// [`next_id`](Self::next_id), without blocking.
    pub async fn next_async(&self) -> Result<Id> {
        let mut id = Id::default();
        self.fill_async(slice::from_mut(&mut id)).await?;
        Ok(id)
    }

    /// The next ID of any kind; an integer is in decimal.
    pub fn next_text(&self) -> Result<String> {
        block_on(self.next_text_async())
    }

    /// [`next_text`](Self::next_text), without blocking.
    pub async fn next_text_async(&self) -> Result<String> {
        let mut id = String::new();
        self.fill_text_async(slice::from_mut(&mut id)).await?;
        Ok(id)
    }

    /// Fills `ids`, with one request for each 100,000. After an error,
    /// [`filled`](nivid::Error::filled) says how many were written.
    pub fn fill(&self, ids: &mut [Id]) -> Result<()> {
        block_on(self.fill_async(ids))
    }

    /// [`fill`](Self::fill), without blocking.
    pub async fn fill_async(&self, ids: &mut [Id]) -> Result<()> {
        self.issue(Slots::Integers(ids)).await
    }

    /// [`fill`](Self::fill), for any kind.
    pub fn fill_text(&self, ids: &mut [String]) -> Result<()> {
        block_on(self.fill_text_async(ids))
    }

    /// [`fill_text`](Self::fill_text), without blocking.
    pub async fn fill_text_async(&self, ids: &mut [String]) -> Result<()> {
        self.issue(Slots::Texts(ids)).await
    }

    async fn issue(&self, mut slots: Slots<'_>) -> Result<()> {
        let (key, wanted) = (self.key.as_deref(), slots.len());
        let outcome = match &self.source {
            Source::Embedded(embedded) => embedded.fill(key, &mut slots).await,
            Source::Remote(remote) => remote.get()?.fill(key, &mut slots).await,
        };
        // What came from servers has left `slots`; an embedded generator counts its own.
        outcome.map_err(|error| {
            let filled = match error.kind() {
                // The parent has those same IDs.
                ErrorKind::Forked => 0,
                _ => wanted - slots.len() + error.filled(),
            };
            error.with_filled(filled)
        })
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_remote = matches!(self.source, Source::Remote(_));
        f.debug_struct("Generator")
            .field("is_remote", &is_remote)
            .finish_non_exhaustive()
    }
}

macro_rules! embed {
    ($($kind:ty => $variant:ident),*) => {$(
        impl From<$kind> for Generator {
            fn from(generator: $kind) -> Self {
                Self::new(Source::Embedded(Embedded::$variant(generator)))
            }
        }
    )*};
}

embed!(Snowflake => Snowflake, Counter => Counter, Serial => Serial, StandardKind => Standard);
