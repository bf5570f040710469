//! An ID's public text, both ways. This is a stored format: see `docs/concepts/public-ids.md`.

use std::{array, fmt};

use crate::ff1::Ff1;
use crate::layout::{BASE32_DIGITS, unwrapped};
use crate::quote::quoted;
use crate::{Encoding, Error, Id, Result};

const LENGTH: usize = 16;
const CHECK_BITS: u32 = 12;
const CHECK_MASK: u16 = (1 << CHECK_BITS) - 1;
const MAX_PREFIX_BYTES: usize = 16;

/// For each character, how many bits it holds and where in the alphabet its values start. A letter,
/// a digit and a letter come first, so that no program takes the text for a number or a word.
const PLACES: [(u32, u8); LENGTH] = {
    let mut places = [(5, 0); LENGTH];
    (places[0], places[1], places[2]) = ((4, 10), (3, 2), (4, 10));
    places
};

/// Turns IDs into public text and back, under one key. It does no I/O.
pub struct PublicCodec {
    prefix: Box<str>,
    cipher: Ff1,
    check: Check,
}

impl PublicCodec {
    /// With an AES-128 key, and the text that goes before each ID, which may be empty.
    pub fn new(key: &[u8; 16], prefix: &str) -> Result<Self> {
        Self::check_prefix(prefix)?;
        Ok(Self {
            prefix: prefix.into(),
            cipher: Ff1::of_64_bits(key, b""),
            check: Check::new(Ff1::of_64_bits(key, b"check").encrypt(0)),
        })
    }

    /// Refuses a prefix that a URL would have to escape, or that a spreadsheet could compute with.
    pub fn check_prefix(prefix: &str) -> Result<()> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let starts_well = prefix.starts_with(|c: char| c.is_ascii_alphabetic());
        if prefix.is_empty()
            || starts_well && prefix.len() <= MAX_PREFIX_BYTES && prefix.chars().all(is_allowed)
        {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{} cannot be a prefix; use up to {MAX_PREFIX_BYTES} ASCII letters, digits, _ and -, \
             with a letter first, as in \"ord_\"",
            quoted(prefix)
        )))
    }

    /// The one public text of `id`.
    pub fn encode(&self, id: Id) -> String {
        let hidden = self.cipher.encrypt(id.as_u64());
        let bits = u128::from(hidden) << CHECK_BITS | u128::from(self.check.of(hidden));
        let mut shift = u64::BITS + CHECK_BITS;
        let body = PLACES.map(|(width, first)| {
            shift -= width;
            let value = (bits >> shift) as u8 & ((1 << width) - 1);
            BASE32_DIGITS[usize::from(first + value)]
        });
        let mut text = String::with_capacity(self.prefix.len() + LENGTH);
        text.push_str(&self.prefix);
        text.push_str(str::from_utf8(&body).expect("the alphabet is ASCII"));
        text
    }

    /// The ID of `text`, as people type it: in any case, with hyphens or spaces after the prefix,
    /// and with `I` or `L` for 1 and `O` for 0.
    pub fn decode(&self, text: &str) -> Result<Id> {
        let text = unwrapped(text);
        let refuse = |why: &str| {
            Error::invalid(format!(
                "{} is not a public ID of this generator: {why}",
                quoted(text)
            ))
        };
        let body = match text.split_at_checked(self.prefix.len()) {
            Some((prefix, body)) if prefix.eq_ignore_ascii_case(&self.prefix) => body,
            _ => return Err(refuse(&format!("it must start with {:?}", self.prefix))),
        };
        let characters = || body.chars().filter(|c| !matches!(c, '-' | ' '));
        let count = characters().count();
        if count != LENGTH {
            return Err(refuse(&format!(
                "it has {count} characters beside any prefix; give all {LENGTH}, and no more"
            )));
        }
        let mistyped =
            || refuse("it fails the check; look for a typing mistake, or name its own generator");
        let mut bits = 0;
        for (character, (width, first)) in characters().zip(PLACES) {
            let value = Encoding::Base32.digit(character);
            let value = value.and_then(|value| value.checked_sub(first.into()));
            let value = value.filter(|value| value >> width == 0);
            bits = bits << width | u128::from(value.ok_or_else(mistyped)?);
        }
        let hidden = (bits >> CHECK_BITS) as u64;
        match bits as u16 & CHECK_MASK == self.check.of(hidden) {
            true => Ok(Id::new(self.cipher.decrypt(hidden))),
            false => Err(mistyped()),
        }
    }
}

impl fmt::Debug for PublicCodec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PublicCodec")
            .field("prefix", &self.prefix)
            .finish_non_exhaustive()
    }
}

/// A CRC whose polynomial comes from the key, so that another generator's text fails it.
///
/// Every polynomial of degree 12 with a constant term catches all errors that lie within 12
/// neighbouring bits, and two characters have at most 10.
struct Check {
    /// The remainder of each byte.
    table: [u16; 256],
    mask: u16,
}

impl Check {
    fn new(seed: u64) -> Self {
        let polynomial = 1 << CHECK_BITS | ((seed >> CHECK_BITS) as u16 & CHECK_MASK) | 1;
        let step = |rest: u16, _| (rest << 1) ^ ((rest >> (CHECK_BITS - 1)) * polynomial);
        Self {
            table: array::from_fn(|byte| (0..CHECK_BITS).fold(byte as u16, step)),
            mask: seed as u16 & CHECK_MASK,
        }
    }

    fn of(&self, number: u64) -> u16 {
        let step = |rest: u16, byte: u8| {
            let top = (rest >> (CHECK_BITS - 8)) as u8;
            (rest << 8 & CHECK_MASK) ^ self.table[usize::from(top ^ byte)]
        };
        number.to_be_bytes().into_iter().fold(0, step) ^ self.mask
    }
}
