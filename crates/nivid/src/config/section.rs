//! Reads a part of the settings into a serde type.
//!
//! The `toml` crate's own deserializer would quote a misplaced password in its errors, and knows
//! nothing of `${VAR}`. This one also gives each error its line, and each unknown key a suggestion.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use nivid_core::{Error, Result};
use serde::de::value::{Error as PlainError, MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};
use serde::forward_to_deserialize_any;

use super::document::{Document, Entry, Value};
use super::variables;
use crate::nearest::suggest;

/// A key of the settings and its value, which may be a table.
#[derive(Clone, Copy)]
pub struct Section<'a> {
    document: &'a Document,
    entry: &'a Entry,
    /// Keys of this table that someone else reads.
    hidden: &'static [&'static str],
}

impl<'a> Section<'a> {
    pub(super) fn root(document: &'a Document) -> Self {
        let entry = &document.root;
        Self {
            document,
            entry,
            hidden: &[],
        }
    }

    /// The same table, as if it had none of `keys`.
    pub(super) fn without(self, keys: &'static [&'static str]) -> Self {
        Self {
            hidden: keys,
            ..self
        }
    }

    /// Its key.
    pub fn key(self) -> &'a str {
        &self.entry.key
    }

    /// Where a relative path in the settings starts from.
    pub fn directory(self) -> &'a Path {
        self.document.directory()
    }

    /// The entries of a table or the items of a list, in the order in which they were written.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let entries = match &self.entry.value {
            Value::List(entries) | Value::Table(entries) => &entries[..],
            Value::One(_) => &[],
        };
        let shown = entries
            .iter()
            .filter(move |entry| !self.hidden.contains(&&*entry.key));
        shown.map(move |entry| Self {
            entry,
            hidden: &[],
            ..self
        })
    }

    /// The entry of `key`, if this is a table that has one.
    pub fn get(self, key: &str) -> Option<Self> {
        self.parts().find(|part| part.key() == key)
    }

    /// The entry of `key`, or else this section, for an error to be blamed on.
    pub fn at(self, key: &str) -> Self {
        self.get(key).unwrap_or(self)
    }

    /// The value, with each `${VAR}` replaced. A table may have only the keys that `T` has.
    pub fn read<T: DeserializeOwned>(self) -> Result<T> {
        T::deserialize(Reader(self)).map_err(|misread| misread.on(self).0)
    }

    /// As [`read`](Self::read) into a struct, for a table that may also have the keys `others`.
    pub fn read_beside<T: DeserializeOwned>(self, others: &[&str]) -> Result<T> {
        self.allow_only(&[others, keys_of::<T>()].concat(), |_| None)?;
        let table = MapAccessDeserializer::new(Parts(self.parts(), None));
        T::deserialize(table).map_err(|misread| misread.on(self).0)
    }

    /// Puts the file, the line and the key before the message of `error`.
    pub fn blame(self, error: Error) -> Error {
        self.document
            .blame(self.entry.offset, error.context(self.key()))
    }

    /// `value`, or the error that `key` is missing here.
    pub fn require<T>(self, key: &str, value: Option<T>, example: &str) -> Result<T> {
        let message = || format!("{key} is missing; add it, as in {example}");
        value.ok_or_else(|| self.blame(Error::invalid(message())))
    }

    /// Refuses a key that is not in `valid`. `elsewhere` may say where such a key does belong.
    pub(crate) fn allow_only(
        self,
        valid: &[&str],
        elsewhere: impl Fn(&str) -> Option<String>,
    ) -> Result<()> {
        self.check_table().map_err(|error| self.blame(error))?;
        let Some(stray) = self.parts().find(|part| !valid.contains(&part.key())) else {
            return Ok(());
        };
        let key = stray.key();
        let error = Error::invalid(match key.contains(['=', '/', '@']) {
            // Such a value may be a password.
            true => "a key looks like a whole line or a URL; give its value apart from it".into(),
            false => {
                let remedy = elsewhere(key).unwrap_or_else(|| suggest(key, valid));
                format!("unknown key {key:?}; {remedy}")
            }
        });
        Err(self.document.blame(stray.entry.offset, error))
    }

    pub(crate) fn is_table(self) -> bool {
        matches!(self.entry.value, Value::Table(_))
    }

    fn check_table(self) -> Result<()> {
        match self.is_table() {
            true => Ok(()),
            false => Err(Error::invalid("expected a table of keys and values")),
        }
    }

    fn text(self) -> Result<String> {
        match &self.entry.value {
            Value::One(text) if text.contains(char::REPLACEMENT_CHARACTER) => Err(Error::invalid(
                "this is not UTF-8 text; save the file as UTF-8",
            )),
            Value::One(text) => variables::expand(text, |name| {
                variables::variable_even_if_empty(name)?.into_string().ok()
            }),
            Value::List(_) => Err(Error::invalid("expected one value, not a list")),
            Value::Table(_) => Err(Error::invalid("expected one value, not a table")),
        }
    }

    /// Adds each single value under the path of its key. One with an unset variable is `None`.
    pub(super) fn flatten(
        self,
        path: Vec<String>,
        values: &mut BTreeMap<Vec<String>, Option<String>>,
    ) {
        for (place, part) in self.parts().enumerate() {
            let step = match self.entry.value {
                Value::List(_) => place.to_string(),
                _ => part.key().to_owned(),
            };
            part.flatten([path.clone(), vec![step]].concat(), values);
        }
        if let Value::One(_) = self.entry.value {
            values.insert(path, self.text().ok());
        }
    }
}

