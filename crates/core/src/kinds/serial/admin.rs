//! Looking at and raising a serial.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use futures_lite::future::block_on;

use super::decode::DecodedSerial;
use super::key::Key;
use super::permutation::Permutation;
use super::plan::Plan;
use super::prune::{Pruned, Pruning};
use crate::kinds::blocks::{Count, CountAdmin, CountStatus};
use crate::kinds::keyed::{KeyFloors, TenantKey};
use crate::kinds::operating::forget;
use crate::kinds::operating::holder::Holder;
use crate::quote::quoted;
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

    /// Under `per_key`, makes the status, a raise and its undoing be about this key alone. Such a
    /// raise does not end the generator's pause, since it says nothing of the other keys.
    pub fn key(mut self, key: &str) -> Result<Self> {
        self.counts.tenant = Some(self.counts.tenant_of(key)?);
        Ok(self)
    }

    fn count_at(&self, second: i64) -> Result<Count> {
        match &self.counts.tenant {
            Some(tenant) => self.plan.keyed_count_at(tenant, second),
            None => self.plan.count_at(second),
        }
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
        let mut status = block_on(self.counts.status(&records, &self.count_at(second)?))?;
        let period = self.plan.template.dated(second)?.period().to_owned();
        block_on(self.counts.count_keys(&records, &period, &mut status))?;
        Ok(CountStatus {
            period: Some(period),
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
        match self.plan.common.per_key {
            Some(_) => block_on(self.raise_for_keys([Ok((None, last))], false)),
            None => self.raise([Ok(last)]),
        }
    }

    /// Keeps the serial's numbers above each of `serials` in its own period, and ends its pause.
    ///
    /// It waits some seconds for the processes that have it open to drop their lower numbers, and
    /// returns those that did not answer. Until it returns none, the raise is not complete.
    ///
    /// A `{random}` number is turned back into its count, so give every serial that was issued, not
    /// the largest. Nothing is raised if `serials` has an error, or, without
    /// [`force`](Self::force), if so few of them lie so far up that another key must have made them.
    ///
    /// Under `per_key`, each counts for the key that it prints, or for [`key`](Self::key).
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
        if self.plan.common.per_key.is_some() {
            let serials = serials.into_iter().map(|serial| Ok((None, serial?)));
            return self
                .raise_for_keys(serials, self.counts.tenant.is_none())
                .await;
        }
        let mut counter = Counting::new(self, self.read_key().await?);
        // For each period, its floor and how many serials were given.
        let mut given = BTreeMap::<String, (u64, u64)>::new();
        for serial in serials {
            let serial = serial?;
            let floor = counter.floor_above(&serial, &keys::count(name, Some(serial.period())))?;
            let (highest, count) = given.entry(serial.period().to_owned()).or_default();
            (*highest, *count) = (floor.max(*highest), *count + 1);
            if given.len() > MAX_PERIODS {
                return Err(Error::invalid(format!(
                    "the serials span more than {MAX_PERIODS} periods; give only the recent ones"
                )));
            }
        }
        let mut floors = Vec::new();
        for (period, (floor, count)) in given {
            self.check_spread(&period, floor, count)?;
            floors.push((keys::count(name, Some(&period)), floor));
        }
        if floors.is_empty() {
            return Err(Error::invalid("no serial was given; give at least one"));
        }
        let present = self.plan.count_at(self.now_ms().div_euclid(1000))?;
        self.counts.raise(floors, &present).await
    }

    /// As [`raise`](Self::raise), under `per_key`, for serials that each come with their key.
    pub fn raise_keys(
        &self,
        serials: impl IntoIterator<Item = Result<(String, DecodedSerial)>>,
    ) -> Result<Vec<Holder>> {
        let serials = serials
            .into_iter()
            .map(|it| it.map(|(key, serial)| (Some(key), serial)));
        block_on(self.raise_for_keys(serials, self.counts.tenant.is_none()))
    }

    async fn raise_for_keys(
        &self,
        serials: impl IntoIterator<Item = Result<(Option<String>, DecodedSerial)>>,
        of_every_key: bool,
    ) -> Result<Vec<Holder>> {
        let mut counter = Counting::new(self, self.read_key().await?);
        let mut floors = KeyFloors::default();
        for serial in serials {
            let (key, serial) = serial?;
            let tenant = self.tenant_of(&serial, key.as_deref())?;
            let record = tenant.record(self.plan.common.name(), serial.period());
            let floor = counter.floor_above(&serial, &record)?;
            floors.add(record, tenant, floor)?;
        }
        for (record, it) in &floors.0 {
            self.check_spread(
                keys::period_of(record).unwrap_or_default(),
                it.floor,
                it.given,
            )?;
        }
        let second = self.now_ms().div_euclid(1000);
        let (dated, present) = (
            self.plan.template.dated(second)?,
            self.plan.count_at(second)?,
        );
        self.counts
            .raise_keys(floors, of_every_key, dated.period(), &present)
            .await
    }

    /// Whose `serial` is. All that say so must agree.
    fn tenant_of(&self, serial: &DecodedSerial, beside: Option<&str>) -> Result<TenantKey> {
        let named = self.counts.tenant.as_ref().map(TenantKey::as_str);
        let mut keys = [serial.key(), beside, named].into_iter().flatten();
        let key = keys.next().ok_or_else(|| self.counts.lacks_key())?;
        match keys.find(|other| *other != key) {
            None => self.counts.tenant_of(key),
            Some(other) => Err(Error::invalid(format!(
                "{} is of the key {}, and not of {}; give each serial with its own key",
                quoted(serial.text()),
                quoted(key),
                quoted(other)
            ))),
        }
    }

    /// Closes every period that ends before the day `before`, such as `2026-01-01` in the serial's
    /// zone, and deletes its records. Nothing is ever issued from those periods again, whatever a
    /// clock says. After a failure, call it again.
    pub fn prune(&self, before: &str) -> Result<Pruned> {
        block_on(self.prune_async(before))
    }

    /// [`prune`](Self::prune), on any executor.
    pub async fn prune_async(&self, before: &str) -> Result<Pruned> {
        Pruning::check(&self.counts, &self.plan, before)
            .await?
            .run()
            .await
    }

    /// What [`prune`](Self::prune) would do. It writes nothing.
    pub fn rehearse_prune(&self, before: &str) -> Result<Pruned> {
        block_on(async {
            Pruning::check(&self.counts, &self.plan, before)
                .await?
                .rehearse()
                .await
        })
    }

    /// `None` unless its numbers are random.
    async fn read_key(&self) -> Result<Option<Key>> {
        if !self.plan.template.is_random() {
            return Ok(None);
        }
        let (records, name) = (self.counts.context.records(), self.plan.common.name());
        let (root, _) = trust::peek_root(&records).await?;
        trust::check_store_id(&records, root.as_ref())?;
        setup::check_initialised(&records, root.as_ref())?;
        let stored = records.read::<Definition>(&keys::definition(name)).await?;
        let definition = stored.map(|stored| stored.record).unwrap_or_default();
        Key::of(name, &definition)?
            .ok_or_else(|| self.keyless())
            .map(Some)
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
        let count = self.count_at(self.now_ms().div_euclid(1000))?;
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

/// Turns serials back into their counts.
struct Counting<'a> {
    admin: &'a SerialAdmin,
    key: Option<Key>,
    future_ms: i64,
    shuffles: BTreeMap<String, Permutation>,
}

impl<'a> Counting<'a> {
    fn new(admin: &'a SerialAdmin, key: Option<Key>) -> Self {
        Self {
            admin,
            key,
            future_ms: admin.now_ms() + admin.plan.max_skew.as_millis() as i64,
            shuffles: BTreeMap::new(),
        }
    }

    /// The position after that of `serial`, which came from the count with this `record`.
    fn floor_above(&mut self, serial: &DecodedSerial, record: &str) -> Result<u64> {
        let (plan, number) = (&self.admin.plan, serial.number());
        if !self.admin.counts.context.force
            && serial.unix_ms().is_some_and(|start| start > self.future_ms)
        {
            return Err(Error::invalid(format!(
                "{} has the date {}, which is in the future",
                serial.text(),
                serial.date().unwrap_or_default()
            ))
            .with_remedy("check the template and its zone, or add {force}"));
        }
        if number >= 10u64.pow(plan.template.digits()) {
            let name = plan.common.name();
            return Err(Error::invalid(format!(
                "{number} has more digits than the numbers of {name}; decode with its template"
            )));
        }
        let Some(key) = self.key else {
            return Ok(number + 1);
        };
        if self.shuffles.len() >= MAX_SHUFFLES && !self.shuffles.contains_key(record) {
            self.shuffles.pop_first();
        }
        let shuffle = self.shuffles.entry(record.to_owned());
        Ok(shuffle
            .or_insert_with(|| key.permutation(&plan.template, record))
            .invert(number)
            + 1)
    }
}

impl fmt::Debug for SerialAdmin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SerialAdmin")
            .field("name", &self.plan.common.name())
            .finish_non_exhaustive()
    }
}
