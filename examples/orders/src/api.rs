//! The HTTP routes. Each finds its table by a user or by an order ID.

use std::sync::Arc;

use axum::Json;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use nivid::shards::ShardPlan;
use nivid::{Generator, Id};
use serde::Deserialize;

use crate::tables::{Order, Tables};

const MAX_BODY_BYTES: usize = 4096;

pub(crate) struct Shop {
    pub(crate) ids: Generator,
    pub(crate) plan: ShardPlan,
    pub(crate) tables: Tables,
}

pub(crate) fn routes(shop: Arc<Shop>) -> axum::Router {
    axum::Router::new()
        .route("/orders", post(create))
        .route("/orders/{id}", get(find))
        .route("/users/{user_id}/orders", get(list))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(shop)
}

type Failure = (StatusCode, String);

#[derive(Deserialize)]
struct NewOrder {
    user_id: u32,
    item: String,
}

async fn create(
    State(shop): State<Arc<Shop>>,
    Json(NewOrder { user_id, item }): Json<NewOrder>,
) -> Result<(StatusCode, Json<Order>), Failure> {
    let ids = shop.ids.with_key(&user_id.to_string()).map_err(failed)?;
    let id = ids.next_async().await.map_err(failed)?;
    let place = shop.plan.route(id).map_err(failed)?.into_owned();
    let order = Order { id, user_id, item };
    let order = blocking(move || shop.tables.insert(&place, &order).map(|()| order)).await?;
    Ok((StatusCode::CREATED, Json(order)))
}

async fn find(State(shop): State<Arc<Shop>>, Path(id): Path<Id>) -> Result<Json<Order>, Failure> {
    let missing = || (StatusCode::NOT_FOUND, format!("there is no order {id}\n"));
    // The plan refuses an ID that the generator cannot have issued.
    let place = shop.plan.route(id).map_err(|_| missing())?.into_owned();
    let order = blocking(move || shop.tables.by_id(&place, id)).await?;
    order.map(Json).ok_or_else(missing)
}

#[derive(Deserialize)]
struct Page {
    /// The last ID of the page before: IDs rise with time, so they serve as cursors.
    #[serde(default)]
    after: Id,
}

async fn list(
    State(shop): State<Arc<Shop>>,
    Path(user_id): Path<u32>,
    Query(page): Query<Page>,
) -> Result<Json<Vec<Order>>, Failure> {
    let place = shop.plan.route_key(&user_id.to_string());
    let place = place.map_err(failed)?.into_owned();
    let orders = blocking(move || shop.tables.by_user(&place, user_id, page.after)).await?;
    Ok(Json(orders))
}

async fn blocking<T: Send + 'static>(
    query: impl FnOnce() -> rusqlite::Result<T> + Send + 'static,
) -> Result<T, Failure> {
    let outcome = tokio::task::spawn_blocking(query).await.map_err(failed)?;
    outcome.map_err(failed)
}

/// The cause goes to the log only: it may name files and hosts.
fn failed(error: impl std::error::Error) -> Failure {
    eprintln!("error: {error}");
    let advice = "orders are unavailable; try again later\n";
    (StatusCode::SERVICE_UNAVAILABLE, advice.to_owned())
}
