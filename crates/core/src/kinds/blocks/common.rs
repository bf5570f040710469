//! The settings and the opening checks that counters and serials share.

use std::time::Duration;

use crate::kinds::definition::Identity;
use crate::kinds::keyed::{KeyLimits, KeySettings};
use crate::reserve::{Claimant, RecordStore, check_name, check_span};
use crate::store::Durability;
use crate::{Error, ErrorKind, Result};

/// A block never expires. This is only how long its holder is shown as alive.
const HOLDER_LEASE: Duration = Duration::from_mins(10);

/// The settings as a builder collects them.
#[derive(Clone, Debug)]
pub(crate) struct CommonSettings {
    pub(crate) name: String,
    pub(crate) timeout: Duration,
    pub(crate) store_id: Option<String>,
    pub(crate) allow_volatile_store: bool,
    pub(crate) keys: KeySettings,
}

impl CommonSettings {
    pub(crate) fn new(name: String) -> Self {
        Self {
            name,
            timeout: Duration::from_secs(10),
            store_id: None,
            allow_volatile_store: false,
            keys: KeySettings::default(),
        }
    }

    /// `definition` is what the store compares on opening.
    pub(crate) fn check(&self, mut definition: Vec<(&str, String)>) -> Result<CommonPlan> {
        check_name("generator", &self.name)?;
        if self.keys.per_key {
            definition.push(("per_key", "true".to_owned()));
        }
        let settings = definition
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value));
        Ok(CommonPlan {
            identity: Identity {
                name: self.name.clone(),
                settings: settings.collect(),
                store_id: self.store_id.clone(),
                needs_key: false,
                extra_skew_ms: 0,
            },
            timeout: check_span("timeout", self.timeout, Duration::from_millis(1))?,
            allow_volatile_store: self.allow_volatile_store,
            per_key: self.keys.check()?,
        })
    }
}

/// The settings once they are checked.
#[derive(Clone)]
pub(crate) struct CommonPlan {
    pub(crate) identity: Identity,
    pub(crate) timeout: Duration,
    allow_volatile_store: bool,
    /// `None` for a generator with one count.
    pub(crate) per_key: Option<KeyLimits>,
}

impl CommonPlan {
    pub(crate) fn name(&self) -> &str {
        &self.identity.name
    }

    pub(super) fn claimant(&self) -> Claimant {
        Claimant {
            generator: self.name().to_owned(),
            lease: HOLDER_LEASE,
            backfill: false,
        }
    }

    /// Refuses a store that can lose writes. A Snowflake whose record is lost has the clock to keep
    /// it above its past, but a count has nothing like that.
    pub(super) fn check_durability(
        &self,
        records: &RecordStore,
        durability: &Durability,
    ) -> Result<()> {
        match durability {
            Durability::Volatile(setting) if !self.allow_volatile_store => Err(Error::new(
                ErrorKind::VolatileStore,
                format!(
                    "{} can lose acknowledged writes, and {} would then stop or repeat numbers: \
                     {setting}; change that, or use a store that keeps them. Only if repeats do \
                     no harm, as in a test, set allow_volatile_store = true",
                    records.location(),
                    self.name()
                ),
            )),
            _ => Ok(()),
        }
    }
}
