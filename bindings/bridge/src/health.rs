//! A generator's health, as JSON.

use std::time::Duration;

use nivid::{Error, Health};
use serde_json::{Value, json};

pub(crate) fn describe(health: Health) -> Value {
    let millis =
        |span: Option<Duration>| span.map(|it| u64::try_from(it.as_millis()).unwrap_or(u64::MAX));
    let problem = |error: Option<Error>| {
        error.map(|it| json!({ "kind": it.kind().code(), "message": it.message() }))
    };
    json!({
        "store_id": health.store_id,
        "can_issue": health.can_issue,
        "reserves_on_demand": health.reserves_on_demand,
        "trouble": problem(health.trouble),
        "pause": problem(health.pause),
        "node": health.node,
        "reserved_ids": health.reserved_ids,
        "reserved_for_ms": millis(health.reserved_for),
        "remaining_ids": health.remaining_ids,
        "exhausted_in_ms": millis(health.exhausted_in),
        "period_ends_in_ms": millis(health.period_ends_in),
        "open_keys": health.open_keys,
        "issued": health.issued,
        "waits": health.waits,
        "clock_steps": health.clock_steps,
        "node_changes": health.node_changes,
        "order_breaks": health.order_breaks,
        "store_alarms": health.store_alarms,
    })
}
