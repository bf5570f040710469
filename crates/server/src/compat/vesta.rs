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
use nivid::vesta::{MakeId, Vesta};
use nivid::{Batch, Id};

use super::spring::as_spring_routes;
use crate::named_generator::NamedGenerator;
use crate::refusal::{Refusal, quote};
use crate::state::ServerState;
use crate::web::parameters;
use crate::web::refusal::HttpRefusal;
use crate::web::token::credential;

/// Its name in `tokenless`.
pub(crate) const NAME: &str = "vesta";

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
    let vesta = rules(named)?;
    let given = parameters::with_form(&head);
    let query = Some(given.as_str());
    let counted = |refusal| named.refusals.count(refusal);
    // Vesta's clients expect a JSON number that fits Java's signed `long`.
    let json = match route {
        Route::Generate => named
            .issue_integer(&mut Batch::default(), permit.usage)
            .await?
            .to_string(),
        Route::Explain => explain(&vesta, query).map_err(counted)?,
        Route::Make => {
            let call = read_make(query).map_err(counted)?;
            let made = make(named, &vesta, call).await.map_err(counted)?;
            made.as_i64().to_string()
        }
        Route::TranslateTime => {
            let date = translate_time(&vesta, query).map_err(counted)?;
            return Ok(date.into_response());
        }
    };
    Ok(([(CONTENT_TYPE, "application/json")], json).into_response())
}

/// Vesta's rules for the IDs of `named`.
pub(crate) fn rules(named: &NamedGenerator) -> Result<Vesta, Refusal> {
    Ok(Vesta::new(named.settings.format().bits()?))
}

/// Vesta's `makeId`, with the server's machine ID where the call gives none.
pub(crate) async fn make(
    named: &NamedGenerator,
    vesta: &Vesta,
    mut call: MakeId,
) -> Result<Id, Refusal> {
    if vesta.lacks_machine(&call) {
        let node = named.open_in_time().await?.health().and_then(|it| it.node);
        call.machine = Some(node.ok_or_else(|| {
            Refusal::for_a_moment("no-free-node", "the server has no machine ID now; give one")
        })?);
    }
    Ok(vesta.make(&call)?)
}

fn explain(vesta: &Vesta, query: Option<&str>) -> Result<String, Refusal> {
    let [id] = parameters::read(query, ["id"])?;
    let parts = vesta.explain(id.ok_or_else(|| missing("id"))?.parse()?)?;
    Ok(serde_json::to_string(&parts).expect("numbers serialize"))
}

fn read_make(query: Option<&str>) -> Result<MakeId, Refusal> {
    let names = ["genMethod", "machine", "seq", "time", "type", "version"];
    let [gen_method, machine, seq, time, id_type, version] = parameters::read(query, names)?;
    Ok(MakeId {
        time: number("time", time)?.ok_or_else(|| missing("time"))?,
        seq: number("seq", seq)?.ok_or_else(|| missing("seq"))?,
        machine: number("machine", machine)?,
        gen_method: number("genMethod", gen_method)?,
        id_type: number("type", id_type)?,
        version: number("version", version)?,
    })
}

fn translate_time(vesta: &Vesta, query: Option<&str>) -> Result<String, Refusal> {
    let [time] = parameters::read(query, ["time"])?;
    let tick = number("time", time)?.ok_or_else(|| missing("time"))?;
    let time = Timestamp::from_millisecond(vesta.unix_ms(tick)?)
        .map_err(|_| Refusal::invalid(format!("time={tick} is past the year 9999; use less")))?
        .to_zoned_datetime(TimeZone::system());
    // This is how Java writes a zone for which it has no letters.
    let format = match time.strftime("%Z").to_string().starts_with(['+', '-']) {
        true => "%a %b %d %H:%M:%S GMT%:z %Y",
        false => "%a %b %d %H:%M:%S %Z %Y",
    };
    Ok(time.strftime(format).to_string())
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

fn missing(name: &str) -> Refusal {
    Refusal::invalid(format!("{name} is missing; add {name}=NUMBER to the URL"))
}
