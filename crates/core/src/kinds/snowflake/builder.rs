//! The settings of a Snowflake generator.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_lite::future::block_on;

use super::admin::SnowflakeAdmin;
use super::backfill::Backfill;
use super::generator::Snowflake;
use super::modes::{ClockMode, OnRollback};
use super::node::Node;
use super::plan::Plan;
use super::rehearsal::Rehearsal;
use super::renewer;
use super::settings::{constant_bits, nodes_of, pool_of, shape_of};
use crate::format::{BitFormat, Form, Format};
use crate::host::{Host, System};
use crate::kinds::definition::Identity;
use crate::layout::Role;
use crate::reserve::{
    DEFAULT_MAX_AHEAD, DEFAULT_MAX_SKEW, Driver, Handle, check_name, check_span,
    longest_default_lease,
};
use crate::{Layout, Result, Store};

const SHORTEST_LEASE: Duration = Duration::from_millis(10);
/// With the default `max_ahead` it ends within two restarts that are 5 s apart, and within the
/// default `timeout` of the next start.
const TRIAL_LEASE: Duration = Duration::from_secs(8);
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(1);

/// Settings for a [`Snowflake`], made by [`Snowflake::builder`]. They are checked on opening.
#[derive(Clone, Debug)]
#[must_use]
pub struct SnowflakeBuilder {
    name: String,
    layout: Layout,
    fields: Vec<(String, u64)>,
    node: Node,
    pool: Option<String>,
    lease: Option<Duration>,
    max_ahead: Duration,
    max_step: Duration,
    max_skew: Duration,
    timeout: Duration,
    on_rollback: OnRollback,
    clock: ClockMode,
    hash_keys: bool,
    store_id: Option<String>,
}

impl Snowflake {
    /// Settings for the generator called `name`, which the store remembers with its layout.
    pub fn builder(name: impl Into<String>) -> SnowflakeBuilder {
        SnowflakeBuilder::new(name.into())
    }
}

impl SnowflakeBuilder {
    fn new(name: String) -> Self {
        Self {
            name,
            layout: Layout::default(),
            fields: Vec::new(),
            node: Node::Auto,
            pool: None,
            lease: None,
            max_ahead: DEFAULT_MAX_AHEAD,
            max_step: Duration::from_secs(10),
            max_skew: DEFAULT_MAX_SKEW,
            timeout: Duration::from_secs(10),
            on_rollback: OnRollback::default(),
            clock: ClockMode::default(),
            hash_keys: false,
            store_id: None,
        }
    }

