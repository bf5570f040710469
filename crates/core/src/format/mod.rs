//! What the IDs of a generator look like, which is all that it takes to decode, make and route them.

mod bits;
mod reading;
mod runs;
mod standard;
mod text;
mod time_scale;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub use self::bits::BitFormat;
pub use self::reading::{Doubt, Fields, Reading};
pub use self::runs::{BitRun, BitSpan};
pub use self::text::{TextFormat, TextId};
pub use self::time_scale::TimeScale;
use crate::{Encoding, Error, Id, Layout, Result, Router, Shards, Template};

/// What the IDs of a generator, or of a bare layout, look like.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Format {
    /// The generator that it belongs to.
    pub generator: Option<String>,
    /// The form of the IDs.
    pub form: Form,
}

/// The forms that IDs take. Several kinds of generator can share one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Form {
    /// A time and fields in 64 bits.
    Bits(BitFormat),
    /// Plain numbers.
    Counter,
    /// Text from a template.
    Serial(Box<Template>),
    /// Text of a fixed form, such as a UUID.
    Text(Arc<dyn TextFormat>),
}

impl From<Form> for Format {
    fn from(form: Form) -> Self {
        let generator = None;
        Self { generator, form }
    }
}

impl From<Layout> for Format {
    fn from(layout: Layout) -> Self {
        Form::Bits(layout.into()).into()
    }
}

impl Format {
    /// All that decides how an ID is read and routed, for a client and a server to compare. They
    /// may be of different releases, so its spelling must never change.
    pub fn signature(&self) -> String {
        match &self.form {
            Form::Bits(BitFormat {
                layout, hash_keys, ..
            }) => format!(
                "layout={} epoch={} tick={}us hash_keys={hash_keys}",
                layout.spec(),
                layout.epoch_unix_ms(),
                layout.tick().as_micros()
            ),
            Form::Counter => "kind=counter".to_owned(),
            Form::Serial(template) => {
                let zone = template.zone().unwrap_or_default();
                format!("template={} zone={zone}", template.text())
            }
            Form::Text(format) => format!("kind={}", format.name()),
        }
    }

    /// The format of the generator called `generator`.
    pub fn of(generator: &str, form: Form) -> Self {
        let generator = Some(generator.to_owned());
        Self { generator, form }
    }

    /// The name of its generator, or else of its form.
    pub fn name(&self) -> &str {
        self.generator.as_deref().unwrap_or(match &self.form {
            Form::Bits(bits) => bits.layout.name(),
            Form::Counter => "counter",
            Form::Serial(_) => "serial",
            Form::Text(text) => text.name(),
        })
    }

    /// Whether the IDs are integers, and not text.
    pub fn is_integer(&self) -> bool {
        matches!(self.form, Form::Bits(_) | Form::Counter)
    }

    /// The template, for a serial.
    pub fn template(&self) -> Option<&Template> {
        match &self.form {
            Form::Serial(template) => Some(template),
            _ => None,
        }
    }

    /// The bit layout with its settings, or why there is none.
    pub fn bits(&self) -> Result<&BitFormat> {
        let name = self.name();
        let problem = match &self.form {
            Form::Bits(bits) => return Ok(bits),
            Form::Text(text) => format!("`{}` is no layout of 64 bits", text.name()),
            Form::Serial(template) => format!(
                "`{name}` is a serial, whose template {:?} is no layout of bits",
                template.text()
            ),
            Form::Counter => {
                format!("`{name}` is a counter, whose plain numbers hold no time and no fields")
            }
        };
        Err(Error::invalid(problem).with_remedy("name another with {generator} or {layout}"))
    }

    /// Refuses what only a bit layout takes, if the IDs are text.
    pub fn check_options(&self, fields: &[(&str, u64)], encoding: Encoding) -> Result<()> {
        let name = self.name();
        match fields {
            _ if self.is_integer() => Ok(()),
            [(field, value), ..] => Err(Error::invalid(format!(
                "`{name}` has no field to set; leave out \"{field}={value}\""
            ))),
            [] if encoding == Encoding::Decimal => Ok(()),
            [] => Err(Error::invalid(format!(
                "`{name}` is written one way only, and not in {encoding}"
            ))
            .with_remedy("leave out {encoding}")),
        }
    }

    /// The time and the fields of the ID written as `text`, with any reasons to doubt it.
    pub fn decode(&self, text: &str, encoding: Encoding) -> Result<Reading> {
        self.check_options(&[], encoding)?;
        let mut reading = match &self.form {
            Form::Serial(template) => Reading::of_serial(&template.decode(text)?, template.zone()),
            Form::Text(format) => format.read(&format.parse(text)?),
            Form::Counter => Reading::of_counter(encoding.parse(text)?, encoding),
            Form::Bits(bits) => {
                Reading::of_integer(bits.layout.decode(encoding.parse(text)?)?, encoding)
            }
        };
        reading.generator.clone_from(&self.generator);
        Ok(reading.doubting_the_future())
    }

    /// The ID with this time and these fields. The others are the generator's constants, or 0.
    pub fn make(
        &self,
        unix_ms: i64,
        fields: &[(&str, u64)],
        encoding: Encoding,
    ) -> Result<Reading> {
        if let Form::Text(format) = &self.form {
            self.check_options(fields, encoding)?;
            let range = format.range(unix_ms, unix_ms.saturating_add(1))?;
            return Ok(format.read(range.start()));
        }
        let bits = self.bits()?;
        let id = bits.layout.make(unix_ms, &bits.fields(fields, 0))?;
        let mut reading = Reading::from(bits.layout.decode(id)?);
        reading.id = encoding.encode(id);
        Ok(reading)
    }

    /// The smallest and the largest ID of the times from `from_unix_ms` up to `to_unix_ms`.
    /// `fields` are those that lie above the time.
    pub fn range(
        &self,
        from_unix_ms: i64,
        to_unix_ms: i64,
        fields: &[(&str, u64)],
        encoding: Encoding,
    ) -> Result<RangeInclusive<String>> {
        if let Form::Text(format) = &self.form {
            self.check_options(fields, encoding)?;
            let range = format.range(from_unix_ms, to_unix_ms)?;
            return Ok(format.read(range.start()).id..=format.read(range.end()).id);
        }
        let bits = self.bits()?;
        let fields = bits.fields(fields, bits.layout.time_field().shift());
        let range = bits.layout.range(from_unix_ms, to_unix_ms, &fields)?;
        Ok(encoding.encode(*range.start())..=encoding.encode(*range.end()))
    }

    /// A router over `shards`. Only integers have a shard.
    pub fn router(&self, shards: Shards) -> Result<Router> {
        match &self.form {
            Form::Bits(bits) => Ok(Router::new(&bits.layout, shards)?.hash_keys(bits.hash_keys)),
            Form::Counter => Ok(Router::modulo(shards)),
            Form::Serial(_) | Form::Text(_) => Err(Error::invalid(format!(
                "the IDs of `{}` are text, and only integers have a shard",
                self.name()
            ))
            .with_remedy("name a Snowflake or a counter with {generator}")),
        }
    }

    /// Refuses an integer that does not fit the layout. It is another layout's, so its shard here
    /// would be wrong.
    pub fn check_fit(&self, id: Id) -> Result<()> {
        match &self.form {
            Form::Bits(bits) => bits.layout.decode(id).map(drop),
            _ => Ok(()),
        }
    }
}
