//! FF1 of NIST SP 800-38G, with AES-128, for numbers of 6 to 18 decimal digits or of 64 bits.
//!
//! At that size each half fits four bytes, so a round is one AES block and its output one `u64`.

use std::array;

use aes::cipher::consts::U16;
use aes::cipher::{
    BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, KeyInit,
};
use aes::{Aes128, Block};

/// The standard requires a million values or more.
pub(crate) const MIN_DIGITS: u32 = 6;
/// How many numbers go through the rounds side by side, to keep the AES units busy.
pub(crate) const BATCH: usize = 64;
const ROUNDS: u8 = 10;
/// Up to 8 digits a half has at most this many values, so all that the rounds can add fits 200 kB.
const LARGEST_TABLE: u64 = 10_000;
/// Only a serial that has come to this many numbers in one period is worth that memory.
const TABULATE_AFTER: u64 = 500_000;

pub(crate) struct Ff1 {
    cipher: Aes128,
    /// The CBC-MAC's last input block, but for the round and the half.
    template: u128,
    half_bits: u32,
    /// The radix to the digits of the left half, and of the right.
    moduli: [Modulus; 2],
    encrypted: u64,
    /// For each round, what it adds for each value of the half that it is fed. Empty at first.
    tables: Vec<Vec<u16>>,
}

impl Ff1 {
    /// For decimal `digits`.
    pub(crate) fn new(key: &[u8; 16], tweak: &[u8], digits: u32) -> Self {
        Self::with_radix(key, tweak, 10, digits)
    }

    pub(crate) fn of_64_bits(key: &[u8; 16], tweak: &[u8]) -> Self {
        Self::with_radix(key, tweak, 2, u64::BITS)
    }

    fn with_radix(key: &[u8; 16], tweak: &[u8], radix: u8, digits: u32) -> Self {
        let cipher = Aes128::new(key.into());
        let left_digits = digits / 2;
        let moduli =
            [left_digits, digits - left_digits].map(|n| Modulus::new(u64::from(radix).pow(n)));
        let half_bytes = ((moduli[1].value - 1).ilog2() + 1).div_ceil(8);

        let mut message = vec![1, 2, 1, 0, 0, radix, ROUNDS, left_digits as u8];
        message.extend(digits.to_be_bytes());
        message.extend((tweak.len() as u32).to_be_bytes());
        message.extend(tweak);
        let length = message.len() + 1 + half_bytes as usize;
        message.resize(length.next_multiple_of(16), 0);
        let (last, leading) = message
            .as_chunks()
            .0
            .split_last()
            .expect("there are two blocks");
        Self {
            template: cbc_mac(&cipher, leading) ^ u128::from_be_bytes(*last),
            cipher,
            half_bits: half_bytes * 8,
            moduli,
            encrypted: 0,
            tables: Vec::new(),
        }
    }

    /// Encrypts `first` and the numbers after it. Those past the last value wrap around.
    pub(crate) fn encrypt_from(&mut self, first: u64) -> [u64; BATCH] {
        let [left_size, right_size] = self.moduli.map(|modulus| modulus.value);
        self.encrypted += BATCH as u64;
        if self.encrypted > TABULATE_AFTER && right_size <= LARGEST_TABLE && self.tables.is_empty()
        {
            self.tables = (0..ROUNDS).map(|round| self.table(round)).collect();
        }
        let (mut lefts, mut rights) = ([0; BATCH], [0; BATCH]);
        let (mut left, mut right) = (first / right_size, first % right_size);
        for halves in lefts.iter_mut().zip(&mut rights) {
            (*halves.0, *halves.1) = (left, right);
            right += 1;
            if right == right_size {
                (left, right) = ((left + 1) % left_size, 0);
            }
        }

        let (mut changed, mut fed) = (&mut lefts, &mut rights);
        for round in 0..ROUNDS {
            let modulus = self.moduli[usize::from(round % 2)];
            let addends = match self.tables.get(usize::from(round)) {
                Some(table) => array::from_fn(|index| table[fed[index] as usize].into()),
                None => self.addends(round, fed),
            };
            for (half, addend) in changed.iter_mut().zip(addends) {
                *half = modulus.wrap(*half + addend);
            }
            (changed, fed) = (fed, changed);
        }
        array::from_fn(|index| lefts[index] * right_size + rights[index])
    }

    /// What `round` adds to one half, for each of the other halves `fed`.
    fn addends(&self, round: u8, fed: &[u64; BATCH]) -> [u64; BATCH] {
        let mut blocks: [Block; BATCH] = array::from_fn(|index| self.input(round, fed[index]));
        self.cipher.encrypt_blocks(&mut blocks);
        let modulus = self.moduli[usize::from(round % 2)];
        array::from_fn(|index| modulus.reduce(output(&blocks[index])))
    }

    fn table(&self, round: u8) -> Vec<u16> {
        let size = self.moduli[1].value;
        let mut table = Vec::with_capacity((size as usize).next_multiple_of(BATCH));
        for first in (0..size).step_by(BATCH) {
            let addends = self.addends(round, &array::from_fn(|index| first + index as u64));
            table.extend(addends.map(|addend| addend as u16));
        }
        table
    }

    pub(crate) fn encrypt(&self, mut number: u64) -> u64 {
        (self.cipher).encrypt_with_backend(Rounds::<true>(self, &mut number));
        number
    }

    pub(crate) fn decrypt(&self, mut number: u64) -> u64 {
        (self.cipher).encrypt_with_backend(Rounds::<false>(self, &mut number));
        number
    }

    #[inline]
    fn input(&self, round: u8, half: u64) -> Block {
        self.input_of(u64::from(round) << self.half_bits | half)
    }

