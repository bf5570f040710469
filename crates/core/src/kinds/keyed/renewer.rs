//! The one renewer of all keys. It follows the root and the periods, and answers for the process.
//! The keys' own records are the work of jobs.

use std::sync::Arc;
use std::time::Duration;

use super::admission::Admission;
use super::dispatch;
use super::issuer::KeyedIssuer;
use super::limits::KeyLimits;
use super::series::Series;
use super::table::{Period, Table};
use crate::kinds::blocks::{BlockHolder, is_broken};
use crate::kinds::definition::StoreView;
use crate::reserve::{Driver, Next, Renewer, Waiters, spawn_renewer, trust};
use crate::{Error, ErrorKind, Result, Store};

/// How often it looks whether every key has reported a possible loss.
const REPORTS_RECHECK: Duration = Duration::from_millis(100);
const SHORTEST_REST: Duration = Duration::from_millis(1);

struct KeyedRenewer<S: Series> {
    issuer: Arc<KeyedIssuer<S>>,
    holder: BlockHolder,
    name: String,
    limits: KeyLimits,
}

/// Makes an issuer and starts its renewer.
pub(crate) fn start<S: Series>(
    plan: &Arc<S::Plan>,
    store: &Arc<dyn Store>,
    driver: Driver,
    opening: bool,
) -> Arc<KeyedIssuer<S>> {
    let (common, _) = S::settings(plan);
    let limits = common.per_key.expect("only such a plan is opened here");
    let waiters = Waiters::new(driver, store.location(), common.timeout);
    let issuer = Arc::new(KeyedIssuer::new(plan, waiters, limits.max_open_keys));
    let renewer = KeyedRenewer {
        holder: BlockHolder::new(&issuer.waiters, store, common),
        issuer: Arc::clone(&issuer),
        name: common.name().to_owned(),
        limits,
    };
    dispatch::start(&issuer, renewer.holder.records());
    spawn_renewer(&issuer.waiters, common.name().to_owned(), renewer, opening);
    issuer
}

impl<S: Series> Renewer for KeyedRenewer<S> {
    async fn step(&mut self) -> Result<Next> {
        let result = self.follow().await;
        self.issuer.change(|table| {
            table.trouble = result.as_ref().err().cloned();
            if table.trouble.is_some() {
                table.wake_all();
            }
        });
        result
    }

    async fn give_back(&mut self) -> Result<()> {
        let result = match self.holder.is_registered() {
            true => self.close_keys().await,
            false => Ok(()),
        };
        result.and(self.holder.unregister().await)
    }
}

impl<S: Series> KeyedRenewer<S> {
    async fn follow(&mut self) -> Result<Next> {
        let view = self.catch_up().await?;
        let has_reported = self.issuer.change(Table::ask_for_reports);
        if has_reported {
            self.holder.answer_if_registered(&view);
        }
        self.enter_period(&view).await?;
        let time_left = self.issuer.quietly(|table| table.series.time_left());
        let rests = [time_left, (!has_reported).then_some(REPORTS_RECHECK)];
        let rest = rests.into_iter().flatten().min();
        Ok(Next::Rest(rest.map(|rest| rest.max(SHORTEST_REST))))
    }

    /// The present view. From here on, no key issues until it has acted on it.
    async fn catch_up(&mut self) -> Result<Arc<StoreView>> {
        let notice = self.holder.records().observations().notice();
        let read = self.holder.read_view().await.and_then(|(view, _)| {
            self.issuer.change(|table| table.adopt(&view))?;
            self.holder.accept(&view);
            Ok(view)
        });
        if let Err(error) = &read {
            self.issuer.change(|table| {
                table.is_outdated = true;
                table.edition += u64::from(is_broken(error));
            });
            if is_broken(error) {
                self.holder.answer_anyway(notice);
            }
        }
        read
    }

    async fn enter_period(&mut self, view: &StoreView) -> Result<()> {
        let (plan, is_known) = self.issuer.quietly(|table| {
            let plan = table.series.plan_period()?;
            let is_known = (table.period.as_ref()).is_some_and(|it| it.plan.name == plan.name);
            Ok::<_, Error>((plan, is_known))
        })?;
        let records = Arc::clone(self.holder.records());
        if let Some(max_skew) = plan.max_skew.filter(|_| !is_known)
            && let Some(time) = records.clock().await?
        {
            time.check_skew(&records, max_skew)?;
        }
        let pause = view.count_refusal(&plan.count.key, plan.count.first_claim_ms, false);
        self.holder.register(view, pause).await?;
        if !is_known {
            let admission = Arc::new(Admission::new(&self.name, &plan.name, self.limits.max_keys));
            self.issuer.change(|table| {
                table.end_period();
                table.period = Some(Period { plan, admission });
                table.trouble = None;
            });
        }
        Ok(())
    }

    async fn close_keys(&mut self) -> Result<()> {
        let records = Arc::clone(self.holder.records());
        trust::check_root(&records).await?;
        self.catch_up().await?;
        self.issuer.change(Table::evict_all);
        let mut asked_under = None;
        loop {
            let view = self.catch_up().await?;
            let changed = self.issuer.changed.listen();
            if !self.issuer.quietly(|table| table.is_at_rest()) {
                if !self.issuer.quietly(|table| table.is_outdated) {
                    changed.await;
                }
            } else if asked_under.replace(view.notice.clone()).as_ref() != Some(&view.notice) {
                self.issuer.change(Table::ask_for_reports);
            } else {
                break;
            }
        }
        let (period, error) = self.issuer.quietly(|table| {
            (
                table.period.as_ref().map(|it| Arc::clone(&it.admission)),
                table.leaving_error.clone(),
            )
        });
        if let Some(admission) = period {
            admission.write(&records).await?;
        }
        error.map_or(Ok(()), Err)
    }
}

impl<S: Series> Drop for KeyedRenewer<S> {
    fn drop(&mut self) {
        let message = "the generator's background task has ended; open it again";
        self.issuer.end_with(Error::new(ErrorKind::System, message));
        self.issuer.stopped.raise();
    }
}
