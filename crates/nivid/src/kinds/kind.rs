//! What every kind of generator provides.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use nivid_core::admin::{CountStatus, Holder, SerialAdmin, Survey};
use nivid_core::format::{Format, TextFormat};
use nivid_core::layout::Role;
use nivid_core::{Error, Generator, Result, SnowflakeBuilder, Store, Template};

use crate::config::section::Section;
use crate::repair::{Forget, Given, Raised, RepairOptions};
use crate::report::{CountReport, Headroom};

/// A kind of generator: how one is set up from the settings, by its name alone, or from a store.
pub(crate) trait Kind: Sync {
    /// The value of `kind`.
    fn name(&self) -> &'static str;

    /// The keys of its table, `kind` among them.
    fn keys(&self) -> &'static [&'static str] {
        &["kind"]
    }

    /// Reads a `[generators.NAME]` table.
    fn read(&self, table: Section<'_>, rules: &StoreRules) -> Result<Arc<dyn Setup>>;

    /// Its generators that need no table.
    fn built_in(&self, rules: &StoreRules) -> Vec<Arc<dyn Setup>>;

    /// For IDs that are text of a fixed form: the format that reads those of any of its generators.
    fn text_format(&self) -> Option<Arc<dyn TextFormat>> {
        None
    }

    /// As much as a store's definition tells, for a generator that some other program set up.
    fn stored(&self, name: &str, _: &Definition, _: &StoreRules) -> Result<Arc<dyn Setup>> {
        Err(has_no_records(name, "read"))
    }
}

/// One generator's checked settings.
pub(crate) trait Setup: Send + Sync + 'static {
    /// It has the generator's name.
    fn format(&self) -> Format;

    /// Whether it reserves its IDs in a store.
    fn needs_store(&self) -> bool {
        false
    }

    /// Whether it issues only for a key.
    fn needs_key(&self) -> bool {
        let format = self.format();
        (format.bits()).is_ok_and(|bits| bits.layout.field_of(Role::Shard).is_some())
    }

    /// `store` is an error only if it does not [need one](Self::needs_store).
    fn open(&self, store: Result<Arc<dyn Store>>) -> BoxFuture<'_, Result<Generator>>;

    /// It blocks, and writes nothing.
    fn status(&self, _: Arc<dyn Store>, _: &Survey) -> Result<GeneratorStatus> {
        Ok(GeneratorStatus::default())
    }

    /// Whether it has a count for each key.
    fn counts_keys(&self) -> bool {
        false
    }

    /// For one that [counts keys](Self::counts_keys).
    fn status_of_key(&self, _: Arc<dyn Store>, _key: &str) -> Result<GeneratorStatus> {
        Ok(GeneratorStatus::default())
    }

    /// For what only a kind with periods can do.
    fn serial_admin(&self, _: Arc<dyn Store>, _: &RepairOptions) -> Option<Result<SerialAdmin>> {
        None
    }

    fn raise(&self, _: Arc<dyn Store>, _: &RepairOptions, _: Given<'_>) -> Result<Raised> {
        Err(has_no_records(self.format().name(), "raise"))
    }

    /// Says whether there was anything to forget.
    fn forget(&self, _: Arc<dyn Store>, _: &RepairOptions, _: Forget) -> Result<bool> {
        Err(has_no_records(self.format().name(), "forget"))
    }

    /// For what only a kind with node IDs can do.
    fn snowflake(&self) -> Option<&SnowflakeBuilder> {
        None
    }
}

/// A generator's settings as a store has them.
pub(crate) type Definition = BTreeMap<String, String>;

/// A generator's part of a status.
#[derive(Default)]
pub(crate) struct GeneratorStatus {
    pub(crate) headroom: Option<Headroom>,
    pub(crate) holders: Vec<Holder>,
    pub(crate) findings: Vec<String>,
}

impl GeneratorStatus {
    pub(crate) fn of_count(count: CountStatus, template: Option<&Template>) -> Self {
        Self {
            headroom: Some(Headroom::Count(CountReport::new(&count, template))),
            holders: Vec::from_iter(count.holder),
            findings: count.findings,
        }
    }
}

/// What the settings ask of the store, for every generator.
#[derive(Default)]
pub(crate) struct StoreRules {
    pub(crate) id: Option<String>,
    pub(crate) allow_volatile: bool,
}

/// A builder that is checked after each key, so that an error has the line that caused it.
pub(crate) struct Checked<'a, B> {
    pub(crate) builder: B,
    table: Section<'a>,
    validate: fn(&B) -> Result<()>,
}

impl<'a, B> Checked<'a, B> {
    pub(crate) fn new(
        table: Section<'a>,
        builder: B,
        validate: fn(&B) -> Result<()>,
    ) -> Result<Self> {
        validate(&builder).map_err(|error| table.blame(error))?;
        Ok(Self {
            builder,
            table,
            validate,
        })
    }

    /// Applies the `value` of `key`, if it was given.
    pub(crate) fn set<T>(
        mut self,
        key: &str,
        value: Option<T>,
        set: impl FnOnce(B, T) -> B,
    ) -> Result<Self> {
        if let Some(value) = value {
            self.builder = set(self.builder, value);
            (self.validate)(&self.builder).map_err(|error| self.table.at(key).blame(error))?;
        }
        Ok(self)
    }
}

/// The refusal to `action` a generator that uses no store.
pub(crate) fn has_no_records(name: &str, action: &str) -> Error {
    Error::invalid(format!(
        "{name} is of a kind that uses no store, so there is nothing to {action}"
    ))
}

/// The refusal to forget a node of a kind that has none.
pub(crate) fn has_no_nodes(name: &str) -> Error {
    Error::invalid(format!("{name} has no node IDs; leave out the node"))
}
