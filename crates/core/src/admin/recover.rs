//! The ways out of a pause.

use std::collections::BTreeMap;
use std::time::Duration;

use super::inspect;
use super::skip::{record_raised_keys, skip_generator};
use super::suggested_skip::suggest_skip;
use crate::clock::{span, to_millis};
use crate::kinds::blocks::Lift;
use crate::kinds::definition::late::missed_by;
use crate::kinds::definition::stored::{self, StoredKind};
use crate::kinds::keyed::TenantKey;
use crate::kinds::operating::context::AdminContext;
use crate::kinds::operating::holder::Holder;
use crate::kinds::operating::live_records::{live_counts, live_key_prefixes};
use crate::kinds::operating::repair::{Repair, definitions, end_pause, unanswered, waiting_names};
use crate::reserve::{Definition, Loss, RecordStore, Reservation, Root, check_name, keys, trust};
use crate::{Error, ErrorKind, Result};

const SHORT_WAIT: Duration = Duration::from_secs(12);

/// What [`StoreAdmin::recovery`](super::StoreAdmin::recovery) found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recovery {
    /// Why the store is paused. Without a `retry_after`, someone has to act.
    pub pause: Option<Error>,
    /// The store has no root, and knows of no generator.
    pub is_empty: bool,
    /// A write is known to be lost.
    pub is_proven: bool,
    /// The pause is open and nothing proves it, so `nothing_lost` can end it.
    pub can_be_false_alarm: bool,
    /// The generators that wait for an operator.
    pub waiting: Vec<String>,
    /// The processes that may hold blocks, and have not reported them.
    pub silent: Vec<Holder>,
    /// A skip that covers the blocks which the known processes can have taken at their last pace.
    pub suggested_skip: Option<u64>,
    /// Whether a counter or serial without a record is refused until it is raised or declared new.
    pub doubts_new_names: bool,
    /// The generators that refuse a key without a record, until it is raised or declared new.
    pub doubts_new_keys: Vec<String>,
}

/// What a way out of a pause did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recovered {
    /// Whether there was anything to end.
    pub was_paused: bool,
    /// The generators that waited, and now go on.
    pub resumed: Vec<String>,
    /// When Snowflakes may claim node IDs again, if that is still to come.
    pub snowflakes_from_unix_ms: Option<i64>,
}

pub(super) async fn report(context: &AdminContext) -> Result<Recovery> {
    let records = context.records();
    if trust::peek_root(&records).await?.0.is_none() {
        let message = format!(
            "the store {} has no root: it was emptied, or is not the one that you mean",
            records.location()
        );
        // The records that are left may be older than the root was.
        let definitions = definitions(&records).await?;
        let skip = suggest_skip(&records, records.now_ms().await?, &definitions).await?;
        return Ok(Recovery {
            pause: Some(Error::new(ErrorKind::NotInitialised, message)),
            is_empty: definitions.is_empty(),
            suggested_skip: (!definitions.is_empty()).then_some(skip),
            is_proven: true,
            doubts_new_names: true,
            ..Recovery::default()
        });
    }
    let repair = Repair::begin(context, None).await?;
    let silent = match repair.root.pause {
        Some(_) => repair.await_processes(None).await?,
        None => Vec::new(),
    };
    let root = trust::check_root_as_operator(&repair.records).await?;
    let definitions = definitions(&records).await?;
    let waiting = waiting_names(&root, &definitions);
    let suggested_skip = match root.pause.as_ref().filter(|_| !waiting.is_empty()) {
        Some(pause) => {
            let mut waits = definitions.clone();
            waits.retain(|name, _| waiting.binary_search(name).is_ok());
            Some(suggest_skip(&records, pause.at_ms, &waits).await?)
        }
        None => None,
    };
    Ok(Recovery {
        pause: inspect::pause(&records, &root, &definitions),
        is_empty: false,
        is_proven: root.pause.as_ref().is_some_and(|pause| pause.proven),
        can_be_false_alarm: root.pause.as_ref().is_some_and(|pause| !pause.proven),
        doubts_new_names: root.last_loss().is_some_and(|loss| !loss.all_new),
        doubts_new_keys: names_that_doubt_keys(&root, &definitions),
        waiting,
        silent,
        suggested_skip,
    })
}

fn names_that_doubt_keys(root: &Root, definitions: &BTreeMap<String, Definition>) -> Vec<String> {
    let doubts = |definition: &Definition| {
        stored::is_per_key(&definition.settings)
            && root
                .last_loss()
                .is_some_and(|loss| definition.keys_new.as_ref() != Some(&loss.id))
    };
    let doubting = definitions
        .iter()
        .filter(|(_, definition)| doubts(definition));
    doubting.map(|(name, _)| name.clone()).collect()
}

