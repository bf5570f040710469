//! Spreads out the renewals of a process with hundreds of Snowflakes. Each renewal is a synced
//! write, so at the usual pace they would keep a core busy even when nobody calls.

use std::sync::Arc;
use std::time::Duration;

use crate::reserve::RecordStore;

const RENEWALS_A_SECOND: u64 = 25;
/// After a crash, the node IDs stay reserved for this much longer at most.
const LONGEST_INTERVAL: Duration = Duration::from_secs(30);

/// One generator's place among those of its process and store that have the default lease.
pub(super) struct Crowd(Arc<Members>);

/// They are counted by their references to this.
#[derive(Default)]
struct Members;

impl Crowd {
    pub(super) fn join(records: &RecordStore) -> Self {
        Self((records.driver()).shared(format!("the Snowflakes of {}", records.location())))
    }

    /// How long each should go between two renewals.
    pub(super) fn interval(&self) -> Duration {
        let members = Arc::strong_count(&self.0) as u64;
        Duration::from_secs(members / RENEWALS_A_SECOND).min(LONGEST_INTERVAL)
    }
}
