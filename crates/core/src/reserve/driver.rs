//! Runs a store's background tasks and owns their timers: on one plain thread that lives while
//! there is work, or polled by hand in a simulation.

use std::any::Any;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Condvar, PoisonError, Weak};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use futures_lite::FutureExt;
use once_cell::race::OnceBox;

use super::past_registrations::PastRegistrations;
use super::turns::{Turn, Turns};
use crate::fork::{PerProcess, spawn_thread};
use crate::host::{Host, System};
use crate::sync::{Mutex, lock};
use crate::{Error, ErrorKind, Result};

/// Enough to keep a store's connections or threads busy.
const STARTS_AND_ENDS_AT_ONCE: usize = 16;
/// More than those, so that running generators need not wait for them.
const CALLS_AT_ONCE: usize = 64;

type Task = Pin<Box<dyn Future<Output = ()> + Send>>;
type TimerKey = (Instant, u64);

#[derive(Clone)]
pub(crate) struct Driver(Arc<Shared>);

struct Shared {
    host: Arc<dyn Host>,
    real_time: bool,
    agenda: Mutex<Agenda>,
    agenda_changed: Condvar,
    /// The state that this driver's generators share for each store, by the store's location.
    shared: Mutex<HashMap<String, Weak<dyn Any + Send + Sync>>>,
    starts_and_ends: Turns,
    calls: Turns,
    /// All drivers of a process share these, because they must outlast a driver, which ends with
    /// its last generator.
    past_registrations: Arc<PastRegistrations>,
}

#[derive(Default)]
struct Agenda {
    /// A task is absent while it is being polled.
    tasks: BTreeMap<u64, (Task, Waker)>,
    woken: VecDeque<u64>,
    timers: BTreeMap<TimerKey, Waker>,
    last_number: u64,
    /// A thread polls the tasks, or is about to.
    is_polled: bool,
    poller: Option<ThreadId>,
}

impl Driver {
    fn new(
        host: Arc<dyn Host>,
        real_time: bool,
        past_registrations: Arc<PastRegistrations>,
    ) -> Self {
        Self(Arc::new(Shared {
            host,
            real_time,
            agenda: Mutex::default(),
            agenda_changed: Condvar::new(),
            shared: Mutex::default(),
            starts_and_ends: Turns::new(STARTS_AND_ENDS_AT_ONCE),
            calls: Turns::new(CALLS_AT_ONCE),
            past_registrations,
        }))
    }

    /// This process's driver for the store at `location`.
    pub(crate) fn for_store(location: String) -> Self {
        type Drivers = (Mutex<HashMap<String, Weak<Shared>>>, Arc<PastRegistrations>);
        static DRIVERS: OnceBox<PerProcess<Drivers>> = OnceBox::new();
        let drivers = DRIVERS.get_or_init(|| Box::new(PerProcess::new(Drivers::default())));
        let (drivers, past_registrations) = drivers.get_or_make(Drivers::default);
        let mut drivers = lock(drivers);
        if let Some(shared) = drivers.get(&location).and_then(Weak::upgrade) {
            return Self(shared);
        }
        drivers.retain(|_, driver| driver.strong_count() > 0);
        let driver = Self::new(Arc::new(System), true, Arc::clone(past_registrations));
        drivers.insert(location, Arc::downgrade(&driver.0));
        driver
    }

    /// A driver that the calling thread polls.
    #[cfg(feature = "testing")]
    pub(crate) fn manual(host: Arc<dyn Host>) -> Self {
        let driver = Self::new(host, false, Arc::default());
        driver.become_poller();
        driver
    }

    /// Drops every task where it stands.
    #[cfg(feature = "testing")]
    pub(crate) fn abort(&self) {
        let tasks = std::mem::take(&mut lock(&self.0.agenda).tasks);
        drop(tasks);
    }

    pub(crate) fn host(&self) -> &Arc<dyn Host> {
        &self.0.host
    }

    pub(super) fn past_registrations(&self) -> &PastRegistrations {
        &self.0.past_registrations
    }

    /// Waits for a generator's turn to open or to give back. See [`Self::turn`].
    pub(super) async fn turn_to_start_or_end(
        &self,
        timeout: Duration,
    ) -> (Option<Turn<'_>>, Instant) {
        self.turn(&self.0.starts_and_ends, timeout).await
    }

    /// Waits for the turn of one call to the store. See [`Self::turn`].
    pub(super) async fn turn_to_call(&self, timeout: Duration) -> (Option<Turn<'_>>, Instant) {
        self.turn(&self.0.calls, timeout).await
    }

