//! Finds when the present period of a serial ends, and which one comes next.

use super::plan::{LEAD_S, Plan};
use crate::Result;
use crate::kinds::blocks::Count;

/// How far ahead the end of a period is looked for.
const HORIZON_S: i64 = 24 * 3600;

/// A period, from the Unix second at which it was looked at.
#[derive(Clone)]
pub(super) struct PeriodSpan {
    pub(super) period: String,
    since: i64,
    /// The first second of the next period, or else the horizon.
    pub(super) until: i64,
    pub(super) present: Count,
    pub(super) next: Option<Count>,
}

impl PeriodSpan {
    /// Whether this is still right at `second`. If no end was found, the period may end just past
    /// the horizon, so the search is repeated while there is still time to reserve ahead.
    pub(super) fn holds_at(&self, second: i64) -> bool {
        let margin = if self.next.is_some() { 0 } else { LEAD_S };
        (self.since..self.until - margin).contains(&second)
    }

    pub(super) fn at(plan: &Plan, since: i64) -> Result<Self> {
        let horizon = since + HORIZON_S;
        let end = plan.template.period_end(since)?;
        let end = end.filter(|end| *end <= horizon);
        Ok(Self {
            period: plan.template.dated(since)?.period().to_owned(),
            since,
            until: end.unwrap_or(horizon),
            present: plan.count_at(since)?,
            next: end.map(|end| plan.count_at(end)).transpose()?,
        })
    }
}
