//! The table of records, and the statements on it.

use std::time::SystemTime;

use nivid_core::store::{Durability, History, MAX_LISTED, PAGE_RECORDS, Page};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Error, Row};

use super::definition::{self, CATALOG_ENTRY, TABLE, column, only};
use super::durability::{NEON_TIMELINE, Storage, synchronous_commit};
use super::failure::{complaint, failure, read_only};
use super::history;
use super::session::Session;
use crate::remote::{Answer, Failure, Records};
use crate::sql::{ORIGIN_KEY, ORIGIN_VALUE, no_table};

pub(super) struct Table {
    session: Session,
    schema: String,
    name: String,
    namespace: String,
    /// The URL vouches that a failover loses nothing.
    is_lossless: bool,
    /// False once the server has turned out to have no write-ahead log to show.
    shows_log: bool,
}

impl Table {
    /// Fails unless the server takes writes. `schema` must need no escaping.
    pub(super) async fn open(
        session: Session,
        schema: &str,
        namespace: &str,
        is_lossless: bool,
    ) -> Answer<Self> {
        let mut table = Self {
            session,
            schema: schema.to_owned(),
            name: definition::table_in(schema),
            namespace: namespace.to_owned(),
            is_lossless,
            shows_log: true,
        };
        table.require_primary().await?;
        Ok(table)
    }

    pub(super) fn is_closed(&self) -> bool {
        self.session.is_closed()
    }

    /// When the server started, to the microsecond. Its copies share everything else.
    pub(super) async fn identity(&mut self) -> Answer<String> {
        let rows = self
            .read(&format!("SELECT {}", history::STARTED), &[])
            .await?;
        column(only(&rows)?, 0)
    }

    async fn require_primary(&mut self) -> Answer<()> {
        let answer = self.session.query(&on_primary("SELECT"), &[]).await;
        found_on_primary(answer.map_err(|error| failure(&error))?).map(drop)
    }

    /// The rows of `query`, or none without the table.
    async fn read(&mut self, query: &str, texts: &[&str]) -> Answer<Vec<Row>> {
        let answer = self.session.query(&on_primary(query), texts).await;
        self.found(answer).await
    }

    async fn found(&mut self, answer: Result<Vec<Row>, Error>) -> Answer<Vec<Row>> {
        match answer {
            Ok(rows) => found_on_primary(rows),
            // A standby may only be behind.
            Err(error) if lacks_table(&error) => self.require_primary().await.map(|()| Vec::new()),
            Err(error) => Err(self.explain(&error).await?),
        }
    }

    async fn explain(&mut self, error: &Error) -> Answer<Failure> {
        if lacks_table(error) {
            return self.require_primary().await.map(|()| no_table());
        }
        if !is_denied(error) {
            return Ok(failure(error));
        }
        let complaint = complaint(error);
        let function = complaint.split(' ').find(|word| word.starts_with("pg_"));
        let grant = match function {
            Some(function) => {
                let user = definition::current_user(&mut self.session).await?;
                format!("GRANT EXECUTE ON FUNCTION {function} TO {user};")
            }
            None => definition::grant(&mut self.session, &self.schema).await?,
        };
        Ok(Failure::lasting(format!(
            "{complaint}; have an administrator run: {grant}"
        )))
    }

    /// Whether it was stored.
    async fn write(&mut self, key: &str, expected: Option<&str>, new: &str) -> Result<bool, Error> {
        let (name, commit) = (&self.name, synchronous_commit(self.is_lossless));
        let sql = match expected {
            None => format!(
                "INSERT INTO {name} (namespace, key, value) VALUES ($1, $2, $3) \
                 ON CONFLICT (namespace, key) DO NOTHING RETURNING {commit}"
            ),
            Some(_) => format!(
                "UPDATE {name} SET value = $3 \
                 WHERE namespace = $1 AND key = $2 AND value = $4 COLLATE \"C\" RETURNING {commit}"
            ),
        };
        let texts = [&self.namespace, key, new].into_iter().chain(expected);
        let texts: Vec<&str> = texts.collect();
        Ok(!self.session.query(&sql, &texts).await?.is_empty())
    }

    /// The first `limit` records with `prefix` whose keys come after `after`.
    async fn range(
        &mut self,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Answer<Vec<(String, String)>> {
        let (name, namespace) = (&self.name, self.namespace.clone());
        let above = if after.is_some() { ">" } else { ">=" };
        let query = format!(
            "SELECT key, value FROM {name} \
             WHERE namespace = $1 AND key {above} $2 COLLATE \"C\" AND key < $3 COLLATE \"C\" \
             ORDER BY key COLLATE \"C\" LIMIT {limit}"
        );
        // Keys are printable ASCII.
        let (start, end) = (after.unwrap_or(prefix), format!("{prefix}\x7f"));
        let rows = self.read(&query, &[&namespace, start, &end]).await?;
        let record = |row| Ok((column(row, 0)?, column(row, 1)?));
        let mut records = rows.iter().map(record).collect::<Answer<Vec<_>>>()?;
        // The join around the query need not keep its order.
        records.sort_unstable();
        Ok(records)
    }

    /// The row of [`history::query`], or none without the table.
    async fn history_row(&mut self, key: &str) -> Answer<Option<Row>> {
        loop {
            let sql = on_primary(&history::query(&self.name, self.shows_log));
            let texts = [&self.namespace, key, ORIGIN_KEY];
            match self.session.query(&sql, &texts).await {
                Err(error) if self.shows_log && history::has_no_log(&error) => {
                    self.shows_log = false;
                }
                answer => return Ok(self.found(answer).await?.pop()),
            }
        }
    }
}

impl Records for Table {
    async fn get(&mut self, key: &str) -> Answer<Option<String>> {
        let (name, namespace) = (&self.name, self.namespace.clone());
        let query = format!("SELECT value FROM {name} WHERE namespace = $1 AND key = $2");
        let rows = self.read(&query, &[&namespace, key]).await?;
        rows.first().map(|row| column(row, 0)).transpose()
    }

