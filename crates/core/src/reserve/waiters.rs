//! Where a generator's callers and its renewer wait for each other.

use std::time::{Duration, Instant};

use event_listener::{Event, EventListener, Listener};

use super::driver::Driver;
use super::signal::Signal;
use crate::clock::show_span;
use crate::fork::ForkGuard;
use crate::sync::{AtomicU64, Mutex, Ordering, lock};
use crate::{Error, ErrorKind, Result};

/// What `try_next` suggests while the renewer is at the store.
const STORE_RETRY: Duration = Duration::from_millis(10);

/// Why an attempt that does not wait gave no ID. Unlike an [`Error`], most of these can be waited
/// out.
pub(crate) enum Refusal {
    /// Waiting would not help.
    Failed(Error),
    /// The sequence is used up until this much time has passed.
    Tick(Duration),
    /// The renewer has to reserve more.
    Unreserved,
}

#[derive(Default)]
struct Status {
    store_id: Option<String>,
    opened: Option<Result<()>>,
    /// Why the renewer's last step gained nothing, until a step succeeds.
    last_error: Option<LastError>,
    /// Why the store gives this generator no new range.
    pause: Option<Error>,
    /// A loss that the watch has seen, and could not write into the store.
    unrecorded_loss: Option<Error>,
    /// Why the watch's last read of the store failed.
    outage: Option<Error>,
    losses: u64,
    finished: Option<Result<()>>,
}

struct LastError {
    error: Error,
    /// It may pass by itself soon, so callers wait it out.
    passing: bool,
}

pub(crate) struct Waiters {
    pub(crate) driver: Driver,
    pub(crate) timeout: Duration,
    /// Raised when the renewer should make a step, as when few positions are left.
    pub(crate) wanted: Signal,
    /// Tells the renewer to give back and end. It is raised only after the ranges are sealed.
    pub(crate) closing: Signal,
    owner: ForkGuard,
    location: String,
    status: Mutex<Status>,
    changed: Event,
    waits: AtomicU64,
}

/// One caller's wait.
#[derive(Default)]
struct Wait {
    deadline: Option<Instant>,
    listener: Option<EventListener>,
}

impl Waiters {
    pub(crate) fn new(driver: Driver, location: String, timeout: Duration) -> Self {
        Self {
            driver,
            timeout,
            wanted: Signal::default(),
            closing: Signal::default(),
            owner: ForkGuard::new(),
            location,
            status: Mutex::default(),
            changed: Event::new(),
            waits: AtomicU64::new(0),
        }
    }

    fn announce(&self, change: impl FnOnce(&mut Status)) {
        change(&mut lock(&self.status));
        self.changed.notify(usize::MAX);
    }

    pub(crate) fn set_store_id(&self, store_id: String) {
        lock(&self.status).store_id = Some(store_id);
    }

    pub(crate) fn set_pause(&self, pause: Option<Error>) {
        lock(&self.status).pause = pause;
    }

    pub(super) fn set_unrecorded_loss(&self, loss: Option<Error>) {
        lock(&self.status).unrecorded_loss = loss;
    }

    pub(super) fn set_outage(&self, outage: Option<Error>) {
        lock(&self.status).outage = outage;
    }

    pub(crate) fn outage(&self) -> Option<Error> {
        lock(&self.status).outage.clone()
    }

    pub(crate) fn pause(&self) -> Option<Error> {
        let status = lock(&self.status);
        status.unrecorded_loss.clone().or(status.pause.clone())
    }

    pub(crate) fn count_loss(&self) {
        lock(&self.status).losses += 1;
    }

    pub(crate) fn losses(&self) -> u64 {
        lock(&self.status).losses
    }

    /// The renewer has done all that is due.
    pub(crate) fn report_success(&self) {
        self.announce(|status| {
            status.last_error = None;
            status.opened.get_or_insert(Ok(()));
        });
    }

    pub(crate) fn report_error(&self, error: Error, passing: bool) {
        self.announce(|status| status.last_error = Some(LastError { error, passing }));
    }

    pub(crate) fn report_not_opened(&self, error: Error) {
        self.announce(|status| {
            status.opened.get_or_insert(Err(error));
        });
    }

    /// The renewer has ended. The first report counts.
    pub(crate) fn report_finished(&self, result: Result<()>) {
        self.announce(|status| {
            let not_opened = result.clone().and(Err(Self::closed_error()));
            status.opened.get_or_insert(not_opened);
            status.finished.get_or_insert(result);
        });
    }

    pub(crate) fn closed_error() -> Error {
        Error::new(ErrorKind::Closed, "the generator was closed; open it again")
    }

    /// Whether a first range was reserved.
    pub(crate) fn is_open(&self) -> bool {
        matches!(lock(&self.status).opened, Some(Ok(())))
    }

    pub(crate) fn store_id(&self) -> Option<String> {
        lock(&self.status).store_id.clone()
    }

    pub(crate) fn last_error(&self) -> Option<Error> {
        let status = lock(&self.status);
        status
            .last_error
            .as_ref()
            .map(|last_error| last_error.error.clone())
    }

    /// How many calls had to wait.
    pub(crate) fn waits(&self) -> u64 {
        self.waits.load(Ordering::Relaxed)
    }

