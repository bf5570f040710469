//! From an ID to its time and fields, with a guess at the layout if none is named.

use nivid::layout::plausible_presets;
use nivid::time::TimeParser;
use nivid::{Encoding, Error, Id, Result, StandardId};
use serde::Serialize;

use super::format::{Format, refuse_bit_options};
use super::{Doubt, LayoutChoice, Reading, Scope, now_unix_ms, parse_encoding};

/// Generators run a little ahead, and clocks differ: only what is further off is "the future".
const FUTURE_AFTER_MS: i64 = 10_000;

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
    explanation: "is too old or in the future in every known layout; name its layout",
};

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
    /// Generators first, then presets by nearness to now.
    pub candidates: Vec<Reading>,
    /// Reasons to doubt it in any layout.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Doubt>,
}

/// A [`Decode`] that has been checked.
pub struct Decoder {
    layouts: Layouts,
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
                check(&format, encoding)?;
                Layouts::Named(format)
            }
            None => {
                let mut formats: Vec<_> = scope.configured().map(Format::from).collect();
                if formats.is_empty() {
                    // Its name is built in only while the settings have no generator.
                    formats.extend(scope.generator(Some("serial")).iter().map(Format::from));
                }
                Layouts::Guess(formats)
            }
        };
        let zone = self.zone.as_deref().map(|zone| TimeParser::new(Some(zone)));
        Ok(Decoder {
            layouts,
            encoding,
            zone: zone.transpose()?,
        })
    }
}

fn check(format: &Format, encoding: Encoding) -> Result<()> {
    match format {
        Format::Bits(_) => Ok(()),
        Format::Standard(kind, _) => refuse_bit_options(kind.name(), &[], encoding),
        Format::Serial(_, name) => refuse_bit_options(name, &[], encoding),
        Format::Counter(name) => Err(Error::invalid(format!(
            "`{name}` is a counter: its plain numbers hold no time and no fields, so there is \
             nothing to decode; `nivid status` shows how far it has counted"
        ))),
    }
}

impl Decoder {
    /// Reads the ID written as `text`.
    pub fn decode(&self, text: &str) -> Result<Decoding> {
        let now = now_unix_ms();
        match self.text_reading(text) {
            Some(reading) => Ok(Decoding::Known(self.finish(
                reading?,
                now,
                FUTURE_BY_THE_CLOCK,
            ))),
            None => self.decode_bits(self.encoding.parse(text)?, now),
        }
    }

    /// `None` for what is to be read as a 64-bit ID.
    fn text_reading(&self, text: &str) -> Option<Result<Reading>> {
        let read_as = |format: &Format| match format {
            Format::Standard(kind, name) => Some(
                kind.parse(text)
                    .map(|id| Reading::standard(id, name.as_deref())),
            ),
            Format::Serial(template, name) => Some(
                template
                    .decode(text)
                    .map(|serial| Reading::serial(&serial, name)),
            ),
            Format::Bits(_) | Format::Counter(_) => None,
        };
        let generators = match &self.layouts {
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
        serial.or_else(|| Some(by_shape?.map(|id| Reading::standard(id, None))))
    }

    fn decode_bits(&self, id: Id, now: i64) -> Result<Decoding> {
        let mut flags = Vec::new();
        flags.extend((id.as_i64() < 0).then_some(SIGN_BIT));
        let is_rounded = self.encoding == Encoding::Decimal && id.looks_rounded();
        flags.extend(is_rounded.then_some(ROUNDED));

        match &self.layouts {
            Layouts::Named(Format::Bits(chosen)) => {
                let reading = Reading {
                    flags,
                    ..Reading::bits(chosen.layout.decode(id)?, chosen.generator.as_deref())
                };
                Ok(Decoding::Known(self.finish(reading, now, FUTURE)))
            }
            Layouts::Named(_) => unreachable!("the other formats are read as text, or refused"),
            Layouts::Guess(generators) => {
                let candidates = self.candidates(id, generators, now);
                flags.extend(candidates.is_empty().then_some(IMPLAUSIBLE));
                Ok(Decoding::Guessed(Guesses {
                    id,
                    candidates,
                    flags,
                }))
            }
        }
    }

    /// The plausible readings, with those of one time merged into the first.
    fn candidates(&self, id: Id, generators: &[Format], now: i64) -> Vec<Reading> {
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

        let mut candidates = Vec::<Reading>::new();
        for (decoded, generator) in configured.chain(presets) {
            let reading = Reading::bits(decoded, generator);
            let mut earlier = candidates.iter_mut();
            match earlier.find(|first| first.unix_ms == reading.unix_ms) {
                Some(first) if generator.is_none() && first.fields == reading.fields => {}
                Some(first) => first.also.push(self.localize(reading)),
                None => candidates.push(self.finish(reading, now, FUTURE)),
            }
        }
        candidates
    }

    fn finish(&self, mut reading: Reading, now: i64, if_future: Doubt) -> Reading {
        let is_future = reading.unix_ms > Some(now + FUTURE_AFTER_MS);
        reading.flags.extend(is_future.then_some(if_future));
        self.localize(reading)
    }

    fn localize(&self, mut reading: Reading) -> Reading {
        let local = self.zone.as_ref().zip(reading.unix_ms);
        reading.local_time = local.map(|(zone, unix_ms)| zone.format(unix_ms));
        reading
    }
}
