//! A serial that skips what is in the set.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fmt, slice};

use futures_lite::future::block_on;
use nivid_core::raw::{Slots, Source, SourceFuture};
use nivid_core::store::ForkGuard;
use nivid_core::{Error, ErrorKind, Result, Serial};

use super::open::{OpenSet, in_set};
use super::settings::{Member, RedisSet};

/// Redis serves no one else during a script.
const MAX_BATCH: usize = 10_000;
const MAX_SKIPPED_IN_A_ROW: usize = 10_000;

/// A [`Serial`] that adds each number to a [`RedisSet`], and skips it if it was
/// there. While Redis is down it issues nothing. Clones share it.
#[derive(Clone)]
pub struct CheckedSerial {
    serial: Serial,
    shared: Arc<Shared>,
}

struct Shared {
    set: OpenSet,
    /// While false, Redis is asked before numbers are drawn: retries must not use up the period.
    has_answered: AtomicBool,
}

impl RedisSet {
    /// Checks `serial`'s numbers from now on. It connects when first used, so this never waits.
    pub fn wrap(self, serial: Serial) -> Result<CheckedSerial> {
        let set = OpenSet::new(self, serial.template())?;
        let has_answered = AtomicBool::new(false);
        let shared = Arc::new(Shared { set, has_answered });
        Ok(CheckedSerial { serial, shared })
    }
}

impl CheckedSerial {
    /// The serial inside, for its health and to close it. What it issues itself is not checked.
    pub fn serial(&self) -> &Serial {
        &self.serial
    }

    /// The next serial that was not in the set.
    pub fn next_id(&self) -> Result<String> {
        block_on(self.next_async())
    }

    /// [`next_id`](Self::next_id), on any executor and without blocking it.
    pub async fn next_async(&self) -> Result<String> {
        let mut serial = String::new();
        self.fill_async(slice::from_mut(&mut serial)).await?;
        Ok(serial)
    }

    /// Overwrites `serials`, checking up to 10,000 in a round trip. After an error,
    /// [`filled`](Error::filled) says how many were written; the rest are empty.
    pub fn fill(&self, serials: &mut [String]) -> Result<()> {
        block_on(self.fill_async(serials))
    }

    /// [`fill`](Self::fill), on any executor and without blocking it.
    pub async fn fill_async(&self, serials: &mut [String]) -> Result<()> {
        let mut filled = 0;
        let filling = self.fill_counting(serials, &mut filled);
        let outcome = ForkGuard::new().confine(filling).await;
        let outcome = outcome.unwrap_or_else(|forked| {
            // After a fork in mid-call, those that were already written are the parent's alone.
            filled = 0;
            Err(forked)
        });
        serials[filled..].iter_mut().for_each(String::clear);
        outcome.map_err(|error| error.with_filled(filled))
    }

    async fn fill_counting(&self, serials: &mut [String], filled: &mut usize) -> Result<()> {
        let Shared { set, has_answered } = &*self.shared;
        if !has_answered.load(Relaxed) {
            set.probe().await?;
            has_answered.store(true, Relaxed);
        }
        let (mut skipped, mut last_found) = (0, Instant::now());
        while *filled < serials.len() {
            let (start, end) = (*filled, serials.len().min(*filled + MAX_BATCH));
            let mut seconds = Vec::new();
            let drawing = self
                .serial
                .fill_dated_async(&mut serials[start..end], &mut seconds);
            let drawn = drawing.await;
            let checked = self.check(&serials[start..end], &seconds).await;
            let are_new = checked.inspect_err(|_| has_answered.store(false, Relaxed))?;
            for (place, _) in (start..).zip(are_new).filter(|(_, is_new)| *is_new) {
                serials.swap(*filled, place);
                *filled += 1;
            }
            drawn?;

            if *filled > start {
                (skipped, last_found) = (0, Instant::now());
                continue;
            }
            skipped += end - start;
            if skipped >= MAX_SKIPPED_IN_A_ROW || last_found.elapsed() >= set.settings.timeout {
                let message = format!(
                    "the set already held {skipped} numbers in a row; try again to go on from \
                     there, `nivid raise` above those in use, or move to a template with more digits"
                );
                let error = Error::new(ErrorKind::Exhausted, message);
                return Err(in_set(error).with_retry_after(Duration::ZERO));
            }
        }
        Ok(())
    }

    /// Says of each serial that has a second whether it may be issued.
    async fn check(&self, serials: &[String], seconds: &[i64]) -> Result<Vec<bool>> {
        let set = &self.shared.set;
        let key_at = |second| set.naming.key(second).ok();
        let share_a_set = |&a: &i64, &b: &i64| {
            a == b || (set.is_used_at(a) == set.is_used_at(b) && key_at(a) == key_at(b))
        };
        let mut are_new = Vec::with_capacity(seconds.len());
        for run in seconds.chunk_by(share_a_set) {
            let serials = &serials[are_new.len()..][..run.len()];
            if set.is_used_at(run[0]) {
                let members = serials.iter().map(|serial| self.member(serial));
                let members = members.collect::<Result<_>>()?;
                are_new.extend(set.add(run[0], members).await?);
            } else {
                are_new.extend(run.iter().map(|_| true));
            }
        }
        Ok(are_new)
    }

    fn member(&self, serial: &str) -> Result<String> {
        let template = self.serial.template();
        let width = match self.shared.set.settings.member {
            Member::Id => return Ok(serial.to_owned()),
            Member::Digits => template.width().unwrap_or(1) as usize,
            Member::Number => 1,
        };
        Ok(format!("{:0width$}", template.decode(serial)?.number()))
    }
}

impl Source for CheckedSerial {
    fn fill_async<'a>(&'a self, _: Option<&'a str>, slots: Slots<'a>) -> SourceFuture<'a> {
        Box::pin(async { self.fill_async(slots.texts()?).await })
    }

    fn health(&self) -> Option<nivid_core::Health> {
        Some(self.serial.health())
    }

    fn close(&self) -> SourceFuture<'_> {
        Box::pin(self.serial.close_async())
    }
}

impl fmt::Debug for CheckedSerial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CheckedSerial")
            .field("serial", &self.serial)
            .finish_non_exhaustive()
    }
}
