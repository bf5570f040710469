//! The callers' side of a generator with a count for each key.

use std::sync::Arc;
use std::time::{Duration, Instant};

use event_listener::{Event, EventListener, Listener};

use super::open_key::{Stage, is_passing};
use super::series::Series;
use super::table::Table;
use crate::fork::ForkGuard;
use crate::kinds::blocks::{CallState, HeldBlocks};
use crate::reserve::{Issuer, Refusal, Signal, Waiters};
use crate::sync::{AtomicU64, Mutex, Ordering, lock};
use crate::{Error, ErrorKind, Health, Result};

/// How many IDs are written under the lock, from one reading of the clock.
const LONGEST_RUN: usize = 1024;
/// How long health shows a job's failure. Without a caller, no later job would clear it.
const TROUBLE_SHOWN: Duration = Duration::from_secs(5);
const STORE_RETRY: Duration = Duration::from_millis(10);

pub(crate) struct KeyedIssuer<S: Series> {
    table: Mutex<Table<S>>,
    pub(super) waiters: Arc<Waiters>,
    /// Raised when a job may be able to start.
    pub(super) has_work: Signal,
    /// Raised when no more jobs are to run.
    pub(super) stopped: Signal,
    /// Wakes those who wait for the whole table: for a period, for room, or for the last job.
    pub(super) changed: Event,
    owner: ForkGuard,
    waits: AtomicU64,
}

/// One call's state between its attempts.
struct Call {
    demand: CallState,
    deadline: Option<Instant>,
    /// Keeps its key open, so that the block that it waits for is not given back first.
    awaited: Option<Arc<Event>>,
}

enum Attempt {
    Wrote(usize),
    /// With what has gone wrong so far.
    Pending(EventListener, Option<Error>),
}

impl<S: Series> Issuer for KeyedIssuer<S> {
    type Plan = S::Plan;

    fn waiters(&self) -> &Waiters {
        &self.waiters
    }

    fn seal(&self) {
        self.end_with(Waiters::closed_error());
    }
}

impl<S: Series> KeyedIssuer<S> {
    pub(super) fn new(plan: &Arc<S::Plan>, waiters: Waiters, max_open: usize) -> Self {
        let series = S::new(plan, &waiters.driver);
        Self {
            table: Mutex::new(Table::new(plan, series, max_open)),
            waiters: Arc::new(waiters),
            has_work: Signal::default(),
            stopped: Signal::default(),
            changed: Event::new(),
            owner: ForkGuard::new(),
            waits: AtomicU64::new(0),
        }
    }

