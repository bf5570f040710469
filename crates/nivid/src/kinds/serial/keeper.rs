//! The store's side of a serial: a refiller for the present period, and shortly before its end one
//! for the next, so that no caller waits at midnight.

use std::sync::Arc;
use std::time::Duration;

use super::Template;
use super::builder::Plan;
use super::issuer::{Period, SerialIssuer};
use super::key::Key;
use crate::Result;
use crate::clock::{show, span};
use crate::kinds::blocks::{Refiller, Sizing, Tally};
use crate::reserve::{Keeper, Ledger, Next};
use crate::sync::lock;

/// How many seconds before a period its first block is reserved.
const LEAD_S: i64 = 60;
/// As the default `max_skew` of a Snowflake.
const WARNING_SKEW_US: i64 = 10_000_000;
/// How far ahead the end of a period is looked for.
const HORIZON_S: i64 = 24 * 3600;
const SHORTEST_REST: Duration = Duration::from_millis(1);
const SIZING: Sizing = Sizing {
    block: None,
    max_block: 10_000_000,
    scarce: true,
};

pub(super) struct PeriodKeeper {
    issuer: Arc<SerialIssuer>,
    plan: Arc<Plan>,
    ledger: Ledger,
    prepared: bool,
    key: Option<Key>,
    outlook: Option<Outlook>,
    refillers: Vec<(String, Refiller)>,
    /// Sealed, and kept until its give-back has ended, since a close can interrupt that.
    retiring: Option<Refiller>,
}

/// A period, from the Unix second at which it was looked at.
#[derive(Clone)]
struct Outlook {
    period: String,
    since: i64,
    /// The first second of the next period, or else the horizon.
    until: i64,
    next: Option<String>,
}

impl Outlook {
    /// A period may end just past the horizon, so that is moved on while a full lead remains.
    fn holds_at(&self, second: i64) -> bool {
        let margin = if self.next.is_some() { 0 } else { LEAD_S };
        (self.since..self.until - margin).contains(&second)
    }

    fn at(template: &Template, since: i64) -> Result<Self> {
        let period_at = |second| {
            template
                .stamp(second)
                .map(|stamp| stamp.period().to_owned())
        };
        let period = period_at(since)?;
        // A search, because a zone's day may start at any hour, or be 23 or 25 hours long.
        let (mut inside, mut until) = (since, since + HORIZON_S);
        while until - inside > 1 {
            let middle = inside.midpoint(until);
            if period_at(middle)? == period {
                inside = middle
            } else {
                until = middle
            }
        }
        Ok(Self {
            next: Some(period_at(until)?).filter(|next| *next != period),
            period,
            since,
            until,
        })
    }
}

impl Keeper for PeriodKeeper {
    async fn step(&mut self) -> Result<Next> {
        if !self.prepared {
            self.prepare().await?;
        }
        let (second, outlook) = self.look()?;
        let is_ending = second >= outlook.until - LEAD_S;
        let wake_at = if is_ending {
            outlook.until
        } else {
            outlook.until - LEAD_S
        };
        {
            let mut state = lock(&self.issuer.state);
            state.wake_at = wake_at;
            state.period_ends = outlook.next.is_some().then_some(outlook.until);
        }

        let recheck = self.refill(&outlook.period).await?;
        if !self.issuer.link.is_open() {
            // A failure while opening ends the keeper, so callers are let in only after this step.
            return Ok(Next::Rest(Some(Duration::ZERO)));
        }
        let next = outlook.next.filter(|_| is_ending);
        if next.is_some() || self.refillers.len() > 1 {
            // Callers need not wait for the rest.
            self.issuer.link.report_success();
        }
        if let Some(next) = &next {
            self.refill(next).await?;
        }
        self.retire(|period| period != outlook.period && Some(period) != next.as_deref())
            .await;

        let now_us = self.issuer.now_us(&mut lock(&self.issuer.state));
        let rest = span(now_us, wake_at.saturating_mul(1_000_000)).max(SHORTEST_REST);
        Ok(Next::Rest(Some(
            recheck.map_or(rest, |recheck| recheck.min(rest)),
        )))
    }

