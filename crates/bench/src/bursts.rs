//! Times calls that take nanoseconds, in short bursts that the contestants take in turn.
//!
//! Noise from the machine then falls on all of them alike, and the median leaves out the bursts
//! that were interrupted.

use std::hint::{black_box, spin_loop};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::pinned::move_to_core;
use crate::report::{Figure, median};

/// Under half of a tick's 4,096 IDs, so that nobody waits for the next one.
pub const BURST_IDS: usize = 2000;
/// Over a millisecond, so that every burst pays for a new tick; not a whole number of them, so
/// that bursts fall on every part of one.
const ROUND: Duration = Duration::from_micros(1618);
const ROUNDS: u32 = 1500;
/// A thread that starts later than this would not be contending with the others.
const LATEST_START: Duration = Duration::from_micros(1);
const FEWEST_BURSTS: usize = 30;

pub struct Contestant<'a> {
    name: &'static str,
    burst: Box<dyn Fn(usize) + Sync + 'a>,
    rehearsal: Option<Box<dyn Fn() + Sync + 'a>>,
}

impl<'a> Contestant<'a> {
    /// `burst` makes as many IDs as it is told.
    pub fn batch(name: &'static str, burst: impl Fn(usize) + Sync + 'a) -> Self {
        Self {
            name,
            burst: Box::new(burst),
            rehearsal: None,
        }
    }

    /// Runs `rehearsal` untimed before each burst, to fill the caches. For races of one thread.
    pub fn after(mut self, rehearsal: impl Fn() + Sync + 'a) -> Self {
        self.rehearsal = Some(Box::new(rehearsal));
        self
    }

    /// `next` makes one ID, and is inlined in the loop.
    pub fn single<T>(name: &'static str, next: impl Fn() -> T + Sync + 'a) -> Self {
        Self::batch(name, move |count| {
            for _ in 0..count {
                black_box(next());
            }
        })
    }
}

/// Each contestant's median nanoseconds an ID, with `threads` sharing every burst.
pub fn race(threads: usize, contestants: &[Contestant<'_>]) -> Result<Vec<Figure>> {
    let start = Instant::now() + ROUND;
    let runs: Vec<_> = thread::scope(|scope| {
        let run = move |nth| {
            // Left to the scheduler, two threads may take turns on one core, and never contend.
            if threads > 1 {
                move_to_core(nth)?;
            }
            Ok(run_slots(start, BURST_IDS / threads, contestants))
        };
        let running: Vec<_> = (0..threads)
            .map(|nth| scope.spawn(move || run(nth)))
            .collect();
        let ended = running.into_iter().map(|thread| thread.join());
        ended
            .map(|run| run.expect("a burst panicked"))
            .collect::<Result<_>>()
    })?;
    // A burst lasts until its last thread ends, and counts only if all started on time.
    let length_of = |slot: usize| {
        let mut lengths = runs.iter().map(|run| run[slot]);
        lengths.try_fold(Duration::ZERO, |longest, length| Some(longest.max(length?)))
    };
    let figure = |(place, contestant): (usize, &Contestant<'_>)| {
        let slots = (place..runs[0].len()).step_by(contestants.len());
        let per_id = |length: Duration| length.as_nanos() as f64 / BURST_IDS as f64;
        let mut times: Vec<f64> = slots.filter_map(length_of).map(per_id).collect();
        ensure!(
            times.len() >= FEWEST_BURSTS,
            "only {} of {ROUNDS} bursts started on time; this needs {threads} idle cores",
            times.len()
        );
        Ok(Figure {
            name: contestant.name,
            value: median(&mut times),
        })
    };
    contestants.iter().enumerate().map(figure).collect()
}

/// How long this thread's part of each burst took, or `None` where it came too late.
fn run_slots(start: Instant, ids: usize, contestants: &[Contestant<'_>]) -> Vec<Option<Duration>> {
    let places = contestants.len() as u32;
    let run = |(slot, contestant): (u32, &Contestant<'_>)| {
        let due = start + ROUND / places * slot;
        while Instant::now() < due {
            spin_loop();
        }
        let mut began = Instant::now();
        (began <= due + LATEST_START).then(|| {
            if let Some(rehearsal) = &contestant.rehearsal {
                rehearsal();
                began = Instant::now();
            }
            (contestant.burst)(ids);
            began.elapsed()
        })
    };
    let slots = (0..ROUNDS * places).zip(contestants.iter().cycle());
    slots.map(run).collect()
}
