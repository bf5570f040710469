//! Reads a generator's `shards`, whatever its kind.

use nivid_core::format::{Form, Format};
use nivid_core::time::TimeParser;
use nivid_core::{Error, Id, Result, Shards};
use serde::Deserialize;

use super::by_count::{ByCount, MAX_LISTED};
use super::by_time::ByTime;
use super::floor::Floor;
use super::pattern::{Pattern, Patterns};
use super::plan::{ShardPlan, Split, changing_database, parse_shards, percent};
use crate::config::section::Section;

#[derive(Default, Deserialize)]
struct Config {
    count: Option<String>,
    interleave: Option<bool>,
    every: Option<String>,
    zone: Option<String>,
    database: Option<String>,
    table: Option<String>,
    first_id: Option<u64>,
    since: Option<String>,
}

pub(crate) fn read(section: Section<'_>, format: &Format) -> Result<ShardPlan> {
    let config = match section.is_table() {
        true => section.read()?,
        false => Config {
            count: Some(section.read()?),
            ..Config::default()
        },
    };
    let blame = |key| move |error| section.at(key).blame(error);
    let refuse = |key, why: &str| Err(section.at(key).blame(Error::invalid(why)));
    let pattern = |key, text: &Option<String>| {
        let pattern = text.as_deref().map(Pattern::parse).transpose();
        pattern.map_err(blame(key))
    };
    let patterns = Patterns {
        database: pattern("database", &config.database)?,
        table: pattern("table", &config.table)?,
    };
    let zone = config.zone.as_deref();
    let times = TimeParser::with_bundled_rules(zone.unwrap_or("UTC")).map_err(blame("zone"))?;
    let since = config.since.as_deref().map(|it| times.parse_bound(it));
    let floor = Floor {
        first_id: config.first_id.map(Id::new),
        since_unix_ms: since.transpose().map_err(blame("since"))?,
        doubts_the_start: true,
    };
    match format.form {
        Form::Counter if config.since.is_some() => {
            return refuse("since", "a counter's IDs hold no time; use first_id");
        }
        Form::Text(_) if config.first_id.is_some() => {
            return refuse("first_id", "these IDs are not integers; use since");
        }
        _ => {}
    }

    let mut advice = None;
    let split = match (&config.count, &config.every) {
        (Some(_), None) if zone.is_some() && config.since.is_none() => {
            return refuse("zone", "a count has no use for it; leave it out");
        }
        (Some(_), None) if !format.is_integer() => {
            let why = "only integers can be spread over a count; use a Snowflake or a counter, \
                       or `every` for IDs that hold a time";
            return refuse("count", why);
        }
        (Some(count), None) => {
            let shards = parse_shards("count", count, config.interleave == Some(true));
            let shards = shards.map_err(|error| section.blame(error))?;
            if config.interleave.is_none() {
                advice = advise_interleaving(format, shards);
            }
            let by = ByCount::new(format, shards).map_err(blame("count"))?;
            Split::Count(by.named(patterns).map_err(|error| section.blame(error))?)
        }
        (None, Some(_)) if config.interleave.is_some() => {
            return refuse("interleave", "tables by time have none; leave it out");
        }
        (None, Some(every)) => {
            let every = every.parse().map_err(blame("every"))?;
            let by = ByTime::new(format, every, zone.unwrap_or("UTC"), patterns);
            Split::Time(by.map_err(|error| section.blame(error))?)
        }
        _ => {
            let why = "give either a count, as in count = \"4x8\", or a period, as in \
                       every = \"month\"";
            return Err(section.blame(Error::invalid(why)));
        }
    };
    Ok(ShardPlan {
        format: format.clone(),
        split,
        floor,
        advice,
    })
}

/// Interleaving is free before the first row, and a move of most rows after it.
fn advise_interleaving(format: &Format, shards: Shards) -> Option<String> {
    let tables = shards.tables().filter(|_| shards.count() <= MAX_LISTED)?;
    let doubled = Shards::grid(shards.count() / tables, tables * 2).ok()?;
    format.router(doubled).ok()?;
    let moved = changing_database(shards, doubled);
    (moved > 0).then(|| {
        format!(
            "{}: growing from {shards} to {doubled} would move {} of rows to another database, \
             and none with interleaving; before the first row, set interleave = true in `shards`, \
             or set it to false to keep this order",
            format.name(),
            percent(moved as f64 / doubled.count() as f64)
        )
    })
}
