//! From store format 1 to format 2, in place.
//!
//! Format 1 is still read, so no record has to change for its own sake. What has to change is that
//! a process of the first release, which knows nothing of pauses and seals, goes on reserving. It
//! reads a floor record before each reservation, and stops at one in a newer format. Every step
//! here can be repeated, by any number of processes at once.

use std::collections::BTreeMap;

use crate::Result;
use crate::clock::to_millis;
use crate::kinds::definition::stored::{self, StoredKind};
use crate::reserve::presence::Presence;
use crate::reserve::{AnyRecord, Definition, Floor, RecordStore, Reservation, Root, keys, trust};
use crate::store::Swap;

const STAND_IN_HOST: &str = "release-1";
const DAY_S: i64 = 86_400;
/// A `{seq}` serial reads no record of a new period but its floor, so those are written ahead.
const DAYS_AHEAD: i64 = 31;
/// Nobody looks at a sealed store again, so there they have to outlast a forgotten process.
const DAYS_AHEAD_OF_SEAL: i64 = 366;

/// Returns the root, after any upgrade that it says is unfinished.
pub(crate) async fn finish(records: &RecordStore, root: Root) -> Result<Root> {
    if !root.upgrading {
        return Ok(root);
    }
    let mut counts = readable::<Reservation>(records, keys::COUNTS).await?;
    counts.sort_by_key(|(_, record)| record.written_ms);
    let mut newest = BTreeMap::<&str, Definition>::new();
    for (key, record) in &counts {
        let known = newest.entry(&record.generator).or_default();
        known.remember_count(key);
    }
    write_floors(records, DAYS_AHEAD).await?;
    for (key, _) in readable::<Definition>(records, keys::DEFINITIONS).await? {
        let known = newest.get(key.trim_start_matches(keys::DEFINITIONS));
        let add_counts = |definition: &mut Definition| {
            definition.counts = known.map(|it| it.counts.clone()).unwrap_or_default();
        };
        rewrite(records, &key, None, add_counts).await?;
    }
    let held = counts.iter().filter(|(key, record)| {
        !record.given_back && newest[record.generator.as_str()].counts.contains(key)
    });
    register(records, held.map(|(_, record)| record)).await?;
    register_stand_in(records, &counts, &newest).await?;

    let stamp = root.stamp.id;
    let finish = |root: &mut Root| {
        // After a loss, some of those writes may be gone.
        root.upgrading &= root.stamp.id != stamp;
        Ok(())
    };
    trust::amend_root(records, finish).await
}

/// Before a copy: also stops a reservation that is on its way, and a give-back.
pub(crate) async fn seal(records: &RecordStore) -> Result<()> {
    write_floors(records, DAYS_AHEAD_OF_SEAL).await?;
    for prefix in [keys::NODES, keys::COUNTS] {
        let mut walk = records.walk(prefix);
        while let Some(page) = walk.next_page().await? {
            for (key, text) in page {
                if records.parse::<AnyRecord>(&key, text)?.is_first_format() {
                    rewrite::<AnyRecord>(records, &key, None, |_| {}).await?;
                }
            }
        }
    }
    Ok(())
}

async fn write_floors(records: &RecordStore, days_ahead: i64) -> Result<()> {
    let now_s = to_millis(records.wall_us()) / 1000;
    // The first release has no counts for each key, whose floors may be too many to list.
    let mut existing = readable::<Floor>(records, &keys::pool_floor("")).await?;
    existing.extend(readable(records, &keys::count_floor(keys::COUNTS)).await?);
    let mut floors: Vec<String> = existing.into_iter().map(|(key, _)| key).collect();
    for (key, definition) in readable::<Definition>(records, keys::DEFINITIONS).await? {
        let name = key.trim_start_matches(keys::DEFINITIONS);
        match stored::read(&definition.settings) {
            Some(StoredKind::Snowflake(snowflake)) => {
                floors.push(keys::pool_floor(&snowflake.pool))
            }
            Some(StoredKind::Counter(_)) => {
                floors.push(keys::count_floor(&keys::count(name, None)))
            }
            Some(StoredKind::Serial(template)) => {
                // A random serial reads its definition at the start of each period.
                let days_ahead = if template.is_random() { 1 } else { days_ahead };
                for period in template.periods(now_s - DAY_S..=now_s + days_ahead * DAY_S)? {
                    floors.push(keys::count_floor(&keys::count(name, Some(&period))));
                }
            }
            None => {}
        }
    }
    floors.sort_unstable();
    floors.dedup();
    for key in floors {
        let allow_undo = |floor: &mut Floor| floor.earlier.extend((floor.floor > 0).then_some(0));
        rewrite(records, &key, Some(Floor::default()), allow_undo).await?;
    }
    Ok(())
}

