//! From an ID, or the key that it was issued with, to its database and table.

use std::fmt;
use std::str::FromStr;

use super::definition::Layout;
use super::field::Role;
use super::id::Id;
use crate::quote::quoted;
use crate::{Error, Result};

/// Small numbers, such as old `AUTO_INCREMENT` IDs, read as times within this long of the epoch.
/// With 22 bits below a time in milliseconds, it covers those up to 4,194,303,999.
pub const DOUBTED_START_MS: i64 = 1000;

/// How many shards there are: a plain count, or databases with as many tables each.
///
/// It parses from `16` or `4x16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shards {
    databases: u64,
    /// `None` for a plain count. The product fits a `u64`, and is not 0.
    tables: Option<u64>,
    interleaved: bool,
}

impl Shards {
    /// `count` shards, each a database with one table.
    pub fn new(count: u64) -> Result<Self> {
        Self::checked(count, None)
    }

    /// `databases` with `tables` each. Shards fill the first database, then the second.
    pub fn grid(databases: u64, tables: u64) -> Result<Self> {
        Self::checked(databases, Some(tables))
    }

    fn checked(databases: u64, tables: Option<u64>) -> Result<Self> {
        let shards = Self {
            databases,
            tables,
            interleaved: false,
        };
        match databases.checked_mul(tables.unwrap_or(1)) {
            Some(1..) => Ok(shards),
            Some(0) => Err(Error::invalid(format!(
                "there cannot be {shards} shards; count from 1"
            ))),
            None => Err(Error::invalid(format!(
                "{shards} shards are more than a 64-bit ID can tell apart; use fewer"
            ))),
        }
    }

    /// Deals the shards round the databases instead, so that neighbours are in different ones.
    #[must_use]
    pub fn interleave(mut self, interleave: bool) -> Self {
        self.interleaved = interleave;
        self
    }

    /// The number of shards: databases times tables.
    pub fn count(self) -> u64 {
        self.databases * self.tables.unwrap_or(1)
    }

    /// The tables in each database, or `None` for a plain count.
    pub fn tables(self) -> Option<u64> {
        self.tables
    }

    /// Whether the shards are dealt round the databases.
    pub fn is_interleaved(self) -> bool {
        self.interleaved
    }

    /// The place of shard `value % count`.
    pub fn place(self, value: u64) -> Place {
        let (shard, tables) = (value % self.count(), self.tables.unwrap_or(1));
        let (database, table) = match self.interleaved {
            true => (shard % self.databases, shard / self.databases),
            false => (shard / tables, shard % tables),
        };
        Place {
            shard,
            database,
            table,
        }
    }
}

impl fmt::Display for Shards {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tables {
            Some(tables) => write!(f, "{}x{tables}", self.databases),
            None => write!(f, "{}", self.databases),
        }
    }
}

impl FromStr for Shards {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |part: &str| {
            part.trim().parse().map_err(|_| {
                Error::invalid(format!(
                    "{} is not a number of shards; write a whole number below 2^64, such as 16, \
                     or databases by tables, such as 4x16",
                    quoted(text)
                ))
            })
        };
        match text.split_once(['x', 'X', '×']) {
            Some((databases, tables)) => Self::grid(number(databases)?, number(tables)?),
            None => Self::new(number(text)?),
        }
    }
}

/// Where a row lives. Each number counts from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Place {
    /// The shard, among all of them.
    pub shard: u64,
    /// The database. For a plain count, it is the shard.
    pub database: u64,
    /// The table within the database. For a plain count, it is 0.
    pub table: u64,
}

/// Finds the same [`Place`] for an ID and for the key that it was issued with.
///
/// ```
/// let orders = nivid::Snowflake::builder("orders").layout("sharded".parse()?);
/// let router = orders.router("4x4".parse()?)?;
/// let orders = orders.open(nivid::MemoryStore::new())?;
///
/// let place = router.route(orders.with_key("1001")?.next_id()?);
/// assert_eq!(place, router.route_key("1001")?);
/// assert_eq!((place.database, place.table), (2, 1));
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Router {
    layout: Option<Layout>,
    shards: Shards,
    hash_keys: bool,
}

