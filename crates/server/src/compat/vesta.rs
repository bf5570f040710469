//! Vesta's four REST routes. As in Vesta, they take any method, and parameters in a form too.

use std::borrow::Cow;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use nivid::format::BitFormat;
use nivid::layout::{Field, Role};
use nivid::{Batch, Id, Layout};

use super::spring::as_spring_routes;
use crate::named_generator::NamedGenerator;
use crate::refusal::{Refusal, quote};
use crate::state::ServerState;
use crate::web::parameters;
use crate::web::refusal::HttpRefusal;
use crate::web::token::credential;

/// Its name in `tokenless`.
pub(crate) const NAME: &str = "vesta";
/// The presets for each value of the type bit.
const TYPES: [&str; 2] = ["vesta-max-peak", "vesta-min-granularity"];
const TYPE_SHIFT: u32 = 62;
/// Vesta's names for the fields, in the order of its JSON.
const FIELDS: [&str; 6] = ["genMethod", "machine", "seq", "time", "type", "version"];

#[derive(Clone, Copy)]
enum Route {
    Generate,
    Explain,
    TranslateTime,
    Make,
}

pub(crate) fn routes() -> Router<Arc<ServerState>> {
    let to = |route| any(move |State(state), request| answer(state, route, request));
    let paths = [
        ("/genid", Route::Generate),
        ("/expid", Route::Explain),
        ("/transtime", Route::TranslateTime),
        ("/makeid", Route::Make),
    ];
    let routes = paths.map(|(path, route)| as_spring_routes(path, to(route)));
    routes.into_iter().fold(Router::new(), Router::merge)
}

async fn answer(
    state: Arc<ServerState>,
    route: Route,
    request: Request,
) -> Result<Response, HttpRefusal> {
    let (head, _) = request.into_parts();
    let name = state.catalog.load().server.vesta.clone();
    let name = name.ok_or_else(|| HttpRefusal::nothing_at(&state, &head.uri))?;
    let permit = state.tokenless_permit(NAME, credential(&head.headers))?;
    let named = permit.generator(&name)?;
    let bits = named.settings.format().bits().map_err(Refusal::from)?;
    let given = parameters::with_form(&head);
    let query = Some(given.as_str());
    let counted = |refusal| named.refusals.count(refusal);
    // Vesta's clients expect a JSON number that fits Java's signed `long`.
    let json = match route {
        Route::Generate => named
            .issue_integer(&mut Batch::default(), permit.usage)
            .await?
            .to_string(),
        Route::Explain => explain(bits, query).map_err(counted)?,
        Route::Make => {
            let made = make(named, bits, query).await.map_err(counted)?;
            made.as_i64().to_string()
        }
        Route::TranslateTime => {
            let date = translate_time(&bits.layout, query).map_err(counted)?;
            return Ok(date.into_response());
        }
    };
    Ok(([(CONTENT_TYPE, "application/json")], json).into_response())
}

fn explain(bits: &BitFormat, query: Option<&str>) -> Result<String, Refusal> {
    let [id] = parameters::read(query, ["id"])?;
    let id: Id = id.ok_or_else(|| missing("id"))?.parse()?;
    let layout = layout_of_type(bits, Some(id.as_u64() >> TYPE_SHIFT & 1))?;
    layout.decode(id)?;
    let members = FIELDS.map(|name| {
        let value = field(&layout, name).map_or(0, |field| field.value_in(id));
        format!("\"{name}\":{value}")
    });
    Ok(format!("{{{}}}", members.join(",")))
}

