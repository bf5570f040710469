//! What a layout shows in integers: their times, their nodes, and the ID to go on from.

use std::io;

use crate::nodes::NodeTable;
use crate::options::Options;
use crate::report::Report;
use crate::shape::Shape;
use crate::speed::both_if;
use crate::take_over;
use crate::tape::Tape;
use crate::times::{Span, Traffic};

/// Fewer IDs than this are not worth a second thread.
const MANY: usize = 1 << 20;

pub(crate) struct Survey<'a> {
    pub(crate) shape: &'a Shape,
    traffic: Traffic,
    nodes: Option<NodeTable>,
    misfits: u64,
    largest: Option<u64>,
    /// It is not the largest where a field lies above the time.
    latest: u64,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(shape: &'a Shape, ids: &Tape<u64>, now_unix_ms: i64) -> io::Result<Self> {
        let mut span = Span::new(shape.layout.clone(), now_unix_ms);
        ids.for_each(|_, &id| {
            if shape.fits(id) {
                span.add(shape.tick(id));
            }
        })?;
        Ok(Self {
            shape,
            traffic: Traffic::new(span),
            nodes: NodeTable::new(shape),
            misfits: 0,
            largest: None,
            latest: 0,
        })
    }

    /// Takes the next of the distinct IDs, which come in rising order.
    pub(crate) fn add(&mut self, ids: &[u64]) {
        let shape = self.shape;
        let fitting = || ids.iter().copied().filter(|&id| shape.fits(id));
        let (last_tick, mut count) = (self.traffic.last_tick(), 0);
        let ticks = fitting().inspect(|_| count += 1).map(|id| shape.tick(id));
        let add_nodes = || {
            self.nodes
                .iter_mut()
                .for_each(|it| it.add(fitting(), shape))
        };
        let add_times = || self.traffic.add(ticks);
        both_if(ids.len() >= MANY, add_nodes, add_times);
        self.misfits += ids.len() as u64 - count;
        self.largest = fitting().next_back().or(self.largest);
        let latest = fitting().rfind(|&id| shape.tick(id) == last_tick);
        self.latest = latest.unwrap_or(self.latest);
    }

    pub(crate) fn report(self, generator: Option<&str>, options: &Options, report: &mut Report) {
        if self.misfits > 0 {
            report.notes.push(format!(
                "IDs that do not fit the layout `{}`: {}; the times, the nodes and the take-over \
                 leave them out",
                self.shape.layout, self.misfits
            ));
        }
        let Some(largest) = self.largest else { return };
        report.times = self.traffic.report();
        (report.nodes, report.peak) = self.nodes.map(|it| it.report(self.shape)).unzip();
        report.nodes.take_if(|nodes| nodes.fields.is_empty());
        let layout = &self.shape.layout;
        match take_over::snowflake(self.latest, largest, layout, generator, options) {
            Ok(take_over) => report.take_over = Some(take_over),
            Err(error) => {
                let note = format!("Nivid cannot take over: {}", error.message());
                report.notes.push(note);
            }
        }
    }
}
