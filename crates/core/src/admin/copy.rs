//! Moves a store to another, while processes run.
//!
//! The seal gives the old store a new stamp, so no range that is written after it is ever used. So
//! every record that is read after the seal covers all ranges in use, and is safe to copy. The new
//! store gets its root last, and until then nothing issues from it.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};

use crate::clock::to_millis;
use crate::kinds::definition::stored::is_snowflake;
use crate::kinds::operating::context::AdminContext;
use crate::kinds::operating::many::for_each;
use crate::kinds::operating::repair::{Repair, definitions, waiting_names};
use crate::public::PUBLIC_KEYS;
use crate::reserve::presence::Presence;
use crate::reserve::{AnyRecord, Floor, Loss, Move, MoveStage, RecordStore, Root, keys, trust};
use crate::setup::upgrade;
use crate::store::{Durability, Swap};
use crate::{Error, ErrorKind, Result};

/// What [`StoreAdmin::copy_to`](super::StoreAdmin::copy_to) did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Copied {
    /// The ID of both stores.
    pub store_id: String,
    /// Where the new store is, without secrets.
    pub location: String,
    /// How many records this run copied and read back.
    pub records: usize,
}

/// The record `copy` of a new store. This is a stored format: see `docs/reference/format.md`.
#[derive(Clone, Serialize, Deserialize)]
struct Marker {
    store_id: String,
    token: String,
}

pub(super) async fn copy(
    from: &AdminContext,
    to: &AdminContext,
    allow_volatile: bool,
) -> Result<Copied> {
    let (source, target) = (from.records(), to.records());
    let mut root = upgrade::finish(&source, trust::check_root(&source).await?).await?;
    if root.moved.is_none() {
        // In the new store, a record that was put back or deleted would no longer show.
        root = Repair::begin(from, None).await?.root;
    }
    let marker = target
        .read::<Marker>(keys::COPY)
        .await?
        .map(|stored| stored.record);
    let marker = marker.filter(|marker| marker.store_id == root.store_id);
    let mut root = match &root.moved {
        Some(moved) if marker.as_ref().is_some_and(|it| it.token == moved.token) => root,
        Some(moved) if moved.stage != MoveStage::Sealed => {
            return Err(moved.error(&source.location()));
        }
        _ => {
            check_fit(&source, &root, &target, allow_volatile).await?;
            let token = claim_target(&target, &root, marker).await?;
            seal(&source, &root, target.location(), token).await?
        }
    };
    let mut records = 0;
    if stage_of(&root) == MoveStage::Sealed && root.upgraded {
        upgrade::seal(&source).await?;
    }
    if stage_of(&root) != MoveStage::Done {
        // Also in a second run, since a store without a root can lose records unnoticed.
        let copied = copy_records(&source, &target).await?;
        records = copied.len();
        root = advance(&source, &root, MoveStage::Copied).await?;
        let new_root = Root {
            provisional: false,
            upgraded: false,
            moved: None,
            ..root.clone()
        };
        trust::create(&target, new_root, None).await?;
        pause_if_incomplete(copied, &target).await?;
        advance(&source, &root, MoveStage::Done).await?;
    }
    strike_off_stopped(&source, &target).await?;
    let target = target.expecting(Some(root.store_id));
    Ok(Copied {
        store_id: trust::check_root(&target).await?.store_id,
        location: target.location(),
        records,
    })
}

fn stage_of(root: &Root) -> MoveStage {
    root.moved
        .as_ref()
        .map_or(MoveStage::Sealed, |moved| moved.stage)
}

/// Refuses, before anything is sealed, a move after which generators would not work.
async fn check_fit(
    source: &RecordStore,
    root: &Root,
    target: &RecordStore,
    allow_volatile: bool,
) -> Result<()> {
    let definitions = definitions(source).await?;
    // A sealed store cannot be recovered, so its pause moves with it.
    if let Some(pause) = root.pause.as_ref().filter(|_| root.moved.is_none())
        && !waiting_names(root, &definitions).is_empty()
    {
        return Err(pause.error(&source.location(), "run `nivid recover` before you move it"));
    }
    let mut has_public_keys = false;
    // A damaged record would stop the copy part of the way.
    let mut walk = source.walk("");
    while let Some(page) = walk.next_page().await? {
        for (key, text) in page {
            source.parse::<AnyRecord>(&key, text)?;
            has_public_keys |= key.starts_with(PUBLIC_KEYS);
        }
    }
    let has_counts = definitions
        .values()
        .any(|it| !is_snowflake(it.last_settings()));
    let harm = match has_counts {
        true => "counters and serials would be refused there",
        false => "the keys of public IDs could be lost there",
    };
    match target.durability().await? {
        Durability::Volatile(setting) if (has_counts || has_public_keys) && !allow_volatile => {
            Err(Error::new(
                ErrorKind::VolatileStore,
                format!(
                    "{} can lose acknowledged writes, so {harm}: {setting}; change that, or choose \
                 another store",
                    target.location()
                ),
            ))
        }
        _ => Ok(()),
    }
}

