//! Judges what the callers of one opening are given. It sees nothing but the public API.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use nivid_core::{Error, ErrorKind, Health};

use super::checker::Period;
use super::settings::{Dated, PERIOD_DIGITS, Shape};
use super::subject::Counts;
use crate::Check;
use crate::user::check_error;
use crate::world::{Process, lock};

/// After a step back a serial's time may be 10 s ahead of the clock, and so 11 printed seconds.
const LONGEST_LEAD_S: i64 = 11;

pub(super) struct Watch {
    pub(super) process: Process,
    pub(super) counts: Counts,
    name: Arc<str>,
    /// The floor as the opening began, and how many losses there had been.
    floor: (u64, u32),
    past: Mutex<Past>,
}

#[derive(Clone, Default)]
struct Past {
    highest: BTreeMap<Period, u64>,
    /// The period of the latest number, and the zone's offset then.
    latest: Option<(Period, i32)>,
    /// The period in which a call was told that the store went back.
    stopped_in: Option<Period>,
    resumed: bool,
}

/// How things stood as a call began.
pub(super) struct Mark {
    past: Past,
    clock: usize,
    floor: u64,
    pub(super) never_waits: bool,
}

fn period_of(date: &str) -> Option<Period> {
    date.get(..PERIOD_DIGITS)?.parse().ok()
}

impl Watch {
    /// To be made before the opening begins.
    pub(super) fn new(process: &Process, name: &str, counts: Counts) -> Self {
        let floor = (
            lock(&counts.checker).floor.for_openings,
            process.world.losses(),
        );
        Self {
            process: process.clone(),
            counts,
            name: name.into(),
            floor,
            past: Mutex::default(),
        }
    }

    fn fail(&self, check: Check, what: String) {
        self.process
            .world
            .fail(check, format!("{} {what}", self.name));
    }

    pub(super) fn mark(&self) -> Mark {
        // A loss may take a floor with it.
        let own_floor = match self.floor {
            (floor, losses) if losses == self.process.world.losses() => floor,
            _ => 0,
        };
        Mark {
            floor: lock(&self.counts.checker).floor.for_calls.max(own_floor),
            past: lock(&self.past).clone(),
            clock: self.process.clock_mark(),
            never_waits: self.counts.never_waits_at(self.process.world.now_us()),
        }
    }

    pub(super) fn check_call(&self, mark: &Mark, texts: Vec<String>, error: Option<&Error>) {
        let (world, shape) = (&self.process.world, &self.counts.shape);
        if !texts.is_empty() {
            world.count("id", texts.len() as u64);
            world.note(format_args!("{} issues {texts:?}", self.name));
        }
        let (mut highest, mut dated) = (mark.past.highest.clone(), (String::new(), 0));
        for text in &texts {
            let Some((date, period, number)) = self.parse(text) else {
                return self.fail(Check::Malformed, format!("issued {text:?}"));
            };
            if let Shape::Serial(serial) = shape
                && date != dated.0
            {
                dated = (date.to_owned(), self.check_date(serial, mark, date));
            }
            if !shape.rises() && lock(&self.counts.checker).issued.is_empty() {
                // Nothing brings back a key that the store and every holder have lost.
                world.make_writes_safe();
            }
            lock(&self.counts.checker).add(world, &self.name, period, number);
            if shape.rises()
                && let Some(before) = highest.insert(period, number)
                && before >= number
            {
                self.fail(
                    Check::UnreportedFall,
                    format!("issued {text} after {before}"),
                );
            }
            if number < mark.floor {
                self.fail(
                    Check::BelowFloor,
                    format!("issued {text}, below {}", mark.floor),
                );
            }
            self.check_stop(mark, period);
            self.remember(period, number, dated.1);
        }
        lock(&self.counts.checker).serials.extend(texts);
        if let Some(error) = error {
            self.check_refusal(mark, error);
        }
    }

