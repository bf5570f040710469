//! A serial's checked settings, and the count that they give to each period.

use std::time::Duration;

use super::template::Template;
use crate::kinds::blocks::{CommonPlan, Count, Sizing};
use crate::kinds::keyed::TenantKey;
use crate::reserve::{DEFAULT_MAX_SKEW, keys};
use crate::{Error, ErrorKind, Result};

/// How many seconds before a period a busy serial reserves its first block.
pub(super) const LEAD_S: i64 = 60;
/// Nobody claims a period longer before its start than this: the lead, and a clock that is ahead.
pub(crate) const CLAIM_MARGIN_S: i64 = LEAD_S + 2 * DEFAULT_MAX_SKEW.as_secs() as i64;

pub(crate) struct Plan {
    pub(super) common: CommonPlan,
    pub(super) sizing: Sizing,
    pub(super) template: Template,
    pub(super) max_skew: Duration,
}

impl Plan {
    /// The count of the period that has the Unix `second`.
    pub(super) fn count_at(&self, second: i64) -> Result<Count> {
        let start_ms = self.template.period_start(second);
        Ok(Count {
            first_claim_ms: start_ms.map(|start_ms| start_ms - CLAIM_MARGIN_S * 1000),
            ..self.count_of(self.template.dated(second)?.period())
        })
    }

    /// [`count_at`](Self::count_at), for one key.
    pub(super) fn keyed_count_at(&self, tenant: &TenantKey, second: i64) -> Result<Count> {
        let (count, dated) = (self.count_at(second)?, self.template.dated(second)?);
        Ok(count.for_tenant(self.common.name(), dated.period(), tenant))
    }

    /// A position is the number itself, or for `{random}` the count that is shuffled into it.
    pub(super) fn count_of(&self, period: &str) -> Count {
        let name = self.common.name();
        let positions = u64::from(!self.template.is_random())..10u64.pow(self.template.digits());
        let (when, wait) = match self.template.zone() {
            Some(_) => (
                format!(" for the period {period}"),
                "wait for the next period, or ",
            ),
            None => Default::default(),
        };
        let exhausted = format!(
            "all {} numbers of {name}{when} are used or reserved; {wait}move to a template with \
             more digits",
            positions.end - positions.start
        );
        Count {
            key: keys::count(name, Some(period)),
            positions,
            exhausted: Error::new(ErrorKind::Exhausted, exhausted).into(),
            scale: None,
            first_claim_ms: None,
            tenant: None,
        }
    }
}
