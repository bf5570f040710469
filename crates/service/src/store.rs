//! From a store's text to the store.
//!
//! The text may hold a password, so no error quotes more of it than its scheme.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt};

use nivid::{Error, FileStore, Result, Store};

use crate::settings::variable;

const HOW_TO_NAME: &str = "name a store with --store, NIVID_STORE, or `store` in nivid.toml";

/// Which store to use.
#[derive(Clone)]
pub struct StoreAddress {
    directory: PathBuf,
    is_default: bool,
}

impl StoreAddress {
    /// Reads a directory or `file:DIR`. A relative directory starts from `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        let text = text.trim();
        let (place, namespace) = match text.split_once("?namespace=") {
            Some((place, namespace)) => (place, Some(namespace)),
            None => (text, None),
        };
        let mut directory = resolve(directory_in(place)?, base)?;
        if let Some(namespace) = namespace {
            directory.push(namespace_directory(namespace)?);
        }
        Ok(Self {
            directory,
            is_default: false,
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
            directory: state.join("nivid"),
            is_default: true,
        })
    }

    /// Opens the store, and creates it if it is new.
    pub fn open(&self) -> Result<Arc<dyn Store>> {
        let is_new_default = self.is_default && !self.directory.exists();
        let store = FileStore::open(&self.directory)?;
        let directory = self.directory.display();
        if self.is_default && variable("KUBERNETES_SERVICE_HOST").is_some() {
            tracing::warn!(
                "under Kubernetes every pod has its own default store ({directory}), \
                 so pods can issue the same IDs; {HOW_TO_NAME}"
            );
        } else if is_new_default {
            tracing::warn!(
                "created the default store, {directory}. It makes IDs unique on this host only, \
                 and for this user; to share one, {HOW_TO_NAME}"
            );
        }
        Ok(Arc::new(store))
    }

    /// Opens the store, unless that would create it.
    pub fn open_existing(&self) -> Result<Option<Arc<dyn Store>>> {
        match self.directory.try_exists() {
            Ok(false) => Ok(None),
            _ => self.open().map(Some),
        }
    }
}

/// Without secrets.
impl fmt::Display for StoreAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "file:{}", self.directory.display())
    }
}

/// Refuses what looks like a database's address: as a directory it would be shared with no one.
fn directory_in(text: &str) -> Result<&str> {
    let directory = if let Some(rest) = text.strip_prefix("file://") {
        if !rest.starts_with('/') {
            return Err(Error::invalid(
                "file:// must be followed by an absolute path; write file:DIR or file:///DIR",
            ));
        }
        rest
    } else if let Some(rest) = text.strip_prefix("file:") {
        rest
    } else if let Some((scheme, _)) = text.split_once("://")
        && scheme
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'+')
    {
        return Err(Error::invalid(format!(
            "{scheme}:// is not a known kind of store; give a directory or file:DIR"
        )));
    } else if looks_like_an_address(text) {
        return Err(Error::invalid(
            "this looks like a server's address, not a directory; \
             if it is a directory, write file:DIR",
        ));
    } else {
        text
    };
    if directory.is_empty() {
        return Err(Error::invalid(
            "the store is empty; give a directory or file:DIR",
        ));
    }
    Ok(directory)
}

fn looks_like_an_address(text: &str) -> bool {
    let first = text.split(['/', '\\']).next().unwrap_or(text);
    let is_drive = cfg!(windows) && first.len() == 2;
    (first.contains([':', '=', '@']) && !is_drive) || text.contains("://") || text.contains('?')
}

/// No shell expands the `~` in a settings file, or in `--store=~/ids`.
fn resolve(directory: &str, base: &Path) -> Result<PathBuf> {
    match Path::new(directory).strip_prefix("~") {
        Ok(rest) => env::home_dir().map(|home| home.join(rest)).ok_or_else(|| {
            Error::invalid("there is no home directory for `~`; give the whole path")
        }),
        Err(_) => Ok(base.join(directory)),
    }
}

fn namespace_directory(namespace: &str) -> Result<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    if (1..=64).contains(&namespace.len()) && namespace.bytes().all(is_plain) {
        Ok(format!("namespace-{namespace}"))
    } else {
        Err(Error::invalid(
            "a namespace is 1 to 64 letters, digits, `-` and `_`",
        ))
    }
}
