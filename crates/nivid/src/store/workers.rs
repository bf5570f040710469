//! Threads for blocking file calls, so that a slow disk never stalls the driver's timers.
//! They exist only while there is work.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures_channel::oneshot;

use crate::fork::spawn_thread;
use crate::sync::{Mutex, lock};
use crate::{Error, ErrorKind, Result};

const MAX_THREADS: usize = 8;
const MAX_QUEUED: usize = 4096;

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    threads: usize,
}

#[derive(Default)]
pub(super) struct Workers(Arc<Mutex<Queue>>);

impl Workers {
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        self.submit(Box::new(move || {
            if !sender.is_canceled() {
                let _ = sender.send(work());
            }
        }))?;
        receiver
            .await
            .map_err(|_| overloaded("a file thread died"))?
    }

    fn submit(&self, job: Job) -> Result<()> {
        let mut queue = lock(&self.0);
        if queue.jobs.len() >= MAX_QUEUED {
            return Err(overloaded(
                "too many file calls are waiting; check the disk",
            ));
        }
        if queue.threads < MAX_THREADS {
            let shared = Arc::clone(&self.0);
            match spawn_thread(c"nivid-file", move || drain(&shared)) {
                Ok(()) => queue.threads += 1,
                Err(error) if queue.threads == 0 => {
                    return Err(overloaded("cannot start a thread").with_source(error));
                }
                Err(_) => {}
            }
        }
        queue.jobs.push_back(job);
        Ok(())
    }
}

fn drain(shared: &Mutex<Queue>) {
    loop {
        let mut queue = lock(shared);
        let Some(job) = queue.jobs.pop_front() else {
            queue.threads -= 1;
            return;
        };
        drop(queue);
        job();
    }
}

fn overloaded(why: &str) -> Error {
    Error::new(ErrorKind::StoreUnavailable, format!("file store: {why}"))
        .with_retry_after(Duration::from_millis(100))
}
