//! Reading a serial back.

use super::damm;
use super::date::Shown;
use super::template::{MAX_DIGITS, Piece, Template};
use crate::kinds::keyed::TenantKey;
use crate::layout::layers;
use crate::quote::quoted;
use crate::{Error, Result};

/// Of a longer text, only so many characters are compared with a template.
const MAX_COMPARED: usize = 400;

/// What a serial says, from [`Template::decode`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodedSerial {
    text: String,
    period: String,
    number: u64,
    key: Option<String>,
    date: Option<String>,
    unix_ms: Option<i64>,
}

impl DecodedSerial {
    /// The serial, without the spaces or quotes that were around it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The period whose count the number came from, such as `2026-12-25`; `all` without a date.
    pub fn period(&self) -> &str {
        &self.period
    }

    /// The number as printed.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The key, if the template prints `{key}`.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The date in the template's zone, as far as the template prints it: `2026-12`, `2026-W52`,
    /// `2026-12-25T10:00`. If that names no one span, as without a year, its numbers as printed.
    pub fn date(&self) -> Option<&str> {
        self.date.as_deref()
    }

    /// When that date starts, if it names one span. A year of two digits is 2000 to 2099.
    pub fn unix_ms(&self) -> Option<i64> {
        self.unix_ms
    }
}

fn fixed_bytes(pieces: &[Piece]) -> usize {
    pieces.iter().filter_map(|piece| piece.bytes()).sum()
}

impl Template {
    /// Reads a serial, and verifies its literal text, its date and its check digit. Spaces, quotes,
    /// brackets and a link around it are ignored, unless they are the template's own. It needs no
    /// store, and cannot tell if the serial was issued.
    pub fn decode(&self, text: &str) -> Result<DecodedSerial> {
        if let Some(serial) = layers(text).find_map(|layer| self.decode_exact(layer).ok()) {
            return Ok(serial);
        }
        // The layer that starts as the template does has the error that helps.
        let starts_alike = |layer: &&str| matches!(self.pieces[0], Piece::Literal(letter) if layer.starts_with(letter));
        let layer = layers(text).filter(starts_alike).last();
        self.decode_exact(layer.or(layers(text).last()).unwrap_or(text))
    }

    /// How many slips of the hand lie between `text` and this template's shape, if so few that it
    /// was probably meant as one of its serials. Letter case and the digits' values do not count.
    pub fn slips(&self, text: &str) -> Option<usize> {
        let mask = |letter: char| match letter {
            '0'..='9' => '0',
            _ => letter.to_ascii_lowercase(),
        };
        let slips_in = |layer: &str| {
            let mut shape = String::new();
            for &piece in &self.pieces {
                let width = self.width_in(layer, piece);
                match piece {
                    // Any text may stand here, so it is taken as it was typed.
                    Piece::Key => {
                        let typed = layer.get(shape.len()..shape.len() + width);
                        shape.extend(typed.unwrap_or("?").chars().map(mask));
                    }
                    Piece::Literal(letter) => shape.push(mask(letter)),
                    _ => shape.push_str(&"0".repeat(width)),
                }
            }
            let typed: String = layer.chars().take(MAX_COMPARED).map(mask).collect();
            let slips = strsim::osa_distance(&shape, &typed);
            // A text with none of the template's letters looks like too much else.
            let letters = shape.chars().filter(|&it| it != '0').count();
            let forgiven = letters.saturating_sub(1).min(shape.chars().count() / 4);
            let prefix = shape.split('0').next().unwrap_or_default();
            (slips <= forgiven.max(1) || prefix.len() > 2 && typed.starts_with(prefix))
                .then_some(slips)
        };
        layers(text).filter_map(slips_in).min()
    }

    /// How many bytes of `text` belong to `piece`. One that varies has what the others leave.
    fn width_in(&self, text: &str, piece: Piece) -> usize {
        let left = || text.len().saturating_sub(fixed_bytes(&self.pieces));
        let digits = || self.digits_beside_key(text.as_bytes());
        match piece.bytes() {
            Some(width) => width,
            None if piece == Piece::Key => {
                (left().saturating_sub(digits().unwrap_or(0))).clamp(1, TenantKey::MAX_BYTES)
            }
            None => digits().unwrap_or_else(left).clamp(1, MAX_DIGITS as usize),
        }
    }

