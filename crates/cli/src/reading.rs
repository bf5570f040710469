//! A decoded ID as JSON.

use nivid::layout::Decoded;
use nivid::time::format_time;
use nivid::{DecodedSerial, Part, StandardId};
use serde::{Serialize, Serializer};

/// What one layout makes of an ID.
#[derive(Serialize)]
pub(crate) struct Reading<'a> {
    pub(crate) id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) generator: Option<&'a str>,
    pub(crate) layout: String,
    pub(crate) unix_ms: i64,
    pub(crate) time: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) local_time: Option<String>,
    #[serde(rename = "fields", serialize_with = "fields_in_order")]
    pub(crate) decoded: Decoded,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) flags: Vec<&'static str>,
    /// Other layouts that give the same time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) also: Vec<Self>,
}

impl<'a> Reading<'a> {
    pub(crate) fn new(decoded: Decoded, generator: Option<&'a str>) -> Self {
        Self {
            id: decoded.id().to_string(),
            generator,
            layout: decoded.layout().name().to_owned(),
            unix_ms: decoded.unix_ms(),
            time: format_time(decoded.unix_ms()),
            local_time: None,
            decoded,
            flags: Vec::new(),
            also: Vec::new(),
        }
    }
}

fn fields_in_order<S: Serializer>(decoded: &Decoded, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(decoded.fields())
}

/// What a UUID, a ULID, an ObjectId or a serial shows. It need not have a time.
#[derive(Serialize)]
pub(crate) struct TextReading<'a> {
    pub(crate) id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) generator: Option<&'a str>,
    pub(crate) layout: &'static str,
    pub(crate) unix_ms: Option<i64>,
    pub(crate) time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) local_time: Option<String>,
    /// A serial's date, as it is printed in the generator's zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) date: Option<String>,
    #[serde(serialize_with = "parts_in_order")]
    pub(crate) fields: Vec<(&'static str, Part)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) flags: Vec<&'static str>,
}

impl<'a> TextReading<'a> {
    pub(crate) fn standard(id: StandardId, generator: Option<&'a str>) -> Self {
        Self {
            generator,
            fields: id.fields(),
            ..Self::new(id.to_string(), id.format(), id.unix_ms())
        }
    }

    pub(crate) fn serial(serial: &DecodedSerial, generator: &'a str) -> Self {
        Self {
            generator: Some(generator),
            date: serial.date().map(str::to_owned),
            // As text, since it may be too long for JavaScript.
            fields: vec![("number", Part::Text(serial.number().to_string()))],
            ..Self::new(serial.text().to_owned(), "serial", serial.unix_ms())
        }
    }

    fn new(id: String, layout: &'static str, unix_ms: Option<i64>) -> Self {
        Self {
            id,
            generator: None,
            layout,
            unix_ms,
            time: unix_ms.map(format_time),
            local_time: None,
            date: None,
            fields: Vec::new(),
            flags: Vec::new(),
        }
    }
}

fn parts_in_order<S: Serializer>(parts: &[(&str, Part)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(parts.iter().map(|(name, part)| (name, part)))
}
