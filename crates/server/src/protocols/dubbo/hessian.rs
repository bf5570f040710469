//! Hessian 2, as far as calls to `IdService` need it.
//!
//! The reader builds nothing. It gives integers and text, and steps over every other value, so
//! a class name in a request has no effect.

use std::fmt;

pub(crate) const MAX_DEPTH: usize = 16;
const MAX_CLASSES: usize = 64;
/// Longer text is cut short, so that it fits one chunk.
const MAX_TEXT_UNITS: usize = 4096;

pub(crate) const NULL: u8 = b'N';
pub(crate) const MAP: u8 = b'H';
pub(crate) const END: u8 = b'Z';

/// Why bytes are not the values that were expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Malformed {
    CutShort,
    TooDeep,
    TooManyClasses,
    Expected(&'static str),
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CutShort => f.write_str("it ends inside a value"),
            Self::TooDeep => write!(f, "its values are nested over {MAX_DEPTH} deep"),
            Self::TooManyClasses => write!(f, "it defines over {MAX_CLASSES} classes"),
            Self::Expected(what) => write!(f, "it has something else in the place of {what}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value<'a> {
    Null,
    /// An `int` or a `long`.
    Integer(i64),
    /// A string of one chunk. It is UTF-8, except that each surrogate is encoded by itself.
    Text(&'a [u8]),
    Other,
}

pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    /// How many fields each class that was defined has.
    classes: Vec<usize>,
    depth: usize,
}

type Read<T> = Result<T, Malformed>;

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            classes: Vec::new(),
            depth: 0,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// A string, in which null counts as empty. `what` names it for the error.
    pub(crate) fn text(&mut self, what: &'static str) -> Read<&'a [u8]> {
        match self.value()? {
            Value::Text(text) => Ok(text),
            Value::Null => Ok(b""),
            _ => Err(Malformed::Expected(what)),
        }
    }

    /// The bytes of the next value.
    pub(crate) fn encoded(&mut self) -> Read<&'a [u8]> {
        let start = self.rest;
        self.value()?;
        Ok(&start[..start.len() - self.rest.len()])
    }

    /// Visits the items of a list, in which null counts as empty.
    pub(crate) fn list(&mut self, visit: impl FnMut(Value<'a>)) -> Read<()> {
        match self.byte()? {
            NULL => Ok(()),
            tag => self.items(tag, visit),
        }
    }

    /// Visits the keys and values of a map, in which null counts as empty.
    pub(crate) fn map(&mut self, visit: impl FnMut(Value<'a>, Value<'a>)) -> Read<()> {
        match self.byte()? {
            NULL => Ok(()),
            tag => self.entries(tag, visit),
        }
    }

    pub(crate) fn value(&mut self) -> Read<Value<'a>> {
        let tag = self.byte()?;
        let integer = match tag {
            NULL => return Ok(Value::Null),
            0x00..=0x1f | 0x30..=0x33 | b'S' => return self.last_chunk(tag).map(Value::Text),
            0x80..=0xbf => self.number(i64::from(tag) - 0x90, 0),
            0xc0..=0xcf => self.number(i64::from(tag) - 0xc8, 1),
            0xd0..=0xd7 => self.number(i64::from(tag) - 0xd4, 2),
            0xd8..=0xef => self.number(i64::from(tag) - 0xe0, 0),
            0xf0..=0xff => self.number(i64::from(tag) - 0xf8, 1),
            0x38..=0x3f => self.number(i64::from(tag) - 0x3c, 2),
            b'I' | b'Y' => self.number(0, 4).map(|bits| (bits as i32).into()),
            b'L' => self.number(0, 8),
            _ => return self.step_over(tag).map(|()| Value::Other),
        };
        integer.map(Value::Integer)
    }

    /// Every recursion passes through here, and every value takes a byte. So the stack is bounded
    /// by the depth, and the time by the length.
    fn step_over(&mut self, tag: u8) -> Read<()> {
        if self.depth == MAX_DEPTH {
            return Err(Malformed::TooDeep);
        }
        self.depth += 1;
        match tag {
            // Booleans, and the doubles 0 and 1.
            b'T' | b'F' | 0x5b | 0x5c => {}
            // Doubles and dates.
            0x5d => self.skip(1)?,
            0x5e => self.skip(2)?,
            0x5f | b'K' => self.skip(4)?,
            b'D' | b'J' => self.skip(8)?,
            b'R' => self.chunked_text()?,
            0x20..=0x2f | 0x34..=0x37 | b'A' | b'B' => self.binary(tag)?,
            0x55..=0x58 | 0x70..=0x7f => self.items(tag, drop)?,
            MAP | b'M' => self.entries(tag, |_, _| ())?,
            b'C' | b'O' | 0x60..=0x6f => self.object(tag)?,
            // A reference to an earlier value.
            b'Q' => self.count().map(drop)?,
            _ => return Err(Malformed::Expected("a value")),
        }
        self.depth -= 1;
        Ok(())
    }

    fn items(&mut self, tag: u8, mut visit: impl FnMut(Value<'a>)) -> Read<()> {
        if matches!(tag, 0x55 | 0x56 | 0x70..=0x77) {
            let _type = self.value()?;
        }
        let count = match tag {
            0x55 | 0x57 => {
                while !self.ends()? {
                    visit(self.value()?);
                }
                return Ok(());
            }
            0x56 | 0x58 => self.count()?,
            0x70..=0x7f => usize::from(tag & 7),
            _ => return Err(Malformed::Expected("a list")),
        };
        (0..count).try_for_each(|_| self.value().map(&mut visit))
    }

    fn entries(&mut self, tag: u8, mut visit: impl FnMut(Value<'a>, Value<'a>)) -> Read<()> {
        match tag {
            MAP => {}
            // Its type comes first.
            b'M' => self.value().map(drop)?,
            _ => return Err(Malformed::Expected("a map")),
        }
        while !self.ends()? {
            visit(self.value()?, self.value()?);
        }
        Ok(())
    }

    fn object(&mut self, mut tag: u8) -> Read<()> {
        while tag == b'C' {
            if self.classes.len() == MAX_CLASSES {
                return Err(Malformed::TooManyClasses);
            }
            self.text("a class's name")?;
            let fields = self.count()?;
            (0..fields).try_for_each(|_| self.text("a field's name").map(drop))?;
            self.classes.push(fields);
            tag = self.byte()?;
        }
        let class = match tag {
            b'O' => self.count()?,
            0x60..=0x6f => usize::from(tag - 0x60),
            _ => return Err(Malformed::Expected("an object")),
        };
        let fields = self.classes.get(class);
        let &fields = fields.ok_or(Malformed::Expected("a class that it has defined"))?;
        (0..fields).try_for_each(|_| self.value().map(drop))
    }

    fn binary(&mut self, mut tag: u8) -> Read<()> {
        loop {
            let length = match tag {
                0x20..=0x2f => i64::from(tag - 0x20),
                0x34..=0x37 => self.number((tag - 0x34).into(), 1)?,
                b'A' | b'B' => self.number(0, 2)?,
                _ => return Err(Malformed::Expected("more bytes")),
            };
            self.skip(length as usize)?;
            if tag != b'A' {
                return Ok(());
            }
            tag = self.byte()?;
        }
    }

    fn chunked_text(&mut self) -> Read<()> {
        loop {
            // A chunk with more to come has the same form as this one.
            self.last_chunk(b'S')?;
            match self.byte()? {
                b'R' => {}
                tag => return self.last_chunk(tag).map(drop),
            }
        }
    }

    /// Its length counts UTF-16 units, each of 1 to 3 bytes.
    fn last_chunk(&mut self, tag: u8) -> Read<&'a [u8]> {
        let units = match tag {
            0x00..=0x1f => i64::from(tag),
            0x30..=0x33 => self.number((tag - 0x30).into(), 1)?,
            b'S' => self.number(0, 2)?,
            _ => return Err(Malformed::Expected("more text")),
        } as usize;
        if self.rest.get(..units).is_some_and(<[u8]>::is_ascii) {
            return self.take(units);
        }
        let mut length = 0;
        for _ in 0..units {
            length += match self.rest.get(length).ok_or(Malformed::CutShort)? {
                0x00..=0x7f => 1,
                0xc0..=0xdf => 2,
                0xe0..=0xef => 3,
                _ => return Err(Malformed::Expected("a character")),
            };
        }
        self.take(length)
    }

    fn count(&mut self) -> Read<usize> {
        match self.value()? {
            Value::Integer(count) => usize::try_from(count).ok(),
            _ => None,
        }
        .ok_or(Malformed::Expected("a count"))
    }

    /// `high`, followed by `length` more bytes.
    fn number(&mut self, high: i64, length: usize) -> Read<i64> {
        let low = self.take(length)?.iter();
        Ok(low.fold(high, |number, &byte| number << 8 | i64::from(byte)))
    }

    /// Whether a list or a map ends here.
    fn ends(&mut self) -> Read<bool> {
        let ends = *self.rest.first().ok_or(Malformed::CutShort)? == END;
        self.skip(ends.into()).map(|()| ends)
    }

    fn byte(&mut self) -> Read<u8> {
        self.take(1).map(|bytes| bytes[0])
    }

    fn skip(&mut self, length: usize) -> Read<()> {
        self.take(length).map(drop)
    }

    fn take(&mut self, length: usize) -> Read<&'a [u8]> {
        self.rest.split_off(..length).ok_or(Malformed::CutShort)
    }
}

