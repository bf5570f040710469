//! Gives the large batches of one generator their turns, one at a time and in order.
//!
//! In a queue that takes longer than its clients wait, each would reach the front with too little
//! time left, and none would be served. So after a batch is given up, the newest goes first, once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

/// `None` while no batch has the turn.
type Waiting = Option<VecDeque<oneshot::Sender<Turn>>>;

#[derive(Clone, Default)]
pub(super) struct Queue(Arc<Mutex<Waiting>>);

/// The next batch starts when this is dropped.
pub(super) struct Turn {
    queue: Option<Queue>,
    is_out_of_order: bool,
    is_unfinished: bool,
}

impl Queue {
    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new_turn(&self, is_out_of_order: bool) -> Turn {
        Turn {
            queue: Some(self.clone()),
            is_out_of_order,
            is_unfinished: false,
        }
    }

    pub(super) async fn turn(&self) -> Turn {
        let (sender, receiver) = oneshot::channel();
        match &mut *self.waiting() {
            Some(waiting) => {
                waiting.retain(|each| !each.is_closed());
                waiting.push_back(sender);
            }
            free => {
                *free = Some(VecDeque::new());
                return self.new_turn(false);
            }
        }
        let mut turn = receiver.await.expect("every waiter is sent a turn");
        turn.is_unfinished = true;
        turn
    }

    /// The lock is not held while it sends, since a turn that nobody receives passes itself on.
    fn pass_on(&self, to_newest: bool) {
        while let Some(next) = self.take_waiter(to_newest) {
            match next.send(self.new_turn(to_newest)) {
                Ok(()) => return,
                Err(mut unused) => unused.queue = None,
            }
        }
    }

    /// With none left, the turn is free.
    fn take_waiter(&self, newest: bool) -> Option<oneshot::Sender<Turn>> {
        let mut waiting = self.waiting();
        let next = match newest {
            true => waiting.as_mut()?.pop_back(),
            false => waiting.as_mut()?.pop_front(),
        };
        if next.is_none() {
            *waiting = None;
        }
        next
    }
}

impl Turn {
    pub(super) fn finish(mut self) {
        self.is_unfinished = false;
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Some(queue) = self.queue.take() {
            queue.pass_on(self.is_unfinished && !self.is_out_of_order);
        }
    }
}
