//! The store's side of a serial: a refiller for the present period, and shortly before its end one
//! for the next, so that no caller of a busy serial waits at midnight.

use std::sync::Arc;
use std::time::Duration;

use super::issuer::{Period, SerialIssuer};
use super::key::Key;
use super::period_span::PeriodSpan;
use super::plan::{LEAD_S, Plan};
use crate::clock::span;
use crate::kinds::blocks::{BlockHolder, Count, HeldBlocks, Refiller};
use crate::kinds::definition::StoreView;
use crate::reserve::{Driver, Next, Renewer, Waiters, spawn_renewer};

use crate::{Result, Store};

const SHORTEST_REST: Duration = Duration::from_millis(1);

struct SerialRenewer {
    issuer: Arc<SerialIssuer>,
    plan: Arc<Plan>,
    holder: BlockHolder,
    key: Option<Key>,
    period_span: Option<PeriodSpan>,
    /// The refiller of a period that is over stays here until its give-back has ended. If a close
    /// interrupts that, the close can then finish it.
    refillers: Vec<Refiller>,
}

/// Makes an issuer and starts its renewer.
pub(super) fn start(
    plan: &Arc<Plan>,
    store: &Arc<dyn Store>,
    driver: Driver,
    opening: bool,
) -> Arc<SerialIssuer> {
    let common = &plan.common;
    let waiters = Waiters::new(driver, store.location(), common.timeout);
    let issuer = Arc::new(SerialIssuer::new(plan, waiters));
    let renewer = SerialRenewer {
        issuer: Arc::clone(&issuer),
        plan: Arc::clone(plan),
        holder: BlockHolder::new(&issuer.waiters, store, common),
        key: None,
        period_span: None,
        refillers: Vec::new(),
    };
    spawn_renewer(&issuer.waiters, common.name().to_owned(), renewer, opening);
    issuer
}

impl Renewer for SerialRenewer {
    async fn step(&mut self) -> Result<Next> {
        let view = self.holder.catch_up(&mut self.refillers).await?;
        self.adopt_key(&view)?;
        let (second, period_span) = self.present_period()?;
        let is_ending = second >= period_span.until - LEAD_S;
        let wake_at = if is_ending {
            period_span.until
        } else {
            period_span.until - LEAD_S
        };
        let period_ends = period_span.next.is_some().then_some(period_span.until);
        self.issuer.set_schedule(wake_at, period_ends);

        let present = self.place_of(second, &period_span.present).await?;
        self.holder.prepare(&view, &self.refillers[present]).await?;
        let records = Arc::clone(self.holder.records());
        let refilled = self.refillers[present].step(&records, &view).await;
        match refilled {
            Ok(Next::Again) => return refilled,
            // An error while opening ends the renewer, so the rest waits until callers have been
            // let in.
            _ if !self.issuer.waiters.is_open() => {
                return refilled.map(|_| Next::Rest(Some(Duration::ZERO)));
            }
            // A paused period refuses its own callers, so that its error ends with it.
            Err(error) => match self.refillers[present].pause(&view) {
                Some(pause) if pause.kind() == error.kind() => {}
                _ => return Err(error),
            },
            Ok(_) => {}
        }
        let next = period_span.next.filter(|_| is_ending);
        if next.is_some() || self.refillers.len() > 1 {
            // Callers need not wait for the rest.
            self.issuer.waiters.report_success();
        }
        if let Some(next) = next
            .as_ref()
            .filter(|it| view.count_pause(it.first_claim_ms).is_none())
        {
            let place = self.place_of(period_span.until, next).await?;
            // The traffic may change up to the last moment.
            let (now, start_us) = (records.driver().now(), period_span.until * 1_000_000);
            let start = now + span(self.issuer.now_us(), start_us);
            self.refillers[place].expect_traffic_of(&self.refillers[present], now, start);
            if let Next::Again = self.refillers[place].step(&records, &view).await? {
                return Ok(Next::Again);
            }
        }
        let is_next = |key: &str| next.as_ref().is_some_and(|next| next.key == key);
        self.retire(|key| key != period_span.present.key && !is_next(key))
            .await;

        let now_us = self.issuer.now_us();
        let rest = span(now_us, wake_at.saturating_mul(1_000_000)).max(SHORTEST_REST);
        Ok(Next::Rest(Some(rest)))
    }

    async fn give_back(&mut self) -> Result<()> {
        self.refillers.iter().for_each(|it| it.blocks().seal());
        self.holder.retire(&mut self.refillers).await
    }
}

impl SerialRenewer {
    /// Takes the key from the definition. A store that lost the key may have been given another.
    /// Blocks in hand would then print the same numbers as other blocks, so they are dropped.
    fn adopt_key(&mut self, view: &StoreView) -> Result<()> {
        let key = Key::of(self.plan.common.name(), &view.definition)?;
        let key = key.filter(|_| self.plan.template.is_random());
        if std::mem::replace(&mut self.key, key) != key {
            std::mem::take(&mut self.refillers)
                .iter()
                .for_each(|it| self.issuer.end_period(it.blocks()));
        }
        Ok(())
    }

    fn present_period(&mut self) -> Result<(i64, PeriodSpan)> {
        let second = self.issuer.now_us().div_euclid(1_000_000);
        let template = &self.plan.template;
        let period_span = match self.period_span.take() {
            // A zone that turns its clocks back over midnight can leave a period and return to it.
            Some(known)
                if known.holds_at(second) && template.dated(second)?.period() == known.period =>
            {
                known
            }
            _ => PeriodSpan::at(&self.plan, second)?,
        };
        Ok((second, self.period_span.insert(period_span).clone()))
    }

    /// The place of the refiller for `count`, whose period has the Unix `second`.
    async fn place_of(&mut self, second: i64, count: &Count) -> Result<usize> {
        let mut open = self.refillers.iter();
        if let Some(place) = open.position(|it| it.blocks().count.key == count.key) {
            return Ok(place);
        }
        let (plan, records) = (&self.plan, self.holder.records());
        if plan.template.zone().is_some()
            && let Some(time) = records.clock().await?
        {
            time.check_skew(records, plan.max_skew)?;
        }
        let name = plan.template.dated(second)?.period().to_owned();
        let permutation = self
            .key
            .map(|key| key.permutation(&plan.template, &count.key));
        let blocks = Arc::new(HeldBlocks::new(count.clone(), 1));
        let refiller = Refiller::new(Arc::clone(&blocks), &plan.common, plan.sizing);
        if let Some(latest) = self.refillers.last() {
            let now = records.driver().now();
            refiller.expect_traffic_of(latest, now, now);
        }
        self.refillers.push(refiller);
        self.issuer.add_period(Period {
            name,
            blocks,
            permutation,
        });
        Ok(self.refillers.len() - 1)
    }

    async fn retire(&mut self, is_over: impl Fn(&str) -> bool) {
        while let Some(place) = self
            .refillers
            .iter()
            .position(|it| is_over(&it.blocks().count.key))
        {
            self.issuer.end_period(self.refillers[place].blocks());
            // If this fails, a period that is over is left with a gap.
            let _ = self.refillers[place].give_back(self.holder.records()).await;
            self.refillers.remove(place);
        }
    }
}
