//! `/v1/ids/{name}`. It is the hot path, so it goes through no router or extractor.

use std::borrow::Cow;
use std::mem::{replace, take};
use std::sync::{Mutex, PoisonError};

use bytes::{BufMut, Bytes, BytesMut};
use hyper::Method;
use hyper::header::{ACCEPT, ALLOW, CACHE_CONTROL, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use nivid::{Batch, Ids};

use super::schemas::NewIds;
use super::shared::Http;
use super::wire::Wire;
use crate::named_generator::batches::Order;
use crate::named_generator::{MAX_COUNT, NamedGenerator, check_request, each_text};
use crate::refusal::{Refusal, quote};
use crate::web::parameters;
use crate::web::refusal::{HttpRefusal, Reply};
use crate::web::token::permit;

pub(super) const PREFIX: &str = "/v1/ids/";
/// IDs are unique among servers that send the same value, so clients compare it.
const STORE_ID: &str = "nivid-store-id";
/// Room for a reply with one integer or UUID.
const ONE_ID_BYTES: usize = 48;
const JSON_START: &[u8] = br#"{"ids":["#;
const JSON_END: &[u8] = b"]}";

/// A connection's buffers, kept between its requests.
#[derive(Default)]
pub(super) struct Scratch {
    batch: Batch,
    body: BytesMut,
}

/// Issue IDs
///
/// All of them, or none. HEAD checks the request and issues nothing.
#[utoipa::path(
    method(get, post),
    path = "/v1/ids/{name}",
    operation_id = "issue",
    tag = "ids",
    params(
        ("name" = String, Path, description = "The generator.", example = "uuid7"),
        ("count" = Option<u32>, Query, description = "How many; 1 if not given.", minimum = 1, maximum = 100000),
        ("key" = Option<String>, Query, description = "What chooses the shard, for a layout with a shard field, or the count, with `per_key`.", min_length = 1, max_length = 1024),
    ),
    responses(
        (status = 200, description = "The IDs; one a line with `Accept: text/plain`.", headers(("nivid-store-id" = String, description = "The ID of the store that they were reserved in, or `none` for a kind that needs no store.")), content((NewIds = "application/json"), (String = "text/plain"))),
        HttpRefusal,
    ),
)]
pub(super) async fn answer(
    http: &Http,
    wire: &Wire,
    head: Parts,
    scratch: &Mutex<Scratch>,
) -> Reply {
    if !matches!(head.method, Method::GET | Method::POST | Method::HEAD) {
        let mut reply = HttpRefusal::wrong_method("GET or POST")
            .counted(&http.state)
            .into_reply();
        reply
            .headers_mut()
            .insert(ALLOW, HeaderValue::from_static("GET,HEAD,POST"));
        return reply;
    }
    let as_lines = head.headers.get(ACCEPT).is_some_and(prefers_lines);
    let (body, store_id) = match issue(http, wire, &head, as_lines, scratch).await {
        Ok(issued) => issued,
        Err(refusal) => return HttpRefusal::from(refusal).into_reply(),
    };
    // hyper reuses a reply's header map for the next request, so one map serves the connection.
    let mut headers = head.headers;
    headers.clear();
    let media_type = match as_lines {
        true => const { HeaderValue::from_static("text/plain; charset=utf-8") },
        false => const { HeaderValue::from_static("application/json") },
    };
    headers.insert(CONTENT_TYPE, media_type);
    headers.insert(
        CACHE_CONTROL,
        const { HeaderValue::from_static("no-store") },
    );
    if let Some(store_id) = store_id {
        headers.insert(const { HeaderName::from_static(STORE_ID) }, store_id);
    }
    let mut reply = Reply::new(body.into());
    *reply.headers_mut() = headers;
    reply
}

