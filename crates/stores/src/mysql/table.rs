//! The table of records: made on first use, and checked on each connection.

use mysql_async::consts::{ColumnFlags, ColumnType};
use mysql_async::prelude::Queryable;
use mysql_async::{Column, Conn};
use nivid::store::{MAX_KEY_BYTES, MAX_VALUE_BYTES};

use super::failure::{NO_SUCH_TABLE, TABLE_DENIED, code};
use crate::address::MAX_NAMESPACE_BYTES;
use crate::remote::{Answer, Failure};

/// Binary, because text columns ignore case and trailing spaces.
const CREATE: &str = "CREATE TABLE IF NOT EXISTS nivid_records (namespace VARBINARY(64) NOT NULL, \
    name VARBINARY(255) NOT NULL, value BLOB NOT NULL, PRIMARY KEY (namespace, name)) ENGINE=InnoDB";
const BINARY_CHARACTER_SET: u16 = 63;

/// Looks before it creates: `IF NOT EXISTS` needs the right to create even if the table is there.
pub(super) async fn prepare(connection: &mut Conn) -> Answer<()> {
    let mut found = is_well_formed(connection).await;
    if found.as_ref().err().and_then(code) == Some(NO_SUCH_TABLE) {
        // The server's lock on the name lets one racer create it, and the others find it.
        found = match connection.query_drop(CREATE).await {
            Ok(()) => is_well_formed(connection).await,
            Err(error) => Err(error),
        };
    }
    match found {
        Ok(true) => Ok(()),
        Ok(false) => Err(Failure::lasting(format!(
            "the table nivid_records has columns or a key that could let IDs repeat; \
             keep its rows, and alter it to match: {CREATE}"
        ))),
        // A user with no right on a table is not told whether it exists.
        Err(error) if code(&error) == Some(TABLE_DENIED) => Err(Failure::lasting(format!(
            "this user may not create or read the table nivid_records; have an administrator run: \
             {CREATE}; and grant the user SELECT, INSERT and UPDATE on it"
        ))),
        Err(error) => Err(error.into()),
    }
}

/// Without the primary key, for one, every racer would create the same record and win.
async fn is_well_formed(connection: &mut Conn) -> mysql_async::Result<bool> {
    let result = connection
        .query_iter("SELECT * FROM nivid_records LIMIT 0")
        .await?;
    let columns = result.columns().unwrap_or_default();
    result.drop_result().await?;
    let wanted = [
        ("namespace", MAX_NAMESPACE_BYTES, true),
        ("name", MAX_KEY_BYTES, true),
        ("value", MAX_VALUE_BYTES, false),
    ];
    let is_present = |(name, bytes, in_key): (&str, usize, bool)| {
        columns.iter().any(|column| {
            column.name_str().eq_ignore_ascii_case(name)
                && holds_exactly(column, bytes)
                && column.flags().contains(ColumnFlags::PRI_KEY_FLAG) == in_key
        })
    };
    Ok(columns.len() == wanted.len() && wanted.into_iter().all(is_present))
}

fn holds_exactly(column: &Column, bytes: usize) -> bool {
    let is_padded = column.column_type() == ColumnType::MYSQL_TYPE_STRING;
    column.character_set() == BINARY_CHARACTER_SET
        && column.column_length() as usize >= bytes
        && !is_padded
}
