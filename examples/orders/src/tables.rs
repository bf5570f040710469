//! The SQLite files `shop_0.db` to `shop_3.db`, each with the tables `orders_0` to `orders_3`.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use nivid::Id;
use nivid::layout::Place;
use rusqlite::{Connection, OptionalExtension, Result, Row};
use serde::Serialize;

pub(crate) const DATABASES: u64 = 4;
pub(crate) const TABLES: u64 = 4;
const PAGE_ROWS: u32 = 100;

#[derive(Serialize)]
pub(crate) struct Order {
    /// A string in JSON, so that JavaScript cannot round it.
    pub(crate) id: Id,
    pub(crate) user_id: u32,
    pub(crate) item: String,
}

pub(crate) struct Tables(Vec<Mutex<Connection>>);

impl Tables {
    pub(crate) fn open(directory: &Path) -> Result<Self> {
        let open = |database| {
            let mut connection = Connection::open(directory.join(format!("shop_{database}.db")))?;
            let transaction = connection.transaction()?;
            for table in 0..TABLES {
                transaction.execute_batch(&format!(
                    "CREATE TABLE IF NOT EXISTS orders_{table} (
                         id INTEGER PRIMARY KEY, user_id INTEGER NOT NULL, item TEXT NOT NULL);
                     CREATE INDEX IF NOT EXISTS orders_{table}_user ON orders_{table} (user_id);"
                ))?;
            }
            transaction.commit()?;
            Ok(Mutex::new(connection))
        };
        (0..DATABASES).map(open).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn insert(&self, place: Place, order: &Order) -> Result<()> {
        let sql = format!("INSERT INTO orders_{} VALUES (?, ?, ?)", place.table);
        let row = (order.id.as_i64(), order.user_id, &order.item);
        self.database(place).execute(&sql, row).map(drop)
    }

    pub(crate) fn by_id(&self, place: Place, id: Id) -> Result<Option<Order>> {
        let sql = format!("SELECT * FROM orders_{} WHERE id = ?", place.table);
        let found = self.database(place).query_row(&sql, [id.as_i64()], order);
        found.optional()
    }

    pub(crate) fn by_user(&self, place: Place, user_id: u32, after: Id) -> Result<Vec<Order>> {
        let database = self.database(place);
        let mut query = database.prepare(&format!(
            "SELECT * FROM orders_{} WHERE user_id = ? AND id > ? ORDER BY id LIMIT {PAGE_ROWS}",
            place.table
        ))?;
        query.query_map((user_id, after.as_i64()), order)?.collect()
    }

    fn database(&self, place: Place) -> MutexGuard<'_, Connection> {
        let database = self.0[place.database as usize].lock();
        database.unwrap_or_else(PoisonError::into_inner)
    }
}

fn order(row: &Row<'_>) -> Result<Order> {
    Ok(Order {
        id: row.get::<_, i64>("id")?.into(),
        user_id: row.get("user_id")?,
        item: row.get("item")?,
    })
}
