//! Errors, as `application/problem+json` (RFC 9457).

use std::collections::BTreeMap;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use hyper::StatusCode;
use hyper::header::{
    CACHE_CONTROL, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE,
};
use serde::Serialize;
use utoipa::openapi::{self, Content, Ref, RefOr, ResponseBuilder};
use utoipa::{IntoResponses, ToSchema};

use super::Reply;
use crate::fault::{Class, Fault};
use crate::hub::Hub;

const MEDIA_TYPE: &str = "application/problem+json";
/// For a fault that lasts until someone acts.
const LASTING_RETRY_SECONDS: u64 = 30;

/// Why a request was refused.
#[derive(Serialize, ToSchema)]
pub(super) struct Problem {
    /// The name of the HTTP status.
    title: &'static str,
    status: u16,
    /// The kind of error, for programs.
    #[schema(example = "store-unavailable")]
    code: &'static str,
    /// What happened and what to do, for people.
    pub(super) detail: String,
    #[serde(skip)]
    retry_seconds: Option<u64>,
}

impl Problem {
    pub(super) fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        Self {
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code,
            detail: detail.into(),
            retry_seconds: None,
        }
    }

    pub(super) fn invalid(detail: impl Into<String>) -> Self {
        Fault::invalid(detail).into()
    }

    pub(super) fn wrong_method(allowed: &str) -> Self {
        let detail = format!("this path does not take that method; use {allowed}");
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "method-not-allowed", detail)
    }

    /// For a refusal that the hub has not seen.
    pub(super) fn counted(self, hub: &Hub) -> Self {
        hub.refusals.count_code(self.code);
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
    pub(super) fn into_reply(self) -> Reply {
        let (status, headers, body) = self.parts();
        let mut reply = Reply::new(body.into());
        (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
        reply
    }

    /// A whole response, for a connection that hyper does not serve any more.
    pub(super) fn into_last_words(self) -> Vec<u8> {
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

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        let status = match fault.class {
            Class::Invalid => StatusCode::BAD_REQUEST,
            Class::Unauthenticated => StatusCode::UNAUTHORIZED,
            Class::Forbidden => StatusCode::FORBIDDEN,
            Class::NotFound => StatusCode::NOT_FOUND,
            Class::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        };
        let seconds = fault.retry_after.map_or(LASTING_RETRY_SECONDS, |wait| {
            wait.as_secs_f64().ceil() as u64
        });
        Self {
            retry_seconds: (fault.class == Class::Unavailable).then_some(seconds.max(1)),
            ..Self::new(status, fault.code, fault.message)
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        self.into_reply().map(Body::new)
    }
}

impl IntoResponses for Problem {
    fn responses() -> BTreeMap<String, RefOr<openapi::Response>> {
        let describe = |(status, meaning): (&str, &str)| {
            let content = Content::new(Some(Ref::from_schema_name("Problem")));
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
