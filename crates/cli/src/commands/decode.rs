use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::iter;

use nivid::config::Scope;
use nivid::format::{Doubt, Reading};
use nivid::query::{Decode, Decoder, Decoding, Guesses};
use nivid::{Encoding, Error, Result};
use serde_json::Value;

use crate::failure::Outcome;
use crate::global::Global;
use crate::input::{AppendFlag, ColumnFlags, Rows, means_stdin};
use crate::layout_flags::LayoutFlags;
use crate::log;
use crate::output::Output;

/// Show the time and the fields of IDs
///
/// Knows the text formats, such as UUIDs, by their shape. For an integer with no layout named, lists
/// the generators and presets in which it is plausible.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nivid decode 1050118621198921728\n  \
                        nivid decode --layout discord --json < ids.txt")]
pub(crate) struct Args {
    /// The IDs [default: a list or table from stdin]
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,

    /// How the IDs are written: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    /// Show times in this zone, such as Asia/Shanghai or +08:00 [default: UTC]
    #[arg(long, allow_hyphen_values = true)]
    zone: Option<String>,

    #[command(flatten)]
    append: AppendFlag,

    #[command(flatten)]
    column: ColumnFlags,

    #[command(flatten)]
    layout: LayoutFlags,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let decode = Decode {
            encoding: Some(self.encoding.to_string()),
            zone: self.zone,
            choice: self.layout.choice(),
        };
        let decoder = decode.decoder(Scope::all(&self.layout.settings(global)?))?;
        let reads_stdin = means_stdin(&self.ids);
        if self.append.is_on(reads_stdin, global)? {
            return append(self.column.ids_on_stdin()?, &decoder, out);
        }
        // What someone types is not pasted beside its answers.
        let keeps_lines = reads_stdin && !io::stdin().is_terminal();
        let mut explained = Vec::new();
        self.column
            .for_each_id(&self.ids, global, out, |text, out| {
                let decoding = decoder.decode(text)?;
                match &decoding {
                    _ if global.json => out.json_line(&decoding)?,
                    Decoding::Known(reading) => write_reading(reading, out)?,
                    Decoding::Guessed(guesses) if keeps_lines => {
                        write_guesses_in_line(guesses, out)?
                    }
                    Decoding::Guessed(guesses) => write_guesses(guesses, out)?,
                }
                Ok(explain(&decoding, &mut explained, out)?)
            })
    }
}

/// Adds the time, the fields that the first row has, and the flags.
fn append(rows: Rows, decoder: &Decoder, out: &mut Output) -> Outcome {
    let read = |text: &str| -> Result<Reading> {
        match decoder.decode(text)? {
            Decoding::Known(reading) => Ok(reading),
            Decoding::Guessed(_) => Err(Error::invalid(
                "--append needs to know the layout of an integer; give --layout or --generator",
            )),
        }
    };
    let mut first = None;
    rows.preview(|text, _| {
        first.get_or_insert(read(text)?);
        Ok(())
    })?;
    let fields = first.iter().flat_map(|first| first.fields.iter());
    let fields: Vec<_> = fields.map(|(name, _)| name).collect();
    let appender = rows.appender(&[&["time"], &fields[..], &["flags"]].concat())?;
    rows.append_to_each(appender, out, |text, _| {
        let reading = read(text)?;
        if !(reading.fields.iter().map(|(name, _)| name)).eq(fields.iter().copied()) {
            return Err(Error::invalid(format!(
                "{text} has other fields than the first ID, so it needs other columns; \
                 leave out --append, or give each kind of ID its own file"
            )));
        }
        let mut cells = vec![Value::from(time(&reading))];
        let values = reading
            .fields
            .iter()
            .map(|(_, value)| serde_json::to_value(value));
        cells.extend(values.map(std::result::Result::unwrap_or_default));
        cells.push(flags(&reading.flags).into());
        Ok(cells)
    })
}

