use std::io::Write;

use nivid::Encoding;
use nivid::config::Scope;
use nivid::query::{Range, TimeSpan};

use crate::failure::{Outcome, as_flag};
use crate::global::Global;
use crate::layout_flags::LayoutFlags;
use crate::log;
use crate::output::Output;

/// Print the smallest and the largest ID of a span of time
///
/// It goes by the time in the IDs, which a burst puts up to max_ahead ahead of the clock.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  nivid range --from 2026-12-01 --to 2027-01-01 --sql id")]
pub(crate) struct Args {
    /// The start: RFC 3339, 2026-12-25 10:00, 2026-11, 2026, Unix seconds or milliseconds, now, or
    /// a distance from now such as -7d
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    from: String,

    /// The end, which is not included
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    to: String,

    /// The fields that lie above the time, if the layout has any
    #[arg(value_name = "FIELD=VALUE")]
    fields: Vec<String>,

    /// End max_ahead later, to include every ID that was issued in the span
    #[arg(long)]
    widen: bool,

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

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let range = Range {
            span: TimeSpan {
                from: self.from,
                to: self.to,
                fields: self.fields,
                widen: self.widen,
                sql: self.sql,
                zone: self.zone,
            },
            encoding: Some(self.encoding.to_string()),
            choice: self.layout.choice(),
        };
        let bounds = range.run_spelt(Scope::all(&self.layout.settings(global)?), as_flag)?;
        for note in &bounds.notes {
            log::line("note", note);
        }
        match &bounds.sql {
            _ if global.json => out.json_line(&bounds)?,
            Some(sql) => writeln!(out, "{sql}")?,
            None => writeln!(out, "{} {}", bounds.min, bounds.max)?,
        }
        Ok(())
    }
}
