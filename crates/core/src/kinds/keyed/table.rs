//! The open keys of one generator, and the work that they have for the store.
//!
//! The invariant: a position is taken only under this table's lock, from a key that is in the
//! table, is not sealed, and was checked under the present edition. So one change here stops every
//! key at once, and each is then checked again when it is next called.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use event_listener::Event;

use super::admission::Admission;
use super::departed::{Departed, Progress};
use super::job::Basis;
use super::open_key::{OpenKey, Stage};
use super::series::{PeriodPlan, Series};
use super::tenant_key::TenantKey;
use crate::kinds::blocks::{HeldBlocks, Refiller};
use crate::kinds::definition::StoreView;
use crate::{Error, Result};

/// How many keys beyond `max_open_keys` may be waiting for the store, to open or to leave.
const MOST_IN_PASSAGE: usize = 1024;
/// One search for idle keys evicts this part of the limit too, so that searches are few.
const EVICTED_AHEAD: usize = 16;

pub(super) struct Period {
    pub(super) plan: PeriodPlan,
    pub(super) admission: Arc<Admission>,
}

/// Work that no caller waits for.
pub(super) enum Chore {
    /// An open key has to report or to leave.
    Open(TenantKey),
    Departed(TenantKey),
    /// The blocks of a period that is over.
    Ended(TenantKey, Box<Refiller>),
}

pub(super) struct Table<S: Series> {
    pub(super) series: S,
    pub(super) keys: HashMap<TenantKey, OpenKey<S::PerKey>>,
    pub(super) plan: Arc<S::Plan>,
    max_open: usize,
    /// How many of `keys` are evicted or sealed.
    pub(super) leaving: usize,
    pub(super) departed: Departed,
    /// `None` until the process is registered, so that nothing is claimed before.
    pub(super) period: Option<Period>,
    pub(super) basis: Option<Basis>,
    pub(super) edition: u64,
    /// The root has changed since `basis`, so jobs wait for the renewer.
    pub(super) is_outdated: bool,
    pub(super) wanted: VecDeque<TenantKey>,
    pub(super) chores: VecDeque<Chore>,
    pub(super) running: usize,
    /// The two queues take turns.
    pub(super) is_turn_of_chores: bool,
    /// Those to wake once the lock is free.
    pub(super) woken: Vec<Arc<Event>>,
    /// Why the renewer's last step failed.
    pub(super) trouble: Option<Error>,
    /// The last failure of the store in a job, until a job succeeds.
    pub(super) job_trouble: Option<(Error, Instant)>,
    /// Why a key could not give its blocks back, since the generator was closed.
    pub(super) leaving_error: Option<Error>,
    /// Why it issues nothing ever again.
    pub(super) end: Option<Error>,
    pub(super) calls: u64,
    pub(super) issued: u64,
}

impl<S: Series> Table<S> {
    pub(super) fn new(plan: &Arc<S::Plan>, series: S, max_open: usize) -> Self {
        Self {
            series,
            keys: HashMap::new(),
            plan: Arc::clone(plan),
            max_open,
            leaving: 0,
            departed: Departed::default(),
            period: None,
            basis: None,
            edition: 1,
            is_outdated: true,
            wanted: VecDeque::new(),
            chores: VecDeque::new(),
            running: 0,
            is_turn_of_chores: false,
            woken: Vec::new(),
            trouble: None,
            job_trouble: None,
            leaving_error: None,
            end: None,
            calls: 0,
            issued: 0,
        }
    }

    /// Adds `key`. Returns false if there is no room until other keys have left.
    pub(super) fn open(&mut self, key: &str) -> Result<bool> {
        S::check_key(&self.plan, key)?;
        let has_room = self.keys.len() < self.max_open + MOST_IN_PASSAGE;
        let (Some(period), Some(basis), true) = (&self.period, &self.basis, has_room) else {
            return Ok(false);
        };
        let tenant = TenantKey::new(key)?;
        let progress = self.departed.take(&tenant).unwrap_or_else(|| Progress {
            reached: 0,
            stamp: Arc::clone(&basis.stamp),
        });
        let refiller = period.refiller::<S>(&self.plan, &tenant, &progress);
        let open = OpenKey {
            blocks: Arc::clone(refiller.blocks()),
            refiller: Some(refiller),
            changed: Arc::default(),
            printing: S::PerKey::default(),
            progress,
            checked: 0,
            used_at: 0,
            stage: Stage::Open,
            is_wanted: false,
            has_chore: false,
            failure: None,
        };
        self.keys.insert(tenant, open);
        Ok(true)
    }

    /// Evicts the idle keys that were used longest ago, if too many are open.
    pub(super) fn trim(&mut self) {
        let open = self.keys.len() - self.leaving;
        if open <= self.max_open {
            return;
        }
        let surplus = open - self.max_open + self.max_open / EVICTED_AHEAD;
        for tenant in self.oldest(OpenKey::is_idle).into_iter().take(surplus) {
            self.evict(tenant);
        }
    }

