//! Reads stored settings back, for a name whose builder is not at hand.

use jiff::civil::Date;

use crate::Template;
use crate::kinds::blocks::Scale;
use crate::kinds::snowflake::StoredSnowflake;
use crate::reserve::{Definition, Settings, keys};

pub(crate) enum StoredKind {
    Snowflake(StoredSnowflake),
    Counter(Scale),
    Serial(Template),
}

/// `None` for forgotten settings, and for a kind that this version does not know.
pub(crate) fn read(settings: &Settings) -> Option<StoredKind> {
    let text = |key| settings.get(key).map(String::as_str);
    Some(match text("kind")? {
        "snowflake" => StoredKind::Snowflake(StoredSnowflake::read(settings)?),
        "counter" => StoredKind::Counter(Scale {
            step: text("step")?.parse().ok().filter(|step| *step > 0)?,
            offset: text("offset")?.parse().ok()?,
        }),
        "serial" => StoredKind::Serial(Template::parse(text("template")?, text("zone")).ok()?),
        _ => return None,
    })
}

pub(crate) fn is_per_key(settings: &Settings) -> bool {
    settings.contains_key("per_key")
}

pub(crate) fn is_snowflake(settings: &Settings) -> bool {
    settings.get("kind").is_some_and(|kind| kind == "snowflake")
}

/// The periods that `prune` has closed.
pub(crate) struct ClosedPeriods {
    template: Template,
    pub(crate) before: Date,
}

impl ClosedPeriods {
    pub(crate) fn of(definition: &Definition) -> Option<Self> {
        let before = definition.pruned_before.as_ref()?.parse().ok()?;
        match read(definition.last_settings())? {
            StoredKind::Serial(template) => Some(Self { template, before }),
            _ => None,
        }
    }

    /// Whether the record `key` belongs to one of them.
    pub(crate) fn has(&self, key: &str) -> bool {
        keys::period_of(key).and_then(|period| self.template.ends_before(period, self.before))
            == Some(true)
    }
}
