//! What an operator gives to `raise` and `forget`, and gets back, for every kind.

use std::fmt::Display;
use std::iter;

use nivid_core::admin::Holder;
use nivid_core::time::format_time;
use nivid_core::{Encoding, Error, Result};
use serde::Serialize;

use crate::report::HolderReport;

/// What [`GeneratorAdmin::forget`](crate::GeneratorAdmin::forget) clears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Forget {
    /// The stored settings, so that the name can take others. Its new IDs keep away from the old.
    Definition,
    /// The stored settings and what was issued under them, which can then repeat.
    Issued,
    /// The last raise.
    Floor,
    /// The ceiling of this node ID, after a wrong clock left it far ahead.
    Node(u64),
}

/// IDs as text, one after another. Every iterator of strings is one.
pub trait IdList {
    /// Calls `read` with the next ID, and says whether there was one. A reader of files can add
    /// the line to the error that `read` gives.
    fn read_next(&mut self, read: &mut dyn FnMut(&str) -> Result<()>) -> Result<bool>;

    /// The key that came with the last ID, in a list that has one for each.
    fn last_key(&self) -> Option<&str> {
        None
    }
}

impl<I: Iterator<Item: AsRef<str>>> IdList for I {
    fn read_next(&mut self, read: &mut dyn FnMut(&str) -> Result<()>) -> Result<bool> {
        (self.next()).map_or(Ok(false), |id| read(id.as_ref()).map(|()| true))
    }
}

/// Pairs of a key and an ID, as a list.
pub(crate) struct KeyedIds<I> {
    pub(crate) pairs: I,
    pub(crate) key: Option<String>,
}

impl<K: Into<String>, T: Display, I: Iterator<Item = (K, T)>> IdList for KeyedIds<I> {
    fn read_next(&mut self, read: &mut dyn FnMut(&str) -> Result<()>) -> Result<bool> {
        let Some((key, id)) = self.pairs.next() else {
            return Ok(false);
        };
        self.key = Some(key.into());
        read(&id.to_string()).map(|()| true)
    }

    fn last_key(&self) -> Option<&str> {
        self.key.as_deref()
    }
}

/// What a raise did. It serializes as `nivid raise --json`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
#[must_use = "the raise is not complete while it has holders"]
pub struct Raised {
    /// The generator's name.
    pub generator: String,
    /// The latest ID that was given.
    pub above: String,
    /// Its time, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unix_ms: Option<i64>,
    /// The same in RFC 3339, in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// How many serials were given: each counts, in its own period.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// The processes that did not answer, and can still issue lower IDs.
    pub holders: Vec<HolderReport>,
}

impl Raised {
    pub(crate) fn new(
        generator: &str,
        above: impl Display,
        unix_ms: Option<i64>,
        holders: Vec<Holder>,
    ) -> Self {
        Self {
            generator: generator.to_owned(),
            above: above.to_string(),
            unix_ms,
            time: unix_ms.map(format_time),
            count: None,
            holders: holders.into_iter().map(Into::into).collect(),
        }
    }

    /// Gives an error that names the holders, if there are any.
    pub fn complete(self) -> Result<Self> {
        let Some(first) = self.holders.first() else {
            return Ok(self);
        };
        let holder = format!("{}:{}", first.host.escape_debug(), first.pid);
        let who = match self.holders.len() - 1 {
            0 => holder,
            more => format!("{holder} and {more} more"),
        };
        let message =
            format!("the raise is stored, but {who} did not answer, and can still issue lower IDs");
        Err(Error::new(nivid_core::ErrorKind::NodeInUse, message).with_remedy(
            "stop each or let it reach the store, and run this again. Only for one that is dead, \
             add {gone} HOST:PID",
        ))
    }
}

#[derive(Clone, Default)]
pub(crate) struct RepairOptions {
    pub(crate) force: bool,
    pub(crate) gone: Vec<String>,
    pub(crate) encoding: Encoding,
    pub(crate) key: Option<String>,
}

impl RepairOptions {
    pub(crate) fn with_gone<A>(&self, admin: A, gone: fn(A, &str) -> A) -> A {
        self.gone.iter().map(String::as_str).fold(admin, gone)
    }
}

/// The IDs that a raise is given.
pub(crate) enum Given<'a> {
    /// The one that is said to be the latest.
    Latest(&'a mut dyn IdList),
    /// Every one that exists.
    All(&'a mut dyn IdList),
}

impl<'a> Given<'a> {
    pub(crate) fn is_all(&self) -> bool {
        matches!(self, Self::All(_))
    }

    /// The first ID, and the others as they are read.
    pub(crate) fn read<T>(
        self,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<(T, impl Iterator<Item = Result<T>>)> {
        let plain = |(key, id): (Option<String>, T)| match key {
            None => Ok(id),
            Some(_) => Err(Error::invalid(
                "the generator has no count for each key; leave out the keys",
            )),
        };
        let (first, others) = self.read_with_keys(parse)?;
        Ok((plain(first)?, others.map(move |it| it.and_then(plain))))
    }

    /// As [`read`](Self::read), with the key that each came with, if it did.
    pub(crate) fn read_with_keys<T>(
        self,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<(WithKey<T>, impl Iterator<Item = Result<WithKey<T>>>)> {
        let (Self::Latest(list) | Self::All(list)) = self;
        let mut ids = iter::from_fn(move || {
            let mut id = None;
            let read = list.read_next(&mut |text| parse(text).map(|read| id = Some(read)));
            read.map(|_| Some((list.last_key().map(str::to_owned), id?)))
                .transpose()
        });
        let none = || Error::invalid("there is no ID in the input; give one a line");
        Ok((ids.next().ok_or_else(none)??, ids))
    }
}

pub(crate) type WithKey<T> = (Option<String>, T);

/// For a list whose first ID came with a key.
pub(crate) fn require_key<T>(read: Result<WithKey<T>>) -> Result<(String, T)> {
    let (key, id) = read?;
    Ok((
        key.ok_or_else(|| Error::invalid("an ID has no key; give each its own"))?,
        id,
    ))
}
