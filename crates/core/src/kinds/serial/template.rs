//! A serial's template, and how it is read.

use jiff::tz::{TimeZone, TimeZoneDatabase};

use super::date::Unit;
use crate::kinds::keyed::TenantKey;
use crate::quote::quoted;
use crate::time::{parse_offset, unknown_zone};
use crate::{Error, Result};

const MAX_BYTES: usize = 200;
pub(super) const MAX_DIGITS: u32 = 18;

/// What a serial looks like, such as `INV-{date:%Y%m%d}-{random:6}{check}`.
///
/// | Piece | Prints |
/// |---|---|
/// | `{seq:N}` | the period's count from 1, in N digits |
/// | `{seq}` | the same without padding, in up to 18 digits |
/// | `{random:N}` | a keyed permutation of that count, in N digits |
/// | `{date:…}` | the date and time in the zone: `%Y %y %m %d %j %q %G %g %V %u %H %M %S %F %T %R` |
/// | `{key}` | the key whose count it is, for a serial with `per_key` |
/// | `{check}` | the Damm check digit of all other digits |
/// | `{{`, `}}` | a brace |
///
/// There is exactly one `{seq}`, `{seq:N}` or `{random:N}`, with N from 1 to 18. Each date, as
/// printed and down to the day, is a period with a count of its own.
///
/// ```
/// let template = nivid::Template::parse("INV-{date:%Y%m%d}-{seq:4}", Some("Asia/Shanghai"))?;
/// let serial = template.decode("INV-20261225-0042")?;
/// assert_eq!((serial.date(), serial.number()), (Some("2026-12-25"), 42));
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Template {
    text: String,
    pub(super) pieces: Vec<Piece>,
    width: Option<u32>,
    is_random: bool,
    zone_name: Option<String>,
    pub(super) time_zone: TimeZone,
}

/// Only the number and the key may vary in width. If one does, the length of the text gives its
/// width. If both do, a literal that is no digit stands between them, and shows where the number
/// ends. So different values never print as the same text, whatever the key holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Literal(char),
    Date(Unit),
    /// `width` is `None` for a count without padding.
    Number {
        width: Option<u32>,
        is_random: bool,
    },
    Check,
    Key,
}

impl Piece {
    pub(super) fn ends_digits(self) -> bool {
        matches!(self, Self::Literal(letter) if !letter.is_ascii_digit())
    }

    /// How long its text is, unless that varies.
    pub(super) fn bytes(self) -> Option<usize> {
        match self {
            Self::Literal(letter) => Some(letter.len_utf8()),
            Self::Date(unit) => Some(unit.width()),
            Self::Number { width, .. } => width.map(|width| width as usize),
            Self::Check => Some(1),
            Self::Key => None,
        }
    }
}

impl Template {
    /// Reads a template. One with a `{date:…}` needs a `zone`: an IANA name such as
    /// `Asia/Shanghai`, or an offset such as `+08:00`.
    pub fn parse(text: &str, zone: Option<&str>) -> Result<Self> {
        let refuse = |why: &str| Error::invalid(format!("the template {} {why}", quoted(text)));
        let pieces = read_pieces(text).map_err(|why| refuse(&why))?;

        let mut numbers = pieces.iter().filter_map(|piece| match *piece {
            Piece::Number { width, is_random } => Some((width, is_random)),
            _ => None,
        });
        let (width, is_random) = numbers
            .next()
            .ok_or_else(|| refuse("has no number; add {seq:N} or {random:N}, for N digits"))?;
        if numbers.next().is_some() {
            return Err(refuse(
                "has several numbers; keep one {seq:N} or {random:N}",
            ));
        }
        if pieces.iter().filter(|it| **it == Piece::Check).count() > 1 {
            return Err(refuse("has several check digits; keep one {check}"));
        }

        if pieces.iter().filter(|it| **it == Piece::Key).count() > 1 {
            return Err(refuse("has several keys; keep one {key}"));
        }
        let varying: Vec<_> = (0..pieces.len())
            .filter(|place| pieces[*place].bytes().is_none())
            .collect();
        if let [first, second] = varying[..]
            && !pieces[first..second].iter().any(|it| it.ends_digits())
        {
            return Err(refuse(
                "does not show where {key} ends and {seq} begins, so two keys could print the \
                 same text; put a character such as - between them, or use {seq:N}",
            ));
        }

        let has_date = pieces.iter().any(|piece| matches!(piece, Piece::Date(_)));
        let (zone_name, time_zone) = match zone.map(find_zone).transpose()? {
            _ if !has_date => (None, TimeZone::UTC),
            Some((name, zone)) => (Some(name), zone),
            None => {
                return Err(refuse(
                    "prints a date, so it needs a zone, such as \"UTC\" or \"Asia/Shanghai\"",
                ));
            }
        };
        Ok(Self {
            text: text.to_owned(),
            pieces,
            width,
            is_random,
            zone_name,
            time_zone,
        })
    }

