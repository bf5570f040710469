//! The IDs that are in a text format, such as UUIDs.

use std::io::{self, Read, Write};
use std::sync::Arc;

use nivid::format::{TextFormat, TextId};
use nivid::layout::is_plausible_time;
use nivid::query::TextFormats;

use crate::column::{Column, Origin, Place};
use crate::record::{Record, read_array, write_text};
use crate::sorted::Key;

/// All the bytes of a [`TextId`].
const BYTES: usize = 20;

/// An ID, and the place of its format among the [`TextFormats`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FormattedId {
    format: u16,
    id: TextId,
}

impl Record for FormattedId {
    fn write(&self, to: &mut impl Write) -> io::Result<()> {
        to.write_all(&self.format.to_ne_bytes())?;
        to.write_all(&self.id.bytes::<BYTES>())?;
        write_text(self.id.prefix(), to)
    }

    fn read(from: &mut impl Read) -> io::Result<Self> {
        let format = u16::from_ne_bytes(read_array(from)?);
        let id = TextId::new::<BYTES>(read_array(from)?).with_prefix(&Box::<str>::read(from)?);
        Ok(Self { format, id })
    }

    fn text_bytes(&self) -> usize {
        self.id.prefix().len()
    }
}

impl Key for FormattedId {
    fn fingerprint(&self) -> u64 {
        u128::from_be_bytes(self.id.bytes()) as u64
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
        self.push(FormattedId { format: 0, id }, origin);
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
        Some(FormattedId { format, id })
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
        self.format(id).unix_ms(&id.id)
    }

    pub(crate) fn show(&self, id: &FormattedId) -> String {
        self.format(id).read(&id.id).id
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
