//! How far `recover` advises to skip.

use std::collections::BTreeMap;

use crate::Result;
use crate::kinds::operating::live_records::live_key_prefixes;
use crate::reserve::presence::Presence;
use crate::reserve::{Definition, RecordStore, Reservation, keys};

/// A process's blocks grow at most this much from one to the next.
const BLOCK_GROWTH: u64 = 16;
/// A steady process takes a block about this often.
const BLOCK_MS: u64 = 600_000;
/// The last block may be one short run's, so a smaller one says nothing of the others' pace.
const SMALLEST_BLOCK: u64 = 1_000;

/// Estimates how many numbers can have been reserved and lost. Each known process, and one more
/// that the store may not know, is allowed two blocks that grew, and one block for each
/// [`BLOCK_MS`] since the record was last written. If its rate takes more, as while blocks are
/// still growing or cannot grow, it is allowed that. The sum is rounded up to a power of ten.
pub(super) async fn suggest_skip(
    records: &RecordStore,
    loss_ms: i64,
    definitions: &BTreeMap<String, Definition>,
) -> Result<u64> {
    let registered = records.read_all::<Presence>(keys::PROCESSES).await?;
    let processes = registered.iter().filter(|(_, it)| !it.record.is_vacant());
    let processes = processes.count() as u64 + 1;
    let mut largest = SMALLEST_BLOCK * 2 * BLOCK_GROWTH;
    for (name, definition) in definitions {
        for pace in paces(records, name, definition, loss_ms).await? {
            let silent_ms = loss_ms.saturating_sub(pace.written_ms).max(0) as u64;
            let blocks = 2 * BLOCK_GROWTH + silent_ms / BLOCK_MS;
            let by_blocks = pace.block.max(SMALLEST_BLOCK).saturating_mul(blocks);
            // A process holds up to two blocks that it has not used.
            let by_rate = (pace.per_second).saturating_mul((silent_ms + 2 * BLOCK_MS) / 1000);
            largest = largest.max(by_blocks).max(by_rate);
        }
    }
    let digits = (largest.saturating_mul(processes) - 1).ilog10() + 1;
    Ok(10u64.saturating_pow(digits))
}

/// How large a count's last block was, how fast it was used, and when it was written.
struct Pace {
    block: u64,
    per_second: u64,
    written_ms: i64,
}

/// All keys count as one, with the largest block and rate, and the latest claim. A key that has
/// been idle for months does not show how old the store's state is.
async fn paces(
    records: &RecordStore,
    name: &str,
    definition: &Definition,
    loss_ms: i64,
) -> Result<Vec<Pace>> {
    let mut paces = Vec::new();
    for key in &definition.counts {
        if let Some(stored) = records.read::<Reservation>(key).await? {
            paces.push(Pace {
                block: stored.record.added,
                per_second: stored.record.per_second,
                written_ms: stored.record.written_ms,
            });
        }
    }
    let (mut block, mut per_second, mut claimed_ms) = (0, 0, None);
    for prefix in live_key_prefixes(name, definition, loss_ms)? {
        let mut walk = records.walk(&prefix);
        while let Some(page) = walk.next_page().await? {
            for (key, text) in page {
                let record = records.parse::<Reservation>(&key, text)?.record;
                block = record.added.max(block);
                per_second = record.per_second.max(per_second);
                // A holder's report was written after the loss.
                if record.claimed_from.is_none() {
                    claimed_ms = claimed_ms.max(Some(record.written_ms));
                }
            }
        }
    }
    paces.push(Pace {
        block,
        per_second,
        written_ms: claimed_ms.unwrap_or(loss_ms),
    });
    Ok(paces)
}
