//! The flags that choose a layout, and the times and fields that are given with them.

use std::time::{SystemTime, UNIX_EPOCH};

use nivid::time::{TimeParser, format_time, parse_duration, parse_epoch};
use nivid::{Encoding, Error, Layout, Result, StandardKind, Template};
use nivid_service::{GeneratorSettings, Kind};

use crate::global::Global;

#[derive(clap::Args)]
#[command(next_help_heading = "Layout")]
pub(crate) struct LayoutFlags {
    /// A preset (see `nivid layout`), fields such as time:41,node:10,sequence:12, or uuid7, ulid
    /// or objectid
    #[arg(long)]
    pub(crate) layout: Option<String>,

    /// When the layout's time is 0: a date in UTC, a time, or Unix milliseconds
    #[arg(long, allow_negative_numbers = true)]
    pub(crate) epoch: Option<String>,

    /// The unit of the layout's time, such as 1ms or 1s
    #[arg(long)]
    tick: Option<String>,

    /// Use the layout and the constant fields of this generator in the settings
    #[arg(long, value_name = "NAME", conflicts_with_all = ["layout", "epoch", "tick"])]
    generator: Option<String>,
}

/// A layout, and what the settings add to it.
pub(crate) struct Chosen {
    pub(crate) layout: Layout,
    pub(crate) generator: Option<String>,
    pub(crate) constants: Vec<(String, u64)>,
}

/// What the IDs of a layout or a generator look like, with the generator's name.
pub(crate) enum Format {
    Bits(Chosen),
    Standard(StandardKind, Option<String>),
    Serial(Box<Template>, String),
    Counter(String),
}

impl LayoutFlags {
    /// The bit layout that the flags name, if they name anything.
    pub(crate) fn named(&self, global: &Global) -> Result<Option<Chosen>> {
        self.format(global)?.map(Format::into_bits).transpose()
    }

    /// The format that the flags name, if they name one.
    pub(crate) fn format(&self, global: &Global) -> Result<Option<Format>> {
        if let Some(name) = &self.generator {
            return Ok(Some((&global.settings()?.generator(Some(name))?).into()));
        }
        if self.layout.is_none() && self.epoch.is_none() && self.tick.is_none() {
            return Ok(None);
        }
        if let Some(kind) = self.layout.as_deref().and_then(standard_kind) {
            if self.epoch.is_some() || self.tick.is_some() {
                return Err(Error::invalid(format!(
                    "`{kind}` is a standard format; leave out --epoch and --tick"
                )));
            }
            return Ok(Some(Format::Standard(kind, None)));
        }
        let epoch = self.epoch.as_deref().map(parse_epoch).transpose()?;
        let tick = self.tick.as_deref().map(parse_duration).transpose();
        let tick = tick.map_err(|error| error.context("--tick"))?;
        let layout =
            Layout::from_parts(self.layout.as_deref().unwrap_or("snowflake"), epoch, tick)?;
        if let Some(epoch) = epoch.filter(|&epoch| epoch > now_unix_ms()) {
            return Err(Error::invalid(format!(
                "the epoch {} ({}) is in the future; use a date that has passed",
                self.epoch.as_deref().unwrap_or_default().trim(),
                format_time(epoch)
            )));
        }
        Ok(Some(Format::Bits(layout.into())))
    }

    /// The format that the flags name, or else that of the generator that `gen` would use.
    pub(crate) fn format_or_default(&self, global: &Global) -> Result<Format> {
        if let Some(format) = self.format(global)? {
            return Ok(format);
        }
        let default = global.settings()?.generator(None);
        let default = default.map_err(|error| error.context("no --layout or --generator given"))?;
        Ok((&default).into())
    }
}

impl From<Layout> for Chosen {
    fn from(layout: Layout) -> Self {
        Self {
            layout,
            generator: None,
            constants: Vec::new(),
        }
    }
}

impl From<&GeneratorSettings> for Format {
    fn from(settings: &GeneratorSettings) -> Self {
        let name = settings.name().to_owned();
        match settings.kind() {
            Kind::Snowflake(snowflake) => Self::Bits(Chosen {
                layout: snowflake.layout().clone(),
                generator: Some(name),
                constants: snowflake.fields().to_vec(),
            }),
            Kind::RedisScript(script) => Self::Bits(Chosen {
                generator: Some(name),
                ..script.layout().clone().into()
            }),
            Kind::Counter(_) => Self::Counter(name),
            Kind::Serial(serial) => Self::Serial(Box::new(serial.template().clone()), name),
            Kind::Standard(kind) => Self::Standard(*kind, Some(name)),
        }
    }
}

impl Format {
    pub(crate) fn into_bits(self) -> Result<Chosen> {
        let what = match self {
            Self::Bits(chosen) => return Ok(chosen),
            Self::Standard(kind, _) => format!("`{kind}` is no layout of 64 bits"),
            Self::Serial(template, name) => format!(
                "`{name}` is a serial, whose template {:?} is no layout of bits",
                template.text()
            ),
            Self::Counter(name) => {
                format!("`{name}` is a counter, whose plain numbers hold no time and no fields")
            }
        };
        Err(Error::invalid(format!(
            "{what}; name another with --generator or --layout"
        )))
    }
}

/// `uuid` is what `decode` calls every version, and only version 7 can be made from a time.
fn standard_kind(name: &str) -> Option<StandardKind> {
    match name.trim().to_ascii_lowercase().as_str() {
        "uuid" => Some(StandardKind::Uuid7),
        name => StandardKind::named(name),
    }
}

/// Refuses the arguments that only a bit layout takes, for the format called `what`.
pub(crate) fn refuse_bit_options(what: &str, fields: &[String], encoding: Encoding) -> Result<()> {
    let problem = match fields {
        [first, ..] => format!("has no field to set; leave out {first:?}"),
        [] if encoding == Encoding::Decimal => return Ok(()),
        [] => format!("is written one way only; leave out --encoding {encoding}"),
    };
    Err(Error::invalid(format!("`{what}` {problem}")))
}

impl Chosen {
    /// The `FIELD=VALUE` arguments, and the generator's other constants from bit `lowest` up.
    pub(crate) fn fields<'a>(
        &'a self,
        arguments: &'a [String],
        lowest: u32,
    ) -> Result<Vec<(&'a str, u64)>> {
        let given = arguments.iter().map(|argument| parse_field(argument));
        let mut fields = given.collect::<Result<Vec<_>>>()?;
        for (name, value) in &self.constants {
            let mut known = self.layout.fields().iter();
            let is_wanted = known.any(|field| field.name() == name && field.shift() >= lowest);
            if is_wanted && fields.iter().all(|(given, _)| given != name) {
                fields.push((name, *value));
            }
        }
        Ok(fields)
    }
}

fn parse_field(argument: &str) -> Result<(&str, u64)> {
    let pair = argument.split_once('=');
    pair.and_then(|(name, value)| Some((name.trim(), value.trim().parse().ok()?)))
        .ok_or_else(|| {
            Error::invalid(format!(
                "{argument:?} does not set a field; write its name and a whole number that fits \
                 it, as in node=7"
            ))
        })
}

/// Reads the time that was given for `flag`, which may also be `now`.
pub(crate) fn parse_time_flag(flag: &str, text: &str, times: &TimeParser) -> Result<i64> {
    match text {
        "now" => Ok(now_unix_ms()),
        _ => times.parse(text).map_err(|error| error.context(flag)),
    }
}

pub(crate) fn now_unix_ms() -> i64 {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(since) => since.as_millis() as i64,
        Err(before) => -(before.duration().as_millis() as i64),
    }
}