impl Router {
    /// Routes by the layout's shard field, or by the whole ID if it has none.
    ///
    /// A shard field keeps only the low bits of a key, so it refuses a count that is not a power
    /// of two within the field: the ID would not be on shard `key % count`.
    pub fn new(layout: &Layout, shards: Shards) -> Result<Self> {
        if let Some(field) = layout.field_of(Role::Shard) {
            // The time takes at least one bit, so this cannot overflow.
            let (values, count) = (field.max() + 1, shards.count());
            if !values.is_multiple_of(count) {
                let nearest = match count.checked_next_power_of_two() {
                    Some(above) if above <= values => format!("{} or {above}", above / 2),
                    _ => values.to_string(),
                };
                return Err(Error::invalid(format!(
                    "with {count} shards an ID and its key would disagree, as the layout \
                     `{layout}` keeps {} bits of the key; use a power of two from 1 to {values}, \
                     such as {nearest}",
                    field.bits()
                )));
            }
        }
        Ok(Self {
            layout: Some(layout.clone()),
            ..Self::modulo(shards)
        })
    }

    /// Routes integers that have no layout, such as a counter's, by `id % count`.
    pub fn modulo(shards: Shards) -> Self {
        Self {
            layout: None,
            shards,
            hash_keys: false,
        }
    }

    /// For IDs that were issued with [`hash_keys`](crate::SnowflakeBuilder::hash_keys).
    #[must_use]
    pub fn hash_keys(mut self, hash_keys: bool) -> Self {
        self.hash_keys = hash_keys;
        self
    }

    /// The place of `id`, which is read as unsigned.
    pub fn route(&self, id: Id) -> Place {
        let field = self.layout.as_ref().and_then(|it| it.field_of(Role::Shard));
        self.shards
            .place(field.map_or(id.as_u64(), |field| field.value_in(id)))
    }

    /// The place of every ID that is issued with `key`. It fails if there is no shard field.
    pub fn route_key(&self, key: &str) -> Result<Place> {
        let layout = self.layout.as_ref();
        let shard = layout.and_then(|layout| layout.shard_of_key(key, self.hash_keys));
        shard.map(|shard| self.shards.place(shard)).ok_or_else(|| {
            let ids = layout.map_or("these IDs".to_owned(), |it| format!("IDs of `{it}`"));
            Error::invalid(format!(
                "{ids} have no shard field, so they do not follow the key {}; \
                 route the ID, or use a layout such as `sharded`",
                quoted(key)
            ))
        })
    }

    /// A warning, if this routes by the whole ID and that is [skewed](Layout::skew).
    pub fn skew(&self) -> Option<String> {
        let layout = self.layout.as_ref()?;
        match layout.field_of(Role::Shard) {
            Some(_) => None,
            None => layout.skew(self.shards.count()),
        }
    }
}

impl Layout {
    /// A warning that says why, if `id % count` would favour some shards over others.
    ///
    /// The time spreads IDs over any odd count. Each factor of two in the count lets one more of
    /// the ID's low bits decide, so those must vary. A shard field is as even as its keys.
    pub fn skew(&self, count: u64) -> Option<String> {
        let (field, bit, why) = self.fields().iter().rev().find_map(|field| {
            let (bit, why) = match field.role() {
                Role::Time | Role::Shard => return None,
                // A tick starts in the lower half of the sequence.
                Role::Sequence => (field.shift() + field.bits() - 1, "0 in light traffic"),
                Role::Node | Role::Constant => (field.shift(), "the same in all IDs of a process"),
            };
            Some((field.name(), bit, why))
        })?;
        let factor = 2u64.checked_pow(bit + 1)?;
        let remedy = match bit {
            0 => "an odd count".to_owned(),
            _ => format!("a count that {factor} does not divide"),
        };
        (count > 0 && count.is_multiple_of(factor)).then(|| {
            format!(
                "id % {count} is skewed in the layout `{self}`: bit {bit} belongs to `{field}`, \
                 and is {why}; use {remedy}"
            )
        })
    }
}
