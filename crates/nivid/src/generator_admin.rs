//! An operator's calls on one generator's records.

use std::fmt::{self, Display};
use std::iter;
use std::sync::Arc;

use nivid_core::admin::{Pruned, SerialAdmin, Survey};
use nivid_core::{Encoding, Error, Result, Store};

use crate::config::generator::GeneratorSettings;
use crate::repair::{Forget, Given, IdList, KeyedIds, Raised, RepairOptions};
use crate::report::GeneratorReport;

/// Blocking calls on one generator's records, made by
/// [`Nivid::generator_admin`](crate::Nivid::generator_admin).
#[derive(Clone)]
#[must_use]
pub struct GeneratorAdmin {
    generator: GeneratorSettings,
    store: Arc<dyn Store>,
    options: RepairOptions,
}

impl GeneratorAdmin {
    pub(crate) fn new(generator: GeneratorSettings, store: Arc<dyn Store>) -> Self {
        let options = RepairOptions::default();
        Self {
            generator,
            store,
            options,
        }
    }

    /// The generator's settings, or what the store knows of them.
    pub fn settings(&self) -> &GeneratorSettings {
        &self.generator
    }

    /// Lets a raise through that looks like a mistake: an ID from the future, a counter's huge
    /// jump, or a number that looks out of date in a pause.
    pub fn force(mut self, force: bool) -> Self {
        self.options.force = force;
        self
    }

    /// Stops waiting for a silent process that is dead: `HOST:PID`, or a host or a pid alone.
    pub fn gone(mut self, holder: &str) -> Self {
        self.options.gone.push(holder.to_owned());
        self
    }

    /// How integer IDs are written. The default is decimal.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.options.encoding = encoding;
        self
    }

    /// Under `per_key`, makes the status, a raise and its undoing be about this key alone. Such a
    /// raise does not end the generator's pause, since it says nothing of the other keys.
    pub fn key(mut self, key: &str) -> Result<Self> {
        if !self.generator.setup.counts_keys() {
            return Err(Error::invalid(format!(
                "{} has no count for each key; leave out the key",
                self.generator.name()
            )));
        }
        self.options.key = Some(key.to_owned());
        Ok(self)
    }

    /// How far the generator, or its [key](Self::key), has come, and what needs attention.
    pub fn status(&self) -> Result<(GeneratorReport, Vec<String>)> {
        let (store, setup) = (Arc::clone(&self.store), &self.generator.setup);
        let status = match &self.options.key {
            Some(key) => setup.status_of_key(store, key)?,
            None => setup.status(store, &Survey::default())?,
        };
        Ok(GeneratorReport::new(&self.generator, status))
    }

    /// Closes a serial's periods that end before the day `before`, such as `2026-01-01` in its zone,
    /// and deletes their records. Nothing is ever issued from them again.
    pub fn prune(&self, before: &str) -> Result<Pruned> {
        self.serial_admin()?.prune(before)
    }

    /// What [`prune`](Self::prune) would do. It writes nothing.
    pub fn rehearse_prune(&self, before: &str) -> Result<Pruned> {
        self.serial_admin()?.rehearse_prune(before)
    }

    fn serial_admin(&self) -> Result<SerialAdmin> {
        let (name, kind) = (self.generator.name(), self.generator.kind());
        let admin = (self.generator.setup).serial_admin(Arc::clone(&self.store), &self.options);
        admin.unwrap_or_else(|| {
            Err(Error::invalid(format!(
                "{name} is of the kind {kind}, which has no periods to prune; name a serial"
            )))
        })
    }

    /// Keeps new IDs above `latest`, and ends the generator's pause. It waits some seconds for the
    /// running processes, and is [complete](Raised::complete) only when all have answered.
    pub fn raise(&self, latest: impl Display) -> Result<Raised> {
        self.raise_above(Given::Latest(&mut iter::once(latest.to_string())))
    }

    /// As [`raise`](Self::raise), for every ID that exists, in any order. Nothing is raised if one
    /// of them cannot be read.
    pub fn raise_all(&self, mut ids: impl IdList) -> Result<Raised> {
        self.raise_above(Given::All(&mut ids))
    }

    /// As [`raise_all`](Self::raise_all), under `per_key`, for pairs of a key and an ID.
    pub fn raise_keys(
        &self,
        pairs: impl IntoIterator<Item = (impl Into<String>, impl Display)>,
    ) -> Result<Raised> {
        self.raise_all(KeyedIds {
            pairs: pairs.into_iter(),
            key: None,
        })
    }

    fn raise_above(&self, given: Given<'_>) -> Result<Raised> {
        (self.generator.format()).check_options(&[], self.options.encoding)?;
        (self.generator.setup).raise(Arc::clone(&self.store), &self.options, given)
    }

    /// Clears `what`, and says whether there was anything to clear.
    pub fn forget(&self, what: Forget) -> Result<bool> {
        let generator = match what {
            Forget::Node(node) => self.generator.on_node(nivid_core::Node::Pinned(node))?,
            _ => self.generator.clone(),
        };
        (generator.setup).forget(Arc::clone(&self.store), &self.options, what)
    }
}

impl fmt::Debug for GeneratorAdmin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("GeneratorAdmin")
            .field(&self.generator.name())
            .finish()
    }
}
