//! The store that the settings name, or the default one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt};

use nivid_core::{Error, Result, Store};
use nivid_stores::raw::Location;

use super::variables::variable;

const HOW_TO_NAME: &str = "name a store with --store, NIVID_STORE, or `store` in nivid.toml";

/// Which store to use.
#[derive(Clone)]
pub struct StoreAddress {
    location: Location,
    is_default: bool,
}

impl StoreAddress {
    /// Reads a directory, `file:DIR` or a server's URL. A relative directory starts from `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        Ok(Self {
            location: Location::parse(text, base)?,
            is_default: false,
        })
    }

    /// The default store: `nivid` in the user's state directory.
    pub(crate) fn of_user() -> Result<Self> {
        if variable("KUBERNETES_SERVICE_HOST").is_some() {
            return Err(Error::invalid(format!(
                "under Kubernetes every pod would have its own default store, so pods could issue \
                 the same IDs; {HOW_TO_NAME}"
            )));
        }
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
            is_default: true,
        })
    }

    /// Refuses the default store below a directory with a settings file, which probably names another.
    pub(crate) fn unless_settings_above(self, file_name: &str) -> Result<Self> {
        let here = env::current_dir().unwrap_or_default();
        let mut above = here.ancestors().skip(1).map(|it| it.join(file_name));
        above.find(|file| file.is_file()).map_or(Ok(self), |file| {
            Err(Error::invalid(format!(
                "there is no {file_name} here, but there is {0}, and the default store could repeat \
                 its IDs; add --config {0}, or for unrelated IDs {HOW_TO_NAME}",
                file.display()
            )))
        })
    }

    /// Opens the store. That creates nothing, and does not wait for a server.
    pub fn open(&self) -> Result<Arc<dyn Store>> {
        self.location.open()
    }

    /// Tells the first user of the default store what it is good for.
    pub(crate) fn announce_if_default(&self) {
        if let Some(directory) = self.location.directory().filter(|_| self.is_default)
            && !directory.exists()
        {
            tracing::warn!(
                "the default store, {}, is new. It makes IDs unique on this host only, and for \
                 this user; to share one, {HOW_TO_NAME}",
                directory.display()
            );
        }
    }

    /// Warns a program whose IDs may meet those of other hosts that this is the default store.
    pub fn warn_if_default(&self) {
        if self.is_default {
            tracing::warn!(
                "using the default store, {self}. It makes IDs unique on this host only, and for \
                 this user; to share one, {HOW_TO_NAME}"
            );
        }
    }
}

/// Without secrets.
impl fmt::Display for StoreAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.fmt(f)
    }
}
