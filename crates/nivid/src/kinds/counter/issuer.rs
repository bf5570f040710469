//! A counter in one process: one tally, and the keeper that refills it.

use std::sync::Arc;

use super::builder::Plan;
use crate::kinds::blocks::{Caller, Refiller, Tally};
use crate::reserve::{
    Driver, Issuer, Keeper, Ledger, Link, MAX_WINDOW, Next, Refusal, Refused, Run, spawn_keeper,
};
use crate::{Result, Store};

pub(crate) struct CountIssuer {
    pub(super) tally: Arc<Tally>,
    pub(super) link: Arc<Link>,
    plan: Arc<Plan>,
}

impl Issuer for CountIssuer {
    type Plan = Plan;

    fn start(plan: &Arc<Plan>, store: &Arc<dyn Store>, driver: Driver, opening: bool) -> Arc<Self> {
        let terms = &plan.terms;
        let issuer = Arc::new(Self {
            tally: Arc::new(Tally::new(plan.count.clone(), plan.step)),
            link: Arc::new(Link::new(driver.clone(), store.location(), terms.timeout)),
            plan: Arc::clone(plan),
        });
        let keeper = CountKeeper {
            refiller: Refiller::new(Arc::clone(&issuer.tally), terms, plan.sizing),
            ledger: Ledger::new(Arc::clone(store), driver, terms.timeout).impatient(),
            issuer: Arc::clone(&issuer),
            prepared: false,
        };
        spawn_keeper(&issuer.link, terms.name().to_owned(), keeper, opening);
        issuer
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn seal(&self) {
        self.tally.seal();
    }
}

impl CountIssuer {
    /// Takes from 1 to `wanted` values. It never waits. `refused` is this call's failed draw, if
    /// it has made one: dropping that could leave a gap.
    pub(super) fn attempt(
        &self,
        refused: Option<Refused>,
        caller: &mut Caller,
        wanted: u64,
    ) -> Result<Run, Refusal> {
        let at_once = wanted.min(MAX_WINDOW);
        let refused = match refused.map_or_else(|| self.tally.supply.draw(at_once), Err) {
            Ok(run) => return Ok(run),
            Err(refused) => refused,
        };
        let mut locked = self.tally.supply.lock();
        if let Some(run) = locked.redraw(Some(refused), at_once) {
            return Ok(run);
        }
        let (taken, limit) = Tally::take(&mut locked, &self.link, caller, wanted)?;
        locked.offer(limit, |_, position| self.plan.value_at(position));
        Ok(Run {
            first: self.plan.value_at(taken.start),
            count: taken.end - taken.start,
        })
    }
}

struct CountKeeper {
    issuer: Arc<CountIssuer>,
    ledger: Ledger,
    refiller: Refiller,
    prepared: bool,
}

impl Keeper for CountKeeper {
    async fn step(&mut self) -> Result<Next> {
        if !self.prepared {
            self.issuer
                .plan
                .terms
                .open(&self.ledger, &self.issuer.link)
                .await?;
            self.prepared = true;
        }
        self.refiller.step(&self.ledger).await.map(Next::Rest)
    }

    async fn give_back(&mut self) -> Result<()> {
        self.refiller.give_back(&self.ledger).await
    }
}
