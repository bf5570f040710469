//! The OpenAPI document, made from the handlers.

use std::sync::LazyLock;

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};

use super::{generators, health, ids, metrics, public, queries, status};
use crate::web::refusal::HttpRefusal;

#[derive(OpenApi)]
#[openapi(
    info(title = "Nivid", description = "Unique IDs that are never issued twice. In JSON an ID is always a string."),
    paths(ids::answer, queries::decode, queries::make, queries::range, queries::route, public::convert, generators::list, status::status, health::alive, health::ready, metrics::scrape),
    components(schemas(HttpRefusal)),
    // A server whose settings have no token needs none.
    security(("token" = []), ()),
)]
struct Api;

static DOCUMENT: LazyLock<String> = LazyLock::new(|| {
    let mut api = Api::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components
        .get_or_insert_default()
        .add_security_scheme("token", bearer);
    // GET and POST share a handler, and generated clients need a name for each.
    for item in api.paths.paths.values_mut() {
        if let Some(name) = item
            .post
            .as_mut()
            .and_then(|post| post.operation_id.as_mut())
        {
            name.push_str("_by_post");
        }
    }
    api.to_json().expect("it is plain data")
});

pub(super) async fn document() -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], DOCUMENT.as_str())
}
