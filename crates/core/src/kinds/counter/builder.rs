//! The settings of a counter.

use std::sync::Arc;
use std::time::Duration;

use futures_lite::future::block_on;

use super::admin::CounterAdmin;
use super::generator::Counter;
use super::plan::Plan;
use super::renewer;
use crate::kinds::blocks::{CommonSettings, Count, DEFAULT_MAX_BLOCK, Scale, Sizing, check_range};
use crate::kinds::keyed::PerKey;
use crate::reserve::{Driver, Handle, keys};
use crate::{Error, ErrorKind, Result, Store};

const LARGEST: u64 = i64::MAX as u64;

/// Settings for a [`Counter`], made by [`Counter::builder`]. They are checked on opening.
#[derive(Clone, Debug)]
#[must_use]
pub struct CounterBuilder {
    common: CommonSettings,
    start: u64,
    step: u64,
    offset: Option<u64>,
    block: Option<u64>,
    max_block: Option<u64>,
}

impl Counter {
    /// Settings for the counter called `name`.
    pub fn builder(name: impl Into<String>) -> CounterBuilder {
        CounterBuilder::new(name.into())
    }
}

impl CounterBuilder {
    fn new(name: String) -> Self {
        Self {
            common: CommonSettings::new(name),
            start: 1,
            step: 1,
            offset: None,
            block: None,
            max_block: None,
        }
    }

    /// No value is below this. The default is 1.
    pub fn start(mut self, start: u64) -> Self {
        self.start = start;
        self
    }

    /// The difference between values, for sites that interleave. The default is 1.
    pub fn step(mut self, step: u64) -> Self {
        self.step = step;
        self
    }

    /// Values leave the same remainder as this when divided by `step`, as with MySQL's
    /// `auto_increment_offset`. By default they leave that of `start`.
    pub fn offset(mut self, offset: u64) -> Self {
        self.offset = Some(offset);
        self
    }

    /// Reserves this many values on opening and at a time, or as many as callers are waiting for.
    /// By default it reserves what is asked for, and under steady traffic ten minutes' worth.
    ///
    /// With 1, nothing is fetched ahead: each call goes to the store, and values rise across
    /// processes that each make one call at a time.
    pub fn block(mut self, block: u64) -> Self {
        self.block = Some(block);
        self
    }

    /// The largest block. A crash skips up to two. The default is 10,000,000.
    pub fn max_block(mut self, max_block: u64) -> Self {
        self.max_block = Some(max_block);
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

    /// How many keys the store takes, from all processes together. The default is 1,000,000.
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
    /// pauses the counter, and where the store cannot show a restart, values repeat.
    pub fn allow_volatile_store(mut self, allow: bool) -> Self {
        self.common.allow_volatile_store = allow;
        self
    }

    fn plan(&self) -> Result<Plan> {
        let name = &self.common.name;
        let step = check_range("step", self.step, 1, LARGEST)?;
        let offset =
            check_range("offset", self.offset.unwrap_or(self.start % step), 0, step)? % step;
        let last = (LARGEST - offset) / step;
        let start = check_range("start", self.start, 0, last * step + offset)?;
        let default_max_block = DEFAULT_MAX_BLOCK.max(self.block.unwrap_or(0).min(LARGEST));
        let max_block = check_range(
            "max_block",
            self.max_block.unwrap_or(default_max_block),
            1,
            LARGEST,
        )?;
        let block = self
            .block
            .map(|block| check_range("block", block, 1, max_block));
        let exhausted = format!(
            "{name} has reached the largest value below 2^63; move to a kind with text IDs, such as uuid7"
        );
        let scale = Scale { step, offset };
        Ok(Plan {
            common: self.common.check(vec![
                ("kind", "counter".to_owned()),
                ("step", step.to_string()),
                ("offset", offset.to_string()),
            ])?,
            count: Count {
                key: keys::count(name, None),
                positions: scale.position_from(start)..last + 1,
                exhausted: Error::new(ErrorKind::Exhausted, exhausted).into(),
                scale: Some(scale),
                first_claim_ms: None,
                tenant: None,
            },
            sizing: Sizing {
                block: block.transpose()?,
                max_block,
                scarce: false,
            },
            scale,
        })
    }

    /// Checks all that needs no store.
    pub fn validate(&self) -> Result<()> {
        self.plan().map(drop)
    }

    /// Checks the store, waiting up to `timeout`. It reserves nothing unless
    /// [`block`](Self::block) is set.
    pub fn open(self, store: impl Store) -> Result<Counter> {
        block_on(self.open_async(store))
    }

    /// [`open`](Self::open), on any executor.
    pub async fn open_async(self, store: impl Store) -> Result<Counter> {
        self.open_on(Arc::new(store), None).await
    }

    pub(crate) async fn open_on(
        self,
        store: Arc<dyn Store>,
        driver: Option<Driver>,
    ) -> Result<Counter> {
        if self.common.keys.per_key {
            return PerKey::open(self.plan()?, store, driver)
                .await
                .map(Counter::per_key);
        }
        Handle::open(self.plan()?, store, driver, renewer::start)
            .await
            .map(Counter::new)
    }

    /// Inspects and raises this counter's record, without reserving from it.
    pub fn admin(self, store: impl Store) -> Result<CounterAdmin> {
        Ok(CounterAdmin::new(self.plan()?, Arc::new(store)))
    }
}