/// Each ID carries its flags; a long stream needs the explanation only once.
fn explain(decoding: &Decoding, explained: &mut Vec<Doubt>, out: &mut Output) -> io::Result<()> {
    let (id, doubts, others): (&dyn Display, _, &[_]) = match decoding {
        Decoding::Known(reading) => (&reading.id, &reading.flags, &reading.also),
        Decoding::Guessed(guesses) => (&guesses.id, &guesses.flags, &[]),
    };
    if let Decoding::Guessed(Guesses {
        mistyped: Some(why),
        ..
    }) = decoding
    {
        out.flush()?;
        log::line("warning", &log::printable(why));
    }
    for doubt in doubts {
        if !explained.contains(doubt) {
            explained.push(*doubt);
            out.flush()?;
            let id = log::printable(&id.to_string());
            let mut warning = format!("{id} {}", doubt.explanation);
            for other in others.iter().filter(|_| *doubt == Doubt::AMBIGUOUS) {
                warning += &format!(", such as --layout {}", other.layout);
            }
            log::line("warning", &warning);
        }
    }
    Ok(())
}

fn write_reading(reading: &Reading, out: &mut Output) -> io::Result<()> {
    let id = log::printable(&reading.id);
    write!(out, "{id}  {}  {} ", shown_time(reading), label(reading))?;
    write_fields(reading, out)?;
    writeln!(out)
}

fn write_guesses_in_line(guesses: &Guesses, out: &mut Output) -> io::Result<()> {
    write!(out, "{}", guesses.id)?;
    write_flags(&guesses.flags, out)?;
    let mut between = "";
    for first in &guesses.candidates {
        for reading in iter::once(first).chain(&first.also) {
            write!(
                out,
                "{between}  {}  {} ",
                shown_time(reading),
                label(reading)
            )?;
            write_fields(reading, out)?;
            between = "  or";
        }
    }
    writeln!(out)
}

fn write_guesses(guesses: &Guesses, out: &mut Output) -> io::Result<()> {
    write!(out, "{}", guesses.id)?;
    write_flags(&guesses.flags, out)?;
    let groups = guesses.candidates.iter();
    let all = groups
        .clone()
        .flat_map(|first| iter::once(first).chain(&first.also));
    let width = all.map(|reading| label(reading).len()).max().unwrap_or(0);
    let indent = groups
        .clone()
        .map(|it| shown_time(it).len())
        .max()
        .unwrap_or(0);
    for first in groups {
        let time = shown_time(first);
        write!(out, "\n  {time:indent$}  {:width$} ", label(first))?;
        write_fields(first, out)?;
        for tie in &first.also {
            write!(out, "\n  {:indent$}  {:width$} ", "", label(tie))?;
            write_fields(tie, out)?;
        }
    }
    writeln!(out)
}

fn write_fields(reading: &Reading, out: &mut Output) -> io::Result<()> {
    for (name, value) in reading.fields.iter() {
        write!(out, " {name}={value}")?;
    }
    if let Some(zone) = &reading.zone {
        write!(out, " zone={zone}")?;
    }
    write_flags(&reading.flags, out)
}

fn write_flags(doubts: &[Doubt], out: &mut Output) -> io::Result<()> {
    match doubts {
        [] => Ok(()),
        _ => write!(out, "  ({})", flags(doubts)),
    }
}

fn flags(doubts: &[Doubt]) -> String {
    Vec::from_iter(doubts.iter().map(|doubt| doubt.flag)).join(", ")
}

fn time(reading: &Reading) -> Option<&str> {
    let times = [&reading.date, &reading.local_time, &reading.time];
    times.into_iter().find_map(Option::as_deref)
}

fn shown_time(reading: &Reading) -> &str {
    time(reading).unwrap_or("no time")
}

fn label(reading: &Reading) -> String {
    log::printable(reading.generator.as_ref().unwrap_or(&reading.layout))
}
