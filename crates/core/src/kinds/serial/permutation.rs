//! The keyed permutation behind `{random:N}`.
//!
//! It is a stored format, specified in `docs/reference/format.md`: a store holds only counts, so with
//! another permutation they would print as numbers that were issued before.

use std::{array, fmt};

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Block};

use crate::ff1::{self, BATCH, Ff1};

/// How many entries of a shuffle are kept. A whole one of 5 digits takes 400 kB, and any entry is
/// known only once all of it has been made.
const STRETCH: usize = 2048;
/// It keeps little at first, since most of many generators or keys are seldom called.
const FIRST_STRETCH: usize = 32;

/// Maps the counts below 10^digits onto the numbers below 10^digits, one to one.
pub(crate) struct Permutation {
    digits: u32,
    size: u64,
    method: Method,
    /// The numbers of the counts from `first` on.
    ahead: Vec<u64>,
    first: u64,
    /// How many entries of a shuffle the next look ahead keeps.
    stretch: usize,
}

enum Method {
    Cipher(Box<Ff1>),
    Shuffle {
        subkey: u128,
        /// The count of each number, once one has been asked for.
        counts: Option<Vec<u32>>,
    },
}

impl Permutation {
    pub(crate) fn new(key: &[u8; 16], tweak: &str, digits: u32) -> Self {
        let method = match digits >= ff1::MIN_DIGITS {
            true => Method::Cipher(Box::new(Ff1::new(key, tweak.as_bytes(), digits))),
            false => Method::Shuffle {
                subkey: subkey(key, tweak.as_bytes(), digits),
                counts: None,
            },
        };
        Self {
            digits,
            size: 10u64.pow(digits),
            method,
            ahead: Vec::new(),
            first: 0,
            stretch: FIRST_STRETCH,
        }
    }

    /// The number for `count`, which is below 10^digits. Fastest for counts in rising order.
    #[inline]
    pub(crate) fn apply(&mut self, count: u64) -> u64 {
        assert!(count < self.size, "a period ends at its last count");
        if count.wrapping_sub(self.first) >= self.ahead.len() as u64 {
            self.look_ahead(count);
        }
        self.ahead[(count - self.first) as usize]
    }

    #[inline(never)]
    fn look_ahead(&mut self, first: u64) {
        self.first = first;
        self.ahead.clear();
        match &mut self.method {
            Method::Cipher(ff1) => self.ahead.extend(ff1.encrypt_from(first)),
            Method::Shuffle { subkey, .. } => {
                let numbers = shuffled(*subkey, self.digits);
                let stretch = numbers[first as usize..].iter().take(self.stretch);
                self.stretch = STRETCH.min(self.stretch * 2);
                self.ahead.extend(stretch.map(|number| u64::from(*number)));
            }
        }
    }

    /// The count that gives `number`, which is below 10^digits.
    pub(crate) fn invert(&mut self, number: u64) -> u64 {
        assert!(number < self.size, "the number has too many digits");
        match &mut self.method {
            Method::Cipher(ff1) => ff1.decrypt(number),
            Method::Shuffle { subkey, counts } => {
                let counts = counts.get_or_insert_with(|| inverse(&shuffled(*subkey, self.digits)));
                counts[number as usize].into()
            }
        }
    }
}

fn inverse(numbers: &[u32]) -> Vec<u32> {
    let mut counts = vec![0; numbers.len()];
    for (count, &number) in (0..).zip(numbers) {
        counts[number as usize] = count;
    }
    counts
}

impl fmt::Debug for Permutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Permutation")
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}

/// The key of the shuffle for this tweak and size.
fn subkey(key: &[u8; 16], tweak: &[u8], digits: u32) -> u128 {
    // FF1's first block starts with 1, so the two never share an input.
    let mut message = vec![0; 8];
    message.extend(digits.to_be_bytes());
    message.extend((tweak.len() as u32).to_be_bytes());
    message.extend(tweak);
    message.resize(message.len().next_multiple_of(16), 0);
    ff1::cbc_mac(&Aes128::new(key.into()), message.as_chunks().0)
}

