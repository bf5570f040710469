//! How a store comes to be. An emptied store looks like a new one, so one is made only on purpose.

pub(crate) mod upgrade;

use crate::reserve::{AnyRecord, RecordStore, Root, keys, trust};
use crate::store::FirstUse;
use crate::{Error, ErrorKind, Result};

/// Creates the store, or leaves an existing one as it is.
pub(crate) async fn init(records: &RecordStore) -> Result<Root> {
    let root = match trust::check_root_as_operator(records).await {
        Err(error) if error.kind() == ErrorKind::NotInitialised => create(records, false).await?,
        root => root?,
    };
    upgrade::finish(records, root).await?;
    let confirm = |root: &mut Root| {
        root.provisional = false;
        Ok(())
    };
    trust::amend_root(records, confirm).await
}

/// The root of a store that a generator may use. `has_clock` is for one whose IDs rise with the
/// time, so that on one host a new store is as good as the old.
pub(crate) async fn admit(records: &RecordStore, has_clock: bool) -> Result<Root> {
    let root = match trust::check_root(records).await {
        Err(error) => start_unasked(records, error, has_clock).await?,
        Ok(root) => root,
    };
    if !has_clock {
        check_initialised(records, Some(&root))?;
    }
    upgrade::finish(records, root).await
}

/// Creates the store if `error` says that there is none, and this kind of store may be created by
/// its first use. Otherwise it returns `error`.
pub(crate) async fn start_unasked(
    records: &RecordStore,
    error: Error,
    has_clock: bool,
) -> Result<Root> {
    match (error.kind(), records.store().first_use()) {
        (ErrorKind::NotInitialised, FirstUse::Anything) => create(records, false).await,
        (ErrorKind::NotInitialised, FirstUse::Snowflake) if has_clock => {
            create(records, true).await
        }
        _ => Err(error),
    }
}

pub(crate) fn check_initialised(records: &RecordStore, root: Option<&Root>) -> Result<()> {
    match root {
        Some(root) if !root.provisional => Ok(()),
        None if records.store().first_use() == FirstUse::Anything => Ok(()),
        _ => Err(trust::not_initialised(records)),
    }
}

async fn create(records: &RecordStore, provisional: bool) -> Result<Root> {
    // A store without pages may have more records in all than it can list, but has few definitions.
    let has_records =
        !records.list(keys::DEFINITIONS).await?.is_empty() || records.has_any("").await?;
    // The root is read again, since a racer may have created and used the store meanwhile.
    if has_records && records.read::<Root>(keys::ROOT).await?.is_none() {
        let remedy = match records.read::<AnyRecord>(keys::COPY).await?.is_some() {
            true => {
                "if it is the target of `nivid copy`, run that again; otherwise run `nivid recover`"
            }
            false => "run `nivid recover`",
        };
        let location = records.location();
        let message = format!("the store {location} has records, but has lost its root; {remedy}");
        return Err(Error::new(ErrorKind::NotInitialised, message));
    }
    let root = Root {
        provisional,
        ..trust::new_root(records)?
    };
    trust::create(records, root, None).await
}
