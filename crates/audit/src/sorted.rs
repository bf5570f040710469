//! The IDs of a tape in rising order, within a memory budget: sorted runs on disk, merged.

use std::io;
use std::sync::mpsc::sync_channel;

use crate::record::Record;
use crate::speed::both;
use crate::spool::{Mark, Spool};
use crate::tape::{BLOCK_WEIGHT, Tape};

/// How many runs are merged at once. More are first merged into longer ones.
const MAX_RUNS: usize = 64;
/// How many merged blocks may wait for the analysis.
const BLOCKS_AHEAD: usize = 4;

/// An ID of any kind.
pub(crate) trait Key: Record + Ord {
    fn sorted_copy(ids: &[Self]) -> Vec<Self> {
        let mut sorted = ids.to_vec();
        if !ids.is_empty() {
            let (low, _, high) = sorted.select_nth_unstable(ids.len() / 2);
            both(|| low.sort_unstable(), || high.sort_unstable());
        }
        sorted
    }

    /// A cheap number that equal IDs share, and most others do not.
    fn fingerprint(&self) -> u64;
}

impl Key for u64 {
    fn sorted_copy(ids: &[Self]) -> Vec<Self> {
        crate::sort::sorted_copy(ids)
    }

    #[inline]
    fn fingerprint(&self) -> u64 {
        *self
    }
}

impl Key for Box<str> {
    fn fingerprint(&self) -> u64 {
        let last = self.bytes().rev().take(8);
        last.fold(0, |print, byte| print << 8 | u64::from(byte))
    }
}

/// Gives `visit` all IDs in rising order, a block at a time.
pub(crate) fn for_each_block<T: Key>(
    tape: &Tape<T>,
    memory: usize,
    mut visit: impl FnMut(Vec<T>),
) -> io::Result<()> {
    if let Some(ids) = tape.in_memory() {
        visit(T::sorted_copy(ids));
        return Ok(());
    }
    // The other half is for what the allocator has kept from the reading.
    let mut runs = Runs::new()?;
    let mut batches = tape.blocks(memory / 2);
    let mut next = batches.next();
    while let Some(batch) = next {
        // The batch is dropped here, before the next is read.
        let sorted = T::sorted_copy(&batch?);
        let written;
        (written, next) = both(|| runs.spool.append(&sorted), || batches.next());
        written?;
        runs.end_run();
    }
    let weight = BLOCK_WEIGHT.min(memory / MAX_RUNS / 2);
    while runs.bounds.len() > MAX_RUNS {
        let mut longer = Runs::new()?;
        for group in runs.bounds.chunks(MAX_RUNS) {
            merge(&runs.spool, group, weight, |it| longer.spool.append(&it))?;
            longer.end_run();
        }
        runs = longer;
    }
    // IDs that own text stay on this thread. Where the address space is limited, glibc may find no
    // room for a second thread's heap, and then makes a system call for each allocation.
    if std::mem::needs_drop::<T>() {
        return merge(&runs.spool, &runs.bounds, weight, |block| {
            visit(block);
            Ok(())
        });
    }
    let (sender, blocks) = sync_channel(BLOCKS_AHEAD);
    let send = move |block| {
        sender
            .send(block)
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    };
    let (merged, ()) = both(
        || merge(&runs.spool, &runs.bounds, weight, send),
        || blocks.into_iter().for_each(visit),
    );
    merged
}

/// Sorted runs, one after another in one file.
struct Runs<T> {
    spool: Spool<T>,
    bounds: Vec<(Mark, Mark)>,
}

impl<T: Key> Runs<T> {
    fn new() -> io::Result<Self> {
        let (spool, bounds) = (Spool::new()?, Vec::new());
        Ok(Self { spool, bounds })
    }

    fn end_run(&mut self) {
        let start = self.bounds.last().map(|last| last.1).unwrap_or_default();
        self.bounds.push((start, self.spool.end()));
    }
}

/// Holds a block of each run. No ID still on disk is below the lowest end of a block, so each round
/// gives out all IDs up to that end.
fn merge<T: Key>(
    spool: &Spool<T>,
    bounds: &[(Mark, Mark)],
    weight: usize,
    mut give: impl FnMut(Vec<T>) -> io::Result<()>,
) -> io::Result<()> {
    let start = |&(from, to): &(Mark, Mark)| (spool.stretch(from, to), Vec::new().into_iter());
    let mut runs: Vec<_> = bounds.iter().map(start).collect();
    loop {
        for (rest, block) in runs.iter_mut().filter(|(_, block)| block.len() == 0) {
            *block = rest.next_block(weight)?.into_iter();
        }
        let ends = runs.iter().filter_map(|(_, block)| block.as_slice().last());
        let Some(end) = ends.min().cloned() else {
            return Ok(());
        };
        let mut merged = Vec::new();
        for (_, block) in &mut runs {
            let count = block.as_slice().partition_point(|id| *id <= end);
            merged.extend(block.take(count));
        }
        // The stable sort finds the sorted pieces, and only merges them.
        merged.sort();
        give(merged)?;
    }
}

#[cfg(test)]
mod tests {
    use super::{Key, for_each_block};
    use crate::tape::Tape;

    fn check<T: Key + std::fmt::Debug>(mut ids: Vec<T>) {
        let mut tape = Tape::new();
        for (index, id) in ids.iter().enumerate() {
            tape.push(id.clone());
            if index % 1000 == 500 {
                tape.spill().unwrap();
            }
        }
        ids.sort();
        // From one run to so many that they are merged in three passes.
        for memory in [1 << 20, 4096, 0] {
            let mut sorted = Vec::new();
            for_each_block(&tape, memory, |block| sorted.extend(block)).unwrap();
            assert_eq!(sorted, ids);
        }
    }

    #[test]
    fn sorts_any_number_of_runs() {
        for mask in [0, 7, u64::MAX] {
            let ids = (0..5000_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) & mask);
            check(ids.clone().collect());
            check::<Box<str>>(ids.map(|id| id.to_string().into()).collect());
        }
    }
}