    /// Returns the turn, and the deadline for its work. If the queue stood still for `timeout`,
    /// there is no turn and the deadline has passed.
    async fn turn<'a>(&self, turns: &'a Turns, timeout: Duration) -> (Option<Turn<'a>>, Instant) {
        let asked = self.now();
        let deadline = || turns.deadline(asked, timeout);
        let stalled = async {
            loop {
                let awaited = deadline();
                self.sleep_until(awaited).await;
                if deadline() == awaited {
                    return None;
                }
            }
        };
        let turn = async { Some(turns.take().await) }.or(stalled).await;
        (turn, deadline())
    }

    pub(crate) fn is_real_time(&self) -> bool {
        self.0.real_time
    }

    /// The one `T` for the store at `location`. It lasts while anyone has it.
    pub(crate) fn shared<T: Any + Default + Send + Sync>(&self, location: String) -> Arc<T> {
        let mut shared = lock(&self.0.shared);
        let existing = shared.get(&location).and_then(Weak::upgrade);
        existing
            .and_then(|it| it.downcast().ok())
            .unwrap_or_else(|| {
                let new = Arc::new(T::default());
                shared.insert(location, Arc::downgrade(&new) as _);
                new
            })
    }

    pub(crate) fn now(&self) -> Instant {
        self.0.host.monotonic()
    }

    /// Whether the caller is the thread that runs the tasks, and so must not wait for one.
    pub(crate) fn is_current_thread(&self) -> bool {
        lock(&self.0.agenda).poller == Some(thread::current().id())
    }

    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> Result<()> {
        let mut agenda = lock(&self.0.agenda);
        self.ensure_thread(&mut agenda)?;
        agenda.last_number += 1;
        let number = agenda.last_number;
        let driver = Arc::downgrade(&self.0);
        let waker = Waker::from(Arc::new(TaskWaker { number, driver }));
        agenda.tasks.insert(number, (Box::pin(task), waker));
        agenda.woken.push_back(number);
        self.0.agenda_changed.notify_one();
        Ok(())
    }

    pub(crate) fn sleep(&self, span: Duration) -> Sleep<'_> {
        self.sleep_until(self.now() + span)
    }

    pub(crate) fn sleep_until(&self, deadline: Instant) -> Sleep<'_> {
        Sleep {
            driver: self,
            deadline,
            key: None,
        }
    }

    /// The output of `work`, or `None` if `deadline` comes first.
    pub(crate) async fn before<T>(
        &self,
        deadline: Instant,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let expiry = async {
            self.sleep_until(deadline).await;
            None
        };
        async { Some(work.await) }.or(expiry).await
    }

    /// Fires due timers and polls woken tasks until none is left. Returns the next timer's time.
    pub(crate) fn run_until_idle(&self) -> Option<Instant> {
        loop {
            let now = self.now();
            let mut agenda = lock(&self.0.agenda);
            // Wakers and tasks run without the lock, which they may take.
            if let Some(timer) = agenda.timers.first_entry()
                && timer.key().0 <= now
            {
                let waker = timer.remove();
                drop(agenda);
                // A caller's executor may panic here, and the renewals must go on.
                let _ = catch_unwind(AssertUnwindSafe(|| waker.wake()));
                continue;
            }
            let Some(number) = agenda.woken.pop_front() else {
                return agenda.next_timer();
            };
            let Some((mut task, waker)) = agenda.tasks.remove(&number) else {
                continue;
            };
            drop(agenda);
            // A store that panics ends one generator, not all that share the thread.
            let poll = || task.as_mut().poll(&mut Context::from_waker(&waker));
            if matches!(catch_unwind(AssertUnwindSafe(poll)), Ok(Poll::Pending)) {
                lock(&self.0.agenda).tasks.insert(number, (task, waker));
            }
        }
    }

    fn ensure_thread(&self, agenda: &mut Agenda) -> Result<()> {
        if !agenda.is_polled {
            let driver = self.clone();
            spawn_thread(c"nivid-driver", move || driver.run_thread()).map_err(|error| {
                let message = format!("cannot start a thread ({error}); raise the thread limit");
                Error::new(ErrorKind::System, message).with_source(error)
            })?;
            agenda.is_polled = true;
        }
        Ok(())
    }

    fn become_poller(&self) {
        let mut agenda = lock(&self.0.agenda);
        agenda.is_polled = true;
        agenda.poller = Some(thread::current().id());
    }

    fn run_thread(&self) {
        self.become_poller();
        loop {
            self.run_until_idle();
            let mut agenda = lock(&self.0.agenda);
            if !agenda.woken.is_empty() {
                continue;
            }
            let changed = &self.0.agenda_changed;
            match agenda.next_timer() {
                Some(due) => {
                    drop(changed.wait_timeout(agenda, due.saturating_duration_since(self.now())))
                }
                None if agenda.tasks.is_empty() => {
                    agenda.is_polled = false;
                    agenda.poller = None;
                    return;
                }
                None => drop(changed.wait(agenda).unwrap_or_else(PoisonError::into_inner)),
            }
        }
    }
}

impl Agenda {
    fn next_timer(&self) -> Option<Instant> {
        self.timers.first_key_value().map(|(key, _)| key.0)
    }
}

struct TaskWaker {
    number: u64,
    driver: Weak<Shared>,
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        if let Some(driver) = self.driver.upgrade() {
            lock(&driver.agenda).woken.push_back(self.number);
            driver.agenda_changed.notify_one();
        }
    }
}

/// A timer that any executor can poll.
pub(crate) struct Sleep<'a> {
    driver: &'a Driver,
    deadline: Instant,
    key: Option<TimerKey>,
}

impl Future for Sleep<'_> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let (driver, deadline) = (self.driver, self.deadline);
        if driver.now() >= deadline {
            return Poll::Ready(());
        }
        let mut agenda = lock(&driver.0.agenda);
        if driver.ensure_thread(&mut agenda).is_err() {
            // Without a thread the timer would never fire, so it ends early instead.
            return Poll::Ready(());
        }
        agenda.last_number += 1;
        let key = *self.key.get_or_insert((deadline, agenda.last_number));
        if agenda.next_timer().is_none_or(|next| deadline < next) {
            driver.0.agenda_changed.notify_one();
        }
        let replaced = agenda.timers.insert(key, context.waker().clone());
        drop(agenda);
        drop(replaced);
        Poll::Pending
    }
}

impl Drop for Sleep<'_> {
    fn drop(&mut self) {
        let Some(key) = self.key else { return };
        let mut agenda = lock(&self.driver.0.agenda);
        let removed = agenda.timers.remove(&key);
        if agenda.timers.is_empty() && agenda.tasks.is_empty() {
            // The thread has nothing left to wait for.
            self.driver.0.agenda_changed.notify_one();
        }
        drop(agenda);
        drop(removed);
    }
}
