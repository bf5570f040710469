//! Gives the large batches of one generator their turns, one at a time and in order.
//!
//! In a queue that takes longer than its clients wait, each would reach the front with too little
//! time left, and none would be served. So after a batch is given up, the newest goes first, once.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use tokio::sync::oneshot;

/// `None` while no batch has the turn.
type Waiting = Option<VecDeque<oneshot::Sender<Turn>>>;

#[derive(Clone, Default)]
struct Queue(Arc<Mutex<Waiting>>);

/// A queue for each tenant that has a batch under way, so that none waits for another.
#[derive(Default)]
pub(super) struct Queues(Mutex<HashMap<String, Weak<Mutex<Waiting>>>>);

impl Queues {
    /// A generator with one count has one tenant, whose name is empty.
    pub(super) async fn turn(&self, tenant: &str) -> Turn {
        self.of(tenant).turn().await
    }

    fn of(&self, tenant: &str) -> Queue {
        let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(queue) = queues.get(tenant).and_then(Weak::upgrade) {
            return Queue(queue);
        }
        queues.retain(|_, queue| queue.strong_count() > 0);
        let queue = Queue::default();
        queues.insert(tenant.to_owned(), Arc::downgrade(&queue.0));
        queue
    }
}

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

    async fn turn(&self) -> Turn {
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

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_tenant_waits_only_for_its_own_batches_and_leaves_nothing_behind() {
        let queues = Queues::default();
        let first = queues.turn("a").now_or_never().unwrap();
        let mut second = pin!(queues.turn("a"));
        assert!(second.as_mut().now_or_never().is_none());
        for tenant in 0..100 {
            assert!(queues.turn(&tenant.to_string()).now_or_never().is_some());
        }
        assert_eq!(queues.0.lock().unwrap().len(), 2);
        first.finish();
        assert!(second.now_or_never().is_some());
    }
}