    /// Ends when the first range is reserved or opening has failed; the renewer bounds that.
    pub(crate) async fn opened(&self) -> Result<()> {
        self.outcome(|status| status.opened.clone()).await
    }

    /// Ends when the renewer has given back or given up.
    pub(crate) async fn finished(&self) -> Result<()> {
        self.outcome(|status| status.finished.clone()).await
    }

    async fn outcome(&self, read: impl Fn(&Status) -> Option<Result<()>>) -> Result<()> {
        loop {
            let listener = self.changed.listen();
            if let Some(outcome) = read(&lock(&self.status)) {
                return outcome;
            }
            self.owner.confine(listener).await?;
        }
    }

    /// What a caller that does not wait is told.
    pub(crate) fn refuse(&self, refusal: Refusal) -> Error {
        let would_block =
            |why: &str, wait| Error::new(ErrorKind::WouldBlock, why).with_retry_after(wait);
        match refusal {
            Refusal::Failed(error) => error,
            Refusal::Tick(wait) => would_block("the sequence is used up until the next tick", wait),
            Refusal::Unreserved => (self.ask_renewer().err().or_else(|| self.last_error()))
                .unwrap_or_else(|| would_block("the next range is being reserved", STORE_RETRY)),
        }
    }

    /// Wakes the renewer, or says why waiting for it is no use.
    fn ask_renewer(&self) -> Result<()> {
        self.wanted.raise();
        let status = lock(&self.status);
        match (&status.finished, &status.last_error) {
            (Some(finished), _) => finished.clone().and(Err(Self::closed_error())),
            (None, Some(last_error)) if !last_error.passing => Err(last_error.error.clone()),
            _ => Ok(()),
        }
    }

    /// Returns what to wait on, and until when. `None` means that the caller must first try again:
    /// only an attempt that began after it started listening is sure not to miss a wake-up.
    fn plan(&self, wait: &mut Wait, refusal: Refusal) -> Result<Option<(EventListener, Instant)>> {
        let pause = match refusal {
            Refusal::Failed(error) => return Err(error),
            Refusal::Tick(pause) => Some(pause),
            Refusal::Unreserved => self.ask_renewer().map(|()| None)?,
        };
        let now = self.driver.now();
        let deadline = *wait.deadline.get_or_insert_with(|| {
            self.waits.fetch_add(1, Ordering::Relaxed);
            // A tick longer than the time-out is still waited for, once.
            now + pause.unwrap_or_default() + self.timeout
        });
        if now >= deadline {
            return Err(match pause {
                Some(pause) => self.refuse(Refusal::Tick(pause)),
                None => self.last_error().unwrap_or_else(|| self.timed_out()),
            });
        }
        let Some(listener) = wait.listener.take() else {
            wait.listener = Some(self.changed.listen());
            return Ok(None);
        };
        Ok(Some((
            listener,
            pause.map_or(deadline, |pause| deadline.min(now + pause)),
        )))
    }

    pub(crate) fn timed_out(&self) -> Error {
        let message = format!(
            "the store {} gave no range within {}; check that it is up and reachable",
            self.location,
            show_span(self.timeout)
        );
        Error::new(ErrorKind::StoreUnavailable, message).with_retry_after(Duration::from_secs(1))
    }

    /// Repeats `attempt` until it succeeds or `timeout` has passed, sleeping in between.
    pub(crate) fn wait<T>(&self, mut attempt: impl FnMut() -> Result<T, Refusal>) -> Result<T> {
        let mut wait = Wait::default();
        loop {
            let refusal = match attempt() {
                Ok(value) => return Ok(value),
                Err(refusal) => refusal,
            };
            if let Some((listener, until)) = self.plan(&mut wait, refusal)? {
                listener.wait_deadline(until);
            }
        }
    }

    /// Calls `fill_some`, which writes at least one item or refuses, until `items` is full.
    pub(crate) fn fill<T>(
        &self,
        items: &mut [T],
        mut fill_some: impl FnMut(&mut [T]) -> Result<usize, Refusal>,
    ) -> Result<()> {
        let mut filled = 0;
        while filled < items.len() {
            let written = self.wait(|| fill_some(&mut items[filled..]));
            filled += written.map_err(|error| error.with_filled(filled))?;
        }
        Ok(())
    }

    pub(crate) async fn fill_async<T>(
        &self,
        items: &mut [T],
        mut fill_some: impl FnMut(&mut [T]) -> Result<usize, Refusal>,
    ) -> Result<()> {
        let mut filled = 0;
        while filled < items.len() {
            let written = self.wait_async(|| fill_some(&mut items[filled..])).await;
            if self.owner.forked() {
                // The parent process has the same items, so the child must not hand them out.
                filled = 0;
            }
            filled += written.map_err(|error| error.with_filled(filled))?;
        }
        Ok(())
    }

    pub(crate) async fn wait_async<T>(
        &self,
        mut attempt: impl FnMut() -> Result<T, Refusal>,
    ) -> Result<T> {
        let mut wait = Wait::default();
        loop {
            let refusal = match attempt() {
                Ok(value) => return Ok(value),
                Err(refusal) => refusal,
            };
            if let Some((listener, until)) = self.plan(&mut wait, refusal)? {
                self.owner
                    .confine(self.driver.before(until, listener))
                    .await?;
            }
        }
    }
}
