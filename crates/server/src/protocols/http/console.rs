//! The console's page and files. They hold no data, so they need no token.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::http::header::{
    CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::routing::{MethodRouter, get};
use nivid::Layout;
use nivid::query::TextFormats;
use serde_json::Value;

use crate::state::ServerState;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// The path, media type and text of each file of `console/`.
macro_rules! files {
    ($($media_type:literal: $($name:literal),+;)+) => {
        &[$($((
            concat!("/console/", $name),
            $media_type,
            include_str!(concat!("../../../console/", $name)),
        )),+),+]
    };
}

const PAGE: &str = include_str!("../../../console/index.html");
const FILES: &[(&str, &str, &str)] = files! {
    "image/svg+xml": "icon.svg";
    "text/css; charset=utf-8": "style.css";
    "text/javascript; charset=utf-8":
        "advice.js", "alarms.js", "answer.js", "api.js", "card.js", "choices.js", "dom.js", "en.js",
        "fleet.js", "format.js", "inspect.js", "language.js", "main.js", "plot.js", "poll.js",
        "public.js", "rates.js", "reading.js", "result.js", "samples.js", "session.js", "shard.js",
        "token.js", "zh.js";
};

/// A module with the names that `layout` takes. `console/layouts.d.ts` describes it.
static LAYOUTS: LazyLock<String> = LazyLock::new(|| {
    let presets = Value::from_iter(Layout::presets().map(|it| it.name().to_owned()));
    let formats = Value::from_iter(TextFormats::default().all().iter().map(|it| it.name()));
    format!("export const presets = {presets};\nexport const textFormats = {formats};\n")
});

pub(super) fn routes() -> Router<Arc<ServerState>> {
    let page = Router::new().route("/", file("text/html; charset=utf-8", PAGE));
    let page = page.route(
        "/console/layouts.js",
        file("text/javascript; charset=utf-8", &LAYOUTS),
    );
    FILES
        .iter()
        .fold(page, |router, &(path, media_type, text)| {
            router.route(path, file(media_type, text))
        })
}

fn file(media_type: &'static str, text: &'static str) -> MethodRouter<Arc<ServerState>> {
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
    ];
    get((headers, text))
}
