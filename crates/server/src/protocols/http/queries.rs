//! `/v1/decode`, `/v1/make`, `/v1/range` and `/v1/route`: the commands, with flags as parameters.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use nivid::config::Scope;
use nivid::query::{Decode, LayoutChoice, Make, Range, Route, TimeSpan};
use nivid::{Error, Result, query};
use serde::Serialize;

use super::bits;
use super::schemas::{
    Bounds, Decoded, FieldParameters, LayoutParameters, Reading, Routed, ZoneParameter,
};
use crate::refusal::{Refusal, quote};
use crate::state::ServerState;
use crate::web::parameters;
use crate::web::refusal::HttpRefusal;
use crate::web::token::permit;

type Answer<T> = Result<Json<T>, HttpRefusal>;

/// The time and fields of an ID
///
/// With no layout or generator named, an integer gives the layouts in which it is plausible.
#[utoipa::path(
    get,
    path = "/v1/decode/{id}",
    tag = "queries",
    params(
        ("id" = String, Path, example = "1050118621198921728"),
        ("bits" = Option<bool>, Query, description = "Also give each field's binary digits."),
        LayoutParameters, ZoneParameter,
    ),
    responses((status = 200, description = "What it holds.", body = Decoded), HttpRefusal),
)]
pub(super) async fn decode(
    State(state): State<Arc<ServerState>>,
    headers: HeaderMap,
    uri: Uri,
) -> Answer<bits::Answer> {
    ask(&state, &headers, &uri, |mut given, scope| {
        let id = parameters::path_text(&uri.path()["/v1/decode/".len()..])?;
        let decode = Decode {
            choice: given.choice()?,
            encoding: given.one("encoding")?,
            zone: given.one("zone")?,
        };
        let wants_bits = given.flag("bits")?;
        given.finish()?;
        let decoding = decode.decoder(scope)?.decode(&id)?;
        Ok(match wants_bits {
            true => bits::Answer::with_bits(decoding),
            false => bits::Answer::Plain(decoding),
        })
    })
}

/// Build one ID, without reserving it
#[utoipa::path(
    get,
    path = "/v1/make",
    tag = "queries",
    params(
        ("time" = String, Query, description = "RFC 3339, a date, Unix seconds or milliseconds, or `now`.", example = "2026-12-25T10:00:00Z"),
        FieldParameters, LayoutParameters, ZoneParameter,
    ),
    responses((status = 200, description = "The ID, and what it holds.", body = Reading), HttpRefusal),
)]
pub(super) async fn make(
    State(state): State<Arc<ServerState>>,
    headers: HeaderMap,
    uri: Uri,
) -> Answer<nivid::format::Reading> {
    ask(&state, &headers, &uri, |mut given, scope| {
        let make = Make {
            time: given.required("time")?,
            choice: given.choice()?,
            encoding: given.one("encoding")?,
            zone: given.one("zone")?,
            fields: given.into_fields(),
        };
        Ok(make.run(scope)?)
    })
}

/// The smallest and largest ID of a span of time
///
/// It goes by the time in the IDs, which a burst puts up to `max_ahead` ahead of the clock.
#[utoipa::path(
    get,
    path = "/v1/range",
    tag = "queries",
    params(
        ("from" = String, Query, description = "The span's start.", example = "2026-12-25"),
        ("to" = String, Query, description = "Its end, which is not part of it.", example = "2026-12-26"),
        ("widen" = Option<bool>, Query, description = "End `max_ahead` later, to include every ID that was issued in the span."),
        ("sql" = Option<String>, Query, description = "A column to write the condition for."),
        FieldParameters, LayoutParameters, ZoneParameter,
    ),
    responses((status = 200, description = "Both are part of the span.", body = Bounds), HttpRefusal),
)]
pub(super) async fn range(
    State(state): State<Arc<ServerState>>,
    headers: HeaderMap,
    uri: Uri,
) -> Answer<query::Bounds> {
    ask(&state, &headers, &uri, |mut given, scope| {
        let from = given.required("from")?;
        let range = Range {
            choice: given.choice()?,
            encoding: given.one("encoding")?,
            span: given.into_span(from)?,
        };
        Ok(range.run(scope)?)
    })
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum RouteAnswer {
    One(query::Routed),
    Span(query::Tables),
}

/// The shard of an ID or a key, or the tables of a span of time
#[utoipa::path(
    get,
    path = "/v1/route",
    tag = "queries",
    params(
        ("shards" = Option<String>, Query, description = "A count, or databases by tables, in place of the generator's `shards` setting and its names.", example = "4x16"),
        ("id" = Option<String>, Query, description = "Give this or `key`.", example = "1050118621198921728"),
        ("key" = Option<String>, Query, description = "As given when issuing."),
        ("from" = Option<String>, Query, description = "With tables by time, in place of `id`: a span's start. It takes the other parameters of `/v1/range`."),
        ("to" = Option<String>, Query, description = "The span's end, which is not part of it."),
        ("interleave" = Option<bool>, Query, description = "Deal the shards round the databases."),
        ("hash_keys" = Option<bool>, Query, description = "The IDs of `layout` were issued with this setting."),
        LayoutParameters,
    ),
    responses((status = 200, description = "Where it belongs.", body = Routed), HttpRefusal),
)]
pub(super) async fn route(
    State(state): State<Arc<ServerState>>,
    headers: HeaderMap,
    uri: Uri,
) -> Answer<RouteAnswer> {
    ask(&state, &headers, &uri, |mut given, scope| {
        let route = Route {
            shards: given.one("shards")?,
            interleave: given.flag("interleave")?,
            hash_keys: given.flag("hash_keys")? | given.flag("hash-keys")?,
            choice: given.choice()?,
            encoding: given.one("encoding")?,
        };
        let subject = (given.one("id")?, given.one("key")?);
        if let (None, None) = subject
            && let Some(from) = given.one("from")?
        {
            let span = given.into_span(from)?;
            return Ok(RouteAnswer::Span(route.span(
                scope,
                &span,
                str::to_owned,
            )?));
        }
        given.finish()?;
        Ok(RouteAnswer::One(match subject {
            (Some(id), None) => route.routing(scope)?.id(&id),
            (None, Some(key)) => route.routing(scope)?.key(&key),
            _ => Err(Error::invalid(
                "say what to route, with either id or key, or from and to",
            )),
        }?))
    })
}

