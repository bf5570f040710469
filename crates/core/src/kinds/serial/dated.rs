//! A template at one moment: all of a serial but its number.

use std::array;

use jiff::Timestamp;
use jiff::civil::DateTime;

use super::damm;
use super::date::Shown;
use super::template::{MAX_DIGITS, Piece, Template};
use crate::{Error, ErrorKind, Result};

/// The period and the printed date of one clock reading.
#[derive(Clone, Debug)]
pub(crate) struct DatedTemplate {
    period: String,
    prefix: String,
    suffix: String,
    width: Option<usize>,
    check: Option<Check>,
    /// Where the key goes: a byte offset into the prefix, or else into the suffix.
    key_place: Option<(usize, bool)>,
}

#[derive(Clone, Debug)]
struct Check {
    /// Where the digit goes: a byte offset into the prefix, or else into the suffix.
    offset: usize,
    is_in_prefix: bool,
    is_after_key: bool,
    after_prefix: u8,
    /// The check digit for each state after the number.
    through_suffix: [u8; 10],
}

impl Template {
    pub(super) fn local_time(&self, unix_seconds: i64) -> Result<DateTime> {
        Timestamp::from_second(unix_seconds)
            .map(|moment| self.time_zone.to_datetime(moment))
            .ok()
            .filter(|time| time.year() >= 1)
            .ok_or_else(|| {
                let message = format!(
                    "the clock reads {unix_seconds} in Unix seconds, outside the years 1 to 9999 \
                     that a serial can show; set the clock"
                );
                Error::new(ErrorKind::Exhausted, message)
            })
    }

    pub(crate) fn dated(&self, unix_seconds: i64) -> Result<DatedTemplate> {
        let time = self.local_time(unix_seconds)?;
        let mut shown = Shown::default();
        let mut sides = [String::new(), String::new()];
        let mut side = 0;
        let (mut check_place, mut key_place) = (None, None);
        for piece in &self.pieces {
            match *piece {
                Piece::Literal(letter) => sides[side].push(letter),
                Piece::Date(unit) => {
                    shown.set(unit, unit.at(time));
                    sides[side] += &unit.print(time);
                }
                Piece::Number { .. } => side = 1,
                Piece::Check => check_place = Some((sides[side].len(), side == 0, key_place)),
                Piece::Key => key_place = Some((sides[side].len(), side == 0)),
            }
        }
        let [prefix, suffix] = sides;
        let check = check_place.map(|(offset, is_in_prefix, key_before)| Check {
            is_after_key: key_before.is_some(),
            offset,
            is_in_prefix,
            after_prefix: damm::advance(0, prefix.as_bytes()),
            through_suffix: array::from_fn(|state| damm::advance(state as u8, suffix.as_bytes())),
        });
        Ok(DatedTemplate {
            period: shown.period(),
            prefix,
            suffix,
            width: self.width().map(|width| width as usize),
            check,
            key_place,
        })
    }
}

impl DatedTemplate {
    /// Names the count that this moment's serials draw on: digits and `-`, or `all`.
    pub(crate) fn period(&self) -> &str {
        &self.period
    }

    /// Appends the serial with `number`, which must fit the template's digits.
    pub(crate) fn write(&self, number: u64, out: &mut String) {
        let mut buffer = itoa::Buffer::new();
        let number = buffer.format(number);
        let zeros = self.padding(number);
        let width = zeros.len() + number.len();

        out.reserve(self.prefix.len() + width + self.suffix.len() + 1);
        let start = out.len();
        out.push_str(&self.prefix);
        out.push_str(zeros);
        out.push_str(number);
        let end = out.len();
        out.push_str(&self.suffix);
        if let Some(check) = &self.check {
            let state = damm::advance(check.after_prefix, &out.as_bytes()[end - width..end]);
            let digit = char::from(b'0' + check.through_suffix[usize::from(state)]);
            let side = if check.is_in_prefix { start } else { end };
            out.insert(side + check.offset, digit);
        }
    }

    /// [`write`](Self::write), for a template that may print `key`.
    pub(crate) fn write_for(&self, key: &str, number: u64, out: &mut String) {
        let Some((offset, is_in_prefix)) = self.key_place else {
            return self.write(number, out);
        };
        let mut buffer = itoa::Buffer::new();
        let number = buffer.format(number);
        let (zeros, prefix, suffix) = (self.padding(number), &*self.prefix, &*self.suffix);
        let parts = match is_in_prefix {
            true => [
                &prefix[..offset],
                key,
                &prefix[offset..],
                zeros,
                number,
                suffix,
            ],
            false => [
                prefix,
                zeros,
                number,
                &suffix[..offset],
                key,
                &suffix[offset..],
            ],
        };
        let (start, suffix_at) = (out.len(), prefix.len() + zeros.len() + number.len());
        out.reserve(suffix_at + suffix.len() + key.len() + 1);
        parts.iter().for_each(|part| out.push_str(part));
        if let Some(check) = &self.check {
            let digit = char::from(b'0' + damm::advance(0, &out.as_bytes()[start..]));
            let side = if check.is_in_prefix { 0 } else { suffix_at };
            let moved = if check.is_after_key { key.len() } else { 0 };
            out.insert(start + side + moved + check.offset, digit);
        }
    }

