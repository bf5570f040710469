//! The span of time, the IDs in the future, and the traffic.

use nivid::Layout;
use nivid::time::format_time;

use super::{Period, Times};

/// Generators run a little ahead, and clocks differ: only what is further off is "the future".
const FUTURE_AFTER_MS: i64 = 10_000;
const MAX_PERIODS: u64 = 12;

pub(super) fn of_unix_ms(
    times: impl Iterator<Item = i64> + Clone,
    now_unix_ms: i64,
) -> Option<Times> {
    let unix = Layout::preset("unix").expect("it is a preset");
    of_ticks(
        times.filter_map(|time| time.try_into().ok()),
        &unix,
        now_unix_ms,
    )
}

pub(super) fn of_ticks(
    ticks: impl Iterator<Item = u64> + Clone,
    layout: &Layout,
    now_unix_ms: i64,
) -> Option<Times> {
    let elapsed_ms = (now_unix_ms + FUTURE_AFTER_MS - layout.epoch_unix_ms()).max(0);
    let present = (elapsed_ms as u128 * 1000 / layout.tick().as_micros()) as u64;
    let (mut first, mut last, mut last_past, mut future) = (u64::MAX, 0, 0, 0);
    for tick in ticks.clone() {
        (first, last) = (first.min(tick), last.max(tick));
        if tick > present {
            future += 1;
        } else {
            last_past = last_past.max(tick);
        }
    }
    let time = |tick| format_time(layout.unix_ms_of_tick(tick));

    let mut traffic = Vec::new();
    if first <= present {
        let width = (last_past - first) / MAX_PERIODS + 1;
        let mut counts = vec![0; ((last_past - first) / width + 1) as usize];
        // Sorted ticks stay in one period for long, which spares the division.
        let (mut period, mut start, mut run) = (0, first, 0);
        for tick in ticks.filter(|&tick| tick <= present) {
            if tick.wrapping_sub(start) >= width {
                counts[period as usize] += std::mem::take(&mut run);
                period = (tick - first) / width;
                start = first + period * width;
            }
            run += 1;
        }
        counts[period as usize] += run;
        let period = |(at, count)| Period {
            from: time(first + at * width),
            count,
        };
        traffic.extend((0..).zip(counts).map(period));
    }
    (first <= last).then(|| Times {
        first: time(first),
        last: time(last),
        future,
        traffic,
    })
}
