//! One named generator's settings, whatever its kind.

use std::sync::Arc;

use nivid_core::format::Format;
use nivid_core::layout::Role;
use nivid_core::raw::PublicCodec;
use nivid_core::{Error, Layout, Node, Result, SnowflakeBuilder};

use super::header::table_header;
use super::section::Section;
use crate::kinds::KINDS;
use crate::kinds::kind::{Definition, Kind, Setup, StoreRules};
use crate::nearest::suggest;
use crate::shards::{self, ShardPlan};

/// The keys that are read here, for every kind.
const SHARED_KEYS: &[&str] = &["shards"];

/// How one named generator is set up.
#[derive(Clone)]
pub struct GeneratorSettings {
    kind: &'static str,
    format: Arc<Format>,
    pub(crate) public_prefix: String,
    pub(crate) setup: Arc<dyn Setup>,
    pub(crate) shards: Option<Arc<ShardPlan>>,
}

impl GeneratorSettings {
    fn new(kind: &'static str, setup: Arc<dyn Setup>) -> Self {
        let format = Arc::new(setup.format());
        Self {
            kind,
            format,
            public_prefix: String::new(),
            setup,
            shards: None,
        }
    }

    /// Reads a `[generators.NAME]` table. `top_keys` are those that belong outside it.
    pub(super) fn read(table: Section<'_>, rules: &StoreRules, top_keys: &[&str]) -> Result<Self> {
        let kind = match table.get("kind") {
            Some(entry) => kind_named(&entry.read::<String>()?).map_err(|it| entry.blame(it))?,
            None => KINDS[0],
        };
        let keys = [kind.keys(), SHARED_KEYS].concat();
        table.allow_only(&keys, |key| match kind_with(key) {
            None if table.at(key).is_table() => Some(format!(
                "if the generator's name has a dot, write {}; otherwise {}",
                table_header(&dotted_name(table, key)),
                suggest(key, &keys)
            )),
            _ if top_keys.contains(&key) && key != "servers" => {
                Some("it belongs at the top of the file, before any [heading]".to_owned())
            }
            owner => owner.map(|owner| format!("it belongs to kind = {owner:?}")),
        })?;
        let mut settings = Self::new(kind.name(), kind.read(table.without(SHARED_KEYS), rules)?);
        if let Some(entry) = table.get("shards") {
            settings.shards = Some(Arc::new(shards::setting::read(entry, &settings.format)?));
        }
        if let Some(entry) = table.get("public_prefix") {
            settings.public_prefix = entry.read()?;
            PublicCodec::check_prefix(&settings.public_prefix).map_err(|it| entry.blame(it))?;
        }
        Ok(settings)
    }

    /// The generators that need no table.
    pub(crate) fn built_in(rules: &StoreRules) -> Vec<Self> {
        let of_kind = |kind: &&dyn Kind| {
            let (name, setups) = (kind.name(), kind.built_in(rules));
            setups.into_iter().map(move |setup| Self::new(name, setup))
        };
        KINDS.iter().flat_map(of_kind).collect()
    }

    /// As much as a store's definition tells, for a generator that some other program set up.
    pub(crate) fn stored(name: &str, definition: &Definition, rules: &StoreRules) -> Result<Self> {
        let kind = definition.get("kind").map_or("", String::as_str);
        let kind = kind_named(kind).map_err(|_| {
            Error::invalid(format!(
                "the store gives it the kind {kind:?}; use a version of nivid that has it"
            ))
        })?;
        Ok(Self::new(
            kind.name(),
            kind.stored(name, definition, rules)?,
        ))
    }

    /// The name that callers ask for.
    pub fn name(&self) -> &str {
        self.format.name()
    }

    /// The kind, as the settings spell it.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// What its IDs look like.
    pub fn format(&self) -> &Format {
        &self.format
    }

    /// Its `shards` setting, if it has one.
    pub fn shards(&self) -> Option<&ShardPlan> {
        self.shards.as_deref()
    }

    /// The bit layout, for a kind that has one.
    pub fn layout(&self) -> Option<&Layout> {
        match &self.format.form {
            nivid_core::format::Form::Bits(bits) => Some(&bits.layout),
            _ => None,
        }
    }

    /// Whether it reserves its IDs in a store.
    pub fn needs_store(&self) -> bool {
        self.setup.needs_store()
    }

    /// Whether a key can choose the shard of its IDs, or their count.
    pub fn takes_key(&self) -> bool {
        self.needs_key()
            || (self.layout()).is_some_and(|layout| layout.field_of(Role::Shard).is_some())
    }

    /// Whether it issues only for a key.
    pub fn needs_key(&self) -> bool {
        self.setup.needs_key()
    }

    /// Whether it is of the kind `snowflake`.
    pub fn is_snowflake(&self) -> bool {
        self.setup.snowflake().is_some()
    }

    /// A builder with the settings of a Snowflake, for what no other kind can do.
    pub fn snowflake(&self) -> Result<&SnowflakeBuilder> {
        self.setup.snowflake().ok_or_else(|| {
            Error::invalid(format!(
                "{} is of the kind {}, which has {}no node IDs; \
                 name a generator of the kind snowflake",
                self.name(),
                self.kind,
                self.layout().map_or("no bit layout and ", |_| "")
            ))
        })
    }

    /// The same Snowflake, on `node`.
    pub fn on_node(&self, node: Node) -> Result<Self> {
        let builder = self.setup.snowflake().ok_or_else(|| {
            Error::invalid(format!(
                "{} is of the kind {}, which has no node IDs; leave out the node",
                self.name(),
                self.kind
            ))
        })?;
        let builder = builder.clone().node(node);
        builder.validate()?;
        Ok(Self {
            public_prefix: self.public_prefix.clone(),
            shards: self.shards.clone(),
            ..Self::new(self.kind, Arc::new(builder))
        })
    }
}

/// The name that was meant by a heading such as `[generators.eu.orders]`, which TOML reads as the
/// table `key` inside `table`.
fn dotted_name(table: Section<'_>, key: &str) -> String {
    let inner = std::iter::successors(table.get(key), |outer| {
        let first = outer.parts().next();
        first.filter(|it| it.is_table() && kind_with(it.key()).is_none())
    });
    inner.fold(table.key().to_owned(), |name, it| name + "." + it.key())
}

fn kind_named(name: &str) -> Result<&'static dyn Kind> {
    let known = KINDS.iter().copied().find(|kind| kind.name() == name);
    known.ok_or_else(|| {
        let remedy = match name {
            "redis-script" => "turn on the feature `redis` of the crate nivid".to_owned(),
            _ => suggest(name, &Vec::from_iter(KINDS.iter().map(|kind| kind.name()))),
        };
        Error::invalid(format!("{name:?} is not a kind of generator; {remedy}"))
    })
}

/// The first kind that has the setting `key`.
pub(super) fn kind_with(key: &str) -> Option<&'static str> {
    let owner = KINDS
        .iter()
        .find(|kind| kind.keys().contains(&key) || SHARED_KEYS.contains(&key));
    owner.map(|kind| kind.name())
}
