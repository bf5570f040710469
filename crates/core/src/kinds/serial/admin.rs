//! Looking at and raising a serial.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use futures_lite::future::block_on;

use super::decode::DecodedSerial;
use super::key::Key;
use super::permutation::Permutation;
use super::plan::Plan;
use crate::kinds::blocks::{CountAdmin, CountStatus};
use crate::kinds::operating::forget;
use crate::kinds::operating::holder::Holder;
use crate::reserve::{Definition, Survey, keys, trust};
use crate::setup;
use crate::{Error, Result, Store};

/// Over 250 years of days.
const MAX_PERIODS: usize = 100_000;
/// A short number's shuffle is a table, so only this many are kept at a time.
const MAX_SHUFFLES: usize = 400;

/// Blocking calls on a serial's records, made by
/// [`SerialBuilder::admin`](crate::SerialBuilder::admin).
pub struct SerialAdmin {
    pub(crate) counts: CountAdmin,
    plan: Plan,
}

impl SerialAdmin {
    pub(super) fn new(plan: Plan, store: Arc<dyn Store>) -> Self {
        Self {
            counts: CountAdmin::new(&plan.common, store),
            plan,
        }
    }

    /// Lets [`raise`](Self::raise) take a date in the future, skip most of a period for a few
    /// `{random}` numbers, or end a pause with serials that look out of date.
    #[must_use]
    pub fn force(mut self, force: bool) -> Self {
        self.counts.context.force = force;
        self
    }

    /// Stops waiting for a silent process that is dead: `HOST:PID`, or a host or a pid alone.
    #[must_use]
    pub fn gone(mut self, holder: &str) -> Self {
        self.counts.context.gone.push(holder.to_owned());
        self
    }

    /// Reads how far the present period has come. It writes nothing.
    pub fn status(&self) -> Result<CountStatus> {
        self.status_in(&Survey::default())
    }

    /// [`status`](Self::status), as one of many.
    pub fn status_in(&self, survey: &Survey) -> Result<CountStatus> {
        let (records, second) = (
            self.counts.context.records().surveying(survey),
            self.now_ms().div_euclid(1000),
        );
        let status = block_on(self.counts.status(&records, &self.plan.count_at(second)?))?;
        Ok(CountStatus {
            period: Some(self.plan.template.dated(second)?.period().to_owned()),
            ..status
        })
    }

    fn now_ms(&self) -> i64 {
        self.counts.context.records().wall_us().div_euclid(1000)
    }

    /// As [`raise`](Self::raise), for the last serial issued. `{random}` numbers show no order, so
    /// for them it is refused.
    pub fn raise_above(&self, last: DecodedSerial) -> Result<Vec<Holder>> {
        if self.plan.template.is_random() {
            return Err(Error::invalid(format!(
                "the numbers of {} are random, so {} does not show which others were issued",
                self.plan.common.name(),
                last.text()
            ))
            .with_remedy(
                "give them all with {above_all}, or after a loss use `nivid recover --skip N`",
            ));
        }
        self.raise([Ok(last)])
    }

    /// Keeps the serial's numbers above each of `serials` in its own period, and ends its pause.
    ///
    /// It waits some seconds for the processes that have it open to drop their lower numbers, and
    /// returns those that did not answer. Until it returns none, the raise is not complete.
    ///
    /// A `{random}` number is turned back into its count, so give every serial that was issued, not
    /// the largest. Nothing is raised if `serials` has an error, or, without
    /// [`force`](Self::force), if so few of them lie so far up that another key must have made them.
    pub fn raise(
        &self,
        serials: impl IntoIterator<Item = Result<DecodedSerial>>,
    ) -> Result<Vec<Holder>> {
        block_on(self.raise_async(serials))
    }

    /// [`raise`](Self::raise), on any executor.
    pub async fn raise_async(
        &self,
        serials: impl IntoIterator<Item = Result<DecodedSerial>>,
    ) -> Result<Vec<Holder>> {
        let name = self.plan.common.name();
        let key = match self.plan.template.is_random() {
            true => Some(self.read_key().await?),
            false => None,
        };
        let floors = self.floors(key, serials)?.into_iter();
        let floors: Vec<_> = floors
            .map(|(period, floor)| (keys::count(name, Some(&period)), floor))
            .collect();
        if floors.is_empty() {
            return Err(Error::invalid("no serial was given; give at least one"));
        }
        let present = self.plan.count_at(self.now_ms().div_euclid(1000))?;
        self.counts.raise(floors, &present).await
    }

