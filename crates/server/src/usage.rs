//! What each token has been given and refused, for the metrics.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// By the token's name. They last as long as the process, so a reload keeps them, and no request
/// has to count a reference to them.
static COUNTS: Mutex<BTreeMap<String, &'static Counts>> = Mutex::new(BTreeMap::new());

/// Aligned, so that two busy tokens share no cache line.
#[derive(Default)]
#[repr(align(128))]
struct Counts {
    issued: AtomicU64,
    refused: AtomicU64,
}

/// The counts of one token. The default is for a client without one, and counts nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage(Option<&'static Counts>);

impl Usage {
    pub(crate) fn of(name: &str) -> Self {
        let mut all = COUNTS.lock().unwrap_or_else(PoisonError::into_inner);
        let counts = all.entry(name.to_owned());
        Self(Some(*counts.or_insert_with(|| Box::leak(Box::default()))))
    }

    #[inline]
    pub(crate) fn count_issued(self, ids: usize) {
        if let Some(counts) = self.0 {
            counts.issued.fetch_add(ids as u64, Relaxed);
        }
    }

    pub(crate) fn count_refusal(self) {
        if let Some(counts) = self.0 {
            counts.refused.fetch_add(1, Relaxed);
        }
    }

    pub(crate) fn issued(self) -> u64 {
        self.0.map_or(0, |counts| counts.issued.load(Relaxed))
    }

    pub(crate) fn refused(self) -> u64 {
        self.0.map_or(0, |counts| counts.refused.load(Relaxed))
    }
}
