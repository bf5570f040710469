//! The one count of a counter or serial, or its counts for each key.

use std::sync::Arc;

use super::series::Series;
use super::source::PerKey;
use crate::reserve::{Handle, Issuer};
use crate::{Health, Result};

pub(crate) enum Counts<I: Issuer, S: Series> {
    One(Arc<Handle<I>>),
    PerKey(PerKey<S>),
}

impl<I: Issuer, S: Series> Clone for Counts<I, S> {
    fn clone(&self) -> Self {
        match self {
            Self::One(handle) => Self::One(Arc::clone(handle)),
            Self::PerKey(keys) => Self::PerKey(keys.clone()),
        }
    }
}

impl<I: Issuer<Plan = S::Plan>, S: Series> Counts<I, S> {
    pub(crate) fn keys(&self) -> Option<&PerKey<S>> {
        match self {
            Self::One(_) => None,
            Self::PerKey(keys) => Some(keys),
        }
    }

    pub(crate) fn plan(&self) -> &S::Plan {
        match self {
            Self::One(handle) => &handle.plan,
            Self::PerKey(keys) => &keys.0.plan,
        }
    }

    /// What answers a call without a key.
    #[inline]
    pub(crate) fn issuer(&self) -> Result<&I> {
        match self {
            Self::One(handle) => Ok(handle.issuer()),
            Self::PerKey(keys) => Err(keys.keyless()),
        }
    }

    pub(crate) fn health(&self, of_one: impl FnOnce(&I) -> Health) -> Health {
        match self {
            Self::One(handle) => of_one(handle.issuer()),
            Self::PerKey(keys) => keys.0.issuer().health(),
        }
    }

    pub(crate) async fn close(&self) -> Result<()> {
        match self {
            Self::One(handle) => handle.close().await,
            Self::PerKey(keys) => keys.0.close().await,
        }
    }
}
