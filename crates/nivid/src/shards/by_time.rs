//! A table for each year, month, week, day or hour.

use std::borrow::Cow;

use nivid_core::format::{Form, Format};
use nivid_core::time::{Every, Period, Periods, TimeParser};
use nivid_core::{Error, Result};

use super::destination::Destination;
use super::pattern::{Pattern, Patterns, Slot};

#[derive(Clone, Debug)]
pub(crate) struct ByTime {
    pub(crate) every: Every,
    /// Reads times in the tables' zone.
    pub(crate) times: TimeParser,
    pub(crate) periods: Periods,
    patterns: Patterns,
}

/// The letters after `%` that stay the same all through a period, the sets of them that tell it
/// from every other, and an example.
fn rules(every: Every) -> (&'static str, &'static [&'static str], &'static str) {
    match every {
        Every::Year => ("Y", &["Y"], "%Y"),
        Every::Month => ("Yqm", &["Ym"], "%Y%m"),
        Every::Week => ("GV", &["GV"], "%Gw%V"),
        Every::Day => ("YqmdjGVu", &["Ymd", "Yj", "GVu"], "%Y%m%d"),
        _ => ("YqmdjGVuH", &["YmdH", "YjH", "GVuH"], "%Y%m%d%H"),
    }
}

impl ByTime {
    pub(super) fn new(format: &Format, every: Every, zone: &str, names: Patterns) -> Result<Self> {
        let has_time = match &format.form {
            Form::Bits(_) => true,
            Form::Text(text) => text.tick().is_some(),
            _ => false,
        };
        if !has_time {
            return Err(Error::invalid(format!(
                "the IDs of `{}` do not sort by a time; use `every` with a Snowflake, or a kind \
                 such as uuid7 or ulid",
                format.name()
            )));
        }
        check_one_name_each(every, &names)?;
        let by_time = Self {
            every,
            times: TimeParser::with_bundled_rules(zone)?,
            periods: Periods::new(every, zone)?,
            patterns: names,
        };
        // Every date has the same width, so one name shows that all are valid.
        by_time.destination(by_time.periods.at(1_767_225_600_000)?)?;
        Ok(by_time)
    }

    pub(crate) fn destination(&self, period: Period) -> Result<Destination<'static>> {
        let name = |pattern: &Pattern| {
            let name = pattern.name(|slot| match slot {
                Slot::Date(date) => period.format(date),
                Slot::Number(..) => Err(pattern
                    .refuse("has a shard's number, but the tables go by time; use only {date:…}")),
            });
            name.map(Cow::Owned)
        };
        Ok(Destination {
            database_name: self.patterns.database.as_ref().map(name).transpose()?,
            table_name: self.patterns.table.as_ref().map(name).transpose()?,
            ..Destination::default()
        })
    }

    /// Whether it names databases, and whether tables.
    pub(super) fn has_names(&self) -> [bool; 2] {
        [&self.patterns.database, &self.patterns.table].map(Option::is_some)
    }
}

fn check_one_name_each(every: Every, patterns: &Patterns) -> Result<()> {
    let (steady, telling, example) = rules(every);
    let remedy = format!("write the date as in table = \"log_{{date:{example}}}\"");
    let mut used = String::new();
    for pattern in patterns.each() {
        let dates = pattern.slots().filter_map(|slot| match slot {
            Slot::Date(date) => Some(date),
            Slot::Number(..) => None,
        });
        for after in dates.flat_map(|date| date.split('%').skip(1)) {
            let letter = &after[..after.chars().next().map_or(0, char::len_utf8)];
            let meant = match letter {
                "y" => "Y",
                "g" => "G",
                "F" => "Ymd",
                "Y" | "q" | "m" | "d" | "j" | "G" | "V" | "u" | "H" | "M" | "S" => letter,
                _ => {
                    return Err(pattern.refuse(&format!(
                        "has %{}; use %Y %y %q %m %d %j %F %G %g %V %u or %H",
                        letter.escape_debug()
                    )));
                }
            };
            if !meant.chars().all(|it| steady.contains(it)) {
                return Err(pattern.refuse(&format!(
                    "would give one {every} several names, as %{letter} can change within it; \
                     {remedy}"
                )));
            }
            used += meant;
        }
    }
    let is_used = |set: &&str| set.chars().all(|it| used.contains(it));
    if telling.iter().any(is_used) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "two {every}s would have the same name; {remedy}"
    )))
}
