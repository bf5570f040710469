use std::path::{Path, PathBuf};

use nivid::layout::Decoded;
use nivid::time::format_time;
use nivid::{Encoding, Error, Id, Layout, Result};
use nivid_service::HolderReport;
use serde::Serialize;

use crate::failure::Outcome;
use crate::global::Global;
use crate::input::Lines;
use crate::layout_flags::now_unix_ms;
use crate::log;
use crate::output::Output;

/// By default a busy generator runs this far ahead, so its last ID needs no `--force`.
const FUTURE_AFTER_MS: i64 = 1000;

/// Keep a generator's new IDs above existing ones, for a migration or after a restore
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("ids").required(true),
    after_help = "Examples:\n  nivid raise orders --above 2006515713438674944\n  \
                  nivid raise orders --above-all ids.txt"
)]
pub(crate) struct Args {
    /// The generator
    name: String,

    /// The latest ID that exists
    #[arg(long, group = "ids", value_name = "ID", allow_negative_numbers = true)]
    above: Option<String>,

    /// A file of IDs, one a line and in any order; - is stdin
    #[arg(long, group = "ids", value_name = "FILE")]
    above_all: Option<PathBuf>,

    /// Accept an ID from the future: the generator then issues nothing until that time
    #[arg(long)]
    force: bool,

    /// How the IDs are written: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,
}

#[derive(Serialize)]
struct Raised<'a> {
    generator: &'a str,
    above: Id,
    unix_ms: i64,
    time: String,
    holders: Vec<HolderReport>,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let settings = global.settings()?;
        let generator = settings.generator_to_repair(&self.name)?;
        let snowflake = generator.snowflake()?;
        let layout = snowflake.layout();
        let latest = match &self.above_all {
            Some(path) => self.latest_in(path, layout)?,
            None => self.decode(self.above.as_deref().unwrap_or_default(), layout)?,
        };

        let admin = snowflake.builder().admin(settings.store()?.open()?)?;
        let holders = admin.raise(latest.id())?;
        let raised = Raised {
            generator: &self.name,
            above: latest.id(),
            unix_ms: latest.unix_ms(),
            time: format_time(latest.unix_ms()),
            holders: holders.into_iter().map(Into::into).collect(),
        };
        if !raised.holders.is_empty() {
            let warning = "the holders listed can issue lower IDs until they finish their ranges";
            log::line("warning", warning);
        }
        if global.json {
            return Ok(out.json_line(&raised)?);
        }
        out.row("Generator", raised.generator)?;
        out.row("Above", format_args!("{} ({})", raised.above, raised.time))?;
        for holder in &raised.holders {
            out.row("Holder", holder)?;
        }
        Ok(())
    }

    /// The latest by time, which is not the largest where a field lies above the time.
    fn latest_in(&self, path: &Path, layout: &Layout) -> Result<Decoded> {
        let mut lines = Lines::open(path)?;
        let mut latest = None::<Decoded>;
        while let Some(line) = lines.next_line()? {
            let decoded = self.decode(line.text, layout);
            let decoded = decoded.map_err(|error| line.blame(error))?;
            let order = |decoded: &Decoded| (decoded.tick(), decoded.id());
            if latest
                .as_ref()
                .is_none_or(|latest| order(latest) < order(&decoded))
            {
                latest = Some(decoded);
            }
        }
        latest.ok_or_else(|| {
            let path = path.display();
            Error::invalid(format!("there is no ID in {path}; give one a line"))
        })
    }

    fn decode(&self, text: &str, layout: &Layout) -> Result<Decoded> {
        let decoded = layout.decode(self.encoding.parse(text)?)?;
        if !self.force && decoded.unix_ms() > now_unix_ms() + FUTURE_AFTER_MS {
            return Err(Error::invalid(format!(
                "in the layout {}, {} has the time {}, which is in the future, and {} would issue \
                 nothing until then; check the layout and its epoch, or add --force",
                layout.name(),
                decoded.id(),
                format_time(decoded.unix_ms()),
                self.name
            )));
        }
        Ok(decoded)
    }
}
