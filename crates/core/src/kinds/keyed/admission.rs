//! The limit on new keys. One record for each period counts the keys that have a count in it.
//!
//! It is read beside a key's own record, and written after the key's first block, so no caller
//! waits for it. It has no part in keeping numbers unique.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

use super::tenant_key::TenantKey;
use crate::reserve::{RecordStore, keys, trust};
use crate::sync::{AtomicU64, Mutex, Ordering, lock};
use crate::{Error, ErrorKind, Result};

/// This is a stored format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct KeyTally {
    pub(super) keys: u64,
}

pub(crate) struct Admission {
    name: String,
    period: String,
    max_keys: u64,
    own: Mutex<OwnKeys>,
    /// Held while the record is written.
    writing: async_lock::Mutex<()>,
    /// How many records this process has created, and how many of them the root is newer than.
    created: AtomicU64,
    outdated: async_lock::Mutex<u64>,
    has_warned: AtomicBool,
}

/// The keys that this process has added. Each figure includes the next.
#[derive(Default)]
struct OwnKeys {
    admitted: u64,
    created: u64,
    written: u64,
}

/// The record's figure, and how many of this process's keys it has at least.
#[derive(Clone, Copy)]
pub(crate) struct SeenTally {
    keys: u64,
    own_written: u64,
}

/// The right to create one key's record. Dropping it unused frees the place.
pub(crate) struct Place {
    admission: Arc<Admission>,
    is_used: bool,
}

impl Admission {
    pub(super) fn new(name: &str, period: &str, max_keys: u64) -> Self {
        Self {
            name: name.to_owned(),
            period: period.to_owned(),
            max_keys,
            own: Mutex::default(),
            writing: async_lock::Mutex::default(),
            created: AtomicU64::new(0),
            outdated: async_lock::Mutex::default(),
            has_warned: AtomicBool::new(false),
        }
    }

    fn record(&self) -> String {
        keys::key_tally(&self.name, &self.period)
    }

    pub(crate) async fn read(&self, records: &RecordStore) -> Result<SeenTally> {
        let own_written = lock(&self.own).written;
        let stored = records.read::<KeyTally>(&self.record()).await?;
        let keys = stored.map_or(0, |stored| stored.record.keys);
        Ok(SeenTally { keys, own_written })
    }

    pub(crate) async fn admit(
        self: &Arc<Self>,
        records: &RecordStore,
        seen: SeenTally,
        tenant: &TenantKey,
    ) -> Result<Place> {
        if let Some(place) = self.place_beside(seen) {
            return Ok(place);
        }
        // A read that crossed a write of this process has counted some keys twice.
        let _writing = self.writing.lock().await;
        let seen = self.read(records).await?;
        self.place_beside(seen).ok_or_else(|| self.full(tenant))
    }

    fn place_beside(self: &Arc<Self>, seen: SeenTally) -> Option<Place> {
        let mut own = lock(&self.own);
        let taken = seen.keys.saturating_add(own.admitted - seen.own_written);
        (taken < self.max_keys).then(|| {
            own.admitted += 1;
            Place {
                admission: Arc::clone(self),
                is_used: false,
            }
        })
    }

    fn full(&self, tenant: &TenantKey) -> Error {
        let (name, most) = (&self.name, self.max_keys);
        let when = match self.period.as_str() {
            TenantKey::NO_PERIOD => String::new(),
            period => format!(" in the period {period}"),
        };
        let message = format!(
            "{name} has no room for the new key {tenant}, since it has reached max_keys = \
             {most}{when}; check that callers send the right keys, and then raise max_keys"
        );
        if !self.has_warned.swap(true, Ordering::Relaxed) {
            tracing::warn!(generator = name, "{message}");
        }
        Error::new(ErrorKind::TooManyKeys, message)
    }

    /// Adds the keys that this process has created to the record, unless another task is at it.
    pub(super) async fn write(&self, records: &RecordStore) -> Result<()> {
        loop {
            let unwritten = {
                let own = lock(&self.own);
                own.created - own.written
            };
            let Some(_writing) = self.writing.try_lock().filter(|_| unwritten > 0) else {
                return Ok(());
            };
            let add = |tally: &mut KeyTally| {
                tally.keys = tally.keys.saturating_add(unwritten);
                Ok(())
            };
            records.edit(&self.record(), add).await?;
            lock(&self.own).written += unwritten;
        }
    }

    /// [`trust::outdate_copies`], with one write for all who wait at a time.
    async fn outdate_copies(&self, records: &RecordStore) -> Result<()> {
        let own = self.created.fetch_add(1, Ordering::Relaxed) + 1;
        let mut outdated = self.outdated.lock().await;
        if *outdated < own {
            let created = self.created.load(Ordering::Relaxed);
            trust::outdate_copies(records).await?;
            *outdated = created;
        }
        Ok(())
    }
}

impl Place {
    /// Call this once the record exists, and before its first block is used.
    pub(crate) async fn fill(&mut self, records: &RecordStore) -> Result<()> {
        if !std::mem::replace(&mut self.is_used, true) {
            lock(&self.admission.own).created += 1;
        }
        self.admission.outdate_copies(records).await
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        lock(&self.admission.own).admitted -= u64::from(!self.is_used);
    }
}