pub(super) async fn skip(context: &AdminContext, skip: u64) -> Result<Recovered> {
    let records = context.records();
    if trust::peek_root(&records).await?.0.is_none() {
        let mut root = trust::new_root(&records)?;
        root.store_id = context.store_id.clone().unwrap_or(root.store_id);
        trust::create(&records, root, Some(Loss::proven("it was emptied"))).await?;
    }
    let mut repair = Repair::begin(context, None).await?;
    let Some(pause) = repair.root.pause.clone() else {
        return Ok(Recovered::default());
    };
    await_reports(&repair).await?;
    let definitions = definitions(&records).await?;
    let resumed = waiting_names(&repair.root, &definitions);
    // A damaged floor must stop this before any count has moved.
    for name in &resumed {
        for key in live_counts(name, &definitions[name], pause.at_ms)? {
            records.floor(&keys::count_floor(&key)).await?;
        }
        for prefix in live_key_prefixes(name, &definitions[name], pause.at_ms)? {
            record_raised_keys(&records, name, &prefix).await?;
        }
    }
    for name in &resumed {
        skip_generator(&repair, &pause, name, &definitions[name], skip).await?;
    }
    repair.signal_with(end_pause).await?;
    // On one host the Snowflakes' wait is short, and a script can then go straight on.
    let from_us = pause.snowflakes_from_ms.saturating_mul(1000);
    let wait = span(records.wall_us(), from_us);
    if wait <= SHORT_WAIT && (definitions.values()).any(|it| stored::is_snowflake(&it.settings)) {
        records.driver().sleep(wait).await;
    }
    Ok(outcome(&records, &repair.root, resumed))
}

pub(super) async fn nothing_lost(context: &AdminContext) -> Result<Recovered> {
    let mut repair = Repair::begin(context, None).await?;
    if repair.root.pause.is_none() {
        return Ok(Recovered::default());
    }
    let location = repair.records.location();
    let end = |root: &mut Root| match root.pause.take().filter(|pause| pause.proven) {
        Some(pause) => Err(pause.error(
            &location,
            "writes are known to be lost, so use `nivid recover --skip N` or `nivid raise`",
        )),
        None => Ok(()),
    };
    end(&mut repair.root.clone())?;
    await_reports(&repair).await?;
    await_renewals(&repair).await?;
    let resumed = waiting_names(&repair.root, &definitions(&repair.records).await?);
    repair.signal_with(end).await?;
    Ok(outcome(&repair.records, &repair.root, resumed))
}

async fn await_reports(repair: &Repair) -> Result<()> {
    match repair.await_processes(None).await?.as_slice() {
        [] => Ok(()),
        silent => Err(unanswered(silent, "end the pause")),
    }
}

/// A Snowflake that holds a node ID, and has not renewed since the pause, may be on the old server.
async fn await_renewals(repair: &Repair) -> Result<()> {
    let records = &repair.records;
    let silent = || async {
        let nodes = records.read_all::<Reservation>(keys::NODES).await?;
        let now_ms = to_millis(records.wall_us());
        let listed = nodes.iter().map(|(_, stored)| &stored.record);
        let silent = listed.filter(|it| it.is_leased(now_ms) && it.stamp != repair.root.stamp.id);
        Ok(silent
            .map(|record| Holder::new(record, None, None))
            .collect())
    };
    let mut silent: Vec<Holder> = repair.await_answers(silent).await?;
    silent.retain(|holder| !repair.is_gone(holder));
    match silent.is_empty() {
        true => Ok(()),
        false => Err(unanswered(&silent, "end the pause")),
    }
}

/// The repair, and the ID of the loss that something is declared new after, if there was one.
async fn begin_declaration(
    context: &AdminContext,
    name: Option<&str>,
) -> Result<Option<(Repair, String)>> {
    name.map_or(Ok(()), |name| check_name("generator", name))?;
    let repair = Repair::begin(context, name).await?;
    if let Some(pause) = repair.root.pause.as_ref().filter(|pause| pause.stops_all) {
        let consequence = "end that first, by one of the ways that `nivid recover` shows";
        return Err(pause.error(&repair.records.location(), consequence));
    }
    let loss = repair.root.last_loss().map(|loss| loss.id.clone());
    Ok(loss.map(|loss| (repair, loss)))
}

