//! Records as rows. A swap is one statement, which commits by itself.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Params, Row};
use nivid_core::store::{Durability, History, MAX_LISTED, PAGE_RECORDS, Page};

use super::connect::Server;
use super::durability;
use super::failure::{DUPLICATE_KEY, NO_SUCH_COLUMN, NO_SUCH_TABLE, TABLE_DENIED, code};
use super::history::{Dialect, Reading};
use super::query::{columns, one_row, require_primary};
use super::table::{self, TABLE};
use crate::address::Endpoint;
use crate::remote::{Answer, Connector, Failure, Records};
use crate::sql::{ORIGIN_KEY, ORIGIN_VALUE, no_table};

const GET: &str = "SELECT value FROM nivid_records WHERE namespace = ? AND name = ?";
const LIST: &str = "SELECT name, value FROM nivid_records \
    WHERE namespace = ? AND name >= ? AND name < ? ORDER BY name LIMIT ?";
const DELETE: &str = "DELETE FROM nivid_records WHERE namespace = ? AND name = ? AND value = ?";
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
    /// The URL vouches that a failover loses nothing.
    pub(super) is_lossless: bool,
}

impl Connector for RecordsConnector {
    type Connection = Rows;

    async fn connect(&self, endpoint: &Endpoint) -> Answer<Rows> {
        let mut connection = self.server.connect(endpoint).await?;
        // Every user must read the same times.
        connection.query_drop("SET time_zone = '+00:00'").await?;
        let dialect = Dialect::of(&mut connection).await?;
        Ok(Rows {
            connection,
            namespace: self.namespace.clone(),
            is_lossless: self.is_lossless,
            dialect,
            has_table: false,
        })
    }

    async fn identity(rows: &mut Rows) -> Answer<Option<String>> {
        Server::identity(&mut rows.connection).await
    }
}

pub(super) struct Rows {
    connection: Conn,
    namespace: String,
    is_lossless: bool,
    /// As last seen. A restore can put another kind of table under an open connection.
    dialect: Dialect,
    /// The table was found, and is well formed.
    has_table: bool,
}

impl Rows {
    async fn finds_table(&mut self) -> Answer<bool> {
        self.has_table = self.has_table || table::exists(&mut self.connection).await?;
        Ok(self.has_table)
    }

    /// `None` if the table has been dropped.
    fn unless_dropped<T>(&mut self, answer: mysql_async::Result<T>) -> Answer<Option<T>> {
        match answer {
            Err(error) if code(&error) == Some(NO_SUCH_TABLE) => {
                self.has_table = false;
                Ok(None)
            }
            answer => Ok(Some(answer?)),
        }
    }

    /// The rows of `query`, or none without the table.
    async fn read(&mut self, query: &str, parameters: Params) -> Answer<Vec<Row>> {
        let mut rows = None;
        if self.finds_table().await? {
            let answer = self.connection.exec(query, parameters).await;
            rows = self.unless_dropped(answer)?;
        }
        require_primary(&mut self.connection).await?;
        Ok(rows.unwrap_or_default())
    }

    /// The first `limit` records with `prefix`, from the key `start` on.
    async fn range(
        &mut self,
        prefix: &str,
        start: &str,
        limit: usize,
    ) -> Answer<Vec<(String, String)>> {
        let range = (
            &self.namespace,
            start,
            format!("{prefix}{PAST_KEYS}"),
            limit,
        );
        let rows = self.read(LIST, range.into()).await?;
        rows.into_iter().map(columns).collect()
    }

