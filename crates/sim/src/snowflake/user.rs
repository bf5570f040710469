//! An application's use of one generator: open, call, close or drop, and again.

use std::future::pending;
use std::sync::{Arc, Mutex};

use futures_lite::FutureExt;
use futures_lite::future::zip;
use nivid::{ErrorKind, Id, Result, SnowflakeBuilder};

use super::checker::{Checker, Watched, check_error};
use super::settings::LONGEST_LEASE_MS;
use crate::world::{MILLISECOND, Process, lock};

/// An ID this long after the last fault needed the store again.
const SETTLED_US: u64 = 2 * LONGEST_LEASE_MS * MILLISECOND;

pub(super) struct User {
    pub(super) process: Process,
    pub(super) name: String,
    pub(super) builder: SnowflakeBuilder,
    pub(super) checker: Arc<Mutex<Checker>>,
    /// How long it keeps a generator open during the storm, at most. `None` is throughout.
    pub(super) longest_use_us: Option<u64>,
}

impl User {
    /// Ends once a generator has issued well into the calm. It then leaves its node ID to others.
    pub(super) async fn run(self) {
        let world = &self.process.world;
        world.note(format_args!("{} uses {:?}", self.name, self.builder));
        for opening in 1.. {
            let name = format!("{}.{opening}", self.name);
            let floor_tick = lock(&self.checker).floor_tick;
            let (builder, store) = (self.builder.clone(), self.process.store());
            let opened = self.process.driver().open_snowflake(builder, store);
            let longest_rest_us = match opened.await {
                Ok(generator) => {
                    let watched =
                        Watched::new(&self.process, name, generator, &self.checker, floor_tick);
                    if self.use_and_leave(watched).await {
                        return;
                    }
                    world.pick(&[0, 50 * MILLISECOND])
                }
                Err(error) => {
                    check_error(world, &name, &error);
                    200 * MILLISECOND
                }
            };
            self.process.sleep(world.draw(0..=longest_rest_us)).await;
        }
    }

    /// Says whether it issued in the calm.
    async fn use_and_leave(&self, watched: Watched) -> bool {
        let world = &self.process.world;
        let callers = zip(self.keep_calling(&watched), self.keep_calling(&watched));
        let mut callers = Box::pin(callers);
        let settled = async {
            callers.as_mut().await;
            true
        };
        let settled = self.tire().or(settled).await;
        watched.check_health();
        if world.one_in(3) {
            world.count("drop", 1);
            world.note(format_args!("{} drops its generator", self.name));
            return settled;
        }
        world.count("close", 1);
        world.note(format_args!("{} closes its generator", self.name));
        // As on other threads, the callers go on while it closes.
        let calling = async {
            if !settled {
                callers.await;
            }
            pending().await
        };
        if let Err(error) = watched.generator.close_async().or(calling).await {
            check_error(world, &self.name, &error);
        }
        settled
    }

    /// Never ends in the calm: by then a generator has to recover without being opened again.
    async fn tire(&self) -> bool {
        let world = &self.process.world;
        if let Some(longest_us) = self.longest_use_us {
            self.process.sleep(world.draw(0..=longest_us)).await;
            if world.calm_for_us().is_none() {
                return false;
            }
        }
        pending().await
    }

    async fn keep_calling(&self, watched: &Watched) {
        let world = &self.process.world;
        let longest_gap_us = world.pick(&[8, 30, 30, 300]) * MILLISECOND;
        loop {
            let calm_for_us = world.calm_for_us();
            let gap_us = match self.call(watched).await {
                Ok(()) if calm_for_us > Some(SETTLED_US) => return,
                Err(error) if error.kind() == ErrorKind::Closed => return pending().await,
                Ok(()) if calm_for_us.is_none() => longest_gap_us,
                Err(error) if error.kind() == ErrorKind::WouldBlock => longest_gap_us,
                _ => 100 * MILLISECOND,
            };
            self.process.sleep(world.draw(1..=gap_us)).await;
        }
    }

    async fn call(&self, watched: &Watched) -> Result<()> {
        let (world, generator) = (&self.process.world, &watched.generator);
        let keyed = match watched.is_sharded() {
            true => Some(generator.with_key(world.pick(&["1", "2"]))?),
            false => None,
        };
        let mark = watched.mark();
        let mut ids = Vec::new();
        let result = match (world.draw(0..=2), keyed) {
            (0, None) => generator.try_next().map(|id| ids.push(id)),
            (0, Some(keyed)) => keyed.try_next().map(|id| ids.push(id)),
            (1, None) => generator.next_async().await.map(|id| ids.push(id)),
            (1, Some(keyed)) => keyed.next_async().await.map(|id| ids.push(id)),
            _ => {
                ids.resize(world.pick(&[2, 7, 40]), Id::new(0));
                let filled = match keyed {
                    Some(keyed) => keyed.fill_async(&mut ids).await,
                    None => generator.fill_async(&mut ids).await,
                };
                filled.inspect_err(|error| ids.truncate(error.filled()))
            }
        };
        watched.check_call(mark, &ids, result.as_ref().err());
        result
    }
}
