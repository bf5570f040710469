use std::io::{self, IsTerminal, Write};
use std::iter;

use nivid::layout::{Decoded, plausible_presets};
use nivid::time::TimeParser;
use nivid::{Encoding, Id};
use serde::Serialize;

use crate::failure::{Failure, Outcome};
use crate::global::Global;
use crate::input::Lines;
use crate::layout_flags::{Chosen, LayoutFlags, now_unix_ms};
use crate::log;
use crate::output::Output;
use crate::reading::Reading;

/// Generators run a little ahead, and clocks differ: only what is further off is "the future".
const FUTURE_AFTER_MS: i64 = 10_000;

/// Show the time and the fields of IDs
///
/// With no layout named, lists the generators and presets in which each ID is plausible.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nivid decode 1050118621198921728\n  \
                        nivid decode --layout discord --json < ids.txt")]
pub(crate) struct Args {
    /// The IDs [default: one a line from stdin]
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,

    /// How the IDs are written: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    /// Show times in this zone, such as Asia/Shanghai or +08:00 [default: UTC]
    #[arg(long, allow_hyphen_values = true)]
    zone: Option<String>,

    #[command(flatten)]
    layout: LayoutFlags,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let layouts = match self.layout.named(global)? {
            Some(chosen) => Layouts::Named(chosen),
            None => {
                let settings = global.settings()?;
                let generators = settings.generators().iter();
                Layouts::Guess(generators.flat_map(Chosen::try_from).collect())
            }
        };
        let zone = self.zone.as_deref().map(|zone| TimeParser::new(Some(zone)));
        let mut decoder = Decoder {
            layouts: &layouts,
            encoding: self.encoding,
            zone: zone.transpose()?,
            json: global.json,
            explained: Vec::new(),
            out,
        };
        if self.ids.is_empty() || self.ids == ["-"] {
            return decoder.decode_stdin();
        }
        self.ids.iter().try_for_each(|text| decoder.decode(text))
    }
}

enum Layouts {
    Named(Chosen),
    /// These generators, then the presets.
    Guess(Vec<Chosen>),
}

/// A reason to doubt an ID, or the layout that it was read with.
#[derive(Clone, Copy, PartialEq)]
struct Doubt {
    flag: &'static str,
    explanation: &'static str,
}

const FUTURE: Doubt = Doubt {
    flag: "future",
    explanation: "has a time in the future; check the layout and its epoch",
};
const ROUNDED: Doubt = Doubt {
    flag: "rounded",
    explanation: "looks rounded by JavaScript, so its low fields may be wrong; pass IDs as strings",
};
const SIGN_BIT: Doubt = Doubt {
    flag: "sign-bit",
    explanation: "has bit 63 set, so it is negative as a signed integer; Nivid issues no such ID",
};
const IMPLAUSIBLE: Doubt = Doubt {
    flag: "implausible",
    explanation: "is too old or in the future in every known layout; name one with --layout",
};

#[derive(Serialize)]
struct Guesses<'a> {
    id: Id,
    candidates: Vec<Reading<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flags: Vec<&'static str>,
}

struct Decoder<'a> {
    layouts: &'a Layouts,
    encoding: Encoding,
    zone: Option<TimeParser>,
    json: bool,
    explained: Vec<Doubt>,
    out: &'a mut Output,
}

impl<'a> Decoder<'a> {
    fn decode_stdin(&mut self) -> Outcome {
        if io::stdin().is_terminal() {
            log::line("note", "reading IDs, one a line; end with Ctrl-D");
        }
        let mut lines = Lines::stdin();
        while let Some(line) = lines.next_line()? {
            self.decode(line.text).map_err(|failure| match failure {
                Failure::Error(error) => line.blame(error).into(),
                other => other,
            })?;
            if lines.may_block() {
                self.out.flush()?;
            }
        }
        Ok(())
    }