    /// The template as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The zone's name in its usual spelling, or `None` if the template prints no date.
    pub fn zone(&self) -> Option<&str> {
        self.zone_name.as_deref()
    }

    /// The most digits that the number has: the N of `{seq:N}` or `{random:N}`, or 18 for `{seq}`.
    pub fn digits(&self) -> u32 {
        self.width.unwrap_or(MAX_DIGITS)
    }

    /// The N that the number is padded to, or `None` for `{seq}`.
    pub fn width(&self) -> Option<u32> {
        self.width
    }

    /// Whether the number is a `{random:N}`, and not a `{seq:N}`.
    pub fn is_random(&self) -> bool {
        self.is_random
    }

    /// Whether it prints `{key}`.
    pub fn has_key(&self) -> bool {
        self.pieces.contains(&Piece::Key)
    }

    /// Refuses a key that no count can have, or whose serials would not read back as they were
    /// printed.
    pub(crate) fn check_key(&self, key: &str) -> Result<()> {
        TenantKey::check(key)?;
        if self.has_key() && (key.trim() != key || key.contains(breaks_text)) {
            return Err(Error::invalid(format!(
                "the key {} has a space at an end, or a character that does not show, so its \
                 serials could pass for another key's; remove that",
                quoted(key)
            )));
        }
        Ok(())
    }

    /// Fills the `{date:…}` pieces of `pattern` as a serial of that second shows them, to name
    /// what belongs with it. The pattern has no number, and a date only if the template has one.
    pub fn format_date(&self, pattern: &str, unix_seconds: i64) -> Result<String> {
        let refuse = |why: &str| Error::invalid(format!("{} {why}", quoted(pattern)));
        let time = self.local_time(unix_seconds)?;
        let mut text = String::new();
        for piece in read_pieces(pattern).map_err(|why| refuse(&why))? {
            match piece {
                Piece::Literal(letter) => text.push(letter),
                Piece::Date(unit) if self.zone_name.is_some() => text += &unit.print(time),
                Piece::Date(_) => {
                    return Err(refuse(
                        "has a date, but the serial has none; give both a date, or neither",
                    ));
                }
                Piece::Key => return Err(refuse("has a key; keep to text and {date:…}")),
                Piece::Number { .. } | Piece::Check => {
                    return Err(refuse("has a number; keep to text and {date:…}"));
                }
            }
        }
        Ok(text)
    }
}

/// The bundled database, not the host's, so that hosts agree on when a day starts.
fn find_zone(name: &str) -> Result<(String, TimeZone)> {
    let name = name.trim();
    if let Some(offset) = parse_offset(name) {
        let minutes = offset.seconds().abs() / 60;
        let sign = if offset.seconds() < 0 { '-' } else { '+' };
        let name = match minutes {
            0 => "UTC".to_owned(),
            _ => format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        };
        return Ok((name, TimeZone::fixed(offset)));
    }
    let zone = TimeZoneDatabase::bundled().get(name).ok();
    zone.and_then(|zone| Some((zone.iana_name()?.to_owned(), zone)))
        .ok_or_else(|| unknown_zone(name))
}