/// Marks an empty store as the target, and returns the mark's token.
async fn claim_target(target: &RecordStore, root: &Root, marker: Option<Marker>) -> Result<String> {
    let taken = || {
        Error::invalid(format!(
            "{} is not empty; copy to a new directory, or to another namespace, and do not run \
             `nivid init` on it",
            target.location()
        ))
    };
    let mut walk = target.walk("");
    while let Some(page) = walk.next_page().await? {
        if page.iter().any(|(key, _)| key != keys::COPY) {
            return Err(taken());
        }
    }
    if let Some(marker) = marker {
        return Ok(marker.token);
    }
    target.create().await?;
    let marker = Marker {
        store_id: root.store_id.clone(),
        token: target.new_token()?,
    };
    // The mark of a run that was interrupted can land late.
    let mark = |seen: Option<&Marker>| Ok(seen.is_none().then(|| marker.clone()));
    let marker = target.update(keys::COPY, mark).await?;
    let marker = marker.filter(|marker| marker.store_id == root.store_id);
    marker.map(|marker| marker.token).ok_or_else(taken)
}

async fn seal(source: &RecordStore, before: &Root, to: String, token: String) -> Result<Root> {
    let (stamp, stage) = (source.new_token()?, MoveStage::Sealed);
    let moved = Move { to, token, stage };
    let seal = |root: &mut Root| {
        check_unchanged(source, before, root)?;
        root.moved = Some(moved.clone());
        root.begin_stamp(stamp.clone(), to_millis(source.wall_us()));
        Ok(())
    };
    let root = trust::amend_root(source, seal).await?;
    // Another copy may have sealed it again, for another target.
    match root
        .moved
        .as_ref()
        .is_some_and(|found| found.token == moved.token)
    {
        true => Ok(root),
        false => Err(changed(source)),
    }
}

async fn advance(source: &RecordStore, before: &Root, stage: MoveStage) -> Result<Root> {
    let advance = |root: &mut Root| {
        check_unchanged(source, before, root)?;
        root.moved.iter_mut().for_each(|moved| moved.stage = stage);
        Ok(())
    };
    let root = trust::amend_root(source, advance).await?;
    match root.stamp.id == before.stamp.id {
        true => Ok(root),
        false => Err(changed(source)),
    }
}

fn check_unchanged(source: &RecordStore, before: &Root, now: &Root) -> Result<()> {
    match (&before.stamp.id, &before.moved) == (&now.stamp.id, &now.moved) {
        true => Ok(()),
        false => Err(changed(source)),
    }
}

fn changed(source: &RecordStore) -> Error {
    source.unavailable("was paused, or copied by someone else, during this copy; run it again")
}

/// The keys and texts of those records of `page` that move.
fn moving(source: &RecordStore, page: Vec<(String, String)>) -> Result<Vec<(String, String)>> {
    let mut records = Vec::new();
    for (key, text) in page {
        let is_empty_floor = key.starts_with(keys::FLOORS)
            && source.parse::<Floor>(&key, text.clone())?.record == Floor::default();
        if key != keys::ROOT && key != keys::COPY && !is_empty_floor {
            records.push((key, text));
        }
    }
    Ok(records)
}

/// The new root's stamp covers only what the store still had when the root was written.
async fn pause_if_incomplete(mut copied: KeyHashes, target: &RecordStore) -> Result<()> {
    let mut walk = target.walk("");
    while let Some(page) = walk.next_page().await? {
        for (key, _) in &page {
            copied.remove(&hash_of(key));
        }
    }
    if !copied.is_empty() {
        trust::pause(
            target,
            Loss::proven("it lost records while they were copied to it"),
        )
        .await?;
    }
    Ok(())
}

/// Stands for the keys that were copied, in 8 bytes for each.
type KeyHashes = HashSet<u64>;

fn hash_of(key: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(key)
}

/// A process that was on the old store can say only there that it has stopped.
async fn strike_off_stopped(source: &RecordStore, target: &RecordStore) -> Result<()> {
    for (key, stopped) in source.read_all::<Presence>(keys::PROCESSES).await? {
        let strike = |seen: Option<&Presence>| {
            let is_same =
                seen.is_some_and(|it| !it.is_vacant() && it.token == stopped.record.token);
            Ok((is_same && stopped.record.is_vacant()).then(Presence::default))
        };
        target.update(&key, strike).await?;
    }
    Ok(())
}

async fn copy_records(source: &RecordStore, target: &RecordStore) -> Result<KeyHashes> {
    let (mut walk, mut copied) = (source.walk(""), KeyHashes::new());
    while let Some(page) = walk.next_page().await? {
        let page = moving(source, page)?;
        for_each(&page, |(key, text)| copy_record(target, key, text)).await?;
        copied.extend(page.iter().map(|(key, _)| hash_of(key)));
    }
    Ok(copied)
}

/// It never overwrites, since another run may have finished, and the new store be in use.
async fn copy_record(target: &RecordStore, key: &str, text: &str) -> Result<()> {
    let is_new = match target.insert(key, text).await? {
        Swap::Busy => return Err(target.contested(key)),
        swap => swap == Swap::Done,
    };
    let found = target.read::<AnyRecord>(key).await?;
    if found.is_some_and(|found| !is_new || found.text == text) {
        return Ok(());
    }
    let message = format!(
        "{} did not keep the record {key} as it was written; copy to another store",
        target.location()
    );
    Err(Error::new(ErrorKind::StoreDamaged, message))
}
