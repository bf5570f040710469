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
/// [`integers`](Self::integers) or [`texts`](Self::texts).
#[derive(Clone)]
pub struct Issuer {
    generator: Generator,
    standard: Option<StandardKind>,
    name: String,
    /// `None` for a server's generator that this process has no settings for.
    kind: Option<&'static str>,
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
    #[inline]
    pub fn try_integer(&self, key: Option<&str>) -> Result<Id> {
        self.generator.for_optional_key(key)?.try_next()
    }

    /// The next ID of any kind, or `would-block`.
    #[inline]
    pub fn try_text(&self, key: Option<&str>) -> Result<String> {
        self.generator.for_optional_key(key)?.try_next_text()
    }

    /// The next UUID or ULID as its 128 bits, or `would-block`. After that, give a text from
    /// [`texts`](Self::texts) to [`uuid_of`](Self::uuid_of).
    #[inline]
    pub fn try_uuid(&self) -> Result<Uuid> {
        match self.standard {
            Some(kind) => self.bits_of(Some(kind.next_id()?)),
            // It is refused before a number is used up.
            None if self.kind.is_some() && !self.generator.is_remote() => self.bits_of(None),
            None => self.uuid_of(&self.try_text(None)?),
        }
    }

    /// The 128 bits of one of its IDs.
    pub fn uuid_of(&self, text: &str) -> Result<Uuid> {
        self.bits_of(text.parse().ok())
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

    /// `count` integers. After an error, those that were issued before it are a gap.
    pub fn integers(&self, key: Option<String>, count: usize) -> Pending<Vec<Id>> {
        let generator = self.generator.clone();
        Pending::new(async move {
            let (calls, mut ids) = (generator.for_optional_key(key.as_deref())?, slots(count)?);
            calls.fill_async(&mut ids).await.map(|()| ids)
        })
    }

    /// `count` IDs of any kind. After an error, those that were issued before it are a gap.
    pub fn texts(&self, key: Option<String>, count: usize) -> Pending<Vec<String>> {
        let generator = self.generator.clone();
        Pending::new(async move {
            let (calls, mut ids) = (generator.for_optional_key(key.as_deref())?, slots(count)?);
            calls.fill_text_async(&mut ids).await.map(|()| ids)
        })
    }

    /// Answers at once. The request's `call` is one of:
    ///
    /// | `call` | Other members | Answer |
    /// |---|---|---|
    /// | `describe` | | `name`, `kind`, `is_integer`, `needs_key`, `is_remote` |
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
