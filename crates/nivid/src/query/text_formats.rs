//! The formats of IDs that are text, by name and by shape.

use std::sync::Arc;

use nivid_core::format::{Doubt, Reading, TextFormat, TextId};
use nivid_core::layout::{is_plausible_time, unwrapped};
use nivid_core::raw::quoted;
use nivid_core::time::now_unix_ms;
use nivid_core::{Error, Result};

use crate::kinds::{DECODED_ONLY, KINDS};

/// The longest 64-bit ID: a sign and 19 digits, or 20 digits.
const LONGEST_INTEGER: usize = 20;

/// Every format of IDs that are text of a fixed form.
#[derive(Clone, Debug)]
pub struct TextFormats {
    /// Those of the kinds, and then those that are only decoded.
    formats: Vec<Arc<dyn TextFormat>>,
    kinds: usize,
}

impl Default for TextFormats {
    fn default() -> Self {
        let mut formats = Vec::from_iter(KINDS.iter().filter_map(|kind| kind.text_format()));
        let kinds = formats.len();
        formats.extend(DECODED_ONLY.iter().map(|format| format()));
        Self { formats, kinds }
    }
}

impl TextFormats {
    /// All of them. Of several that fit one text, the first is preferred.
    pub fn all(&self) -> &[Arc<dyn TextFormat>] {
        &self.formats
    }

    /// Those that Nivid can issue. Each has the name of its kind.
    pub fn issued(&self) -> &[Arc<dyn TextFormat>] {
        &self.formats[..self.kinds]
    }

    /// The format called `name`, in either case.
    pub fn named(&self, name: &str) -> Option<&Arc<dyn TextFormat>> {
        let is_named = |known: &str| known.eq_ignore_ascii_case(name.trim());
        let formats = || self.formats.iter();
        // A family's name stands for its member with a time, which can do the most.
        (formats().find(|it| is_named(it.name())))
            .or_else(|| formats().find(|it| is_named(it.family()) && it.tick().is_some()))
    }

    /// The place in [`all`](Self::all) of each format whose shape `text` has, and the ID in it.
    pub fn fitting(&self, text: &str) -> impl Iterator<Item = (usize, Result<TextId>)> {
        let (bare, formats) = (unwrapped(text), self.formats.iter().enumerate());
        let shaped = formats.filter(move |(_, format)| format.has_shape(bare));
        shaped.map(move |(place, format)| (place, format.parse(text)))
    }

    /// Reads `text` in the format that its shape shows. `None` leaves it to be read as an integer.
    pub(super) fn recognize(&self, text: &str) -> Option<Result<Reading>> {
        let (mut readings, mut refusal) = (Vec::new(), None);
        for (place, id) in self.fitting(text) {
            match id {
                Ok(id) => readings.push(guessed(&*self.formats[place], &id)),
                // A later format has the narrower shape, so its reason is the likelier one.
                Err(error) => refusal = Some(error),
            }
        }
        let mut readings = readings.into_iter();
        let Some(mut first) = readings.next() else {
            return refusal.or_else(|| self.unknown_shape(text)).map(Err);
        };
        first.also.extend(readings);
        (first.flags).extend((!first.also.is_empty()).then_some(Doubt::AMBIGUOUS));
        Some(Ok(first))
    }

    /// Adds to the `error` of reading `text` as an integer the format in which it is valid, if any.
    pub(super) fn suggest(&self, text: &str, error: Error) -> Error {
        let Some(format) = self.formats.iter().find(|it| it.parse(text).is_ok()) else {
            return error;
        };
        let (problem, name) = (error.message(), format.family());
        Error::invalid(format!("{problem}. It is a valid {name}"))
            .with_remedy("to read it as one, name that format with {layout}")
    }

    fn unknown_shape(&self, text: &str) -> Option<Error> {
        let bare = unwrapped(text);
        // What is still a link gets a better message as an integer.
        let is_word = bare.contains(char::is_alphabetic) && !bare.contains('/');
        (bare.len() > LONGEST_INTEGER && is_word).then(|| {
            let mut lengths = Vec::from_iter(self.formats.iter().map(|it| it.length()));
            lengths.dedup();
            let (shown, count) = (quoted(bare), bare.chars().count());
            let lengths = lengths.join("; ");
            Error::invalid(format!("the ID {shown} has {count} characters; {lengths}"))
        })
    }
}

fn guessed(format: &dyn TextFormat, id: &TextId) -> Reading {
    let mut reading = format.read(id).doubting_the_future();
    let is_unlikely = |unix_ms| !is_plausible_time(unix_ms, now_unix_ms());
    if format.has_common_shape() && reading.unix_ms.is_some_and(is_unlikely) {
        reading.flags.push(Doubt::IMPLAUSIBLE);
    }
    reading
}