    /// The width of an unpadded count beside a key. It is read from the end of the text that is
    /// away from the key, so nothing in the key can change it.
    fn digits_beside_key(&self, text: &[u8]) -> Option<usize> {
        let is_count = |piece: &Piece| matches!(piece, Piece::Number { width: None, .. });
        let count = self.pieces.iter().position(is_count)?;
        let key = self.pieces.iter().position(|it| *it == Piece::Key)?;
        let (before, after) = (&self.pieces[..count], &self.pieces[count + 1..]);
        let is_digit = |byte: &&u8| byte.is_ascii_digit();
        let (run, beside) = if count < key {
            let run = text.iter().skip(fixed_bytes(before)).take_while(is_digit);
            (run.count(), after.split(|it| it.ends_digits()).next()?)
        } else {
            let run = text.iter().rev().skip(fixed_bytes(after));
            let beside = before.rsplit(|it| it.ends_digits()).next()?;
            (run.take_while(is_digit).count(), beside)
        };
        Some(run.saturating_sub(fixed_bytes(beside)))
    }

    fn decode_exact(&self, text: &str) -> Result<DecodedSerial> {
        let refuse = |why: &str| Error::invalid(format!("{} {why}", quoted(text)));
        let misfit = |rest: &str, wanted: &str| {
            let place = text[..text.len() - rest.len()].chars().count() + 1;
            refuse(&format!(
                "does not fit the template {}: expected {wanted} at character {place}",
                quoted(self.text())
            ))
        };

        let mut shown = Shown::default();
        let mut date_parts = Vec::new();
        let mut is_consistent = true;
        let (mut number, mut check, mut key, mut state) = (0, None, None, 0);
        let mut rest = text;
        for &piece in &self.pieces {
            let width = self.width_in(text, piece);
            let most = width.min(MAX_DIGITS as usize);
            let digits = rest.bytes().take(most).take_while(u8::is_ascii_digit);
            let (count, value) = digits.fold((0, 0), |(count, value), digit| {
                (count + 1, value * 10 + u64::from(digit - b'0'))
            });
            match piece {
                Piece::Literal(letter) if rest.starts_with(letter) => {}
                Piece::Literal(letter) => return Err(misfit(rest, &format!("{letter:?}"))),
                Piece::Key => {
                    key = rest.get(..width).filter(|key| self.check_key(key).is_ok());
                    key.ok_or_else(|| misfit(rest, "a key"))?;
                }
                _ if count < width => return Err(misfit(&rest[count..], "a digit")),
                Piece::Date(unit) => {
                    is_consistent &= shown.set(unit, value as i16);
                    date_parts.push(&rest[..width]);
                }
                Piece::Number { width: None, .. } if width > 1 && rest.starts_with('0') => {
                    return Err(misfit(rest, "a count without a leading zero"));
                }
                Piece::Number { .. } => number = value,
                Piece::Check => check = Some(value),
            }
            if piece != Piece::Check {
                state = damm::advance(state, &rest.as_bytes()[..width]);
            }
            rest = &rest[width..];
        }
        if !rest.is_empty() {
            return Err(misfit(rest, "the end"));
        }
        if check.is_some_and(|digit| digit != u64::from(state)) {
            return Err(refuse(
                "fails its check digit; look for a mistyped digit, or two that are swapped",
            ));
        }
        let first = shown.first_moment().filter(|_| is_consistent);
        let first = first.ok_or_else(|| refuse("has a date that is not on the calendar"))?;
        let (date, unix_ms) = shown.span(first, &self.time_zone).unzip();
        Ok(DecodedSerial {
            text: text.to_owned(),
            period: shown.period(),
            number,
            key: key.map(str::to_owned),
            date: date.or_else(|| (!date_parts.is_empty()).then(|| date_parts.join("-"))),
            unix_ms,
        })
    }
}
