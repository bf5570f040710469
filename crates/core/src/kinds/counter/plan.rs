//! A counter's settings, checked and turned into positions.

use crate::kinds::blocks::{CommonPlan, Count, Scale, Sizing};
use crate::kinds::keyed::TenantKey;

pub(crate) struct Plan {
    pub(super) common: CommonPlan,
    pub(super) count: Count,
    pub(super) sizing: Sizing,
    pub(super) scale: Scale,
}

impl Plan {
    pub(super) fn keyed_count(&self, tenant: &TenantKey) -> Count {
        (self.count).for_tenant(self.common.name(), TenantKey::NO_PERIOD, tenant)
    }
}
