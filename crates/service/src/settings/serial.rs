//! The settings of `kind = "serial"`.

use std::collections::BTreeMap;

use nivid::{Error, Result, Template};

use super::StoreRules;
use super::file::{Entry, Table};

pub(super) const KEYS: &[&str] = &["kind", "template", "zone", "timeout"];

const BUILT_IN_TEMPLATE: &str = "ID-{date:%Y%m%d}-{random:8}";

/// A serial's settings.
#[derive(Clone)]
pub struct SerialSettings {
    template: Template,
}

impl SerialSettings {
    fn new(_: &str, template: Template, _: &StoreRules) -> Self {
        Self { template }
    }

    pub(super) fn built_in(name: &str, rules: &StoreRules) -> Self {
        let template = Template::parse(BUILT_IN_TEMPLATE, Some("UTC"));
        Self::new(name, template.expect("the template is valid"), rules)
    }

    pub(super) fn read(heading: Entry<'_>, table: &Table<'_>, rules: &StoreRules) -> Result<Self> {
        let template = table.get("template").ok_or_else(|| {
            heading.blame(Error::invalid(format!(
                "a serial needs a template, such as template = {BUILT_IN_TEMPLATE:?}"
            )))
        })?;
        // Tried on a template that is known to be good, so that a bad zone gets its own line.
        let check =
            |zone: &str| Template::parse(BUILT_IN_TEMPLATE, Some(zone)).map(|_| zone.to_owned());
        let zone = table
            .get("zone")
            .map(|entry| entry.parse(check))
            .transpose()?;
        let template = template.parse(|text| Template::parse(text, zone.as_deref()))?;
        Ok(Self::new(heading.key, template, rules))
    }

    pub(super) fn stored(
        name: &str,
        definition: &BTreeMap<String, String>,
        rules: &StoreRules,
    ) -> Result<Self> {
        let text = |key| definition.get(key).map(String::as_str);
        let template = Template::parse(text("template").unwrap_or_default(), text("zone"))?;
        Ok(Self::new(name, template, rules))
    }

    /// The template, with its zone.
    pub fn template(&self) -> &Template {
        &self.template
    }
}
