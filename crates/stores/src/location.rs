//! From a store's text to the store: a directory, or a server's URL.
//!
//! The text may hold a password, so no error here quotes it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt};

use nivid_core::{Error, FileStore, Result, Store};

use crate::address::holds_password;
use crate::schemes;

/// Which store to use, for a program that reads its settings before it knows that it needs one.
/// It prints without secrets, and its clones share their connections.
#[derive(Clone)]
pub struct Location(Place);

#[derive(Clone)]
enum Place {
    Directory {
        given: PathBuf,
        /// The program may change its working directory before it opens the store.
        absolute: PathBuf,
    },
    Server(Arc<dyn Store>),
}

impl Location {
    /// Reads what [`open`](crate::open) takes, without creating anything or connecting. A relative
    /// directory starts from `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        let text = text.trim();
        if is_server_url(text) {
            return schemes::open(text).map(|store| Self(Place::Server(store)));
        }
        let (place, namespace) = match text.split_once("?namespace=") {
            Some((place, namespace)) => (place, Some(namespace)),
            None => (text, None),
        };
        let mut directory = resolve(directory_in(place)?, base)?;
        if let Some(namespace) = namespace {
            directory.push(namespace_directory(namespace)?);
        }
        // The text was checked as it was typed. `file:` or `base` may give it an odd start.
        if FileStore::check_path(&directory).is_err() {
            directory = Path::new(".").join(directory);
        }
        Ok(directory.into())
    }

    /// The directory of a file store.
    pub fn directory(&self) -> Option<&Path> {
        match &self.0 {
            Place::Directory { given, .. } => Some(given),
            Place::Server(_) => None,
        }
    }

    /// The store. Opening it creates nothing.
    pub fn open(&self) -> Result<Arc<dyn Store>> {
        match &self.0 {
            Place::Directory { absolute, .. } => Ok(Arc::new(FileStore::open(absolute)?)),
            Place::Server(store) => Ok(Arc::clone(store)),
        }
    }
}

/// The file store in that directory.
impl From<PathBuf> for Location {
    fn from(given: PathBuf) -> Self {
        // Opening it then reports the failure.
        let absolute = std::path::absolute(&given).unwrap_or_else(|_| given.clone());
        Self(Place::Directory { given, absolute })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Directory { given, .. } => write!(f, "file:{}", given.display()),
            Place::Server(store) => f.write_str(&store.location()),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn is_server_url(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'+';
    text.split_once("://")
        .is_some_and(|(scheme, _)| scheme != "file" && scheme.bytes().all(is_plain))
}

/// Without `file:`, refuses what was not meant as a directory: it would be shared with no one.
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
    } else {
        if !text.is_empty() {
            FileStore::check_path(text)?;
        }
        if text.contains('?') || holds_password(text) {
            return Err(Error::invalid(
                "the store has a password, or a parameter other than namespace, so it is not taken \
                 for a directory; start a URL with its kind, such as postgres://, or write file:DIR",
            ));
        }
        text
    };
    if directory.is_empty() {
        return Err(Error::invalid(
            "the store is empty; give a directory, file:DIR or a server's URL",
        ));
    }
    Ok(directory)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_not_meant_as_a_directory_is_one_only_when_marked() {
        for text in [
            "$DATABASE_URL",
            "${DATABASE_URL}",
            "%DATABASE_URL%",
            "{{ url }}",
            "<url>",
            "db.example.com",
            "db.example.com/app?namespace=eu",
            "10.0.0.7",
            "localhost",
            "db:5432",
            "postgres//db/app",
            "postgres:/db/app",
            "host=db dbname=app",
        ] {
            for base in ["", "/etc/nivid", "conf.d.old"].map(Path::new) {
                let error = Location::parse(text, base).unwrap_err();
                assert!(
                    error.message().contains("not a directory"),
                    "{text}: {error}"
                );
                for mark in ["./", "file:"] {
                    let location = Location::parse(&format!("{mark}{text}"), base).unwrap();
                    assert!(location.open().is_ok(), "{location}");
                }
            }
        }
    }

    #[test]
    fn a_misspelt_namespace_is_no_part_of_a_directorys_name() {
        let parse = |text| Location::parse(text, Path::new("etc"));
        assert!(parse("var/ids?namespce=eu").is_err());
        let location = parse("var/ids?namespace=eu").unwrap();
        assert_eq!(
            location.directory(),
            Some(Path::new("etc/var/ids/namespace-eu"))
        );
    }
}
