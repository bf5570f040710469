//! Records in a temporary file that has no name, so that no exit leaves it behind.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;

use nivid::Error;

use crate::record::Record;

const BUFFER_BYTES: usize = 64 << 10;

pub(crate) struct Spool<T> {
    file: File,
    end: Mark,
    records: PhantomData<T>,
}

/// A place between two records.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    pub(crate) index: usize,
    pub(crate) offset: u64,
}

impl<T: Record> Spool<T> {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self {
            file: tempfile::tempfile()?,
            end: Mark::default(),
            records: PhantomData,
        })
    }

    pub(crate) fn end(&self) -> Mark {
        self.end
    }

    pub(crate) fn append(&mut self, records: &[T]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.end.offset))?;
        let mut writer = BufWriter::with_capacity(BUFFER_BYTES, &self.file);
        records.iter().try_for_each(|it| it.write(&mut writer))?;
        writer.flush()?;
        self.end = Mark {
            index: self.end.index + records.len(),
            offset: writer.stream_position()?,
        };
        Ok(())
    }

    /// Any number of stretches can be read in turns, on one thread.
    pub(crate) fn stretch(&self, from: Mark, to: Mark) -> Stretch<'_, T> {
        let (file, offset) = (&self.file, from.offset);
        let capacity = (to.offset - offset).min(BUFFER_BYTES as u64) as usize;
        Stretch {
            bytes: BufReader::with_capacity(capacity, Cursor { file, offset }),
            left: to.index - from.index,
            records: PhantomData,
        }
    }
}

pub(crate) struct Stretch<'a, T> {
    bytes: BufReader<Cursor<'a>>,
    left: usize,
    records: PhantomData<T>,
}

impl<T: Record> Stretch<'_, T> {
    /// The next records, until they have this weight. It is empty only at the end.
    pub(crate) fn next_block(&mut self, weight: usize) -> io::Result<Vec<T>> {
        let most = self.left.min(weight / (2 * size_of::<T>()) + 1);
        let (mut block, mut used) = (Vec::with_capacity(most), 0);
        while block.len() < most && used <= weight {
            let record = T::read(&mut self.bytes)?;
            used += record.weight();
            block.push(record);
        }
        self.left -= block.len();
        Ok(block)
    }
}

struct Cursor<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.offset))?;
        let length = self.file.read(buffer)?;
        self.offset += length as u64;
        Ok(length)
    }
}

/// It counts as bad input, since any other failure has the exit code of duplicates.
#[cold]
pub(crate) fn failed(error: io::Error) -> Error {
    let directory = tempfile::env::temp_dir();
    Error::invalid(format!(
        "the IDs outgrew the memory budget, and a temporary file in {} failed: {error}",
        directory.display()
    ))
    .with_remedy("set TMPDIR to a writable directory with room, or give more {memory}")
}
