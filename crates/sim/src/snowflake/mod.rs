//! The Snowflake workload, and its scenarios.

mod checker;
mod settings;
mod user;

use std::sync::{Arc, Mutex};

use nivid::{Layout, Node};

use crate::Check;
use crate::user::{ANY_PACE_MS, User, any_longest_use_us};
use crate::world::{
    MILLISECOND, Process, SECOND, START_UNIX_US, Script, Workload, World, lock, run,
};
use checker::{Checker, tick_of};
use user::Snowflakes;

const STORM_US: u64 = 3 * SECOND;

struct Fleet {
    layout: Layout,
    checker: Arc<Mutex<Checker>>,
    steady: Option<Steady>,
}

/// A fleet whose generators take any node ID and stay open.
struct Steady {
    /// When each process opens one more.
    newcomers_at_us: Option<u64>,
}

impl Fleet {
    fn user(&self, process: &Process, number: u64) -> User<Snowflakes> {
        let world = &process.world;
        let (node, longest_use_us) = match self.steady {
            Some(_) => (Node::Auto, None),
            None => (
                settings::any_node(world, &self.layout),
                any_longest_use_us(world),
            ),
        };
        User {
            process: process.clone(),
            name: format!("{process}/g{number}"),
            kind: Snowflakes {
                builder: settings::builder(world, &self.layout, node),
                checker: Arc::clone(&self.checker),
            },
            longest_gaps_ms: ANY_PACE_MS,
            tidy: false,
            longest_use_us,
        }
    }

    /// Runs the library's `raise`, with an ID from around now.
    fn raise(&self, world: &World) {
        let unix_ms = (START_UNIX_US + world.now_us() + world.draw(0..=SECOND)) / 1000 - 300;
        let raised = self.layout.make(unix_ms as i64, &[]).and_then(|above| {
            world.note(format_args!("raise above {above}"));
            let builder = settings::builder(world, &self.layout, Node::Auto);
            builder.admin(world.connect_operator())?.raise(above)?;
            Ok(above)
        });
        match raised {
            Ok(above) => {
                world.count("raise", 1);
                let floor_tick = &mut lock(&self.checker).floor_tick;
                *floor_tick = (tick_of(&self.layout, above) + 1).max(*floor_tick);
            }
            Err(error) => world.fail(Check::UnexpectedError, format!("raise gave {error}")),
        }
    }
}

impl Workload for Fleet {
    fn start(&self, process: &Process) {
        for number in 1..=process.world.pick(&[1, 1, 2, 3]) {
            process.spawn(self.user(process, number).run());
        }
        if let Some(at_us) = self.steady.as_ref().and_then(|it| it.newcomers_at_us) {
            let newcomer = self.user(process, 0);
            process.spawn(async move {
                let process = &newcomer.process;
                process.sleep(at_us - process.world.now_us()).await;
                newcomer.run().await;
            });
        }
    }
}

pub(crate) fn under_faults(world: &World) {
    let fleet = Fleet {
        layout: settings::layout(world, settings::CROWDED),
        checker: Arc::default(),
        steady: None,
    };
    let raise: &dyn Fn() = &|| fleet.raise(world);
    let raises = 0..world.pick(&[0, 0, 1, 2]);
    let script = Script {
        machines: world.pick(&[1, 2, 3]),
        processes: world.pick(&[1, 2, 3, 5]),
        storm_us: STORM_US,
        skew_us: 0,
        faults: true,
        interventions: raises.map(|_| (world.draw(0..=STORM_US), raise)).collect(),
    };
    run(world, &fleet, script);
}

/// No other fault strikes, so every generator renews between the backup and the restore, and owes
/// an alarm. Those that start afterwards may repeat others' IDs: that is outside the promise.
pub(crate) fn across_a_restore(world: &World) {
    let backup_us = world.draw(0..=500 * MILLISECOND);
    let restore_us = world.draw(SECOND..=SECOND + 200 * MILLISECOND);
    // A process that saw the store before it was emptied opens nothing more on it.
    let (flush, newcomers) = world.pick(&[(true, false), (false, false), (false, true)]);
    let backup_us = backup_us.max(u64::from(newcomers) * 300 * MILLISECOND);
    let fleet = Fleet {
        layout: settings::layout(world, settings::ROOMY),
        checker: Arc::default(),
        steady: Some(Steady {
            newcomers_at_us: newcomers.then_some(restore_us + 1),
        }),
    };
    let back_up = || {
        if !flush {
            world.back_up_store();
        }
    };
    let restore = || {
        world.restore_store();
        let mut checker = lock(&fleet.checker);
        checker.store_went_back = true;
        checker.may_overlap = newcomers;
    };
    let script = Script {
        machines: 2,
        processes: world.pick(&[1, 2, 3]),
        storm_us: restore_us,
        skew_us: 0,
        faults: false,
        interventions: vec![(backup_us, &back_up), (restore_us, &restore)],
    };
    run(world, &fleet, script);
}
