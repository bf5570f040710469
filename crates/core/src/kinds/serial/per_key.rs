//! A serial with a count for each key.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::calendar::Calendar;
use super::key::Key;
use super::permutation::Permutation;
use super::plan::Plan;
use crate::clock::span;
use crate::generator::source::Slots;
use crate::kinds::blocks::{CommonPlan, Count, Sizing};
use crate::kinds::keyed::{PeriodPlan, Series};
use crate::reserve::{Definition, Driver};
use crate::{Health, Result};

pub(crate) struct SerialSeries {
    plan: Arc<Plan>,
    calendar: Calendar,
    secret: Option<Key>,
    /// The Unix second at which the planned period ends.
    ends: Option<i64>,
}

impl Series for SerialSeries {
    type Plan = Plan;
    type Id = String;
    type PerKey = Option<Box<Permutation>>;

    fn new(plan: &Arc<Plan>, driver: &Driver) -> Self {
        Self {
            plan: Arc::clone(plan),
            calendar: Calendar::new(driver),
            secret: None,
            ends: None,
        }
    }

    fn settings(plan: &Plan) -> (&CommonPlan, Sizing) {
        (&plan.common, plan.sizing)
    }

    fn check_key(plan: &Plan, key: &str) -> Result<()> {
        plan.template.check_key(key)
    }

    fn ids(slots: Slots<'_>) -> Result<&mut [String]> {
        slots.texts()
    }

    #[inline]
    fn period(&mut self) -> Result<&str> {
        let second = self.calendar.present_second();
        Ok(self.calendar.dated(&self.plan.template, second)?.period())
    }

    fn plan_period(&mut self) -> Result<PeriodPlan> {
        let (second, template) = (
            self.calendar.now_us().div_euclid(1_000_000),
            &self.plan.template,
        );
        self.ends = template.period_end(second)?;
        Ok(PeriodPlan {
            name: template.dated(second)?.period().to_owned(),
            count: self.plan.count_at(second)?,
            max_skew: template.zone().map(|_| self.plan.max_skew),
        })
    }

    fn time_left(&mut self) -> Option<Duration> {
        let ends_us = self.ends?.saturating_mul(1_000_000);
        Some(span(self.calendar.now_us(), ends_us))
    }

    fn adopt(&mut self, definition: &Definition) -> Result<bool> {
        let secret = Key::of(self.plan.common.name(), definition)?;
        let secret = secret.filter(|_| self.plan.template.is_random());
        Ok(std::mem::replace(&mut self.secret, secret) != secret)
    }

    #[inline]
    fn write(
        &mut self,
        key: &str,
        shuffle: &mut Self::PerKey,
        count: &Count,
        positions: Range<u64>,
        serials: &mut [String],
    ) {
        if let (None, Some(secret)) = (&shuffle, self.secret) {
            let permutation = secret.permutation(&self.plan.template, &count.key);
            *shuffle = Some(Box::new(permutation));
        }
        let dated = self.calendar.last_dated().expect("the period was read");
        for (serial, position) in serials.iter_mut().zip(positions) {
            let number = (shuffle.as_mut()).map_or(position, |it| it.apply(position));
            serial.clear();
            dated.write_for(key, number, serial);
        }
    }

    fn health(&mut self) -> Health {
        self.calendar.health()
    }
}