    fn decode(&mut self, text: &str) -> Outcome {
        let id = self.encoding.parse(text)?;
        let now = now_unix_ms();
        let is_future = |reading: &Reading<'_>| reading.unix_ms > now + FUTURE_AFTER_MS;
        let mut doubts = Vec::new();
        doubts.extend((id.as_i64() < 0).then_some(SIGN_BIT));
        let is_rounded = self.encoding == Encoding::Decimal && id.looks_rounded();
        doubts.extend(is_rounded.then_some(ROUNDED));
        let flags = |doubts: &[Doubt]| doubts.iter().map(|doubt| doubt.flag).collect();

        match self.layouts {
            Layouts::Named(chosen) => {
                let decoded = chosen.layout.decode(id)?;
                let mut reading = self.reading(decoded, chosen.generator.as_deref());
                doubts.extend(is_future(&reading).then_some(FUTURE));
                reading.flags = flags(&doubts);
                self.write_reading(&reading)?;
            }
            Layouts::Guess(generators) => {
                let mut candidates = self.candidates(id, generators, now);
                for candidate in candidates.iter_mut().filter(|each| is_future(each)) {
                    candidate.flags.push(FUTURE.flag);
                }
                doubts.extend(candidates.is_empty().then_some(IMPLAUSIBLE));
                let flags = flags(&doubts);
                self.write_guesses(&Guesses {
                    id,
                    candidates,
                    flags,
                })?;
            }
        }
        // Each ID carries its flags; a long stream needs the explanation only once.
        for doubt in doubts {
            if !self.explained.contains(&doubt) {
                self.explained.push(doubt);
                self.out.flush()?;
                log::line("warning", &format!("{id} {}", doubt.explanation));
            }
        }
        Ok(())
    }

    fn reading(&self, decoded: Decoded, generator: Option<&'a str>) -> Reading<'a> {
        Reading {
            local_time: self
                .zone
                .as_ref()
                .map(|zone| zone.format(decoded.unix_ms())),
            ..Reading::new(decoded, generator)
        }
    }

    /// The plausible readings, with those of one time merged into the first.
    fn candidates(&self, id: Id, generators: &'a [Chosen], now: i64) -> Vec<Reading<'a>> {
        let configured = generators.iter().filter_map(|chosen| {
            let decoded = chosen.layout.decode(id).ok()?;
            decoded
                .is_plausible(now)
                .then_some((decoded, chosen.generator.as_deref()))
        });
        let presets = plausible_presets(id, now)
            .into_iter()
            .map(|decoded| (decoded, None));

        let mut candidates = Vec::<Reading<'_>>::new();
        for (decoded, generator) in configured.chain(presets) {
            let reading = self.reading(decoded, generator);
            match candidates
                .iter_mut()
                .find(|first| first.unix_ms == reading.unix_ms)
            {
                Some(first) if generator.is_none() && first.decoded == reading.decoded => {}
                Some(first) => first.also.push(reading),
                None => candidates.push(reading),
            }
        }
        candidates
    }

    fn write_reading(&mut self, reading: &Reading<'_>) -> io::Result<()> {
        if self.json {
            return self.out.json_line(reading);
        }
        write!(
            self.out,
            "{}  {}  {} ",
            reading.id,
            shown_time(reading),
            label(reading)
        )?;
        self.write_fields(reading)
    }

    fn write_guesses(&mut self, guesses: &Guesses<'_>) -> io::Result<()> {
        if self.json {
            return self.out.json_line(guesses);
        }
        write!(self.out, "{}", guesses.id)?;
        self.end_line(&guesses.flags)?;
        let groups = guesses.candidates.iter();
        let all = groups
            .clone()
            .flat_map(|first| iter::once(first).chain(&first.also));
        let width = all.map(|reading| label(reading).len()).max().unwrap_or(0);
        for first in groups {
            let time = shown_time(first);
            write!(self.out, "  {time}  {:width$} ", label(first))?;
            self.write_fields(first)?;
            for tie in &first.also {
                write!(
                    self.out,
                    "  {:indent$}  {:width$} ",
                    "",
                    label(tie),
                    indent = time.len()
                )?;
                self.write_fields(tie)?;
            }
        }
        Ok(())
    }

    fn write_fields(&mut self, reading: &Reading<'_>) -> io::Result<()> {
        for (name, value) in reading.decoded.fields() {
            write!(self.out, " {name}={value}")?;
        }
        self.end_line(&reading.flags)
    }

    fn end_line(&mut self, flags: &[&str]) -> io::Result<()> {
        match flags {
            [] => writeln!(self.out),
            _ => writeln!(self.out, "  ({})", flags.join(", ")),
        }
    }
}

fn shown_time<'a>(reading: &'a Reading<'_>) -> &'a str {
    reading.local_time.as_deref().unwrap_or(&reading.time)
}

fn label(reading: &Reading<'_>) -> String {
    log::printable(reading.generator.unwrap_or(&reading.layout))
}
