//! The settings of a serial.

use std::sync::Arc;
use std::time::Duration;

use futures_lite::future::block_on;

use super::admin::SerialAdmin;
use super::generator::Serial;
use super::plan::Plan;
use super::renewer;
use super::template::Template;
use crate::kinds::blocks::{CommonSettings, DEFAULT_MAX_BLOCK, Sizing, check_range};
use crate::kinds::keyed::PerKey;
use crate::quote::quoted;
use crate::reserve::{DEFAULT_MAX_SKEW, Driver, Handle, check_name, check_span};
use crate::{Error, Result, Store};

/// Settings for a [`Serial`], made by [`Serial::builder`]. They are checked on opening.
#[derive(Clone, Debug)]
#[must_use]
pub struct SerialBuilder {
    common: CommonSettings,
    template: Template,
    pool: Option<String>,
    block: Option<u64>,
    max_skew: Duration,
}

impl Serial {
    /// Settings for the serial called `name`, which the store remembers with its template.
    pub fn builder(name: impl Into<String>, template: Template) -> SerialBuilder {
        SerialBuilder::new(name.into(), template)
    }
}

impl SerialBuilder {
    fn new(name: String, template: Template) -> Self {
        Self {
            common: CommonSettings::new(name),
            template,
            pool: None,
            block: None,
            max_skew: DEFAULT_MAX_SKEW,
        }
    }

    /// Lets its serials equal those of other pools. Within a pool, a new name is refused if its
    /// template can print the text of another.
    pub fn pool(mut self, pool: &str) -> Self {
        self.pool = Some(pool.to_owned());
        self
    }

    /// Reserves this many numbers on opening and at a time, or as many as callers are waiting for.
    /// By default it reserves what is asked for, and under steady traffic ten minutes' worth.
    ///
    /// With 1, nothing is fetched ahead: each call goes to the store, and counts rise across
    /// processes that each make one call at a time.
    pub fn block(mut self, block: u64) -> Self {
        self.block = Some(block);
        self
    }

    /// How far the clock may be from the store's when a period with a date begins. The default is 10 s.
    pub fn max_skew(mut self, max_skew: Duration) -> Self {
        self.max_skew = max_skew;
        self
    }

    /// Keeps a count for each key, such as a tenant, made at the key's first use. Every call then
    /// needs a key: see [`Generator::with_key`](crate::Generator::with_key).
    pub fn per_key(mut self, per_key: bool) -> Self {
        self.common.keys.per_key = per_key;
        self
    }

    /// Whether it keeps a count [for each key](Self::per_key).
    pub fn is_per_key(&self) -> bool {
        self.common.keys.per_key
    }

    /// How many keys the store takes in a period, from all processes together. The default is 1,000,000.
    pub fn max_keys(mut self, max_keys: u64) -> Self {
        self.common.keys.max_keys = Some(max_keys);
        self
    }

    /// How many keys this process holds blocks for. Those that were not used lately give theirs
    /// back to make room. The default is 10,000.
    pub fn max_open_keys(mut self, max_open_keys: u64) -> Self {
        self.common.keys.max_open_keys = Some(max_open_keys);
        self
    }

    /// How long a call waits for the store. The default is 10 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.common.timeout = timeout;
        self
    }

    /// Refuses any store that does not have this ID, an emptied one included.
    pub fn store_id(mut self, store_id: &str) -> Self {
        self.common.store_id = Some(store_id.to_owned());
        self
    }

    /// Accepts a store that is known to lose acknowledged writes. Each restart of its server then
    /// pauses the serial, and where the store cannot show a restart, serials repeat.
    pub fn allow_volatile_store(mut self, allow: bool) -> Self {
        self.common.allow_volatile_store = allow;
        self
    }

    fn plan(&self) -> Result<Plan> {
        let template = self.template.clone();
        if template.has_key() && !self.common.keys.per_key {
            return Err(Error::invalid(format!(
                "the template {} prints a key; add per_key = true, or remove {{key}}",
                quoted(template.text())
            )));
        }
        let mut definition = vec![
            ("kind", "serial".to_owned()),
            ("template", template.text().to_owned()),
        ];
        definition.extend(template.zone().map(|zone| ("zone", zone.to_owned())));
        if let Some(pool) = &self.pool {
            check_name("pool", pool)?;
            definition.push(("pool", pool.clone()));
        }
        let mut common = self.common.check(definition)?;
        common.identity.needs_key = template.is_random();
        let max_skew = check_span("max_skew", self.max_skew, Duration::ZERO)?;
        let extra_skew = max_skew.saturating_sub(DEFAULT_MAX_SKEW);
        common.identity.extra_skew_ms = extra_skew.as_millis() as i64;
        let in_a_period = 10u64.pow(template.digits()) - u64::from(!template.is_random());
        let block = self
            .block
            .map(|it| check_range("block", it, 1, in_a_period));
        let sizing = Sizing {
            block: block.transpose()?,
            max_block: DEFAULT_MAX_BLOCK.max(self.block.unwrap_or(0)),
            scarce: true,
        };
        Ok(Plan {
            common,
            sizing,
            template,
            max_skew,
        })
    }

    /// Checks all that needs no store.
    pub fn validate(&self) -> Result<()> {
        self.plan().map(drop)
    }

    /// Checks the store, waiting up to `timeout`. It reserves nothing unless [`block`](Self::block)
    /// is set. It succeeds even if the present period is used up, since the next one is not.
    pub fn open(self, store: impl Store) -> Result<Serial> {
        block_on(self.open_async(store))
    }

    /// [`open`](Self::open), on any executor.
    pub async fn open_async(self, store: impl Store) -> Result<Serial> {
        self.open_on(Arc::new(store), None).await
    }

    pub(crate) async fn open_on(
        self,
        store: Arc<dyn Store>,
        driver: Option<Driver>,
    ) -> Result<Serial> {
        if self.common.keys.per_key {
            return PerKey::open(self.plan()?, store, driver)
                .await
                .map(Serial::per_key);
        }
        Handle::open(self.plan()?, store, driver, renewer::start)
            .await
            .map(Serial::new)
    }

    /// Inspects and raises this serial's records, without reserving from them.
    pub fn admin(self, store: impl Store) -> Result<SerialAdmin> {
        Ok(SerialAdmin::new(self.plan()?, Arc::new(store)))
    }
}