async fn issue(
    http: &Http,
    wire: &Wire,
    head: &Parts,
    as_lines: bool,
    scratch: &Mutex<Scratch>,
) -> Result<(Bytes, Option<HeaderValue>), Refusal> {
    let state = &http.state;
    let permit = permit(state, &head.headers)?;
    let name = parameters::path_text(&head.uri.path()[PREFIX.len()..]);
    let named = permit.generator(&name.map_err(|refusal| state.refusals.count(refusal))?)?;
    let (count, key) =
        count_and_key(head.uri.query()).map_err(|refusal| named.refusals.count(refusal))?;
    if head.method == Method::HEAD {
        check_request(count, key.as_deref())?;
        return named
            .readiness()
            .map(|()| (Bytes::new(), store_id(http, named)));
    }
    let (key, usage) = (key.as_deref(), permit.usage);
    if count != 1 {
        // Boxed, so that it does not enlarge every request's future.
        let many = issue_many(wire, named, Order { count, key, usage }, as_lines);
        return Ok((Box::pin(many).await?, store_id(http, named)));
    }
    let kept = || scratch.lock().unwrap_or_else(PoisonError::into_inner);
    if key.is_none()
        && let Some(id) = named.issue_at_once(usage)
    {
        let bytes = write_one(Ids::Integers(&[id]), as_lines, &mut kept().body);
        return Ok((bytes, store_id(http, named)));
    }
    let mut batch = take(&mut kept().batch);
    named.issue_one(key, &mut batch, usage).await?;
    let mut kept = kept();
    let bytes = write_one(batch.ids(), as_lines, &mut kept.body);
    kept.batch = batch;
    Ok((bytes, store_id(http, named)))
}

async fn issue_many(
    wire: &Wire,
    named: &NamedGenerator,
    order: Order<'_>,
    as_lines: bool,
) -> Result<Bytes, Refusal> {
    let account = wire.account();
    let write = |ids: Ids<'_>, body: &mut Vec<u8>| write(ids, as_lines, body.is_empty(), body);
    let mut reply = named.issue_many(order, &account.budget, write).await?;
    if !as_lines {
        reply.bytes.extend_from_slice(JSON_END);
    }
    Ok(account.hold(reply.bytes.into()))
}

fn store_id(http: &Http, named: &NamedGenerator) -> Option<HeaderValue> {
    if !named.settings.needs_store() {
        return Some(const { HeaderValue::from_static("none") });
    }
    let known = http.store_id.get().or_else(|| {
        // Leaked once, so that no reply has to count a reference to it.
        let text = Bytes::from_static(named.health()?.store_id?.leak().as_bytes());
        let value = HeaderValue::from_maybe_shared(text).ok()?;
        Some(http.store_id.get_or_init(|| value))
    });
    known.cloned()
}

fn count_and_key(query: Option<&str>) -> Result<(usize, Option<Cow<'_, str>>), Refusal> {
    let [count, key] = parameters::read(query, ["count", "key"])?;
    let count = count.map_or(Ok(1), |text| {
        text.parse().map_err(|_| {
            Refusal::invalid(format!(
                "{} is not a count; use 1 to {MAX_COUNT}",
                quote(&text)
            ))
        })
    })?;
    Ok((count, key))
}

/// JSON wins a tie: axios, for one, sends `application/json, text/plain, */*`. It is parsed
/// here because the crates for `Accept` allocate for each request.
fn prefers_lines(accept: &HeaderValue) -> bool {
    let Some(accept) = accept.to_str().ok().filter(|accept| *accept != "*/*") else {
        return false;
    };
    let weight = |wanted: &str| {
        let weight = accept.split(',').find_map(|range| {
            let mut parts = range.split(';').map(str::trim);
            parts
                .next()
                .filter(|name| name.eq_ignore_ascii_case(wanted))?;
            parts
                .find_map(|part| part.strip_prefix("q=")?.parse().ok())
                .or(Some(1.0_f32))
        });
        weight.unwrap_or(0.0)
    };
    weight("text/plain") > weight("application/json")
}

fn write_one(id: Ids<'_>, as_lines: bool, body: &mut BytesMut) -> Bytes {
    body.reserve(ONE_ID_BYTES);
    write(id, as_lines, true, body);
    if !as_lines {
        body.extend_from_slice(JSON_END);
    }
    body.split().freeze()
}

/// Adds `ids` to a body, but for the end of its JSON.
#[inline]
fn write(ids: Ids<'_>, as_lines: bool, are_first: bool, body: &mut impl BufMut) {
    if as_lines {
        return each_text(ids, |id| {
            body.put_slice(id.as_bytes());
            body.put_slice(b"\n");
        });
    }
    let mut before = if are_first { JSON_START } else { b"," };
    each_text(ids, |id| {
        body.put_slice(replace(&mut before, b","));
        match ids {
            Ids::Integers(_) => {
                body.put_slice(b"\"");
                body.put_slice(id.as_bytes());
                body.put_slice(b"\"");
            }
            Ids::Texts(_) => {
                serde_json::to_writer((&mut *body).writer(), id).expect("a buffer takes any text");
            }
        }
    });
}
