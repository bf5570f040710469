//! What a layout or a template makes of an ID.

use nivid::layout::Decoded;
use nivid::time::format_time;
use nivid::{DecodedSerial, FieldValue, StandardId};
use serde::{Serialize, Serializer};

/// One ID's time and fields.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// The ID.
    pub id: String,
    /// The generator whose layout or template read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generator: Option<String>,
    /// A preset's name, a layout's fields, `uuid`, `ulid`, `objectid` or `serial`.
    pub layout: String,
    /// Its time, which a random UUID or a serial may lack.
    pub unix_ms: Option<i64>,
    /// The same in RFC 3339, in UTC.
    pub time: Option<String>,
    /// The same in the zone that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_time: Option<String>,
    /// A serial's date, as it is printed in the generator's zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// What it holds beside the time.
    pub fields: Fields,
    /// Reasons to doubt it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Doubt>,
    /// Other layouts that give the same time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Self>,
}

impl Reading {
    pub(super) fn bits(decoded: Decoded, generator: Option<&str>) -> Self {
        let (id, unix_ms) = (decoded.id().to_string(), Some(decoded.unix_ms()));
        let layout = decoded.layout().name().to_owned();
        Self::new(id, generator, layout, unix_ms, Source::Bits(decoded))
    }

    pub(super) fn standard(id: StandardId, generator: Option<&str>) -> Self {
        let (layout, fields) = (id.format().to_owned(), Source::Parts(id.fields()));
        Self::new(id.to_string(), generator, layout, id.unix_ms(), fields)
    }

    pub(super) fn serial(serial: &DecodedSerial, generator: &str) -> Self {
        // As text, since it may be too long for JavaScript.
        let fields = Source::Parts(vec![(
            "number",
            FieldValue::Text(serial.number().to_string()),
        )]);
        let (id, layout) = (serial.text().to_owned(), "serial".to_owned());
        Self {
            date: serial.date().map(str::to_owned),
            ..Self::new(id, Some(generator), layout, serial.unix_ms(), fields)
        }
    }

    fn new(
        id: String,
        generator: Option<&str>,
        layout: String,
        unix_ms: Option<i64>,
        fields: Source,
    ) -> Self {
        Self {
            id,
            generator: generator.map(str::to_owned),
            layout,
            unix_ms,
            time: unix_ms.map(format_time),
            local_time: None,
            date: None,
            fields: Fields(fields),
            flags: Vec::new(),
            also: Vec::new(),
        }
    }
}

/// An ID's fields. They serialize as a map, in the ID's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fields(Source);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Source {
    Bits(Decoded),
    Parts(Vec<(&'static str, FieldValue)>),
}

impl Fields {
    /// Each name and value. Those of a bit layout are all numbers.
    pub fn iter(&self) -> impl Iterator<Item = (&str, FieldValue)> {
        let (bits, parts) = match &self.0 {
            Source::Bits(decoded) => (Some(decoded), &[][..]),
            Source::Parts(parts) => (None, &parts[..]),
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
    /// `future`, `rounded`, `sign-bit` or `implausible`.
    pub flag: &'static str,
    /// The rest of a sentence that starts with the ID.
    #[serde(skip)]
    pub explanation: &'static str,
}
