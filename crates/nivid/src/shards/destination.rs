//! Where a row belongs.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

/// Where a row belongs. Numbers count from 0, and names come from the `shards` setting.
///
/// It prints as `nivid route` does, such as `shop_1 orders_2`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Destination<'a> {
    /// The shard among all of them, unless the tables go by time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<u64>,
    /// The database, if the shards are databases by tables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub database: Option<u64>,
    /// The table in that database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<u64>,
    /// The database's name, if the plan names databases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub database_name: Option<Cow<'a, str>>,
    /// The table's name, if the plan names tables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table_name: Option<Cow<'a, str>>,
}

impl Destination<'_> {
    /// The same, with names that outlive the plan.
    pub fn into_owned(self) -> Destination<'static> {
        let owned = |name: Cow<'_, str>| Cow::Owned(name.into_owned());
        Destination {
            shard: self.shard,
            database: self.database,
            table: self.table,
            database_name: self.database_name.map(owned),
            table_name: self.table_name.map(owned),
        }
    }
}

impl fmt::Display for Destination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.database_name, &self.table_name, self.table) {
            (Some(database), Some(table), _) => write!(f, "{database} {table}"),
            (Some(database), None, Some(table)) => write!(f, "{database} {table}"),
            (None, Some(table), Some(_)) => write!(f, "{} {table}", self.database.unwrap_or(0)),
            (Some(name), None, None) | (None, Some(name), None) => f.write_str(name),
            (None, None, Some(table)) => write!(f, "{} {table}", self.database.unwrap_or(0)),
            (None, None, None) => write!(f, "{}", self.shard.unwrap_or(0)),
        }
    }
}
