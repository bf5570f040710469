//! Looking at and raising count records.

use std::sync::Arc;

use super::common::CommonPlan;
use super::count::{Count, is_missing};
use super::lift::Lift;
use crate::kinds::definition::{Purpose, StoreView};
use crate::kinds::keyed::TenantKey;
use crate::kinds::operating::context::AdminContext;
use crate::kinds::operating::holder::Holder;
use crate::kinds::operating::repair::Repair;
use crate::reserve::{Definition, Floor, Pause, RecordStore, Reservation, keys};
use crate::{Error, ErrorKind, Result, Store};

/// A counter, or one period of a serial, as its store has it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CountStatus {
    /// A serial's period: the values of its date, down to the day.
    pub period: Option<String>,
    /// The key whose count this is.
    pub key: Option<String>,
    /// Under `per_key`, if no key was named: how many keys there are. The numbers below are then
    /// those of a new key.
    pub keys: Option<KeyCount>,
    /// Where the next block starts: a counter's value, or a serial's count before any shuffling.
    pub next: u64,
    /// How many numbers no process has reserved yet.
    pub remaining: u64,
    /// How many numbers there are in all.
    pub capacity: u64,
    /// Who has the latest block. Processes that took earlier ones may still be using them.
    pub holder: Option<Holder>,
    /// What needs attention, each with its remedy.
    pub findings: Vec<String>,
}

/// How many keys a counter, or one period of a serial, has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyCount {
    /// How many count towards the limit.
    pub used: u64,
    /// The limit, `max_keys`.
    pub limit: u64,
}

pub(crate) struct CountAdmin {
    pub(crate) common: CommonPlan,
    pub(crate) context: AdminContext,
    /// The one key that the calls are about.
    pub(crate) tenant: Option<TenantKey>,
}

impl CountAdmin {
    pub(crate) fn new(common: &CommonPlan, store: Arc<dyn Store>) -> Self {
        Self {
            context: AdminContext::new(store, common.timeout, common.identity.store_id.clone()),
            common: common.clone(),
            tenant: None,
        }
    }

    /// Checks a key that the operator gave.
    pub(crate) fn tenant_of(&self, key: &str) -> Result<TenantKey> {
        match self.common.per_key {
            Some(_) => TenantKey::new(key),
            None => Err(Error::invalid(format!(
                "{} has one count, and none for each key; leave out the key",
                self.common.name()
            ))),
        }
    }

    /// The refusal of a call that needs to know which key's count is meant.
    pub(crate) fn lacks_key(&self) -> Error {
        let message = format!("{} has a count for each key", self.common.name());
        Error::invalid(message)
            .with_remedy("say whose is meant with {key}, or in a table of IDs with {key_column}")
    }

    /// `next` in the result is a position.
    pub(crate) async fn status(&self, records: &RecordStore, count: &Count) -> Result<CountStatus> {
        let (common, positions) = (&self.common, &count.positions);
        let view = common.identity.peek(records, Purpose::Issue).await?;
        let unknown = Definition::default();
        let definition = view.as_ref().map_or(&unknown, |it| &it.definition);
        let floor = count.read_floor(records, definition).await?;
        let (stored, history) = records.read_with_history::<Reservation>(&count.key).await?;
        let record = stored.map(|stored| stored.record);
        let is_lost = match record {
            Some(_) => history.is_some_and(|history| history.is_copy),
            None => is_missing(records, common.name(), &count.key).await?,
        };
        let is_unknown_key = common.per_key.is_some()
            && view.as_ref().is_ok_and(|it| !it.knows_key(record.as_ref()));
        let lost = is_lost.then(|| {
            let message = format!(
                "the record {} is gone, or is a copy; run `nivid recover`",
                count.key
            );
            Error::new(ErrorKind::StoreWentBack, message)
        });
        let next = count
            .next_after(record.as_ref())
            .max(floor)
            .min(positions.end);
        let held = record.filter(|record| !record.given_back);
        let holder = held.map(|record| Holder::new(&record, None, None));
        let (remaining, capacity) = (positions.end - next, positions.end - positions.start);

        let durability = records.once_in_survey("", records.durability()).await?;
        let errors = [
            view.map_or_else(Some, |it| {
                it.count_refusal(&count.key, count.first_claim_ms, is_unknown_key)
                    .or(lost)
            }),
            common.check_durability(records, &durability).err(),
            (remaining == 0).then(|| count.exhausted_error()),
        ];
        let mut findings: Vec<String> = errors.iter().flatten().map(ToString::to_string).collect();
        if (1..capacity / 10).contains(&remaining) {
            findings.push(format!(
                "only {remaining} of {capacity} numbers are left; plan a move to longer IDs"
            ));
        }
        Ok(CountStatus {
            period: None,
            key: count.tenant.as_ref().map(|it| it.as_str().to_owned()),
            keys: None,
            next,
            remaining,
            capacity,
            holder,
            findings,
        })
    }