    async fn get_with_history(&mut self, key: &str) -> Answer<(Option<String>, Option<History>)> {
        let mut may_add_origin = true;
        loop {
            let Some(row) = self.history_row(key).await? else {
                return Ok((None, None));
            };
            let value: Option<String> = column(&row, "value")?;
            let has_origin = column::<Option<String>>(&row, "origin")?.is_some();
            if has_origin || !may_add_origin {
                return Ok((value, Some(history::read(&row, self.is_lossless)?)));
            }
            if value.is_none() {
                return Ok((None, None));
            }
            // These records were not made by `create`. A user who only reads stamps nothing.
            may_add_origin = false;
            match self.write(ORIGIN_KEY, None, ORIGIN_VALUE).await {
                Err(error) if !is_denied(&error) => return Err(self.explain(&error).await?),
                _ => {}
            }
        }
    }

    async fn create(&mut self) -> Answer<()> {
        definition::create(&mut self.session, &self.schema).await?;
        self.swap(ORIGIN_KEY, None, ORIGIN_VALUE).await.map(drop)
    }

    async fn list(&mut self, prefix: &str) -> Answer<Vec<(String, String)>> {
        self.range(prefix, None, MAX_LISTED + 1).await
    }

    async fn list_page(&mut self, prefix: &str, cursor: Option<&str>) -> Answer<Page> {
        let records = self.range(prefix, cursor, PAGE_RECORDS).await?;
        Ok(Page::in_order(records, PAGE_RECORDS))
    }

    async fn delete(&mut self, key: &str, expected: &str) -> Answer<bool> {
        let (name, commit) = (&self.name, synchronous_commit(self.is_lossless));
        let sql = format!(
            "DELETE FROM {name} \
             WHERE namespace = $1 AND key = $2 AND value = $3 COLLATE \"C\" RETURNING {commit}"
        );
        match self
            .session
            .query(&sql, &[&self.namespace, key, expected])
            .await
        {
            Ok(rows) => Ok(!rows.is_empty()),
            Err(error) if is_denied(&error) => {
                let user = definition::current_user(&mut self.session).await?;
                Err(Failure::lasting(format!(
                    "{}; have an administrator run: GRANT DELETE ON {name} TO {user};",
                    complaint(&error)
                )))
            }
            Err(error) => Err(self.explain(&error).await?),
        }
    }

    async fn swap(&mut self, key: &str, expected: Option<&str>, new: &str) -> Answer<bool> {
        match self.write(key, expected, new).await {
            Ok(stored) => Ok(stored),
            Err(error) => Err(self.explain(&error).await?),
        }
    }

    async fn durability(&mut self) -> Answer<Durability> {
        let query = format!(
            "SELECT current_setting('fsync') = 'on' AS fsync, {NEON_TIMELINE} AS neon, \
             EXISTS (SELECT FROM {CATALOG_ENTRY} AND c.relpersistence <> 'p') AS unlogged"
        );
        let schema = self.schema.clone();
        let rows = self.read(&query, &[&schema, TABLE]).await?;
        Ok(Storage::read(only(&rows)?)?.verdict())
    }

    async fn clock(&mut self) -> Answer<Option<SystemTime>> {
        let rows = self.read("SELECT clock_timestamp()", &[]).await?;
        column(only(&rows)?, 0).map(Some)
    }
}

/// Makes `query` also say whether its server takes writes. Each read asks, because a pooler can
/// put a standby behind a connection that stays open.
fn on_primary(query: &str) -> String {
    format!(
        "SELECT found.*, server.* \
         FROM (SELECT current_setting('transaction_read_only') = 'off' AS writable) server \
         LEFT JOIN (SELECT *, true AS present FROM ({query}) q) found ON true"
    )
}

/// The rows of the query inside [`on_primary`].
fn found_on_primary(rows: Vec<Row>) -> Answer<Vec<Row>> {
    let first = only(&rows)?;
    if !column::<bool>(first, "writable")? {
        return Err(read_only());
    }
    let present: Option<bool> = column(first, "present")?;
    Ok(present.map_or_else(Vec::new, |_| rows))
}

fn lacks_table(error: &Error) -> bool {
    matches!(
        error.code(),
        Some(&SqlState::UNDEFINED_TABLE | &SqlState::INVALID_SCHEMA_NAME)
    )
}

fn is_denied(error: &Error) -> bool {
    error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE)
}
