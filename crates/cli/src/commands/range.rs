use std::io::Write;
use std::time::Duration;

use nivid::time::{TimeParser, format_duration};
use nivid::{Encoding, Error, Layout, Result, StandardKind};
use serde::Serialize;

use crate::failure::Outcome;
use crate::global::Global;
use crate::layout_flags::{Chosen, Format, LayoutFlags, parse_time_flag, refuse_bit_options};
use crate::log;
use crate::output::Output;

/// Print the smallest and the largest ID of a span of time
#[derive(clap::Args)]
#[command(after_help = "Example:\n  nivid range --from 2026-12-01 --to 2027-01-01 --sql id")]
pub(crate) struct Args {
    /// The start: RFC 3339, 2026-12-25 10:00, 2026/12/25, Unix seconds or milliseconds, or now
    #[arg(long, value_name = "TIME")]
    from: String,

    /// The end, which is not included
    #[arg(long, value_name = "TIME")]
    to: String,

    /// The fields that lie above the time, if the layout has any
    #[arg(value_name = "FIELD=VALUE")]
    fields: Vec<String>,

    /// Print an SQL condition on this column
    #[arg(long, value_name = "COLUMN")]
    sql: Option<String>,

    /// The zone of times without an offset, such as Asia/Shanghai or +08:00 [default: UTC]
    #[arg(long, allow_hyphen_values = true)]
    zone: Option<String>,

    /// How to write the IDs: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    #[command(flatten)]
    layout: LayoutFlags,
}

#[derive(Serialize)]
struct Bounds {
    min: String,
    max: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    sql: Option<String>,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let format = self.layout.format_or_default(global)?;
        let times = TimeParser::new(self.zone.as_deref())?;
        let from = parse_time_flag("--from", &self.from, &times)?;
        let to = parse_time_flag("--to", &self.to, &times)?;
        let column = self.sql.as_deref().map(checked_column).transpose()?;
        let is_number = matches!(format, Format::Bits(_)) && self.encoding == Encoding::Decimal;
        let [min, max] = match format {
            Format::Standard(kind, _) => self.of_standard(kind, from, to)?,
            other => self.of_layout(&other.into_bits()?, from, to)?,
        };
        let quote = if is_number { "" } else { "'" };
        let sql = column
            .map(|column| format!("{column} BETWEEN {quote}{min}{quote} AND {quote}{max}{quote}"));
        match sql {
            _ if global.json => out.json_line(&Bounds { min, max, sql })?,
            Some(sql) => writeln!(out, "{sql}")?,
            None => writeln!(out, "{min} {max}")?,
        }
        Ok(())
    }

    fn of_layout(&self, chosen: &Chosen, from: i64, to: i64) -> Result<[String; 2]> {
        let layout = &chosen.layout;
        let fields = chosen.fields(&self.fields, layout.time_field().shift())?;
        let range = layout.range(from, to, &fields)?;

        // A generator's settings are the whole truth about its constants; a layout alone is not.
        if chosen.generator.is_none() {
            note_assumed_constants(layout, &fields);
        }
        note_partial_ticks(layout.tick(), [from, to], |unix_ms| {
            Some(layout.unix_ms_of_tick(layout.tick_at(unix_ms).ok()?))
        });
        Ok([range.start(), range.end()].map(|&id| self.encoding.encode(id)))
    }

    fn of_standard(&self, kind: StandardKind, from: i64, to: i64) -> Result<[String; 2]> {
        refuse_bit_options(kind.name(), &self.fields, self.encoding)?;
        let range = kind.range(from, to)?;
        note_partial_ticks(kind.tick().unwrap_or_default(), [from, to], |unix_ms| {
            kind.make(unix_ms).ok()?.unix_ms()
        });
        Ok([range.start(), range.end()].map(ToString::to_string))
    }
}

fn note_assumed_constants(layout: &Layout, given: &[(&str, u64)]) {
    for field in layout.fields() {
        let name = field.name();
        let is_open = field.fixed().is_none() && field.max_issued() > 0;
        let is_above = field.shift() > layout.time_field().shift();
        if is_open && is_above && given.iter().all(|&(given, _)| given != name) {
            let note = format!("this is the range of {name}=0; each other value has its own");
            log::line("note", &note);
        }
    }
}

fn note_partial_ticks(tick: Duration, ends: [i64; 2], start_of_tick: impl Fn(i64) -> Option<i64>) {
    let splits_a_tick = |unix_ms| start_of_tick(unix_ms).is_some_and(|start| start != unix_ms);
    if ends.into_iter().any(splits_a_tick) {
        let tick = format_duration(tick);
        log::line(
            "note",
            &format!("the range is widened to whole ticks of {tick}"),
        );
    }
}

/// The condition is pasted into queries, so nothing but a column's name may pass.
fn checked_column(column: &str) -> Result<&str> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let is_name = |part: &str| {
        let quoted = [('"', '"'), ('`', '`'), ('[', ']')]
            .into_iter()
            .find_map(|(open, close)| part.strip_prefix(open)?.strip_suffix(close));
        match quoted {
            Some(name) => {
                !name.is_empty() && name.chars().all(|c| is_letter(c) || c == ' ' || c == '-')
            }
            None => part.starts_with(|c: char| !c.is_numeric()) && part.chars().all(is_letter),
        }
    };
    if column.split('.').all(is_name) {
        return Ok(column);
    }
    Err(Error::invalid(format!(
        "--sql: {column:?} is not a column's name; write one such as id, orders.id or \"Order ID\""
    )))
}
