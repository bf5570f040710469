//! The likely cause of a duplicate, from the rows around its first two places.

use std::io;

use crate::duplicates::Repeat;
use crate::report::Rounded;
use crate::rounding;
use crate::shape::Shape;
use crate::tape::{BLOCK_WEIGHT, Tape};

const SAMPLES: usize = 4096;
/// Rows of two processes reach a table out of order by less than this, as a rule.
const JITTER_MS: i64 = 100;

pub(crate) struct Evidence<'a> {
    ids: &'a Tape<u64>,
    shape: Option<&'a Shape>,
    rounded: Option<&'a Rounded>,
    /// Whether the rows stand as they were written: rising, but not sorted by ID.
    shows_history: bool,
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(
        ids: &'a Tape<u64>,
        shape: Option<&'a Shape>,
        rounded: Option<&'a Rounded>,
    ) -> io::Result<Self> {
        let samples = ids.sample(0..ids.len(), 64)?;
        let falls = samples.windows(2).filter(|pair| pair[0] > pair[1]).count();
        Ok(Self {
            ids,
            shape,
            rounded,
            shows_history: shape.is_some() && falls * 5 <= samples.len() && !is_sorted(ids)?,
        })
    }

    pub(crate) fn likely_cause(&self, repeat: &Repeat<u64>) -> io::Result<Option<String>> {
        let id = repeat.id;
        if let Some(Rounded { by, .. }) = self.rounded.filter(|it| rounding::explains(it, id)) {
            return Ok(Some(format!("different IDs, rounded to one by {by}")));
        }
        let Some(shape) = self.shape.filter(|shape| shape.fits(id)) else {
            return Ok(None);
        };
        let (first, second) = (repeat.indexes[0], repeat.indexes[1]);
        let node = shape.node_name(id);
        let is_same_node = |other: &u64| shape.node(*other) == shape.node(id);
        let cause = if repeat.origins[0].place.file != repeat.origins[1].place.file {
            format!("exports that overlap, or two systems that both ran as {node}")
        } else if !self
            .repeated_in_step(first, second)?
            .iter()
            .all(is_same_node)
        {
            // A fault of one node does not repeat another node's IDs in step with its own.
            "rows that were exported or imported twice".to_owned()
        } else if !self.shows_history {
            format!("two processes that both ran as {node}, or its clock stepping back")
        } else {
            let unix_ms = |id| shape.layout.unix_ms_of_tick(shape.tick(id));
            let between = self.ids.sample(first..second, SAMPLES)?.into_iter();
            let latest = between.filter(is_same_node).map(unix_ms).max();
            if latest.is_some_and(|latest| latest.saturating_sub(unix_ms(id)) > JITTER_MS) {
                format!("the clock of {node} stepping back, perhaps across a restart")
            } else {
                format!("two processes that both ran as {node}, or a slight step back of its clock")
            }
        };
        Ok(Some(cause))
    }

    /// The IDs that stand alike around both indexes.
    fn repeated_in_step(&self, first: usize, second: usize) -> io::Result<Vec<u64>> {
        let reach = SAMPLES.min(second - first);
        let (back, on) = (reach.min(first), reach.min(self.ids.len() - second));
        let one = self.ids.slice(first - back..first + on)?;
        let other = self.ids.slice(second - back..second + on)?;
        let is_alike = |&at: &usize| one[at] == other[at];
        let later = (back..back + on).take_while(is_alike);
        let earlier = (0..back).rev().take_while(is_alike);
        Ok(later.chain(earlier).map(|at| one[at]).collect())
    }
}

fn is_sorted(ids: &Tape<u64>) -> io::Result<bool> {
    let mut last = 0;
    for block in ids.blocks(BLOCK_WEIGHT) {
        let block = block?;
        if block[0] < last || !block.is_sorted() {
            return Ok(false);
        }
        last = block[block.len() - 1];
    }
    Ok(true)
}
