//! A fixed number of shards, and their names.

use std::borrow::Cow;
use std::collections::HashMap;

use nivid_core::format::Format;
use nivid_core::layout::Place;
use nivid_core::{Error, Result, Router, Shards};

use super::destination::Destination;
use super::pattern::{Number, Pattern, Patterns, Slot};

/// The most shards that are named, or listed one by one.
pub(crate) const MAX_LISTED: u64 = 65_536;

#[derive(Clone, Debug)]
pub(crate) struct ByCount {
    pub(crate) shards: Shards,
    pub(crate) router: Router,
    patterns: Patterns,
    /// Each shard's database and table, made once. It is empty if there are no patterns.
    names: Vec<[Option<String>; 2]>,
}

impl ByCount {
    pub(crate) fn new(format: &Format, shards: Shards) -> Result<Self> {
        Ok(Self {
            shards,
            router: format.router(shards)?,
            patterns: Patterns::default(),
            names: Vec::new(),
        })
    }

    /// Another number of shards, with the same patterns.
    pub(crate) fn resized(&self, format: &Format, shards: Shards) -> Result<Self> {
        Self::new(format, shards)?.named(self.patterns.clone())
    }

    pub(super) fn named(mut self, patterns: Patterns) -> Result<Self> {
        if patterns.each().next().is_none() {
            return Ok(self);
        }
        if self.shards.count() > MAX_LISTED {
            return Err(Error::invalid(format!(
                "{} shards are too many to name; use at most {MAX_LISTED}, or no names",
                self.shards
            )));
        }
        let is_grid = self.shards.tables().is_some();
        if let (Some(database), Some(tables)) = (&patterns.database, self.shards.tables()) {
            check_one_name_each(database, self.shards.count() / tables, tables)?;
        }
        for shard in 0..self.shards.count() {
            let place = self.shards.place(shard);
            let name = |pattern: &Option<Pattern>| {
                let named = pattern.as_ref().map(|it| name_of(it, place, is_grid));
                named.transpose()
            };
            (self.names).push([name(&patterns.database)?, name(&patterns.table)?]);
        }
        self.patterns = patterns;
        self.check_distinct()?;
        Ok(self)
    }

    fn check_distinct(&self) -> Result<()> {
        let mut seen = HashMap::new();
        for shard in 0..self.shards.count() {
            let destination = self.destination(self.shards.place(shard));
            if let Some(other) = seen.insert(destination.to_string(), shard) {
                let remedy = match self.shards.tables() {
                    Some(_) => {
                        "put {database} in `database` and {table} in `table`, or {shard} in `table`"
                    }
                    None => "put {shard} in a name",
                };
                return Err(Error::invalid(format!(
                    "shards {other} and {shard} of {} would both be \"{destination}\"; {remedy}",
                    self.shards
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn destination(&self, place: Place) -> Destination<'_> {
        let is_grid = self.shards.tables().is_some();
        let names = self.names.get(place.shard as usize);
        let name = |part: usize| names?[part].as_deref().map(Cow::Borrowed);
        Destination {
            shard: Some(place.shard),
            database: is_grid.then_some(place.database),
            table: is_grid.then_some(place.table),
            database_name: name(0),
            table_name: name(1),
        }
    }

    /// The number of the database that holds `place`. A plain count is of databases, unless only
    /// its tables' names differ.
    pub(crate) fn database_of(&self, place: Place) -> u64 {
        let numbers_databases = (self.patterns.database.iter()).any(|it| it.slots().count() > 0);
        let is_plain = self.shards.tables().is_none();
        match is_plain && self.patterns.table.is_some() && !numbers_databases {
            true => 0,
            false => place.database,
        }
    }
}

/// Otherwise a move between two databases could have the same names at both ends.
fn check_one_name_each(database: &Pattern, databases: u64, tables: u64) -> Result<()> {
    let has =
        |wanted| (database.slots()).any(|it| matches!(it, Slot::Number(n, _) if *n == wanted));
    if tables > 1 && (has(Number::Table) || has(Number::Shard)) {
        return Err(database.refuse("would give one database several names; use {database}"));
    }
    if databases > 1 && !has(Number::Database) && !has(Number::Shard) {
        return Err(database.refuse(&format!(
            "would give {databases} databases one name; add {{database}}, or use a count with one \
             database, such as 1x{}",
            databases * tables
        )));
    }
    Ok(())
}

fn name_of(pattern: &Pattern, place: Place, is_grid: bool) -> Result<String> {
    pattern.name(|slot| {
        let Slot::Number(number, width) = slot else {
            return Err(pattern.refuse("has a date; leave it out, or set `every` for `count`"));
        };
        // A plain count has one number, whatever a pattern calls it.
        let value = match number {
            Number::Database if is_grid => place.database,
            Number::Table if is_grid => place.table,
            _ => place.shard,
        };
        Ok(format!("{value:0width$}"))
    })
}
