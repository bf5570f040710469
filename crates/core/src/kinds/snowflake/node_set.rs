//! The node IDs that a generator may choose from.

use std::fmt;
use std::ops::RangeInclusive;

use crate::{Error, Result};

/// One range or more. They rise, and have a gap between them.
pub(super) struct NodeSet(Vec<RangeInclusive<u64>>);

impl NodeSet {
    /// The ranges may overlap, and come in any order.
    pub(super) fn new(mut ranges: Vec<RangeInclusive<u64>>) -> Result<Self> {
        ranges.sort_by_key(|range| *range.start());
        let mut merged = Vec::<RangeInclusive<u64>>::new();
        for (low, high) in ranges.into_iter().map(RangeInclusive::into_inner) {
            match merged.last_mut() {
                _ if low > high => {
                    return Err(Error::invalid(format!(
                        "the node range {low}-{high} is empty; write {high}-{low}"
                    )));
                }
                Some(last) if low <= last.end().saturating_add(1) => {
                    *last = *last.start()..=high.max(*last.end());
                }
                _ => merged.push(low..=high),
            }
        }
        if merged.is_empty() {
            return Err(Error::invalid(
                "the list of node IDs is empty; give a range such as 16-31",
            ));
        }
        Ok(Self(merged))
    }

    pub(super) fn lowest(&self) -> u64 {
        *self.0[0].start()
    }

    pub(super) fn highest(&self) -> u64 {
        *self.0[self.0.len() - 1].end()
    }

    pub(super) fn count(&self) -> u64 {
        self.0.iter().map(size).sum()
    }

    pub(super) fn contains(&self, node: u64) -> bool {
        self.0.iter().any(|range| range.contains(&node))
    }

    /// The node ID at `place`, from 0, among those that are not in `used`, which rises.
    pub(super) fn unused_at(&self, mut place: u64, used: &[u64]) -> Option<u64> {
        self.0.iter().find_map(|range| {
            let used = used.iter().filter(|node| range.contains(node));
            let unused = size(range) - used.clone().count() as u64;
            if place >= unused {
                place -= unused;
                return None;
            }
            Some(used.fold(range.start() + place, |node, used| {
                node + u64::from(*used <= node)
            }))
        })
    }
}

fn size(range: &RangeInclusive<u64>) -> u64 {
    range.end() - range.start() + 1
}

impl fmt::Display for NodeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |range: &RangeInclusive<u64>| match size(range) {
            1 => range.start().to_string(),
            _ => format!("{} to {}", range.start(), range.end()),
        };
        f.write_str(&Vec::from_iter(self.0.iter().map(show)).join(", "))
    }
}
