//! `kind = "counter"`: dense rising integers.

use std::iter;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use nivid_core::admin::{CounterAdmin, Survey};
use nivid_core::format::{Form, Format};
use nivid_core::{Counter, CounterBuilder, Error, Generator, Result, Store};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::kind::{Checked, Definition, GeneratorStatus, Kind, Setup, StoreRules, has_no_nodes};
use crate::config::section::{Section, keys_of};
use crate::config::values::Span;
use crate::repair::{Forget, Given, Raised, RepairOptions, require_key};

#[derive(Deserialize)]
struct Config {
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    step: Option<u64>,
    offset: Option<u64>,
    start: Option<u64>,
    max_block: Option<u64>,
    block: Option<u64>,
    per_key: Option<bool>,
    max_keys: Option<u64>,
    max_open_keys: Option<u64>,
    timeout: Option<Span>,
    #[serde(rename = "public_prefix")]
    _public_prefix: Option<IgnoredAny>,
}

pub(super) struct CounterKind;

impl Kind for CounterKind {
    fn name(&self) -> &'static str {
        "counter"
    }

    fn keys(&self) -> &'static [&'static str] {
        keys_of::<Config>()
    }

    fn read(&self, table: Section<'_>, rules: &StoreRules) -> Result<Arc<dyn Setup>> {
        let config: Config = table.read()?;
        // Each key comes after those that its range depends on.
        let checked = Checked::new(table, builder(table.key(), rules), CounterBuilder::validate)?
            .set("step", config.step, CounterBuilder::step)?
            .set("offset", config.offset, CounterBuilder::offset)?
            .set("start", config.start, CounterBuilder::start)?
            .set("max_block", config.max_block, CounterBuilder::max_block)?
            .set("block", config.block, CounterBuilder::block)?
            .set("per_key", config.per_key, CounterBuilder::per_key)?
            .set("max_keys", config.max_keys, CounterBuilder::max_keys)?
            .set(
                "max_open_keys",
                config.max_open_keys,
                CounterBuilder::max_open_keys,
            )?
            .set("timeout", config.timeout, |it, span| it.timeout(span.0))?;
        Ok(setup(table.key(), checked.builder))
    }

    fn built_in(&self, rules: &StoreRules) -> Vec<Arc<dyn Setup>> {
        vec![setup(self.name(), builder(self.name(), rules))]
    }

    fn stored(
        &self,
        name: &str,
        stored: &Definition,
        rules: &StoreRules,
    ) -> Result<Arc<dyn Setup>> {
        let number = |key| {
            let number = stored.get(key).and_then(|text| text.parse().ok());
            number.ok_or_else(|| {
                Error::invalid(format!(
                    "its stored definition has no valid {key}; describe it in the settings"
                ))
            })
        };
        let builder = builder(name, rules)
            .step(number("step")?)
            .per_key(stored.contains_key("per_key"));
        Ok(setup(name, builder.offset(number("offset")?)))
    }
}

fn builder(name: &str, rules: &StoreRules) -> CounterBuilder {
    let builder = Counter::builder(name).allow_volatile_store(rules.allow_volatile);
    (rules.id.as_deref().into_iter()).fold(builder, CounterBuilder::store_id)
}

fn setup(name: &str, builder: CounterBuilder) -> Arc<dyn Setup> {
    let name = name.to_owned();
    Arc::new(CounterSetup { name, builder })
}

struct CounterSetup {
    name: String,
    builder: CounterBuilder,
}

impl CounterSetup {
    fn admin(&self, store: Arc<dyn Store>, options: &RepairOptions) -> Result<CounterAdmin> {
        let admin = self.builder.clone().admin(store)?.force(options.force);
        let admin = options.with_gone(admin, CounterAdmin::gone);
        (options.key.as_deref().into_iter()).try_fold(admin, CounterAdmin::key)
    }
}

impl Setup for CounterSetup {
    fn format(&self) -> Format {
        Format::of(&self.name, Form::Counter)
    }

    fn needs_store(&self) -> bool {
        true
    }

    fn needs_key(&self) -> bool {
        self.builder.is_per_key()
    }

    fn open(&self, store: Result<Arc<dyn Store>>) -> BoxFuture<'_, Result<Generator>> {
        Box::pin(async { Ok(self.builder.clone().open_async(store?).await?.into()) })
    }

    fn status(&self, store: Arc<dyn Store>, survey: &Survey) -> Result<GeneratorStatus> {
        let count = self.builder.clone().admin(store)?.status_in(survey)?;
        Ok(GeneratorStatus::of_count(count, None))
    }

    fn counts_keys(&self) -> bool {
        self.needs_key()
    }

    fn status_of_key(&self, store: Arc<dyn Store>, key: &str) -> Result<GeneratorStatus> {
        let count = self.builder.clone().admin(store)?.key(key)?.status()?;
        Ok(GeneratorStatus::of_count(count, None))
    }

    fn raise(
        &self,
        store: Arc<dyn Store>,
        options: &RepairOptions,
        given: Given<'_>,
    ) -> Result<Raised> {
        let (admin, parse) = (self.admin(store, options)?, |text: &str| {
            options.encoding.parse(text)
        });
        let (first, others) = given.read_with_keys(parse)?;
        let (has_keys, mut largest) = (first.0.is_some(), first.1);
        let mut values = iter::once(Ok(first)).chain(others).inspect(|value| {
            if let Ok((_, id)) = value {
                largest = largest.max(*id);
            }
        });
        let holders = if has_keys {
            admin.raise_keys(values.map(require_key))?
        } else {
            values.try_for_each(|value| value.map(drop))?;
            admin.raise(largest)?
        };
        Ok(Raised::new(&self.name, largest, None, holders))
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
