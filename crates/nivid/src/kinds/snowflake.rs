//! `kind = "snowflake"`: a time, a node ID and a sequence in 64 bits.

use std::collections::BTreeMap;
use std::iter;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use nivid_core::admin::{SnowflakeAdmin, Survey};
use nivid_core::format::Format;
use nivid_core::time::{format_time, parse_duration, parse_epoch};
use nivid_core::{
    ClockMode, Generator, Layout, Node, OnRollback, Result, Snowflake, SnowflakeBuilder, Store,
};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::kind::{Checked, Definition, GeneratorStatus, Kind, Setup, StoreRules};
use crate::config::section::{Section, keys_of};
use crate::config::values::{OneOrMany, Span};
use crate::repair::{Forget, Given, Raised, RepairOptions};
use crate::report::{Headroom, PoolReport};

#[derive(Deserialize)]
struct Config {
    #[serde(rename = "kind")]
    _kind: Option<IgnoredAny>,
    layout: Option<String>,
    epoch: Option<String>,
    tick: Option<Span>,
    #[serde(default)]
    fields: BTreeMap<String, u64>,
    node: Option<OneOrMany>,
    pool: Option<String>,
    lease: Option<Span>,
    max_ahead: Option<Span>,
    max_step: Option<Span>,
    max_skew: Option<Span>,
    timeout: Option<Span>,
    #[serde(rename = "public_prefix")]
    _public_prefix: Option<IgnoredAny>,
    on_rollback: Option<OnRollback>,
    clock: Option<ClockMode>,
    hash_keys: Option<bool>,
}

pub(super) struct SnowflakeKind;

impl Kind for SnowflakeKind {
    fn name(&self) -> &'static str {
        "snowflake"
    }

    fn keys(&self) -> &'static [&'static str] {
        keys_of::<Config>()
    }

    fn read(&self, table: Section<'_>, rules: &StoreRules) -> Result<Arc<dyn Setup>> {
        let config: Config = table.read()?;
        let blame = |key| move |error| table.at(key).blame(error);
        let epoch = config.epoch.as_deref().map(parse_epoch).transpose();
        let layout = Layout::from_parts(
            config.layout.as_deref().unwrap_or("snowflake"),
            epoch.map_err(blame("epoch"))?,
            config.tick.map(|span| span.0),
        );
        let builder = builder(table.key(), layout.map_err(blame("layout"))?, rules);
        let node = config.node.map(|node| match node {
            OneOrMany::One(text) => text.parse().map_err(blame("node")),
            OneOrMany::Many(items) => Ok(Node::from_list(items)),
        });
        let mut checked = Checked::new(table, builder, SnowflakeBuilder::validate)?;
        for (name, value) in config.fields {
            checked = checked.set("fields", Some(value), |it, value| it.field(&name, value))?;
        }
        let checked = checked
            .set("node", node.transpose()?, SnowflakeBuilder::node)?
            .set("pool", config.pool.as_deref(), SnowflakeBuilder::pool)?
            .set("lease", config.lease, |it, span| it.lease(span.0))?
            .set("max_ahead", config.max_ahead, |it, span| {
                it.max_ahead(span.0)
            })?
            .set("max_step", config.max_step, |it, span| it.max_step(span.0))?
            .set("max_skew", config.max_skew, |it, span| it.max_skew(span.0))?
            .set("timeout", config.timeout, |it, span| it.timeout(span.0))?
            .set(
                "on_rollback",
                config.on_rollback,
                SnowflakeBuilder::on_rollback,
            )?
            .set("clock", config.clock, SnowflakeBuilder::clock)?
            .set("hash_keys", config.hash_keys, SnowflakeBuilder::hash_keys)?;
        Ok(Arc::new(checked.builder))
    }

    fn built_in(&self, rules: &StoreRules) -> Vec<Arc<dyn Setup>> {
        let presets = Layout::presets().filter(Layout::can_issue);
        Vec::from_iter(presets.map(|it| Arc::new(builder(it.name(), it.clone(), rules)) as _))
    }

    fn stored(
        &self,
        name: &str,
        stored: &Definition,
        rules: &StoreRules,
    ) -> Result<Arc<dyn Setup>> {
        let text = |key| stored.get(key).map_or("", String::as_str);
        // Not `parse_epoch`, which doubts some numbers that a program may have meant.
        let epoch = (text("epoch").parse()).or_else(|_| parse_epoch(text("epoch")))?;
        let custom = Layout::custom(text("layout"), epoch, parse_duration(text("tick"))?)?;
        // A preset has its name, and the values of its fixed fields.
        let parts = |layout: &Layout| (layout.spec(), layout.epoch_unix_ms(), layout.tick());
        let preset = Layout::presets().find(|it| it.can_issue() && parts(it) == parts(&custom));
        let builder = builder(name, preset.unwrap_or(custom), rules);
        let builder = (stored.get("pool").into_iter()).fold(builder, |it, pool| it.pool(pool));
        Ok(Arc::new(builder.hash_keys(text("hash_keys") == "true")))
    }
}

