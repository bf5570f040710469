//! Meituan Leaf's two routes. As in Leaf, they take any method, and refuse with a 500.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::routing::any;
use nivid::{Batch, Id};

use super::spring::as_spring_routes;
use crate::refusal::{Class, Refusal, quote};
use crate::state::{Permit, ServerState};
use crate::tags;
use crate::web::parameters;
use crate::web::refusal::HttpRefusal;
use crate::web::token::credential;

/// Its name in `tokenless`.
pub(crate) const NAME: &str = "leaf";
const SEGMENT: &str = "/api/segment/get/";

pub(crate) fn routes() -> Router<Arc<ServerState>> {
    as_spring_routes(&format!("{SEGMENT}{{key}}"), any(segment))
        .merge(as_spring_routes("/api/snowflake/get/{key}", any(snowflake)))
}

async fn snowflake(
    State(state): State<Arc<ServerState>>,
    request: Request,
) -> Result<String, HttpRefusal> {
    let name = state.catalog.load().server.leaf.clone();
    let name = name.ok_or_else(|| HttpRefusal::nothing_at(&state, request.uri()))?;
    let permit = state.tokenless_permit(NAME, credential(request.headers()))?;
    let named = permit.generator(&name).map_err(with_leafs_status)?;
    Ok(named
        .issue_integer(&mut Batch::default(), permit.usage)
        .await
        .map_err(with_leafs_status)?
        .to_string())
}

async fn segment(
    State(state): State<Arc<ServerState>>,
    request: Request,
) -> Result<String, HttpRefusal> {
    let (head, _) = request.into_parts();
    if state.catalog.load().server.leaf.is_none() {
        return Err(HttpRefusal::nothing_at(&state, &head.uri));
    }
    let permit = state.tokenless_permit(NAME, credential(&head.headers))?;
    let key = head.uri.path()[SEGMENT.len()..].trim_end_matches('/');
    let id = next_of(&state, &permit, key).await;
    Ok(id.map_err(with_leafs_status)?.to_string())
}

async fn next_of(state: &ServerState, permit: &Permit<'_>, key: &str) -> Result<Id, Refusal> {
    let counted = |refusal| state.refusals.count(refusal);
    let key = parameters::path_text(key).map_err(counted)?;
    let table = permit.catalog.tags.as_ref().map(|tags| &tags.table);
    // A tag that the token may not use is skipped here, so that it is refused below like any name.
    if let Some(table) = table.filter(|_| permit.grant.allows(&key))
        && let Some(tag) = table.tag(&key).map_err(|error| counted(error.into()))?
    {
        if permit.catalog.generators.contains_key(&*key) {
            return Err(counted(tags::ambiguous(&key).into()));
        }
        return tag
            .next_async()
            .await
            .inspect(|_| permit.usage.count_issued(1))
            .inspect_err(|_| permit.usage.count_refusal())
            .map_err(|error| counted(error.into()));
    }
    let named = permit.generator(&key)?;
    match named.settings.kind() {
        "counter" => {
            named
                .issue_integer(&mut Batch::default(), permit.usage)
                .await
        }
        other => Err(named.refusals.count(Refusal::invalid(format!(
            "{} is of the kind {other}; name a counter",
            quote(&key)
        )))),
    }
}

fn with_leafs_status(refusal: Refusal) -> HttpRefusal {
    match refusal.class {
        Class::Unauthenticated | Class::Forbidden => refusal.into(),
        _ => HttpRefusal::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            refusal.code,
            refusal.message,
        ),
    }
}
