//! An SQLite file for each database of the plan, with its tables.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use nivid::Id;
use nivid::shards::{Destination, ShardPlan};
use rusqlite::{Connection, OptionalExtension, Result, Row};
use serde::Serialize;

const PAGE_ROWS: u32 = 100;

#[derive(Serialize)]
pub(crate) struct Order {
    /// A string in JSON, so that JavaScript cannot round it.
    pub(crate) id: Id,
    pub(crate) user_id: u32,
    pub(crate) item: String,
}

pub(crate) struct Tables(HashMap<String, Mutex<Connection>>);

impl Tables {
    pub(crate) fn open(directory: &Path, plan: &ShardPlan) -> Result<Self, Box<dyn Error>> {
        let mut schemas = HashMap::<String, String>::new();
        for place in plan.destinations() {
            let (database, table) = (place.database_name.zip(place.table_name))
                .ok_or("give `shards` both a `database` and a `table`")?;
            *schemas.entry(database.into_owned()).or_default() += &format!(
                r#"CREATE TABLE IF NOT EXISTS "{table}" (
                       id INTEGER PRIMARY KEY, user_id INTEGER NOT NULL, item TEXT NOT NULL);
                   CREATE INDEX IF NOT EXISTS "{table}_user" ON "{table}" (user_id);"#
            );
        }
        if schemas.is_empty() {
            return Err("give `shards` a `count`".into());
        }
        let open = |(database, schema)| {
            let connection = Connection::open(directory.join(format!("{database}.db")))?;
            connection.execute_batch(&format!("BEGIN; {schema} COMMIT;"))?;
            Ok((database, Mutex::new(connection)))
        };
        Ok(Self(schemas.into_iter().map(open).collect::<Result<_>>()?))
    }

    pub(crate) fn insert(&self, place: &Destination<'_>, order: &Order) -> Result<()> {
        let (database, table) = self.find(place);
        let sql = format!("INSERT INTO {table} VALUES (?, ?, ?)");
        let row = (order.id.as_i64(), order.user_id, &order.item);
        database.execute(&sql, row).map(drop)
    }

    pub(crate) fn by_id(&self, place: &Destination<'_>, id: Id) -> Result<Option<Order>> {
        let (database, table) = self.find(place);
        let sql = format!("SELECT * FROM {table} WHERE id = ?");
        database.query_row(&sql, [id.as_i64()], order).optional()
    }

    pub(crate) fn by_user(
        &self,
        place: &Destination<'_>,
        user_id: u32,
        after: Id,
    ) -> Result<Vec<Order>> {
        let (database, table) = self.find(place);
        let mut query = database.prepare(&format!(
            "SELECT * FROM {table} WHERE user_id = ? AND id > ? ORDER BY id LIMIT {PAGE_ROWS}"
        ))?;
        query.query_map((user_id, after.as_i64()), order)?.collect()
    }

    /// The database's connection, and the table's quoted name.
    fn find(&self, place: &Destination<'_>) -> (MutexGuard<'_, Connection>, String) {
        let names = place
            .database_name
            .as_deref()
            .zip(place.table_name.as_deref());
        let (database, table) = names.expect("`open` has checked that the plan has names");
        let connection = self.0[database]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        (connection, format!("\"{table}\""))
    }
}

fn order(row: &Row<'_>) -> Result<Order> {
    Ok(Order {
        id: row.get::<_, i64>("id")?.into(),
        user_id: row.get("user_id")?,
        item: row.get("item")?,
    })
}
