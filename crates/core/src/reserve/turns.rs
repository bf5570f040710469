//! Lets a process's generators at their store a few at a time. Thousands at once would all wait in
//! the store's own queue, and all time out there.

use std::time::{Duration, Instant};

use async_lock::{Semaphore, SemaphoreGuard};

use crate::sync::{Mutex, lock};

pub(super) struct Turns {
    free: Semaphore,
    /// When the store last served someone to the end of a turn.
    served_at: Mutex<Option<Instant>>,
}

/// One that is dropped, and not [`served`](Self::served), gives those who wait no more time.
pub(super) struct Turn<'a> {
    turns: &'a Turns,
    _place: SemaphoreGuard<'a>,
}

impl Turns {
    pub(super) fn new(at_once: usize) -> Self {
        Self {
            free: Semaphore::new(at_once),
            served_at: Mutex::default(),
        }
    }

    pub(super) async fn take(&self) -> Turn<'_> {
        Turn {
            turns: self,
            _place: self.free.acquire().await,
        }
    }

    /// The time-out of one who asked at `asked` starts anew whenever the queue moves, so it ends
    /// only if the store has stopped serving.
    pub(super) fn deadline(&self, asked: Instant, timeout: Duration) -> Instant {
        lock(&self.served_at).map_or(asked, |served_at| served_at.max(asked)) + timeout
    }
}

impl Turn<'_> {
    pub(super) fn served(self, now: Instant) {
        *lock(&self.turns.served_at) = Some(now);
    }
}
