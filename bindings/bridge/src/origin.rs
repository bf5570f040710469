//! The ways in which a binding gives its settings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nivid::config::{Overrides, Settings};
use nivid::{Error, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::json;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Origin {
    Find {
        config: Option<PathBuf>,
        store: Option<String>,
    },
    Text(String),
    Values(Map<String, Value>),
    Properties(BTreeMap<String, Option<String>>),
}

pub(crate) fn read(origin: &str) -> Result<Settings> {
    // The parser's own message might quote a password.
    let origin = json::read(origin).map_err(|_| {
        Error::invalid("give the settings as a path, as text, or as a map of their keys")
    })?;
    match origin {
        Origin::Find { config, store } => Settings::load(Overrides {
            config: config.as_deref(),
            store: store.as_deref(),
        }),
        Origin::Text(text) => Settings::from_text(&text),
        Origin::Values(mut values) => {
            check_source(values.iter().map(|(key, it)| (key, !it.is_null())))?;
            values.retain(|_, it| !it.is_null());
            values.values_mut().for_each(leave_out_nulls);
            Settings::from_value(&values)
        }
        Origin::Properties(properties) => {
            check_source(properties.iter().map(|(key, it)| (key, it.is_some())))?;
            let given = (properties.iter()).filter_map(|(key, it)| Some((&**key, it.as_deref()?)));
            Settings::from_properties(given)
        }
    }
}

/// With a store from a variable that is not set, each host would fall back on a store of its own.
fn check_source<'a>(has_value: impl Iterator<Item = (&'a String, bool)>) -> Result<()> {
    let is_source = |key: &str| matches!(key, "store" | "servers") || key.starts_with("servers[");
    let sources = Vec::from_iter(has_value.filter(|it| is_source(it.0)));
    match sources.first() {
        Some((key, _)) if !sources.iter().any(|it| it.1) => Err(Error::invalid(format!(
            "the setting {key} has no value; is its environment variable set?"
        ))),
        _ => Ok(()),
    }
}

fn leave_out_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, it| !it.is_null());
            members.values_mut().for_each(leave_out_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(leave_out_nulls),
        _ => {}
    }
}
