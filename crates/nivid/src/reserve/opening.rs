//! The checks that a generator makes once, before its first claim.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Definition, Ledger, Root, keys};
use crate::quote::quoted;
use crate::store::Durability;
use crate::sync::lock;
use crate::time::format_duration;
use crate::{Error, ErrorKind, Result};

const MAX_NAME_BYTES: usize = 64;
const LONGEST_SPAN: Duration = Duration::from_hours(24 * 366);

/// Refuses a name that could not be part of a key. `what` says whose name it is.
pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte);
    if (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(allowed) {
        return Ok(());
    }
    let shown = quoted(name);
    Err(Error::invalid(format!(
        "{shown} cannot name a {what}; use 1 to {MAX_NAME_BYTES} ASCII letters, digits and _-.:"
    )))
}

/// Refuses a span below `shortest`, or one so long that it can only be a mistake.
pub(crate) fn check_span(setting: &str, span: Duration, shortest: Duration) -> Result<Duration> {
    if (shortest..=LONGEST_SPAN).contains(&span) {
        return Ok(span);
    }
    Err(Error::invalid(format!(
        "{setting} = {} is out of range; use {} to {}",
        format_duration(span),
        format_duration(shortest),
        format_duration(LONGEST_SPAN)
    )))
}

/// What must agree between a generator and its store.
#[derive(Clone)]
pub(crate) struct Identity {
    pub(crate) name: String,
    pub(crate) settings: BTreeMap<String, String>,
    pub(crate) store_id: Option<String>,
}

pub(crate) struct Opened {
    pub(crate) store_id: String,
    pub(crate) durability: Durability,
}

impl Identity {
    /// Checks the store's ID and the definition, and writes each if this is its first use.
    pub(crate) async fn open(&self, ledger: &Ledger) -> Result<Opened> {
        let store_id = self.open_root(ledger).await?;
        let define = |seen: Option<&Definition>| match seen {
            Some(stored) if !stored.settings.is_empty() => self.compare(stored).map(|()| None),
            _ => Ok(Some(
                self.definition(seen.and_then(|stored| stored.key.clone())),
            )),
        };
        ledger.update(&keys::definition(&self.name), define).await?;
        let durability = ledger.durability().await?;
        if let Durability::Unknown(why) = &durability {
            tracing::warn!(
                "cannot tell whether {} keeps what it acknowledges: {why}",
                ledger.location()
            );
        }
        Ok(Opened {
            store_id,
            durability,
        })
    }

    pub(crate) fn definition(&self, key: Option<String>) -> Definition {
        Definition {
            settings: self.settings.clone(),
            key,
        }
    }

    async fn open_root(&self, ledger: &Ledger) -> Result<String> {
        let location = ledger.location();
        let store_ids = ledger.driver().store_ids();
        let known = lock(store_ids).get(&location).cloned();
        let create = |seen: Option<&Root>| {
            let found = seen.map(|root| root.store_id.as_str());
            self.check_store_id(&location, found)?;
            if known.is_some() && known.as_deref() != found {
                return Err(Error::new(
                    ErrorKind::StoreWentBack,
                    format!(
                        "the store {location} was emptied or replaced while this process used it; \
                         stop every process, and run `nivid raise` with the largest ID issued"
                    ),
                ));
            }
            if found.is_some() {
                return Ok(None);
            }
            let store_id = format!("{:032x}", ledger.driver().host().random()?);
            Ok(Some(Root { store_id }))
        };
        let root = ledger.update(keys::ROOT, create).await?;
        let store_id = root.ok_or_else(|| ledger.contested(keys::ROOT))?.store_id;
        lock(store_ids).insert(location, store_id.clone());
        Ok(store_id)
    }

    /// Refuses a store that `store_id` does not name. It writes nothing.
    pub(crate) async fn check_store(&self, ledger: &Ledger) -> Result<()> {
        let root = ledger.read::<Root>(keys::ROOT).await?;
        let found = root.as_ref().map(|stored| stored.record.store_id.as_str());
        self.check_store_id(&ledger.location(), found)
    }

    fn check_store_id(&self, location: &str, found: Option<&str>) -> Result<()> {
        match &self.store_id {
            Some(wanted) if Some(wanted.as_str()) != found => {
                let found = found.map_or("is empty".to_owned(), |id| format!("has the ID {id:?}"));
                Err(Error::new(
                    ErrorKind::WrongStore,
                    format!(
                        "store_id is {wanted:?}, but the store {location} {found}; name the right \
                         store, or restore it and run `nivid raise`"
                    ),
                ))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a definition that has become another since the opening. It writes nothing.
    pub(crate) async fn recheck(&self, ledger: &Ledger) -> Result<()> {
        let key = keys::definition(&self.name);
        let stored = ledger.read::<Definition>(&key).await?;
        stored.map_or(Ok(()), |stored| self.compare(&stored.record))
    }

    pub(crate) fn compare(&self, stored: &Definition) -> Result<()> {
        if stored.settings.is_empty() || stored.settings == self.settings {
            return Ok(());
        }
        let show = |settings: &BTreeMap<String, String>| {
            let pairs = settings
                .iter()
                .map(|(key, value)| format!("{key} = {value:?}"));
            pairs.collect::<Vec<_>>().join(", ")
        };
        let name = &self.name;
        Err(Error::new(
            ErrorKind::DefinitionMismatch,
            format!(
                "the store defines {name} as {{ {} }}, but it is now {{ {} }}; change it back, use \
                 another name, or run `nivid forget {name} --yes`",
                show(&stored.settings),
                show(&self.settings)
            ),
        ))
    }
}