/// Registers the first release's holders on their behalf. Such a process never answers, so `raise`
/// names it until the operator says that it is gone.
async fn register(records: &RecordStore, held: impl Iterator<Item = &Reservation>) -> Result<()> {
    let mut holders = BTreeMap::<_, Vec<&Reservation>>::new();
    for record in held.filter(|record| record.stamp.is_empty()) {
        holders
            .entry((&record.host, record.pid))
            .or_default()
            .push(record);
    }
    for ((host, pid), held) in holders {
        let mut presence = Presence {
            host: host.clone(),
            pid,
            written_ms: held.iter().map(|it| it.written_ms).max().unwrap_or(0),
            ..Presence::default()
        };
        presence.set_generators(held.iter().map(|record| record.generator.as_str()));
        let key = format!(
            "{}{:08x}-{pid}",
            keys::PROCESSES,
            crc32fast::hash(host.as_bytes())
        );
        let create = |seen: Option<&Presence>| Ok(seen.is_none().then(|| presence.clone()));
        records.update(&key, create).await?;
    }
    Ok(())
}

/// A record names only its latest holder. One registration stands for all those before it.
async fn register_stand_in(
    records: &RecordStore,
    counts: &[(String, Reservation)],
    newest: &BTreeMap<&str, Definition>,
) -> Result<()> {
    let mut presence = Presence {
        host: STAND_IN_HOST.to_owned(),
        written_ms: to_millis(records.wall_us()),
        ..Presence::default()
    };
    // No count begins above position 1 by default, so there a claim had none before it.
    let followed = counts.iter().filter(|(key, record)| {
        record.start > 1 && newest[record.generator.as_str()].counts.contains(key)
    });
    presence.set_generators(followed.map(|(_, record)| record.generator.as_str()));
    let is_needed = !presence.is_vacant();
    let create =
        |seen: Option<&Presence>| Ok((is_needed && seen.is_none()).then(|| presence.clone()));
    let key = format!("{}{STAND_IN_HOST}", keys::PROCESSES);
    records.update(&key, create).await.map(drop)
}

pub(crate) fn is_stand_in(presence: &Presence) -> bool {
    presence.pid == 0 && presence.host == STAND_IN_HOST
}

/// A damaged record stops its own generator, in either release, and must not stop the upgrade.
async fn readable<T>(records: &RecordStore, prefix: &str) -> Result<Vec<(String, T)>>
where
    T: serde::Serialize + serde::de::DeserializeOwned,
{
    let parse =
        |(key, text): (String, _)| Some((key.clone(), records.parse(&key, text).ok()?.record));
    Ok(records
        .list(prefix)
        .await?
        .into_iter()
        .filter_map(parse)
        .collect())
}

/// Writes a record of format 1 again, after `change`, or `absent` if there is none.
async fn rewrite<T>(
    records: &RecordStore,
    key: &str,
    absent: Option<T>,
    change: impl Fn(&mut T),
) -> Result<()>
where
    T: serde::Serialize + serde::de::DeserializeOwned + Clone,
{
    const ATTEMPTS: u32 = 16;
    for _ in 0..ATTEMPTS {
        let seen = records.read::<T>(key).await?;
        let record = match &seen {
            Some(stored) => stored.is_first_format().then(|| stored.record.clone()),
            None => absent.clone(),
        };
        let Some(mut record) = record else {
            return Ok(());
        };
        change(&mut record);
        if records.swap(key, seen.as_ref(), record).await?.0 == Swap::Done {
            return Ok(());
        }
    }
    Err(records.contested(key))
}
