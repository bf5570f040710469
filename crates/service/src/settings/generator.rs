//! A `[generators.NAME]` table, and the generators that need none.

use std::collections::BTreeMap;

use nivid::{Error, Layout, Result, StandardKind, Template};

use super::StoreRules;
use super::counter::{self, CounterSettings};
use super::file::Entry;
use super::redis_script::{self, RedisScriptSettings};
use super::serial::{self, SerialSettings};
use super::snowflake::{self, SnowflakeSettings};
use crate::nearest;

/// The kinds that have settings, with their keys and where a stray one of those belongs.
const CONFIGURABLE: [(&str, &[&str], &str); 4] = [
    ("snowflake", snowflake::KEYS, "to kind = \"snowflake\""),
    ("counter", counter::KEYS, "to kind = \"counter\""),
    ("serial", serial::KEYS, "to kind = \"serial\""),
    (
        "redis-script",
        redis_script::KEYS,
        "to kind = \"redis-script\"",
    ),
];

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
    /// Dense rising integers.
    Counter(CounterSettings),
    /// Text from a template.
    Serial(SerialSettings),
    /// IDs made inside Redis, which need no store.
    RedisScript(RedisScriptSettings),
    /// A UUID, ULID or ObjectId, which needs no store.
    Standard(StandardKind),
}

impl Kind {
    /// The kind as the settings spell it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Snowflake(_) => "snowflake",
            Self::Counter(_) => "counter",
            Self::Serial(_) => "serial",
            Self::RedisScript(_) => "redis-script",
            Self::Standard(kind) => kind.name(),
        }
    }

    /// Whether its IDs are integers, and not text.
    pub fn is_integer(&self) -> bool {
        matches!(
            self,
            Self::Snowflake(_) | Self::Counter(_) | Self::RedisScript(_)
        )
    }

    /// Whether it reserves its IDs in a store.
    pub fn needs_store(&self) -> bool {
        !matches!(self, Self::Standard(_) | Self::RedisScript(_))
    }

    fn storeless(name: &str) -> Option<Self> {
        StandardKind::named(name).map(Self::Standard)
    }
}

impl GeneratorSettings {
    pub(super) fn read(entry: Entry<'_>, rules: &StoreRules) -> Result<Self> {
        let table = entry.table()?;
        let kind = table.get("kind").map(|kind| kind.parse(known_kind));
        let kind = kind.transpose()?.unwrap_or("snowflake");
        let known = CONFIGURABLE.iter().find(|(name, ..)| *name == kind);
        table.allow_only(known.map_or(&["kind"], |(_, keys, _)| keys), |key| {
            let is_global = super::KEYS.contains(&key);
            let top = is_global.then_some("at the top of the file, before any [heading]");
            top.or_else(|| owner_of(key))
        })?;
        let kind = match Kind::storeless(kind) {
            Some(kind) => kind,
            None if kind == "counter" => {
                Kind::Counter(CounterSettings::read(entry, &table, rules)?)
            }
            None if kind == "serial" => Kind::Serial(SerialSettings::read(entry, &table, rules)?),
            None if kind == "redis-script" => {
                Kind::RedisScript(RedisScriptSettings::read(entry, &table)?)
            }
            None => Kind::Snowflake(SnowflakeSettings::read(entry, &table, rules.id())?),
        };
        let name = entry.key.to_owned();
        Ok(Self { name, kind })
    }

    pub(super) fn built_in(name: &str, rules: &StoreRules) -> Option<Self> {
        let kind = match name {
            "counter" => Kind::Counter(CounterSettings::new(name, rules)),
            "serial" => Kind::Serial(SerialSettings::built_in(name, rules)),
            _ => Kind::storeless(name).or_else(|| {
                let layout = issuing_presets().find(|layout| layout.name() == name)?;
                Some(Kind::Snowflake(SnowflakeSettings::new(
                    name,
                    layout,
                    rules.id(),
                )))
            })?,
        };
        let name = name.to_owned();
        Some(Self { name, kind })
    }

    /// As much as a store's definition tells, for a generator that some other program set up.
    pub(crate) fn stored(
        name: &str,
        definition: &BTreeMap<String, String>,
        rules: &StoreRules,
    ) -> Result<Self> {
        let kind = match definition.get("kind").map_or("", String::as_str) {
            "snowflake" => {
                Kind::Snowflake(SnowflakeSettings::stored(name, definition, rules.id())?)
            }
            "counter" => Kind::Counter(CounterSettings::stored(name, definition, rules)?),
            "serial" => Kind::Serial(SerialSettings::stored(name, definition, rules)?),
            other => {
                return Err(Error::invalid(format!(
                    "the store gives it the kind {other:?}; use a version of nivid that has it"
                )));
            }
        };
        let name = name.to_owned();
        Ok(Self { name, kind })
    }

    /// The built-in names that use a store. They work only while the file has no generator.
    pub(super) fn reserving_names() -> Vec<String> {
        let presets = issuing_presets().map(|layout| layout.name().to_owned());
        presets
            .chain(["counter", "serial"].map(String::from))
            .collect()
    }

    /// The built-in names that always work.
    pub(super) fn storeless_names() -> impl Iterator<Item = &'static str> {
        StandardKind::ALL.iter().map(|kind| kind.name())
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
            Kind::RedisScript(script) => Some(script.layout()),
            _ => None,
        }
    }

    /// The template, for a serial.
    pub fn template(&self) -> Option<&Template> {
        match &self.kind {
            Kind::Serial(serial) => Some(serial.template()),
            _ => None,
        }
    }

    /// The settings of a Snowflake, for what no other kind can do.
    pub fn snowflake(&self) -> Result<&SnowflakeSettings> {
        match &self.kind {
            Kind::Snowflake(snowflake) => Ok(snowflake),
            other => Err(Error::invalid(format!(
                "{} is of the kind {}, which has {}no node IDs; \
                 name a generator of the kind snowflake",
                self.name,
                other.name(),
                self.layout().map_or("no bit layout and ", |_| "")
            ))),
        }
    }
}

fn known_kind(text: &str) -> Result<&'static str> {
    let mut kinds = CONFIGURABLE.map(|(name, ..)| name).to_vec();
    kinds.extend(GeneratorSettings::storeless_names());
    let known = kinds.iter().copied().find(|&kind| kind == text);
    known.ok_or_else(|| {
        let remedy = nearest::suggest(text, &kinds);
        Error::invalid(format!("{text:?} is not a kind of generator; {remedy}"))
    })
}

/// Where `key` belongs, if some kind of generator has that setting.
pub(super) fn owner_of(key: &str) -> Option<&'static str> {
    let owner = CONFIGURABLE.iter().find(|(_, keys, _)| keys.contains(&key));
    owner.map(|&(.., place)| place)
}

fn issuing_presets() -> impl Iterator<Item = Layout> {
    Layout::presets().filter(Layout::can_issue)
}
