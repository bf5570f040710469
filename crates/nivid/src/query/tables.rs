//! From a span of time to its tables, each with its smallest and largest ID.

use nivid_core::format::{Form, Format};
use nivid_core::time::format_duration;
use nivid_core::{Encoding, Error, Id, Result};
use serde::Serialize;

use super::span::{ReadSpan, TimeSpan, between, widened};
use crate::shards::plan::Split;
use crate::shards::{Destination, ShardPlan};

/// More than a year of hours.
const MAX_TABLES: usize = 10_000;

/// The tables that a span touches.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tables {
    /// The oldest comes first.
    pub tables: Vec<TablePart>,
    /// What was assumed, for people.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// The part of a span that lies in one table.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TablePart {
    /// The table.
    #[serde(flatten)]
    pub destination: Destination<'static>,
    /// The part's smallest ID.
    pub min: String,
    /// Its largest.
    pub max: String,
    /// The condition, if a column was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
}

impl TimeSpan {
    pub(super) fn tables(
        &self,
        plan: &ShardPlan,
        encoding: Encoding,
        spell: fn(&str) -> String,
    ) -> Result<Tables> {
        let format = &plan.format;
        let Split::Time(by) = &plan.split else {
            return Err(Error::invalid(format!(
                "the tables of `{}` do not go by time, so a span may touch them all",
                format.name()
            ))
            .with_remedy("leave out {from} and {to}; `range` gives the IDs of a span"));
        };
        let ReadSpan {
            from,
            mut to,
            column,
            fields,
        } = self.read(&by.times)?;
        // A month in the tables' zone may begin before an epoch in UTC.
        let epoch = format.bits().map(|bits| bits.layout.epoch_unix_ms());
        let from = (epoch.ok().filter(|epoch| *epoch < to)).map_or(from, |epoch| from.max(epoch));
        let whole = format.range(from, to, &fields, encoding)?;
        if self.widen {
            to = widened(format, to)?;
        }

        let mut tables = Vec::new();
        // An ID goes by the start of its tick, which may be in the period before the span.
        let mut start = time_of(format, whole.start(), encoding)?.unwrap_or(from);
        for count in 0.. {
            if start >= to {
                break;
            }
            if count == MAX_TABLES {
                return Err(Error::invalid(format!(
                    "the span touches more than {MAX_TABLES} tables, one each {}",
                    by.every
                ))
                .with_remedy("bring {from} and {to} closer together"));
            }
            let period = by.periods.at(start)?;
            let end = period.to_unix_ms.min(to);
            if let Some((min, max)) = ids_starting_in(format, [start, end], &fields, encoding)? {
                tables.push(TablePart {
                    destination: by.destination(period)?,
                    sql: column.map(|column| between(format, encoding, column, &min, &max)),
                    min,
                    max,
                });
            }
            start = end;
        }

        let lead = format.bits().map(|bits| bits.max_ahead).unwrap_or_default();
        let note = (!self.widen && !lead.is_zero()).then(|| {
            format!(
                "this goes by the time in the IDs, which a burst puts up to {} ahead, and so \
                 perhaps in the next table; {} includes those",
                format_duration(lead),
                spell("widen")
            )
        });
        let mut notes = Vec::from_iter(note);
        if plan.is_below_floor(whole.start(), encoding) {
            let note = "the span starts before the layout's own IDs, and these tables and bounds \
                        do not find the older rows";
            notes.push(note.to_owned());
        }
        Ok(Tables { tables, notes })
    }
}

fn time_of(format: &Format, id: &str, encoding: Encoding) -> Result<Option<i64>> {
    match &format.form {
        Form::Bits(bits) => Ok(Some(bits.layout.decode(encoding.parse(id)?)?.unix_ms())),
        _ => Ok(format.decode(id, encoding)?.unix_ms),
    }
}

/// The bounds of the ticks that start in the span, so that no ID is listed for two tables.
fn ids_starting_in(
    format: &Format,
    [from, to]: [i64; 2],
    fields: &[(&str, u64)],
    encoding: Encoding,
) -> Result<Option<(String, String)>> {
    let (min, max) = format.range(from, to, fields, encoding)?.into_inner();
    let starts_before = time_of(format, &min, encoding)?.is_some_and(|start| start < from);
    let (Form::Bits(bits), true) = (&format.form, starts_before) else {
        return Ok(Some((min, max)));
    };
    let tick = 1 << bits.layout.time_field().shift();
    let next = encoding.parse(&min)?.as_u64().checked_add(tick);
    let last = encoding.parse(&max)?.as_u64();
    let next = next.filter(|next| *next <= last);
    Ok(next.map(|next| (encoding.encode(Id::new(next)), max)))
}