    async fn give_back(&mut self) -> Result<()> {
        let mut result = Ok(());
        let open = self.refillers.iter_mut().map(|(_, refiller)| refiller);
        for refiller in open.chain(&mut self.retiring) {
            refiller.tally().seal();
            result = result.and(refiller.give_back(&self.ledger).await);
        }
        result
    }
}

impl PeriodKeeper {
    pub(super) fn new(issuer: Arc<SerialIssuer>, ledger: Ledger) -> Self {
        Self {
            plan: Arc::clone(&issuer.plan),
            issuer,
            ledger,
            prepared: false,
            key: None,
            outlook: None,
            refillers: Vec::new(),
            retiring: None,
        }
    }

    async fn prepare(&mut self) -> Result<()> {
        let (plan, ledger) = (&self.plan, &self.ledger);
        if plan.template.is_random() {
            Key::check_not_lost(plan, ledger).await?;
        }
        plan.terms.open(ledger, &self.issuer.link).await?;
        // A wrong date repeats nothing, so it is no reason to refuse.
        if plan.template.zone().is_some()
            && let Ok(Some(time)) = ledger.clock().await
            && time.skew_us.abs() > WARNING_SKEW_US
        {
            tracing::warn!(
                generator = plan.terms.name(),
                "the store's clock shows {}, so the dates of serials may be wrong; correct the \
                 clock that is wrong",
                show(time.unix_us)
            );
        }
        self.prepared = true;
        Ok(())
    }

    fn look(&mut self) -> Result<(i64, Outlook)> {
        let second = self
            .issuer
            .now_us(&mut lock(&self.issuer.state))
            .div_euclid(1_000_000);
        let template = &self.plan.template;
        let outlook = match self.outlook.take() {
            // A zone that turns its clocks back over midnight can leave a period and return to it.
            Some(known)
                if known.holds_at(second) && template.stamp(second)?.period() == known.period =>
            {
                known
            }
            _ => Outlook::at(template, second)?,
        };
        Ok((second, self.outlook.insert(outlook).clone()))
    }

    async fn refill(&mut self, period: &str) -> Result<Option<Duration>> {
        let place = match self.refillers.iter().position(|(name, _)| name == period) {
            Some(place) => place,
            None => self.begin(period).await?,
        };
        self.refillers[place].1.step(&self.ledger).await
    }

    async fn begin(&mut self, period: &str) -> Result<usize> {
        let (plan, count) = (&self.plan, self.plan.count_of(period));
        if plan.template.is_random() {
            // Read for each period: if the store lost it, newer processes have made another.
            self.key = Some(Key::establish(plan, &self.ledger, self.key).await?);
        }
        let permutation = self.key.map(|key| key.permutation(plan, &count.key));
        let tally = Arc::new(Tally::new(count, 1));
        let mut refiller = Refiller::new(Arc::clone(&tally), &plan.terms, SIZING);
        if let Some((_, latest)) = self.refillers.last() {
            refiller.expect_traffic_of(latest);
        }
        self.refillers.push((period.to_owned(), refiller));
        lock(&self.issuer.state).periods.push(Period {
            name: period.to_owned(),
            tally,
            permutation,
        });
        Ok(self.refillers.len() - 1)
    }

    async fn retire(&mut self, is_over: impl Fn(&str) -> bool) {
        while let Some(place) = self
            .refillers
            .iter()
            .position(|(period, _)| is_over(period))
        {
            let (period, refiller) = self.refillers.remove(place);
            {
                let mut state = lock(&self.issuer.state);
                state.periods.retain(|open| open.name != period);
                refiller.tally().seal();
                let counts = refiller.tally().health(&self.issuer.link);
                state.past.issued += counts.issued;
                state.past.store_alarms += counts.store_alarms;
            }
            // If this fails, a period that is over is left with a gap.
            let _ = self.retiring.insert(refiller).give_back(&self.ledger).await;
            self.retiring = None;
        }
    }
}
