//! A serial's clock, and the date as it was last printed.

use std::sync::Arc;
use std::time::Duration;

use super::dated::DatedTemplate;
use super::template::Template;
use crate::clock::{Calibration, Freshness, Timeline};
use crate::host::Host;
use crate::reserve::Driver;
use crate::{Health, Result};

/// A smaller step back does not bring back the day before. Either way nothing repeats.
const MAX_STEP: Duration = Duration::from_secs(10);

pub(super) struct Calendar {
    host: Arc<dyn Host>,
    timeline: Timeline,
    /// Says whether `second` still holds. A simulated clock is read each time.
    freshness: Option<Freshness>,
    calibration: Calibration,
    /// The Unix second of the last reading of the clock, whoever made it.
    second: i64,
    /// The date as it was last printed, and its Unix second.
    dated: Option<(i64, DatedTemplate)>,
    order_breaks: u64,
}

impl Calendar {
    pub(super) fn new(driver: &Driver) -> Self {
        let host = driver.host();
        Self {
            host: Arc::clone(host),
            timeline: Timeline::new(host.monotonic(), host.wall(), MAX_STEP),
            freshness: driver.is_real_time().then(|| Freshness::new(host, true)),
            calibration: Calibration::default(),
            second: 0,
            dated: None,
            order_breaks: 0,
        }
    }

    /// The time that a serial would now be dated from.
    pub(super) fn now_us(&mut self) -> i64 {
        let count = self.freshness.as_ref().map_or(0, Freshness::count);
        let (monotonic, wall) = (self.host.monotonic(), self.host.wall());
        let mut reading = self.timeline.read(monotonic, wall);
        if reading.behind.is_some() {
            self.timeline.restart(monotonic, wall);
            self.order_breaks += 1;
            reading = self.timeline.read(monotonic, wall);
        }
        self.second = reading.now_us.div_euclid(1_000_000);
        if let Some(freshness) = &self.freshness {
            // The reading was rounded down to a microsecond.
            let left_us = 999_999 - reading.now_us.rem_euclid(1_000_000);
            let left = Duration::from_micros(left_us as u64);
            freshness.trust(&mut self.calibration, count, monotonic, left);
        }
        reading.now_us
    }

    #[inline]
    pub(super) fn present_second(&mut self) -> i64 {
        if !self.freshness.as_ref().is_some_and(Freshness::holds) {
            self.now_us();
        }
        self.second
    }

    #[inline]
    pub(super) fn dated(&mut self, template: &Template, second: i64) -> Result<&DatedTemplate> {
        if self.dated.as_ref().is_some_and(|(at, _)| *at != second) {
            self.dated = None;
        }
        match &mut self.dated {
            Some((_, dated)) => Ok(dated),
            none => Ok(&none.insert((second, template.dated(second)?)).1),
        }
    }

    pub(super) fn last_dated(&self) -> Option<&DatedTemplate> {
        self.dated.as_ref().map(|(_, dated)| dated)
    }

    /// What it has seen the clock do.
    pub(super) fn health(&self) -> Health {
        Health {
            clock_steps: self.timeline.steps(),
            order_breaks: self.order_breaks,
            ..Health::default()
        }
    }
}
