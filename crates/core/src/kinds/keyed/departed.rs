//! How far the keys had come that this process has closed most recently. After a loss it reports
//! these too, and a record that is below one of them shows a loss.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::tenant_key::TenantKey;

const MOST_REMEMBERED: usize = 50_000;

/// How far a key has come in this process.
#[derive(Clone)]
pub(super) struct Progress {
    /// One past the last position that it has issued.
    pub(super) reached: u64,
    /// The last stamp under which the store was known to have that.
    pub(super) stamp: Arc<str>,
}

#[derive(Default)]
pub(super) struct Departed {
    keys: BTreeMap<TenantKey, (Progress, u64)>,
    by_age: BTreeMap<u64, TenantKey>,
    last_number: u64,
}

impl Departed {
    /// `tenant` was open until now, so it is not here yet.
    pub(super) fn add(&mut self, tenant: TenantKey, progress: Progress) {
        if progress.reached == 0 {
            return;
        }
        self.last_number += 1;
        self.by_age.insert(self.last_number, tenant.clone());
        self.keys.insert(tenant, (progress, self.last_number));
        if self.keys.len() > MOST_REMEMBERED
            && let Some((_, oldest)) = self.by_age.pop_first()
        {
            self.keys.remove(&oldest);
        }
    }

    pub(super) fn take(&mut self, tenant: &TenantKey) -> Option<Progress> {
        let (progress, number) = self.keys.remove(tenant)?;
        self.by_age.remove(&number);
        Some(progress)
    }

    pub(super) fn get_mut(&mut self, tenant: &TenantKey) -> Option<&mut Progress> {
        self.keys.get_mut(tenant).map(|(progress, _)| progress)
    }

    /// The keys that have not been reported under `stamp`.
    pub(super) fn unreported(&self, stamp: &str) -> impl Iterator<Item = &TenantKey> {
        let keys = self.keys.iter();
        keys.filter(move |(_, (progress, _))| *progress.stamp != *stamp)
            .map(|(tenant, _)| tenant)
    }
}
