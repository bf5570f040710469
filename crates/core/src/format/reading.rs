//! What a layout or a template makes of an ID.

use serde::{Serialize, Serializer};

use super::runs::{self, BitRun, BitSpan};
use crate::layout::Decoded;
use crate::time::{format_time, now_unix_ms};
use crate::{DecodedSerial, Encoding, FieldValue, Id};

/// Generators run a little ahead, and clocks differ: only what is further off is "the future".
const FUTURE_AFTER_MS: i64 = 10_000;

/// One ID's time and fields.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// The ID.
    pub id: String,
    /// The generator whose layout or template read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generator: Option<String>,
    /// A preset's name, a layout's fields, `serial`, `counter`, or a text format such as `uuid`.
    pub layout: String,
    /// Its time, which a random UUID or a serial may lack. For a serial, the start of its `date`.
    pub unix_ms: Option<i64>,
    /// The same in RFC 3339, in UTC.
    pub time: Option<String>,
    /// The same in the zone that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_time: Option<String>,
    /// A serial's date, as it is printed in the generator's zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// The zone of that date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// What it holds beside the time.
    pub fields: Fields,
    /// Reasons to doubt it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Doubt>,
    /// Other layouts that give the same time, or other formats that the text fits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Self>,
    /// The bytes of an ID that is text, and how they are divided.
    #[serde(skip)]
    division: (Vec<u8>, Vec<BitSpan<'static>>),
}

impl From<Decoded> for Reading {
    fn from(decoded: Decoded) -> Self {
        let (id, unix_ms) = (decoded.id().to_string(), Some(decoded.unix_ms()));
        let layout = decoded.layout().name().to_owned();
        Self::new(id, layout, unix_ms, Values::Bits(decoded))
    }
}

