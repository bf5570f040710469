//! A `[generators.NAME]` table, and the generators that need none.

use std::collections::BTreeMap;

use nivid::{Error, Layout, Result};

use super::file::Entry;
use super::snowflake::{self, SnowflakeSettings};

/// How one named generator is set up.
#[derive(Clone)]
pub struct GeneratorSettings {
    name: String,
    kind: Kind,
}

/// A kind of generator, with the settings of that kind.
#[derive(Clone)]
pub enum Kind {
    /// Time, node ID and sequence in 64 bits.
    Snowflake(SnowflakeSettings),
}

impl GeneratorSettings {
    pub(super) fn read(entry: Entry<'_>, store_id: Option<&str>) -> Result<Self> {
        let table = entry.table()?;
        if let Some(kind) = table.get("kind") {
            kind.one_of(&[("snowflake", ())])?;
        }
        table.allow_only(snowflake::KEYS, |key| {
            let is_global = super::KEYS.contains(&key);
            is_global.then_some("at the top of the file, before any [heading]")
        })?;
        Ok(Self {
            name: entry.key.to_owned(),
            kind: Kind::Snowflake(SnowflakeSettings::read(entry, &table, store_id)?),
        })
    }

    pub(super) fn built_in(name: &str, store_id: Option<&str>) -> Option<Self> {
        let layout = issuing_presets().find(|layout| layout.name() == name)?;
        Some(Self {
            name: name.to_owned(),
            kind: Kind::Snowflake(SnowflakeSettings::new(name, layout, store_id)),
        })
    }

    /// As much as a store's definition tells, for a generator that some other program set up.
    pub(crate) fn stored(
        name: &str,
        definition: &BTreeMap<String, String>,
        store_id: Option<&str>,
    ) -> Result<Self> {
        let kind = match definition.get("kind").map_or("", String::as_str) {
            "snowflake" => Kind::Snowflake(SnowflakeSettings::stored(name, definition, store_id)?),
            other => {
                return Err(Error::invalid(format!(
                    "the store gives it the kind {other:?}; use a version of nivid that has it"
                )));
            }
        };
        let name = name.to_owned();
        Ok(Self { name, kind })
    }

    pub(super) fn built_in_names() -> Vec<String> {
        let presets = issuing_presets();
        presets.map(|layout| layout.name().to_owned()).collect()
    }

    /// The name that callers ask for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The kind, and its settings.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The bit layout, for a kind that has one.
    pub fn layout(&self) -> Option<&Layout> {
        match &self.kind {
            Kind::Snowflake(snowflake) => Some(snowflake.layout()),
        }
    }
}

/// Whether some kind of generator has the setting `key`.
pub(super) fn is_key(key: &str) -> bool {
    snowflake::KEYS.contains(&key)
}

fn issuing_presets() -> impl Iterator<Item = Layout> {
    Layout::presets().filter(Layout::can_issue)
}
