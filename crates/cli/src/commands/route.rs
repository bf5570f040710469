use std::io::{self, IsTerminal, Write};

use nivid::Encoding;
use nivid::config::Scope;
use nivid::query::{Route, Routed, Routing, TimeSpan};
use serde_json::Value;

use crate::failure::{Outcome, as_flag};
use crate::global::Global;
use crate::input::{AppendFlag, ColumnFlags, means_stdin};
use crate::layout_flags::LayoutFlags;
use crate::log;
use crate::output::Output;

/// Print the database and table of each ID or of a key, or the tables of a span of time
///
/// It follows the generator's `shards` setting, or --shards. The shard is the ID's shard field, or
/// the whole ID if it has none, modulo the count.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  nivid route --generator orders < ids.txt\n  \
                        nivid route --generator logs --from -7d --to now\n  \
                        nivid route --layout sharded --shards 4x16 --key 1001"
)]
pub(crate) struct Args {
    /// The IDs [default: a list or table from stdin]
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,

    /// A count such as 16, or databases by tables such as 4x16, answered in numbers [default: the
    /// generator's `shards` setting, with its names]
    #[arg(long, value_name = "N|DxT", allow_negative_numbers = true)]
    shards: Option<String>,

    /// Deal the shards round the databases, instead of filling one after another
    #[arg(long)]
    interleave: bool,

    /// Route a key, as given to `gen`, instead of IDs; may be repeated
    #[arg(long, conflicts_with = "ids", allow_negative_numbers = true)]
    key: Vec<String>,

    /// Print every shard instead, to create or to search them all
    #[arg(long, conflicts_with_all = ["ids", "key", "append", "from"])]
    all: bool,

    #[command(flatten)]
    span: SpanFlags,

    /// The IDs were issued with hash_keys = true; a generator's settings say so themselves
    #[arg(long, requires = "layout", conflicts_with = "generator")]
    hash_keys: bool,

    /// How the IDs are written: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    #[command(flatten)]
    append: AppendFlag,

    #[command(flatten)]
    column: ColumnFlags,

    #[command(flatten)]
    flags: LayoutFlags,
}

#[derive(clap::Args)]
struct SpanFlags {
    /// With tables by time, print each from this time on, with its smallest and largest ID: a time
    /// as for `range`, such as 2026-11 or -7d
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, requires = "to")]
    #[arg(conflicts_with_all = ["ids", "key", "append"])]
    from: Option<String>,

    /// The span's end, which is not included
    #[arg(
        long,
        value_name = "TIME",
        allow_hyphen_values = true,
        requires = "from"
    )]
    to: Option<String>,

    /// End max_ahead later, to include every ID that was issued in the span
    #[arg(long, requires = "from")]
    widen: bool,

    /// Print each table's bounds as an SQL condition on this column
    #[arg(long, value_name = "COLUMN", requires = "from")]
    sql: Option<String>,

    /// The zone of times without an offset [default: that of the tables]
    #[arg(long, allow_hyphen_values = true, requires = "from")]
    zone: Option<String>,

    /// A field that lies above the time, if the layout has any; may be repeated
    #[arg(long, value_name = "FIELD=VALUE", requires = "from")]
    field: Vec<String>,
}

impl SpanFlags {
    fn into_span(self) -> Option<TimeSpan> {
        Some(TimeSpan {
            from: self.from?,
            to: self.to?,
            fields: self.field,
            widen: self.widen,
            sql: self.sql,
            zone: self.zone,
        })
    }
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let reads_stdin = means_stdin(&self.ids) && self.key.is_empty();
        let appends = self.append.is_on(reads_stdin, global)?;
        let route = Route {
            shards: self.shards,
            interleave: self.interleave,
            hash_keys: self.hash_keys,
            encoding: Some(self.encoding.to_string()),
            choice: self.flags.choice(),
        };
        let settings = self.flags.settings(global)?;
        if let Some(span) = self.span.into_span() {
            let found = route.span(Scope::all(&settings), &span, as_flag)?;
            for note in &found.notes {
                log::line("note", note);
            }
            for part in &found.tables {
                match &part.sql {
                    _ if global.json => out.json_line(part)?,
                    Some(sql) => writeln!(out, "{} {sql}", part.destination)?,
                    None => writeln!(out, "{} {} {}", part.destination, part.min, part.max)?,
                }
            }
            return Ok(());
        }

        let routing = route.routing(Scope::all(&settings))?;
        warn(&routing);
        let write = |routed: Routed, out: &mut Output| -> Outcome {
            match global.json {
                true => out.json_line(&routed)?,
                false => writeln!(out, "{}", routed.destination)?,
            }
            Ok(())
        };
        if self.all {
            if routing.plan().shards().is_none() {
                let problem = "tables by time have no end; give --from and --to instead of --all";
                return Err(nivid::Error::invalid(problem).into());
            }
            for destination in routing.plan().destinations() {
                match global.json {
                    true => out.json_line(&destination)?,
                    false => writeln!(out, "{destination}")?,
                }
            }
            return Ok(());
        }
        if !self.key.is_empty() {
            let mut keys = self.key.iter();
            return keys.try_for_each(|key| write(routing.key(key)?, out));
        }
        if let Some(warning) = routing.skew() {
            log::line("warning", &warning);
        }
        if appends {
            let rows = self.column.ids_on_stdin()?;
            rows.preview(|text, _| routing.id(text).map(drop))?;
            let appender = rows.appender(routing.columns())?;
            return rows.append_to_each(appender, out, |text, _| {
                Ok(cells(&routing, &routing.id(text)?))
            });
        }
        self.column
            .for_each_id(&self.ids, global, out, |text, out| {
                write(routing.id(text)?, out)
            })
    }
}

fn warn(routing: &Routing) {
    // A script may run this for every row.
    if let Some(advice) = (routing.plan().advice()).filter(|_| io::stdout().is_terminal()) {
        log::line("note", advice);
    }
}

/// Each column's name if the plan has one, or else its number.
fn cells(routing: &Routing, routed: &Routed) -> Vec<Value> {
    let place = &routed.destination;
    let cell = |column: &&str| {
        let (name, number) = match *column {
            "database" => (place.database_name.as_deref(), place.database),
            "table" => (place.table_name.as_deref(), place.table),
            _ => (None, place.shard),
        };
        name.map_or(number.into(), Value::from)
    };
    routing.columns().iter().map(cell).collect()
}
