//! A file's bytes: counted, unpacked and turned into UTF-8.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::foreign::MARKS;
use super::lines::{Bytes, READ_BYTES};
use super::row::Options;
use super::workbook;

const GZIP: &[u8] = b"\x1f\x8b";
const ZIP: &[u8] = b"PK\x03\x04";

pub(super) struct Source {
    pub(super) text: Bytes,
    pub(super) progress: Progress,
    /// How many bytes could be read without a wait.
    pub(super) arrived: usize,
    pub(super) sheet: Option<String>,
    /// The encoding that a byte-order mark names.
    pub(super) marked: Option<&'static Encoding>,
}

/// How far a reader is through its file, in bytes as they are stored.
#[derive(Clone, Default)]
pub(super) struct Progress {
    read: Arc<AtomicU64>,
    pub(super) total: Option<u64>,
}

impl Progress {
    pub(super) fn read(&self) -> u64 {
        self.read.load(Ordering::Relaxed)
    }
}

struct Counted(Bytes, Progress);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.read.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

pub(super) fn charset(options: &Options) -> io::Result<&'static Encoding> {
    let label = options.charset.as_deref().unwrap_or("utf-8");
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        io::Error::other(format!(
            "there is no encoding {label:?}; give --charset one such as gbk, big5, shift_jis, \
             windows-1252 or utf-16le"
        ))
    })
}

/// Opens the file, or stdin for none.
pub(super) fn open(path: Option<&Path>, options: &Options) -> io::Result<Source> {
    let (mut charset, mut progress) = (charset(options)?, Progress::default());
    let bytes: Bytes = match path {
        None => Box::new(io::stdin()),
        Some(path) => {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            progress.total = metadata.is_file().then_some(metadata.len());
            Box::new(file)
        }
    };
    let (mut start, mut bytes) = peek(Box::new(Counted(bytes, progress.clone())))?;
    if start.starts_with(GZIP) {
        (start, bytes) = peek(Box::new(MultiGzDecoder::new(bytes)))?;
    }
    let mut sheet = None;
    let fits = |mark: &[u8]| {
        let mut pairs = mark.iter().zip(&start);
        start.len() >= mark.len() && pairs.all(|(wanted, byte)| wanted == byte || *wanted == b'?')
    };
    if let Some((_, problem)) = MARKS.iter().find(|(mark, _)| fits(mark)) {
        return Err(io::Error::other(*problem));
    } else if fits(ZIP) {
        let (name, text) = workbook::sheet(bytes, options)?;
        (sheet, bytes, charset) = (Some(name), Box::new(Cursor::new(text)), UTF_8);
    }
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(charset))
        .bom_override(true)
        .build_with_buffer(bytes, vec![0; READ_BYTES])?;
    Ok(Source {
        text: Box::new(text),
        progress,
        arrived: start.len(),
        sheet,
        marked: Encoding::for_bom(&start).map(|(encoding, _)| encoding),
    })
}

/// The first bytes, without waiting for more than a line.
fn peek(mut bytes: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    let (mut start, mut chunk) = (Vec::new(), vec![0; READ_BYTES]);
    while start.len() < 16 && !start.contains(&b'\n') {
        match bytes.read(&mut chunk) {
            // A terminal would wait for a second Ctrl-D.
            Ok(0) => return Ok((start.clone(), Box::new(Cursor::new(start)))),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            read => start.extend_from_slice(&chunk[..read?]),
        }
    }
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}