    /// The bit layout. The default is the preset `snowflake`.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.layout = layout;
        self
    }

    /// The value of a constant field, such as `datacenter`. One that is not given is 0.
    pub fn field(mut self, name: &str, value: u64) -> Self {
        self.fields.retain(|(given, _)| given != name);
        self.fields.push((name.to_owned(), value));
        self
    }

    /// Which node IDs to choose from. The default is any free one.
    pub fn node(mut self, node: Node) -> Self {
        self.node = node;
        self
    }

    /// Takes node IDs from a separate pool, whose IDs may equal those of other pools.
    pub fn pool(mut self, pool: &str) -> Self {
        self.pool = Some(pool.to_owned());
        self
    }

    /// How long the generator can issue without its store, and how long its node ID stays
    /// reserved after a crash. The default is 5 s on a local store; elsewhere 30 s if the node
    /// is pinned, 1 min with under 256 node IDs, and otherwise 3 min. A longer one also
    /// lengthens the wait after a possible loss of writes.
    ///
    /// A default lease starts at 8 s after what looks like a crash in a crowded pool, so that a
    /// crash loop cannot drain the pool. It grows by up to 30 s in a process with very many
    /// Snowflakes, which then renew less often. One that is given here always holds as it is.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.lease = Some(lease);
        self
    }

    /// How far timestamps may run ahead of the clock when ticks fill up. The default is 1 s.
    pub fn max_ahead(mut self, max_ahead: Duration) -> Self {
        self.max_ahead = max_ahead;
        self
    }

    /// The largest step of the clock that is ridden out. The default is 10 s.
    pub fn max_step(mut self, max_step: Duration) -> Self {
        self.max_step = max_step;
        self
    }

    /// How far the clock may be from the store's on opening. The default is 10 s.
    pub fn max_skew(mut self, max_skew: Duration) -> Self {
        self.max_skew = max_skew;
        self
    }

    /// How long a call waits for the store or for a free node ID. The default is 10 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// What to do when the clock steps back by more than `max_step`.
    pub fn on_rollback(mut self, on_rollback: OnRollback) -> Self {
        self.on_rollback = on_rollback;
        self
    }

    /// Exact timestamps, or faster calls.
    pub fn clock(mut self, clock: ClockMode) -> Self {
        self.clock = clock;
        self
    }

    /// Hashes shard keys even when they are numbers, for keys that are themselves skewed. The store
    /// remembers it with the layout.
    pub fn hash_keys(mut self, hash_keys: bool) -> Self {
        self.hash_keys = hash_keys;
        self
    }

    /// Refuses any store that does not have this ID, an emptied one included.
    pub fn store_id(mut self, store_id: &str) -> Self {
        self.store_id = Some(store_id.to_owned());
        self
    }

    /// Without a `host`, a node ID that depends on it stands for all of them.
    fn plan(&self, host: Option<&str>, local_store: bool) -> Result<Plan> {
        check_name("generator", &self.name)?;
        let layout = &self.layout;
        let shape = shape_of(layout)?;
        let nodes = nodes_of(&self.node, layout, host)?;
        let pinned = self.node.is_pinned() || layout.field_of(Role::Node).is_none();
        let default_lease = match nodes.count() {
            _ if pinned && !local_store => Duration::from_secs(30),
            ..256 if !local_store => Duration::from_mins(1),
            _ => longest_default_lease(local_store),
        };
        let lease = self.lease.unwrap_or(default_lease);
        Ok(Plan {
            identity: self.identity(),
            layout: layout.clone(),
            format: self.format(),
            shape,
            pool: pool_of(&shape, self.pool.as_deref())?,
            nodes,
            pinned,
            lease: check_span("lease", lease, SHORTEST_LEASE)?,
            trial_lease: self.lease.unwrap_or(default_lease.min(TRIAL_LEASE)),
            has_default_lease: self.lease.is_none(),
            max_ahead: check_span("max_ahead", self.max_ahead, Duration::ZERO)?,
            max_step: check_span("max_step", self.max_step, Duration::ZERO)?,
            max_skew: check_span("max_skew", self.max_skew, Duration::ZERO)?,
            timeout: check_span("timeout", self.timeout, SHORTEST_TIMEOUT)?,
            may_step_back: !pinned && self.on_rollback == OnRollback::Switch,
            clock: self.clock,
            hash_keys: self.hash_keys,
            constant_bits: constant_bits(layout, &self.fields)?,
        })
    }

    fn identity(&self) -> Identity {
        let layout = &self.layout;
        // Numbers, so that no change in how times are shown can make a stored definition differ.
        let mut compared = BTreeMap::from([
            ("kind".to_owned(), "snowflake".to_owned()),
            ("layout".to_owned(), layout.spec()),
            ("epoch".to_owned(), layout.epoch_unix_ms().to_string()),
            (
                "tick".to_owned(),
                format!("{}us", layout.tick().as_micros()),
            ),
        ]);
        compared.extend(self.pool.clone().map(|pool| ("pool".to_owned(), pool)));
        if layout.field_of(Role::Shard).is_some() {
            // Processes that differed in it would send one key to two shards.
            compared.insert("hash_keys".to_owned(), self.hash_keys.to_string());
        }
        Identity {
            needs_key: false,
            extra_skew_ms: 0,
            name: self.name.clone(),
            settings: compared,
            store_id: self.store_id.clone(),
        }
    }

    /// Checks all that needs no store, clock or host name.
    pub fn validate(&self) -> Result<()> {
        self.plan(None, true).map(drop)
    }

    /// A router with this generator's layout and `hash_keys`. It needs no store.
    pub fn router(&self, shards: crate::Shards) -> Result<crate::Router> {
        self.format().router(shards)
    }

    /// What its IDs will look like. It needs no store.
    pub fn format(&self) -> Format {
        let bits = BitFormat {
            layout: self.layout.clone(),
            constants: self.fields.clone().into_iter().collect(),
            hash_keys: self.hash_keys,
            max_ahead: self.max_ahead,
        };
        Format::of(&self.name, Form::Bits(bits))
    }

    /// Claims a node ID, and returns once IDs can be issued.
    ///
    /// It waits up to `timeout` for the store or a free node ID. For a pinned node ID that a
    /// crashed process held, it waits out that lease.
    pub fn open(self, store: impl Store) -> Result<Snowflake> {
        block_on(self.open_async(store))
    }

    /// [`open`](Self::open), on any executor.
    pub async fn open_async(self, store: impl Store) -> Result<Snowflake> {
        self.open_on(Arc::new(store), None).await
    }

    pub(crate) async fn open_on(
        self,
        store: Arc<dyn Store>,
        driver: Option<Driver>,
    ) -> Result<Snowflake> {
        let host = driver
            .as_ref()
            .map_or_else(|| System.name(), |driver| driver.host().name());
        let plan = self.plan(Some(&host), store.is_local())?;
        Handle::open(plan, store, driver, renewer::start)
            .await
            .map(Snowflake::new)
    }

    /// Opens the pinned node ID for issuing IDs at past times.
    pub fn backfill(self, store: impl Store) -> Result<Backfill> {
        Backfill::open(self.plan(Some(&System.name()), true)?, Arc::new(store))
    }

    /// Tries a [`backfill`](Self::backfill) against `store`, without changing it.
    pub fn rehearse_backfill(self, store: impl Store) -> Result<Rehearsal> {
        Rehearsal::open(self.plan(Some(&System.name()), true)?, Arc::new(store))
    }

    /// Inspects and repairs this generator's records, without claiming a node ID.
    pub fn admin(self, store: impl Store) -> Result<SnowflakeAdmin> {
        Ok(SnowflakeAdmin::new(
            self.plan(None, store.is_local())?,
            Arc::new(store),
        ))
    }
}
