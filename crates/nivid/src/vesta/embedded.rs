//! From the beans of an embedded Vesta to the generator that replaces it.

use std::collections::BTreeMap;
use std::time::Duration;

use nivid_core::format::BitFormat;
use nivid_core::time::{format_duration, format_time, parse_epoch};
use nivid_core::{Error, Result};
use serde::Deserialize;

use super::generation::Generation::{self, Of2015, Of2017, Of2018};

/// Each name of a type, its number, and the generations that knew it.
const TYPE_NAMES: [(&str, u64, &[Generation]); 5] = [
    ("max-peak", 0, &[Of2015, Of2017]),
    ("min-granularity", 1, &[Of2015, Of2017]),
    ("seconds", 0, &[Of2017, Of2018]),
    ("milliseconds", 1, &[Of2017, Of2018]),
    ("short_id", 2, &[Of2018]),
];

/// A name for each type. The store ties a name to its layout, so it refuses a process that is set
/// to another generation than the first was.
const GENERATORS: [&str; 3] = ["vesta-seconds", "vesta-milliseconds", "vesta-short"];

const HOW_TO_TELL: &str = "Ask the Vesta that you replace. If its transTime(0) is at the start of \
    2018, set 2018. Otherwise set 2017 if its expId(1).getMachine() is 1, and 2015 if that is 0";

/// What an application says about its Vesta. Messages name the properties of the jar `nivid-vesta`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Embedded {
    /// `vesta.generation`: the year of a [`Generation`].
    pub generation: Option<String>,
    /// `vesta.epoch`, for a Vesta that was built with another.
    pub epoch: Option<String>,
    /// `vesta.id-type`: the name of a type. It settles what the factory's `type` meant.
    pub stated_type: Option<String>,
    /// The name of the type that `IdServiceImpl` was constructed with.
    pub type_name: Option<String>,
    /// The number of that type, or the factory's property `type`.
    pub type_number: Option<u64>,
    /// Whether the number is the factory's, which Vesta ignored until March 2018.
    pub is_from_factory: bool,
    /// The property `genMethod`.
    pub gen_method: u64,
    /// The property `version`.
    pub version: u64,
}

/// The generator that issues what an [`Embedded`] Vesta did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replacement {
    /// Its name.
    pub generator: &'static str,
    /// Its layout and constants.
    pub format: BitFormat,
}

impl Embedded {
    /// It fails where the layout would be a guess, since a wrong one can repeat Vesta's IDs.
    pub fn replacement(&self) -> Result<Replacement> {
        let generation = self.generation()?;
        let id_type = self.id_type(generation)?;
        let mut format = generation.format(id_type, self.gen_method, self.version)?;
        if let Some(epoch) = &self.epoch {
            let layout = parse_epoch(epoch).and_then(|epoch| format.layout.with_epoch(epoch));
            format.layout = layout.map_err(|error| error.context("vesta.epoch"))?;
        }
        Ok(Replacement {
            generator: GENERATORS[id_type as usize],
            format,
        })
    }

    fn generation(&self) -> Result<Generation> {
        let named = self.type_name.as_deref().map(named_type).transpose()?;
        let possible = match named {
            Some((_, generations)) => generations,
            None if self.type_number == Some(2) => &[Of2018],
            None => &[Of2015, Of2017, Of2018],
        };
        let Some(year) = &self.generation else {
            return match possible {
                [only] => Ok(*only),
                _ => Err(Error::invalid(format!(
                    "vesta.generation is not set. Vesta has packed its IDs in three ways, and the \
                     wrong one can repeat IDs that you have. {HOW_TO_TELL}"
                ))),
            };
        };
        let generation = year.parse().map_err(|error: Error| {
            Error::invalid(format!(
                "vesta.generation: {}. {HOW_TO_TELL}",
                error.message()
            ))
        })?;
        if !possible.contains(&generation) {
            return Err(Error::invalid(format!(
                "vesta.generation is {}, but that Vesta had no type {}. {HOW_TO_TELL}",
                year.trim(),
                self.type_name.as_deref().unwrap_or("2")
            )));
        }
        Ok(generation)
    }

    fn id_type(&self, generation: Generation) -> Result<u64> {
        match (&self.type_name, self.type_number, generation) {
            (Some(name), ..) => Ok(named_type(name)?.0),
            (None, Some(1), Of2015) if self.is_from_factory => Ok(0),
            (None, Some(1), Of2017) if self.is_from_factory => match &self.stated_type {
                Some(name) => Ok(named_type(name.trim())?.0),
                None => Err(Error::invalid(
                    "the factory's type is 1, which Vesta ignored until March 2018. Ask the Vesta \
                     that you replace: set vesta.id-type to seconds if its \
                     expId(genId()).getType() is 0, and to milliseconds if that is 1",
                )),
            },
            (None, number, _) => Ok(number.unwrap_or(0)),
        }
    }
}

impl Replacement {
    /// Its flat settings, for [`Settings::from_properties`](crate::config::Settings::from_properties).
    /// `node` is Vesta's machine ID, or any other value of that setting.
    pub fn properties(&self, node: &str) -> BTreeMap<String, String> {
        let layout = &self.format.layout;
        let own = [
            ("layout", layout.name().to_owned()),
            ("epoch", format_time(layout.epoch_unix_ms())),
            ("tick", format_duration(layout.tick())),
            ("node", node.to_owned()),
        ];
        let own = own.map(|(key, value)| (key.to_owned(), value));
        let constants = self.format.constants.iter();
        let constants =
            constants.map(|(name, value)| (format!("fields.{name}"), value.to_string()));
        let all = own.into_iter().chain(constants);
        all.map(|(key, value)| (format!("generators.{}.{key}", self.generator), value))
            .collect()
    }

    /// How long to wait before opening it. The store does not know of the Vesta that has just
    /// stopped, which may have used the present tick on the same machine ID.
    pub fn handover(&self, now_unix_ms: i64) -> Result<Duration> {
        let layout = &self.format.layout;
        let next = layout.unix_ms_of_tick(layout.tick_at(now_unix_ms)? + 1);
        Ok(Duration::from_millis(next.abs_diff(now_unix_ms)))
    }
}

fn named_type(name: &str) -> Result<(u64, &'static [Generation])> {
    let known = TYPE_NAMES.iter().find(|it| it.0 == name);
    known.map(|it| (it.1, it.2)).ok_or_else(|| {
        Error::invalid(format!(
            "{:?} is not a type of Vesta's; use {}",
            name.chars().take(40).collect::<String>(),
            TYPE_NAMES.map(|it| it.0).join(", ")
        ))
    })
}
