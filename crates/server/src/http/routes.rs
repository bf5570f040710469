//! Every route but `/v1/ids`. A new one is added here, and to the OpenAPI document.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::CACHE_CONTROL;
use axum::http::{HeaderValue, StatusCode, Uri};
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::get;

use super::problem::Problem;
use super::{health, metrics, openapi, queries, status};
use crate::fault::quote;
use crate::hub::Hub;

/// A handler that needs a token starts with [`caller`](super::caller).
pub(super) fn all(hub: &Arc<Hub>) -> Router {
    Router::new()
        .route(
            "/",
            get("Nivid hands out unique IDs. /openapi.json describes its routes.\n"),
        )
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready))
        .route("/openapi.json", get(openapi::document))
        .route("/metrics", get(metrics::scrape))
        .route("/v1/decode/{*id}", get(queries::decode))
        .route("/v1/make", get(queries::make))
        .route("/v1/range", get(queries::range))
        .route("/v1/route", get(queries::route))
        .route("/v1/status", get(status::status))
        .fallback(no_such_path)
        .method_not_allowed_fallback(wrong_method)
        .layer(map_response(forbid_caching))
        .with_state(Arc::clone(hub))
}

async fn no_such_path(State(hub): State<Arc<Hub>>, uri: Uri) -> Problem {
    let detail = format!(
        "there is nothing at {}; /openapi.json lists the routes",
        quote(uri.path())
    );
    Problem::new(StatusCode::NOT_FOUND, "not-found", detail).counted(&hub)
}

async fn wrong_method(State(hub): State<Arc<Hub>>) -> Problem {
    Problem::wrong_method("GET").counted(&hub)
}

async fn forbid_caching(mut response: Response) -> Response {
    response
        .headers_mut()
        .entry(CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    response
}
