//! Refuses new settings that could give the IDs of another name, or the name's own earlier ones.

use std::iter;

use super::stored::{self, StoredKind};
use crate::clock::show;
use crate::kinds::keyed::TenantKey;
use crate::quote::quoted;
use crate::reserve::{Definition, Floor, RecordStore, Reservation, Settings, Stored, keys};
use crate::{Error, ErrorKind, Result, Template};

/// This many templates fit in a record, even if each is as long as a template can be.
const MAX_EARLIER_SERIALS: usize = 24;

/// Whether other names can be in the way of these settings. Each counter is a series of its own.
pub(super) fn has_neighbours(settings: &Settings) -> bool {
    !matches!(stored::read(settings), Some(StoredKind::Counter(_)))
}

/// Settings that a name has, or has had, and that others must keep clear of.
struct Neighbour {
    name: String,
    pool: Option<String>,
    kind: StoredKind,
}

async fn read_neighbours(records: &RecordStore) -> Result<Vec<Neighbour>> {
    let mut neighbours = Vec::new();
    for (key, text) in records.list(keys::DEFINITIONS).await? {
        // A damaged definition stops its own generator, and no other.
        let Ok(Stored { record, .. }) = records.parse::<Definition>(&key, text) else {
            continue;
        };
        let all = iter::once(record.last_settings()).chain(&record.earlier_serials);
        neighbours.extend(all.filter_map(|settings| {
            Some(Neighbour {
                name: key.trim_start_matches(keys::DEFINITIONS).to_owned(),
                pool: settings.get("pool").cloned(),
                kind: stored::read(settings)?,
            })
        }));
    }
    Ok(neighbours)
}

pub(super) async fn check_neighbours(
    records: &RecordStore,
    name: &str,
    settings: &Settings,
) -> Result<()> {
    let Some(own) = stored::read(settings).filter(|_| has_neighbours(settings)) else {
        return Ok(());
    };
    let neighbours = records.once_in_survey(keys::DEFINITIONS, read_neighbours(records));
    for other in neighbours.await?.iter().filter(|other| other.name != name) {
        let other_name = other.name.escape_debug();
        let message = match (&own, &other.kind) {
            (StoredKind::Snowflake(own), StoredKind::Snowflake(theirs))
                if own.pool == theirs.pool && !own.is_kept_apart_from(theirs) =>
            {
                format!(
                    "{name} ({}) could issue the IDs of {other_name} ({}), since their shard \
                     fields differ; give it that shard field, or `pool = \"NAME\"` if its IDs \
                     never go where those do",
                    own.layout.spec(),
                    theirs.layout.spec()
                )
            }
            (StoredKind::Serial(own), StoredKind::Serial(template))
                if settings.get("pool") == other.pool.as_ref() && own.can_print_like(template) =>
            {
                format!(
                    "{name} ({}) could print the serials of {other_name} ({}); give it other \
                     literal text or another length, or `pool = \"NAME\"` if its serials never \
                     go where those do",
                    quoted(own.text()),
                    quoted(template.text())
                )
            }
            _ => continue,
        };
        return Err(Error::new(ErrorKind::DefinitionMismatch, message));
    }
    Ok(())
}