    /// Changes the table, and then wakes all who may care.
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut Table<S>) -> T) -> T {
        let mut table = lock(&self.table);
        let result = change(&mut table);
        let (woken, has_work) = (std::mem::take(&mut table.woken), table.has_work());
        drop(table);
        woken.iter().for_each(|event| _ = event.notify(usize::MAX));
        self.changed.notify(usize::MAX);
        if has_work {
            self.has_work.raise();
        }
        result
    }

    /// For what concerns nobody who waits.
    pub(super) fn quietly<T>(&self, action: impl FnOnce(&mut Table<S>) -> T) -> T {
        action(&mut lock(&self.table))
    }

    /// Refuses every call from now on. The first reason counts.
    pub(super) fn end_with(&self, reason: Error) {
        self.change(|table| {
            table.end.get_or_insert(reason);
            table.wake_all();
        });
    }

    /// Overwrites at least one of `ids`, or says what to wait for.
    #[inline]
    fn attempt(&self, key: &str, call: &mut Call, ids: &mut [S::Id]) -> Result<Attempt> {
        let table = &mut *lock(&self.table);
        if let Some(end) = &table.end {
            return Err(end.clone());
        }
        let period = table.series.period()?;
        if (table.period.as_ref()).is_none_or(|known| known.plan.name != period) {
            self.waiters.wanted.raise();
            return pending(table.trouble.as_ref(), &self.changed);
        }
        let open = loop {
            if let Some(open) = table.keys.get_mut(key) {
                break open;
            }
            if !table.open(key)? {
                return pending(table.trouble.as_ref(), &self.changed);
            }
        };
        table.calls += 1;
        open.used_at = table.calls;
        match open.stage {
            Stage::Open => {}
            Stage::Evicted => (open.stage, table.leaving) = (Stage::Open, table.leaving - 1),
            Stage::Sealed => return pending(table.trouble.as_ref(), &open.changed),
        }

        let (wanted, mut is_due) = (ids.len().min(LONGEST_RUN) as u64, false);
        let mut blocks = open.blocks.supply.lock();
        let taken = match open.checked == table.edition {
            true => HeldBlocks::take_or(&mut blocks, || is_due = true, &mut call.demand, wanted),
            false => Err(HeldBlocks::ask(&mut blocks, &mut call.demand, wanted)),
        };
        drop(blocks);
        let attempt = match taken {
            Ok((positions, _)) => {
                let ids = &mut ids[..(positions.end - positions.start) as usize];
                open.progress.reached = positions.end;
                table.issued += ids.len() as u64;
                let count = &open.blocks.count;
                (table.series).write(key, &mut open.printing, count, positions, ids);
                Ok(Attempt::Wrote(ids.len()))
            }
            Err(Refusal::Failed(error)) => Err(error),
            Err(_) => {
                let failure = open.recent_error(table.edition, self.waiters.driver.now());
                let attempt = pending(table.trouble.as_ref().or(failure), &open.changed);
                call.awaited = Some(Arc::clone(&open.changed));
                is_due = attempt.is_ok();
                attempt
            }
        };
        if is_due && open.refiller.is_some() && !std::mem::replace(&mut open.is_wanted, true) {
            table.wanted.extend(open.blocks.count.tenant.clone());
            self.has_work.raise();
        }
        attempt.map_err(|error| match table.series.time_left() {
            Some(left) if matches!(error.kind(), ErrorKind::Exhausted | ErrorKind::TooManyKeys) => {
                error.with_retry_after(left)
            }
            _ => error,
        })
    }

    /// When the call gives up. It fails if that time has come.
    fn deadline(&self, call: &mut Call, trouble: Option<Error>) -> Result<Instant> {
        let now = self.waiters.driver.now();
        let deadline = *call.deadline.get_or_insert_with(|| {
            self.waits.fetch_add(1, Ordering::Relaxed);
            now + self.waiters.timeout
        });
        match now < deadline {
            true => Ok(deadline),
            false => Err(trouble.unwrap_or_else(|| self.waiters.timed_out())),
        }
    }

    /// A key that was kept open for this call may be one too many.
    #[inline]
    fn end_call(&self, call: Call) {
        if call.awaited.is_some() {
            drop(call);
            self.change(Table::trim);
        }
    }

    pub(crate) fn try_fill_one(&self, key: &str, id: &mut [S::Id]) -> Result<()> {
        let mut call = Call::new(CallState::Polling);
        match self.attempt(key, &mut call, id)? {
            Attempt::Wrote(_) => Ok(()),
            Attempt::Pending(_, trouble) => Err(trouble.unwrap_or_else(|| {
                Error::new(
                    ErrorKind::WouldBlock,
                    "the key's next block is being reserved",
                )
                .with_retry_after(STORE_RETRY)
            })),
        }
    }

    pub(crate) fn fill(&self, key: &str, ids: &mut [S::Id]) -> Result<()> {
        let (mut call, mut filled) = (Call::new(CallState::waiting_for(ids.len())), 0);
        let mut fill = || {
            while filled < ids.len() {
                match self.attempt(key, &mut call, &mut ids[filled..])? {
                    Attempt::Wrote(count) => (filled, call.deadline) = (filled + count, None),
                    Attempt::Pending(listener, trouble) => {
                        listener.wait_deadline(self.deadline(&mut call, trouble)?);
                    }
                }
            }
            Ok(())
        };
        let result: Result<()> = fill();
        self.end_call(call);
        result.map_err(|error| error.with_filled(filled))
    }

    pub(crate) async fn fill_async(&self, key: &str, ids: &mut [S::Id]) -> Result<()> {
        let (mut call, mut filled) = (Call::new(CallState::waiting_for(ids.len())), 0);
        let fill = async {
            while filled < ids.len() {
                match self.attempt(key, &mut call, &mut ids[filled..])? {
                    Attempt::Wrote(count) => (filled, call.deadline) = (filled + count, None),
                    Attempt::Pending(listener, trouble) => {
                        let deadline = self.deadline(&mut call, trouble)?;
                        let wait = self.waiters.driver.before(deadline, listener);
                        self.owner.confine(wait).await?;
                    }
                }
            }
            Ok(())
        };
        let result: Result<()> = fill.await;
        if self.owner.forked() {
            // The parent process has the same IDs, so the error says that none was written.
            return result;
        }
        self.end_call(call);
        result.map_err(|error| error.with_filled(filled))
    }

    /// At most how many numbers `key` has left. One that is not open may have a whole period's.
    pub(super) fn remaining_ids(&self, key: &str) -> Option<u64> {
        let table = &mut *lock(&self.table);
        let period = table.period.as_ref()?;
        let positions = &period.plan.count.positions;
        let is_present = table.series.period().ok()? == period.plan.name;
        match table.keys.get(key).filter(|_| is_present) {
            Some(open) => open.blocks.health(&self.waiters).remaining_ids,
            None => Some(positions.end - positions.start),
        }
    }

    pub(crate) fn health(&self) -> Health {
        let (general, outage) = (Health::of(&self.waiters), self.waiters.outage());
        let table = &mut *lock(&self.table);
        let trouble = general.trouble.clone().or(outage);
        let can_issue = trouble.is_none() && general.pause.is_none() && table.end.is_none();
        let now = self.waiters.driver.now();
        let recent = (table.job_trouble.clone()).filter(|(_, at)| now < *at + TROUBLE_SHOWN);
        let own = table.series.health();
        Health {
            can_issue,
            reserves_on_demand: can_issue,
            trouble: trouble.or(recent.map(|(error, _)| error)),
            open_keys: Some((table.keys.len() - table.leaving) as u64),
            period_ends_in: table.series.time_left(),
            issued: table.issued,
            waits: self.waits.load(Ordering::Relaxed),
            clock_steps: own.clock_steps,
            order_breaks: own.order_breaks,
            ..general
        }
    }
}

impl Call {
    fn new(demand: CallState) -> Self {
        Self {
            demand,
            deadline: None,
            awaited: None,
        }
    }
}

/// It listens under the table's lock, so it misses no change.
#[cold]
fn pending(trouble: Option<&Error>, changed: &Event) -> Result<Attempt> {
    match trouble.cloned() {
        Some(error) if !is_passing(&error) => Err(error),
        trouble => Ok(Attempt::Pending(changed.listen(), trouble)),
    }
}
