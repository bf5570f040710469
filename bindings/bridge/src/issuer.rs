//! One open generator.

use std::collections::BTreeMap;

use nivid::{Encoding, Error, Generator, Id, Result, StandardId, StandardKind, Uuid};
use serde::Deserialize;
use serde_json::json;

use crate::{Pending, health, json};

/// It bounds the memory of one call.
const MAX_COUNT: usize = 1_000_000;

/// A generator, with the calls that a binding needs. Clones share it.
///
/// A binding first makes a `try_` call, which never waits. If that gives `would-block`, it waits for
/// [`integers`](Self::integers), [`texts`](Self::texts) or [`uuid`](Self::uuid).
#[derive(Clone)]
pub struct Issuer {
    generator: Generator,
    standard: Option<StandardKind>,
    name: String,
    /// `None` for a server's generator that this process has no settings for.
    kind: Option<&'static str>,
}

/// The IDs of one call.
#[derive(Debug)]
pub struct Issued<T> {
    /// They can be used, even after an error.
    pub ids: Vec<T>,
    /// Why there are fewer than were asked for.
    pub error: Option<Error>,
}

impl<T> Issued<T> {
    fn new(outcome: Result<()>, mut ids: Vec<T>) -> Self {
        let error = outcome.err();
        ids.truncate(error.as_ref().map_or(ids.len(), Error::filled));
        Self { ids, error }
    }
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case", deny_unknown_fields)]
enum Query {
    Describe,
    Health,
    Decode {
        id: String,
    },
    Make {
        unix_ms: i64,
        #[serde(default)]
        fields: BTreeMap<String, u64>,
    },
    Range {
        from_unix_ms: i64,
        to_unix_ms: i64,
        #[serde(default)]
        fields: BTreeMap<String, u64>,
    },
}

impl Issuer {
    pub(crate) fn new(generator: Generator, name: &str, kind: Option<&'static str>) -> Self {
        Self {
            standard: generator.standard_kind(),
            generator,
            name: name.to_owned(),
            kind,
        }
    }

    /// The generator itself.
    #[inline]
    pub fn generator(&self) -> &Generator {
        &self.generator
    }

    /// The next integer, or `would-block`.
    #[inline(always)]
    pub fn try_integer(&self, key: Option<&str>) -> Result<Id> {
        match key {
            None => self.generator.try_next(),
            Some(key) => self.generator.for_key(key)?.try_next(),
        }
    }

    /// The next ID of any kind, or `would-block`.
    #[inline]
    pub fn try_text(&self, key: Option<&str>) -> Result<String> {
        self.generator.for_optional_key(key)?.try_next_text()
    }

    /// The next UUID or ULID as its 128 bits, or `would-block`.
    #[inline]
    pub fn try_uuid(&self) -> Result<Uuid> {
        match self.standard {
            Some(kind) => self.bits_of(Some(kind.next_id()?)),
            None if self.may_give_uuids() => self.bits_of(self.try_text(None)?.parse().ok()),
            None => self.bits_of(None),
        }
    }

    /// The next UUID or ULID as its 128 bits.
    pub fn uuid(&self) -> Pending<Uuid> {
        let issuer = self.clone();
        Pending::new(async move {
            match issuer.may_give_uuids() {
                true => issuer.bits_of(issuer.generator.next_text_async().await?.parse().ok()),
                false => issuer.bits_of(None),
            }
        })
    }

    /// A kind that is known to be another is refused before a number is used up.
    fn may_give_uuids(&self) -> bool {
        (self.kind).is_none_or(|kind| StandardKind::named(kind).is_some())
    }

    #[inline]
    fn bits_of(&self, id: Option<StandardId>) -> Result<Uuid> {
        match id {
            Some(StandardId::Uuid(id)) => Ok(id),
            Some(StandardId::Ulid(id)) => Ok(id.into()),
            _ => Err(Error::invalid(format!(
                "the IDs of {} are not UUIDs; use a generator of the kind uuid7, uuid4 or ulid",
                self.name
            ))),
        }
    }

    /// `count` integers.
    pub fn integers(&self, key: Option<String>, count: usize) -> Pending<Issued<Id>> {
        let generator = self.generator.clone();
        Pending::new(async move {
            let (calls, mut ids) = (generator.for_optional_key(key.as_deref())?, slots(count)?);
            Ok(Issued::new(calls.fill_async(&mut ids).await, ids))
        })
    }

    /// `count` IDs of any kind.
    pub fn texts(&self, key: Option<String>, count: usize) -> Pending<Issued<String>> {
        let generator = self.generator.clone();
        Pending::new(async move {
            let (calls, mut ids) = (generator.for_optional_key(key.as_deref())?, slots(count)?);
            Ok(Issued::new(calls.fill_text_async(&mut ids).await, ids))
        })
    }

    /// Answers at once. The request's `call` is one of:
    ///
    /// | `call` | Other members | Answer |
    /// |---|---|---|
    /// | `describe` | | `name`, `kind`, `is_integer`, `needs_key`, `repeats_across_keys`, `is_remote` |
    /// | `health` | | The members of `Health`, with times as `…_ms`; or `null` |
    /// | `decode` | `id` | As `nivid decode --json` |
    /// | `make` | `unix_ms`, and perhaps `fields` | The ID |
    /// | `range` | `from_unix_ms`, `to_unix_ms`, and perhaps `fields` | The first and the last ID |
    ///
    /// Only a server may know the `kind` and `is_integer`, which are then `null`.
    pub fn query(&self, request: &str) -> Result<String> {
        let generator = &self.generator;
        match json::read(request)? {
            Query::Describe => json::write(json!({
                "name": self.name,
                "kind": self.kind,
                "is_integer": generator.format().ok().map(|it| it.is_integer()),
                "needs_key": generator.needs_key(),
                "repeats_across_keys": generator.repeats_across_keys(),
                "is_remote": generator.is_remote(),
            })),
            Query::Health => json::write(generator.health().map(health::describe)),
            Query::Decode { id } => json::write(generator.decode(id)?),
            Query::Make { unix_ms, fields } => {
                json::write(generator.make(unix_ms, &pairs(&fields))?)
            }
            Query::Range {
                from_unix_ms: from,
                to_unix_ms: to,
                fields,
            } => {
                let range =
                    (generator.format()?).range(from, to, &pairs(&fields), Encoding::Decimal);
                json::write(range?.into_inner())
            }
        }
    }
}

fn pairs(fields: &BTreeMap<String, u64>) -> Vec<(&str, u64)> {
    Vec::from_iter(fields.iter().map(|(name, value)| (name.as_str(), *value)))
}

fn slots<T: Clone + Default>(count: usize) -> Result<Vec<T>> {
    if count > MAX_COUNT {
        let message = format!("{count} IDs are too many for one call; take at most {MAX_COUNT}");
        return Err(Error::invalid(message));
    }
    Ok(vec![T::default(); count])
}