/// Gives `definition` the new `settings`, and turns what the forgotten ones issued into a bound.
pub(super) async fn redefine(
    records: &RecordStore,
    name: &str,
    mut definition: Definition,
    settings: &Settings,
) -> Result<Definition> {
    let forgotten = std::mem::take(&mut definition.forgotten);
    let new = stored::read(settings);
    let was_per_key = stored::is_per_key(&forgotten);
    let has_same_records = was_per_key == stored::is_per_key(settings);
    let issued_below = match (stored::read(&forgotten), &new) {
        // These go on in the same records.
        (Some(StoredKind::Counter(old)), Some(StoredKind::Counter(new)))
            if old == *new && has_same_records =>
        {
            0
        }
        (Some(StoredKind::Snowflake(old)), Some(StoredKind::Snowflake(new)))
            if old.pool == new.pool && old.is_kept_apart_from(new) =>
        {
            0
        }
        (Some(StoredKind::Counter(old)), _) => {
            let end = match was_per_key {
                true => end_of_keyed_counts(records, name).await?,
                false => end_of_count(records, name).await?,
            };
            end.checked_sub(1)
                .map_or(0, |last| old.value_at(last).saturating_add(1))
        }
        (Some(StoredKind::Snowflake(old)), _) => old.issued_below(records).await?,
        (Some(StoredKind::Serial(_)), _) => {
            let counts = keys::count(name, Some(""));
            // Counts for each key can be too many to list, and pruned ones cannot be seen.
            let was_used = was_per_key
                || definition.pruned_before.is_some()
                || !definition.counts.is_empty()
                || !records.list(&counts).await?.is_empty()
                || !records.list(&keys::count_floor(&counts)).await?.is_empty();
            if was_used && !definition.earlier_serials.contains(&forgotten) {
                definition.earlier_serials.push(forgotten);
            }
            0
        }
        (None, _) => 0,
    };
    definition.issued_below = definition.issued_below.max(issued_below);
    definition.settings = settings.clone();
    definition.unchecked = has_neighbours(settings);
    let refusal = match &new {
        Some(StoredKind::Snowflake(new)) => {
            let from_us = new.time_above(definition.issued_below);
            let is_below = definition.issued_below > 0 && from_us > records.wall_us() + 1_000_000;
            is_below.then(|| {
                format!(
                    "{name} has issued IDs below {}, which these settings could repeat until {}; \
                     choose an epoch or a layout whose IDs lie above them",
                    definition.issued_below,
                    show(from_us)
                )
            })
        }
        Some(StoredKind::Serial(new)) => check_earlier_serials(name, &definition, new),
        _ => None,
    };
    refusal.map_or(Ok(definition), |refusal| {
        let message = format!(
            "{refusal}. Only if none of its IDs is kept anywhere, run `nivid forget {name} --issued --yes`"
        );
        Err(Error::new(ErrorKind::DefinitionMismatch, message))
    })
}

/// The position that a counter has neither reserved nor been raised above.
async fn end_of_count(records: &RecordStore, name: &str) -> Result<u64> {
    let key = keys::count(name, None);
    let ceiling = records.read::<Reservation>(&key).await?;
    let ceiling = ceiling.map_or(0, |stored| stored.record.ceiling);
    Ok(ceiling.max(records.floor(&keys::count_floor(&key)).await?.floor))
}

/// The highest [`end_of_count`] of any key.
async fn end_of_keyed_counts(records: &RecordStore, name: &str) -> Result<u64> {
    let (counts, mut end) = (keys::keyed(name, Some(TenantKey::NO_PERIOD)), 0);
    let mut walk = records.walk(&counts);
    while let Some(page) = walk.next_page().await? {
        for (key, text) in page {
            end = end.max(records.parse::<Reservation>(&key, text)?.record.ceiling);
        }
    }
    let mut walk = records.walk(&keys::count_floor(&counts));
    while let Some(page) = walk.next_page().await? {
        for (key, text) in page {
            end = end.max(records.parse::<Floor>(&key, text)?.record.floor);
        }
    }
    Ok(end)
}

fn check_earlier_serials(name: &str, definition: &Definition, new: &Template) -> Option<String> {
    if definition.earlier_serials.len() > MAX_EARLIER_SERIALS {
        return Some(format!(
            "{name} has had more than {MAX_EARLIER_SERIALS} templates; give this one a name of its own"
        ));
    }
    definition.earlier_serials.iter().find_map(|settings| {
        let StoredKind::Serial(old) = stored::read(settings)? else {
            return None;
        };
        // The same pieces count in the same records, whatever the zone.
        let has_same_records = new.has_pieces_of(&old)
            && stored::is_per_key(settings) == stored::is_per_key(&definition.settings);
        (new.can_print_like(&old) && !has_same_records).then(|| {
            format!(
                "{} could print the serials that {name} issued as {}; give it other literal text \
                 or another length",
                quoted(new.text()),
                quoted(old.text())
            )
        })
    })
}
