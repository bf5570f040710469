//! A generator with a count for each key, as a [`Generator`](crate::Generator) takes from it.

use std::sync::Arc;

use super::issuer::KeyedIssuer;
use super::renewer;
use super::series::Series;
use super::tenant_key::TenantKey;
use crate::generator::source::{Slots, Source, SourceFuture};
use crate::reserve::{Driver, Handle};
use crate::{Error, Health, Result, Store};

pub(crate) struct PerKey<S: Series>(pub(crate) Arc<Handle<KeyedIssuer<S>>>);

impl<S: Series> Clone for PerKey<S> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<S: Series> PerKey<S> {
    pub(crate) async fn open(
        plan: S::Plan,
        store: Arc<dyn Store>,
        driver: Option<Driver>,
    ) -> Result<Self> {
        let opening = Handle::open(plan, store, driver, renewer::start::<S>);
        opening.await.map(Self)
    }

    /// The refusal of a call without a key.
    pub(crate) fn keyless(&self) -> Error {
        let name = S::settings(&self.0.plan).0.name();
        Error::invalid(format!(
            "{name} has a count for each key, so each call needs a key, such as a tenant's ID; give one"
        ))
    }
}

impl<S: Series> Source for PerKey<S> {
    fn fill_async<'a>(&'a self, key: Option<&'a str>, slots: Slots<'a>) -> SourceFuture<'a> {
        Box::pin(async move {
            let key = key.ok_or_else(|| self.keyless())?;
            self.0.issuer().fill_async(key, S::ids(slots)?).await
        })
    }

    fn fill(&self, key: Option<&str>, slots: Slots<'_>) -> Result<()> {
        let key = key.ok_or_else(|| self.keyless())?;
        self.0.issuer().fill(key, S::ids(slots)?)
    }

    fn try_fill_one(&self, key: Option<&str>, slot: Slots<'_>) -> Result<()> {
        let key = key.ok_or_else(|| self.keyless())?;
        self.0.issuer().try_fill_one(key, S::ids(slot)?)
    }

    fn check_key(&self, key: &str) -> Result<()> {
        match TenantKey::is_plain(key) {
            true => Ok(()),
            false => S::check_key(&self.0.plan, key),
        }
    }

    fn needs_key(&self) -> bool {
        true
    }

    fn remaining_ids(&self, key: Option<&str>) -> Option<u64> {
        self.0.issuer().remaining_ids(key?)
    }

    fn health(&self) -> Option<Health> {
        Some(self.0.issuer().health())
    }

    fn close(&self) -> SourceFuture<'_> {
        Box::pin(self.0.close())
    }
}
