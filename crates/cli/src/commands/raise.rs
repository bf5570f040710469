use std::path::PathBuf;

use nivid::{Encoding, GeneratorAdmin, IdList, Raised, Result};
use nivid_rows::Summary;
use serde::Serialize;

use crate::failure::Outcome;
use crate::global::Global;
use crate::input::{ColumnFlags, Rows};
use crate::issuing::{GoneFlag, check_encoding};
use crate::output::Output;

/// Keep a generator's new IDs above existing ones, for a migration or after a restore
///
/// It waits for the running processes to drop their lower IDs, and exits 0 only when none can
/// still issue one. It also ends the generator's pause, unless it is for one key.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("ids").required(true),
    after_help = "Examples:\n  nivid raise orders --above 2006515713438674944\n  \
                  nivid raise invoices --above-all numbers.txt"
)]
pub(crate) struct Args {
    /// The generator
    name: String,

    /// The latest ID that exists
    #[arg(long, group = "ids", value_name = "ID", allow_negative_numbers = true)]
    above: Option<String>,

    /// A list or table of IDs, in any order; - is stdin
    #[arg(long, group = "ids", value_name = "FILE")]
    above_all: Option<PathBuf>,

    /// Under per_key, raise only this key
    #[arg(long, value_name = "K", allow_hyphen_values = true)]
    key: Option<String>,

    /// Under per_key, the column that has each ID's key [default: the {key} in each serial]
    #[arg(long, value_name = "C", conflicts_with_all = ["key", "above"])]
    key_column: Option<String>,

    /// Accept an ID from the future, though a Snowflake then issues nothing until that time; a
    /// counter's huge jump; random serials that use up most of their period; or, in a pause, a
    /// number that looks out of date
    #[arg(long)]
    force: bool,

    /// How integer IDs are written: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    #[command(flatten)]
    gone: GoneFlag,

    #[command(flatten)]
    column: ColumnFlags,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let admin = global.nivid()?.generator_admin(&self.name)?;
        check_encoding(admin.settings(), self.encoding)?;
        let admin = admin.force(self.force).encoding(self.encoding);
        let admin = self.gone.apply(admin, GeneratorAdmin::gone);
        let admin = (self.key.as_deref().into_iter()).try_fold(admin, GeneratorAdmin::key)?;
        let (raised, read) = match &self.above {
            Some(latest) => (admin.raise(latest)?, None),
            None => {
                let mut options = self.column.options();
                options.key_column = self.key_column;
                let mut rows = Rows::open(self.above_all.as_deref(), options)?;
                (admin.raise_all(&mut rows)?, Some(rows.summary()))
            }
        };
        write(
            &Report {
                raised: &raised,
                read,
            },
            global,
            out,
        )?;
        Ok(raised.complete().map(drop)?)
    }
}

impl IdList for &mut Rows {
    fn read_next(&mut self, read: &mut dyn FnMut(&str) -> Result<()>) -> Result<bool> {
        self.read_row(read)
    }

    fn last_key(&self) -> Option<&str> {
        self.last_key.as_deref()
    }
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    raised: &'a Raised,
    #[serde(skip_serializing_if = "Option::is_none")]
    read: Option<Summary>,
}

fn write(report: &Report<'_>, global: &Global, out: &mut Output) -> Outcome {
    if global.json {
        return Ok(out.json_line(report)?);
    }
    let raised = report.raised;
    out.row("Generator", &raised.generator)?;
    if let Some(read) = &report.read {
        out.row("Read", read)?;
    }
    let time = raised.time.as_ref().map(|time| format!(" ({time})"));
    let others = raised.count.filter(|&count| count > 1);
    let others = others.map(|count| format!(" and {} more", count - 1));
    let notes = time.unwrap_or_default() + &others.unwrap_or_default();
    out.row("Above", format_args!("{}{notes}", raised.above))?;
    for holder in &raised.holders {
        out.row("Holder", holder)?;
    }
    Ok(())
}
