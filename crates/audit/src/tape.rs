//! Records in the order of their arrival: the early ones on disk, once memory has run short.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use crate::record::Record;
use crate::spool::{Mark, Spool};

/// A block of this weight stays in a cache while it is worked on.
pub(crate) const BLOCK_WEIGHT: usize = 256 << 10;

pub(crate) struct Tape<T> {
    spilled: Option<Spool<T>>,
    held: Vec<T>,
    len: usize,
    weight: usize,
}

impl<T: Record> Tape<T> {
    pub(crate) fn new() -> Self {
        Self {
            spilled: None,
            held: Vec::new(),
            len: 0,
            weight: 0,
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, record: T) {
        self.len += 1;
        self.weight += record.weight();
        self.held.push(record);
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The weight of the records in memory.
    #[inline]
    pub(crate) fn weight(&self) -> usize {
        self.weight
    }

    /// Moves the records in memory to disk.
    pub(crate) fn spill(&mut self) -> io::Result<()> {
        if !self.held.is_empty() {
            let spool = match &mut self.spilled {
                Some(spool) => spool,
                none => none.insert(Spool::new()?),
            };
            spool.append(&self.held)?;
            self.held.clear();
            self.held.shrink_to(BLOCK_WEIGHT / size_of::<T>());
            self.weight = 0;
        }
        Ok(())
    }

    /// Gives back the room that was kept for more records.
    pub(crate) fn shrink(&mut self) {
        self.held.shrink_to_fit();
    }

    /// All the records, if none is on disk.
    pub(crate) fn in_memory(&self) -> Option<&[T]> {
        self.spilled.is_none().then_some(&self.held)
    }

    /// All the records. Those on disk come in blocks of this weight.
    pub(crate) fn blocks(&self, weight: usize) -> impl Iterator<Item = io::Result<Cow<'_, [T]>>> {
        let mut stretch = (self.spilled.as_ref()).map(|it| it.stretch(Mark::default(), it.end()));
        let from_disk = std::iter::from_fn(move || match stretch.as_mut()?.next_block(weight) {
            Ok(block) if block.is_empty() => None,
            block => Some(block.map(Cow::Owned)),
        });
        let held = self.held.chunks(BLOCK_WEIGHT / size_of::<T>());
        from_disk.chain(held.map(|block| Ok(Cow::Borrowed(block))))
    }

    /// Shows `visit` each record with its index.
    #[inline]
    pub(crate) fn for_each(&self, mut visit: impl FnMut(usize, &T)) -> io::Result<()> {
        let mut start = 0;
        for block in self.blocks(BLOCK_WEIGHT) {
            let block = block?;
            (block.iter().enumerate()).for_each(|(at, record)| visit(start + at, record));
            start += block.len();
        }
        Ok(())
    }

    /// A copy of each record.
    pub(crate) fn iter(&self) -> impl Iterator<Item = io::Result<T>> {
        self.blocks(BLOCK_WEIGHT).flat_map(|block| {
            let (records, error) = match block {
                Ok(block) => (block.into_owned(), None),
                Err(error) => (Vec::new(), Some(Err(error))),
            };
            records.into_iter().map(Ok).chain(error)
        })
    }
}

/// Integers have one size, so they can be found by their index.
impl Tape<u64> {
    pub(crate) fn slice(&self, range: Range<usize>) -> io::Result<Vec<u64>> {
        let on_disk = self.len - self.held.len();
        let mark = |index: usize| Mark {
            index: index.min(on_disk),
            offset: index.min(on_disk) as u64 * size_of::<u64>() as u64,
        };
        let mut ids = match &self.spilled {
            Some(spool) => {
                (spool.stretch(mark(range.start), mark(range.end))).next_block(usize::MAX)?
            }
            None => Vec::new(),
        };
        let held = range.start.saturating_sub(on_disk)..range.end.saturating_sub(on_disk);
        ids.extend(&self.held[held]);
        Ok(ids)
    }

    /// At most `limit` of those in `range`, evenly spaced.
    pub(crate) fn sample(&self, range: Range<usize>, limit: usize) -> io::Result<Vec<u64>> {
        match range.len().div_ceil(limit) {
            0 | 1 => self.slice(range),
            step => (range.step_by(step))
                .map(|index| Ok(self.slice(index..index + 1)?[0]))
                .collect(),
        }
    }
}
