//! One key that this process holds blocks for, or is about to.

use std::sync::Arc;
use std::time::{Duration, Instant};

use event_listener::Event;

use super::departed::Progress;
use crate::kinds::blocks::{HeldBlocks, Refiller};
use crate::{Error, ErrorKind};

/// How long a refusal is repeated to callers before the store is asked again.
const REFUSAL_LASTS: Duration = Duration::from_millis(500);

pub(super) struct OpenKey<P> {
    pub(super) blocks: Arc<HeldBlocks>,
    /// `None` while a job has it.
    pub(super) refiller: Option<Box<Refiller>>,
    /// Wakes the callers that wait for it. Each has a clone, which keeps the key open.
    pub(super) changed: Arc<Event>,
    pub(super) printing: P,
    pub(super) progress: Progress,
    /// The edition of the view that its blocks were last checked under.
    pub(super) checked: u64,
    /// The number of the last call for it.
    pub(super) used_at: u64,
    pub(super) stage: Stage,
    /// Whether it is in the queue of keys that callers need, and in that of chores.
    pub(super) is_wanted: bool,
    pub(super) has_chore: bool,
    pub(super) failure: Option<Failure>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Open,
    /// It is to give its blocks back, unless a caller comes first.
    Evicted,
    /// Its blocks are closed for good. Callers wait until it has gone, and open the key anew.
    Sealed,
}

/// Why the key's last job failed.
pub(super) struct Failure {
    pub(super) error: Error,
    pub(super) at: Instant,
    pub(super) edition: u64,
    pub(super) in_a_row: u32,
}

/// Whether the error may go away by itself soon, so that callers should wait.
pub(super) fn is_passing(error: &Error) -> bool {
    error.kind() == ErrorKind::StoreUnavailable
}

impl<P> OpenKey<P> {
    /// Whether no job and no caller needs it.
    pub(super) fn is_idle(&self) -> bool {
        let is_needed = self.is_wanted || self.has_chore || Arc::strong_count(&self.changed) > 1;
        self.stage == Stage::Open && self.refiller.is_some() && !is_needed
    }

    /// The error of its last job, while that is recent. Nothing tries again until a caller asks,
    /// so an old error would refuse a call that can succeed.
    pub(super) fn recent_error(&self, edition: u64, now: Instant) -> Option<&Error> {
        let failure = self.failure.as_ref().filter(|it| it.edition == edition)?;
        let is_being_retried =
            is_passing(&failure.error) && (self.is_wanted || self.refiller.is_none());
        (is_being_retried || now < failure.at + REFUSAL_LASTS).then_some(&failure.error)
    }
}
