//! The span of time, the IDs in the future, and the traffic.

use nivid::Layout;
use nivid::time::format_time;

use crate::periods::{self, Periods};
use crate::report::{Period, Times};

/// Generators run a little ahead, and clocks differ: only what is further off is "the future".
pub(crate) const FUTURE_AFTER_MS: i64 = 10_000;

/// The ends of some ticks. They come first, since they decide the periods of the traffic.
pub(crate) struct Span {
    layout: Layout,
    present: u64,
    first: u64,
    last: u64,
    last_past: u64,
}

impl Span {
    pub(crate) fn new(layout: Layout, now_unix_ms: i64) -> Self {
        let elapsed_ms = (now_unix_ms + FUTURE_AFTER_MS - layout.epoch_unix_ms()).max(0);
        Self {
            present: (elapsed_ms as u128 * 1000 / layout.tick().as_micros()) as u64,
            layout,
            first: u64::MAX,
            last: 0,
            last_past: 0,
        }
    }

    /// For ticks that are Unix milliseconds.
    pub(crate) fn of_unix_ms(now_unix_ms: i64) -> Self {
        Self::new(Layout::preset("unix").expect("it is a preset"), now_unix_ms)
    }

    #[inline]
    pub(crate) fn add(&mut self, tick: u64) {
        (self.first, self.last) = (self.first.min(tick), self.last.max(tick));
        self.last_past = (self.last_past).max(if tick > self.present { 0 } else { tick });
    }
}

/// Counts the ticks of a span in its periods.
pub(crate) struct Traffic {
    span: Span,
    periods: Option<Periods>,
    /// Where each count starts: one for the time before the periods, one for each, and the future.
    edges: Vec<u64>,
    counts: Vec<u64>,
}

impl Traffic {
    pub(crate) fn new(span: Span) -> Self {
        let layout = &span.layout;
        let unix_ms = |tick| layout.unix_ms_of_tick(tick);
        let tick_ms = layout.tick().as_millis() as i64;
        let periods = (span.first <= span.present)
            .then(|| periods::covering(unix_ms(span.first), unix_ms(span.last_past), tick_ms))
            .flatten();
        let first_tick = |&start: &i64| {
            let elapsed_ms = (start - layout.epoch_unix_ms()).max(0);
            (elapsed_ms as u128 * 1000).div_ceil(layout.tick().as_micros()) as u64
        };
        let mut edges = vec![0];
        edges.extend(periods.iter().flat_map(|it| &it.starts).map(first_tick));
        edges.push(span.present + 1);
        Self {
            counts: vec![0; edges.len()],
            span,
            periods,
            edges,
        }
    }

    pub(crate) fn last_tick(&self) -> u64 {
        self.span.last
    }

    pub(crate) fn add(&mut self, ticks: impl Iterator<Item = u64>) {
        // Sorted ticks stay in one period for long, which spares the search.
        let (mut at, mut range, mut run) = (0, 0..0, 0);
        for tick in ticks {
            if !range.contains(&tick) {
                self.counts[at] += std::mem::take(&mut run);
                at = self.edges.partition_point(|&edge| edge <= tick) - 1;
                range = self.edges[at]..self.edges.get(at + 1).copied().unwrap_or(u64::MAX);
            }
            run += 1;
        }
        self.counts[at] += run;
    }

    pub(crate) fn report(self) -> Option<Times> {
        let time = |tick| format_time(self.span.layout.unix_ms_of_tick(tick));
        let starts = self.periods.iter().flat_map(|it| &it.starts);
        let period = |(&start, &count)| Period {
            from: format_time(start),
            count,
        };
        (self.span.first <= self.span.last).then(|| Times {
            first: time(self.span.first),
            last: time(self.span.last),
            future: self.counts[self.counts.len() - 1],
            period: self.periods.as_ref().map(|it| it.length.clone()),
            traffic: starts.zip(&self.counts[1..]).map(period).collect(),
        })
    }
}
