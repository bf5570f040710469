//! What a Snowflake ID costs in a batch.
//!
//! A batch takes about a microsecond, so a few cache misses can double it. The target is judged
//! both with and without a warm-up.

use std::hint::black_box;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use nivid::{ClockMode, Id};

use super::Section;
use crate::bursts::{BURST_IDS, Contestant, race};
use crate::report::{Figure, Report, Target};
use crate::{peers, process};

pub const SECTION: Section = Section {
    name: "fill",
    about: "time per Snowflake ID, in one batch a tick",
    run,
    child: None,
};

fn run(report: &mut Report) -> Result<()> {
    for (warm, name) in [(false, "fill, no warm-up"), (true, "fill, warm caches")] {
        let figures = measure(warm)?;
        report.versus(
            name,
            "ns",
            figures[0].value,
            &figures[1..],
            Target::AtMost(0.5),
        );
    }
    Ok(())
}

fn measure(warm: bool) -> Result<Vec<Figure>> {
    let store = process::scratch()?;
    let nivid = || peers::nivid(peers::builder(ClockMode::Exact), &store);
    let blank = peers::snowflake_me()?.next_id()?;
    let contestants = [
        batch("nivid", warm, nivid, Id::default(), |generator, ids| {
            generator.fill(ids).expect("IDs");
        })?,
        batch(
            "snowflake_me",
            warm,
            peers::snowflake_me,
            blank,
            |generator, ids| {
                ids.clear();
                generator.next_ids_into(BURST_IDS, ids).expect("IDs");
            },
        )?,
        batch("snowid", warm, peers::snowid, 0, |generator, ids| {
            generator.generate_batch(ids)
        })?,
    ];
    race(1, &contestants)
}

/// Everyone writes into a buffer that is already allocated. The warm-up uses a second generator,
/// so that the timed one still pays for its new tick.
fn batch<'a, G: Sync + 'a, T: Clone + Send + 'a>(
    name: &'static str,
    warm: bool,
    open: impl Fn() -> Result<G>,
    blank: T,
    fill: fn(&G, &mut Vec<T>),
) -> Result<Contestant<'a>> {
    let buffer = Arc::new(Mutex::new(vec![blank; BURST_IDS]));
    let filler = |generator: G| {
        let buffer = Arc::clone(&buffer);
        move || {
            let mut buffer = buffer.lock().expect("no burst panicked");
            fill(&generator, &mut buffer);
            black_box(&*buffer);
        }
    };
    let timed = filler(open()?);
    let contestant = Contestant::batch(name, move |_| timed());
    Ok(if warm {
        contestant.after(filler(open()?))
    } else {
        contestant
    })
}