fn breaks_text(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

/// An error completes the sentence "the template ...".
fn read_pieces(text: &str) -> Result<Vec<Piece>, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("is longer than {MAX_BYTES} bytes; shorten it"));
    }
    if let Some(control) = text.chars().find(|it| breaks_text(*it)) {
        return Err(format!("has the control character {control:?}; remove it"));
    }
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        match first {
            '{' | '}' if rest.starts_with(first) => {
                pieces.push(Piece::Literal(first));
                rest = &rest[1..];
            }
            '{' => {
                let (inside, after) = rest
                    .split_once('}')
                    .filter(|(inside, _)| !inside.contains('{'))
                    .ok_or("has a { that is not closed; close it, or write {{ for a brace")?;
                read_placeholder(inside, &mut pieces)?;
                rest = after;
            }
            '}' => return Err("has a } that closes nothing; write }} for a brace".to_owned()),
            _ => pieces.push(Piece::Literal(first)),
        }
    }
    let is_space = |piece: &Piece| matches!(piece, Piece::Literal(c) if c.is_whitespace());
    if pieces.first().is_some_and(is_space) || pieces.last().is_some_and(is_space) {
        return Err("starts or ends with a space, which copying would lose; remove it".to_owned());
    }
    Ok(pieces)
}

fn read_placeholder(inside: &str, pieces: &mut Vec<Piece>) -> Result<(), String> {
    match inside.split_once(':').unwrap_or((inside, "")) {
        _ if inside == "check" => pieces.push(Piece::Check),
        _ if inside == "key" => pieces.push(Piece::Key),
        _ if inside == "seq" => pieces.push(Piece::Number {
            width: None,
            is_random: false,
        }),
        (name @ ("seq" | "random"), width) => {
            let digits = width.parse().ok().filter(|n| (1..=MAX_DIGITS).contains(n));
            let digits = digits.ok_or_else(|| {
                format!("needs 1 to {MAX_DIGITS} digits for its number, as in {{{name}:6}}")
            })?;
            let is_random = name == "random";
            pieces.push(Piece::Number {
                width: Some(digits),
                is_random,
            });
        }
        ("date", format) => {
            let before = pieces.len();
            read_date(format, pieces)?;
            if !pieces[before..]
                .iter()
                .any(|it| matches!(it, Piece::Date(_)))
            {
                return Err(
                    "has a {date} with no directive in it; write one such as {date:%Y%m%d}".into(),
                );
            }
        }
        _ => {
            return Err(format!(
                "has the unknown piece {{{inside}}}; use {{date:%Y%m%d}}, {{seq:N}}, {{random:N}}, \
                 {{key}} or {{check}}"
            ));
        }
    }
    Ok(())
}

fn read_date(format: &str, pieces: &mut Vec<Piece>) -> Result<(), String> {
    let mut letters = format.chars();
    while let Some(letter) = letters.next() {
        if letter != '%' {
            pieces.push(Piece::Literal(letter));
            continue;
        }
        match letters
            .next()
            .ok_or("has a lone %; write %% for the sign")?
        {
            '%' => pieces.push(Piece::Literal('%')),
            'F' => read_date("%Y-%m-%d", pieces)?,
            'T' => read_date("%H:%M:%S", pieces)?,
            'R' => read_date("%H:%M", pieces)?,
            directive => {
                let unit = Unit::of_directive(directive).ok_or_else(|| {
                    format!(
                        "has %{directive}, but a date may hold only numbers of a fixed width, so \
                         that no two serials read the same; use %Y %y %m %d %j %q %G %g %V %u %H \
                         %M %S %F %T or %R"
                    )
                })?;
                pieces.push(Piece::Date(unit));
            }
        }
    }
    Ok(())
}
