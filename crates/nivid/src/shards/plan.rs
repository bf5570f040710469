//! From an ID or a key to its database and table.

use nivid_core::format::{Form, Format};
use nivid_core::layout::Role;
use nivid_core::raw::quoted;
use nivid_core::{Encoding, Error, Id, Result, Shards};

use super::by_count::ByCount;
use super::by_time::ByTime;
use super::destination::Destination;
use super::floor::Floor;

/// How a generator's rows are spread over databases and tables. It needs no store.
#[derive(Clone, Debug)]
pub struct ShardPlan {
    pub(crate) format: Format,
    pub(crate) split: Split,
    pub(super) floor: Floor,
    pub(super) advice: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Split {
    Count(ByCount),
    Time(ByTime),
}

impl ShardPlan {
    /// `shards` without names, in place of the generator's `own` plan if it has one.
    pub(crate) fn numbered(format: Format, shards: Shards, own: Option<&Self>) -> Result<Self> {
        let bits = format.bits();
        let floor = Floor {
            // `id % count` places any integer, and nothing says that these are the layout's.
            doubts_the_start: bits.is_ok_and(|bits| bits.layout.field_of(Role::Shard).is_some()),
            ..own.map(|own| own.floor).unwrap_or_default()
        };
        Ok(Self {
            split: Split::Count(ByCount::new(&format, shards)?),
            format,
            floor,
            advice: None,
        })
    }

    /// Where the row of `id` belongs. With a `count`, it allocates nothing.
    ///
    /// It refuses an ID that does not fit the layout, or is seen to be from before it.
    pub fn route(&self, id: Id) -> Result<Destination<'_>> {
        let decoded = match &self.format.form {
            Form::Counter => None,
            _ => Some(self.format.bits()?.layout.decode(id)?),
        };
        self.floor.check(id, decoded.as_ref())?;
        match &self.split {
            Split::Count(by) => Ok(by.destination(by.router.route(id))),
            Split::Time(by) => {
                let decoded = decoded.expect("a counter has no tables by time");
                by.destination(by.periods.at(decoded.unix_ms())?)
            }
        }
    }

    /// As [`route`](Self::route), for the text of an ID of any kind, such as a UUID.
    pub fn route_text(&self, id: &str) -> Result<Destination<'_>> {
        let (Form::Text(format), Split::Time(by)) = (&self.format.form, &self.split) else {
            return self.route(id.parse()?);
        };
        let unix_ms = format.unix_ms(&format.parse(id)?).ok_or_else(|| {
            Error::invalid(format!(
                "{} holds no time, so it has no table; give an ID of `{}`",
                quoted(id),
                self.format.name()
            ))
        })?;
        self.floor.check_time(&quoted(id), unix_ms)?;
        by.destination(by.periods.at(unix_ms)?)
    }

    /// Where the rows belong whose IDs are issued for `key`. It needs a shard field.
    pub fn route_key(&self, key: &str) -> Result<Destination<'_>> {
        match &self.split {
            _ if key.is_empty() => {
                Err(Error::invalid("it is empty; give what chooses the shard").about("key"))
            }
            Split::Count(by) => Ok(by.destination(by.router.route_key(key)?)),
            Split::Time(_) => Err(Error::invalid(format!(
                "the tables of `{}` go by time, so a key's rows may be in any",
                self.format.name()
            ))
            .with_remedy("route an ID, or give {from} and {to}")),
        }
    }

    /// Every shard in order, to create or to search them all. Tables by time have no end, so they
    /// give none: ask [`Route::span`](crate::query::Route::span).
    pub fn destinations(&self) -> impl Iterator<Item = Destination<'_>> {
        self.by_count().into_iter().flat_map(|by| {
            (0..by.shards.count()).map(move |shard| by.destination(by.shards.place(shard)))
        })
    }

    /// The count and its interleaving, unless the tables go by time.
    pub fn shards(&self) -> Option<Shards> {
        self.by_count().map(|by| by.shards)
    }

    /// What its owner should hear before the first row is written.
    pub fn advice(&self) -> Option<&str> {
        self.advice.as_deref()
    }

    pub(crate) fn by_count(&self) -> Option<&ByCount> {
        match &self.split {
            Split::Count(by) => Some(by),
            Split::Time(_) => None,
        }
    }

    /// Whether the settings say that some IDs are older than the layout.
    pub(crate) fn has_floor(&self) -> bool {
        self.floor.is_given()
    }

    /// Whether `id` is one of those.
    pub(crate) fn is_below_floor(&self, id: &str, encoding: Encoding) -> bool {
        let routed = match self.format.is_integer() {
            true => encoding.parse(id).and_then(|id| self.route(id)),
            false => self.route_text(id),
        };
        self.has_floor() && routed.is_err()
    }

    /// What the parts of a printed [`Destination`] are.
    pub(crate) fn columns(&self) -> &'static [&'static str] {
        let ([names_databases, names_tables], is_grid) = match &self.split {
            Split::Time(by) => (by.has_names(), false),
            Split::Count(by) => {
                let first = by.destination(by.shards.place(0));
                let names = [first.database_name, first.table_name];
                (names.map(|name| name.is_some()), first.table.is_some())
            }
        };
        match (names_databases, names_tables, is_grid) {
            (_, _, true) | (true, true, false) => &["database", "table"],
            (false, true, false) => &["table"],
            (true, false, false) => &["database"],
            (false, false, false) => &["shard"],
        }
    }
}

/// The count in `text`, such as `4x16`. An error is about `parameter`.
pub(crate) fn parse_shards(
    parameter: &'static str,
    text: &str,
    interleave: bool,
) -> Result<Shards> {
    let shards = text.parse::<Shards>().map_err(|it| it.about(parameter))?;
    if interleave && shards.tables().is_none() {
        let remedy = match parameter {
            "shards" => "write {shards} as in 4x16, or leave out {interleave}",
            _ => "write the count as in 4x16, or leave out {interleave}",
        };
        return Err(Error::invalid(format!(
            "only databases and tables can be interleaved, and {shards} is a plain count"
        ))
        .with_remedy(remedy));
    }
    Ok(shards.interleave(interleave))
}

/// Of the shards of `to`, how many hold rows that `from` has in another database.
pub(crate) fn changing_database(from: Shards, to: Shards) -> u64 {
    let changes = |shard: &u64| from.place(*shard).database != to.place(*shard).database;
    (0..to.count()).filter(changes).count() as u64
}

/// Such as `75%` or `87.5%`.
pub fn percent(share: f64) -> String {
    format!("{}%", (share * 10_000.0).round() / 100.0)
}