    #[inline]
    fn input_of(&self, varying: u64) -> Block {
        (self.template ^ u128::from(varying)).to_be_bytes().into()
    }
}

/// All rounds on one number, in one call of the cipher. A call for each round would spend longer
/// on setting up the processor's AES than on using it.
struct Rounds<'a, const ENCRYPTS: bool>(&'a Ff1, &'a mut u64);

impl<const ENCRYPTS: bool> BlockSizeUser for Rounds<'_, ENCRYPTS> {
    type BlockSize = U16;
}

impl<const ENCRYPTS: bool> BlockCipherEncClosure for Rounds<'_, ENCRYPTS> {
    #[inline(always)]
    fn call<B: BlockCipherEncBackend<BlockSize = U16>>(self, backend: &B) {
        let Self(ff1, number) = self;
        let right_size = ff1.moduli[1].value;
        // Halves of 32 bits need no remainders, which would lengthen every round.
        if right_size == 1 << u32::BITS {
            let (mut left, mut right) = ((*number >> u32::BITS) as u32, *number as u32);
            let addend = |round, fed: u32| {
                let mut block = ff1.input_of(u64::from(round) << u32::BITS | u64::from(fed));
                backend.encrypt_block_inplace(&mut block);
                output(&block) as u32
            };
            for step in 0..ROUNDS {
                (left, right) = match ENCRYPTS {
                    true => (right, left.wrapping_add(addend(step, right))),
                    false => (right.wrapping_sub(addend(ROUNDS - 1 - step, left)), left),
                };
            }
            *number = u64::from(left) << u32::BITS | u64::from(right);
            return;
        }
        let (mut left, mut right) = (*number / right_size, *number % right_size);
        for step in 0..ROUNDS {
            let (round, fed) = match ENCRYPTS {
                true => (step, right),
                false => (ROUNDS - 1 - step, left),
            };
            let mut block = ff1.input(round, fed);
            backend.encrypt_block_inplace(&mut block);
            let modulus = ff1.moduli[usize::from(round % 2)];
            let addend = modulus.reduce(output(&block));
            (left, right) = match ENCRYPTS {
                true => (right, modulus.wrap(left + addend)),
                false => (modulus.wrap(right + modulus.value - addend), left),
            };
        }
        *number = left * right_size + right;
    }
}

#[inline]
fn output(block: &Block) -> u64 {
    (u128::from_be_bytes(block.0) >> 64) as u64
}

pub(crate) fn cbc_mac(cipher: &Aes128, blocks: &[[u8; 16]]) -> u128 {
    blocks.iter().fold(0, |state, block| {
        let mut block = Block::from((state ^ u128::from_be_bytes(*block)).to_be_bytes());
        cipher.encrypt_block(&mut block);
        u128::from_be_bytes(block.0)
    })
}

/// Remainders by multiplying: a division would cost more than the round's AES.
#[derive(Clone, Copy)]
struct Modulus {
    value: u64,
    reciprocal: u64,
}

impl Modulus {
    fn new(value: u64) -> Self {
        let reciprocal = u64::MAX / value;
        Self { value, reciprocal }
    }

    #[inline]
    fn reduce(self, number: u64) -> u64 {
        // The quotient, or one less.
        let estimate = ((u128::from(number) * u128::from(self.reciprocal)) >> 64) as u64;
        self.wrap(number - estimate * self.value)
    }

    /// The remainder of a number below twice the modulus.
    #[inline]
    fn wrap(self, number: u64) -> u64 {
        number.min(number.wrapping_sub(self.value))
    }
}

#[cfg(test)]
mod tests {
    use fpe::ff1::{FF1, FlexibleNumeralString};
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn one_number_encrypts_as_in_the_samples_of_nist() {
        let key = 0x2B7E_1516_28AE_D2A6_ABF7_1588_09CF_4F3C_u128.to_be_bytes();
        for (tweak, wanted) in [("", 2_433_477_484), ("9876543210", 6_124_200_773)] {
            assert_eq!(
                Ff1::new(&key, tweak.as_bytes(), 10).encrypt(123_456_789),
                wanted
            );
        }
    }

    proptest! {
        #[test]
        fn radix_2_agrees_with_the_fpe_crate(
            key: [u8; 16],
            tweak: Vec<u8>,
            number in prop_oneof![Just(0), Just(u64::MAX), any::<u64>()],
        ) {
            let bits = Vec::from_iter((0..64).rev().map(|place| (number >> place & 1) as u16));
            let theirs = FF1::<Aes128>::new(&key, 2).unwrap();
            let theirs = theirs.encrypt(&tweak, &FlexibleNumeralString::from(bits)).unwrap();
            let theirs = Vec::<u16>::from(theirs);
            let theirs = theirs.into_iter().fold(0, |sum, bit| sum << 1 | u64::from(bit));
            let ours = Ff1::of_64_bits(&key, &tweak);
            prop_assert_eq!(ours.encrypt(number), theirs);
            prop_assert_eq!(ours.decrypt(theirs), number);
        }
    }

    #[test]
    fn the_tables_give_the_same_numbers() {
        for digits in 6..=9 {
            let new = || Ff1::new(&[7; 16], b"count/orders/all", digits);
            let (mut plain, mut busy) = (new(), new());
            busy.encrypted = TABULATE_AFTER;
            let size = 10u64.pow(digits);
            for first in (0..size).step_by(size as usize / 500 + 1).chain([size - 1]) {
                assert_eq!(busy.encrypt_from(first), plain.encrypt_from(first));
            }
            assert!(plain.tables.is_empty());
            assert_eq!(busy.tables.is_empty(), digits > 8);
        }
    }
}
