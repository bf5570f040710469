//! What load balancers and orchestrators ask. Neither route needs a token.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, Uri};

use super::problem::Problem;
use super::{credential, parameters};
use crate::fault::Class;
use crate::hub::Hub;

/// Whether the process runs
#[utoipa::path(get, path = "/healthz", tag = "operations", security(()), responses((status = 200, description = "It does.", body = String)))]
pub(super) async fn alive() -> &'static str {
    "ok\n"
}

/// Whether it can issue
///
/// It is unready while starting or draining, and when no generator can issue.
#[utoipa::path(
    get,
    path = "/readyz",
    tag = "operations",
    security(()),
    params(("generator" = Option<String>, Query, description = "Ask about this one only.")),
    responses((status = 200, description = "It can.", body = String), Problem),
)]
pub(super) async fn ready(
    State(hub): State<Arc<Hub>>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<&'static str, Problem> {
    let [generator] = parameters::read(uri.query(), ["generator"])?;
    let Err(mut fault) = hub.readiness(generator.as_deref()) else {
        return Ok("ready\n");
    };
    // The reason may name the store, its hosts and any generator.
    if fault.class == Class::Unavailable && !hub.sees_everything(credential(&headers)) {
        fault.message = "the server is not ready; its log says why".to_owned();
    }
    Err(fault.into())
}
