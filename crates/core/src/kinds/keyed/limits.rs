//! The settings of counts for each key.

use crate::{Error, Result};

const DEFAULT_MAX_KEYS: u64 = 1_000_000;
const DEFAULT_MAX_OPEN_KEYS: u64 = 10_000;
const MOST_KEYS: u64 = 1_000_000_000;

/// The settings as a builder collects them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KeySettings {
    pub(crate) per_key: bool,
    pub(crate) max_keys: Option<u64>,
    pub(crate) max_open_keys: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct KeyLimits {
    /// How many keys the store takes in one period.
    pub(crate) max_keys: u64,
    /// How many keys a process holds blocks for.
    pub(crate) max_open_keys: usize,
}

impl KeySettings {
    /// `None` for a generator with one count.
    pub(crate) fn check(self) -> Result<Option<KeyLimits>> {
        let limit = |setting: &str, value: Option<u64>, default| match value {
            None => Ok(default),
            Some(_) if !self.per_key => Err(Error::invalid(format!(
                "{setting} is only for counts for each key; add per_key = true, or remove it"
            ))),
            Some(value @ 1..=MOST_KEYS) => Ok(value),
            Some(value) => Err(Error::invalid(format!(
                "{setting} = {value} is out of range; use 1 to {MOST_KEYS}"
            ))),
        };
        let limits = KeyLimits {
            max_keys: limit("max_keys", self.max_keys, DEFAULT_MAX_KEYS)?,
            max_open_keys: limit("max_open_keys", self.max_open_keys, DEFAULT_MAX_OPEN_KEYS)?
                as usize,
        };
        Ok(self.per_key.then_some(limits))
    }
}
