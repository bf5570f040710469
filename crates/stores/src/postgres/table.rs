//! The table of records, and the statements on it.

use std::time::SystemTime;

use nivid::store::{Durability, MAX_LISTED};
use tokio_postgres::Row;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::FromSqlOwned;

use super::failure::{complaint, failure, read_only};
use super::session::Session;
use crate::remote::{Answer, Failure, Records};

const TABLE: &str = "nivid_records";
const COLUMNS: &str = r#"namespace text COLLATE "C" NOT NULL, key text COLLATE "C" NOT NULL, value text COLLATE "C" NOT NULL, PRIMARY KEY (namespace, key)"#;
/// Finds the table in the schema `$1`, whatever the user's rights.
const CATALOG_ENTRY: &str = "pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n \
    ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relname = $2";

pub(super) struct Table {
    session: Session,
    schema: String,
    /// With its schema: by `search_path`, two users of one fleet could each find their own table.
    name: String,
    namespace: String,
}

impl Table {
    /// Creates the table if it is missing. `schema` must need no escaping.
    pub(super) async fn open(session: Session, schema: &str, namespace: &str) -> Answer<Self> {
        let mut table = Self {
            session,
            schema: schema.to_owned(),
            name: format!("\"{schema}\".{TABLE}"),
            namespace: namespace.to_owned(),
        };
        // Even `IF NOT EXISTS` needs the right to create.
        if !table.exists().await? {
            table.create().await?;
        }
        Ok(table)
    }

    pub(super) fn is_closed(&self) -> bool {
        self.session.is_closed()
    }

    async fn exists(&mut self) -> Answer<bool> {
        let (query, schema) = (format!("SELECT FROM {CATALOG_ENTRY}"), self.schema.clone());
        Ok(!self.read(&query, &[&schema, TABLE]).await?.is_empty())
    }

    async fn create(&mut self) -> Answer<()> {
        let definition = format!("CREATE TABLE IF NOT EXISTS {} ({COLUMNS})", self.name);
        let Err(error) = self.session.query(&definition, &[]).await else {
            return Ok(());
        };
        // A lost race has several error codes, each given only once the winner has committed.
        if self.exists().await? {
            return Ok(());
        }
        let schema = match error.code() {
            Some(&SqlState::INSUFFICIENT_PRIVILEGE) => String::new(),
            Some(&SqlState::INVALID_SCHEMA_NAME) => format!("CREATE SCHEMA \"{}\"; ", self.schema),
            _ => return Err(failure(&error)),
        };
        let (complaint, grant) = (complaint(&error), self.grant().await?);
        Err(Failure::lasting(format!(
            "cannot create its table ({complaint}); have an administrator run: {schema}{definition}; {grant}"
        )))
    }

    /// The statements that give this user the rights that it needs.
    async fn grant(&mut self) -> Answer<String> {
        let rows = self
            .session
            .query("SELECT quote_ident(current_user)", &[])
            .await;
        let user: String = column(only(&rows.map_err(|error| failure(&error))?)?, 0)?;
        let Self { schema, name, .. } = self;
        Ok(format!(
            "GRANT USAGE ON SCHEMA \"{schema}\" TO {user}; GRANT SELECT, INSERT, UPDATE ON {name} TO {user};"
        ))
    }

    async fn run(&mut self, sql: &str, texts: &[&str]) -> Answer<Vec<Row>> {
        match self.session.query(sql, texts).await {
            Err(error) if error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
                let (complaint, grant) = (complaint(&error), self.grant().await?);
                Err(Failure::lasting(format!(
                    "{complaint}; have an administrator run: {grant}"
                )))
            }
            answer => answer.map_err(|error| failure(&error)),
        }
    }

    /// The rows of `query`, if the server that ran it takes writes. Each read asks, because a
    /// pooler can put a standby behind a connection that stays open.
    async fn read(&mut self, query: &str, texts: &[&str]) -> Answer<Vec<Row>> {
        let sql = format!(
            "SELECT found.*, server.* \
             FROM (SELECT current_setting('transaction_read_only') = 'off' AS writable) server \
             LEFT JOIN (SELECT *, true AS present FROM ({query}) q) found ON true"
        );
        let rows = self.run(&sql, texts).await?;
        let first = only(&rows)?;
        let [present, writable] = [2, 1].map(|from_end| first.len().saturating_sub(from_end));
        if !column::<bool>(first, writable)? {
            return Err(read_only());
        }
        let present: Option<bool> = column(first, present)?;
        Ok(present.map_or_else(Vec::new, |_| rows))
    }
}

