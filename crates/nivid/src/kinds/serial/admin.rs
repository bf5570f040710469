//! Looking at and raising a serial.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use futures_lite::future::block_on;

use super::DecodedSerial;
use super::builder::Plan;
use super::key::Key;
use super::permutation::Permutation;
use crate::admin::{CountStatus, Holder};
use crate::kinds::blocks::CountAdmin;
use crate::reserve::keys;
use crate::{Error, Result, Store};

/// Over 250 years of days.
const MAX_PERIODS: usize = 100_000;
/// A short number's shuffle is a table, so only this many are kept at a time.
const MAX_SHUFFLES: usize = 400;

/// Blocking calls on a serial's records, made by
/// [`SerialBuilder::admin`](crate::SerialBuilder::admin).
pub struct SerialAdmin {
    records: CountAdmin,
    plan: Plan,
    force: bool,
}

impl SerialAdmin {
    pub(super) fn new(plan: Plan, store: Arc<dyn Store>) -> Self {
        let terms = plan.terms.clone();
        Self {
            records: CountAdmin { terms, store },
            plan,
            force: false,
        }
    }

    /// Lets [`raise`](Self::raise) skip most of a period for a few `{random}` numbers.
    #[must_use]
    pub fn force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Reads how far the present period has come. It writes nothing.
    pub fn status(&self) -> Result<CountStatus> {
        block_on(async {
            let ledger = self.records.ledger().await?;
            let stamp = self
                .plan
                .template
                .stamp(ledger.wall_us().div_euclid(1_000_000))?;
            let status = self
                .records
                .status(&ledger, &self.plan.count_of(stamp.period()))
                .await?;
            Ok(CountStatus {
                period: Some(stamp.period().to_owned()),
                ..status
            })
        })
    }

    /// Keeps new blocks above each of `serials` in its own period, and lets a serial go on that
    /// stopped because the store went back. Returns the holders of those periods' latest blocks.
    ///
    /// A `{random}` number is turned back into its count, so give every serial that was issued, not
    /// the largest. Nothing is raised if `serials` has an error, or, without
    /// [`force`](Self::force), if so few of them lie so far up that another key must have made them.
    pub fn raise(
        &self,
        serials: impl IntoIterator<Item = Result<DecodedSerial>>,
    ) -> Result<Vec<Holder>> {
        let (plan, records) = (&self.plan, &self.records);
        let ledger = block_on(records.ledger())?;
        let key = match plan.template.is_random() {
            true => Some(block_on(Key::read(plan, &ledger))?.ok_or_else(|| self.keyless())?),
            false => None,
        };
        block_on(plan.terms.identity.open(&ledger))?;
        let mut holders = Vec::new();
        for (period, floor) in self.floors(key, serials)? {
            holders.extend(block_on(records.raise(
                &ledger,
                &plan.count_of(&period),
                floor,
            ))?);
        }
        Ok(holders)
    }

    fn floors(
        &self,
        key: Option<Key>,
        serials: impl IntoIterator<Item = Result<DecodedSerial>>,
    ) -> Result<BTreeMap<String, u64>> {
        // For each period, its floor and how many serials were given.
        let mut floors = BTreeMap::<String, (u64, u64)>::new();
        let mut shuffles = BTreeMap::<String, Permutation>::new();
        for serial in serials {
            let serial = serial?;
            let period = serial.period();
            if serial.number() >= 10u64.pow(self.plan.template.digits()) {
                let (number, name) = (serial.number(), self.plan.terms.name());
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
                        &self.plan,
                        &keys::count(self.plan.terms.name(), Some(period)),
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

    /// Under another key, counts lie all over the period, and a raise cannot be undone.
    fn check_spread(&self, period: &str, floor: u64, given: u64) -> Result<()> {
        let capacity = 10u64.pow(self.plan.template.digits());
        let is_suspect = floor > capacity / 2 && given < floor / 4;
        if !is_suspect || self.force || !self.plan.template.is_random() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the {given} given of {} for the period {period} would use up {floor} of its {capacity} \
             numbers, so another key or generator probably made them; start with the next period \
             or another prefix, or add --force",
            self.plan.terms.name()
        )))
    }

    fn keyless(&self) -> Error {
        Error::invalid(format!(
            "the store has no key for {}, so these numbers were not made from it, or the key is \
             lost; restore the store, or start with the next period or another prefix",
            self.plan.terms.name()
        ))
    }

    /// Clears the stored definition, so that the name can be opened with another template or zone,
    /// whose serials can equal the old ones. The key and the counts stay. Stop its processes first:
    /// only the holder of a period's latest block is noticed, for ten minutes.
    pub fn forget_definition(&self) -> Result<()> {
        block_on(self.records.forget_definition())
    }
}

impl fmt::Debug for SerialAdmin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SerialAdmin")
            .field("name", &self.plan.terms.name())
            .finish_non_exhaustive()
    }
}
