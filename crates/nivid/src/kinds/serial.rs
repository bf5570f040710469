//! `kind = "serial"`: text from a template.

use std::iter;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use nivid_core::admin::{SerialAdmin, Survey};
use nivid_core::format::{Form, Format};
use nivid_core::{Generator, Result, Serial, SerialBuilder, Store, Template};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::kind::{Checked, Definition, GeneratorStatus, Kind, Setup, StoreRules, has_no_nodes};
use crate::config::section::{Section, keys_of};
use crate::config::values::Span;
use crate::repair::{Forget, Given, Raised, RepairOptions, require_key};

const BUILT_IN_TEMPLATE: &str = "ID-{date:%Y%m%d}-{random:8}";

#[derive(Deserialize)]
struct Config {
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    template: Option<String>,
    zone: Option<String>,
    pool: Option<String>,
    block: Option<u64>,
    per_key: Option<bool>,
    max_keys: Option<u64>,
    max_open_keys: Option<u64>,
    max_skew: Option<Span>,
    timeout: Option<Span>,
    #[serde(rename = "redis_set")]
    _redis_set: Option<IgnoredAny>,
}

pub(super) struct SerialKind;

impl Kind for SerialKind {
    fn name(&self) -> &'static str {
        "serial"
    }

    fn keys(&self) -> &'static [&'static str] {
        keys_of::<Config>()
    }

    fn read(&self, table: Section<'_>, rules: &StoreRules) -> Result<Arc<dyn Setup>> {
        let config: Config = table.read()?;
        let (zone, example) = (
            config.zone.as_deref(),
            format!("template = {BUILT_IN_TEMPLATE:?}"),
        );
        let text = table.require("template", config.template, &example)?;
        // Tried on a template that is known to be good, so that a bad zone gets its own line.
        Template::parse(BUILT_IN_TEMPLATE, zone.or(Some("UTC")))
            .map_err(|error| table.at("zone").blame(error))?;
        let template =
            Template::parse(&text, zone).map_err(|error| table.at("template").blame(error))?;
        let mut setup = SerialSetup::new(table.key(), template, rules);
        let per_key = config.per_key.unwrap_or(false);
        setup.builder = Checked::new(
            table,
            setup.builder.per_key(per_key),
            SerialBuilder::validate,
        )?
        .set("pool", config.pool.as_deref(), SerialBuilder::pool)?
        .set("block", config.block, SerialBuilder::block)?
        .set("max_skew", config.max_skew, |it, span| it.max_skew(span.0))?
        .set("max_keys", config.max_keys, SerialBuilder::max_keys)?
        .set(
            "max_open_keys",
            config.max_open_keys,
            SerialBuilder::max_open_keys,
        )?
        .set("timeout", config.timeout, |it, span| it.timeout(span.0))?
        .builder;
        match table.get("redis_set") {
            None => Ok(Arc::new(setup)),
            Some(set) if per_key => Err(set.blame(nivid_core::Error::invalid(
                "one set cannot check the numbers of each key; remove redis_set or per_key",
            ))),
            #[cfg(feature = "redis")]
            Some(set) => {
                let set = super::redis_set::read(set, &setup.template, zone, config.timeout)?;
                let redis_set = Some(set);
                Ok(Arc::new(SerialSetup { redis_set, ..setup }))
            }
            #[cfg(not(feature = "redis"))]
            Some(set) => Err(set.blame(nivid_core::Error::invalid(
                "this build cannot reach Redis; turn on the feature `redis` of the crate nivid",
            ))),
        }
    }

    fn built_in(&self, rules: &StoreRules) -> Vec<Arc<dyn Setup>> {
        let template = Template::parse(BUILT_IN_TEMPLATE, Some("UTC")).expect("it is valid");
        vec![Arc::new(SerialSetup::new(self.name(), template, rules))]
    }

    fn stored(
        &self,
        name: &str,
        stored: &Definition,
        rules: &StoreRules,
    ) -> Result<Arc<dyn Setup>> {
        let text = |key| stored.get(key).map(String::as_str);
        let template = Template::parse(text("template").unwrap_or_default(), text("zone"))?;
        let mut setup = SerialSetup::new(name, template, rules);
        setup.builder = setup.builder.per_key(stored.contains_key("per_key"));
        setup.builder = (text("pool").into_iter()).fold(setup.builder, SerialBuilder::pool);
        Ok(Arc::new(setup))
    }
}

