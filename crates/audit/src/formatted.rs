//! The IDs that are in a text format, such as UUIDs.

use std::io::{self, Read, Write};
use std::sync::Arc;

use nivid::format::{TextFormat, TextId};
use nivid::layout::is_plausible_time;
use nivid::query::TextFormats;

use crate::column::{Column, Origin, Place};
use crate::record::{Record, read_array};
use crate::sorted::Key;

/// A [`TextId`] as numbers, which compare many times faster, and in the same order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FormattedId {
    /// The place of its format among the [`TextFormats`].
    format: u16,
    prefix: Option<Box<str>>,
    high: u64,
    middle: u64,
    low: u32,
}

impl FormattedId {
    fn new(format: u16, prefix: &str, bytes: [u8; 20]) -> Self {
        let [first @ .., a, b, c, d] = bytes;
        let first = u128::from_be_bytes(first);
        Self {
            format,
            prefix: (!prefix.is_empty()).then(|| prefix.into()),
            high: (first >> u64::BITS) as u64,
            middle: first as u64,
            low: u32::from_be_bytes([a, b, c, d]),
        }
    }

    fn prefix(&self) -> &str {
        self.prefix.as_deref().unwrap_or_default()
    }

    fn bytes(&self) -> [u8; 20] {
        let mut bytes = [0; 20];
        bytes[..8].copy_from_slice(&self.high.to_be_bytes());
        bytes[8..16].copy_from_slice(&self.middle.to_be_bytes());
        bytes[16..].copy_from_slice(&self.low.to_be_bytes());
        bytes
    }

    fn text_id(&self) -> TextId {
        TextId::new(self.bytes()).with_prefix(self.prefix())
    }
}

impl Record for FormattedId {
    fn write(&self, to: &mut impl Write) -> io::Result<()> {
        to.write_all(&self.format.to_ne_bytes())?;
        to.write_all(&self.bytes())?;
        to.write_all(&[self.prefix.is_some().into()])?;
        self.prefix.iter().try_for_each(|prefix| prefix.write(to))
    }

    fn read(from: &mut impl Read) -> io::Result<Self> {
        let [a, b, bytes @ .., has_prefix] = read_array::<23>(from)?;
        Ok(Self {
            prefix: (has_prefix != 0).then(|| Record::read(from)).transpose()?,
            ..Self::new(u16::from_ne_bytes([a, b]), "", bytes)
        })
    }

    fn text_bytes(&self) -> usize {
        self.prefix().len()
    }
}

impl Key for FormattedId {
    fn fingerprint(&self) -> u64 {
        self.high ^ self.middle
    }
}

/// Whether another format reads all the IDs of one format alike.
#[derive(Clone, Copy)]
enum Twin {
    NoIdYet,
    Format(usize),
    None,
}

pub(crate) struct Formatted {
    pub(crate) column: Column<FormattedId>,
    /// Each family, with its count and its first place.
    kinds: Vec<(&'static str, usize, Place)>,
    formats: TextFormats,
    /// The format that every ID is said to have, in place of `formats`.
    named: Option<Arc<dyn TextFormat>>,
    /// One for each of `formats`.
    twins: Vec<Twin>,
    /// Read once, so that equal rows are judged alike.
    now_unix_ms: i64,
}

impl Formatted {
    pub(crate) fn new(named: Option<Arc<dyn TextFormat>>, now_unix_ms: i64) -> Self {
        let formats = TextFormats::default();
        Self {
            column: Column::new(),
            twins: vec![Twin::NoIdYet; formats.all().len()],
            formats,
            named,
            now_unix_ms,
            kinds: Vec::new(),
        }
    }

    /// Adds an ID of the format that was named.
    pub(crate) fn push_named(&mut self, id: TextId, origin: Origin) {
        self.push(FormattedId::new(0, id.prefix(), id.bytes()), origin);
    }

    pub(crate) fn push(&mut self, id: FormattedId, origin: Origin) {
        let family = self.format(&id).family();
        match self.kinds.iter_mut().find(|kind| kind.0 == family) {
            Some((_, count, first)) => (*count, *first) = (*count + 1, origin.place.min(*first)),
            None => self.kinds.push((family, 1, origin.place)),
        }
        self.column.push(id, origin);
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = (&'static str, usize, Place)> {
        self.kinds.iter().copied()
    }

    /// Takes all IDs out, to be added again.
    pub(crate) fn restart(&mut self) -> Column<FormattedId> {
        self.kinds.clear();
        std::mem::replace(&mut self.column, Column::new())
    }

    /// `text` as an ID, if its shape shows a format.
    pub(crate) fn recognize(&mut self, text: &str) -> Option<FormattedId> {
        let mut fitting = self.formats.fitting(text).filter_map(|(index, id)| {
            let (format, id) = (&self.formats.all()[index], id.ok()?);
            let is_likely = |unix_ms| is_plausible_time(unix_ms, self.now_unix_ms);
            (!format.has_common_shape() || format.unix_ms(&id).is_some_and(is_likely))
                .then_some((index, id))
        });
        let (index, id) = fitting.next()?;
        let mut twin = || fitting.find(|other| other.1 == id).map(|other| other.0);
        self.twins[index] = match self.twins[index] {
            Twin::NoIdYet => twin().map_or(Twin::None, Twin::Format),
            Twin::Format(known) if twin() == Some(known) => Twin::Format(known),
            _ => Twin::None,
        };
        let format = index as u16;
        Some(FormattedId::new(format, id.prefix(), id.bytes()))
    }

    /// `id` in the narrower format that fits all IDs of its own, if there is one.
    pub(crate) fn as_twin(&self, mut id: FormattedId) -> FormattedId {
        if let Twin::Format(twin) = self.twins[usize::from(id.format)] {
            id.format = twin as u16;
        }
        id
    }

    /// A note for each format whose IDs [`as_twin`](Self::as_twin) changes.
    pub(crate) fn twin_notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (index, &twin) in self.twins.iter().enumerate() {
            let Twin::Format(twin) = twin else { continue };
            let [wide, narrow] = [index, twin].map(|index| self.formats.all()[index].family());
            notes.push(format!(
                "every {wide} here is also a {narrow}, and is taken for one; if that is wrong, \
                 give --layout {wide}"
            ));
        }
        notes
    }

    fn format(&self, id: &FormattedId) -> &dyn TextFormat {
        let by_shape = &self.formats.all()[usize::from(id.format)];
        &**self.named.as_ref().unwrap_or(by_shape)
    }

    pub(crate) fn unix_ms(&self, id: &FormattedId) -> Option<i64> {
        self.format(id).unix_ms(&id.text_id())
    }

    pub(crate) fn show(&self, id: &FormattedId) -> String {
        self.format(id).read(&id.text_id()).id
    }

    /// How Nivid can go on from the IDs of `family`, if that is the name of a text format.
    pub(crate) fn take_over(&self, family: &str) -> Option<String> {
        self.formats.named(family)?;
        let kinds = self.formats.issued().iter();
        let kinds = Vec::from_iter(kinds.filter(|it| it.family() == family).map(|it| it.name()));
        Some(match kinds.is_empty() {
            true => format!("Nivid reads the format {family}, but does not issue it"),
            false => format!(
                "these IDs have random parts, so Nivid can take over with no `raise`: use the \
                 kind {}",
                kinds.join(" or ")
            ),
        })
    }
}
