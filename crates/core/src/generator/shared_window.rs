//! The hot path, for a host whose calls into Rust cost more than a draw does.

use super::{Generator, Issuer};
use crate::reserve::MissedTicket;
use crate::{Id, Result};

/// The window that a generator's callers draw from. The host holds no numbers: a raise or a close
/// stops its draws as it stops every other. It must not draw in a forked child.
///
/// The [memory](Self::memory) has four 64-bit words: `end` at byte 0, `origin` at 8, a constant
/// `step` at 16, and `tickets` at 128. To draw:
///
/// 1. Load `end` and then `origin`, each with acquire ordering.
/// 2. Add 1 to `tickets` atomically. Its old value is the ticket.
/// 3. If the ticket is below `end`, both unsigned, the ID is `origin + ticket * step`, wrapping.
///    Otherwise call [`after_miss`](Self::after_miss).
#[derive(Clone, Copy, Debug)]
pub struct SharedWindow<'a> {
    generator: &'a Generator,
    memory: *const [u8],
}

impl<'a> SharedWindow<'a> {
    /// `None` unless a call is a draw and nothing else. That holds for a counter, and for a
    /// Snowflake whose clock is a ticker, if they are in this process and need no key.
    pub fn of(generator: &'a Generator) -> Option<Self> {
        let memory = match &generator.issuer {
            Issuer::Counter(counter) => counter.window_memory(),
            Issuer::Snowflake(snowflake) => snowflake.window_memory()?,
            _ => return None,
        };
        Some(Self { generator, memory })
    }

    /// It is valid while the generator or a clone of it lives.
    pub fn memory(self) -> *const [u8] {
        self.memory
    }

    /// Goes on as [`Generator::try_next`] does. Give each ticket once, and only one that you drew
    /// and that missed: it may yet stand for an ID.
    pub fn after_miss(self, ticket: u64) -> Result<Id> {
        match &self.generator.issuer {
            Issuer::Counter(counter) => counter.try_for_one(Some(MissedTicket(ticket))),
            // A Snowflake's IDs have gaps anyway.
            _ => self.generator.try_next(),
        }
    }
}
