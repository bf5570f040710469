//! Prometheus metrics. They are collected when scraped, so a request pays for none but its count.
//! Labels are names from the settings and fixed codes, never text from a request.

use std::fmt::{Display, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use nivid::{ErrorKind, Health};

use crate::access::{Grant, Need};
use crate::state::{Permit, ServerState};
use crate::web::refusal::HttpRefusal;
use crate::web::token::credential;

type Reading = fn(&Health) -> Option<f64>;

/// For each generator that reserves in the store, and is open or broken.
const OF_HEALTH: &[(&str, &str, Reading)] = &[
    (
        "waits_total",
        "Calls that waited for a tick or for the store.",
        |health| Some(health.waits as f64),
    ),
    ("clock_steps_total", "Steps of the wall clock.", |health| {
        Some(health.clock_steps as f64)
    }),
    (
        "node_changes_total",
        "Moves to another node ID.",
        |health| Some(health.node_changes as f64),
    ),
    (
        "order_breaks_total",
        "Times that IDs went on from a lower one.",
        |health| Some(health.order_breaks as f64),
    ),
    (
        "store_alarms_total",
        "Times that the store had lost writes.",
        |health| Some(health.store_alarms as f64),
    ),
    (
        "store_failing",
        "1 if the last attempt to reserve failed, or it holds nothing and the store does not answer.",
        |health| Some(health.trouble.is_some().into()),
    ),
    (
        "store_paused",
        "1 while the store is paused after a possible loss. Run `nivid recover`.",
        |health| Some(is_stopped_by(health, ErrorKind::StoreWentBack)),
    ),
    (
        "store_moved",
        "1 after `nivid copy`. Set `store` to the new one, and restart.",
        |health| Some(is_stopped_by(health, ErrorKind::StoreMoved)),
    ),
    ("node_id", "The node ID that it issues from.", |health| {
        Some(health.node? as f64)
    }),
    (
        "open_keys",
        "Keys that a generator with per_key holds blocks for.",
        |health| Some(health.open_keys? as f64),
    ),
    (
        "reserved_ids",
        "Numbers reserved and not yet used.",
        |health| Some(health.reserved_ids? as f64),
    ),
    (
        "remaining_ids",
        "Numbers that lie ahead, reserved or not.",
        |health| Some(health.remaining_ids? as f64),
    ),
    (
        "reserved_for_seconds",
        "How long it can issue without the store.",
        |health| Some(health.reserved_for?.as_secs_f64()),
    ),
    (
        "exhausted_in_seconds",
        "How long until it has no IDs left.",
        |health| Some(health.exhausted_in?.as_secs_f64()),
    ),
];

fn is_stopped_by(health: &Health, kind: ErrorKind) -> f64 {
    (health.pause.as_ref().map(nivid::Error::kind) == Some(kind)).into()
}

/// Prometheus metrics
#[utoipa::path(
    get,
    path = "/metrics",
    operation_id = "metrics",
    tag = "operations",
    responses((status = 200, description = "In Prometheus's text format.", body = String), HttpRefusal),
)]
pub(super) async fn scrape(
    State(state): State<Arc<ServerState>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, HttpRefusal> {
    let permit = state.permit_for(Need::Metrics, credential(&headers))?;
    let text = collect(&state, &permit);
    Ok((
        [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
        text,
    ))
}

fn collect(state: &ServerState, permit: &Permit<'_>) -> String {
    let generators: Vec<_> = (permit.catalog.generators.values())
        .filter(|named| permit.grant.allows(named.name()))
        .map(|named| (label("generator", named.name()), named, named.health()))
        .collect();
    let mut page = Page::default();
    page.family(
        "build_info",
        "The server's version.",
        [(label("version", env!("CARGO_PKG_VERSION")), 1)],
    );
    page.family(
        "ready",
        "1 if /readyz says so.",
        [("", u8::from(state.readiness(None).is_ok()))],
    );
    page.family(
        "reply_bytes",
        "Memory of the replies that are being made or sent.",
        [("", state.budget.held())],
    );
    page.family(
        "reply_limit_bytes",
        "What max_reply_megabytes allows them.",
        [("", state.budget.size)],
    );
    page.family(
        "connections",
        "Open connections, on all listeners.",
        [("", state.connections.load(Relaxed))],
    );
    page.family(
        "reload_failed",
        "1 if the latest reload was refused.",
        [("", u8::from(state.reload_failed.load(Relaxed)))],
    );
    page.family(
        "log_lines_dropped_total",
        "Lines that stderr did not take.",
        state.dropped_log_lines.map(|count| ("", count())),
    );
    // A client that is kept to some generators learns nothing of the other clients.
    let tokens: Vec<_> = (permit.catalog.access.usage().into_iter())
        .filter(|_| matches!(permit.grant, Grant::All))
        .map(|(name, usage)| (label("token", name), usage))
        .collect();
    page.family(
        "token_ids_issued_total",
        "IDs handed out, by the name of the token.",
        tokens
            .iter()
            .map(|(labels, usage)| (labels, usage.issued())),
    );
    page.family(
        "token_errors_total",
        "Requests that were forbidden, or that got no IDs from a generator, by the name of the token.",
        tokens.iter().map(|(labels, usage)| (labels, usage.refused())),
    );
    let refusals = state.refusals.snapshot().into_iter();
    page.family(
        "refusals_total",
        "Requests and connections that were refused before they reached a generator.",
        refusals.map(|(code, count)| (label("code", code), count)),
    );
    page.family(
        "ids_issued_total",
        "IDs handed out.",
        generators
            .iter()
            .map(|(labels, named, _)| (labels, named.issued())),
    );
    let errors = generators.iter().flat_map(|(labels, named, _)| {
        let counts = named.refusals.snapshot().into_iter();
        counts.map(move |(code, count)| (format!("{labels},{}", label("code", code)), count))
    });
    page.family("errors_total", "Requests for IDs that failed.", errors);
    let healths = || {
        generators
            .iter()
            .filter_map(|(labels, _, health)| Some((labels, health.as_ref()?)))
    };
    page.family(
        "can_issue",
        "1 if a call would succeed.",
        healths().map(|(labels, health)| (labels, u8::from(health.can_issue))),
    );
    for (name, help, read) in OF_HEALTH {
        page.family(
            name,
            help,
            healths().filter_map(|(labels, health)| Some((labels, read(health)?))),
        );
    }
    page.0
}

fn label(name: &str, value: &str) -> String {
    let value = value
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n");
    format!("{name}=\"{value}\"")
}

/// The classic text format, which every scraper and `promtool` reads.
#[derive(Default)]
struct Page(String);

impl Page {
    fn family(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (impl AsRef<str>, impl Display)>,
    ) {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        let _ = writeln!(
            self.0,
            "# HELP nivid_{name} {help}\n# TYPE nivid_{name} {kind}"
        );
        for (labels, value) in samples {
            let _ = match labels.as_ref() {
                "" => writeln!(self.0, "nivid_{name} {value}"),
                labels => writeln!(self.0, "nivid_{name}{{{labels}}} {value}"),
            };
        }
    }
}