impl Reading {
    /// The reading of an ID that is text, in the format called `format`.
    pub fn of_text(
        id: String,
        format: &str,
        unix_ms: Option<i64>,
        fields: Vec<(&'static str, FieldValue)>,
    ) -> Self {
        Self::new(id, format.to_owned(), unix_ms, Values::Parts(fields))
    }

    /// Gives an ID that is text its [`bits`](Self::bits): `spans` divide `bytes` from the start.
    #[must_use]
    pub fn with_bits(mut self, bytes: &[u8], spans: Vec<BitSpan<'static>>) -> Self {
        self.division = (bytes.to_vec(), spans);
        self
    }

    /// Puts `fields` before the others, for a text format that is built on another.
    #[must_use]
    pub fn with_first_fields(
        mut self,
        fields: impl IntoIterator<Item = (&'static str, FieldValue)>,
    ) -> Self {
        if let Values::Parts(parts) = &mut self.fields.0 {
            parts.splice(..0, fields);
        }
        self
    }

    /// The whole ID from high bits to low, a run for each field. A serial has none.
    pub fn bits(&self) -> Vec<BitRun> {
        match &self.fields.0 {
            Values::Bits(decoded) => runs::of_integer(decoded),
            Values::Parts(_) => runs::cut(&self.division.0, &self.division.1),
        }
    }

    /// The reading of an integer that was written in `encoding`, with the reasons to doubt it.
    pub(super) fn of_integer(decoded: Decoded, encoding: Encoding) -> Self {
        let (flags, has_no_time) = (
            Doubt::about(decoded.id(), encoding),
            decoded.is_before_snowflake(),
        );
        let mut reading = Self {
            flags,
            ..decoded.into()
        };
        if has_no_time {
            (reading.unix_ms, reading.time) = (None, None);
            reading.flags.push(Doubt::PRE_SNOWFLAKE);
        }
        reading
    }

    pub(super) fn of_counter(id: Id, encoding: Encoding) -> Self {
        Self {
            flags: Doubt::about(id, encoding),
            ..Self::of_text(id.to_string(), "counter", None, number(id.as_u64()))
        }
    }

    pub(super) fn of_serial(serial: &DecodedSerial, zone: Option<&str>) -> Self {
        let mut fields = number(serial.number());
        fields.extend(
            serial
                .key()
                .map(|key| ("key", FieldValue::Text(key.to_owned()))),
        );
        Self {
            date: serial.date().map(str::to_owned),
            zone: zone.map(str::to_owned),
            ..Self::of_text(serial.text().to_owned(), "serial", serial.unix_ms(), fields)
        }
    }

    /// Adds the flag `future`, if its time has not come.
    #[must_use]
    pub fn doubting_the_future(mut self) -> Self {
        if self.unix_ms > Some(now_unix_ms() + FUTURE_AFTER_MS) {
            self.flags.push(match self.fields.0 {
                Values::Bits(_) => Doubt::FUTURE,
                Values::Parts(_) => Doubt::FUTURE_BY_THE_CLOCK,
            });
        }
        self
    }

    fn new(id: String, layout: String, unix_ms: Option<i64>, fields: Values) -> Self {
        Self {
            id,
            generator: None,
            layout,
            unix_ms,
            time: unix_ms.map(format_time),
            local_time: None,
            date: None,
            zone: None,
            fields: Fields(fields),
            flags: Vec::new(),
            also: Vec::new(),
            division: Default::default(),
        }
    }
}

/// A count's one field. It is text, since it may be too long for JavaScript.
fn number(value: u64) -> Vec<(&'static str, FieldValue)> {
    vec![("number", FieldValue::Text(value.to_string()))]
}

/// An ID's fields. They serialize as a map, in the ID's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fields(Values);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Values {
    Bits(Decoded),
    Parts(Vec<(&'static str, FieldValue)>),
}

impl Fields {
    /// Each name and value. Those of a bit layout are all numbers.
    pub fn iter(&self) -> impl Iterator<Item = (&str, FieldValue)> {
        let (bits, parts) = match &self.0 {
            Values::Bits(decoded) => (Some(decoded), &[][..]),
            Values::Parts(parts) => (None, &parts[..]),
        };
        let bits = bits.into_iter().flat_map(Decoded::fields);
        bits.map(|(name, value)| (name, FieldValue::Number(value)))
            .chain(parts.iter().map(|(name, part)| (*name, part.clone())))
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

/// A reason to doubt an ID, or the layout that it was read with. It serializes as its `flag`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct Doubt {
    /// `future`, `rounded`, `sign-bit`, `pre-snowflake`, `implausible` or `ambiguous`.
    pub flag: &'static str,
    /// The rest of a sentence that starts with the ID.
    #[serde(skip)]
    pub explanation: &'static str,
}

impl Doubt {
    const FUTURE: Self = Self {
        flag: "future",
        explanation: "has a time in the future; check the layout and its epoch",
    };
    const FUTURE_BY_THE_CLOCK: Self = Self {
        explanation: "has a time in the future; check this machine's clock, and that of its maker",
        ..Self::FUTURE
    };
    const ROUNDED: Self = Self {
        flag: "rounded",
        explanation: "looks rounded by JavaScript, so its low fields may be wrong; pass IDs as strings",
    };
    const SIGN_BIT: Self = Self {
        flag: "sign-bit",
        explanation: "has bit 63 set, so it is negative as a signed integer; Nivid issues no such ID",
    };
    const PRE_SNOWFLAKE: Self = Self {
        flag: "pre-snowflake",
        explanation: "is too small to be a Snowflake, so it holds no time; tweets were numbered by counting until November 2010",
    };
    /// No known layout gives the ID a likely time.
    pub const IMPLAUSIBLE: Self = Self {
        flag: "implausible",
        explanation: "is too old or in the future in every known layout; name its layout",
    };
    /// The text is valid in several formats. The others are under [`also`](Reading::also).
    pub const AMBIGUOUS: Self = Self {
        flag: "ambiguous",
        explanation: "fits more than one format; name its layout",
    };
    /// More than one generator can have issued the ID.
    pub const SEVERAL_GENERATORS: Self = Self {
        explanation: "has several readings, and the first is only the likeliest; name its generator",
        ..Self::AMBIGUOUS
    };

    /// The reasons to doubt an integer in any layout, where it was written in `encoding`.
    pub fn about(id: Id, encoding: Encoding) -> Vec<Self> {
        let is_rounded = encoding == Encoding::Decimal && id.looks_rounded();
        let sign_bit = (id.as_i64() < 0).then_some(Self::SIGN_BIT);
        (sign_bit
            .into_iter()
            .chain(is_rounded.then_some(Self::ROUNDED)))
        .collect()
    }
}
