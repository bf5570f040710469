//! `/v1/generators`: what this server offers, and how each is doing. It calls no store.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::HeaderMap;
use axum::{Extension, Json};
use nivid::config::Settings;
use nivid::time::format_time;
use nivid::time::now_unix_ms;
use serde::Serialize;
use utoipa::ToSchema;

use crate::access::Grant;
use crate::named_generator::NamedGenerator;
use crate::state::ServerState;
use crate::web::refusal::HttpRefusal;
use crate::web::token::permit;

/// When the server started.
#[derive(Clone, Copy)]
pub(super) struct Start {
    unix_ms: i64,
    instant: Instant,
}

impl Start {
    pub(super) fn now() -> Self {
        Self {
            unix_ms: now_unix_ms(),
            instant: Instant::now(),
        }
    }
}

/// A server and its generators.
#[derive(Serialize, ToSchema)]
pub(super) struct Generators {
    version: &'static str,
    /// When the server started, and so its counts. RFC 3339, in UTC.
    started: String,
    /// By a clock that never steps: the time to divide by for a rate.
    uptime_ms: u64,
    /// What `/readyz` says.
    ready: bool,
    /// Whether the latest reload was refused, so that the settings on disk are not those in use.
    reload_failed: bool,
    /// Whether the token may use only some generators.
    restricted: bool,
    /// Those that the token may use, by name.
    generators: Vec<GeneratorSummary>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Generator)]
struct GeneratorSummary {
    name: String,
    /// As the settings spell it.
    kind: &'static str,
    /// Whether its IDs are integers, which have a public form.
    integers: bool,
    /// Whether a request's `key` chooses a shard or a count.
    takes_key: bool,
    /// Whether it has a count for each key.
    per_key: bool,
    /// Its `shards` setting, with which `/v1/route` needs no count.
    shards: Option<ShardPlan>,
    /// A built-in generator is opened on first use.
    open: bool,
    /// IDs that this server has handed out.
    ids_issued: u64,
    /// For a generator that reserves in the store, and is open or cannot open.
    health: Option<Health>,
}

#[derive(Serialize, ToSchema)]
struct ShardPlan {
    /// Such as `16`, or databases by tables such as `4x8`. Null if the tables go by time.
    count: Option<String>,
    /// Whether the shards are dealt round the databases.
    interleave: bool,
}

#[derive(Serialize, ToSchema)]
struct Health {
    /// Whether a call would succeed: from what it holds, or on demand from a store that answers.
    can_issue: bool,
    /// A counter or serial holds nothing and is not in trouble: it reserves when it is called.
    reserves_on_demand: bool,
    /// Why the last attempt to reserve failed, until one succeeds.
    trouble: Option<String>,
    /// Why the store gives it no new range, and the command that ends that.
    pause: Option<String>,
    /// Whether that is because the store was copied to another.
    store_moved: bool,
    /// The node ID that a Snowflake issues from.
    node: Option<u64>,
    /// With a count for each key: the keys that it holds blocks for. It then has no figures for
    /// numbers in hand or left, which differ from key to key.
    open_keys: Option<u64>,
    /// A counter's or serial's numbers in hand.
    reserved_ids: Option<u64>,
    /// How long it can issue without the store; for a counter or serial, at its recent rate. A
    /// serial stops at the end of its period, unless it holds numbers of the next.
    reserved_for_ms: Option<u64>,
    /// How long until it has no IDs left. Null without a recent rate, or if the period ends first.
    exhausted_in_ms: Option<u64>,
    /// How long until the period of a serial with a date ends.
    period_ends_in_ms: Option<u64>,
    /// Steps of the wall clock.
    clock_steps: u64,
    /// Times that IDs went on from a lower one.
    order_breaks: u64,
    /// Times that the store had lost acknowledged writes.
    store_alarms: u64,
}

/// This server's generators, and their health
///
/// It calls no store, so it answers through an outage and may be asked often.
#[utoipa::path(
    get,
    path = "/v1/generators",
    operation_id = "generators",
    tag = "operations",
    responses((status = 200, description = "As they are now.", body = Generators), HttpRefusal),
)]
pub(super) async fn list(
    State(state): State<Arc<ServerState>>,
    Extension(start): Extension<Start>,
    headers: HeaderMap,
) -> Result<Json<Generators>, HttpRefusal> {
    let permit = permit(&state, &headers)?;
    let generators = (permit.catalog.generators.values())
        .filter(|named| permit.grant.allows(named.name()))
        .map(|named| GeneratorSummary::of(named, permit.catalog.settings()));
    Ok(Json(Generators {
        version: env!("CARGO_PKG_VERSION"),
        started: format_time(start.unix_ms),
        uptime_ms: millis(start.instant.elapsed()),
        ready: state.readiness(None).is_ok(),
        reload_failed: state.reload_failed.load(Relaxed),
        restricted: matches!(permit.grant, Grant::Only(_)),
        generators: generators.collect(),
    }))
}

impl GeneratorSummary {
    fn of(named: &NamedGenerator, settings: &Settings) -> Self {
        // An open generator keeps its settings through a reload, which may change the plan.
        let current = settings.generator(Some(named.name())).ok();
        Self {
            name: named.name().to_owned(),
            kind: named.settings.kind(),
            integers: named.settings.format().is_integer(),
            takes_key: named.settings.takes_key(),
            per_key: named.is_per_key,
            shards: current.and_then(|it| it.shards()).map(ShardPlan::from),
            open: named.opened().is_some(),
            ids_issued: named.issued(),
            health: named.health().map(Health::from),
        }
    }
}

impl From<&nivid::shards::ShardPlan> for ShardPlan {
    fn from(plan: &nivid::shards::ShardPlan) -> Self {
        let shards = plan.shards();
        Self {
            count: shards.map(|shards| shards.to_string()),
            interleave: shards.is_some_and(nivid::Shards::is_interleaved),
        }
    }
}

impl From<nivid::Health> for Health {
    fn from(health: nivid::Health) -> Self {
        Self {
            can_issue: health.can_issue,
            reserves_on_demand: health.reserves_on_demand,
            trouble: health.trouble.map(|error| error.to_string()),
            store_moved: (health.pause.as_ref())
                .is_some_and(|pause| pause.kind() == nivid::ErrorKind::StoreMoved),
            pause: health.pause.map(|error| error.message().to_owned()),
            node: health.node,
            open_keys: health.open_keys,
            reserved_ids: health.reserved_ids,
            reserved_for_ms: health.reserved_for.map(millis),
            exhausted_in_ms: health.exhausted_in.map(millis),
            period_ends_in_ms: health.period_ends_in.map(millis),
            clock_steps: health.clock_steps,
            order_breaks: health.order_breaks,
            store_alarms: health.store_alarms,
        }
    }
}

/// At most what an `int64` holds, as the OpenAPI document promises.
fn millis(span: Duration) -> u64 {
    i64::try_from(span.as_millis())
        .unwrap_or(i64::MAX)
        .cast_unsigned()
}