    /// The date, period and number, if `text` is one that the settings allow.
    fn parse<'a>(&self, text: &'a str) -> Option<(&'a str, Period, u64)> {
        let (date, period, digits) = match &self.counts.shape {
            Shape::Counter(_) => ("", 0, text),
            Shape::Serial(serial) => {
                let parts = text.split_once('-');
                let (date, digits) = parts.filter(|it| it.1.len() == serial.digits as usize)?;
                (date, period_of(date)?, digits)
            }
        };
        let number: u64 = digits.parse().ok()?;
        let (first, step, capacity) = self.counts.shape.numbers();
        let above = number.checked_sub(first)?;
        (above.is_multiple_of(step) && above / step < capacity).then_some((date, period, number))
    }

    /// Returns the zone's offset at that date.
    fn check_date(&self, serial: &Dated, mark: &Mark, date: &str) -> i32 {
        let (seconds, has_fallen) = self.process.clock_since(mark.clock);
        let leads = 0..=LONGEST_LEAD_S * i64::from(has_fallen);
        let moments = leads.flat_map(|lead| seconds.iter().map(move |second| second + lead));
        let found = moments
            .map(|second| serial.at(second))
            .find(|it| it.0 == date);
        if found.is_none() {
            self.fail(Check::WrongDate, format!("printed {date} at {seconds:?}"));
        }
        found.map_or(0, |(_, offset)| offset)
    }

    fn check_stop(&self, mark: &Mark, period: Period) {
        let Some(stopped_in) = mark.past.stopped_in else {
            return;
        };
        let event = match lock(&self.counts.checker).is_remedied {
            _ if period != stopped_in => "resumed by period",
            true => "resumed by the operator",
            false => return self.fail(Check::IgnoredAlarm, "went on with no remedy".to_owned()),
        };
        if !std::mem::replace(&mut lock(&self.past).resumed, true) {
            self.process.world.count(event, 1);
        }
    }

    fn remember(&self, period: Period, number: u64, offset: i32) {
        let (world, mut past) = (&self.process.world, lock(&self.past));
        let highest = past.highest.entry(period).or_default();
        *highest = number.max(*highest);
        if let Some(before) = past.latest.replace((period, offset))
            && before != (period, offset)
        {
            world.count("new period", (period > before.0).into());
            world.count(
                "new period without a wait",
                (period > before.0 && self.counts.never_waits_at(world.now_us())).into(),
            );
            world.count("hour skipped", (offset > before.1).into());
            world.count("hour repeated", (offset < before.1).into());
        }
    }

    fn check_refusal(&self, mark: &Mark, error: &Error) {
        let (shape, mut checker) = (&self.counts.shape, lock(&self.counts.checker));
        let period = || match shape {
            Shape::Counter(_) => Some(0),
            Shape::Serial(serial) => {
                period_of(&serial.at(*self.process.clock_since(mark.clock).0.last()?).0)
            }
        };
        let explained = match error.kind() {
            ErrorKind::Exhausted if shape.is_scarce() => {
                checker.exhausted.extend(period());
                ErrorKind::Exhausted
            }
            ErrorKind::StoreWentBack if self.process.world.losses() > 0 => {
                lock(&self.past).stopped_in = period();
                ErrorKind::StoreWentBack
            }
            ErrorKind::WouldBlock if mark.never_waits => {
                return self.fail(Check::Stall, format!("got {error}"));
            }
            _ => ErrorKind::StoreUnavailable,
        };
        check_error(&self.process.world, &self.name, error, &[explained]);
    }

    pub(super) fn check_waits(&self, before: u64, after: u64) {
        if after > before {
            self.fail(Check::Stall, format!("waited {} times", after - before));
        }
    }

    pub(super) fn check_health(&self, health: &Health) {
        let world = &self.process.world;
        world.count("wait", health.waits);
        world.count("order break", health.order_breaks);
        world.count("alarm", health.store_alarms);
        if health.store_alarms > 0 && world.losses() == 0 {
            self.fail(
                Check::FalseAlarm,
                format!("has {} alarms", health.store_alarms),
            );
        }
    }
}