impl Records for Table {
    async fn get(&mut self, key: &str) -> Answer<Option<String>> {
        let (name, namespace) = (&self.name, self.namespace.clone());
        let query = format!("SELECT value FROM {name} WHERE namespace = $1 AND key = $2");
        let rows = self.read(&query, &[&namespace, key]).await?;
        rows.first().map(|row| column(row, 0)).transpose()
    }

    async fn list(&mut self, prefix: &str) -> Answer<Vec<(String, String)>> {
        let (name, namespace) = (&self.name, self.namespace.clone());
        let query = format!(
            "SELECT key, value FROM {name} \
             WHERE namespace = $1 AND key >= $2 COLLATE \"C\" AND key < $3 COLLATE \"C\" LIMIT {}",
            MAX_LISTED + 1
        );
        // Keys are printable ASCII.
        let end = format!("{prefix}\x7f");
        let rows = self.read(&query, &[&namespace, prefix, &end]).await?;
        let record = |row| Ok((column(row, 0)?, column(row, 1)?));
        rows.iter().map(record).collect()
    }

    async fn swap(&mut self, key: &str, expected: Option<&str>, new: &str) -> Answer<bool> {
        let (name, namespace) = (&self.name, self.namespace.clone());
        let sql = match expected {
            None => format!(
                "INSERT INTO {name} (namespace, key, value) VALUES ($1, $2, $3) \
                 ON CONFLICT (namespace, key) DO NOTHING RETURNING true"
            ),
            Some(_) => format!(
                "UPDATE {name} SET value = $3 \
                 WHERE namespace = $1 AND key = $2 AND value = $4 COLLATE \"C\" RETURNING true"
            ),
        };
        let texts: Vec<&str> = [&namespace, key, new].into_iter().chain(expected).collect();
        Ok(!self.run(&sql, &texts).await?.is_empty())
    }

    async fn durability(&mut self) -> Answer<Durability> {
        let query = format!(
            "SELECT current_setting('fsync') AS fsync, \
             current_setting('synchronous_commit') AS commits, \
             EXISTS (SELECT FROM {CATALOG_ENTRY} AND c.relpersistence <> 'p') AS unlogged"
        );
        let schema = self.schema.clone();
        let rows = self.read(&query, &[&schema, TABLE]).await?;
        let row = only(&rows)?;
        let (fsync, commit): (String, String) = (column(row, 0)?, column(row, 1)?);
        let risks = [
            (fsync == "off", "fsync is off"),
            (commit == "off", "synchronous_commit is off"),
            (column(row, 2)?, "the table nivid_records is UNLOGGED"),
        ];
        let risks: Vec<_> = (risks.into_iter())
            .filter_map(|(found, risk)| found.then_some(risk))
            .collect();
        Ok(match risks.is_empty() {
            true => {
                Durability::Durable(format!("fsync is {fsync}, synchronous_commit is {commit}"))
            }
            false => Durability::Volatile(risks.join(", ")),
        })
    }

    async fn clock(&mut self) -> Answer<Option<SystemTime>> {
        let rows = self.read("SELECT clock_timestamp()", &[]).await?;
        column(only(&rows)?, 0).map(Some)
    }
}

fn only(rows: &[Row]) -> Answer<&Row> {
    (rows.first()).ok_or_else(|| Failure::passing("the server's answer has no row"))
}

fn column<T: FromSqlOwned>(row: &Row, place: usize) -> Answer<T> {
    row.try_get(place).map_err(|error| {
        let complaint = complaint(&error);
        Failure::lasting(format!(
            "{complaint}; {TABLE} must have the columns ({COLUMNS})"
        ))
    })
}
