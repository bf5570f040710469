//! The workload of counters and serials, and its scenarios.

mod checker;
mod settings;
mod user;
mod watch;

use std::sync::Arc;

use nivid::Id;

use crate::Check;
use crate::user::{ANY_PACE_MS, User, any_longest_use_us};
use crate::world::{MILLISECOND, Process, SECOND, Script, Workload, World, lock, run};
use settings::{LARGEST, MIDNIGHTS, OFFSET_CHANGES, Shape};
use user::Counts;

const STORM_US: u64 = 2 * SECOND;
const ANY_BLOCK: &[Option<u64>] = &[None, None, Some(1), Some(3), Some(30)];
const ANY_START: &[u64] = &[0, 1, 1_003, LARGEST - 400];
/// A serial reserves the next period's first block this long before it.
const LEAD_US: u64 = 60 * SECOND;

struct Fleet {
    counts: Counts,
    generators: &'static [u64],
    longest_gaps_ms: &'static [u64],
    reopens: bool,
    tidy: bool,
}

impl Fleet {
    /// One generator in each process, which stays open.
    fn steady(shape: Shape, longest_gaps_ms: &'static [u64]) -> Self {
        let counts = Counts {
            shape,
            checker: Arc::default(),
            never_waits: false,
        };
        Self {
            counts,
            generators: &[1],
            longest_gaps_ms,
            reopens: false,
            tidy: true,
        }
    }

    fn restless(shape: Shape) -> Self {
        Self {
            generators: &[1, 1, 2],
            reopens: true,
            tidy: false,
            ..Self::steady(shape, ANY_PACE_MS)
        }
    }

    /// Runs the library's `raise` with all that was issued, and for a counter `margin` more.
    fn raise(&self, world: &World, margin: u64) {
        let (mut checker, store) = (lock(&self.counts.checker), world.connect_operator());
        let raised = match &self.counts.shape {
            Shape::Counter(steps) => {
                let largest = checker.issued.get(&0).and_then(|it| it.keys().next_back());
                let above = largest.unwrap_or(&0) + margin;
                if above > LARGEST - steps.step {
                    return;
                }
                checker.floor = checker.floor.max(above + 1);
                steps
                    .builder(world)
                    .admin(store)
                    .and_then(|admin| admin.raise(Id::new(above)))
            }
            Shape::Serial(dated) => {
                let serials = checker.serials.iter().map(|it| dated.template.decode(it));
                dated
                    .builder(world)
                    .admin(store)
                    .and_then(|admin| admin.raise(serials))
            }
        };
        checker.raised = true;
        world.count("raise", 1);
        world.note(format_args!("raise"));
        if let Err(error) = raised {
            world.fail(Check::UnexpectedError, format!("raise gave {error}"));
        }
    }
}

impl Workload for Fleet {
    fn start(&self, process: &Process) {
        let world = &process.world;
        for number in 1..=world.pick(self.generators) {
            let user = User {
                process: process.clone(),
                name: format!("{process}/g{number}"),
                kind: self.counts.clone(),
                longest_use_us: any_longest_use_us(world).filter(|_| self.reopens),
                longest_gaps_ms: self.longest_gaps_ms,
                tidy: self.tidy,
            };
            process.spawn(user.run());
        }
    }
}

fn storm<'a>(world: &World) -> Script<'a> {
    Script {
        machines: world.pick(&[1, 2, 3]),
        processes: world.pick(&[1, 2, 3]),
        storm_us: STORM_US,
        skew_us: 0,
        faults: true,
        interventions: Vec::new(),
    }
}

fn quiet<'a>(processes: usize, storm_us: u64) -> Script<'a> {
    Script {
        machines: processes,
        processes,
        storm_us,
        skew_us: 0,
        faults: false,
        interventions: Vec::new(),
    }
}

