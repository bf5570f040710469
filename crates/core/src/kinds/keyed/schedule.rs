//! Which job starts next, and what its outcome does to the table.

use std::sync::Arc;
use std::time::Instant;

use super::job::{Errand, Job, Outcome};
use super::open_key::{Failure, OpenKey, Stage, is_passing};
use super::series::Series;
use super::table::{Chore, Table};
use super::tenant_key::TenantKey;
use crate::Result;

/// Each has up to three calls under way, and other generators share the store.
const JOBS_AT_ONCE: usize = 16;

impl<S: Series> Table<S> {
    /// The next job that may start. Each must be [finished](Self::finish), and then
    /// [released](Self::release).
    pub(super) fn next_job(&mut self) -> Option<Job> {
        while self.running < JOBS_AT_ONCE && !self.is_outdated && self.has_work() {
            self.is_turn_of_chores = !self.is_turn_of_chores;
            let job = match self.is_turn_of_chores {
                true => self.chores.pop_front().and_then(|it| self.start_chore(it)),
                false => (self.wanted.pop_front()).and_then(|it| self.start(it, true)),
            };
            if job.is_some() {
                self.running += 1;
                return job;
            }
        }
        None
    }

    fn start_chore(&mut self, chore: Chore) -> Option<Job> {
        let basis = self.basis.clone()?;
        let (errand, tenant, refiller) = match chore {
            Chore::Open(tenant) => return self.start(tenant, false),
            Chore::Ended(tenant, refiller) => (Errand::Leave, tenant, refiller),
            Chore::Departed(tenant) => {
                let progress = self.departed.get_mut(&tenant);
                let progress = progress.filter(|it| it.stamp != basis.stamp)?;
                let period = self.period.as_ref()?;
                let refiller = period.refiller::<S>(&self.plan, &tenant, progress);
                (Errand::Report, tenant, refiller)
            }
        };
        Some(Job {
            errand,
            tenant,
            refiller,
            basis,
            failures: 0,
        })
    }

    fn start(&mut self, tenant: TenantKey, is_wanted: bool) -> Option<Job> {
        let (open, basis) = (self.keys.get_mut(&tenant)?, self.basis.clone()?);
        match is_wanted {
            true => open.is_wanted = false,
            false => open.has_chore = false,
        }
        let errand = match open.stage {
            Stage::Open if is_wanted => Errand::Refill,
            Stage::Open if open.progress.stamp == basis.stamp => return None,
            Stage::Open => Errand::Report,
            Stage::Evicted | Stage::Sealed => Errand::Leave,
        };
        let refiller = open.refiller.take()?;
        if errand == Errand::Leave {
            open.stage = Stage::Sealed;
            open.blocks.seal();
        }
        Some(Job {
            errand,
            tenant,
            refiller,
            basis,
            failures: open.failure.as_ref().map_or(0, |it| it.in_a_row),
        })
    }

    pub(super) fn finish(&mut self, job: Job, outcome: Result<Outcome>, now: Instant) {
        let has_reported = job.has_reported(&outcome);
        let Job {
            errand,
            tenant,
            refiller,
            basis,
            failures,
        } = job;
        let is_outdated = matches!(outcome, Ok(Outcome::Outdated));
        self.is_outdated |= is_outdated && basis.edition == self.edition;
        self.note(&outcome, errand, now);

        let is_own = |open: &&mut OpenKey<_>| Arc::ptr_eq(&open.blocks, refiller.blocks());
        let Some(open) = self.keys.get_mut(&tenant).filter(is_own) else {
            let departed = self.departed.get_mut(&tenant);
            if let Some(progress) = departed.filter(|_| errand == Errand::Report && has_reported)
                && progress.reached <= refiller.own_ceiling()
            {
                progress.stamp = basis.stamp;
            }
            if errand != Errand::Leave || is_outdated {
                self.retire(tenant, refiller);
            }
            return;
        };
        if has_reported {
            open.progress.stamp = basis.stamp;
        }
        if refiller.has_acted_on(&basis.view) {
            open.checked = basis.edition;
        }
        open.refiller = Some(refiller);
        open.failure = outcome.err().map(|error| Failure {
            error,
            at: now,
            edition: basis.edition,
            in_a_row: failures.saturating_add(1),
        });
        match open.stage {
            // If the give-back has failed, it leaves a gap.
            Stage::Sealed if !is_outdated => self.remove(tenant),
            Stage::Sealed | Stage::Evicted => self.add_chore(tenant),
            // Its callers ask again for what they still lack.
            Stage::Open => self.woken.push(Arc::clone(&open.changed)),
        }
        self.trim();
    }

    fn note(&mut self, outcome: &Result<Outcome>, errand: Errand, now: Instant) {
        match outcome {
            Ok(_) => self.job_trouble = None,
            Err(error) if is_passing(error) => {
                if self.job_trouble.replace((error.clone(), now)).is_none() {
                    let generator = S::settings(&self.plan).0.name();
                    tracing::warn!(generator, "cannot reserve: {error}");
                }
            }
            Err(_) => {}
        }
        if let (Err(error), Errand::Leave, Some(_)) = (outcome, errand, &self.end) {
            self.leaving_error.get_or_insert_with(|| error.clone());
        }
    }

    pub(super) fn release(&mut self) {
        self.running -= 1;
    }
}
