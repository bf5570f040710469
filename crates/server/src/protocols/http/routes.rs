//! Every route but `/v1/ids`. A new one is added here, and to the OpenAPI document.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CACHE_CONTROL;
use axum::http::{HeaderValue, Uri};
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::get;
use axum::{Extension, Router};

use super::generators::Start;
use super::{console, generators, health, metrics, openapi, public, queries, status};
use crate::compat::{leaf, vesta};
use crate::state::ServerState;
use crate::web::refusal::HttpRefusal;

/// A handler that needs a token starts with [`permit`](crate::web::token::permit).
pub(super) fn all(state: &Arc<ServerState>) -> Router {
    Router::new()
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready))
        .route("/openapi.json", get(openapi::document))
        .route("/metrics", get(metrics::scrape))
        .route("/v1/decode/{*id}", get(queries::decode))
        .route(
            "/v1/generators",
            get(generators::list).layer(Extension(Start::now())),
        )
        .route("/v1/make", get(queries::make))
        .route("/v1/public/{name}", get(public::convert))
        .route("/v1/range", get(queries::range))
        .route("/v1/route", get(queries::route))
        .route("/v1/status", get(status::status))
        .merge(console::routes())
        .merge(vesta::routes())
        .merge(leaf::routes())
        .fallback(no_such_path)
        .method_not_allowed_fallback(wrong_method)
        .layer(map_response(forbid_caching))
        .with_state(Arc::clone(state))
}

async fn no_such_path(State(state): State<Arc<ServerState>>, uri: Uri) -> HttpRefusal {
    HttpRefusal::nothing_at(&state, &uri)
}

async fn wrong_method(State(state): State<Arc<ServerState>>) -> HttpRefusal {
    HttpRefusal::wrong_method("GET").counted(&state)
}

async fn forbid_caching(mut response: Response) -> Response {
    response
        .headers_mut()
        .entry(CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    response
}
