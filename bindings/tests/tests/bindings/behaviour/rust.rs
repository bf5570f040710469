//! The table's calls on `nivid::Nivid`, which passes through no binding.

use std::collections::HashMap;
use std::fmt::Display;

use nivid::config::Scope;
use nivid::format::Reading;
use nivid::query::{Decoding, Route, TimeSpan};
use nivid::shards::Destination;
use nivid::time::format_time;
use nivid::{Error, Generator, GeneratorAdmin, Id, Nivid, Result, StandardId, Uuid};

#[derive(Default)]
pub(super) struct Library {
    nivid: Option<Nivid>,
    generators: HashMap<String, Generator>,
}

impl super::Runner for Library {
    fn answer(&mut self, words: &[String]) -> String {
        let words = Vec::from_iter(words.iter().map(String::as_str));
        self.call(&words).unwrap_or_else(|error| failure(&error))
    }
}

impl Library {
    fn call(&mut self, words: &[&str]) -> Result<String> {
        let ok = || "ok".to_owned();
        if let ["open", file] = words {
            self.nivid = Some(Nivid::from_file(file)?);
            self.generators.clear();
            return Ok(ok());
        }
        let nivid = self.nivid.as_ref().unwrap();
        let mut ids = || -> Result<Generator> {
            if !self.generators.contains_key(words[1]) {
                (self.generators).insert(words[1].to_owned(), nivid.generator(words[1])?);
            }
            Ok(self.generators[words[1]].clone())
        };
        let word = |at: usize| words.get(at).copied();
        let number = |at: usize| words[at].parse::<i64>().unwrap();
        let id = || Id::new(words[2].parse().unwrap());
        Ok(match words[0] {
            "init" => nivid.init().map(|_| ok())?,
            "close" => nivid.close().map(|()| ok())?,
            "names" => join(nivid.settings().generators().iter().map(|it| it.name())),
            "describe" => {
                let (ids, settings) = (ids()?, nivid.settings().generator(word(1))?);
                let (is_integer, needs_key) = (ids.format()?.is_integer(), ids.needs_key());
                let (name, kind) = (settings.name(), settings.kind());
                format!("{name} {kind} {is_integer} {needs_key}")
            }
            "repeats" => ids()?.repeats_across_keys().to_string(),
            "health" => or_dash(ids()?.health().map(|it| it.can_issue)),
            "int" | "int-for-int" => ids()?.for_optional_key(word(2))?.next_id()?.to_string(),
            "text" => ids()?.for_optional_key(word(2))?.next_text()?,
            "uuid" => uuid(&ids()?)?.to_string(),
            "ints" => batch(number(2), |it| ids()?.for_optional_key(word(3))?.fill(it)),
            "texts" => batch(number(2), |it| {
                ids()?.for_optional_key(word(3))?.fill_text(it)
            }),
            "decode" => reading(&ids()?.decode(words[2])?),
            "decode-int" => reading(&ids()?.decode(id())?),
            "decode-any" => match nivid.decode(words[1])? {
                Decoding::Known(known) => reading(&known),
                Decoding::Guessed(guesses) => reading(&guesses.candidates[0]),
            },
            "make" => {
                let fields = words[3..].iter().map(|it| it.split_once('=').unwrap());
                let fields = fields.map(|(name, value)| (name, value.parse().unwrap()));
                ids()?.make(number(2), &Vec::from_iter(fields))?
            }
            "range" => {
                let range = ids()?.range(number(2), number(3))?;
                join([range.start(), range.end()])
            }
            "route" => place(nivid.shards(words[1])?.route_text(words[2])?),
            "route-int" => place(nivid.shards(words[1])?.route(id())?),
            "route-key" => place(nivid.shards(words[1])?.route_key(words[2])?),
            "between" => {
                let (mut route, mut span) = (Route::default(), TimeSpan::default());
                route.choice.generator = Some(words[1].to_owned());
                (span.from, span.to) = (format_time(number(2)), format_time(number(3)));
                let parts = route.span(Scope::all(nivid.settings()), &span, str::to_owned)?;
                join(parts.tables.into_iter().map(|it| place(it.destination)))
            }
            "all" => join(nivid.shards(words[1])?.destinations().map(place)),
            "encode" => nivid.public_ids(words[1])?.encode(id())?,
            "reveal" => nivid.public_ids(words[1])?.decode(words[2])?.to_string(),
            "raise" => {
                let admin = nivid.generator_admin(words[1])?;
                let admin = word(3).into_iter().try_fold(admin, GeneratorAdmin::key)?;
                admin.raise(words[2])?.complete().map(|_| ok())?
            }
            unknown => panic!("no call is named {unknown}"),
        })
    }
}

/// `Generator` has no such call, so a program reads the text.
fn uuid(ids: &Generator) -> Result<Uuid> {
    let is_integer = ids.format().is_ok_and(|it| it.is_integer());
    let text = (!is_integer).then(|| ids.next_text()).transpose()?;
    match text.and_then(|text| text.parse().ok()) {
        Some(StandardId::Uuid(id)) => Ok(id),
        Some(StandardId::Ulid(id)) => Ok(id.into()),
        _ => Err(Error::invalid("not a UUID")),
    }
}

fn batch<T: Clone + Default + Display>(
    count: i64,
    fill: impl FnOnce(&mut [T]) -> Result<()>,
) -> String {
    let mut ids = vec![T::default(); count.try_into().unwrap()];
    match fill(&mut ids) {
        Ok(()) => join(ids),
        Err(error) => format!("{} {}", failure(&error), join(&ids[..error.filled()])),
    }
}

fn failure(error: &Error) -> String {
    format!("! {}", error.kind())
}

fn reading(reading: &Reading) -> String {
    let fields = reading.fields.iter();
    let fields = join(fields.map(|(name, value)| format!("{name}={value}")));
    format!("{} {} {fields}", reading.id, or_dash(reading.unix_ms))
}

fn place(place: Destination<'_>) -> String {
    let (database, table) = (or_dash(place.database_name), or_dash(place.table_name));
    format!("{}/{database}/{table}", or_dash(place.shard))
}

fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".to_owned(), |it| it.to_string())
}

fn join(parts: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(parts.into_iter().map(|it| it.to_string())).join(" ")
}
