//! Serves the draws that wait for a Snowflake's next tick in the order of their arrival.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use futures_util::future::poll_immediate;
use nivid::{Error, ErrorKind, Result};
use tokio::sync::Mutex;
use tokio::time::timeout;

/// How long a draw waits for those before it, beside one tick.
const WAIT: Duration = Duration::from_secs(30);

pub(super) struct Line {
    tick: Duration,
    /// Set from when a draw has to wait until one need not. Only then does a draw take the lock.
    has_formed: AtomicBool,
    /// The first draw holds it. It has the latest wait that failed, and when.
    front: Mutex<Option<(Instant, Error)>>,
}

impl Line {
    pub(super) fn new(tick: Duration) -> Self {
        Self {
            tick,
            has_formed: AtomicBool::new(false),
            front: Mutex::default(),
        }
    }

    #[inline]
    pub(super) fn has_formed(&self) -> bool {
        self.has_formed.load(Relaxed)
    }

    pub(super) async fn run<F: Future<Output = Result<()>>>(
        &self,
        mut draw: Pin<&mut F>,
    ) -> Result<()> {
        if !self.has_formed() {
            if let Some(outcome) = poll_immediate(&mut draw).await {
                return outcome;
            }
            self.has_formed.store(true, Relaxed);
        }
        // Boxed, so that its timer does not enlarge every request's future.
        Box::pin(self.join(draw)).await
    }

    async fn join<F: Future<Output = Result<()>>>(&self, mut draw: Pin<&mut F>) -> Result<()> {
        let arrived = Instant::now();
        let Ok(mut failure) = timeout(WAIT + self.tick, self.front.lock()).await else {
            let message =
                "more IDs are asked for than the layout gives; try again, or use another server";
            return Err(Error::new(ErrorKind::WouldBlock, message).with_retry_after(self.tick));
        };
        // In an outage, each would otherwise wait out the store's time-out after the one before.
        if let Some((_, error)) = failure.as_ref().filter(|(at, _)| *at > arrived) {
            return Err(error.clone());
        }
        let at_once = poll_immediate(&mut draw).await;
        self.has_formed.store(at_once.is_none(), Relaxed);
        match at_once {
            Some(outcome) => outcome,
            None => {
                (draw.await).inspect_err(|error| *failure = Some((Instant::now(), error.clone())))
            }
        }
    }
}
