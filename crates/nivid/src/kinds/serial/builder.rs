//! The settings of a serial.

use std::sync::Arc;
use std::time::Duration;

use futures_lite::future::block_on;

use super::{Serial, SerialAdmin, Template};
use crate::kinds::blocks::{Common, Count, Terms};
use crate::reserve::{Driver, Handle, keys};
use crate::{Error, ErrorKind, Result, Store};

/// Settings for a [`Serial`], made by [`Serial::builder`]. They are checked on opening.
#[derive(Clone, Debug)]
#[must_use]
pub struct SerialBuilder {
    common: Common,
    template: Template,
}

pub(crate) struct Plan {
    pub(super) terms: Terms,
    pub(super) template: Template,
}

impl Plan {
    /// A position is the number itself, or for `{random}` the count that is shuffled into it.
    pub(super) fn count_of(&self, period: &str) -> Count {
        let name = self.terms.name();
        let positions = u64::from(!self.template.is_random())..10u64.pow(self.template.digits());
        let (when, wait) = match self.template.zone() {
            Some(_) => (
                format!(" for the period {period}"),
                "wait for the next period, or ",
            ),
            None => Default::default(),
        };
        let exhausted = format!(
            "all {} numbers of {name}{when} are used or reserved; {wait}move to a template with \
             more digits",
            positions.end - positions.start
        );
        Count {
            key: keys::count(name, Some(period)),
            positions,
            exhausted: Error::new(ErrorKind::Exhausted, exhausted),
        }
    }
}

impl SerialBuilder {
    pub(super) fn new(name: String, template: Template) -> Self {
        Self {
            common: Common::new(name),
            template,
        }
    }

    /// How long a call waits for the store. The default is 10 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.common.timeout = timeout;
        self
    }

    /// Refuses any store that does not have this ID, an emptied one included.
    pub fn store_id(mut self, store_id: &str) -> Self {
        self.common.store_id = Some(store_id.to_owned());
        self
    }

    /// Accepts a store that is known to lose acknowledged writes. After such a loss, serials repeat.
    pub fn allow_volatile_store(mut self, allow: bool) -> Self {
        self.common.allow_volatile_store = allow;
        self
    }

    fn plan(&self) -> Result<Plan> {
        let template = self.template.clone();
        let mut definition = vec![
            ("kind", "serial".to_owned()),
            ("template", template.text().to_owned()),
        ];
        definition.extend(template.zone().map(|zone| ("zone", zone.to_owned())));
        Ok(Plan {
            terms: self.common.check(definition)?,
            template,
        })
    }

    /// Checks all that needs no store.
    pub fn validate(&self) -> Result<()> {
        self.plan().map(drop)
    }

    /// Checks the store and reserves the first block, waiting up to `timeout`. It succeeds even if
    /// the present period is used up, since the next one is not.
    pub fn open(self, store: impl Store) -> Result<Serial> {
        block_on(self.open_async(store))
    }

    /// [`open`](Self::open), on any executor.
    pub async fn open_async(self, store: impl Store) -> Result<Serial> {
        self.open_on(Arc::new(store), None).await
    }

    pub(crate) async fn open_on(
        self,
        store: Arc<dyn Store>,
        driver: Option<Driver>,
    ) -> Result<Serial> {
        Handle::open(self.plan()?, store, driver)
            .await
            .map(Serial::new)
    }

    /// Inspects and raises this serial's records, without reserving from them.
    pub fn admin(self, store: impl Store) -> Result<SerialAdmin> {
        Ok(SerialAdmin::new(self.plan()?, Arc::new(store)))
    }
}
