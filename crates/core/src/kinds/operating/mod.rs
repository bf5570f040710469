//! What operators' calls share, whether they are on one generator or on a whole store.

pub(crate) mod context;
pub(crate) mod forget;
pub(crate) mod holder;
pub(crate) mod live_records;
pub(crate) mod many;
pub(crate) mod repair;
