//! The settings of `kind = "counter"`.

use std::collections::BTreeMap;

use nivid::time::parse_duration;
use nivid::{Counter, CounterBuilder, Error, Result};

use super::StoreRules;
use super::file::{Entry, Table};

/// Each key comes after those that its range depends on.
pub(super) const KEYS: &[&str] = &[
    "kind",
    "step",
    "offset",
    "start",
    "max_block",
    "block",
    "timeout",
];

/// A counter's settings.
#[derive(Clone)]
pub struct CounterSettings(CounterBuilder);

impl CounterSettings {
    pub(super) fn new(name: &str, rules: &StoreRules) -> Self {
        let builder = Counter::builder(name).allow_volatile_store(rules.allow_volatile);
        Self(
            rules
                .id()
                .into_iter()
                .fold(builder, CounterBuilder::store_id),
        )
    }

    pub(super) fn read(heading: Entry<'_>, table: &Table<'_>, rules: &StoreRules) -> Result<Self> {
        let Self(mut builder) = Self::new(heading.key, rules);
        builder.validate().map_err(|error| heading.blame(error))?;
        for entry in KEYS.iter().filter_map(|key| table.get(key)) {
            builder = match entry.key {
                "step" => builder.step(entry.whole_number()?),
                "offset" => builder.offset(entry.whole_number()?),
                "start" => builder.start(entry.whole_number()?),
                "max_block" => builder.max_block(entry.whole_number()?),
                "block" => builder.block(entry.whole_number()?),
                "timeout" => builder.timeout(entry.parse(parse_duration)?),
                _ => builder,
            };
            builder.validate().map_err(|error| entry.blame(error))?;
        }
        Ok(Self(builder))
    }

    pub(super) fn stored(
        name: &str,
        definition: &BTreeMap<String, String>,
        rules: &StoreRules,
    ) -> Result<Self> {
        let number = |key| {
            let number = definition.get(key).and_then(|text| text.parse().ok());
            number.ok_or_else(|| {
                Error::invalid(format!(
                    "its stored definition has no valid {key}; describe it in the settings"
                ))
            })
        };
        let Self(builder) = Self::new(name, rules);
        Ok(Self(
            builder.step(number("step")?).offset(number("offset")?),
        ))
    }

    /// A builder with all of these settings.
    pub fn builder(&self) -> CounterBuilder {
        self.0.clone()
    }
}