/// A Fisher-Yates shuffle, drawing on AES in counter mode.
fn shuffled(subkey: u128, digits: u32) -> Vec<u32> {
    let cipher = Aes128::new(&subkey.to_be_bytes().into());
    let mut choices = 10u32.pow(digits);
    let mut table: Vec<u32> = (0..choices).collect();
    for first in (0u128..).step_by(BATCH) {
        let mut blocks: [Block; BATCH] =
            array::from_fn(|index| (first + index as u128).to_be_bytes().into());
        cipher.encrypt_blocks(&mut blocks);
        for word in blocks.iter().flat_map(|block| block.0.as_chunks().0) {
            let word = u32::from_be_bytes(*word);
            let place = word % choices;
            // Words above the last whole multiple would favour the low places.
            if choices > 1 && (word - place).checked_add(choices - 1).is_some() {
                choices -= 1;
                table.swap(choices as usize, place as usize);
            }
        }
        if choices == 1 {
            break;
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use fpe::ff1::{FF1, FlexibleNumeralString};
    use proptest::prelude::*;

    use super::*;

    const KEY: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    const TWEAK: &str = "invoices/2026-12-25";

    /// Computed from the text of `docs/reference/format.md`, with OpenSSL's AES.
    #[test]
    fn the_stored_format_is_pinned() {
        for (digits, wanted) in [
            (1, [7, 5, 1]),
            (3, [707, 644, 934]),
            (5, [45825, 68761, 39564]),
            (6, [321528, 598051, 312399]),
            (8, [97077295, 95055984, 1582998]),
        ] {
            let mut permutation = Permutation::new(&KEY, TWEAK, digits);
            assert_eq!([0, 1, 2].map(|count| permutation.apply(count)), wanted);
        }
    }

    #[test]
    fn ff1_gives_the_samples_of_nist() {
        let key = 0x2B7E_1516_28AE_D2A6_ABF7_1588_09CF_4F3C_u128.to_be_bytes();
        for (tweak, wanted) in [("", 2_433_477_484), ("9876543210", 6_124_200_773)] {
            assert_eq!(Permutation::new(&key, tweak, 10).apply(123_456_789), wanted);
        }
    }

    #[test]
    fn every_count_inverts_across_batches_halves_and_the_end() {
        for digits in 1..=18 {
            let mut permutation = Permutation::new(&KEY, TWEAK, digits);
            let size = 10u64.pow(digits);
            let middle = (size / 2).saturating_sub(40)..size.min(size / 2 + 40);
            for count in (size.saturating_sub(70)..size).chain(middle) {
                let number = permutation.apply(count);
                assert_eq!(permutation.invert(number), count);
            }
        }
    }

    #[test]
    fn the_shuffle_holds_every_number_and_depends_on_key_and_tweak() {
        let table = shuffled(subkey(&KEY, b"a", 3), 3);
        assert_ne!(table, shuffled(subkey(&KEY, b"a\0", 3), 3));
        assert_ne!(table, shuffled(subkey(&[7; 16], b"a", 3), 3));
        let mut sorted = table;
        sorted.sort_unstable();
        assert!(sorted.into_iter().eq(0..1000));
    }

    #[test]
    fn a_short_number_keeps_a_small_stretch_of_the_same_shuffle() {
        let mut permutation = Permutation::new(&KEY, TWEAK, 5);
        assert_eq!(permutation.ahead.capacity(), 0);
        let whole = shuffled(subkey(&KEY, TWEAK.as_bytes(), 5), 5);
        for count in (0..5_000).chain(97_000..100_000).chain(10..20) {
            assert_eq!(permutation.apply(count), u64::from(whole[count as usize]));
        }
        assert!(size_of::<u64>() * permutation.ahead.capacity() <= 16 * 1024);
    }

    #[test]
    fn debug_shows_only_the_size() {
        let shown = format!("{:?}", Permutation::new(&KEY, "", 6));
        assert_eq!(shown, "Permutation { size: 1000000, .. }");
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(100))]
        #[test]
        fn ff1_agrees_with_the_fpe_crate(
            key: [u8; 16],
            tweak in "[ -~]{0,70}",
            digits in 6..=18u32,
            count: u64,
        ) {
            let count = count % 10u64.pow(digits);
            let numerals = |number: u64| -> Vec<u16> {
                (0..digits).rev().map(|place| (number / 10u64.pow(place) % 10) as u16).collect()
            };
            let oracle = FF1::<Aes128>::new(&key, 10).unwrap();
            let plain = FlexibleNumeralString::from(numerals(count));
            let wanted = Vec::from(oracle.encrypt(tweak.as_bytes(), &plain).unwrap());
            let number = Permutation::new(&key, &tweak, digits).apply(count);
            prop_assert_eq!(numerals(number), wanted);
        }
    }
}
