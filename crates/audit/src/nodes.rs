//! The node IDs that were seen, and the busiest tick of any.

use nivid::layout::Field;
use nivid::time::{format_duration, format_time};

use crate::report::{Nodes, Peak};
use crate::shape::Shape;

/// Wider node IDs are not counted: there is a table with a place for each.
const MAX_NODE_BITS: u32 = 22;

pub(crate) struct NodeTable {
    /// For each node ID, the number of its latest tick, and how many IDs it has in it.
    latest: Vec<(u32, u32)>,
    /// The tick of the last ID. Ticks are numbered as they come, which halves the table.
    tick: (u64, u32),
    /// A count, and its tick.
    peak: (u32, u64),
}

impl NodeTable {
    pub(crate) fn new(shape: &Shape) -> Option<Self> {
        let bits: u32 = shape.node_fields.iter().map(Field::bits).sum();
        (bits <= MAX_NODE_BITS).then(|| Self {
            latest: vec![(0, 0); 1 << bits],
            tick: (0, 0),
            peak: (0, 0),
        })
    }

    /// Takes the next of the distinct IDs that fit the shape, which come in rising order.
    pub(crate) fn add(&mut self, ids: impl Iterator<Item = u64>, shape: &Shape) {
        let ((mut last_tick, mut number), mut peak) = (self.tick, self.peak);
        for id in ids {
            let (tick, slot) = (shape.tick(id), &mut self.latest[shape.node(id) as usize]);
            (last_tick, number) = (tick, number.wrapping_add(u32::from(tick != last_tick)));
            *slot = (
                number,
                (u32::from(slot.0 == number) * slot.1).saturating_add(1),
            );
            if slot.1 > peak.0 {
                peak = (slot.1, tick);
            }
        }
        (self.tick, self.peak) = ((last_tick, number), peak);
    }

    pub(crate) fn report(self, shape: &Shape) -> (Nodes, Peak) {
        let (latest, (peak, peak_tick)) = (self.latest, self.peak);
        let mut nodes = Nodes {
            fields: shape
                .node_fields
                .iter()
                .map(|field| field.name().to_owned())
                .collect(),
            possible: latest.len() as u64,
            count: 0,
            seen: Vec::new(),
            not_seen: Vec::new(),
        };
        let mut start = 0;
        for alike in latest.chunk_by(|a, b| (a.1 > 0) == (b.1 > 0)) {
            let length = alike.len() as u64;
            let range = [start, start + length - 1];
            start += length;
            if alike[0].1 > 0 {
                nodes.count += length;
                nodes.seen.push(range);
            } else {
                nodes.not_seen.push(range);
            }
        }
        let peak = Peak {
            count: peak.into(),
            capacity: shape.layout.ids_per_tick(),
            tick: format_duration(shape.layout.tick()),
            time: format_time(shape.layout.unix_ms_of_tick(peak_tick)),
        };
        (nodes, peak)
    }
}
