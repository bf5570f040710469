//! What an operator wants to know at the start: how long each generator can run without the store,
//! and how many more servers would find a node ID.

use std::sync::Arc;

use nivid::admin::Survey;
use nivid::time::format_duration;

use crate::catalog::Catalog;

/// Logs a line for each principal generator that `previous` did not have.
pub(crate) async fn headroom(catalog: Arc<Catalog>, previous: Option<Arc<Catalog>>) {
    // Reading a pool blocks.
    let _ = tokio::task::spawn_blocking(move || {
        let survey = Survey::default();
        for named in catalog.principal() {
            let is_new = previous
                .as_ref()
                .is_none_or(|old| !old.generators.contains_key(named.name()));
            let Some(health) = named
                .health()
                .filter(|_| is_new && named.opened().is_some())
            else {
                continue;
            };
            let snowflake = named.settings.snowflake().ok();
            let pool = (snowflake.zip(catalog.store.clone())).and_then(|(builder, store)| {
                builder.clone().admin(store).ok()?.status_in(&survey).ok()
            });
            tracing::info!(
                generator = named.name(),
                store_id = health.store_id,
                node = health.node,
                free_node_ids = pool.map(|pool| pool.free_node_ids),
                runs_without_store_for = health.reserved_for.map(format_duration),
                reserved_ids = health.reserved_ids,
                "opened"
            );
        }
    })
    .await;
}
