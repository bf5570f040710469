//! Times with words in them, or with their parts in an uncommon order.
//!
//! Programs put the date, the clock and the zone in many orders, so each part is known by its own
//! shape. Every part may come once, and nothing may be left over.

use jiff::civil::Weekday;
use jiff::tz::Offset;

use super::cursor::{Clock, Cursor};

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
];
#[rustfmt::skip]
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const CHINESE_WEEKDAYS: [&str; 7] = ["一", "二", "三", "四", "五", "六", "日"];
/// ICU puts a narrow space before AM, and Twitter's pages a dot before the date.
const GAPS: [&str; 6] = [" ", ",", "\u{a0}", "\u{202f}", "\u{3000}", "·"];

/// The parts of a time. Their shapes are right, but the calendar has not been asked.
pub(super) struct Written<'a> {
    pub(super) day: Day,
    pub(super) weekday: Option<Weekday>,
    pub(super) clock: Clock,
    pub(super) zone: Option<Zone<'a>>,
}

pub(super) enum Day {
    /// The year, the month and the day.
    Known(i16, i8, i8),
    /// The year, and the two numbers that stood before it.
    YearLast(i16, i8, i8),
    ShortYear,
}

pub(super) enum Zone<'a> {
    Offset(Offset),
    Name(&'a str),
    Abbreviation(&'a str),
}

#[derive(Clone, Copy)]
enum DatePart {
    Year(i16),
    Short(i8),
    Month(i8),
}

struct Reader<'a> {
    rest: Cursor<'a>,
    date: [Option<DatePart>; 3],
    /// The marks after the date's first two parts. 年 and 月 count as hyphens.
    marks: [Option<u8>; 2],
    weekday: Option<Weekday>,
    clock: Option<Clock>,
    is_afternoon: Option<bool>,
    zone: Option<Zone<'a>>,
}

impl<'a> Written<'a> {
    pub(super) fn read(text: &'a str) -> Option<Self> {
        // Apache's logs put the time in brackets.
        let inside = text.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        let mut reader = Reader {
            rest: Cursor(inside.unwrap_or(text).as_bytes()),
            date: [None; 3],
            marks: [None; 2],
            weekday: None,
            clock: None,
            is_afternoon: None,
            zone: None,
        };
        while let Some(&first) = reader.rest.0.first() {
            match first {
                _ if reader.skip(&GAPS) => {}
                b'0'..=b'9' if reader.is_at_clock() => reader.read_clock()?,
                b'0'..=b'9' => reader.read_date_number()?,
                b'+' | b'-' => reader.read_offset()?,
                b'(' | b'[' => reader.skip_comment()?,
                _ if first.is_ascii_alphabetic() => reader.read_word()?,
                _ => reader.read_chinese_word()?,
            }
        }
        Some(Self {
            day: reader.day()?,
            weekday: reader.weekday,
            clock: reader.clock_of_24_hours()?,
            zone: reader.zone,
        })
    }
}

impl<'a> Reader<'a> {
    fn day(&self) -> Option<Day> {
        use DatePart::{Month, Short, Year};

        let is_joined = self.marks[0].is_some() && self.marks[0] == self.marks[1];
        Some(match (self.date[0]?, self.date[1]?, self.date[2]?) {
            (Year(year), Month(month), Short(day))
            | (Short(day), Month(month), Year(year))
            | (Month(month), Short(day), Year(year)) => Day::Known(year, month, day),
            (Short(_), Month(_), Short(_)) | (Month(_), Short(_), Short(_)) => Day::ShortYear,
            _ if !is_joined => return None,
            (Year(year), Short(month), Short(day)) => Day::Known(year, month, day),
            (Short(first), Short(second), Year(year)) => Day::YearLast(year, first, second),
            (Short(_), Short(_), Short(_)) => Day::ShortYear,
            _ => return None,
        })
    }

    fn clock_of_24_hours(&self) -> Option<Clock> {
        let Some(is_afternoon) = self.is_afternoon else {
            return Some(self.clock.unwrap_or_default());
        };
        let clock = self.clock.filter(|clock| clock.hour <= 12)?;
        let hour = clock.hour % 12 + 12 * i8::from(is_afternoon);
        Some(Clock { hour, ..clock })
    }

    fn read_date_number(&mut self) -> Option<()> {
        let part = match self.rest.digits() {
            4 => DatePart::Year(self.rest.number(4..=4)? as i16),
            1 | 2 => DatePart::Short(self.rest.number(1..=2)? as i8),
            _ => return None,
        };
        self.skip(&["st", "nd", "rd", "th"]);
        self.add_to_date(part)
    }

    fn add_to_date(&mut self, part: DatePart) -> Option<()> {
        let place = self.date.iter().position(Option::is_none)?;
        self.date[place] = Some(part);
        if place < 2 {
            let is_chinese = self.skip(&[["年", "月"][place]]);
            self.marks[place] = is_chinese
                .then_some(b'-')
                .or_else(|| self.rest.take(b"-/."));
        } else if !self.skip(&["日", "号"])
            && let [b':' | b'T', b'0'..=b'9', ..] = self.rest.0
        {
            self.rest.take(b":T");
        }
        Some(())
    }

    fn is_at_clock(&self) -> bool {
        let digits = self.rest.digits();
        self.date[2].is_some() || digits <= 2 && self.rest.0.get(digits) == Some(&b':')
    }

