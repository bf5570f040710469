//! The one type that application code takes IDs from, whatever their kind and wherever they are made.

pub(crate) mod batch;
mod embedded;
pub(crate) mod for_key;
pub(crate) mod shared_window;
pub(crate) mod source;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use futures_lite::future::block_on;

use self::batch::Batch;
use self::for_key::{ForKey, Target};
use self::source::{Source, takes_no_key};
use crate::format::{Form, Format, Reading};
use crate::layout::Place;
use crate::{
    Counter, Encoding, Error, Health, Id, Result, Serial, Shards, Snowflake, StandardKind,
};

/// Issues IDs of any kind, in this process or from servers. Clones share it.
///
/// `Nivid::generator` gives one by name, and a [`Snowflake`], [`Counter`], [`Serial`] or
/// [`StandardKind`] becomes one with `into`. Every kind can be had as text, and the integer kinds
/// as [`Id`]s too. The `async` calls run on any executor and never block it.
///
/// ```
/// let orders: nivid::Generator = nivid::Snowflake::builder("orders")
///     .layout("sharded".parse()?)
///     .open(nivid::MemoryStore::new())?
///     .into();
/// let id = orders.with_key("1001")?.next_id()?;
/// assert_eq!(orders.route(id, "16".parse()?)?.shard, 1001 % 16);
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Clone)]
pub struct Generator {
    issuer: Issuer,
    /// `None` for a server's generator that this process has no settings for.
    format: Option<Arc<Format>>,
}

/// A Snowflake or a counter takes a few nanoseconds, so a call through a `dyn` would show. So
/// would a tag that has to be worked out from the fields.
#[derive(Clone)]
#[repr(u8)]
enum Issuer {
    Snowflake(Snowflake),
    /// With the bits of the shard field.
    Keyed(Snowflake, u64),
    Counter(Counter),
    Source(Arc<dyn Source>, Option<Arc<str>>),
}

impl Generator {
    /// A generator of a kind of your own. Without a `format` it cannot decode, make or route.
    pub fn new(source: impl Source, format: Option<Format>) -> Self {
        Self {
            issuer: Issuer::Source(Arc::new(source), None),
            format: format.map(Arc::new),
        }
    }

    /// The same generator, issuing for `key`. That fills a Snowflake's shard field, or chooses the
    /// count of a counter or serial with `per_key`. It holds nothing open, so it can be kept.
    pub fn with_key(&self, key: &str) -> Result<Self> {
        let issuer = match (&self.issuer, self.for_key(key)?.0) {
            (Issuer::Snowflake(snowflake) | Issuer::Keyed(snowflake, _), Target::Shard(keyed)) => {
                Issuer::Keyed(snowflake.clone(), keyed.shard_bits())
            }
            (Issuer::Source(source, _), _) => Issuer::Source(Arc::clone(source), Some(key.into())),
            _ => return Err(takes_no_key()),
        };
        let format = self.format.clone();
        Ok(Self { issuer, format })
    }

    /// [`with_key`](Self::with_key) for one call or a few. It borrows, and allocates nothing.
    ///
    /// ```
    /// use nivid::{Generator, MemoryStore, Serial, Template};
    ///
    /// let template = Template::parse("INV-{key}-{seq:4}", None)?;
    /// let invoices = Serial::builder("invoices", template).per_key(true);
    /// let invoices = invoices.allow_volatile_store(true).open(MemoryStore::new())?;
    /// let invoices = Generator::from(invoices);
    /// assert_eq!(invoices.for_key("t42")?.next_text()?, "INV-t42-0001");
    /// assert_eq!(invoices.for_key("t7")?.next_text()?, "INV-t7-0001");
    /// # Ok::<(), nivid::Error>(())
    /// ```
    #[inline]
    pub fn for_key<'a>(&'a self, key: &'a str) -> Result<ForKey<'a>> {
        if key.is_empty() {
            return Err(Error::invalid(
                "the key is empty; give what chooses the shard or the count",
            ));
        }
        match &self.issuer {
            Issuer::Snowflake(snowflake) | Issuer::Keyed(snowflake, _) => {
                Ok(ForKey(Target::Shard(snowflake.with_key(key)?)))
            }
            Issuer::Counter(_) => Err(takes_no_key()),
            Issuer::Source(source, _) => {
                source.check_key(key)?;
                Ok(self.calls_on(&**source, Some(key)))
            }
        }
    }

    /// [`for_key`](Self::for_key), or with `None` the generator as it is.
    #[inline]
    pub fn for_optional_key<'a>(&'a self, key: Option<&'a str>) -> Result<ForKey<'a>> {
        key.map_or_else(|| Ok(self.calls()), |key| self.for_key(key))
    }

