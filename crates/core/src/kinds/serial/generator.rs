//! The public face of a serial.

use std::sync::Arc;
use std::{fmt, slice};

use futures_lite::future::block_on;

use super::issuer::SerialIssuer;
use super::per_key::SerialSeries;
use super::template::Template;
use crate::kinds::blocks::CallState;
use crate::kinds::keyed::{Counts, PerKey};
use crate::reserve::Handle;
use crate::{Health, Result};

/// Issues numbers for people to read, such as `ORD-20261225-48301927`, from a [`Template`].
///
/// Each period, usually a day, has a counter of its own in the store. With
/// [`per_key`](crate::SerialBuilder::per_key), it issues through a [`Generator`](crate::Generator).
///
/// ```
/// use nivid::{FileStore, Serial, Template};
///
/// # let directory = tempfile::tempdir().unwrap();
/// let store = FileStore::open(directory.path())?;
/// nivid::admin::init(store.clone())?; // once, when the store is new
///
/// let template = Template::parse("INV-{date:%Y}-{seq:4}", Some("Europe/Berlin"))?;
/// let invoices = Serial::builder("invoices", template).open(store)?;
/// assert!(invoices.next_id()?.ends_with("-0001"));
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Clone)]
pub struct Serial {
    counts: Counts<SerialIssuer, SerialSeries>,
}

impl Serial {
    pub(crate) fn name(&self) -> &str {
        self.counts.plan().common.name()
    }

    pub(super) fn new(handle: Arc<Handle<SerialIssuer>>) -> Self {
        Self {
            counts: Counts::One(handle),
        }
    }

    pub(super) fn per_key(keys: PerKey<SerialSeries>) -> Self {
        Self {
            counts: Counts::PerKey(keys),
        }
    }

    /// Its counts for each key, if it has those.
    pub(crate) fn keys(&self) -> Option<&PerKey<SerialSeries>> {
        self.counts.keys()
    }

    /// The next serial. If the blocks have run dry, it waits up to `timeout` for the store.
    pub fn next_id(&self) -> Result<String> {
        let mut serial = String::new();
        self.fill(slice::from_mut(&mut serial)).map(|()| serial)
    }

    /// The next serial, or [`WouldBlock`](crate::ErrorKind::WouldBlock) while a block is fetched.
    /// Unless `block` is set, a first call always finds nothing reserved.
    pub fn try_next(&self) -> Result<String> {
        let (issuer, mut serial) = (self.counts.issuer()?, String::new());
        match issuer.attempt(&mut CallState::Polling, slice::from_mut(&mut serial)) {
            Ok(_) => Ok(serial),
            Err(refusal) => Err(issuer.waiters.refuse(refusal)),
        }
    }

    /// [`next_id`](Self::next_id), on any executor and without blocking it.
    pub async fn next_async(&self) -> Result<String> {
        let mut serial = String::new();
        self.fill_async(slice::from_mut(&mut serial))
            .await
            .map(|()| serial)
    }

    /// Overwrites `serials`, reusing their buffers. It waits as [`next_id`](Self::next_id) does;
    /// after an error, [`filled`](crate::Error::filled) says how many were written.
    pub fn fill(&self, serials: &mut [String]) -> Result<()> {
        let (issuer, mut call) = (self.counts.issuer()?, CallState::waiting_for(serials.len()));
        issuer
            .waiters
            .fill(serials, |unfilled| issuer.attempt(&mut call, unfilled))
    }

    /// [`fill`](Self::fill), on any executor and without blocking it.
    pub async fn fill_async(&self, serials: &mut [String]) -> Result<()> {
        let (issuer, mut call) = (self.counts.issuer()?, CallState::waiting_for(serials.len()));
        issuer
            .waiters
            .fill_async(serials, |unfilled| issuer.attempt(&mut call, unfilled))
            .await
    }

    /// [`fill_async`](Self::fill_async), which also overwrites `unix_seconds` with the time that
    /// each written serial was dated from. See [`Template::format_date`].
    pub async fn fill_dated_async(
        &self,
        serials: &mut [String],
        unix_seconds: &mut Vec<i64>,
    ) -> Result<()> {
        let (issuer, mut call) = (self.counts.issuer()?, CallState::waiting_for(serials.len()));
        let count = serials.len();
        unix_seconds.clear();
        let filling = issuer.waiters.fill_async(serials, |unfilled| {
            let (written, second) = issuer.attempt_dated(&mut call, unfilled)?;
            // After a fork the filling starts again.
            let start = count - unfilled.len();
            unix_seconds.truncate(start);
            unix_seconds.resize(start + written, second);
            Ok(written)
        });
        let outcome = filling.await;
        outcome.inspect_err(|error| unix_seconds.truncate(error.filled()))
    }

    /// The template, which decodes this generator's serials.
    pub fn template(&self) -> &Template {
        &self.counts.plan().template
    }

    /// How much it has reserved, how long that lasts, and what it has seen go wrong.
    pub fn health(&self) -> Health {
        self.counts.health(SerialIssuer::health)
    }

    /// Stops every clone and gives the unused numbers back, waiting up to `timeout` for the store.
    /// After an error they are left as a gap; nothing can repeat.
    pub fn close(&self) -> Result<()> {
        block_on(self.close_async())
    }

    /// [`close`](Self::close), on any executor and without blocking it.
    pub async fn close_async(&self) -> Result<()> {
        self.counts.close().await
    }
}

impl fmt::Debug for Serial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Serial")
            .field("name", &self.name())
            .field("template", &self.template().text())
            .finish_non_exhaustive()
    }
}
