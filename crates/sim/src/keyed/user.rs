//! How a keyed generator is opened and called, and what its callers may be given.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use nivid_core::{Error, ErrorKind, Generator, Result};

use super::subject::{CountName, Tenants};
use crate::Check;
use crate::user::{Open, SimulatedKind, check_error};
use crate::world::{Process, lock};

pub(super) struct Watched {
    generator: Generator,
    process: Process,
    tenants: Tenants,
    name: Arc<str>,
    highest: Mutex<BTreeMap<CountName, u64>>,
}

impl SimulatedKind for Tenants {
    type Open = Watched;
    const EXPLAINED: &[ErrorKind] = &[ErrorKind::StoreUnavailable, ErrorKind::ClockSkew];

    async fn open(&self, process: &Process, name: &str) -> Result<Watched> {
        let (world, driver, store) = (&process.world, process.driver(), process.store());
        let opened = match &self.template {
            None => (driver.open_counter(Self::counter(world), store).await).map(Generator::from),
            Some(template) => {
                let builder = Self::serial(world, template);
                (driver.open_serial(builder, store).await).map(Generator::from)
            }
        };
        Ok(Watched {
            generator: opened.inspect_err(|error| self.read_advice(error))?,
            process: process.clone(),
            tenants: self.clone(),
            name: name.into(),
            highest: Mutex::default(),
        })
    }
}

impl Tenants {
    fn read_advice(&self, error: &Error) {
        let mut issued = lock(&self.issued);
        match error.message() {
            advice if advice.contains("recover --new-keys") => issued.lacks_key = true,
            advice if advice.contains("recover --new") => issued.lacks_name = true,
            _ => {}
        }
    }
}

impl Watched {
    fn fail(&self, check: Check, what: String) {
        (self.process.world).fail(check, format!("{} {what}", self.name));
    }

    fn parse(&self, key: &'static str, text: &str) -> Option<(CountName, u64)> {
        let (period, digits) = match self.tenants.template {
            None => ("", text),
            Some(_) => text.strip_prefix(key)?.strip_prefix('-')?.split_once('-')?,
        };
        Some(((key, period.to_owned()), digits.parse().ok()?))
    }

    /// `highest` and `floor` are as the call began.
    fn check(
        &self,
        key: &'static str,
        text: String,
        highest: &BTreeMap<CountName, u64>,
        floor: u64,
    ) {
        let world = &self.process.world;
        world.count("id", 1);
        world.note(format_args!("{} issues {text} for {key}", self.name));
        let Some((count, number)) = self.parse(key, &text) else {
            return self.fail(Check::Malformed, format!("issued {text:?} for {key}"));
        };
        let rises = !(self.tenants.template.as_ref()).is_some_and(|it| it.is_random());
        if rises && highest.get(&count) >= Some(&number) {
            self.fail(Check::UnreportedFall, format!("fell to {text} for {key}"));
        }
        if number < floor {
            self.fail(
                Check::BelowFloor,
                format!("issued {text} for {key}, below {floor}"),
            );
        }
        lock(&self.highest).insert(count.clone(), number);
        let mut issued = lock(&self.tenants.issued);
        let numbers = issued.numbers.entry(count).or_default();
        match numbers.insert(number, (Arc::clone(&self.name), text)) {
            None => {}
            Some((first, _)) if first != self.name && world.ranges_may_overlap() => {
                world.count("repeat outside the promise", 1)
            }
            Some((first, text)) => {
                self.fail(
                    Check::RepeatedId,
                    format!("issued {text} for {key}, as {first} had"),
                );
            }
        }
    }
}

impl Open for Watched {
    async fn call(&self) -> Result<()> {
        let world = &self.process.world;
        let key = world.pick(self.tenants.keys);
        let floor = lock(&self.tenants.issued).floors.get(key).copied();
        let (ids, highest) = (self.generator.for_key(key)?, lock(&self.highest).clone());
        let mut texts = vec![String::new(); world.pick(&[1, 1, 2, 20])];
        let result = match world.one_in(3) {
            true => ids.try_next_text().map(|text| texts = vec![text]),
            false => ids.fill_text_async(&mut texts).await,
        };
        if let Err(error) = &result {
            texts.truncate(error.filled());
            self.tenants.read_advice(error);
            check_error(world, &self.name, error, Tenants::EXPLAINED);
        }
        for text in texts {
            self.check(key, text, &highest, floor.unwrap_or(0));
        }
        result
    }

    fn check_health(&self) {
        let (world, health) = (
            &self.process.world,
            self.generator.health().unwrap_or_default(),
        );
        let used = lock(&self.highest).len() as u64;
        world.count(
            "closed key",
            used.saturating_sub(health.open_keys.unwrap_or(0)),
        );
        world.count("alarm", health.store_alarms);
        if health.store_alarms > 0 && world.losses() == 0 {
            self.fail(Check::FalseAlarm, "has an alarm".to_owned());
        }
    }

    fn pause(&self) -> Option<Error> {
        self.generator.health()?.pause
    }

    async fn close(&self) -> Result<()> {
        self.generator.close_async().await
    }
}