struct SerialSetup {
    name: String,
    template: Template,
    builder: SerialBuilder,
    /// The set that its numbers are checked against. An error in its URL waits until it is needed.
    #[cfg(feature = "redis")]
    redis_set: Option<Result<nivid_interop::RedisSet>>,
}

impl SerialSetup {
    fn new(name: &str, template: Template, rules: &StoreRules) -> Self {
        let builder =
            Serial::builder(name, template.clone()).allow_volatile_store(rules.allow_volatile);
        Self {
            name: name.to_owned(),
            template,
            builder: (rules.id.as_deref().into_iter()).fold(builder, SerialBuilder::store_id),
            #[cfg(feature = "redis")]
            redis_set: None,
        }
    }

    fn admin(&self, store: Arc<dyn Store>, options: &RepairOptions) -> Result<SerialAdmin> {
        let admin = self.builder.clone().admin(store)?.force(options.force);
        let admin = options.with_gone(admin, SerialAdmin::gone);
        (options.key.as_deref().into_iter()).try_fold(admin, SerialAdmin::key)
    }
}

impl Setup for SerialSetup {
    fn format(&self) -> Format {
        Format::of(&self.name, Form::Serial(Box::new(self.template.clone())))
    }

    fn needs_store(&self) -> bool {
        true
    }

    fn needs_key(&self) -> bool {
        self.builder.is_per_key()
    }

    fn open(&self, store: Result<Arc<dyn Store>>) -> BoxFuture<'_, Result<Generator>> {
        Box::pin(async {
            let opening = self.builder.clone().open_async(store?);
            #[cfg(feature = "redis")]
            if let Some(set) = self.redis_set.clone() {
                let checked = set?.wrap(opening.await?)?;
                return Ok(Generator::new(checked, Some(self.format())));
            }
            Ok(opening.await?.into())
        })
    }

    fn status(&self, store: Arc<dyn Store>, survey: &Survey) -> Result<GeneratorStatus> {
        let count = self.builder.clone().admin(store)?.status_in(survey)?;
        let status = GeneratorStatus::of_count(count, Some(&self.template));
        let findings = status.findings.into_iter();
        #[cfg(feature = "redis")]
        let findings = findings.chain(self.redis_set.clone().and_then(|set| {
            let probed = set.and_then(|set| set.probe(&self.template));
            probed.err().map(|error| error.to_string())
        }));
        Ok(GeneratorStatus {
            findings: findings.collect(),
            ..status
        })
    }

    fn serial_admin(
        &self,
        store: Arc<dyn Store>,
        options: &RepairOptions,
    ) -> Option<Result<SerialAdmin>> {
        Some(self.admin(store, options))
    }

    fn counts_keys(&self) -> bool {
        self.needs_key()
    }

    fn status_of_key(&self, store: Arc<dyn Store>, key: &str) -> Result<GeneratorStatus> {
        let count = self.builder.clone().admin(store)?.key(key)?.status()?;
        Ok(GeneratorStatus::of_count(count, Some(&self.template)))
    }

    fn raise(
        &self,
        store: Arc<dyn Store>,
        options: &RepairOptions,
        given: Given<'_>,
    ) -> Result<Raised> {
        let (admin, is_all) = (self.admin(store, options)?, given.is_all());
        let (first, others) = given.read_with_keys(|text| self.template.decode(text))?;
        let (mut latest, mut count) = (first.1.clone(), 1);
        let others = others.inspect(|serial| {
            count += 1;
            if let Ok((_, serial)) = serial
                && (serial.period(), serial.number()) > (latest.period(), latest.number())
            {
                latest = serial.clone();
            }
        });
        let has_keys = first.0.is_some();
        let serials = iter::once(Ok(first.clone())).chain(others);
        let holders = match is_all {
            true if has_keys => admin.raise_keys(serials.map(require_key))?,
            true => admin.raise(serials.map(|serial| Ok(serial?.1)))?,
            false => admin.raise_above(first.1)?,
        };
        Ok(Raised {
            count: Some(count),
            ..Raised::new(&self.name, latest.text(), latest.unix_ms(), holders)
        })
    }

    fn forget(&self, store: Arc<dyn Store>, options: &RepairOptions, what: Forget) -> Result<bool> {
        let admin = self.admin(store, options)?;
        match what {
            Forget::Definition => admin.forget_definition(),
            Forget::Issued => admin.forget_issued(),
            Forget::Floor => admin.forget_floor(),
            Forget::Node(_) => Err(has_no_nodes(&self.name)),
        }
        .map(|()| true)
    }
}