/// `Layout::make` would not do: Vesta allows bit 63, and takes the time in ticks.
async fn make(
    named: &NamedGenerator,
    bits: &BitFormat,
    query: Option<&str>,
) -> Result<Id, Refusal> {
    let mut given = [None; FIELDS.len()];
    for (place, text) in parameters::read(query, FIELDS)?.into_iter().enumerate() {
        given[place] = number(FIELDS[place], text)?;
    }
    let [_, machine, seq, time, id_type, _] = &mut given;
    time.ok_or_else(|| missing("time"))?;
    seq.ok_or_else(|| missing("seq"))?;
    let layout = layout_of_type(bits, *id_type)?;
    if machine.is_none() && field(&layout, "machine").is_some() {
        let node = named.open_in_time().await?.health().and_then(|it| it.node);
        *machine = Some(node.ok_or_else(|| {
            Refusal::for_a_moment("no-free-node", "the server has no machine ID now; give one")
        })?);
    }
    let own = |field: &Field| constant(bits, field) << field.shift();
    let mut id: u64 = layout.fields().iter().map(own).sum();
    for (name, value) in FIELDS.into_iter().zip(given) {
        let Some(value) = value else { continue };
        let field = field(&layout, name);
        check_fit(name, value, field.map_or(0, Field::max))?;
        if let Some(field) = field {
            id = id & !(field.max() << field.shift()) | value << field.shift();
        }
    }
    Ok(Id::new(id))
}

fn translate_time(layout: &Layout, query: Option<&str>) -> Result<String, Refusal> {
    let [time] = parameters::read(query, ["time"])?;
    let tick = number("time", time)?.ok_or_else(|| missing("time"))?;
    check_fit("time", tick, layout.time_field().max())?;
    let time = Timestamp::from_millisecond(layout.unix_ms_of_tick(tick))
        .map_err(|_| Refusal::invalid(format!("time={tick} is past the year 9999; use less")))?
        .to_zoned_datetime(TimeZone::system());
    // This is how Java writes a zone for which it has no letters.
    let format = match time.strftime("%Z").to_string().starts_with(['+', '-']) {
        true => "%a %b %d %H:%M:%S GMT%:z %Y",
        false => "%a %b %d %H:%M:%S %Z %Y",
    };
    Ok(time.strftime(format).to_string())
}

/// The generator's layout, or Vesta's other layout if `wanted` is not the generator's type bit.
fn layout_of_type(bits: &BitFormat, wanted: Option<u64>) -> Result<Layout, Refusal> {
    let own = &bits.layout;
    let own_type = field(own, "type").filter(|it| (it.shift(), it.bits()) == (TYPE_SHIFT, 1));
    match (own_type, wanted) {
        (Some(own_type), Some(wanted @ 0..=1)) if wanted != constant(bits, own_type) => {
            Ok(Layout::preset(TYPES[wanted as usize])?.with_epoch(own.epoch_unix_ms())?)
        }
        _ => Ok(own.clone()),
    }
}

fn field<'a>(layout: &'a Layout, vestas_name: &str) -> Option<&'a Field> {
    let named = |name| layout.fields().iter().find(|field| field.name() == name);
    match vestas_name {
        "machine" => layout.field_of(Role::Node),
        "seq" => layout.field_of(Role::Sequence),
        "genMethod" => named("gen_method"),
        other => named(other),
    }
}

/// What the generator's IDs have in a constant field; 0 for any other.
fn constant(bits: &BitFormat, field: &Field) -> u64 {
    let set = bits.constants.iter().find(|it| it.0 == field.name());
    field.fixed().or(set.map(|it| it.1)).unwrap_or(0)
}

/// Vesta takes -1, and nothing, for a parameter that is not given.
fn number(name: &str, text: Option<Cow<'_, str>>) -> Result<Option<u64>, Refusal> {
    let parse = |text: Cow<'_, str>| {
        text.parse().map_err(|_| {
            let text = quote(&text);
            Refusal::invalid(format!("{name} is {text}; give a whole number from 0"))
        })
    };
    text.filter(|text| !matches!(&**text, "" | "-1"))
        .map(parse)
        .transpose()
}

fn check_fit(name: &str, value: u64, max: u64) -> Result<(), Refusal> {
    if value > max {
        return Err(Refusal::invalid(format!(
            "{name}={value} does not fit the layout; use 0 to {max}"
        )));
    }
    Ok(())
}

fn missing(name: &str) -> Refusal {
    Refusal::invalid(format!("{name} is missing; add {name}=NUMBER to the URL"))
}
