//! Refusals, as `application/problem+json` (RFC 9457).

use std::collections::BTreeMap;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{
    CACHE_CONTROL, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE,
};
use hyper::{StatusCode, Uri};
use serde::Serialize;
use utoipa::openapi::{self, Content, Ref, RefOr, ResponseBuilder};
use utoipa::{IntoResponses, ToSchema};

use crate::refusal::{Class, Refusal, quote};
use crate::state::ServerState;

pub(crate) type Reply = hyper::Response<Full<Bytes>>;

const MEDIA_TYPE: &str = "application/problem+json";
/// The `Retry-After` of a refusal that lasts until an operator acts.
const LASTING_RETRY_SECONDS: u64 = 30;

/// Why a request was refused.
#[derive(Serialize, ToSchema)]
#[schema(as = Problem)]
pub(crate) struct HttpRefusal {
    /// The name of the HTTP status.
    title: &'static str,
    status: u16,
    /// The kind of error, for programs.
    #[schema(example = "store-unavailable")]
    code: &'static str,
    /// What happened and what to do, for people.
    detail: String,
    #[serde(skip)]
    retry_seconds: Option<u64>,
}

impl HttpRefusal {
    pub(crate) fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        Self {
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code,
            detail: detail.into(),
            retry_seconds: None,
        }
    }

    pub(crate) fn invalid(detail: impl Into<String>) -> Self {
        Refusal::invalid(detail).into()
    }

    pub(crate) fn wrong_method(allowed: &str) -> Self {
        let detail = format!("this path does not take that method; use {allowed}");
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "method-not-allowed", detail)
    }

    /// A 404, which is counted.
    pub(crate) fn nothing_at(state: &ServerState, uri: &Uri) -> Self {
        let path = quote(uri.path());
        let detail = format!("there is nothing at {path}; /openapi.json lists the routes");
        Self::new(StatusCode::NOT_FOUND, "not-found", detail).counted(state)
    }

    /// Adds it to the metrics. The refusals of a `Permit` or a `NamedGenerator` are there already.
    pub(crate) fn counted(self, state: &ServerState) -> Self {
        state.refusals.count_code(self.code);
        self
    }

    fn parts(&self) -> (StatusCode, HeaderMap, Vec<u8>) {
        let status = StatusCode::from_u16(self.status).expect("it came from a status");
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE));
        headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        headers.extend(
            self.retry_seconds
                .map(|seconds| (RETRY_AFTER, seconds.into())),
        );
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        (
            status,
            headers,
            serde_json::to_vec(self).expect("it is plain data"),
        )
    }

    #[cold]
    pub(crate) fn into_reply(self) -> Reply {
        let (status, headers, body) = self.parts();
        let mut reply = Reply::new(body.into());
        (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
        reply
    }

    /// A whole response, for a connection that hyper does not serve any more.
    pub(crate) fn into_closing_response(self) -> Vec<u8> {
        let (status, headers, body) = self.parts();
        let mut head = format!(
            "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n",
            body.len()
        );
        for (name, value) in &headers {
            head += &format!("{name}: {}\r\n", value.to_str().unwrap_or_default());
        }
        [head.as_bytes(), b"\r\n", &body].concat()
    }
}

impl From<Refusal> for HttpRefusal {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal.class {
            Class::Invalid => StatusCode::BAD_REQUEST,
            Class::Unauthenticated => StatusCode::UNAUTHORIZED,
            Class::Forbidden => StatusCode::FORBIDDEN,
            Class::NotFound => StatusCode::NOT_FOUND,
            Class::Full => StatusCode::CONFLICT,
            Class::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        };
        let seconds = refusal.retry_after.map_or(LASTING_RETRY_SECONDS, |wait| {
            wait.as_secs_f64().ceil() as u64
        });
        Self {
            retry_seconds: (refusal.class == Class::Unavailable).then_some(seconds.max(1)),
            ..Self::new(status, refusal.code, refusal.message)
        }
    }
}

impl IntoResponse for HttpRefusal {
    fn into_response(self) -> Response {
        self.into_reply().map(Body::new)
    }
}

impl IntoResponses for HttpRefusal {
    fn responses() -> BTreeMap<String, RefOr<openapi::Response>> {
        let describe = |(status, meaning): (&str, &str)| {
            let content = Content::new(Some(Ref::from_schema_name(Self::name())));
            let response = ResponseBuilder::new()
                .description(meaning)
                .content(MEDIA_TYPE, content);
            (status.to_owned(), response.build().into())
        };
        [
            ("400", "A parameter is not valid."),
            ("401", "The token is missing or unknown."),
            ("403", "The token may not use this generator."),
            ("404", "No generator has this name."),
            (
                "409",
                "The key is new, and the generator has reached `max_keys`.",
            ),
            ("4XX", "The request is past a limit."),
            (
                "503",
                "Try another server, or this one after `Retry-After` seconds.",
            ),
        ]
        .map(describe)
        .into()
    }
}