/// An error, and whether it has its line yet.
#[derive(Debug)]
struct Misread(Error, bool);

impl Misread {
    fn on(self, section: Section<'_>) -> Self {
        match self {
            Self(error, false) => Self(section.blame(error), true),
            placed => placed,
        }
    }
}

impl de::Error for Misread {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Error::invalid(message.to_string()), false)
    }

    fn invalid_type(_: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::custom(format_args!("expected {expected}"))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format_args!("it has no `{key}`; add it"))
    }

    fn unknown_variant(word: &str, valid: &'static [&'static str]) -> Self {
        Self::custom(format_args!(
            "{word:?} is not valid; use {}",
            valid.join(" or ")
        ))
    }
}

impl fmt::Display for Misread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.message())
    }
}

impl std::error::Error for Misread {}

struct Reader<'a>(Section<'a>);

impl Reader<'_> {
    fn text(&self) -> Result<String, Misread> {
        self.0
            .text()
            .map_err(|error| Misread(error, false).on(self.0))
    }
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Misread;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self.0.entry.value {
            Value::One(_) => visitor.visit_string(self.text()?),
            Value::List(_) => visitor.visit_seq(Parts(self.0.parts(), None)),
            Value::Table(_) => visitor.visit_map(Parts(self.0.parts(), None)),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        visitor.visit_string(self.text()?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        let text = self.text()?;
        let unknown = |_| de::Error::unknown_variant(&text, &["true", "false"]);
        visitor.visit_bool(text.parse().map_err(unknown)?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        let text = self.text()?;
        let refuse = |_| de::Error::custom(format!("{text:?} is not a whole number, 0 or more"));
        visitor.visit_u64(text.trim().parse().map_err(refuse)?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self.0.entry.value {
            Value::List(_) => self.deserialize_any(visitor),
            _ => Err(de::Error::custom("expected a list; put it in [ and ]")),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        self.0
            .check_table()
            .map_err(|error| Misread(error, false))?;
        self.deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misread> {
        (self.0.allow_only(keys, |_| None)).map_err(|error| Misread(error, true))?;
        self.deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misread> {
        visitor.visit_enum(StrDeserializer::new(&self.text()?))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 f64 char str bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct identifier
    }
}

/// The parts that are left, and the one whose key has been read.
struct Parts<'a, I>(I, Option<Section<'a>>);

impl<'de, 'a, I: Iterator<Item = Section<'a>>> de::SeqAccess<'de> for Parts<'a, I> {
    type Error = Misread;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misread> {
        let read = |item| seed.deserialize(Reader(item)).map_err(|it| it.on(item));
        self.0.next().map(read).transpose()
    }
}

impl<'de, 'a, I: Iterator<Item = Section<'a>>> de::MapAccess<'de> for Parts<'a, I> {
    type Error = Misread;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misread> {
        self.1 = self.0.next();
        let read = |entry: Section<'_>| seed.deserialize(StrDeserializer::new(entry.key()));
        self.1.map(read).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misread> {
        let entry = self.1.take().expect("serde reads a key before its value");
        seed.deserialize(Reader(entry)).map_err(|it| it.on(entry))
    }
}

/// The keys of the struct `T`, which serde tells only to a deserializer.
pub(crate) fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    struct Listener<'a>(&'a mut &'static [&'static str]);

    impl<'de> de::Deserializer<'de> for Listener<'_> {
        type Error = PlainError;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, PlainError> {
            Err(de::Error::custom("there is nothing to read"))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &'static str,
            keys: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, PlainError> {
            *self.0 = keys;
            self.deserialize_any(visitor)
        }

        forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
            unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut keys: &[&str] = &[];
    let _ = T::deserialize(Listener(&mut keys));
    keys
}
