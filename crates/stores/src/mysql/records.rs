//! Records as rows. A swap is one statement, which commits by itself.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Row};
use nivid::store::{Durability, MAX_LISTED};

use super::connect::{Server, columns, one_row, require_primary};
use super::failure::{DUPLICATE_KEY, code};
use super::{durability, table};
use crate::address::Endpoint;
use crate::remote::{Answer, Connector, Records};

const GET: &str = "SELECT value FROM nivid_records WHERE namespace = ? AND name = ?";
const LIST: &str =
    "SELECT name, value FROM nivid_records WHERE namespace = ? AND name >= ? AND name < ? LIMIT ?";
const INSERT: &str = "INSERT INTO nivid_records (namespace, name, value) VALUES (?, ?, ?)";
const UPDATE: &str =
    "UPDATE nivid_records SET value = ? WHERE namespace = ? AND name = ? AND value = ?";
/// `UNIX_TIMESTAMP` goes through the session's time zone, and on some servers ends in 2038.
const CLOCK: &str = "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))";
/// Sorts after every character of a key.
const PAST_KEYS: char = '\x7f';

pub(super) struct RecordsConnector {
    pub(super) server: Server,
    pub(super) namespace: String,
}

impl Connector for RecordsConnector {
    type Connection = Rows;

    async fn connect(&self, endpoint: &Endpoint) -> Answer<Rows> {
        let mut connection = self.server.connect(endpoint).await?;
        table::prepare(&mut connection).await?;
        Ok(Rows {
            connection,
            namespace: self.namespace.clone(),
        })
    }
}

pub(super) struct Rows {
    connection: Conn,
    namespace: String,
}

impl Records for Rows {
    async fn get(&mut self, key: &str) -> Answer<Option<String>> {
        let row = self
            .connection
            .exec_first(GET, (&self.namespace, key))
            .await?;
        require_primary(&mut self.connection).await?;
        row.map(columns).transpose()
    }

    async fn list(&mut self, prefix: &str) -> Answer<Vec<(String, String)>> {
        let end = format!("{prefix}{PAST_KEYS}");
        let range = (&self.namespace, prefix, end, MAX_LISTED + 1);
        let rows: Vec<Row> = self.connection.exec(LIST, range).await?;
        require_primary(&mut self.connection).await?;
        rows.into_iter().map(columns).collect()
    }

    async fn swap(&mut self, key: &str, expected: Option<&str>, new: &str) -> Answer<bool> {
        let (connection, namespace) = (&mut self.connection, &self.namespace);
        // Not a condition of the write, which a replica may replay word for word.
        require_primary(connection).await?;
        let written = match expected {
            None => connection.exec_drop(INSERT, (namespace, key, new)).await,
            Some(old) => {
                connection
                    .exec_drop(UPDATE, (new, namespace, key, old))
                    .await
            }
        };
        match written {
            Ok(()) => Ok(connection.affected_rows() == 1),
            Err(error) if code(&error) == Some(DUPLICATE_KEY) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    async fn durability(&mut self) -> Answer<Durability> {
        require_primary(&mut self.connection).await?;
        durability::of_table(&mut self.connection, "nivid_records").await
    }

    async fn clock(&mut self) -> Answer<Option<SystemTime>> {
        let micros = one_row(&mut self.connection, CLOCK).await?;
        Ok(UNIX_EPOCH.checked_add(Duration::from_micros(micros)))
    }
}
