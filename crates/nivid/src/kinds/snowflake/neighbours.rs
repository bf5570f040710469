//! Keeps a pool's promise that its generators never share an ID.
//!
//! Node records tell generators apart by their node and constant bits. That fails where one has
//! its shard field, which takes any value, in the place of such bits of another.

use std::collections::BTreeMap;

use super::plan::Plan;
use super::settings::{pool_of, shape_of};
use crate::layout::Role;
use crate::reserve::{Definition, Ledger, Opened, keys};
use crate::time::parse_duration;
use crate::{Error, ErrorKind, Layout, Result};

/// Checks the store and the definition. A new name is also checked against the others of its pool.
pub(super) async fn open_among_others(plan: &Plan, ledger: &Ledger) -> Result<Opened> {
    let own_key = keys::definition(plan.name());
    let own = ledger.read::<Definition>(&own_key).await?;
    if own.is_none_or(|stored| stored.record.settings.is_empty()) {
        for (key, text) in ledger.list(keys::DEFINITIONS).await? {
            // A damaged definition stops its own generator, and no other.
            let other = ledger.parse::<Definition>(&key, text).ok();
            if let Some((layout, pool)) = other.and_then(|it| layout_and_pool(&it.record.settings))
                && key != own_key
                && pool == plan.pool
                && shard_mask(&layout) != shard_mask(&plan.layout)
            {
                let other = key.trim_start_matches(keys::DEFINITIONS).escape_debug();
                let message = format!(
                    "{} ({}) could issue the IDs of {other} ({}), since their shard fields differ; \
                     give it that shard field, or `pool = \"NAME\"` if equal IDs do no harm",
                    plan.name(),
                    plan.layout.spec(),
                    layout.spec()
                );
                return Err(Error::new(ErrorKind::DefinitionMismatch, message));
            }
        }
    }
    plan.identity.open(ledger).await
}

fn layout_and_pool(settings: &BTreeMap<String, String>) -> Option<(Layout, String)> {
    let epoch = settings.get("epoch")?.parse().ok()?;
    let tick = parse_duration(settings.get("tick")?).ok()?;
    let layout = Layout::custom(settings.get("layout")?, epoch, tick).ok()?;
    let pool = pool_of(
        &shape_of(&layout).ok()?,
        settings.get("pool").map(String::as_str),
    )
    .ok()?;
    Some((layout, pool))
}

fn shard_mask(layout: &Layout) -> u64 {
    let shard = layout.field_of(Role::Shard);
    shard.map_or(0, |field| field.max() << field.shift())
}
