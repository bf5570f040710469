//! The Snowflake generator, mostly on simulated clocks.

#[path = "../support/mod.rs"]
mod support;

mod admin;
mod backfill;
mod calls;
mod clocks;
mod crash_loops;
mod crowds;
mod definitions;
mod losses;
mod nodes;
mod outages;
mod sequence;

use std::rc::Rc;
use std::time::Duration;

use nivid::{Id, Layout, Node, Result, Snowflake, SnowflakeBuilder};
use support::ms;
use support::world::{Process, World};

const LEASE: Duration = ms(5_000);
const TIMEOUT: Duration = ms(10_000);

fn orders() -> SnowflakeBuilder {
    Snowflake::builder("orders").lease(LEASE)
}

fn pinned(node: u64) -> SnowflakeBuilder {
    orders().node(Node::Pinned(node))
}

fn preset(name: &str) -> Layout {
    Layout::preset(name).unwrap()
}

/// Fields that count milliseconds from 1970.
fn custom(fields: &str) -> Layout {
    Layout::custom(fields, 0, ms(1)).unwrap()
}

/// A generator in a simulated process. Dropping it is a crash, unless that process has other owners.
struct Running {
    process: Rc<Process>,
    ids: Snowflake,
}

fn start(world: &Rc<World>, settings: SnowflakeBuilder) -> Result<Running> {
    start_in(world.process(), settings)
}

fn start_with_clock_off(
    world: &Rc<World>,
    by_ms: i64,
    settings: SnowflakeBuilder,
) -> Result<Running> {
    let process = world.process();
    process.host.step_clock(by_ms);
    start_in(process, settings)
}

fn start_in(process: Rc<Process>, settings: SnowflakeBuilder) -> Result<Running> {
    let opening = process
        .driver
        .open_snowflake(settings, process.store.clone());
    let ids = process.world.run(opening)?;
    Ok(Running { process, ids })
}

impl Running {
    fn next(&self) -> Result<Id> {
        self.process.world.run(self.ids.next_async())
    }

    #[track_caller]
    fn id(&self) -> Id {
        self.next().unwrap()
    }

    #[track_caller]
    fn take(&self, count: usize) -> Vec<Id> {
        let mut ids = vec![Id::new(0); count];
        self.process
            .world
            .run(self.ids.fill_async(&mut ids))
            .unwrap();
        ids
    }

    /// One ID after each `pause`, none of which may have to wait.
    fn trickle(&self, count: usize, pause: Duration) -> Vec<Id> {
        let one = |_| {
            self.process.world.pass(pause);
            self.ids.try_next().unwrap()
        };
        (0..count).map(one).collect()
    }

    fn node(&self) -> u64 {
        self.ids.health().node.unwrap()
    }

    fn time_of(&self, id: Id) -> i64 {
        self.ids.layout().decode(id).unwrap().unix_ms()
    }

    fn field_of(&self, id: Id, name: &str) -> u64 {
        self.ids.layout().decode(id).unwrap().field(name).unwrap()
    }

    /// Steps the clock and lets a millisecond pass: a tick that is under way may be finished by
    /// the monotonic clock, without a look at the wall clock.
    fn step_clock(&self, by_ms: i64) {
        self.process.host.step_clock(by_ms);
        self.process.world.pass(ms(1));
    }

    fn close(&self) -> Result<()> {
        self.process.world.run(self.ids.close_async())
    }
}

impl std::fmt::Debug for Running {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.ids.health().fmt(f)
    }
}
