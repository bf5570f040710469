//! IDs of one kind in the order of the input, with their lines in next to no room.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use crate::record::Record;
use crate::tape::Tape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) file: usize,
    pub(crate) line: u64,
}

/// Where an ID came from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Origin {
    pub(crate) place: Place,
    /// An audit keeps all rows, or none.
    pub(crate) row: Option<Box<str>>,
}

/// The places of `count` IDs that lie `step` lines apart. A regular file needs only one.
#[derive(Clone, Copy)]
struct Stride {
    first: Place,
    step: u64,
    count: u64,
}

impl Stride {
    #[inline]
    fn place(&self, nth: u64) -> Place {
        let line = self.first.line + nth * self.step;
        Place { line, ..self.first }
    }

    /// Takes in `place` if it comes next, and says whether it did.
    #[inline]
    fn extend(&mut self, place: Place) -> bool {
        if self.count == 1 {
            self.step = place.line.saturating_sub(self.first.line);
        }
        let is_next = self.place(self.count) == place;
        self.count += u64::from(is_next);
        is_next
    }
}

impl Record for Stride {
    fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let Place { file, line } = self.first;
        let numbers = [file as u64, line, self.step, self.count];
        numbers.iter().try_for_each(|number| number.write(to))
    }

    fn read(from: &mut impl Read) -> io::Result<Self> {
        let mut next = || u64::read(from);
        let (file, line, step, count) = (next()? as usize, next()?, next()?, next()?);
        let first = Place { file, line };
        Ok(Self { first, step, count })
    }
}

pub(crate) struct Column<T> {
    pub(crate) ids: Tape<T>,
    rows: Tape<Box<str>>,
    strides: Tape<Stride>,
    last_stride: Option<Stride>,
}

impl<T: Record> Column<T> {
    pub(crate) fn new() -> Self {
        Self {
            ids: Tape::new(),
            rows: Tape::new(),
            strides: Tape::new(),
            last_stride: None,
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, id: T, Origin { place, row }: Origin) {
        self.ids.push(id);
        if let Some(row) = row {
            self.rows.push(row);
        }
        if !self.last_stride.as_mut().is_some_and(|it| it.extend(place)) {
            self.start_stride(place);
        }
    }

    fn start_stride(&mut self, first: Place) {
        let (step, count) = (1, 1);
        if let Some(ended) = self.last_stride.replace(Stride { first, step, count }) {
            self.strides.push(ended);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.ids.len()
    }

    /// The weight of what is in memory.
    #[inline]
    pub(crate) fn weight(&self) -> usize {
        self.ids.weight() + self.rows.weight() + self.strides.weight()
    }

    pub(crate) fn spill(&mut self) -> io::Result<()> {
        self.ids.spill()?;
        self.rows.spill()?;
        self.strides.spill()
    }

    fn strides(&self) -> impl Iterator<Item = io::Result<Stride>> {
        self.strides.iter().chain(self.last_stride.map(Ok))
    }

    pub(crate) fn first_place(&self) -> io::Result<Option<Place>> {
        Ok(self.strides().next().transpose()?.map(|it| it.first))
    }

    /// Gives each ID with its origin.
    pub(crate) fn replay(
        self,
        mut visit: impl FnMut(T, Origin) -> io::Result<()>,
    ) -> io::Result<()> {
        let (mut ids, mut rows) = (self.ids.iter(), self.rows.iter());
        for stride in self.strides() {
            let stride = stride?;
            for (nth, id) in (0..stride.count).zip(&mut ids) {
                let (place, row) = (stride.place(nth), rows.next().transpose()?);
                visit(id?, Origin { place, row })?;
            }
        }
        Ok(())
    }

    /// The origins of the IDs with these indexes.
    pub(crate) fn origins(&self, mut indexes: Vec<usize>) -> io::Result<BTreeMap<usize, Origin>> {
        indexes.sort_unstable();
        let (mut origins, mut start) = (BTreeMap::new(), 0);
        let mut wanted = indexes.into_iter().peekable();
        for stride in self.strides() {
            let stride = stride?;
            while let Some(index) = wanted.next_if(|&it| (it as u64) < start + stride.count) {
                let place = stride.place(index as u64 - start);
                origins.insert(index, Origin { place, row: None });
            }
            start += stride.count;
        }
        let mut wanted = origins.iter_mut().peekable();
        self.rows.for_each(|index, row| {
            if let Some((_, origin)) = wanted.next_if(|(at, _)| **at == index) {
                origin.row = Some(row.clone());
            }
        })?;
        Ok(origins)
    }
}

#[cfg(test)]
mod tests {
    use super::{Column, Origin, Place};

    #[test]
    fn gives_back_every_line_and_row_however_they_are_spaced() {
        let lines = [1, 2, 3, 5, 9, 13, 13, 13, 14, 20];
        let origin = |file, line| Origin {
            place: Place { file, line },
            row: Some(format!("{file}:{line}").into()),
        };
        let origins = [0, 1].map(|file| lines.map(|line| origin(file, line)));
        let (origins, mut column) = (origins.concat(), Column::new());
        for (id, origin) in (0_u64..).zip(&origins) {
            column.push(id, origin.clone());
            if id % 7 == 0 {
                column.spill().unwrap();
            }
        }
        let found = column.origins((0..origins.len()).collect()).unwrap();
        assert_eq!(Vec::from_iter(found.into_values()), origins);
        let mut replayed = Vec::new();
        let keep = |_, origin| {
            replayed.push(origin);
            Ok(())
        };
        column.replay(keep).unwrap();
        assert_eq!(replayed, origins);
    }
}
