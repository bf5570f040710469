//! `/v1/public/{name}`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use nivid::Id;
use serde::Serialize;
use utoipa::ToSchema;

use crate::refusal::{Refusal, quote};
use crate::state::ServerState;
use crate::web::parameters;
use crate::web::refusal::HttpRefusal;
use crate::web::token::permit;

/// The same IDs in both forms, in the order of the request.
#[derive(Serialize, ToSchema)]
pub(super) struct PublicIds {
    /// In decimal.
    ids: Vec<String>,
    /// In their canonical spelling.
    public_ids: Vec<String>,
}

/// Turn IDs into public text, or back
///
/// Give either `id` or `public_id`, up to 256 times. This is not access control.
#[utoipa::path(
    get,
    path = "/v1/public/{name}",
    operation_id = "convert_public_ids",
    tag = "queries",
    params(
        ("name" = String, Path, description = "A generator of integers.", example = "snowflake"),
        ("id" = Option<Vec<String>>, Query, description = "An ID, in decimal."),
        ("public_id" = Option<Vec<String>>, Query, description = "A public text, in any letter case."),
    ),
    responses((status = 200, description = "All of them, or none.", body = PublicIds), HttpRefusal),
)]
pub(super) async fn convert(
    State(state): State<Arc<ServerState>>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Json<PublicIds>, HttpRefusal> {
    let permit = permit(&state, &headers)?;
    let counted = |refusal| state.refusals.count(refusal);
    let name = parameters::path_text(&uri.path()["/v1/public/".len()..]).map_err(counted)?;
    let (named, usage) = (permit.generator(&name)?, permit.usage);
    let (mut ids, mut texts) = (Vec::new(), Vec::new());
    for pair in parameters::pairs(uri.query()) {
        match pair.map_err(counted)? {
            (name, id) if name == "id" => ids.push(id),
            (name, text) if name == "public_id" => texts.push(text),
            (name, _) => {
                let message = format!("unknown parameter {}; use id or public_id", quote(&name));
                return Err(counted(Refusal::invalid(message)).into());
            }
        }
    }
    let ids = match (ids.is_empty(), texts.is_empty()) {
        (false, true) => named.parse_ids(&ids, usage)?,
        (true, false) => named.decode_public(&texts, usage).await?,
        _ => return Err(counted(Refusal::invalid("give either id or public_id")).into()),
    };
    Ok(Json(PublicIds {
        public_ids: named.encode_public(&ids, usage).await?,
        ids: ids.iter().map(Id::to_string).collect(),
    }))
}