/// Without a `key`, every key of `name` that has no record is new.
pub(super) async fn declare_new_keys(
    context: &AdminContext,
    name: &str,
    key: Option<&str>,
) -> Result<Recovered> {
    let tenant = key.map(TenantKey::new).transpose()?;
    let Some((mut repair, loss)) = begin_declaration(context, Some(name)).await? else {
        return Ok(Recovered::default());
    };
    let (records, definition_key) = (&repair.records, keys::definition(name));
    let definition = records.read::<Definition>(&definition_key).await?;
    let definition = definition.map(|stored| stored.record).unwrap_or_default();
    if !stored::is_per_key(&definition.settings) {
        return Err(Error::invalid(format!(
            "the store does not know {name} as a generator with per_key; check the name, or see \
             `nivid recover`"
        )));
    }
    if let Some(tenant) = tenant {
        let now_s = records.now_ms().await? / 1000;
        let period = match stored::read(&definition.settings) {
            Some(StoredKind::Serial(template)) => template.periods(now_s..=now_s)?.pop_first(),
            _ => None,
        };
        let key = tenant.record(name, period.as_deref().unwrap_or(TenantKey::NO_PERIOD));
        let record = records.read::<Reservation>(&key).await?;
        // After the pause, a record that the recovery did not know of is a write that landed late.
        let counts = |record: &Reservation| {
            repair.root.pause.is_some() || record.after_loss.as_ref() == Some(&loss)
        };
        if record.is_some_and(|stored| stored.record.ceiling > 0 && counts(&stored.record)) {
            return Err(Error::invalid(format!(
                "the store has a record of the key {tenant} of {name}, so it is not new; see \
                 `nivid recover`"
            )));
        }
        let lift = Lift {
            tenant: Some(&tenant),
            after_loss: Some(&loss),
            ..Lift::default()
        };
        lift.write(records, name, &key).await?;
    } else {
        let declare = |definition: &mut Definition| {
            definition.keys_new = Some(loss.clone());
            Ok(())
        };
        records.edit(&definition_key, declare).await?;
    }
    repair.signal().await?;
    let waits = waiting_names(
        &repair.root,
        &BTreeMap::from([(name.to_owned(), definition)]),
    );
    let resumed = Vec::from_iter(waits.is_empty().then(|| name.to_owned()));
    Ok(outcome(&repair.records, &repair.root, resumed))
}

/// Without a `name`, every counter and serial that has no record is new.
pub(super) async fn declare_new(context: &AdminContext, name: Option<&str>) -> Result<Recovered> {
    let Some((mut repair, loss)) = begin_declaration(context, name).await? else {
        return Ok(Recovered::default());
    };
    if let Some(name) = name {
        let records = &repair.records;
        let definition = records.read::<Definition>(&keys::definition(name)).await?;
        let has_counts = definition.is_some_and(|stored| !stored.record.counts.is_empty())
            || (records
                .read::<Reservation>(&keys::count(name, None))
                .await?)
                .is_some()
            || records.has_any(&keys::count(name, Some(""))).await?
            || records.has_any(&keys::keyed(name, None)).await?;
        let declare = |seen: Option<&Definition>| {
            let mut definition = seen.cloned().unwrap_or_default();
            let is_snowflake = stored::is_snowflake(definition.last_settings());
            let is_defined = !definition.last_settings().is_empty()
                && missed_by(&repair.root, &definition).is_none();
            if has_counts || (is_defined && !is_snowflake) {
                return Err(Error::invalid(format!(
                    "the store has a record of {name}, so it is not new; see `nivid recover`"
                )));
            }
            // A Snowflake still waits for the ranges that can have been lost.
            if !is_snowflake {
                definition.resumed = Some(loss.clone());
                definition.keys_new = Some(loss.clone());
                definition.after_loss = Some(loss.clone());
            }
            definition.backfills_resumed = Some(loss.clone());
            Ok(Some(definition))
        };
        records.update(&keys::definition(name), declare).await?;
    }
    let declare_all = |root: &mut Root| {
        if let Some(loss) = root.pause.as_mut().or(root.recovered.as_mut()) {
            loss.all_new |= name.is_none();
        }
        Ok(())
    };
    repair.signal_with(declare_all).await?;
    Ok(outcome(
        &repair.records,
        &repair.root,
        name.into_iter().map(String::from).collect(),
    ))
}

fn outcome(records: &RecordStore, root: &Root, resumed: Vec<String>) -> Recovered {
    let from_ms = root.last_loss().map(|loss| loss.snowflakes_from_ms);
    Recovered {
        was_paused: true,
        resumed,
        snowflakes_from_unix_ms: from_ms.filter(|from_ms| *from_ms > to_millis(records.wall_us())),
    }
}