    #[inline]
    fn calls(&self) -> ForKey<'_> {
        ForKey(match &self.issuer {
            Issuer::Snowflake(snowflake) => Target::Snowflake(snowflake),
            Issuer::Keyed(snowflake, bits) => Target::Shard(snowflake.with_shard_bits(*bits)),
            Issuer::Counter(counter) => Target::Counter(counter),
            Issuer::Source(source, key) => return self.calls_on(&**source, key.as_deref()),
        })
    }

    #[inline]
    fn calls_on<'a>(&self, source: &'a dyn Source, key: Option<&'a str>) -> ForKey<'a> {
        ForKey(
            match self.format.as_ref().is_some_and(|it| it.is_integer()) {
                true => Target::Integers(source, key),
                false => Target::Texts(source, key),
            },
        )
    }

    /// The next ID of an integer kind.
    #[inline(always)]
    pub fn next_id(&self) -> Result<Id> {
        // One match on all four would become a jump table, which costs more than a counter's call.
        match &self.issuer {
            Issuer::Snowflake(snowflake) => snowflake.next_id(),
            Issuer::Counter(counter) => counter.next_id(),
            _ => self.next_keyed_or_from_source(),
        }
    }

    #[inline(never)]
    fn next_keyed_or_from_source(&self) -> Result<Id> {
        match &self.issuer {
            Issuer::Keyed(snowflake, shard_bits) => {
                snowflake.with_shard_bits(*shard_bits).next_id()
            }
            _ => self.next_by_filling(),
        }
    }

    #[cold]
    fn next_by_filling(&self) -> Result<Id> {
        self.calls().next_id()
    }

    /// [`next_id`](Self::next_id), or [`WouldBlock`](crate::ErrorKind::WouldBlock) if that would wait.
    #[inline(always)]
    pub fn try_next(&self) -> Result<Id> {
        match &self.issuer {
            Issuer::Snowflake(snowflake) => snowflake.try_next(),
            Issuer::Counter(counter) => counter.try_next(),
            _ => self.try_keyed_or_from_source(),
        }
    }

    #[inline(never)]
    fn try_keyed_or_from_source(&self) -> Result<Id> {
        self.calls().try_next()
    }

    /// [`next_id`](Self::next_id), without blocking.
    pub async fn next_async(&self) -> Result<Id> {
        self.calls().next_async().await
    }

    /// Fills `ids`, far faster than one call for each. After an error,
    /// [`filled`](Error::filled) says how many were written.
    #[inline]
    pub fn fill(&self, ids: &mut [Id]) -> Result<()> {
        self.calls().fill(ids)
    }

    /// [`fill`](Self::fill), without blocking.
    pub async fn fill_async(&self, ids: &mut [Id]) -> Result<()> {
        self.calls().fill_async(ids).await
    }

    /// The next ID of any kind. An integer is in decimal.
    pub fn next_text(&self) -> Result<String> {
        self.calls().next_text()
    }

    /// [`next_text`](Self::next_text), or [`WouldBlock`](crate::ErrorKind::WouldBlock) if that would wait.
    pub fn try_next_text(&self) -> Result<String> {
        self.calls().try_next_text()
    }

    /// [`next_text`](Self::next_text), without blocking.
    pub async fn next_text_async(&self) -> Result<String> {
        self.calls().next_text_async().await
    }

    /// [`fill`](Self::fill), for any kind.
    pub fn fill_text(&self, ids: &mut [String]) -> Result<()> {
        self.calls().fill_text(ids)
    }

    /// [`fill_text`](Self::fill_text), without blocking.
    pub async fn fill_text_async(&self, ids: &mut [String]) -> Result<()> {
        self.calls().fill_text_async(ids).await
    }

    /// Puts `count` new IDs in `batch`, in place of what it held: integers if the kind is known to
    /// have them, and otherwise text. After an error, `batch` has those that were issued before it.
    pub fn issue(&self, count: usize, batch: &mut Batch) -> Result<()> {
        self.calls().issue(count, batch)
    }

    /// [`issue`](Self::issue), without blocking.
    pub async fn issue_async(&self, count: usize, batch: &mut Batch) -> Result<()> {
        self.calls().issue_async(count, batch).await
    }

    /// What its IDs look like.
    pub fn format(&self) -> Result<&Format> {
        self.format.as_deref().ok_or_else(|| {
            Error::invalid(
                "this process does not know the generator's format; give it the same \
                 [generators.NAME] table as the servers have",
            )
        })
    }

    /// The time and the fields of one of its IDs.
    pub fn decode(&self, id: impl fmt::Display) -> Result<Reading> {
        self.format()?.decode(&id.to_string(), Encoding::Decimal)
    }

    /// The ID with this time and these fields. It is not reserved, so use it only in queries.
    pub fn make(&self, unix_ms: i64, fields: &[(&str, u64)]) -> Result<String> {
        Ok(self.format()?.make(unix_ms, fields, Encoding::Decimal)?.id)
    }

    /// The smallest and the largest ID of the times from `from_unix_ms` up to `to_unix_ms`.
    pub fn range(&self, from_unix_ms: i64, to_unix_ms: i64) -> Result<RangeInclusive<String>> {
        (self.format()?).range(from_unix_ms, to_unix_ms, &[], Encoding::Decimal)
    }

    /// The shard that `id` belongs on.
    pub fn route(&self, id: Id, shards: Shards) -> Result<Place> {
        let format = self.format()?;
        format.check_fit(id)?;
        Ok(format.router(shards)?.route(id))
    }

    /// The shard of the IDs that are issued for `key`.
    pub fn route_key(&self, key: &str, shards: Shards) -> Result<Place> {
        self.format()?.router(shards)?.route_key(key)
    }

    /// Its state, if it reserves in a store from this process.
    pub fn health(&self) -> Option<Health> {
        match &self.issuer {
            Issuer::Snowflake(snowflake) | Issuer::Keyed(snowflake, _) => Some(snowflake.health()),
            Issuer::Counter(counter) => Some(counter.health()),
            Issuer::Source(source, _) => source.health(),
        }
    }

    /// Whether its IDs come from Nivid's servers.
    pub fn is_remote(&self) -> bool {
        matches!(&self.issuer, Issuer::Source(source, _) if source.is_remote())
    }

    /// The kind, if it makes UUIDs, ULIDs or ObjectIds in this process. The kind's
    /// [`next_id`](StandardKind::next_id) gives them as values, without the cost of text.
    pub fn standard_kind(&self) -> Option<StandardKind> {
        match &self.issuer {
            Issuer::Source(source, _) => source.standard_kind(),
            _ => None,
        }
    }

    /// Whether it issues only for a key: it has a shard field, or a count for each key. A server's
    /// generator that this process has no settings for says no.
    pub fn needs_key(&self) -> bool {
        match &self.issuer {
            Issuer::Snowflake(snowflake) | Issuer::Keyed(snowflake, _) => snowflake.needs_key(),
            Issuer::Counter(_) => false,
            Issuer::Source(source, _) => source.needs_key(),
        }
    }

    /// Whether two keys are known to get the same IDs: it has a count for each key, and does not
    /// print the key. Such an ID identifies a row only together with its key.
    pub fn repeats_across_keys(&self) -> bool {
        self.needs_key()
            && self.format().is_ok_and(|format| match &format.form {
                Form::Counter => true,
                Form::Serial(template) => !template.has_key(),
                Form::Bits(_) | Form::Text(_) => false,
            })
    }

    /// Whether it came from [`with_key`](Self::with_key).
    pub fn has_key(&self) -> bool {
        matches!(self.issuer, Issuer::Keyed(..) | Issuer::Source(_, Some(_)))
    }

    /// Gives back what was reserved and not used, after stopping every clone from drawing on it.
    pub fn close(&self) -> Result<()> {
        block_on(self.close_async())
    }

    /// [`close`](Self::close), without blocking.
    pub async fn close_async(&self) -> Result<()> {
        match &self.issuer {
            Issuer::Snowflake(ids) | Issuer::Keyed(ids, _) => ids.close_async().await,
            Issuer::Counter(ids) => ids.close_async().await,
            Issuer::Source(source, _) => source.close().await,
        }
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator")
            .field("name", &self.format.as_ref().map(|it| it.name()))
            .field("is_remote", &self.is_remote())
            .finish_non_exhaustive()
    }
}

impl From<Snowflake> for Generator {
    fn from(snowflake: Snowflake) -> Self {
        Self {
            format: Some(Arc::new(snowflake.format().clone())),
            issuer: Issuer::Snowflake(snowflake),
        }
    }
}

impl From<Counter> for Generator {
    fn from(counter: Counter) -> Self {
        let format = Format::of(counter.name(), Form::Counter);
        match counter.keys() {
            Some(keys) => Self::new(keys.clone(), Some(format)),
            None => Self {
                format: Some(Arc::new(format)),
                issuer: Issuer::Counter(counter),
            },
        }
    }
}

impl From<Serial> for Generator {
    fn from(serial: Serial) -> Self {
        let form = Form::Serial(Box::new(serial.template().clone()));
        let format = Format::of(serial.name(), form);
        match serial.keys() {
            Some(keys) => Self::new(keys.clone(), Some(format)),
            None => Self::new(serial, Some(format)),
        }
    }
}

impl From<StandardKind> for Generator {
    fn from(kind: StandardKind) -> Self {
        Self::new(kind, Some(Form::Text(Arc::new(kind)).into()))
    }
}
