use std::io::Write;

use nivid::Encoding;
use nivid::time::TimeParser;

use crate::failure::Outcome;
use crate::global::Global;
use crate::layout_flags::{Format, LayoutFlags, parse_time_flag, refuse_bit_options};
use crate::output::Output;
use crate::reading::{Reading, TextReading};

/// Build one ID from a time and fields, without reserving it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  nivid make --time '2026-12-25 10:00' node=7 sequence=1")]
pub(crate) struct Args {
    /// RFC 3339, 2026-12-25 10:00, 2026/12/25, Unix seconds or milliseconds, or now
    #[arg(long)]
    time: String,

    /// The other fields [default: the generator's constants, else 0]
    #[arg(value_name = "FIELD=VALUE")]
    fields: Vec<String>,

    /// The zone of a time without an offset, such as Asia/Shanghai or +08:00 [default: UTC]
    #[arg(long, allow_hyphen_values = true)]
    zone: Option<String>,

    /// How to write the ID: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    #[command(flatten)]
    layout: LayoutFlags,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let format = self.layout.format_or_default(global)?;
        let times = TimeParser::new(self.zone.as_deref())?;
        let unix_ms = parse_time_flag("--time", &self.time, &times)?;
        if let Format::Standard(kind, _) = format {
            refuse_bit_options(kind.name(), &self.fields, self.encoding)?;
            let id = kind.make(unix_ms)?;
            if global.json {
                return Ok(out.json_line(&TextReading::standard(id, None))?);
            }
            return Ok(writeln!(out, "{id}")?);
        }
        let chosen = format.into_bits()?;
        let id = chosen
            .layout
            .make(unix_ms, &chosen.fields(&self.fields, 0)?)?;
        let text = self.encoding.encode(id);
        if global.json {
            let reading = Reading::new(chosen.layout.decode(id)?, None);
            return Ok(out.json_line(&Reading {
                id: text,
                ..reading
            })?);
        }
        Ok(writeln!(out, "{text}")?)
    }
}
