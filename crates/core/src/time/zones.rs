//! Offsets, and the abbreviations of zones.

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};

use super::cursor::Cursor;
use crate::quote::quoted;
use crate::{Error, Result};

/// Abbreviations with one meaning, and their hours east of UTC. Others have several: CST and CDT
/// in America, China and Cuba, PST in America and the Philippines, IST in India, Ireland and Israel.
#[rustfmt::skip]
const ONE_MEANING: [(&str, i8); 19] = [
    ("PDT", -7), ("MST", -7), ("MDT", -6), ("EST", -5), ("EDT", -4),
    ("WET", 0), ("WEST", 1), ("CET", 1), ("CEST", 2), ("EET", 2), ("EEST", 3),
    ("ICT", 7), ("HKT", 8), ("SGT", 8), ("JST", 9),
    ("AEST", 10), ("AEDT", 11), ("NZST", 12), ("NZDT", 13),
];

/// Reads `Z`, `UTC`, `+08`, `+0800` or `+08:00`.
pub(crate) fn parse_offset(text: &str) -> Option<Offset> {
    Cursor(text.as_bytes()).offset()
}

/// A zone by its offset or its name. The rules are the program's own, so that all hosts agree.
pub(super) fn bundled_zone(name: &str) -> Result<TimeZone> {
    match parse_offset(name.trim()) {
        Some(offset) => Ok(TimeZone::fixed(offset)),
        None => (TimeZoneDatabase::bundled().get(name.trim())).map_err(|_| unknown_zone(name)),
    }
}

pub(crate) fn unknown_zone(name: &str) -> Error {
    Error::invalid(format!(
        "unknown time zone {}; use a name such as Asia/Shanghai, or an offset such as +08:00",
        quoted(name)
    ))
}

/// What `letters` mean in `zone` at that local time, or else everywhere.
pub(super) fn offset_of_abbreviation(
    letters: &str,
    civil: DateTime,
    zone: &TimeZone,
) -> Option<Offset> {
    let offsets = match zone.to_ambiguous_timestamp(civil).offset() {
        AmbiguousOffset::Unambiguous { offset } => [Some(offset), None],
        AmbiguousOffset::Fold { before, after } => [Some(before), Some(after)],
        AmbiguousOffset::Gap { .. } => [None, None],
    };
    let is_meant = |offset: &Offset| {
        let moment = offset.to_timestamp(civil);
        moment.is_ok_and(|moment| zone.to_offset_info(moment).abbreviation() == letters)
    };
    offsets.into_iter().flatten().find(is_meant).or_else(|| {
        let (_, hours) = ONE_MEANING.iter().find(|(known, _)| *known == letters)?;
        Offset::from_hours(*hours).ok()
    })
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn no_zone_has_given_a_listed_abbreviation_another_meaning_since_2000() {
        let (zones, mut compared) = (TimeZoneDatabase::bundled(), 0);
        for name in zones.available() {
            let zone = zones.get(name.as_str()).unwrap();
            for (year, month) in (2000..2030).flat_map(|year| [(year, 1), (year, 7)]) {
                let noon = date(year, month, 15).at(12, 0, 0, 0);
                let info = zone.to_offset_info(Offset::UTC.to_timestamp(noon).unwrap());
                let listed = offset_of_abbreviation(info.abbreviation(), noon, &TimeZone::UTC);
                if let Some(offset) = listed {
                    assert_eq!(offset, info.offset(), "{name} in {year}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 1000);
    }
}
