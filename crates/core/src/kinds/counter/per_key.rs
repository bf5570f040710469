//! A counter with a count for each key.

use std::ops::Range;
use std::sync::Arc;

use super::plan::Plan;
use crate::generator::source::Slots;
use crate::kinds::blocks::{CommonPlan, Count, Sizing};
use crate::kinds::keyed::{PeriodPlan, Series, TenantKey};
use crate::kinds::progression;
use crate::reserve::Driver;
use crate::{Id, Result};

pub(crate) struct CounterSeries(Arc<Plan>);

impl Series for CounterSeries {
    type Plan = Plan;
    type Id = Id;
    type PerKey = ();

    fn new(plan: &Arc<Plan>, _: &Driver) -> Self {
        Self(Arc::clone(plan))
    }

    fn settings(plan: &Plan) -> (&CommonPlan, Sizing) {
        (&plan.common, plan.sizing)
    }

    fn ids(slots: Slots<'_>) -> Result<&mut [Id]> {
        slots.integers()
    }

    fn period(&mut self) -> Result<&str> {
        Ok(TenantKey::NO_PERIOD)
    }

    fn plan_period(&mut self) -> Result<PeriodPlan> {
        Ok(PeriodPlan {
            name: TenantKey::NO_PERIOD.to_owned(),
            count: self.0.count.clone(),
            max_skew: None,
        })
    }

    fn write(&mut self, _: &str, (): &mut (), _: &Count, positions: Range<u64>, ids: &mut [Id]) {
        let scale = self.0.scale;
        progression::write(ids, scale.value_at(positions.start), scale.step);
    }
}