    /// The keys that are `chosen`, in the order of their last use.
    fn oldest(&self, chosen: impl Fn(&OpenKey<S::PerKey>) -> bool) -> Vec<TenantKey> {
        let keys = self.keys.iter().filter(|(_, open)| chosen(open));
        let mut keys = Vec::from_iter(keys.map(|(tenant, open)| (open.used_at, tenant)));
        keys.sort_unstable();
        keys.into_iter().map(|(_, it)| it.clone()).collect()
    }

    fn evict(&mut self, tenant: TenantKey) {
        let (Some(open), Some(basis)) = (self.keys.get_mut(&tenant), &self.basis) else {
            return;
        };
        open.stage = Stage::Evicted;
        self.leaving += 1;
        match &open.refiller {
            Some(it) if !it.has_unused() && !it.has_to_report(&basis.view) => self.remove(tenant),
            _ => self.add_chore(tenant),
        }
    }

    pub(super) fn remove(&mut self, tenant: TenantKey) {
        if let Some(open) = self.keys.remove(&tenant) {
            self.leaving -= 1;
            self.woken.push(open.changed);
            self.departed.add(tenant, open.progress);
        }
    }

    pub(super) fn add_chore(&mut self, tenant: TenantKey) {
        if let Some(open) = self.keys.get_mut(&tenant)
            && !std::mem::replace(&mut open.has_chore, true)
        {
            self.chores.push_back(Chore::Open(tenant));
        }
    }

    /// Has every key give its blocks back. Callers must have been stopped.
    pub(super) fn evict_all(&mut self) {
        self.wanted.clear();
        for tenant in self.oldest(|open| open.stage == Stage::Open) {
            self.evict(tenant);
        }
    }

    /// Makes `view` the one that jobs act on. If it is new, no key issues until it has acted on it.
    pub(super) fn adopt(&mut self, view: &Arc<StoreView>) -> Result<()> {
        let is_present = |it: &Basis| it.edition == self.edition && it.view.notice == view.notice;
        if !self.basis.as_ref().is_some_and(is_present) {
            self.edition += 1;
            if self.series.adopt(&view.definition)? {
                self.end_period();
            }
            self.basis = Some(Basis {
                view: Arc::clone(view),
                stamp: view.notice.stamp.as_str().into(),
                edition: self.edition,
            });
        }
        self.is_outdated = false;
        Ok(())
    }

    /// Has the keys report that have not done so under the present stamp. Says whether there are
    /// none.
    pub(super) fn ask_for_reports(&mut self) -> bool {
        let Some(Basis { stamp, view, .. }) = self.basis.clone() else {
            return true;
        };
        // A move alone loses nothing, and each open key is still checked before it issues.
        if view.root.moved.is_some() && view.root.pause.is_none() {
            return true;
        }
        let open = self.oldest(|open| open.progress.stamp != stamp);
        let is_done = open.is_empty() && self.departed.unreported(&stamp).next().is_none();
        open.into_iter().for_each(|tenant| self.add_chore(tenant));
        if !(self.chores.iter()).any(|chore| matches!(chore, Chore::Departed(_))) {
            let departed = self.departed.unreported(&stamp).cloned();
            self.chores.extend(departed.map(Chore::Departed));
        }
        is_done
    }

    /// Takes every key away from the callers, for good.
    pub(super) fn end_period(&mut self) {
        self.chores
            .retain(|chore| matches!(chore, Chore::Ended(..)));
        for tenant in self.oldest(|_| true) {
            if let Some(open) = self.keys.remove(&tenant) {
                self.woken.push(open.changed);
                if let Some(refiller) = open.refiller {
                    self.retire(tenant, refiller);
                }
            }
        }
        self.wanted.clear();
        (self.leaving, self.period, self.departed) = Default::default();
    }

    pub(super) fn retire(&mut self, tenant: TenantKey, refiller: Box<Refiller>) {
        refiller.blocks().seal();
        // Past the limit, a period that is over is left with a gap.
        if refiller.has_unused() && self.chores.len() < self.max_open + MOST_IN_PASSAGE {
            self.chores.push_back(Chore::Ended(tenant, refiller));
        }
    }

    /// Wakes the callers of every key.
    pub(super) fn wake_all(&mut self) {
        for tenant in self.oldest(|open| Arc::strong_count(&open.changed) > 1) {
            self.woken.push(Arc::clone(&self.keys[&tenant].changed));
        }
    }

    pub(super) fn has_work(&self) -> bool {
        !self.wanted.is_empty() || !self.chores.is_empty()
    }

    pub(super) fn is_at_rest(&self) -> bool {
        self.running == 0 && !self.has_work()
    }
}

impl Period {
    pub(super) fn refiller<S: Series>(
        &self,
        plan: &S::Plan,
        tenant: &TenantKey,
        progress: &Progress,
    ) -> Box<Refiller> {
        let (common, sizing) = S::settings(plan);
        let count = (self.plan.count).for_tenant(common.name(), &self.plan.name, tenant);
        let refiller = Refiller::new(Arc::new(HeldBlocks::new(count, 1)), common, sizing);
        Box::new(refiller.of_key(&self.admission, progress.reached, &progress.stamp))
    }
}
