//! The workload of counters and serials, and its scenarios.

mod checker;
mod operator;
mod settings;
mod subject;
mod user;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use crate::floor::Floor;
use crate::operator::move_store;
use crate::user::{ANY_PACE_MS, User, any_longest_use_us};
use crate::world::{Faults, Loss, NOTICE_US, Process, SECOND, Script, Workload, World, lock, run};
use settings::{LARGEST, MIDNIGHTS, OFFSET_CHANGES, Shape};
use subject::Counts;

const STORM_US: u64 = 2 * SECOND;
const ANY_BLOCK: &[Option<u64>] = &[None, None, Some(1), Some(3), Some(30)];
const ANY_START: &[u64] = &[0, 1, 1_003, LARGEST - 400];
/// A serial reserves the next period's first block this long before it.
const LEAD_US: u64 = 60 * SECOND;

#[derive(Clone, Copy)]
enum Duty {
    None,
    Raise,
    EndPauses { prefers_raise: bool },
    Copy,
}

struct Fleet {
    duty: Duty,
    /// No generator is opened before then.
    first_use_us: u64,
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
            never_waits_from_us: None,
        };
        Self {
            duty: Duty::None,
            first_use_us: 0,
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
            let wait_us = self.first_use_us.saturating_sub(world.now_us());
            process.spawn(async move {
                user.process.sleep(wait_us).await;
                user.run().await;
            });
        }
    }

    fn operate(&self, process: &Process) {
        let (inside, counts) = (process.clone(), self.counts.clone());
        match self.duty {
            Duty::None => {}
            Duty::Raise => process.spawn(operator::run_raises(inside, counts)),
            Duty::EndPauses { prefers_raise } => {
                process.spawn(operator::end_pauses(inside, counts, prefers_raise));
            }
            Duty::Copy => process.spawn(move_store(inside)),
        }
    }
}

fn storm<'a>(world: &World) -> Script<'a> {
    Script {
        machines: world.pick(&[1, 2, 3]),
        processes: world.pick(&[1, 2, 3]),
        storm_us: world.scaled(STORM_US),
        skew_us: 0,
        faults: Faults::All,
        interventions: Vec::new(),
        power_cuts: Vec::new(),
    }
}

pub(crate) fn counters_under_faults(world: &World) {
    let fleet = Fleet {
        duty: Duty::Raise,
        ..Fleet::restless(Shape::counter(world, ANY_START, ANY_BLOCK))
    };
    world.plan_errands(world.pick(&[0, 1, 2]), STORM_US);
    run(world, &fleet, storm(world));
}

pub(crate) fn serials_under_faults(world: &World) {
    let turn = world.pick(world.pick(&[MIDNIGHTS, OFFSET_CHANGES]));
    let mut shape = Shape::serial(
        world,
        turn,
        world.draw(0..=STORM_US),
        &[1, 2, 3, 6],
        ANY_BLOCK,
    );
    if let Shape::Serial(dated) = &mut shape {
        dated.max_skew = Duration::from_secs(60);
    }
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
        _ => Shape::serial(
            world,
            midnight,
            world.draw(0..=STORM_US),
            &[1, 2, 3, 6],
            ANY_BLOCK,
        ),
    };
    let fleet = Fleet {
        reopens: true,
        ..Fleet::steady(shape, ANY_PACE_MS)
    };
    run(world, &fleet, Script::quiet(1, STORM_US));
    lock(&fleet.counts.checker).check_no_gap(world, &fleet.counts.shape);
}

/// Processes start within the last minute of the day, or before it and so need their timers. A
/// block that follows the traffic needs a while to grow.
fn cross_midnight(world: &World, midnight: settings::Turn) {
    const FIXED: &[Option<u64>] = &[Some(5_000)];
    let (turn_us, pace_ms, blocks, grown_us): (u64, &[u64], _, _) = world.pick(&[
        (2 * SECOND, &[30, 300], FIXED, 0),
        (LEAD_US + 2 * SECOND, &[1_000, 5_000], FIXED, 0),
        (2 * LEAD_US, &[1_000], &[None], LEAD_US),
    ]);
    let shape = Shape::serial(world, midnight, turn_us, &[6, 8], blocks);
    let mut fleet = Fleet::steady(shape, pace_ms);
    fleet.counts.never_waits_from_us = Some(grown_us);
    let script = Script::quiet(world.pick(&[1, 2, 3]), turn_us + SECOND);
    run(
        world,
        &fleet,
        Script {
            skew_us: SECOND as i64,
            ..script
        },
    );
}

/// A counter, or a serial whose day ends at `turn_us`. Neither runs out, however much is skipped.
fn roomy_shape(world: &World, turn_us: u64) -> Shape {
    match world.one_in(2) {
        true => Shape::counter(world, &[0, 1, 1_003], ANY_BLOCK),
        false => Shape::serial(world, world.pick(MIDNIGHTS), turn_us, &[10], ANY_BLOCK),
    }
}

pub(crate) fn across_losses(world: &World) {
    world.slow_down();
    let mut script = storm(world);
    let unclaimed_turn_us = script.storm_us + 2 * LEAD_US;
    let turn_us = world.pick(&[world.draw(0..=script.storm_us), LEAD_US, unclaimed_turn_us]);
    let shape = roomy_shape(world, turn_us);
    let is_serial = matches!(shape, Shape::Serial(_));
    let mut kinds = vec![Loss::Failover, Loss::Failover, Loss::Restore, Loss::Restart];
    kinds.push(Loss::Rollback);
    kinds.extend(shape.rises().then_some(Loss::Flush));
    let losses = world.plan_losses(&kinds, script.storm_us);

    let is_steady = world.one_in(3);
    let mut fleet = match is_steady {
        true => Fleet::steady(shape, world.pick(&[&[30, 300], &[3_000]])),
        false => Fleet::restless(shape),
    };
    script.faults = match (is_steady, is_serial) {
        (true, _) => Faults::None,
        (false, true) => Faults::SparingClocks,
        (false, false) => Faults::All,
    };
    if !is_steady && world.one_in(8) {
        fleet.first_use_us = world.draw(0..=script.storm_us);
    }
    script.skew_us = world.pick(&[0, SECOND as i64]);
    // With no operator, such a serial has to go on by itself on the next day.
    if !(is_steady && is_serial && turn_us == unclaimed_turn_us) {
        let prefers_raise = world.one_in(2);
        fleet.duty = Duty::EndPauses { prefers_raise };
    }
    let checker = &fleet.counts.checker;
    let lose = |loss| {
        move || {
            world.lose_writes(loss);
            lock(checker).floor = Floor::default();
        }
    };
    let strikes: Vec<_> = losses.iter().map(|(at, loss)| (*at, lose(*loss))).collect();
    let check_noticed = || world.check_loss_was_noticed();
    for (at_us, strike) in &strikes {
        script.interventions.push((*at_us, strike));
    }
    if let Some(last_us) = losses.iter().map(|it| it.0).max().filter(|_| is_steady) {
        script
            .interventions
            .push((last_us + NOTICE_US, &check_noticed));
    }
    run(world, &fleet, script);
}

pub(crate) fn across_a_copy(world: &World) {
    world.slow_down();
    let script = storm(world);
    let shape = roomy_shape(world, world.draw(0..=script.storm_us + LEAD_US));
    let fleet = Fleet {
        duty: Duty::Copy,
        ..Fleet::restless(shape)
    };
    world.plan_errands(1, script.storm_us);
    run(world, &fleet, script);
}
