//! One tag's reserved IDs, and Leaf's rules for when to reserve more and how many.

use std::ops::Range;
use std::time::{Duration, Instant};

/// The size doubles if a block lasts less than this, and halves if it lasts twice as long.
const PACE: Duration = Duration::from_mins(15);
const LARGEST_GROWN: u32 = 1_000_000;

#[derive(Default)]
pub(super) struct Blocks {
    current: Range<u64>,
    /// Where a tenth of the current block is used.
    fetch_from: u64,
    ahead: Option<Range<u64>>,
    /// The size and time of the latest block. The first does not count: the second follows it
    /// after only a tenth.
    latest: Option<(u32, Instant)>,
    /// The end of the latest block.
    pub(super) end: Option<u64>,
}

impl Blocks {
    pub(super) fn take(&mut self) -> Option<u64> {
        if self.current.is_empty() {
            self.current = self.ahead.take()?;
            self.fetch_from = self.current.start + (self.current.end - self.current.start) / 10;
        }
        self.current.next()
    }

    pub(super) fn wants_more(&self) -> bool {
        self.ahead.is_none() && self.current.start >= self.fetch_from
    }

    /// Never less than the row's `step`.
    pub(super) fn next_size(&self, step: u32, now: Instant) -> u32 {
        let Some((size, fetched)) = self.latest else {
            return step;
        };
        step.max(match now.duration_since(fetched) {
            lasted if lasted < PACE && size <= LARGEST_GROWN / 2 => size * 2,
            lasted if lasted >= PACE * 2 => size / 2,
            _ => size,
        })
    }

    pub(super) fn add(&mut self, start: u64, size: u32, now: Instant) {
        let end = start + u64::from(size);
        self.latest = self.end.replace(end).map(|_| (size, now));
        self.ahead = Some(start..end);
    }

    pub(super) fn discard(&mut self) {
        *self = Self {
            end: self.end,
            ..Self::default()
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_follows_how_long_a_block_lasted() {
        let now = Instant::now();
        let after = |size, minutes| {
            let mut blocks = Blocks::default();
            blocks.add(1, 100, now);
            assert_eq!(blocks.next_size(100, now), 100);
            blocks.add(101, size, now);
            blocks.next_size(100, now + Duration::from_mins(minutes))
        };
        let sizes = [14, 15, 29, 30].map(|minutes| after(400, minutes));
        assert_eq!(sizes, [800, 400, 400, 200]);
        assert_eq!(after(100, 30), 100);
        assert_eq!(after(500_000, 0), 1_000_000);
        assert_eq!(after(500_001, 0), 500_001);
    }
}