    async fn read_key(&self) -> Result<Key> {
        let (records, name) = (self.counts.context.records(), self.plan.common.name());
        let (root, _) = trust::peek_root(&records).await?;
        trust::check_store_id(&records, root.as_ref())?;
        setup::check_initialised(&records, root.as_ref())?;
        let stored = records.read::<Definition>(&keys::definition(name)).await?;
        let definition = stored.map(|stored| stored.record).unwrap_or_default();
        Key::of(name, &definition)?.ok_or_else(|| self.keyless())
    }

    fn floors(
        &self,
        key: Option<Key>,
        serials: impl IntoIterator<Item = Result<DecodedSerial>>,
    ) -> Result<BTreeMap<String, u64>> {
        // For each period, its floor and how many serials were given.
        let mut floors = BTreeMap::<String, (u64, u64)>::new();
        let mut shuffles = BTreeMap::<String, Permutation>::new();
        let future_ms = self.now_ms() + self.plan.max_skew.as_millis() as i64;
        for serial in serials {
            let serial = serial?;
            if !self.counts.context.force && serial.unix_ms().is_some_and(|start| start > future_ms)
            {
                return Err(Error::invalid(format!(
                    "{} has the date {}, which is in the future",
                    serial.text(),
                    serial.date().unwrap_or_default()
                ))
                .with_remedy("check the template and its zone, or add {force}"));
            }
            let period = serial.period();
            if serial.number() >= 10u64.pow(self.plan.template.digits()) {
                let (number, name) = (serial.number(), self.plan.common.name());
                return Err(Error::invalid(format!(
                    "{number} has more digits than the numbers of {name}; decode with its template"
                )));
            }
            if shuffles.len() >= MAX_SHUFFLES && !shuffles.contains_key(period) {
                shuffles.pop_first();
            }
            let count = key.map_or(serial.number(), |key| {
                let make = || {
                    key.permutation(
                        &self.plan.template,
                        &keys::count(self.plan.common.name(), Some(period)),
                    )
                };
                shuffles
                    .entry(period.to_owned())
                    .or_insert_with(make)
                    .invert(serial.number())
            });
            let (floor, given) = floors.entry(period.to_owned()).or_default();
            (*floor, *given) = ((count + 1).max(*floor), *given + 1);
            if floors.len() > MAX_PERIODS {
                return Err(Error::invalid(format!(
                    "the serials span more than {MAX_PERIODS} periods; give only the recent ones"
                )));
            }
        }
        let checked = floors.into_iter().map(|(period, (floor, given))| {
            self.check_spread(&period, floor, given)?;
            Ok((period, floor))
        });
        checked.collect()
    }

    /// Refuses a few serials whose counts lie far into the period. Serials that were made with
    /// another key turn into random counts, and raising above those would waste most of the period.
    fn check_spread(&self, period: &str, floor: u64, given: u64) -> Result<()> {
        let capacity = 10u64.pow(self.plan.template.digits());
        let is_suspect = floor > capacity / 2 && given < floor / 4;
        if !is_suspect || self.counts.context.force || !self.plan.template.is_random() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the {given} given of {} for the period {period} would use up {floor} of its {capacity} \
             numbers, so another key or generator probably made them",
            self.plan.common.name()
        )).with_remedy("use other literal text for this one, or add {force}"))
    }

    fn keyless(&self) -> Error {
        Error::invalid(format!(
            "the store has no key for {}, so these numbers were not made from it, or the key is \
             lost; restore a backup that has it, or use another name and other literal text",
            self.plan.common.name()
        ))
    }

    /// Undoes the last `raise` of the present period. It is refused once a block has been claimed
    /// above it.
    pub fn forget_floor(&self) -> Result<()> {
        let count = self.plan.count_at(self.now_ms().div_euclid(1000))?;
        block_on(self.counts.forget_floor(&count))
    }

    /// Clears the stored definition, so that the name can be opened with another template or zone.
    /// The key and the counts stay, and a template that could print the old serials is refused.
    /// This is refused while a process has the serial open.
    pub fn forget_definition(&self) -> Result<()> {
        block_on(forget::definition(
            &self.counts.context,
            self.plan.common.name(),
            false,
        ))
    }

    /// As [`forget_definition`](Self::forget_definition), and the next template may repeat serials.
    pub fn forget_issued(&self) -> Result<()> {
        block_on(forget::definition(
            &self.counts.context,
            self.plan.common.name(),
            true,
        ))
    }
}

impl fmt::Debug for SerialAdmin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SerialAdmin")
            .field("name", &self.plan.common.name())
            .finish_non_exhaustive()
    }
}
