//! A decoded ID as JSON.

use nivid::layout::Decoded;
use nivid::time::format_time;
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
