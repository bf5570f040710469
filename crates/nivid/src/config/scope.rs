//! Which generators a query can see.

use std::sync::Arc;

use nivid_core::format::Format;
use nivid_core::{Error, ErrorKind, Result};

use super::generator::GeneratorSettings;
use super::settings::Settings;
use crate::shards::ShardPlan;

const MAX_QUOTED_CHARS: usize = 80;

/// The generators that a query can see.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub(crate) settings: &'a Settings,
    filter: Option<&'a (dyn Fn(&str) -> bool + Sync)>,
}

impl<'a> Scope<'a> {
    /// Every generator, for the owner of the settings: errors name the file, and suggest names.
    pub fn all(settings: &'a Settings) -> Self {
        Self {
            settings,
            filter: None,
        }
    }

    /// The generators whose names `is_visible` accepts, for a server's callers. The others seem
    /// not to exist, and errors name neither them nor the file.
    pub fn only(settings: &'a Settings, is_visible: &'a (dyn Fn(&str) -> bool + Sync)) -> Self {
        Self {
            settings,
            filter: Some(is_visible),
        }
    }

    pub(crate) fn sees(self, name: &str) -> bool {
        self.filter.is_none_or(|is_visible| is_visible(name))
    }

    /// The visible generators in the file, in its order.
    pub(crate) fn configured(self) -> impl Iterator<Item = &'a GeneratorSettings> {
        let all = self.settings.generators().iter();
        all.filter(move |each| self.sees(each.name()))
    }

    /// The `shards` setting of the generator that `format` belongs to.
    pub(crate) fn plan_of(self, format: &Format) -> Option<&'a Arc<ShardPlan>> {
        let name = format.generator.as_deref()?;
        self.generator(Some(name)).ok()?.shards.as_ref()
    }

    /// The generator called `name`. Without a name, the default one, or the only one in sight.
    pub(crate) fn generator(self, name: Option<&str>) -> Result<&'a GeneratorSettings> {
        let found = self.settings.generator(name);
        if self.filter.is_none() {
            return found;
        }
        if let Some(found) = found.ok().filter(|found| self.sees(found.name())) {
            return Ok(found);
        }
        if let Some(name) = name {
            let name: String = name.chars().take(MAX_QUOTED_CHARS).collect();
            let message = format!("no generator that you may use is called {name:?}; name another");
            return Err(Error::new(ErrorKind::UnknownGenerator, message));
        }
        match self.configured().collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            _ => Err(Error::invalid("there is no default generator; name one")),
        }
    }
}