fn builder(name: &str, layout: Layout, rules: &StoreRules) -> SnowflakeBuilder {
    let builder = Snowflake::builder(name).layout(layout);
    (rules.id.as_deref().into_iter()).fold(builder, SnowflakeBuilder::store_id)
}

fn admin(
    builder: SnowflakeBuilder,
    store: Arc<dyn Store>,
    options: &RepairOptions,
) -> Result<SnowflakeAdmin> {
    let admin = builder.admin(store)?.force(options.force);
    Ok(options.with_gone(admin, SnowflakeAdmin::gone))
}

impl Setup for SnowflakeBuilder {
    fn format(&self) -> Format {
        self.format()
    }

    fn needs_store(&self) -> bool {
        true
    }

    fn open(&self, store: Result<Arc<dyn Store>>) -> BoxFuture<'_, Result<Generator>> {
        Box::pin(async { Ok(self.clone().open_async(store?).await?.into()) })
    }

    fn status(&self, store: Arc<dyn Store>, survey: &Survey) -> Result<GeneratorStatus> {
        let pool = self.clone().admin(store)?.status_in(survey)?;
        let headroom = Headroom::Pool(PoolReport {
            layout: self.format().bits()?.layout.name().to_owned(),
            node_ids: pool.node_ids,
            free_node_ids: pool.free_node_ids,
            floor: pool.floor_unix_ms.map(format_time),
            end: format_time(pool.end_unix_ms),
        });
        Ok(GeneratorStatus {
            headroom: Some(headroom),
            holders: pool.holders,
            findings: pool.findings,
        })
    }

    fn raise(
        &self,
        store: Arc<dyn Store>,
        options: &RepairOptions,
        given: Given<'_>,
    ) -> Result<Raised> {
        let (format, is_all) = (self.format(), given.is_all());
        let (layout, admin) = (&format.bits()?.layout, admin(self.clone(), store, options)?);
        // Decoded here too, so that an error has its line.
        let (first, others) = given.read(|text| layout.decode(options.encoding.parse(text)?))?;
        let (latest, holders) = match is_all {
            true => admin.raise_all(iter::once(Ok(first)).chain(others).map(|it| Ok(it?.id())))?,
            false => (first.clone(), admin.raise(first.id())?),
        };
        Ok(Raised::new(
            format.name(),
            latest.id(),
            Some(latest.unix_ms()),
            holders,
        ))
    }

    fn forget(&self, store: Arc<dyn Store>, options: &RepairOptions, what: Forget) -> Result<bool> {
        let admin = admin(self.clone(), store, options)?;
        match what {
            Forget::Definition => admin.forget_definition(),
            Forget::Issued => admin.forget_issued(),
            Forget::Floor => admin.forget_floor(),
            Forget::Node(node) => return admin.forget_node(node),
        }
        .map(|()| true)
    }

    fn snowflake(&self) -> Option<&SnowflakeBuilder> {
        Some(self)
    }
}