    fn padding(&self, number: &str) -> &'static str {
        const ZEROS: &str = "000000000000000000";
        const _: () = assert!(ZEROS.len() == MAX_DIGITS as usize);

        let padding = self.width.unwrap_or(number.len()).checked_sub(number.len());
        &ZEROS[..padding.expect("a period ends before its numbers outgrow the digits")]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// 2026-12-25T16:30:05Z, a Friday.
    const CHRISTMAS: i64 = 1_798_216_205;

    fn printed(template: &str, zone: &str, unix_seconds: i64, number: u64) -> (String, String) {
        let template = Template::parse(template, Some(zone)).unwrap();
        let dated = template.dated(unix_seconds).unwrap();
        let mut serial = String::new();
        dated.write(number, &mut serial);
        (serial, dated.period().to_owned())
    }

    #[test]
    fn the_period_is_the_printed_date_down_to_the_day() {
        for (template, serial, period) in [
            ("{seq:3}", "007", "all"),
            ("{date:%y}{seq}", "267", "26"),
            ("{{{seq:1}}}", "{7}", "all"),
            ("A{date:%Y%m%d}-{seq:2}", "A20261225-07", "2026-12-25"),
            ("{date:%d.%m.%y}/{seq:1}", "25.12.26/7", "26-12-25"),
            (
                "{date:%FT%T}-{seq:1}",
                "2026-12-25T16:30:05-7",
                "2026-12-25",
            ),
            ("{date:%R%%}{seq:1}", "16:30%7", "all"),
            ("{seq:1}/{date:%Y}Q{date:%q}", "7/2026Q4", "2026-4"),
            ("{date:%GW%V%u}{seq:1}", "2026W5257", "2026-52-5"),
            ("单{date:%Y%j%Y}{seq:1}", "单202635920267", "2026-359"),
        ] {
            let wanted = (serial.to_owned(), period.to_owned());
            assert_eq!(printed(template, "UTC", CHRISTMAS, 7), wanted);
        }
    }

    #[test]
    fn the_zone_decides_the_day() {
        for zone in ["Asia/Shanghai", "+08:00"] {
            let (serial, period) = printed("{date:%m%d%H}{seq:1}", zone, CHRISTMAS, 1);
            assert_eq!((&*serial, &*period), ("1226001", "12-26"));
        }
    }

    #[test]
    fn the_check_digit_covers_all_other_digits_wherever_it_stands() {
        // The usual worked example: 572 has the check digit 4.
        for (template, number, serial) in [
            ("{seq:3}{check}", 572, "5724"),
            ("{seq}{check}", 572, "5724"),
            ("A5-{seq:1}-2{check}", 7, "A5-7-24"),
            ("é{check}-5{seq:1}2", 7, "é4-572"),
            ("{seq:2}é{check}2", 57, "57é42"),
        ] {
            assert_eq!(printed(template, "UTC", 0, number).0, serial);
        }
        assert_eq!(damm::advance(0, b"5724"), 0);
    }

    #[test]
    fn a_clock_outside_the_calendar_is_an_error() {
        let template = Template::parse("{date:%Y}{seq:1}", Some("UTC")).unwrap();
        for unix_seconds in [i64::MIN, -70_000_000_000, i64::MAX] {
            assert!(template.dated(unix_seconds).is_err());
        }
    }

    proptest! {
        /// A text that gives its key and number back cannot be another's.
        #[test]
        fn what_is_written_for_a_key_decodes_to_that_key(
            pieces in Just(vec!["{key}", "#", "{check}", "{date:%y}", "-", "1", "é"]).prop_shuffle(),
            piece in "seq:3|seq",
            key in "[-01é{]{1,5}",
            number in 1..1000u64,
        ) {
            let text = pieces.concat().replace('#', &format!("{{{piece}}}"));
            let Ok(template) = Template::parse(&text, Some("UTC")) else {
                prop_assert_eq!(piece, "seq");
                return Ok(());
            };
            let mut serial = String::new();
            template.dated(CHRISTMAS).unwrap().write_for(&key, number, &mut serial);
            let decoded = template.decode(&serial).unwrap();
            prop_assert_eq!((decoded.key(), decoded.number()), (Some(&*key), number));
        }

        #[test]
        fn what_is_written_decodes_to_its_period_and_number(
            before in "(%[YyGgqmVjduHMSFT]|[-a7é]){0,4}%[Yymd]",
            after in "([-b3]|\\{date:%[YGVdS]\\}){0,3}",
            unix_seconds in 947_000_000..4_100_000_000i64,
            piece in "random:6|seq",
            number in prop_oneof![0..200u64, 0..1_000_000u64],
        ) {
            let text = format!("{{date:{before}}}{{{piece}}}{{check}}{after}");
            let (serial, period) = printed(&text, "America/Santiago", unix_seconds, number);
            let template = Template::parse(&text, Some("America/Santiago")).unwrap();
            let decoded = template.decode(&serial).unwrap();
            prop_assert_eq!((decoded.period(), decoded.number()), (&*period, number));
            prop_assert!(decoded.unix_ms().is_none_or(|start| start <= unix_seconds * 1000));
        }
    }
}
