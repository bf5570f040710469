//! The settings of `kind = "counter"`.

use std::collections::BTreeMap;

use nivid::Result;

use super::StoreRules;
use super::file::{Entry, Table};

pub(super) const KEYS: &[&str] = &[
    "kind",
    "start",
    "step",
    "offset",
    "block",
    "max_block",
    "timeout",
];

/// A counter's settings.
#[derive(Clone)]
pub struct CounterSettings {}

impl CounterSettings {
    pub(super) fn new(_: &str, _: &StoreRules) -> Self {
        Self {}
    }

    pub(super) fn read(heading: Entry<'_>, _: &Table<'_>, rules: &StoreRules) -> Result<Self> {
        Ok(Self::new(heading.key, rules))
    }

    pub(super) fn stored(
        name: &str,
        _: &BTreeMap<String, String>,
        rules: &StoreRules,
    ) -> Result<Self> {
        Ok(Self::new(name, rules))
    }
}
