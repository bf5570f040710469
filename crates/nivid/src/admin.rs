//! Looking into a store without issuing from it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_lite::future::block_on;

use crate::clock::to_millis;
pub use crate::kinds::blocks::CountStatus;
pub use crate::kinds::counter::CounterAdmin;
pub use crate::kinds::serial::SerialAdmin;
pub use crate::kinds::snowflake::{PoolStatus, SnowflakeAdmin};
use crate::reserve::{Definition, Driver, Ledger, Reservation, Root, check_span, keys};
use crate::store::Durability;
use crate::{Error, ErrorKind, Result, Store};

/// A process with a reservation. Its text comes from the store: escape it before showing it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holder {
    /// The name that it opened.
    pub generator: String,
    /// Its node ID, for a Snowflake.
    pub node: Option<u64>,
    /// Its host's name.
    pub host: String,
    /// Its process ID.
    pub pid: u32,
    /// When it last wrote the record, by its own clock.
    pub written_unix_ms: i64,
    /// When its reservation ends unless it is renewed, for a Snowflake.
    pub until_unix_ms: Option<i64>,
}

impl Holder {
    pub(crate) fn new(record: &Reservation, node: Option<u64>, until_unix_ms: Option<i64>) -> Self {
        Self {
            generator: record.generator.clone(),
            node,
            host: record.host.clone(),
            pid: record.pid,
            written_unix_ms: record.written_ms,
            until_unix_ms,
        }
    }
}

/// What [`inspect`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StoreStatus {
    /// Where the store is, without secrets.
    pub location: String,
    /// The store's random ID; `None` until a generator has used it.
    pub store_id: Option<String>,
    /// Whether it keeps what it acknowledged.
    pub durability: Durability,
    /// How far this host's clock is ahead of the store's, if the store has one.
    pub skew_ms: Option<i64>,
    /// For each generator name, the settings that are compared on opening.
    pub definitions: BTreeMap<String, BTreeMap<String, String>>,
}

/// Reads what a store says of itself, waiting up to `timeout` for each answer. It writes no record.
pub fn inspect(store: impl Store, timeout: Duration) -> Result<StoreStatus> {
    let ledger = ledger(
        Arc::new(store),
        check_span("timeout", timeout, Duration::ZERO)?,
    );
    block_on(async {
        let root = ledger.read::<Root>(keys::ROOT).await?;
        let mut definitions = BTreeMap::new();
        for (key, text) in ledger.list(keys::DEFINITIONS).await? {
            let settings = ledger.parse::<Definition>(&key, text)?.record.settings;
            if let Some(name) = key
                .strip_prefix(keys::DEFINITIONS)
                .filter(|_| !settings.is_empty())
            {
                definitions.insert(name.to_owned(), settings);
            }
        }
        Ok(StoreStatus {
            location: ledger.location(),
            store_id: root.map(|stored| stored.record.store_id),
            durability: ledger.durability().await?,
            skew_ms: ledger.clock().await?.map(|time| time.skew_us / 1000),
            definitions,
        })
    })
}

pub(crate) fn ledger(store: Arc<dyn Store>, timeout: Duration) -> Ledger {
    let driver = Driver::for_store(store.location());
    Ledger::new(store, driver, timeout)
}

/// Clears the definition of `name`, whatever it is, unless a process holds that name.
pub(crate) async fn forget_definition(ledger: &Ledger, name: &str) -> Result<()> {
    let now_ms = to_millis(ledger.wall_us());
    let reservations = [
        ledger.list(keys::NODES).await?,
        ledger.list(keys::COUNTS).await?,
    ];
    for (key, text) in reservations.into_iter().flatten() {
        let record = ledger.parse::<Reservation>(&key, text)?.record;
        if record.generator == name && record.is_leased(now_ms) {
            let message = format!(
                "{name} is held by {}; stop that process, or wait for its lease to end",
                record.holder()
            );
            return Err(Error::new(ErrorKind::NodeInUse, message));
        }
    }
    let clear = |seen: Option<&Definition>| {
        Ok(seen.map(|stored| Definition {
            settings: BTreeMap::new(),
            key: stored.key.clone(),
        }))
    };
    ledger
        .update(&keys::definition(name), clear)
        .await
        .map(drop)
}
