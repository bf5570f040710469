//! The settings of `kind = "serial"`.

use std::collections::BTreeMap;

use nivid::time::parse_duration;
use nivid::{Error, Result, Serial, SerialBuilder, Template};

use super::StoreRules;
use super::file::{Entry, Table};

pub(super) const KEYS: &[&str] = &["kind", "template", "zone", "timeout"];

const BUILT_IN_TEMPLATE: &str = "ID-{date:%Y%m%d}-{random:8}";

/// A serial's settings.
#[derive(Clone)]
pub struct SerialSettings {
    template: Template,
    builder: SerialBuilder,
}

impl SerialSettings {
    fn new(name: &str, template: Template, rules: &StoreRules) -> Self {
        let builder =
            Serial::builder(name, template.clone()).allow_volatile_store(rules.allow_volatile);
        let builder = rules
            .id()
            .into_iter()
            .fold(builder, SerialBuilder::store_id);
        Self { template, builder }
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
        let mut settings = Self::new(heading.key, template, rules);
        settings.validate(heading)?;
        if let Some(timeout) = table.get("timeout") {
            settings.builder = settings.builder.timeout(timeout.parse(parse_duration)?);
            settings.validate(timeout)?;
        }
        Ok(settings)
    }

    fn validate(&self, cause: Entry<'_>) -> Result<()> {
        self.builder.validate().map_err(|error| cause.blame(error))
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

    /// A builder with all of these settings.
    pub fn builder(&self) -> SerialBuilder {
        self.builder.clone()
    }

    /// The template, with its zone.
    pub fn template(&self) -> &Template {
        &self.template
    }
}
