//! The pattern of a database's or a table's name, such as `orders_{table:2}`.

use nivid_core::raw::quoted;
use nivid_core::{Error, Result};

/// PostgreSQL cuts a longer name short without an error, which could make two tables one.
const MAX_NAME_BYTES: usize = 63;
const MAX_WIDTH: usize = 20;

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    text: String,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Slot(Slot),
}

/// What stands in braces.
#[derive(Clone, Debug)]
pub(super) enum Slot {
    /// It is padded with zeros to the width.
    Number(Number, usize),
    /// It has the pattern for `strftime`.
    Date(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Number {
    Database,
    Table,
    Shard,
}

/// A plan's names. It may have neither.
#[derive(Clone, Debug, Default)]
pub(super) struct Patterns {
    pub(super) database: Option<Pattern>,
    pub(super) table: Option<Pattern>,
}

impl Patterns {
    pub(super) fn each(&self) -> impl Iterator<Item = &Pattern> {
        self.database.iter().chain(&self.table)
    }
}

impl Pattern {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut pattern = Self {
            text: text.to_owned(),
            pieces: Vec::new(),
        };
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('{') {
            let (inside, after) = (after.split_once('}'))
                .ok_or_else(|| pattern.refuse("has a { that is not closed; add the }"))?;
            let slot = Slot::parse(inside).ok_or_else(|| {
                pattern.refuse(&format!(
                    "has the unknown piece {}; use {{database}}, {{table}} or {{shard}}, with a \
                     width as in {{table:2}}, or a date as in {{date:%Y%m}}",
                    quoted(inside)
                ))
            })?;
            (pattern.pieces).extend([Piece::Text(before.to_owned()), Piece::Slot(slot)]);
            rest = after;
        }
        pattern.pieces.push(Piece::Text(rest.to_owned()));
        Ok(pattern)
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Slot(slot) => Some(slot),
            Piece::Text(_) => None,
        })
    }

    /// The name with `fill`'s text in each slot. Names are pasted into queries, so it is checked.
    pub(super) fn name(&self, fill: impl Fn(&Slot) -> Result<String>) -> Result<String> {
        let mut name = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => name += text,
                Piece::Slot(slot) => name += &fill(slot)?,
            }
        }
        let is_allowed = |letter: char| letter.is_alphanumeric() || "_-.$".contains(letter);
        if name.is_empty() || !name.chars().all(is_allowed) {
            return Err(self.refuse(&format!(
                "gives the name {}; use only letters, digits, _, -, . and $",
                quoted(&name)
            )));
        }
        if name.split('.').any(|part| part.len() > MAX_NAME_BYTES) {
            return Err(self.refuse(&format!(
                "gives a name of more than {MAX_NAME_BYTES} bytes, which a database may cut \
                 short; use a shorter one"
            )));
        }
        Ok(name)
    }

    pub(super) fn refuse(&self, why: &str) -> Error {
        Error::invalid(format!("{} {why}", quoted(&self.text)))
    }
}

impl Slot {
    fn parse(inside: &str) -> Option<Self> {
        let (name, detail) = inside.split_once(':').unwrap_or((inside, "1"));
        let number = match name {
            "date" => return inside.contains('%').then(|| Self::Date(detail.to_owned())),
            "database" => Number::Database,
            "table" => Number::Table,
            "shard" => Number::Shard,
            _ => return None,
        };
        let width = detail.parse().ok().filter(|width| *width <= MAX_WIDTH)?;
        Some(Self::Number(number, width))
    }
}
