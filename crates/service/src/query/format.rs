//! The layout or generator that a query is about, and the fields that are given with it.

use nivid::time::{format_time, parse_duration, parse_epoch};
use nivid::{Encoding, Error, Layout, Result, StandardKind, Template};

use super::{Scope, now_unix_ms};
use crate::{GeneratorSettings, Kind};

/// A layout or a generator. It may name neither.
#[derive(Clone, Debug, Default)]
pub struct LayoutChoice {
    /// A preset, fields such as `time:41,node:10,sequence:12`, `uuid7`, `ulid` or `objectid`.
    pub layout: Option<String>,
    /// When the layout's time is 0: a date in UTC, a time, or Unix milliseconds.
    pub epoch: Option<String>,
    /// The unit of the layout's time, such as `1ms`.
    pub tick: Option<String>,
    /// A generator in the settings, instead of the three above.
    pub generator: Option<String>,
}

/// A bit layout, and what the settings add to it.
#[derive(Clone, Debug)]
pub struct Chosen {
    /// The layout.
    pub layout: Layout,
    /// The generator that it was taken from.
    pub generator: Option<String>,
    constants: Vec<(String, u64)>,
}

/// What the IDs of a layout or a generator look like, with the generator's name.
pub(super) enum Format {
    Bits(Chosen),
    Standard(StandardKind, Option<String>),
    Serial(Box<Template>, String),
    Counter(String),
}

impl LayoutChoice {
    /// Whether it gives a layout of its own, and so needs no settings.
    pub fn gives_layout(&self) -> bool {
        self.layout.is_some() || self.epoch.is_some() || self.tick.is_some()
    }

    /// The bit layout that it names, if it names anything.
    pub fn bits(&self, scope: Scope<'_>) -> Result<Option<Chosen>> {
        self.format(scope)?.map(Format::into_bits).transpose()
    }

    /// The format that it names, if it names one.
    pub(super) fn format(&self, scope: Scope<'_>) -> Result<Option<Format>> {
        match (&self.generator, self.gives_layout()) {
            (None, false) => Ok(None),
            (None, true) => self.given_format().map(Some),
            (Some(name), false) => Ok(Some((&scope.generator(Some(name))?).into())),
            (Some(_), true) => Err(Error::invalid(
                "a generator has its own layout; leave out --layout, --epoch and --tick",
            )),
        }
    }

    /// The format that it names, or else that of the default generator.
    pub(super) fn format_or_default(&self, scope: Scope<'_>) -> Result<Format> {
        if let Some(format) = self.format(scope)? {
            return Ok(format);
        }
        let default = scope.generator(None);
        let default = default.map_err(|error| error.context("no --layout or --generator given"))?;
        Ok((&default).into())
    }

    fn given_format(&self) -> Result<Format> {
        if let Some(kind) = self.layout.as_deref().and_then(standard_kind) {
            if self.epoch.is_some() || self.tick.is_some() {
                return Err(Error::invalid(format!(
                    "`{kind}` is a standard format; leave out --epoch and --tick"
                )));
            }
            return Ok(Format::Standard(kind, None));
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
        Ok(Format::Bits(layout.into()))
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
    pub(super) fn into_bits(self) -> Result<Chosen> {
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
pub(super) fn refuse_bit_options(what: &str, fields: &[String], encoding: Encoding) -> Result<()> {
    let problem = match fields {
        [first, ..] => format!("has no field to set; leave out {first:?}"),
        [] if encoding == Encoding::Decimal => return Ok(()),
        [] => format!("is written one way only; leave out --encoding {encoding}"),
    };
    Err(Error::invalid(format!("`{what}` {problem}")))
}

impl Chosen {
    /// The `FIELD=VALUE` arguments, and the generator's other constants from bit `lowest` up.
    pub fn fields<'a>(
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
