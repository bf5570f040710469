//! From one number of shards to a larger one: which rows go where.

use nivid_core::format::Format;
use nivid_core::layout::Role;
use nivid_core::{Error, Result, Shards};
use serde::Serialize;

use super::arguments::checked_column;
use super::choice::LayoutChoice;
use super::route::Route;
use crate::config::Scope;
use crate::shards::by_count::{ByCount, MAX_LISTED};
use crate::shards::plan::{changing_database, parse_shards};
use crate::shards::{Destination, percent};

/// Plans the growth to more shards. It moves no row, and changes no setting.
#[derive(Clone, Debug, Default)]
pub struct Reshard {
    /// Today's count, in place of the generator's `shards` setting. The plan then has no names.
    pub from: Option<String>,
    /// The new count, such as `4x16`.
    pub to: String,
    /// Whether the new shards are interleaved, and those of `from` too. Without it, they keep the
    /// order of the generator's setting.
    pub interleave: bool,
    /// The column of the IDs, instead of `id`.
    pub sql: Option<String>,
    /// The layout; if it names none, that of the default generator.
    pub choice: LayoutChoice,
}

/// Which rows go where. The shares take the shards to be equally full.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Resharding {
    /// Today's count.
    pub from: String,
    /// The new one.
    pub to: String,
    /// Whether the new shards are interleaved.
    pub interleave: bool,
    /// The share of rows, from 0 to 1, that leave their table.
    pub share_changing_table: f64,
    /// The share that leave their database too.
    pub share_changing_database: f64,
    /// One for each new shard, in the order of the shards that they come from.
    pub parts: Vec<ReshardPart>,
    /// What to mind, for people.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// The rows of one new shard. All come from the same old one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReshardPart {
    /// Where they are.
    pub from: Destination<'static>,
    /// Where they belong.
    pub to: Destination<'static>,
    /// Whether that is another table.
    pub moves: bool,
    /// Whether it is in another database.
    pub changes_database: bool,
    /// The condition that selects them, and no row of another part.
    pub sql: String,
}

impl Reshard {
    /// The plan.
    pub fn run(&self, scope: Scope<'_>) -> Result<Resharding> {
        let column = checked_column(self.sql.as_deref().unwrap_or("id"))?;
        let format = self.choice.format_or_default(scope)?;
        match &self.from {
            Some(from) => drop(parse_shards("from", from, self.interleave)?),
            None if scope.plan_of(&format).is_some() => {}
            None => {
                let problem = format!("`{}` has no `shards` setting", format.name());
                return Err(Error::invalid(problem).with_remedy("give today's count as {from}"));
            }
        }
        let route = Route {
            shards: self.from.clone(),
            interleave: self.interleave && self.from.is_some(),
            choice: self.choice.clone(),
            ..Route::default()
        };
        let routing = route.routing(scope)?;
        let old = routing.plan().by_count().ok_or_else(|| {
            Error::invalid(format!(
                "the tables of `{}` go by time, so they grow in number without a move; \
                 name a generator whose `shards` has a count",
                format.name()
            ))
        })?;
        let to = parse_shards("to", &self.to, self.interleave)?;
        let keeps_interleaving = old.shards.is_interleaved() && to.tables().is_some();
        let to = to.interleave(self.interleave || keeps_interleaving);
        let new = (format.router(to).and_then(|_| check_split(old.shards, to)))
            .and_then(|()| old.resized(&format, to))
            .map_err(|error| error.about("to"))?;

        let step = old.shards.count() as usize;
        let order = (0..old.shards.count()).flat_map(|first| (first..to.count()).step_by(step));
        let parts =
            order.map(|shard| part(old, &new, shard, condition(&format, column, to, shard)));
        let parts = Vec::from_iter(parts);
        let share = |is_meant: fn(&&ReshardPart) -> bool| {
            parts.iter().filter(is_meant).count() as f64 / parts.len() as f64
        };

        let mut notes = Vec::from_iter(new.router.skew());
        notes.extend(interleaving_note(old.shards, to));
        if routing.plan().has_floor() {
            let note = "the conditions go by the ID; move rows from before the layout by their key";
            notes.push(note.to_owned());
        }
        Ok(Resharding {
            from: old.shards.to_string(),
            to: to.to_string(),
            interleave: to.is_interleaved(),
            share_changing_table: share(|part| part.moves),
            share_changing_database: share(|part| part.changes_database),
            parts,
            notes,
        })
    }
}

fn check_split(from: Shards, to: Shards) -> Result<()> {
    let (old, new) = (from.count(), to.count());
    let problem = if new > MAX_LISTED {
        format!("{new} shards are too many to list; use at most {MAX_LISTED}")
    } else if new < old {
        format!("{to} is fewer shards than {from}, so tables would merge; use a multiple of {old}")
    } else if !new.is_multiple_of(old) {
        let below = new / old * old;
        format!(
            "{from} does not split cleanly into {to}: each new table would take rows from several \
             old ones; use a multiple of {old} shards, such as {} or {}",
            below.max(2 * old),
            below.max(2 * old) + old
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid(problem))
}

fn part(old: &ByCount, new: &ByCount, shard: u64, sql: String) -> ReshardPart {
    let (source, target) = (old.shards.place(shard), new.shards.place(shard));
    let (from, to) = (old.destination(source), new.destination(target));
    let changes_database = old.database_of(source) != new.database_of(target);
    let changes_table = match from.table_name {
        Some(_) => from.table_name != to.table_name,
        None => source.table != target.table,
    };
    ReshardPart {
        from: from.into_owned(),
        to: to.into_owned(),
        moves: changes_database || changes_table,
        changes_database,
        sql,
    }
}

fn interleaving_note(from: Shards, to: Shards) -> Option<String> {
    from.tables().and(to.tables())?;
    let moved = changing_database(from, to);
    let otherwise = changing_database(from.interleave(true), to.interleave(true));
    let remedy = match to.is_interleaved() {
        true => "changing the order moves rows once, and then more tables move none",
        false => "if there are no rows yet, set interleave = true in `shards`",
    };
    (otherwise < moved).then(|| {
        format!(
            "had {from} been interleaved, {} of rows would change database; {remedy}",
            percent(otherwise as f64 / to.count() as f64)
        )
    })
}

/// Selects the IDs of `shard`. It uses only `%`, as PostgreSQL has no bit operators for the
/// `numeric` that holds an unsigned ID. A signed column holds an ID from 2^63 on as negative, and
/// SQL gives that a negative remainder.
fn condition(format: &Format, column: &str, shards: Shards, shard: u64) -> String {
    let bits = format.bits().ok();
    let field = bits.and_then(|bits| bits.layout.field_of(Role::Shard));
    let shift = field.map_or(0, |field| field.shift());
    let (modulus, low) = (
        i128::from(shards.count()) << shift,
        i128::from(shard) << shift,
    );
    let rest = format!("{column} % {modulus}");
    if shift > 0 {
        let high = low + (1 << shift) - 1;
        let (below, above) = (low - modulus, high - modulus);
        return format!("({rest} BETWEEN {low} AND {high} OR {rest} BETWEEN {below} AND {above})");
    }
    match (
        (low - (1 << 64)) % modulus,
        shards.count().is_power_of_two(),
    ) {
        (0, true) => format!("{rest} = 0"),
        (negative, true) => format!("{rest} IN ({low}, {negative})"),
        (negative, false) => {
            format!("{rest} = CASE WHEN {column} < 0 THEN {negative} ELSE {low} END")
        }
    }
}
