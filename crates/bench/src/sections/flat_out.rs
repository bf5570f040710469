//! Whether a caller that never pauses gets every ID of every tick, without spinning.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use nivid::ClockMode;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use super::Section;
use crate::report::{Report, Target, median};
use crate::{peers, process};

pub const SECTION: Section = Section {
    name: "flat-out",
    about: "one thread calls next_id without pause, max_ahead = 0",
    run,
    child: None,
};

const LAYOUT_IDS_PER_SECOND: u32 = 4_096_000;
/// Each round asks for a second's IDs, and so spans a renewal.
const ROUNDS: usize = 5;

fn run(report: &mut Report) -> Result<()> {
    for (name, clock) in [("exact", ClockMode::Exact), ("ticker", ClockMode::Ticker)] {
        let store = process::scratch()?;
        let ids = peers::nivid(peers::builder(clock).max_ahead(Duration::ZERO), &store)?;
        let (mut rates, mut shares) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            let (began, cpu_before) = (Instant::now(), cpu_seconds()?);
            for _ in 0..LAYOUT_IDS_PER_SECOND {
                black_box(ids.next_id()?);
            }
            let seconds = began.elapsed().as_secs_f64();
            rates.push(100.0 / seconds);
            shares.push(100.0 * (cpu_seconds()? - cpu_before) / seconds);
        }
        let what = format!("{name}: share of 4,096,000 a second");
        report.absolute(&what, "%", median(&mut rates), Target::AtLeast(99.0));
        let what = format!("{name}: share of a core");
        report.absolute(&what, "%", median(&mut shares), Target::AtMost(15.0));
    }
    Ok(())
}

/// User and system time of all threads.
fn cpu_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_SELF)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}
