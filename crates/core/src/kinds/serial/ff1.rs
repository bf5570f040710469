//! FF1 of NIST SP 800-38G, with AES-128 and radix 10, for numbers of 6 to 18 digits.
//!
//! At that size each half fits four bytes, so a round is one AES block and its output one `u64`.

use std::array;

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Block};

/// The standard requires a million values or more.
pub(super) const MIN_DIGITS: u32 = 6;
/// How many numbers go through the rounds side by side, to keep the AES units busy.
pub(super) const BATCH: usize = 64;
const ROUNDS: u8 = 10;

#[derive(Clone)]
pub(super) struct Ff1 {
    cipher: Aes128,
    /// The CBC-MAC's last input block, but for the round and the half.
    template: u128,
    half_bits: u32,
    /// Ten to the digits of the left half, and of the right.
    moduli: [Modulus; 2],
}

impl Ff1 {
    pub(super) fn new(key: &[u8; 16], tweak: &[u8], digits: u32) -> Self {
        let cipher = Aes128::new(key.into());
        let left_digits = digits / 2;
        let moduli = [left_digits, digits - left_digits].map(|n| Modulus::new(10u64.pow(n)));
        let half_bytes = (moduli[1].value.ilog2() + 1).div_ceil(8);

        let mut message = vec![1, 2, 1, 0, 0, 10, ROUNDS, left_digits as u8];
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
        }
    }

    /// Encrypts `first` and the numbers after it. Those past the last value wrap around.
    pub(super) fn encrypt_from(&self, first: u64) -> [u64; BATCH] {
        let [left_size, right_size] = self.moduli.map(|modulus| modulus.value);
        let (mut lefts, mut rights) = ([0; BATCH], [0; BATCH]);
        let (mut left, mut right) = (first / right_size, first % right_size);
        for halves in lefts.iter_mut().zip(&mut rights) {
            (*halves.0, *halves.1) = (left, right);
            right += 1;
            if right == right_size {
                (left, right) = ((left + 1) % left_size, 0);
            }
        }

        let mut blocks = [Block::default(); BATCH];
        let (mut changed, mut fed) = (&mut lefts, &mut rights);
        for round in 0..ROUNDS {
            for (block, &half) in blocks.iter_mut().zip(fed.iter()) {
                *block = self.input(round, half);
            }
            self.cipher.encrypt_blocks(&mut blocks);
            let modulus = self.moduli[usize::from(round % 2)];
            for (half, block) in changed.iter_mut().zip(&blocks) {
                *half = modulus.wrap(*half + modulus.reduce(output(block)));
            }
            (changed, fed) = (fed, changed);
        }
        array::from_fn(|index| lefts[index] * right_size + rights[index])
    }

    pub(super) fn decrypt(&self, number: u64) -> u64 {
        let right_size = self.moduli[1].value;
        let (mut left, mut right) = (number / right_size, number % right_size);
        for round in (0..ROUNDS).rev() {
            let mut block = self.input(round, left);
            self.cipher.encrypt_block(&mut block);
            let modulus = self.moduli[usize::from(round % 2)];
            let before = modulus.wrap(right + modulus.value - modulus.reduce(output(&block)));
            (left, right) = (before, left);
        }
        left * right_size + right
    }

    #[inline]
    fn input(&self, round: u8, half: u64) -> Block {
        let varying = u64::from(round) << self.half_bits | half;
        (self.template ^ u128::from(varying)).to_be_bytes().into()
    }
}

#[inline]
fn output(block: &Block) -> u64 {
    (u128::from_be_bytes(block.0) >> 64) as u64
}

pub(super) fn cbc_mac(cipher: &Aes128, blocks: &[[u8; 16]]) -> u128 {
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
