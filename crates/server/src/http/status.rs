//! `/v1/status`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use nivid_service::Status;
use utoipa::ToSchema;

use super::caller;
use super::problem::Problem;
use crate::hub::Hub;

/// As `nivid status --json` prints it.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes `Status`")]
struct StoreStatus {
    /// Its `location`, `id`, `durability`, `durability_reason` and `skew_ms`.
    #[schema(value_type = Object)]
    store: (),
    /// Each one's `name`, `kind`, `holders` and headroom.
    #[schema(value_type = Vec<Object>)]
    generators: (),
    /// What needs attention, each with its remedy.
    findings: Vec<String>,
}

/// The store, and each generator's holders and headroom
#[utoipa::path(
    get,
    path = "/v1/status",
    tag = "operations",
    responses((status = 200, description = "What the store holds now, findings or not.", body = StoreStatus), Problem),
)]
pub(super) async fn status(
    State(hub): State<Arc<Hub>>,
    headers: HeaderMap,
) -> Result<Json<Status>, Problem> {
    Ok(Json(caller(&hub, &headers)?.status().await?))
}
