//! Lets a process's generators open and close a few at a time. Thousands at once would all wait in
//! the store's queue, and all time out there.

use std::time::{Duration, Instant};

use async_lock::{Semaphore, SemaphoreGuard};

use crate::sync::{Mutex, lock};

/// Enough to keep a store's connections or threads busy.
const AT_ONCE: usize = 16;

pub(super) struct Turns {
    free: Semaphore,
    /// When the store last served a generator to the end of its turn.
    served_at: Mutex<Option<Instant>>,
}

impl Default for Turns {
    fn default() -> Self {
        Self {
            free: Semaphore::new(AT_ONCE),
            served_at: Mutex::default(),
        }
    }
}

impl Turns {
    pub(super) async fn take(&self) -> SemaphoreGuard<'_> {
        self.free.acquire().await
    }

    pub(super) fn note_served(&self, now: Instant) {
        *lock(&self.served_at) = Some(now);
    }

    /// The time-out of one who asked at `asked` starts anew whenever the queue moves, so it ends
    /// only if the store has stopped serving.
    pub(super) fn deadline(&self, asked: Instant, timeout: Duration) -> Instant {
        lock(&self.served_at).map_or(asked, |served_at| served_at.max(asked)) + timeout
    }
}
