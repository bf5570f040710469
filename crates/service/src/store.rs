//! The store that the settings name, or the default one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt};

use nivid::{Error, Result, Store};
use nivid_stores::Location;

use crate::settings::variable;

const HOW_TO_NAME: &str = "name a store with --store, NIVID_STORE, or `store` in nivid.toml";

/// Which store to use.
#[derive(Clone)]
pub struct StoreAddress {
    location: Location,
    /// As it was given, secrets included; `None` for the default store.
    text: Option<String>,
}

impl StoreAddress {
    /// Reads a directory, `file:DIR` or a server's URL. A relative directory starts from `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        Ok(Self {
            location: Location::parse(text, base)?,
            text: Some(text.to_owned()),
        })
    }

    /// The default store: `nivid` in the user's state directory.
    pub(crate) fn of_user() -> Result<Self> {
        let absolute =
            |name| Some(PathBuf::from(variable(name)?)).filter(|path| path.is_absolute());
        let state = absolute("XDG_STATE_HOME")
            .or_else(|| absolute("LOCALAPPDATA").filter(|_| cfg!(windows)))
            .or_else(|| Some(env::home_dir()?.join(".local/state")))
            .ok_or_else(|| {
                Error::invalid(format!(
                    "there is no home directory for the default store; {HOW_TO_NAME}"
                ))
            })?;
        Ok(Self {
            location: state.join("nivid").into(),
            text: None,
        })
    }

    /// Whether `other` was written the same way, with the same password and parameters.
    pub fn is_spelt_as(&self, other: &Self) -> bool {
        self.text == other.text
    }

    /// Opens the store, and creates it if it is new.
    pub fn open(&self) -> Result<Arc<dyn Store>> {
        let Some(directory) = self.location.directory().filter(|_| self.text.is_none()) else {
            return self.location.open();
        };
        let is_new = !directory.exists();
        let store = self.location.open()?;
        let directory = directory.display();
        if variable("KUBERNETES_SERVICE_HOST").is_some() {
            tracing::warn!(
                "under Kubernetes every pod has its own default store ({directory}), \
                 so pods can issue the same IDs; {HOW_TO_NAME}"
            );
        } else if is_new {
            tracing::warn!(
                "created the default store, {directory}. It makes IDs unique on this host only, \
                 and for this user; to share one, {HOW_TO_NAME}"
            );
        }
        Ok(store)
    }

    /// Opens the store for a server, whose clients may well be on other hosts.
    pub fn open_for_server(&self) -> Result<Arc<dyn Store>> {
        if self.text.is_none() {
            if variable("KUBERNETES_SERVICE_HOST").is_some() {
                return Err(Error::invalid(format!(
                    "under Kubernetes every pod would have its own default store, so pods could \
                     issue the same IDs; {HOW_TO_NAME}"
                )));
            }
            tracing::warn!(
                "using the default store, {self}. It makes IDs unique on this host only, and for \
                 this user; to share one, {HOW_TO_NAME}"
            );
        }
        self.location.open()
    }

    /// Opens the store, unless that would create its directory.
    pub fn open_existing(&self) -> Result<Option<Arc<dyn Store>>> {
        match self.location.directory().map(Path::try_exists) {
            Some(Ok(false)) => Ok(None),
            _ => self.open().map(Some),
        }
    }
}

/// Without secrets.
impl fmt::Display for StoreAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.fmt(f)
    }
}
