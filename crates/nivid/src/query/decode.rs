//! From an ID to its time and fields, with a guess at the layout if none is named.

use nivid_core::format::{Doubt, Form, Format, Reading};
use nivid_core::time::{TimeParser, now_unix_ms};
use nivid_core::{Encoding, Id, Result};
use serde::Serialize;

use super::arguments::parse_encoding;
use super::candidates::Candidates;
use super::choice::LayoutChoice;
use super::serials::{self, Mistyped};
use super::text_formats::TextFormats;
use crate::config::Scope;
use crate::vesta;

/// Reads IDs of any kind.
#[derive(Clone, Debug, Default)]
pub struct Decode {
    /// How IDs are written: `decimal` (the default), `hex` or `base32`.
    pub encoding: Option<String>,
    /// Also give times in this zone.
    pub zone: Option<String>,
    /// The layout; if it names none, each ID's is recognized or guessed.
    pub choice: LayoutChoice,
}

/// What an ID shows.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "each is used once, not kept")]
pub enum Decoding {
    /// Its layout was named, or is known by its shape.
    Known(Reading),
    /// It is an integer, and no layout was named.
    Guessed(Guesses),
}

/// The layouts in which an integer is plausible.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Guesses {
    /// The integer.
    pub id: Id,
    /// The likeliest first: generators before presets, and each by nearness to now.
    pub candidates: Vec<Reading>,
    /// Reasons to doubt it in any layout.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Doubt>,
    /// The check that it fails, if it looks like a mistyped serial of digits alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mistyped: Option<String>,
}

/// A [`Decode`] that has been checked.
pub struct Decoder {
    layouts: Layouts,
    text_formats: TextFormats,
    encoding: Encoding,
    zone: Option<TimeParser>,
}

enum Layouts {
    Named(Format),
    /// These generators, then the presets.
    Guess(Vec<Format>),
}

impl Decode {
    /// Checks it, once for any number of IDs.
    pub fn decoder(&self, scope: Scope<'_>) -> Result<Decoder> {
        let encoding = parse_encoding(self.encoding.as_deref())?;
        let layouts = match self.choice.format(scope)? {
            Some(format) => {
                format.check_options(&[], encoding)?;
                Layouts::Named(format)
            }
            None => {
                let mut formats: Vec<_> =
                    scope.configured().map(|it| it.format().clone()).collect();
                if formats.is_empty() {
                    // Its name is built in only while the settings have no generator.
                    formats.extend(
                        scope
                            .generator(Some("serial"))
                            .map(|it| it.format().clone()),
                    );
                }
                Layouts::Guess(formats)
            }
        };
        let zone = self.zone.as_deref().map(|zone| TimeParser::new(Some(zone)));
        Ok(Decoder {
            layouts,
            text_formats: TextFormats::default(),
            encoding,
            zone: zone.transpose()?,
        })
    }
}

impl Decoder {
    /// Reads the ID written as `text`.
    pub fn decode(&self, text: &str) -> Result<Decoding> {
        let reading = match &self.layouts {
            Layouts::Named(format) => (format.decode(text, self.encoding))
                .map(|reading| Self::with_rivals(format, reading)),
            Layouts::Guess(generators) => match self.recognize(text, generators) {
                Some(reading) => reading,
                None => {
                    let id = self.encoding.parse(text);
                    let id = id.map_err(|error| self.text_formats.suggest(text, error))?;
                    return Ok(self.guess(text, id, generators));
                }
            },
        };
        Ok(Decoding::Known(self.localize(reading?)))
    }

    /// Adds the other readings that the name of `format` leaves open.
    fn with_rivals(format: &Format, mut reading: Reading) -> Reading {
        let Form::Bits(bits) = &format.form else {
            return reading;
        };
        let rivals = vesta::rivals(&bits.layout);
        if let (false, Ok(id)) = (rivals.is_empty(), reading.id.parse()) {
            let readings = rivals.iter().filter_map(|layout| layout.decode(id).ok());
            let plausible = readings.filter(|it| it.is_plausible(now_unix_ms()));
            reading.also.extend(plausible.map(Reading::from));
            if !reading.also.is_empty() {
                reading.flags.push(Doubt::AMBIGUOUS);
            }
        }
        reading
    }

    /// Reads an ID whose shape shows its format. `None` is for what may be a 64-bit ID.
    fn recognize(&self, text: &str, generators: &[Format]) -> Option<Result<Reading>> {
        let by_shape = self.text_formats.recognize(text);
        if by_shape.is_none() && self.encoding.parse(text).is_ok() {
            return None;
        }
        if let Some(serial) = serials::read(text, generators) {
            return Some(Ok(serial));
        }
        let is_valid = matches!(by_shape, Some(Ok(_)));
        let mistyped = Mistyped::find(text, generators).filter(|it| it.slips == 0 || !is_valid);
        mistyped.map(|it| Err(it.error)).or(by_shape)
    }

    fn guess(&self, text: &str, id: Id, generators: &[Format]) -> Decoding {
        let found = Candidates::find(text, id, self.encoding, generators, now_unix_ms());
        let mut flags = Doubt::about(id, self.encoding);
        flags.extend(found.is_empty().then_some(Doubt::IMPLAUSIBLE));
        flags.extend(found.is_contested().then_some(Doubt::SEVERAL_GENERATORS));
        let may_be_serial = self.encoding == Encoding::Decimal && !found.has_likely_one();
        let mistyped = may_be_serial.then(|| Mistyped::find(text, generators));
        let mistyped = mistyped
            .flatten()
            .filter(|it| it.slips == 0 || found.is_empty());
        Decoding::Guessed(Guesses {
            id,
            candidates: Vec::from_iter(found.merged().into_iter().map(|it| self.localize(it))),
            flags,
            mistyped: mistyped.map(|it| it.error.message().to_owned()),
        })
    }

    fn localize(&self, mut reading: Reading) -> Reading {
        let local = self.zone.as_ref().zip(reading.unix_ms);
        reading.local_time = local.map(|(zone, unix_ms)| zone.format(unix_ms));
        reading.also = Vec::from_iter(reading.also.into_iter().map(|it| self.localize(it)));
        reading
    }
}
