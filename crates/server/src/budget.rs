//! One limit on the memory of replies, from before they are made until they have been sent.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::future::{AbortHandle, poll_immediate};
use tokio::sync::{Notify, Semaphore};
use tokio::time::timeout;

use crate::refusal::Refusal;

/// A reply up to this size is not counted: the limit on connections bounds those.
const UNCOUNTED_BYTES: usize = 2048;
/// Larger replies leave a quarter of the budget to those up to this size.
const MODEST_BYTES: usize = 512 * 1024;
/// How long a reply waits for room.
const WAIT: Duration = Duration::from_secs(10);
/// A client that takes longer to read a reply may be disconnected, if another needs the room.
const READING_TIME: Duration = Duration::from_secs(5);
const OVERDUE_CHECK: Duration = Duration::from_millis(250);
/// Each request that waits keeps its connection's buffers.
const MAX_WAITING: usize = 2048;

pub(crate) struct Budget {
    pub(crate) size: usize,
    ledger: Mutex<Ledger>,
    freed: Notify,
    modest_line: tokio::sync::Mutex<()>,
    large_line: tokio::sync::Mutex<()>,
    places: Semaphore,
}

#[derive(Default)]
struct Ledger {
    held: usize,
    last_entry: u64,
    /// The finished replies that wait for their connections, the oldest first.
    unread: BTreeMap<u64, Unread>,
}

struct Unread {
    since: Instant,
    bytes: usize,
    connection: AbortHandle,
}

impl Ledger {
    /// Overdue replies may keep an eighth of the budget, and the largest go first. So a stream that
    /// is read at its client's pace outlasts a rush of large requests.
    fn disconnect_overdue(&mut self, budget_size: usize) {
        let now = Instant::now();
        let mut overdue: Vec<_> = (self.unread.iter())
            .take_while(|(_, reply)| now - reply.since > READING_TIME)
            .map(|(entry, reply)| (reply.bytes, *entry))
            .collect();
        let mut total: usize = overdue.iter().map(|(bytes, _)| bytes).sum();
        if total > budget_size / 8 {
            overdue.sort_unstable();
        }
        while total > budget_size / 8
            && let Some((bytes, entry)) = overdue.pop()
            && let Some(reply) = self.unread.remove(&entry)
        {
            reply.connection.abort();
            total -= bytes;
        }
    }
}

impl Budget {
    pub(crate) fn new(size: usize) -> Arc<Self> {
        Arc::new(Self {
            size,
            ledger: Mutex::default(),
            freed: Notify::new(),
            modest_line: tokio::sync::Mutex::default(),
            large_line: tokio::sync::Mutex::default(),
            places: Semaphore::new(MAX_WAITING),
        })
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The bytes of the replies that are being made or sent.
    pub(crate) fn held(&self) -> usize {
        self.ledger().held
    }

    /// Waits in order for room for a reply that is yet to be made.
    pub(crate) async fn reserve(self: &Arc<Self>, bytes: usize) -> Result<Share, Refusal> {
        if bytes <= UNCOUNTED_BYTES {
            return Ok(Share::default());
        }
        let (line, limit) = match bytes {
            ..=MODEST_BYTES => match self.try_reserve(bytes, self.size) {
                Some(share) => return Ok(share),
                None => (&self.modest_line, self.size),
            },
            _ => (&self.large_line, self.size / 4 * 3),
        };
        let room = async {
            let _first = line.lock().await;
            loop {
                let freed = self.freed.notified();
                if let Some(share) = self.try_reserve(bytes, limit) {
                    return share;
                }
                let _ = timeout(OVERDUE_CHECK, freed).await;
            }
        };
        self.wait(WAIT, room).await.ok_or_else(no_room)
    }

    fn try_reserve(self: &Arc<Self>, bytes: usize, limit: usize) -> Option<Share> {
        let mut ledger = self.ledger();
        if ledger.held + bytes > limit {
            ledger.disconnect_overdue(self.size);
            return None;
        }
        ledger.held += bytes;
        Some(Share {
            budget: Some(Arc::clone(self)),
            bytes,
            entry: None,
        })
    }

    /// For a reply whose size is not known until it is made. It may pass the limit by that size.
    pub(crate) fn check_room(self: &Arc<Self>) -> Result<(), Refusal> {
        self.try_reserve(0, self.size).map(drop).ok_or_else(no_room)
    }

    /// Awaits a batch's `turn`, unless that takes over `longest` or too many wait already.
    pub(crate) async fn wait<F: Future>(&self, longest: Duration, turn: F) -> Option<F::Output> {
        let mut turn = pin!(turn);
        if let Some(output) = poll_immediate(&mut turn).await {
            return Some(output);
        }
        let _place = self.places.try_acquire().ok()?;
        timeout(longest, turn).await.ok()
    }
}

fn no_room() -> Refusal {
    Refusal::busy("the server has no room for this reply now; try again, or ask for less")
}

/// A part of the budget, which is given back when this is dropped.
#[derive(Default)]
pub(crate) struct Share {
    budget: Option<Arc<Budget>>,
    bytes: usize,
    entry: Option<u64>,
}

impl Share {
    /// Corrects the size that was reserved, without waiting.
    pub(crate) fn resize(&mut self, bytes: usize) {
        if let Some(budget) = &self.budget {
            let mut ledger = budget.ledger();
            ledger.held = ledger.held - self.bytes + bytes;
            self.bytes = bytes;
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let Some(budget) = &self.budget else {
            return;
        };
        let mut ledger = budget.ledger();
        ledger.held -= self.bytes;
        if let Some(entry) = self.entry {
            ledger.unread.remove(&entry);
        }
        drop(ledger);
        budget.freed.notify_waiters();
    }
}

/// Bytes, with the share that they take.
pub(crate) struct Counted<B> {
    pub(crate) bytes: B,
    pub(crate) share: Share,
}

impl<B: AsRef<[u8]>> AsRef<[u8]> for Counted<B> {
    fn as_ref(&self) -> &[u8] {
        self.bytes.as_ref()
    }
}

/// One connection's use of the budget.
#[derive(Clone)]
pub(crate) struct Account {
    pub(crate) budget: Arc<Budget>,
    pub(crate) connection: AbortHandle,
}

impl Account {
    /// Counts `bytes` that wait for this connection's client to read them.
    pub(crate) fn charge(&self, bytes: usize) -> Share {
        let mut ledger = self.budget.ledger();
        ledger.held += bytes;
        if ledger.held > self.budget.size {
            ledger.disconnect_overdue(self.budget.size);
        }
        ledger.last_entry += 1;
        let entry = ledger.last_entry;
        let reply = Unread {
            since: Instant::now(),
            bytes,
            connection: self.connection.clone(),
        };
        ledger.unread.insert(entry, reply);
        Share {
            budget: Some(Arc::clone(&self.budget)),
            bytes,
            entry: Some(entry),
        }
    }

    /// The same bytes, charged until the last of them is sent or dropped.
    pub(crate) fn hold(&self, bytes: Bytes) -> Bytes {
        if bytes.len() <= UNCOUNTED_BYTES {
            return bytes;
        }
        let share = self.charge(bytes.len());
        Bytes::from_owner(Counted { bytes, share })
    }

    /// [`hold`](Self::hold), for a reply that no room was reserved for.
    pub(crate) fn admit(&self, bytes: Bytes) -> Result<Bytes, Refusal> {
        if bytes.len() > UNCOUNTED_BYTES {
            self.budget.check_room()?;
        }
        Ok(self.hold(bytes))
    }
}