    /// Keeps each count record at or above its position in `floors`, and ends the generator's pause.
    /// Returns the processes that can still issue below, in which case the pause stays. `present`
    /// is the count that callers draw from.
    pub(crate) async fn raise(
        &self,
        mut floors: Vec<(String, u64)>,
        present: &Count,
    ) -> Result<Vec<Holder>> {
        let (name, identity) = (self.common.name(), &self.common.identity);
        let mut repair = Repair::begin(&self.context, Some(name)).await?;
        repair.counts_first_release = true;
        let view = identity.peek(&repair.records, Purpose::Repair).await??;
        floors.retain(|(key, _)| view.closure(key).is_none());
        if !self.context.force {
            check_up_to_date(&repair.records, &view, &floors, present).await?;
        }
        let loss = repair.root.last_loss().map(|loss| loss.id.clone());
        let mut floor_keys = Vec::new();
        for (key, floor) in floors {
            let (key, raise) = (keys::count_floor(&key), |record: &mut Floor| {
                if floor > record.floor {
                    record.raised_after = loss.clone();
                }
                record.raise(floor);
                Ok(())
            });
            repair.records.edit(&key, raise).await?;
            floor_keys.push(key);
        }
        repair.signal().await?;
        let silent = repair.await_processes(Some(name)).await?;
        if silent.is_empty() {
            repair.mark_as_bounds(name, &floor_keys).await?;
            // The definition is written last, because a name whose definition was lost can issue as
            // soon as it has one again.
            let view = identity
                .open(&repair.records, Purpose::Repair, None)
                .await?;
            // A record that is still missing would pause the store again.
            for key in &view.definition.counts {
                Lift::default().write(&repair.records, name, key).await?;
            }
            repair.resume(name, false).await?;
        }
        Ok(silent)
    }

    /// Undoes the last raise of `count`, unless a block has been claimed from there.
    pub(crate) async fn forget_floor(&self, count: &Count) -> Result<()> {
        if self.common.per_key.is_some() && count.tenant.is_none() {
            return Err(self.lacks_key());
        }
        let name = self.common.name();
        let mut repair = Repair::begin(&self.context, Some(name)).await?;
        let key = keys::count_floor(&count.key);
        let raised = repair.records.floor(&key).await?;
        let check_unclaimed = async |records: &RecordStore| match records
            .read::<Reservation>(&count.key)
            .await?
        {
            Some(stored) if !raised.earlier.is_empty() && stored.record.ceiling >= raised.floor => {
                Err(Error::invalid(format!(
                    "{name} has reserved numbers above its last raise, and a count never goes \
                         down; go on from there"
                )))
            }
            _ => Ok(()),
        };
        check_unclaimed(&repair.records).await?;
        repair.undo_raise(name, &key, &raised).await?;
        // Until a process has heard of this, it can still claim from the floor that it knows.
        repair.await_processes(Some(name)).await?;
        check_unclaimed(&repair.records).await
    }
}

/// Refuses to end a pause with a number from before the loss, as when a deploy script repeats an
/// old `raise`.
async fn check_up_to_date(
    records: &RecordStore,
    view: &StoreView,
    floors: &[(String, u64)],
    present: &Count,
) -> Result<()> {
    let Some(pause) = view.open_pause() else {
        return Ok(());
    };
    let mut is_news = false;
    for (key, floor) in floors {
        let before = records.floor(&keys::count_floor(key)).await?;
        is_news |= *floor > before.floor || before.raised_after.as_ref() == Some(&pause.id);
    }
    let given = floors.iter().find(|(key, _)| *key == present.key);
    let reached = given.map_or(0, |(_, floor)| *floor);
    let record = records.read::<Reservation>(&present.key).await?;
    let claimed_from = record.map_or(0, |stored| stored.record.last_claim_start());
    if is_news && reached.max(present.positions.start) >= claimed_from {
        return Ok(());
    }
    Err(out_of_date(records, pause, ""))
}

/// `whose` follows "higher numbers", if it is not empty.
pub(crate) fn out_of_date(records: &RecordStore, pause: &Pause, whose: &str) -> Error {
    let problem = format!(
        "it already knows of higher numbers{whose} than those given, which may be out of date"
    );
    pause.error(&records.location(), &problem).with_remedy(
        "give the highest that is in use now, or run `nivid recover`. Only if none higher was ever \
         issued, add {force}",
    )
}