    /// Whether it was stored.
    async fn write(
        &mut self,
        key: &str,
        expected: Option<&str>,
        new: &str,
    ) -> mysql_async::Result<bool> {
        let (connection, namespace) = (&mut self.connection, &self.namespace);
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
            Err(error) => Err(error),
        }
    }

    /// The record and the server's state, or nothing without the table.
    async fn reading(&mut self, key: &str) -> Answer<Option<Reading>> {
        // The first attempt may have assumed the wrong kind of table.
        for _ in 0..2 {
            let mut row = None;
            if self.finds_table().await? {
                let keys = (&self.namespace, key, &self.namespace, ORIGIN_KEY);
                let answer = self.connection.exec_first(self.dialect.query(), keys).await;
                let lacks_column = answer.as_ref().err().and_then(code) == Some(NO_SUCH_COLUMN);
                if lacks_column && self.dialect == Dialect::VersionedMariaDb {
                    self.dialect = Dialect::MariaDb;
                    continue;
                }
                row = self.unless_dropped(answer)?;
            }
            let Some(row) = row else {
                return require_primary(&mut self.connection).await.map(|()| None);
            };
            let Some(row) = row else { continue };
            let reading = Reading::of(row)?;
            if self.dialect == Dialect::MariaDb && reading.is_versioned() {
                self.dialect = Dialect::VersionedMariaDb;
                continue;
            }
            return Ok(Some(reading));
        }
        Err(Failure::passing("the table nivid_records is being changed"))
    }
}

impl Records for Rows {
    async fn get(&mut self, key: &str) -> Answer<Option<String>> {
        let mut rows = self.read(GET, (&self.namespace, key).into()).await?;
        rows.pop().map(columns).transpose()
    }

    async fn get_with_history(&mut self, key: &str) -> Answer<(Option<String>, Option<History>)> {
        let mut may_add_origin = true;
        loop {
            let Some(reading) = self.reading(key).await? else {
                return Ok((None, None));
            };
            if !reading.lacks_origin() || !may_add_origin {
                let history = reading.history(self.dialect, self.is_lossless)?;
                return Ok((reading.value(), Some(history)));
            }
            if reading.value().is_none() {
                return Ok((None, None));
            }
            // These records were not made by `create`. A user who only reads stamps nothing.
            may_add_origin = false;
            match self.write(ORIGIN_KEY, None, ORIGIN_VALUE).await {
                Err(error) if code(&error) != Some(TABLE_DENIED) => return Err(error.into()),
                _ => {}
            }
        }
    }

    async fn create(&mut self) -> Answer<()> {
        require_primary(&mut self.connection).await?;
        table::create(&mut self.connection).await?;
        self.swap(ORIGIN_KEY, None, ORIGIN_VALUE).await.map(drop)
    }

    async fn list(&mut self, prefix: &str) -> Answer<Vec<(String, String)>> {
        self.range(prefix, prefix, MAX_LISTED + 1).await
    }

    async fn list_page(&mut self, prefix: &str, cursor: Option<&str>) -> Answer<Page> {
        // No key lies between the cursor and this.
        let start = cursor.map_or_else(|| prefix.to_owned(), |last| format!("{last}\x01"));
        let records = self.range(prefix, &start, PAGE_RECORDS).await?;
        Ok(Page::in_order(records, PAGE_RECORDS))
    }

    async fn delete(&mut self, key: &str, expected: &str) -> Answer<bool> {
        require_primary(&mut self.connection).await?;
        let row = (&self.namespace, key, expected);
        match self.connection.exec_drop(DELETE, row).await {
            Err(error) if code(&error) == Some(TABLE_DENIED) => Err(Failure::lasting(
                "this user may not delete records; have an administrator run, in this database: \
                 GRANT DELETE ON nivid_records TO the user",
            )),
            deleted => {
                self.unless_dropped(deleted)?.ok_or_else(no_table)?;
                Ok(self.connection.affected_rows() == 1)
            }
        }
    }

    async fn swap(&mut self, key: &str, expected: Option<&str>, new: &str) -> Answer<bool> {
        // Not a condition of the write, which a replica may replay word for word.
        require_primary(&mut self.connection).await?;
        if !self.finds_table().await? {
            return Err(no_table());
        }
        let written = self.write(key, expected, new).await;
        self.unless_dropped(written)?.ok_or_else(no_table)
    }

    async fn durability(&mut self) -> Answer<Durability> {
        let connection = &mut self.connection;
        require_primary(connection).await?;
        match table::exists(connection).await? {
            true => durability::of_table(connection, TABLE).await,
            // It will be made on this engine.
            false => durability::of_engine(connection, TABLE, Some("InnoDB")).await,
        }
    }

    async fn clock(&mut self) -> Answer<Option<SystemTime>> {
        let micros = one_row(&mut self.connection, CLOCK).await?;
        Ok(UNIX_EPOCH.checked_add(Duration::from_micros(micros)))
    }
}
