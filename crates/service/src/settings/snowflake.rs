//! The settings of `kind = "snowflake"`.

use nivid::time::{parse_duration, parse_epoch};
use nivid::{Error, Layout, Result};

use super::file::{Entry, Table};

pub(super) const KEYS: &[&str] = &[
    "kind",
    "layout",
    "epoch",
    "tick",
    "fields",
    "node",
    "pool",
    "lease",
    "max_ahead",
    "max_step",
    "max_skew",
    "timeout",
    "on_rollback",
    "clock",
    "hash_keys",
];

const DEFAULT_LAYOUT: &str = "snowflake";

/// A Snowflake generator's settings.
#[derive(Clone)]
pub struct SnowflakeSettings {
    layout: Layout,
    fields: Vec<(String, u64)>,
}

impl SnowflakeSettings {
    pub(super) fn new(_name: &str, layout: Layout, _store_id: Option<&str>) -> Self {
        Self {
            layout,
            fields: Vec::new(),
        }
    }

    pub(super) fn read(
        heading: Entry<'_>,
        table: &Table<'_>,
        store_id: Option<&str>,
    ) -> Result<Self> {
        let mut settings = Self::new(heading.key, read_layout(heading, table)?, store_id);
        if let Some(fields) = table.get("fields") {
            for field in fields.table()?.entries() {
                let value = field.parse(whole_number)?;
                settings.fields.push((field.key.to_owned(), value));
            }
        }
        Ok(settings)
    }

    /// The bit layout, with its epoch and tick.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The constant fields that were given a value.
    pub fn fields(&self) -> &[(String, u64)] {
        &self.fields
    }
}

fn read_layout(heading: Entry<'_>, table: &Table<'_>) -> Result<Layout> {
    let epoch = table.get("epoch").map(|entry| entry.parse(parse_epoch));
    let tick = table.get("tick").map(|entry| entry.parse(parse_duration));
    let (epoch, tick) = (epoch.transpose()?, tick.transpose()?);
    let build = |text: &str| Layout::from_parts(text, epoch, tick);
    match table.get("layout") {
        Some(entry) => entry.parse(build),
        None => build(DEFAULT_LAYOUT).map_err(|error| heading.blame(error)),
    }
}

fn whole_number(text: &str) -> Result<u64> {
    text.trim()
        .parse()
        .map_err(|_| Error::invalid(format!("{text:?} is not a whole number, 0 or more")))
}
