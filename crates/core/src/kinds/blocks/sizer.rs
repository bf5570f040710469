//! How large the next block is, and when to fetch it.
//!
//! A block is what callers wait for, and a stock for later calls. Only the stock can be wasted, so
//! it starts at nothing, and grows with the numbers issued and with the time that traffic lasts.

use std::time::{Duration, Instant};

use crate::{Error, Result};

pub(crate) const DEFAULT_MAX_BLOCK: u64 = 10_000_000;
/// The next block is fetched when a tenth of one is used, so nine tenths have to last ten minutes.
const STOCK_LASTS_S: f64 = 667.0;
/// A burst is taken as a second's traffic.
const SHORTEST_SAMPLE: Duration = Duration::from_secs(1);
const RATE_LASTS: Duration = Duration::from_secs(60);
/// What each number issued adds to the stock. It bounds the waste of a short run.
const STOCK_PER_NUMBER: f64 = 0.25;
/// Traffic that goes on doubles the stock this often, so a few minutes of it are enough.
const DOUBLING_S: f64 = 5.0;
const MOST_DOUBLINGS_A_BLOCK: f64 = 3.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizing {
    /// `None` follows the traffic.
    pub(crate) block: Option<u64>,
    pub(crate) max_block: u64,
    /// Numbers are scarce, so a stock that follows the traffic is at most a hundredth of the rest.
    pub(crate) scarce: bool,
}

pub(crate) fn check_range(setting: &str, value: u64, lowest: u64, highest: u64) -> Result<u64> {
    if (lowest..=highest).contains(&value) {
        return Ok(value);
    }
    Err(Error::invalid(format!(
        "{setting} = {value} is out of range; use {lowest} to {highest}"
    )))
}

impl Sizing {
    /// How many numbers to hold for calls that have not come yet.
    fn stock(self, traffic: Option<Traffic>, unreserved: u64) -> u64 {
        let share = match self.scarce {
            true => (unreserved / 100).max(1),
            false => unreserved,
        };
        match self.block {
            Some(1) => 0,
            Some(block) => block,
            None => traffic.map_or(0, |it| (it.stock as u64).min(share).min(self.max_block)),
        }
    }

    /// The next block is due when fewer numbers than this are held.
    pub(super) fn low_water(self, traffic: Option<Traffic>, unreserved: u64) -> u64 {
        let stock = self.stock(traffic, unreserved);
        stock - stock / 10
    }

    /// The size of the block to ask for, when callers wait for `awaited` numbers.
    pub(super) fn block_for(self, traffic: Traffic, awaited: u64, unreserved: u64) -> u64 {
        let stock = self.stock(Some(traffic), unreserved);
        let size = match self.block {
            Some(_) => stock.max(awaited),
            None => stock.saturating_add(awaited),
        };
        size.min(self.max_block).min(unreserved)
    }
}

/// How many numbers had been issued at a moment.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub(super) at: Instant,
    pub(super) issued: u64,
}

impl Tally {
    fn time_since(self, earlier: Self) -> Duration {
        self.at.saturating_duration_since(earlier.at)
    }

    fn rate_since(self, earlier: Self) -> f64 {
        let elapsed = self.time_since(earlier).max(SHORTEST_SAMPLE);
        (self.issued - earlier.issued) as f64 / elapsed.as_secs_f64()
    }
}

/// The traffic, as seen when a block was last due.
#[derive(Clone, Copy)]
pub(super) struct Traffic {
    seen: Tally,
    /// How many numbers were issued between the block before and that one.
    used: u64,
    /// Numbers a second, and where the next sample of that begins.
    rate: f64,
    sampled: Tally,
    /// What the traffic calls for, however few numbers are left. Its fractions add up.
    stock: f64,
}

impl Traffic {
    pub(super) fn beginning(now: Tally) -> Self {
        Self {
            seen: now,
            used: 0,
            rate: 0.0,
            sampled: now,
            stock: 0.0,
        }
    }

    pub(super) fn seen_again(self, now: Tally) -> Self {
        let (rate, sampled) = match now.time_since(self.sampled) < SHORTEST_SAMPLE {
            true => (self.rate.max(now.rate_since(self.sampled)), self.sampled),
            false => (now.rate_since(self.sampled), now),
        };
        let used = now.issued - self.seen.issued;
        // One large request says nothing of the next, so only what has come twice counts.
        let repeated = used.min(self.used) as f64;
        let doublings = now.time_since(self.seen).as_secs_f64() / DOUBLING_S;
        let grown = self.stock * doublings.min(MOST_DOUBLINGS_A_BLOCK).exp2();
        Self {
            seen: now,
            used,
            rate,
            sampled,
            stock: (grown + repeated * STOCK_PER_NUMBER).min(rate * STOCK_LASTS_S),
        }
    }

    /// Numbers a second. A burst that led to the last block does not count for ever.
    pub(super) fn recent_rate(self, now: Tally) -> f64 {
        let elapsed = now.time_since(self.seen);
        if elapsed < RATE_LASTS {
            return self.rate;
        }
        // The next call may be just about to come, which matters where calls are few.
        let since = now.rate_since(self.seen);
        self.rate
            .clamp(since, since + elapsed.as_secs_f64().recip())
    }

    /// What to expect of a period that takes over from this one at `start`.
    pub(super) fn carried_over(self, now: Tally, start: Tally) -> Self {
        let rate = self.recent_rate(now);
        Self {
            rate,
            stock: self.stock.min(rate * STOCK_LASTS_S),
            ..Self::beginning(start)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_that_ran_low_does_not_shrink_the_first_block_of_the_next() {
        let sizing = Sizing {
            block: None,
            max_block: 10_000,
            scarce: true,
        };
        let at = Instant::now();
        let tally = |issued| Tally { at, issued };
        let busy = [1_000, 2_000].map(tally).into_iter();
        let busy = busy.fold(Traffic::beginning(tally(0)), Traffic::seen_again);
        let next = busy.carried_over(tally(2_000), tally(0));
        assert_eq!(sizing.block_for(busy, 0, 50), 1);
        assert_eq!(sizing.block_for(next.seen_again(tally(0)), 0, 10_000), 100);
    }
}
