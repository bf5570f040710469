//! The text of the settings, parsed as TOML with the place of each key.
//!
//! No error quotes a line, which may hold a password.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use nivid_core::{Error, Result};
use toml::de::{DeTable, DeValue};

const MAX_MEGABYTES: usize = 16;

/// Where settings came from.
#[derive(Clone, PartialEq)]
pub(crate) enum Origin {
    File(PathBuf),
    Text,
    /// A program's value, whose lines nobody has seen.
    Value,
}

pub(crate) struct Document {
    pub(crate) origin: Origin,
    pub(super) root: Entry,
    /// The offset of each line feed.
    line_ends: Vec<usize>,
}

/// A key and its value. The items of a list have the list's key.
pub(super) struct Entry {
    pub(super) key: String,
    pub(super) offset: usize,
    pub(super) value: Value,
}

pub(super) enum Value {
    /// A single value of any type is text, so that `"${VAR}"` can stand for a number too.
    One(String),
    List(Vec<Entry>),
    /// In the order of the file.
    Table(Vec<Entry>),
}

impl Entry {
    /// One that stands on no line.
    pub(super) fn unplaced(key: &str, value: Value) -> Self {
        let key = key.to_owned();
        Self {
            key,
            offset: 0,
            value,
        }
    }

    fn new(key: &str, offset: usize, value: &DeValue<'_>) -> Self {
        let value = match value {
            DeValue::String(text) => Value::One(text.to_string()),
            DeValue::Integer(number) => Value::One(
                i128::from_str_radix(number.as_str(), number.radix())
                    .map_or_else(|_| number.to_string(), |number| number.to_string()),
            ),
            DeValue::Float(number) => Value::One(number.to_string()),
            DeValue::Boolean(flag) => Value::One(flag.to_string()),
            DeValue::Datetime(time) => Value::One(time.to_string()),
            DeValue::Array(items) => Value::List(Vec::from_iter(
                (items.iter()).map(|item| Self::new(key, item.span().start, item.get_ref())),
            )),
            DeValue::Table(table) => {
                let mut entries = Vec::from_iter(table.iter().map(|(key, value)| {
                    Self::new(key.get_ref(), key.span().start, value.get_ref())
                }));
                entries.sort_by_key(|entry| entry.offset);
                Value::Table(entries)
            }
        };
        let key = key.to_owned();
        Self { key, offset, value }
    }
}

impl Document {
    /// Reads UTF-8, or what a byte order mark says. Gives `None` if there is no such file.
    pub(super) fn read(path: &Path) -> Result<Option<Self>> {
        let unreadable = |problem: &dyn std::fmt::Display| {
            let path = path.display();
            Error::invalid(format!("cannot read the settings file {path}: {problem}"))
        };
        let file = match File::open(path) {
            Ok(file) => file,
            // A dangling link is a mistake: the defaults would name another store.
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
                return Ok(None);
            }
            Err(error) => return Err(unreadable(&error)),
        };
        let mut text = String::new();
        // A byte that is not UTF-8 becomes U+FFFD. A comment may have that, and a value may not.
        DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(file)
            .take((MAX_MEGABYTES << 20) as u64 + 1)
            .read_to_string(&mut text)
            .map_err(|error| unreadable(&error))?;
        if text.len() > MAX_MEGABYTES << 20 {
            return Err(unreadable(&format!("it is larger than {MAX_MEGABYTES} MB")));
        }
        Self::parse(&text, Origin::File(path.to_owned())).map(Some)
    }

    pub(super) fn parse(text: &str, origin: Origin) -> Result<Self> {
        let mut document = Self {
            origin,
            root: Entry::unplaced("", Value::Table(Vec::new())),
            line_ends: text.match_indices('\n').map(|(end, _)| end).collect(),
        };
        let table = DeTable::parse(text).map_err(|error| {
            let problem = Error::invalid(format!("this is not valid TOML: {}", error.message()));
            document.blame(error.span().map_or(0, |span| span.start), problem)
        })?;
        document.root = Entry::new("", 0, &DeValue::Table(table.into_inner()));
        Ok(document)
    }

    /// For settings that a program has given without text.
    pub(super) fn of_tree(root: Entry) -> Self {
        Self {
            origin: Origin::Value,
            root,
            line_ends: Vec::new(),
        }
    }

    /// Where a relative path in the settings starts from.
    pub(super) fn directory(&self) -> &Path {
        match &self.origin {
            Origin::File(path) => path.parent().unwrap_or(Path::new("")),
            _ => Path::new(""),
        }
    }

    /// Puts the file and the line of `offset` before the message of `error`.
    pub(super) fn blame(&self, offset: usize, error: Error) -> Error {
        let line = self.line_ends.partition_point(|&end| end < offset) + 1;
        match &self.origin {
            Origin::File(path) => error.context(format_args!("{}, line {line}", path.display())),
            Origin::Text => error.context(format_args!("the settings, line {line}")),
            Origin::Value => error.context("the settings"),
        }
    }
}
