//! Values that can wait in a temporary file.

use std::io::{self, Read, Write};

/// What an allocator adds to each allocation, at most.
const ALLOCATION_BYTES: usize = 32;

pub(crate) trait Record: Clone + Send + Sync {
    fn write(&self, to: &mut impl Write) -> io::Result<()>;

    fn read(from: &mut impl Read) -> io::Result<Self>;

    /// The length of the text that it owns.
    fn text_bytes(&self) -> usize {
        0
    }

    /// Its share of the memory budget. It counts twice, for the sorted copy.
    #[inline]
    fn weight(&self) -> usize {
        let allocated = match self.text_bytes() {
            0 => 0,
            bytes => bytes + ALLOCATION_BYTES,
        };
        2 * (size_of::<Self>() + allocated)
    }
}

#[inline]
pub(crate) fn read_array<const N: usize>(from: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}

impl Record for u64 {
    #[inline]
    fn write(&self, to: &mut impl Write) -> io::Result<()> {
        to.write_all(&self.to_ne_bytes())
    }

    #[inline]
    fn read(from: &mut impl Read) -> io::Result<Self> {
        read_array(from).map(Self::from_ne_bytes)
    }
}

impl Record for Box<str> {
    fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let length = u32::try_from(self.len()).map_err(io::Error::other)?;
        to.write_all(&length.to_ne_bytes())?;
        to.write_all(self.as_bytes())
    }

    fn read(from: &mut impl Read) -> io::Result<Self> {
        let mut bytes = vec![0; u32::from_ne_bytes(read_array(from)?) as usize];
        from.read_exact(&mut bytes)?;
        Ok(String::from_utf8(bytes).map_err(io::Error::other)?.into())
    }

    fn text_bytes(&self) -> usize {
        self.len()
    }
}
