//! The workload of counters and serials with a count for each key, and its scenarios.

mod operator;
mod subject;
mod user;

use crate::user::{ANY_PACE_MS, User, any_longest_use_us};
use crate::world::{Faults, Loss, Process, SECOND, Script, Workload, World, lock, run};
use subject::Tenants;

const STORM_US: u64 = 2 * SECOND;

struct Fleet {
    tenants: Tenants,
    loses_writes: bool,
}

impl Workload for Fleet {
    fn start(&self, process: &Process) {
        let world = &process.world;
        for number in 1..=world.pick(&[1, 1, 2]) {
            let user = User {
                process: process.clone(),
                name: format!("{process}/g{number}"),
                kind: self.tenants.clone(),
                longest_use_us: any_longest_use_us(world),
                longest_gaps_ms: ANY_PACE_MS,
                tidy: false,
            };
            process.spawn(user.run());
        }
    }

    fn operate(&self, process: &Process) {
        let (inside, tenants) = (process.clone(), self.tenants.clone());
        match self.loses_writes {
            true => process.spawn(operator::end_pauses(inside, tenants)),
            false => process.spawn(operator::run_raises(inside, tenants)),
        }
    }
}

fn storm<'a>(world: &World, faults: Faults) -> Script<'a> {
    Script {
        machines: world.pick(&[1, 2, 3]),
        processes: world.pick(&[1, 2, 3]),
        storm_us: world.scaled(STORM_US),
        skew_us: world.pick(&[0, SECOND as i64]),
        faults,
        interventions: Vec::new(),
        power_cuts: Vec::new(),
    }
}

pub(crate) fn under_faults(world: &World) {
    let fleet = Fleet {
        tenants: Tenants::any(world, world.draw(0..=STORM_US), &["seq", "random"]),
        loses_writes: false,
    };
    if fleet.tenants.template.is_none() {
        world.plan_errands(world.pick(&[1, 2]), STORM_US);
    }
    run(world, &fleet, storm(world, Faults::All));
}

pub(crate) fn across_losses(world: &World) {
    world.slow_down();
    let mut script = storm(world, Faults::SparingClocks);
    let midnight_us = world.pick(&[world.draw(0..=script.storm_us), 3_600 * SECOND]);
    let fleet = Fleet {
        tenants: Tenants::any(world, midnight_us, &["seq"]),
        loses_writes: true,
    };
    let kinds = [Loss::Failover, Loss::Restore, Loss::Restart, Loss::Rollback];
    let losses = world.plan_losses(&kinds, script.storm_us);
    let issued = &fleet.tenants.issued;
    let lose = |loss| {
        move || {
            world.lose_writes(loss);
            lock(issued).floors.clear();
        }
    };
    let strikes: Vec<_> = losses.iter().map(|(at, loss)| (*at, lose(*loss))).collect();
    for (at_us, strike) in &strikes {
        script.interventions.push((*at_us, strike));
    }
    run(world, &fleet, script);
}