/// An `int` from 0 to 47.
pub(crate) const fn small_int(value: u8) -> u8 {
    assert!(value < 48);
    0x90 + value
}

pub(crate) fn write_long(value: i64, out: &mut Vec<u8>) {
    out.push(b'L');
    out.extend(value.to_be_bytes());
}

pub(crate) fn write_date(unix_ms: i64, out: &mut Vec<u8>) {
    out.push(b'J');
    out.extend(unix_ms.to_be_bytes());
}

pub(crate) fn write_text(text: &str, out: &mut Vec<u8>) {
    let units = text.encode_utf16().take(MAX_TEXT_UNITS);
    out.push(b'S');
    out.extend((units.clone().count() as u16).to_be_bytes());
    for unit in units {
        let tail = |shift: u16| 0x80 | (unit >> shift & 0x3f) as u8;
        match unit {
            0..0x80 => out.push(unit as u8),
            0x80..0x800 => out.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            _ => out.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
}

/// An object whose fields are all `long`. It must be the first in its message.
pub(crate) fn write_object(class: &str, fields: &[(&str, i64)], out: &mut Vec<u8>) {
    out.push(b'C');
    write_text(class, out);
    out.push(small_int(fields.len() as u8));
    fields.iter().for_each(|(name, _)| write_text(name, out));
    out.push(0x60);
    fields.iter().for_each(|&(_, value)| write_long(value, out));
}

/// The same object as a map, which is how a generic call gets it.
pub(crate) fn write_object_as_map(class: &str, fields: &[(&str, i64)], out: &mut Vec<u8>) {
    out.push(MAP);
    write_text("class", out);
    write_text(class, out);
    for &(name, value) in fields {
        write_text(name, out);
        write_long(value, out);
    }
    out.push(END);
}