/// Runs `question` on the generators that the request's token may use.
fn ask<T>(
    state: &ServerState,
    headers: &HeaderMap,
    uri: &Uri,
    question: impl FnOnce(Given, Scope<'_>) -> Result<T, Refusal>,
) -> Answer<T> {
    let permit = permit(state, headers)?;
    let owned = parameters::pairs(uri.query())
        .map(|pair| pair.map(|(name, value)| (name.into(), value.into())));
    let given = Given(
        owned
            .collect::<Result<_, _>>()
            .map_err(|refusal| state.refusals.count(refusal))?,
    );
    if let Some((_, generator)) = given.0.iter().find(|(name, _)| name == "generator") {
        permit.generator(generator)?;
    }
    let is_visible = |name: &str| permit.grant.allows(name);
    let answer = question(given, Scope::only(permit.catalog.settings(), &is_visible));
    let counted = |refusal: Refusal| state.refusals.count(refusal);
    Ok(Json(answer.map_err(counted)?))
}

/// The parameters that have not been taken yet.
struct Given(Vec<(String, String)>);

impl Given {
    fn one(&mut self, name: &str) -> Result<Option<String>> {
        let mut found = self.0.extract_if(.., |(given, _)| given == name);
        match (found.next(), found.next()) {
            (first, None) => Ok(first.map(|(_, value)| value)),
            _ => Err(Error::invalid(format!(
                "{name} is given twice; give it once"
            ))),
        }
    }

    fn required(&mut self, name: &str) -> Result<String> {
        self.one(name)?
            .ok_or_else(|| Error::invalid(format!("the parameter {name} is missing; add it")))
    }

    fn flag(&mut self, name: &str) -> Result<bool> {
        match self.one(name)?.as_deref() {
            Some("" | "true" | "1") => Ok(true),
            None | Some("false" | "0") => Ok(false),
            Some(other) => Err(Error::invalid(format!(
                "{name} is {}; use true or false",
                quote(other)
            ))),
        }
    }

    fn choice(&mut self) -> Result<LayoutChoice> {
        Ok(LayoutChoice {
            layout: self.one("layout")?,
            epoch: self.one("epoch")?,
            tick: self.one("tick")?,
            generator: self.one("generator")?,
        })
    }

    /// Each of the rest is `NAME=VALUE` or `field=NAME=VALUE`. The layout refuses unknown names.
    fn into_fields(self) -> Vec<String> {
        let field = |(name, value)| {
            if name == "field" {
                value
            } else {
                format!("{name}={value}")
            }
        };
        self.0.into_iter().map(field).collect()
    }

    fn into_span(mut self, from: String) -> Result<TimeSpan> {
        Ok(TimeSpan {
            from,
            to: self.required("to")?,
            widen: self.flag("widen")?,
            sql: self.one("sql")?,
            zone: self.one("zone")?,
            fields: self.into_fields(),
        })
    }

    fn finish(self) -> Result<()> {
        self.0.first().map_or(Ok(()), |(name, _)| {
            Err(Error::invalid(format!(
                "unknown parameter {}; /openapi.json lists them",
                quote(name)
            )))
        })
    }
}
