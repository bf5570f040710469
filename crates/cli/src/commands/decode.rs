use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::iter;

use nivid::layout::{Decoded, plausible_presets};
use nivid::time::TimeParser;
use nivid::{Encoding, Error, Id, Result, StandardId};
use serde::Serialize;

use crate::failure::{Failure, Outcome};
use crate::global::Global;
use crate::input::Lines;
use crate::layout_flags::{Format, LayoutFlags, now_unix_ms, refuse_bit_options};
use crate::log;
use crate::output::Output;
use crate::reading::{Reading, TextReading};

/// Generators run a little ahead, and clocks differ: only what is further off is "the future".
const FUTURE_AFTER_MS: i64 = 10_000;

/// Show the time and the fields of IDs
///
/// Knows UUIDs, ULIDs and ObjectIds by their shape. For an integer with no layout named, lists the
/// generators and presets in which it is plausible.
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
        let layouts = match self.layout.format(global)? {
            Some(format) => {
                self.check(&format)?;
                Layouts::Named(format)
            }
            None => {
                let settings = global.settings()?;
                Layouts::Guess(settings.generators().iter().map(Format::from).collect())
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

    fn check(&self, format: &Format) -> Result<()> {
        match format {
            Format::Bits(_) => Ok(()),
            Format::Standard(kind, _) => refuse_bit_options(kind.name(), &[], self.encoding),
            Format::Serial(_, name) => refuse_bit_options(name, &[], self.encoding),
            Format::Counter(name) => Err(Error::invalid(format!(
                "`{name}` is a counter: its plain numbers hold no time and no fields, so there is \
                 nothing to decode; `nivid status` shows how far it has counted"
            ))),
        }
    }
}

enum Layouts {
    Named(Format),
    /// These generators, then the presets.
    Guess(Vec<Format>),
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
const FUTURE_BY_THE_CLOCK: Doubt = Doubt {
    explanation: "has a time in the future; check this machine's clock, and that of its maker",
    ..FUTURE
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
        match self.text_reading(text) {
            Some(reading) => Ok(self.write_text_reading(reading?)?),
            None => self.decode_bits(self.encoding.parse(text)?),
        }
    }

    /// `None` for what is to be read as a 64-bit ID.
    fn text_reading(&self, text: &str) -> Option<Result<TextReading<'a>>> {
        let read_as = |format: &'a Format| match format {
            Format::Standard(kind, name) => Some(
                kind.parse(text)
                    .map(|id| TextReading::standard(id, name.as_deref())),
            ),
            Format::Serial(template, name) => Some(
                template
                    .decode(text)
                    .map(|serial| TextReading::serial(&serial, name)),
            ),
            Format::Bits(_) | Format::Counter(_) => None,
        };
        let generators = match self.layouts {
            Layouts::Named(format) => return read_as(format),
            Layouts::Guess(generators) => generators,
        };
        let by_shape = StandardId::recognize(text);
        if by_shape.is_none() && self.encoding.parse(text).is_ok() {
            return None;
        }
        let serials = generators
            .iter()
            .filter(|each| matches!(each, Format::Serial(..)));
        let serial = serials.filter_map(read_as).find(Result::is_ok);
        serial.or_else(|| Some(by_shape?.map(|id| TextReading::standard(id, None))))
    }

    fn decode_bits(&mut self, id: Id) -> Outcome {
        let now = now_unix_ms();
        let is_future = |reading: &Reading<'_>| reading.unix_ms > now + FUTURE_AFTER_MS;
        let mut doubts = Vec::new();
        doubts.extend((id.as_i64() < 0).then_some(SIGN_BIT));
        let is_rounded = self.encoding == Encoding::Decimal && id.looks_rounded();
        doubts.extend(is_rounded.then_some(ROUNDED));
        let flags = |doubts: &[Doubt]| doubts.iter().map(|doubt| doubt.flag).collect();

        match self.layouts {
            Layouts::Named(Format::Bits(chosen)) => {
                let decoded = chosen.layout.decode(id)?;
                let mut reading = self.reading(decoded, chosen.generator.as_deref());
                doubts.extend(is_future(&reading).then_some(FUTURE));
                reading.flags = flags(&doubts);
                self.write_reading(&reading)?;
            }
            Layouts::Named(_) => unreachable!("the other formats are read as text, or refused"),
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
        Ok(self.explain(&id, doubts)?)
    }

    /// Each ID carries its flags; a long stream needs the explanation only once.
    fn explain(
        &mut self,
        id: &dyn Display,
        doubts: impl IntoIterator<Item = Doubt>,
    ) -> io::Result<()> {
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
    fn candidates(&self, id: Id, generators: &'a [Format], now: i64) -> Vec<Reading<'a>> {
        let configured = generators.iter().filter_map(|format| {
            let Format::Bits(chosen) = format else {
                return None;
            };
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

    fn write_text_reading(&mut self, mut reading: TextReading<'_>) -> io::Result<()> {
        let is_future = reading.unix_ms > Some(now_unix_ms() + FUTURE_AFTER_MS);
        let doubt = is_future.then_some(FUTURE_BY_THE_CLOCK);
        reading.flags.extend(doubt.map(|doubt| doubt.flag));
        let local = self.zone.as_ref().zip(reading.unix_ms);
        reading.local_time = local.map(|(zone, unix_ms)| zone.format(unix_ms));
        let id = log::printable(&reading.id);
        if self.json {
            self.out.json_line(&reading)?;
        } else {
            let times = [&reading.date, &reading.local_time, &reading.time];
            let time = times
                .into_iter()
                .find_map(Option::as_deref)
                .unwrap_or("no time");
            let label = log::printable(reading.generator.unwrap_or(reading.layout));
            write!(self.out, "{id}  {time}  {label} ")?;
            for (name, value) in &reading.fields {
                write!(self.out, " {name}={value}")?;
            }
            self.end_line(&reading.flags)?;
        }
        self.explain(&id, doubt)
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
