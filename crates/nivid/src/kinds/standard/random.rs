//! Cryptographic random bits: ChaCha12 in each thread, keyed by the operating system.

use std::cell::RefCell;

use chacha20::ChaCha12Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use crate::Result;
use crate::fork::ForkGuard;
use crate::host::{Host, System};

const POOL_BYTES: usize = 1024;
const REFILLS_PER_KEY: u64 = 256;

/// It has no destructor, so IDs can still be made while a thread ends.
struct Pool {
    /// The process that drew the key.
    owner: Option<ForkGuard>,
    key: [u8; 32],
    refills: u64,
    /// How many bytes at the start are unused.
    left: usize,
    bytes: [u8; POOL_BYTES],
}

thread_local! {
    static POOL: RefCell<Pool> = const {
        RefCell::new(Pool {
            owner: None,
            key: [0; 32],
            refills: 0,
            left: 0,
            bytes: [0; POOL_BYTES],
        })
    };
}

#[inline]
pub(super) fn bytes<const N: usize>() -> Result<[u8; N]> {
    POOL.with_borrow_mut(|pool| {
        if pool.left < N || !pool.is_ours() {
            pool.refill()?;
        }
        pool.left -= N;
        let mut taken = [0; N];
        taken.copy_from_slice(&pool.bytes[pool.left..pool.left + N]);
        Ok(taken)
    })
}

#[inline]
pub(super) fn word() -> Result<u64> {
    bytes().map(u64::from_le_bytes)
}

impl Pool {
    #[inline]
    fn is_ours(&self) -> bool {
        self.owner.is_some_and(|owner| !owner.forked())
    }

    #[inline(never)]
    fn refill(&mut self) -> Result<()> {
        if self.refills == REFILLS_PER_KEY || !self.is_ours() {
            for half in self.key.chunks_mut(16) {
                half.copy_from_slice(&System.random()?.to_le_bytes());
            }
            self.owner = Some(ForkGuard::new());
            self.refills = 0;
        }
        let mut generator = ChaCha12Rng::from_seed(self.key);
        generator.set_stream(self.refills);
        generator.fill_bytes(&mut self.bytes);
        self.refills += 1;
        self.left = POOL_BYTES;
        Ok(())
    }
}
