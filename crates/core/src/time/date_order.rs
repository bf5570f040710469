//! Whether the day or the month comes first.

use std::fmt;
use std::str::FromStr;

use crate::quote::quoted;
use crate::{Error, Result};

/// How to read a date of numbers that ends with its year. It is written `dmy` or `mdy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DateOrder {
    /// `03/04/2026` is the 3rd of April.
    DayFirst,
    /// `03/04/2026` is the 4th of March.
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match &*name.trim().to_ascii_lowercase() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            _ => Err(Error::invalid(format!(
                "unknown date order {}; use dmy or mdy. A date that starts with its year needs none",
                quoted(name)
            ))),
        }
    }
}

impl fmt::Display for DateOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::DayFirst => "dmy",
            Self::MonthFirst => "mdy",
        })
    }
}
