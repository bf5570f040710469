//! What a running generator reports about itself.

use std::time::Duration;

use crate::Error;
use crate::reserve::Waiters;

/// A generator's state and its counts since it was opened. Reading it makes no store call.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Health {
    /// The ID of its store.
    pub store_id: Option<String>,
    /// Whether a call would now succeed: from what it holds, or, if it
    /// [reserves on demand](Self::reserves_on_demand), from a store that answers.
    pub can_issue: bool,
    /// A counter or serial holds nothing and is not in trouble: it reserves when it is called.
    pub reserves_on_demand: bool,
    /// Why its last attempt to reserve failed, until one succeeds. For a counter or serial that
    /// holds nothing, also why the store does not answer.
    pub trouble: Option<Error>,
    /// Why its store gives no new range of its kind, and the command that ends that: the store is
    /// paused, or has moved. Ranges in hand are still good.
    pub pause: Option<Error>,
    /// The node ID that it issues from.
    pub node: Option<u64>,
    /// How many numbers a counter or serial has reserved and not used.
    pub reserved_ids: Option<u64>,
    /// How long it can go on without the store. A counter or serial goes by its recent rate, and
    /// has `None` if nothing would stop it. A serial stops at the end of its period, unless it
    /// holds numbers of the next.
    pub reserved_for: Option<Duration>,
    /// How many numbers of a counter, or of a serial's period, lie ahead, reserved or not.
    pub remaining_ids: Option<u64>,
    /// How long until it has no IDs left. A counter or serial goes by its recent rate, and has
    /// `None` without one, or if its period ends first.
    pub exhausted_in: Option<Duration>,
    /// How long until the period of a serial with a date ends.
    pub period_ends_in: Option<Duration>,
    /// How many keys it holds blocks for, if it has a count for each key. It then has no figures
    /// for what is reserved or remains, since those differ for each key.
    pub open_keys: Option<u64>,
    /// IDs used up. A few of them are skipped, not handed out, when threads race at a tick's end.
    pub issued: u64,
    /// Calls that had to wait for a tick or for the store.
    pub waits: u64,
    /// Steps of the wall clock that it noticed.
    pub clock_steps: u64,
    /// Moves to another node ID.
    pub node_changes: u64,
    /// Times that its IDs stopped rising and went on from a lower one.
    pub order_breaks: u64,
    /// Times that it saw its store paused for a possible loss of writes.
    pub store_alarms: u64,
}

impl Health {
    pub(crate) fn of(waiters: &Waiters) -> Self {
        Self {
            store_id: waiters.store_id(),
            trouble: waiters.last_error(),
            pause: waiters.pause(),
            waits: waiters.waits(),
            store_alarms: waiters.losses(),
            ..Self::default()
        }
    }
}
