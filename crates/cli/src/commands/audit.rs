mod size;
mod text;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nivid::config::GeneratorSettings;
use nivid::config::Scope;
use nivid::format::Form;
use nivid::time::now_unix_ms;
use nivid::{Encoding, Error, Result, Shards};
use nivid_audit::{Audit, Candidate, Expected, Options, Report};
use nivid_rows::Reader;

use crate::failure::{Failure, Outcome};
use crate::global::Global;
use crate::input::{ColumnFlags, prompt_on_a_terminal};
use crate::layout_flags::LayoutFlags;
use crate::log;
use crate::output::Output;

/// Check an export of IDs for duplicates, and show how Nivid can take over
#[derive(clap::Args)]
#[command(
    after_help = "Exits 1 on duplicates, and 2 if a row cannot be read.\n\n\
                        Examples:\n  nivid audit orders.csv --column order_id\n  \
                        nivid audit shard-*.txt.gz --layout twitter --shards 16"
)]
pub(crate) struct Args {
    /// The files, taken together; none, or -, is stdin
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    column: ColumnFlags,

    /// Show the spread over this many shards, such as 16 or 4x16
    #[arg(long, value_name = "N")]
    shards: Option<Shards>,

    /// How integer IDs are written: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    /// Show the whole row of each duplicate that is listed
    #[arg(long)]
    rows: bool,

    /// The memory for IDs and rows, such as 64MB or 2GiB; past it, they go to temporary files in
    /// TMPDIR [default: 160MiB]
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    memory: Option<usize>,

    #[command(flatten)]
    layout: LayoutFlags,
}

impl Args {
    pub(crate) fn run(mut self, global: &Global, out: &mut Output) -> Outcome {
        if self.files.is_empty() {
            self.files.push("-".into());
        }
        let report = self.audit(global)?;
        let written = match (global.json, report.count) {
            (_, 0) => Ok(()),
            (true, _) => write_json(&report, out),
            (false, _) => text::write(&report, out),
        };
        // The verdict stands even if the reader of the pipe has left.
        let written = written.and_then(|()| out.flush());
        verdict(&report)?;
        Ok(written?)
    }

    fn audit(&self, global: &Global) -> Result<Report> {
        let mut options = Options::default();
        options.expected = self.expected(global)?;
        (options.encoding, options.shards) = (self.encoding, self.shards);
        options.config.clone_from(&global.config);
        (options.rows, options.memory) = (self.rows, self.memory.unwrap_or(options.memory));
        let mut audit = Audit::new(options)?;
        // It is first drawn after many rows, and only on a terminal.
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        for (number, file) in (1..).zip(&self.files) {
            if file == Path::new("-") {
                prompt_on_a_terminal();
            }
            let mut reader = Reader::open(Some(file), &self.column.options())?;
            let total = reader.total_bytes();
            let which = match self.files.len() {
                1 => String::new(),
                all => format!(" file {number} of {all}"),
            };
            let progress = match total {
                Some(_) => "{wide_bar} {bytes} of {total_bytes}, {eta} left",
                None => "{spinner} {bytes}",
            };
            bar.set_style(style(&format!("Reading{which} {progress}")));
            audit.read(file, &mut reader, |reader| {
                bar.update(|state| {
                    state.set_len(total.unwrap_or_default());
                    state.set_pos(reader.read_bytes());
                });
            })?;
        }
        if bar.position() > 0 {
            bar.set_style(style("Sorting"));
            bar.force_draw();
        }
        audit.report(now_unix_ms())
    }

    fn expected(&self, global: &Global) -> Result<Expected> {
        let (choice, settings) = (self.layout.choice(), self.layout.settings(global)?);
        if let Some(name) = &choice.generator {
            let generator = settings.generator(Some(name))?;
            if let Some(candidate) = candidate(generator) {
                return Ok(Expected::Layout(candidate));
            }
        }
        let Some(format) = choice.format(Scope::all(&settings))? else {
            let candidates = settings.generators().iter().filter_map(candidate);
            return Ok(Expected::Anything(candidates.collect()));
        };
        let name = format.name().to_owned();
        Ok(match &format.form {
            Form::Counter => Expected::Counter(name),
            Form::Serial(template) => Expected::Serial(name, (**template).clone()),
            Form::Text(format) => Expected::Text(format.clone()),
            _ => Expected::Layout(Candidate::new(format.bits()?.layout.clone(), None)),
        })
    }
}

fn candidate(generator: &GeneratorSettings) -> Option<Candidate> {
    // Only a Snowflake can be raised.
    let name = generator
        .is_snowflake()
        .then(|| generator.name().to_owned());
    Some(Candidate::new(generator.layout()?.clone(), name))
}

/// JSON allows some control characters as they are, but a terminal obeys them.
fn write_json(report: &Report, out: &mut Output) -> io::Result<()> {
    let mut json = String::new();
    for character in serde_json::to_string(report)?.chars() {
        match character.is_control() {
            true => json += &format!("\\u{:04x}", u32::from(character)),
            false => json.push(character),
        }
    }
    writeln!(out, "{json}")
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are valid")
}

fn verdict(report: &Report) -> Outcome {
    for row in &report.unreadable {
        let text = format!("{}, line {}: {}", row.file, row.line, row.reason);
        log::line("error", &text.replace('\n', "\\n"));
    }
    let problem = match (report.unreadable_count, report.count) {
        (0, 0) => "the input holds no ID; name a file, or pipe IDs in".to_owned(),
        (0, _) if report.duplicate_count > 0 => return Err(Failure::Finding),
        (0, _) => return Ok(()),
        (rows, _) => format!(
            "the audit is incomplete; mend or remove the rows that cannot be read ({rows} in all)"
        ),
    };
    Err(Error::invalid(problem).into())
}
