//! Counting a generator's keys, and raising one of them or many at once.

use std::collections::BTreeMap;

use super::admission::KeyTally;
use super::tenant_key::TenantKey;
use crate::kinds::blocks::{Count, CountAdmin, CountStatus, KeyCount, Lift, out_of_date};
use crate::kinds::definition::{Purpose, StoreView};
use crate::kinds::operating::holder::Holder;
use crate::kinds::operating::many::for_each;
use crate::kinds::operating::repair::Repair;
use crate::quote::quoted;
use crate::reserve::{Floor, Pause, RecordStore, Reservation, keys};
use crate::{Error, Result};

/// Each takes about 200 bytes.
const MAX_FLOORS: usize = 1_000_000;

/// The floor that one key gets in one period.
pub(crate) struct KeyFloor {
    pub(crate) tenant: TenantKey,
    pub(crate) floor: u64,
    /// How many IDs it was made from.
    pub(crate) given: u64,
}

/// The floors of a raise, by the record of their count.
#[derive(Default)]
pub(crate) struct KeyFloors(pub(crate) BTreeMap<String, KeyFloor>);

impl KeyFloors {
    pub(crate) fn add(&mut self, record: String, tenant: TenantKey, floor: u64) -> Result<()> {
        let known = self.0.entry(record).or_insert(KeyFloor {
            tenant,
            floor,
            given: 0,
        });
        (known.floor, known.given) = (known.floor.max(floor), known.given + 1);
        match self.0.len() <= MAX_FLOORS {
            true => Ok(()),
            false => Err(Error::invalid(format!(
                "the IDs are of more than {MAX_FLOORS} keys and periods; give only those of recent \
                 periods, or raise them in several runs"
            ))),
        }
    }
}

impl CountAdmin {
    /// Under `per_key`, adds to a status of no one key how many keys `period` has. It reads the
    /// tally, and no key's record.
    pub(crate) async fn count_keys(
        &self,
        records: &RecordStore,
        period: &str,
        status: &mut CountStatus,
    ) -> Result<()> {
        let Some(limits) = self.common.per_key.filter(|_| self.tenant.is_none()) else {
            return Ok(());
        };
        let tally = records
            .read::<KeyTally>(&keys::key_tally(self.common.name(), period))
            .await?;
        let (used, limit) = (
            tally.map_or(0, |stored| stored.record.keys),
            limits.max_keys,
        );
        status.keys = Some(KeyCount { used, limit });
        if used >= limit - limit / 10 {
            status.findings.push(format!(
                "it has {used} keys, and takes no new one past max_keys = {limit}; check that \
                 callers send the right keys, and then raise max_keys"
            ));
        }
        Ok(())
    }

    /// Keeps each key at or above its floor, with one wait for the holders, and returns those that
    /// did not answer. Only floors that are `of_every_key` end the generator's pause. `present` is a
    /// key's count in `period`, the present one.
    pub(crate) async fn raise_keys(
        &self,
        KeyFloors(mut floors): KeyFloors,
        of_every_key: bool,
        period: &str,
        present: &Count,
    ) -> Result<Vec<Holder>> {
        if floors.is_empty() {
            return Err(Error::invalid("no ID was given; give at least one"));
        }
        let (name, identity) = (self.common.name(), &self.common.identity);
        let mut repair = Repair::begin(&self.context, Some(name)).await?;
        let view = identity.peek(&repair.records, Purpose::Repair).await??;
        floors.retain(|record, _| view.closure(record).is_none());
        let ended = view.open_pause().filter(|_| of_every_key);
        if let Some(pause) = ended.filter(|_| !self.context.force) {
            let prefix = keys::keyed(name, Some(period));
            check_up_to_date(
                &repair.records,
                pause,
                &floors,
                &prefix,
                present.positions.start,
            )
            .await?;
        }
        let floors = Vec::from_iter(floors);
        let records = &repair.records;
        for_each(&floors, |(record, it)| {
            write_floor(records, &view, record, it.floor)
        })
        .await?;
        repair.signal().await?;
        let silent = repair.await_processes(Some(name)).await?;
        if !silent.is_empty() {
            return Ok(silent);
        }
        let records = &repair.records;
        if ended.is_some() || view.doubt_of_new_keys(None).is_some() {
            let ends_pause = ended.is_some();
            for_each(&floors, |(record, it)| {
                vouch_for(records, &view, name, record, &it.tenant, ends_pause)
            })
            .await?;
        }
        // The definition is written last, because a name whose definition was lost can issue as soon
        // as it has one again.
        identity.open(records, Purpose::Repair, None).await?;
        if of_every_key {
            repair.resume(name, false).await?;
        }
        if repair.root.last_loss().is_some() {
            // A key that was refused is tried again.
            repair.signal().await?;
        }
        Ok(Vec::new())
    }
}

async fn write_floor(
    records: &RecordStore,
    view: &StoreView,
    record: &str,
    floor: u64,
) -> Result<()> {
    let raise = |stored: &mut Floor| {
        if floor > stored.floor {
            stored.raised_after = view.last_loss_id().map(str::to_owned);
        }
        stored.raise(floor);
        Ok(())
    };
    records
        .edit(&keys::count_floor(record), raise)
        .await
        .map(drop)
}

/// After a loss, makes a raised key known, so that it is no longer refused. Its floor may then be
/// all that keeps it above its lost blocks, so undoing that must pause the store again.
async fn vouch_for(
    records: &RecordStore,
    view: &StoreView,
    name: &str,
    key: &str,
    tenant: &TenantKey,
    ends_pause: bool,
) -> Result<()> {
    let record = records.read::<Reservation>(key).await?.map(|it| it.record);
    let is_settled = match view.open_pause() {
        // The pause holds a key that has a record, until a skip or a raise of every key.
        Some(_) => !ends_pause && record.is_some(),
        None => view.knows_key(record.as_ref()),
    };
    if is_settled {
        return Ok(());
    }
    let mark = |floor: &mut Floor| {
        floor.ended_pause_at = floor.floor;
        Ok(())
    };
    records.edit(&keys::count_floor(key), mark).await?;
    let lift = Lift {
        tenant: Some(tenant),
        after_loss: view.last_loss_id(),
        ..Lift::default()
    };
    lift.write(records, name, key).await
}

/// Refuses to end a pause with IDs from before the loss, or with those of only some of the keys
/// that have a record under `prefix`. `first` is a key's first position.
async fn check_up_to_date(
    records: &RecordStore,
    pause: &Pause,
    floors: &BTreeMap<String, KeyFloor>,
    prefix: &str,
    first: u64,
) -> Result<()> {
    let mut walk = records.walk(prefix);
    while let Some(page) = walk.next_page().await? {
        for (key, text) in page {
            let record = records.parse::<Reservation>(&key, text)?.record;
            let is_covered = match floors.get(&key) {
                Some(given) => given.floor.max(first) >= record.last_claim_start(),
                None => record.ceiling <= first,
            };
            if !is_covered {
                let whose = format!(
                    " for the key {}",
                    quoted(record.tenant.as_ref().unwrap_or(&key))
                );
                return Err(out_of_date(records, pause, &whose));
            }
        }
    }
    for (record, given) in floors {
        let before = records.floor(&keys::count_floor(record)).await?;
        if given.floor > before.floor || before.raised_after.as_ref() == Some(&pause.id) {
            return Ok(());
        }
    }
    Err(out_of_date(records, pause, ""))
}