    /// Reads `10:15`, `10:15:30.5`, Oracle's `10.15.30.5`, `10时15分30秒`, or the `10` of `10 PM`.
    fn read_clock(&mut self) -> Option<()> {
        let mut clock = Clock {
            hour: self.rest.number(1..=2)? as i8,
            ..Clock::default()
        };
        if let Some(mark) = self.rest.take(b":.") {
            clock.minute = self.rest.number(2..=2)? as i8;
            if self.rest.take(&[mark]).is_some() {
                clock.second = self.rest.number(2..=2)? as i8;
                if let [b'.' | b',', b'0'..=b'9', ..] = self.rest.0 {
                    clock.ms = self.rest.fraction_ms()? as i32;
                }
            } else if mark == b'.' {
                return None;
            }
        } else if self.skip(&["时", "時", "点"]) {
            for (field, unit) in [(&mut clock.minute, "分"), (&mut clock.second, "秒")] {
                if let Some(number) = self.rest.number(1..=2) {
                    *field = self.skip(&[unit]).then_some(number as i8)?;
                }
            }
        } else {
            self.skip(&GAPS);
            self.read_half_of_day()?;
        }
        // A digit too many must not pass for a part of the date.
        (self.rest.digits() == 0).then_some(())?;
        set_once(&mut self.clock, clock)
    }

    fn read_half_of_day(&mut self) -> Option<()> {
        let is_afternoon = self.skip(&["pm", "p.m.", "下午"]);
        (is_afternoon || self.skip(&["am", "a.m.", "上午"])).then_some(())?;
        set_once(&mut self.is_afternoon, is_afternoon)
    }

    fn read_offset(&mut self) -> Option<()> {
        self.clock?;
        let text = self.take_while(|byte| byte.is_ascii_digit() || b"+-:".contains(&byte));
        let offset = match *text.as_bytes() {
            // As in GMT+8.
            [sign, hour] => Cursor(&[sign, b'0', hour]).offset()?,
            _ => Cursor(text.as_bytes()).offset()?,
        };
        set_once(&mut self.zone, Zone::Offset(offset))
    }

    /// JavaScript, mail and Java's `ZonedDateTime` end with the zone's name, after its offset.
    fn skip_comment(&mut self) -> Option<()> {
        let is_last = matches!(self.rest.0, [b'(', .., b')'] | [b'[', .., b']']);
        (is_last && self.has_offset()).then(|| self.rest.0 = &[])
    }

    fn read_word(&mut self) -> Option<()> {
        let start = self.rest;
        let word = self.take_while(|byte| byte.is_ascii_alphabetic());
        let is = |known: &str| word.eq_ignore_ascii_case(known);
        if let Some(month) = place_of(word, &MONTHS) {
            return self.add_to_date(DatePart::Month(month));
        }
        if let Some(weekday) = place_of(word, &WEEKDAYS) {
            return self.set_weekday(weekday);
        }
        if is("at") {
            return Some(());
        }
        self.clock?;
        if ["UTC", "GMT", "UT", "Z"].into_iter().any(is) {
            return match self.rest.0 {
                [b'+' | b'-', ..] => self.read_offset(),
                [] if self.has_offset() => Some(()),
                _ => set_once(&mut self.zone, Zone::Offset(Offset::UTC)),
            };
        }
        if self.rest.0.starts_with(b"/") {
            self.rest = start;
            let name = self.take_while(|it| it.is_ascii_alphanumeric() || b"/_+-".contains(&it));
            return set_once(&mut self.zone, Zone::Name(name));
        }
        if ["am", "pm", "a", "p"].into_iter().any(is) {
            self.rest = start;
            return self.read_half_of_day();
        }
        let is_abbreviation =
            (3..=5).contains(&word.len()) && word.bytes().all(|it| it.is_ascii_uppercase());
        is_abbreviation.then_some(())?;
        // Go writes the offset, and then the abbreviation.
        if self.has_offset() && self.rest.0.is_empty() {
            return Some(());
        }
        set_once(&mut self.zone, Zone::Abbreviation(word))
    }

    fn read_chinese_word(&mut self) -> Option<()> {
        if !self.skip(&["星期", "周"]) {
            return self.read_half_of_day();
        }
        let place = CHINESE_WEEKDAYS.iter().position(|it| self.skip(&[it]))?;
        self.set_weekday(place as i8 + 1)
    }

    fn set_weekday(&mut self, number: i8) -> Option<()> {
        let weekday = Weekday::from_monday_one_offset(number).ok()?;
        set_once(&mut self.weekday, weekday)
    }

    fn has_offset(&self) -> bool {
        matches!(self.zone, Some(Zone::Offset(_)))
    }

    /// Passes over one of `words`, in either case, if one comes next.
    fn skip(&mut self, words: &[&str]) -> bool {
        let after = words.iter().find_map(|word| {
            let (start, after) = self.rest.0.split_at_checked(word.len())?;
            start.eq_ignore_ascii_case(word.as_bytes()).then_some(after)
        });
        after.map(|after| self.rest.0 = after).is_some()
    }

    fn take_while(&mut self, is_wanted: fn(u8) -> bool) -> &'a str {
        let length = self.rest.0.iter().take_while(|it| is_wanted(**it)).count();
        let (taken, rest) = self.rest.0.split_at(length);
        self.rest.0 = rest;
        str::from_utf8(taken).unwrap_or_default()
    }
}

/// The place, from 1, of the name that starts with `word`, which has three letters or more.
fn place_of(word: &str, names: &[&str]) -> Option<i8> {
    let starts = |name: &&str| {
        name.get(..word.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    let place = names.iter().position(starts).filter(|_| word.len() >= 3)?;
    Some(place as i8 + 1)
}

fn set_once<T>(slot: &mut Option<T>, value: T) -> Option<()> {
    slot.replace(value).is_none().then_some(())
}
