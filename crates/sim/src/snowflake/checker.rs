//! Judges what callers are given. It sees nothing but the public API.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use nivid::layout::Role;
use nivid::{Error, Id, Layout, Snowflake};

use super::settings;
use super::user::Snowflakes;
use crate::Check;
use crate::user::{Kind, check_error};
use crate::world::{Process, World, lock};

/// What holds across generators.
#[derive(Default)]
pub(super) struct Checker {
    /// Who issued each ID.
    issued: HashMap<Id, Arc<str>>,
    /// The tick that `raise` keeps generators at or above, if they are opened from now on.
    pub(super) floor_tick: u64,
    pub(super) store_went_back: bool,
    /// Set where the promise no longer holds between generators.
    pub(super) may_overlap: bool,
}

/// A generator's latest ID, and how many order breaks are known to have come before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    last: Option<Id>,
    breaks: u64,
}

/// One opening of a generator, as its callers share it.
pub(super) struct Watched {
    pub(super) generator: Snowflake,
    name: Arc<str>,
    pub(super) world: World,
    checker: Arc<Mutex<Checker>>,
    floor_tick: u64,
    owes_alarm: bool,
    mark: Mutex<Mark>,
}

pub(super) fn tick_of(layout: &Layout, id: Id) -> u64 {
    let time = layout.time_field();
    (id.as_u64() >> time.shift()) & time.max()
}

impl Watched {
    /// `floor_tick` is the checker's, from before the opening began.
    pub(super) fn new(
        process: &Process,
        name: &str,
        generator: Snowflake,
        checker: &Arc<Mutex<Checker>>,
        floor_tick: u64,
    ) -> Self {
        let node = generator.health().node;
        process
            .world
            .note(format_args!("{name} is open on node {node:?}"));
        Self {
            generator,
            name: name.into(),
            world: process.world.clone(),
            checker: Arc::clone(checker),
            floor_tick,
            owes_alarm: !lock(checker).store_went_back,
            mark: Mutex::default(),
        }
    }

    pub(super) fn is_sharded(&self) -> bool {
        self.generator.layout().field_of(Role::Shard).is_some()
    }

    /// To be taken as a call begins: its IDs come after this one.
    pub(super) fn mark(&self) -> Mark {
        *lock(&self.mark)
    }

    /// Takes the IDs of a call that began at `mark` and has just ended.
    pub(super) fn check_call(&self, mark: Mark, ids: &[Id], error: Option<&Error>) {
        let (world, name) = (&self.world, &self.name);
        if let (Some(first), Some(last)) = (ids.first(), ids.last()) {
            world.count("id", ids.len() as u64);
            world.note(format_args!(
                "{name} issues {}: {first} to {last}",
                ids.len()
            ));
            self.check_unique(ids);
            self.check_floor(ids);
            let breaks = self.check_order(mark, ids);
            // A call that failed drew its IDs earlier, and another caller may have drawn since.
            if error.is_none() {
                let mut mark = lock(&self.mark);
                mark.last = Some(*last);
                mark.breaks = mark.breaks.max(breaks);
            }
        }
        if let Some(error) = error {
            check_error(world, name, error, Snowflakes::EXPLAINED);
        }
    }

    fn check_unique(&self, ids: &[Id]) {
        let mut checker = lock(&self.checker);
        for &id in ids {
            if let Some(first) = checker.issued.insert(id, Arc::clone(&self.name))
                && (first == self.name || !checker.may_overlap)
            {
                let detail = format!("{} issued {id}, as {first} had", self.name);
                self.world.fail(Check::RepeatedId, detail);
            }
        }
    }

    fn check_floor(&self, ids: &[Id]) {
        let (layout, floor_tick) = (self.generator.layout(), self.floor_tick);
        if let Some(id) = ids.iter().find(|id| tick_of(layout, **id) < floor_tick) {
            let detail = format!("{} issued {id}, before tick {floor_tick}", self.name);
            self.world.fail(Check::BelowFloor, detail);
        }
    }

    /// Returns the order breaks that are known by now.
    fn check_order(&self, mark: Mark, ids: &[Id]) -> u64 {
        if !settings::rises(self.generator.layout()) {
            return mark.breaks;
        }
        let earlier = std::iter::once(mark.last).chain(ids.iter().copied().map(Some));
        let falls = earlier
            .zip(ids)
            .filter(|(earlier, id)| *earlier >= Some(**id));
        let falls = falls.count() as u64;
        // Asking closes the hot path's window, so asking every time would leave that untested.
        if falls == 0 && !self.world.one_in(16) {
            return mark.breaks;
        }
        self.world.count("fall", falls);
        let breaks = self.generator.health().order_breaks;
        if falls > breaks - mark.breaks {
            let detail = format!(
                "{} went from {:?} to {ids:?}, with order_breaks at {breaks}",
                self.name, mark.last
            );
            self.world.fail(Check::UnreportedFall, detail);
        }
        breaks
    }

    /// Takes the generator's own account, just before it is closed or dropped.
    pub(super) fn check_account(&self) {
        let (world, health) = (&self.world, self.generator.health());
        world.count("node change", health.node_changes);
        world.count("order break", health.order_breaks);
        world.count("wait", health.waits);
        world.count("alarm", health.store_alarms);
        let detail = || format!("{} has {} alarms", self.name, health.store_alarms);
        let checker = lock(&self.checker);
        // A newcomer that claims its node ID above its ceiling looks like any other takeover.
        let displaced = checker.may_overlap && health.node_changes > 0;
        match (checker.store_went_back, health.store_alarms) {
            (false, 1..) => world.fail(Check::FalseAlarm, detail()),
            (true, 0) if self.owes_alarm && !displaced => world.fail(Check::MissedAlarm, detail()),
            _ => {}
        }
    }
}
