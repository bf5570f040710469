//! A pool's node records, as the statuses of all the generators that share it see them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::plan::Plan;
use crate::Result;
use crate::reserve::{RecordStore, Reservation, keys};

pub(super) struct Occupancy {
    /// The records that have the generators' constants, by rising node ID.
    pub(super) nodes: Vec<(u64, Reservation)>,
    is_reported: AtomicBool,
}

impl Occupancy {
    pub(super) async fn read(records: &RecordStore, plan: &Plan) -> Result<Arc<Self>> {
        let read = async {
            // One listing serves every pool.
            let listed = records.once_in_survey(keys::NODES, records.list(keys::NODES));
            let (listed, prefix) = (listed.await?, keys::nodes(&plan.pool));
            let from_pool = &listed[listed.partition_point(|(key, _)| *key < prefix)..];
            let mut nodes = Vec::new();
            for (key, text) in from_pool.iter().take_while(|it| it.0.starts_with(&prefix)) {
                if let Some(node) = plan.node_of_key(key) {
                    nodes.push((node, records.parse(key, text.clone())?.record));
                }
            }
            nodes.sort_by_key(|(node, _)| *node);
            Ok(Self {
                nodes,
                is_reported: AtomicBool::new(false),
            })
        };
        // Generators that agree in these read the same node IDs out of the same keys.
        let name = format!("{} {}", plan.node_key(0), plan.layout.spec());
        records.once_in_survey(&name, read).await
    }

    /// True only for the first generator that asks, which then reports on the whole pool.
    pub(super) fn take_report(&self) -> bool {
        !self.is_reported.swap(true, Ordering::Relaxed)
    }
}
