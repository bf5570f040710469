//! What a store has to do, and the limits that the library keeps to.

use std::future::ready;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use super::history::History;
use crate::{Error, Result};

/// The key of the record that every store has once it is initialised.
pub const ROOT_KEY: &str = "root";
/// The longest key that the library uses, in bytes.
pub const MAX_KEY_BYTES: usize = 200;
/// The longest value that the library writes, in bytes.
pub const MAX_VALUE_BYTES: usize = 16 * 1024;
/// The most records that one [`Store::list`] returns; past it, the store gives an error.
pub const MAX_LISTED: usize = 1 << 17;
/// A good number of records for one [`Page`].
pub const PAGE_RECORDS: usize = 1000;

/// What a store's methods return. Any executor can poll it, and polling never blocks.
pub type StoreFuture<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// A part of a listing, from [`Store::list_page`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    /// Keys with their values, in any order. There may be none, even if more pages follow.
    pub records: Vec<(String, String)>,
    /// The cursor of the next page, unless this is the last.
    pub next: Option<String>,
}

impl Page {
    /// For a store that lists in the order of the keys, and was asked for `limit` records. The
    /// cursor is the last key.
    pub fn in_order(records: Vec<(String, String)>, limit: usize) -> Self {
        let last = records.last().filter(|_| records.len() >= limit);
        let next = last.map(|(key, _)| key.clone());
        Self { records, next }
    }
}

/// The known outcomes of [`Store::compare_and_swap`] and [`Store::delete`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Swap {
    /// The change is stored durably.
    Done,
    /// The stored value was not the expected one.
    Conflict,
    /// Nothing was written, because someone else has the record locked.
    Busy,
}

/// Whether a store keeps what it acknowledged. Each variant says how that is known.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Durability {
    /// Acknowledged writes survive a crash.
    Durable(String),
    /// The named setting lets acknowledged writes be lost.
    Volatile(String),
    /// The settings could not be read.
    Unknown(String),
}

/// What may start a store that `nivid init` has not created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FirstUse {
    /// Nothing may, since an emptied store would look like a new one.
    Nothing,
    /// A Snowflake may. On one host, the clock keeps it above its past.
    Snowflake,
    /// Any generator may, since the store is known to be new.
    Anything,
}

/// A durable map from text to text, with compare-and-swap.
///
/// Keys are case-sensitive, and made of ASCII letters, digits and `/_-.:%`. A key never has the
/// same value twice, even after a delete, so comparing whole values is enough. A read
/// must see every write acknowledged before it began: never read from a replica.
///
/// A failure is an [`ErrorKind::StoreUnavailable`](crate::ErrorKind::StoreUnavailable), with
/// [`retry_after`](crate::Error::with_retry_after) unless someone has to act first. After one,
/// the write may or may not land, even later. The `testing` feature has a conformance suite.
pub trait Store: Send + Sync + 'static {
    /// Names the store in messages, without secrets. Equal locations must be the same store.
    fn location(&self) -> String;

    /// The value under `key`.
    fn get<'a>(&'a self, key: &'a str, deadline: Instant) -> StoreFuture<'a, Option<String>>;

    /// The value under `key`, and the history of the very server that gave it.
    ///
    /// Without a history, a failover or a restore is noticed only by a process that runs through it.
    fn get_with_history<'a>(
        &'a self,
        key: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, (Option<String>, Option<History>)> {
        Box::pin(async move { Ok((self.get(key, deadline).await?, None)) })
    }

    /// Every key that starts with `prefix`, with its value, in any order.
    fn list<'a>(
        &'a self,
        prefix: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Vec<(String, String)>>;

    /// A part of that listing, for any number of records. `cursor` is the [`next`](Page::next) of
    /// the page before. Each record that exists all the while is in some page, or in several.
    ///
    /// The default is one page with all of [`list`](Self::list), which is enough up to its limit.
    fn list_page<'a>(
        &'a self,
        prefix: &'a str,
        _cursor: Option<&'a str>,
        deadline: Instant,
    ) -> StoreFuture<'a, Page> {
        Box::pin(async move {
            let records = self.list(prefix, deadline).await?;
            Ok(Page {
                records,
                next: None,
            })
        })
    }

    /// Stores `new` under `key` if its value is `expected`, where `None` means absent.
    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap>;

    /// Removes `key` if its value is `expected`. Only `prune` calls it, for records that nothing is
    /// issued from again. The default refuses, with `invalid-input`.
    fn delete<'a>(
        &'a self,
        _key: &'a str,
        _expected: &'a str,
        _deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        Box::pin(ready(Err(Error::invalid(format!(
            "the store {} cannot delete records; keep them, or implement `Store::delete`",
            self.location()
        )))))
    }

    /// Makes the table or directory that holds the records, unless it exists. No other call does:
    /// until then reads find nothing, and writes fail.
    fn create(&self, _deadline: Instant) -> StoreFuture<'_, ()> {
        Box::pin(ready(Ok(())))
    }

    /// What may start this store without `nivid init`.
    fn first_use(&self) -> FirstUse {
        FirstUse::Nothing
    }

    /// Whether the store, as it is set up now, keeps what it acknowledged.
    fn durability(&self, deadline: Instant) -> StoreFuture<'_, Durability>;

    /// The time by the store's own clock, if it has one.
    fn clock(&self, _deadline: Instant) -> StoreFuture<'_, Option<SystemTime>> {
        Box::pin(ready(Ok(None)))
    }

    /// Whether the store is on this host, where short leases cost no availability.
    fn is_local(&self) -> bool {
        false
    }

    /// Closes the connections that are idle, without waiting. A later call connects again.
    fn disconnect(&self) {}
}

impl<S: Store + ?Sized> Store for Arc<S> {
    fn location(&self) -> String {
        S::location(self)
    }

    fn get<'a>(&'a self, key: &'a str, deadline: Instant) -> StoreFuture<'a, Option<String>> {
        S::get(self, key, deadline)
    }

    fn list<'a>(
        &'a self,
        prefix: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Vec<(String, String)>> {
        S::list(self, prefix, deadline)
    }

    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        S::compare_and_swap(self, key, expected, new, deadline)
    }

    fn get_with_history<'a>(
        &'a self,
        key: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, (Option<String>, Option<History>)> {
        S::get_with_history(self, key, deadline)
    }

    fn list_page<'a>(
        &'a self,
        prefix: &'a str,
        cursor: Option<&'a str>,
        deadline: Instant,
    ) -> StoreFuture<'a, Page> {
        S::list_page(self, prefix, cursor, deadline)
    }

    fn delete<'a>(
        &'a self,
        key: &'a str,
        expected: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        S::delete(self, key, expected, deadline)
    }

    fn create(&self, deadline: Instant) -> StoreFuture<'_, ()> {
        S::create(self, deadline)
    }

    fn first_use(&self) -> FirstUse {
        S::first_use(self)
    }

    fn durability(&self, deadline: Instant) -> StoreFuture<'_, Durability> {
        S::durability(self, deadline)
    }

    fn clock(&self, deadline: Instant) -> StoreFuture<'_, Option<SystemTime>> {
        S::clock(self, deadline)
    }

    fn is_local(&self) -> bool {
        S::is_local(self)
    }

    fn disconnect(&self) {
        S::disconnect(self);
    }
}