pub(crate) fn counters_under_faults(world: &World) {
    let fleet = Fleet::restless(Shape::counter(world, ANY_START, ANY_BLOCK));
    let raise: &dyn Fn() = &|| fleet.raise(world, world.pick(&[0, 50, 5_000]));
    let raises = 0..world.pick(&[0, 1, 2]);
    let interventions = raises.map(|_| (world.draw(0..=STORM_US), raise)).collect();
    run(
        world,
        &fleet,
        Script {
            interventions,
            ..storm(world)
        },
    );
}

pub(crate) fn serials_under_faults(world: &World) {
    let turn = world.pick(world.pick(&[MIDNIGHTS, OFFSET_CHANGES]));
    let shape = Shape::serial(world, turn, world.draw(0..=STORM_US), &[1, 2, 3, 6]);
    // Setting right a clock that is over 10 s ahead brings back the day before.
    let skew_us = world.pick(&[0, 1, 3, 30]) * SECOND as i64;
    run(
        world,
        &Fleet::restless(shape),
        Script {
            skew_us,
            ..storm(world)
        },
    );
}

pub(crate) fn without_faults(world: &World) {
    let midnight = world.pick(MIDNIGHTS);
    let shape = match world.draw(0..=3) {
        0 => return cross_midnight(world, midnight),
        1 => Shape::counter(world, ANY_START, ANY_BLOCK),
        _ => Shape::serial(world, midnight, world.draw(0..=STORM_US), &[1, 2, 3, 6]),
    };
    let fleet = Fleet {
        reopens: true,
        ..Fleet::steady(shape, ANY_PACE_MS)
    };
    run(world, &fleet, quiet(1, STORM_US));
    lock(&fleet.counts.checker).check_no_gap(world, &fleet.counts.shape);
}

/// Processes start within the last minute of the day, or before it and so need their timers.
fn cross_midnight(world: &World, midnight: settings::Turn) {
    let (turn_us, pace_ms): (u64, &[u64]) = world.pick(&[
        (2 * SECOND, &[30, 300]),
        (LEAD_US + 2 * SECOND, &[1_000, 5_000]),
    ]);
    let mut fleet = Fleet::steady(Shape::serial(world, midnight, turn_us, &[6, 8]), pace_ms);
    fleet.counts.never_waits = true;
    let script = quiet(world.pick(&[1, 2, 3]), turn_us + SECOND);
    run(
        world,
        &fleet,
        Script {
            skew_us: SECOND as i64,
            ..script
        },
    );
}

/// Blocks are small, so every generator reserves between the backup and the restore, and has used
/// up its blocks before the remedy.
pub(crate) fn across_a_restore(world: &World) {
    let (restore_us, raise_us) = (
        world.draw(1_200 * MILLISECOND..=1_400 * MILLISECOND),
        3 * SECOND,
    );
    let (shape, raises) = match world.draw(0..=2) {
        0 => (
            Shape::counter(world, &[1], &[Some(1), Some(3), Some(30)]),
            true,
        ),
        sort => (
            Shape::serial(world, world.pick(MIDNIGHTS), LEAD_US + 2 * raise_us, &[4]),
            sort == 1,
        ),
    };
    // Emptying the store loses the key without which `{random}` cannot be raised.
    let flush = world.one_in(2) && (shape.rises() || !raises);
    // A backup's holder cannot tell that others' later blocks were lost: no promise covers that.
    let processes = if flush { world.pick(&[1, 2]) } else { 1 };
    let fleet = Fleet::steady(shape, &[30]);
    let back_up = || world.back_up_store();
    let restore = || {
        world.restore_store();
        lock(&fleet.counts.checker).store_went_back = true;
    };
    let raise = || fleet.raise(world, 0);
    let mut script = quiet(
        processes,
        raise_us + if raises { 0 } else { LEAD_US + raise_us },
    );
    script.interventions.push((restore_us, &restore));
    if !flush {
        script.interventions.push((300 * MILLISECOND, &back_up));
    }
    if raises {
        script.interventions.push((raise_us, &raise));
    }
    run(world, &fleet, script);
}
