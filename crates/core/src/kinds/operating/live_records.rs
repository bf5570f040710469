//! Which records can still be issued from. A serial's past periods are not among them, so what a
//! command reads does not grow with the years.

use std::collections::BTreeSet;

use crate::Result;
use crate::clock::to_millis;
use crate::kinds::definition::stored::{self, StoredKind};
use crate::kinds::keyed::TenantKey;
use crate::kinds::serial::CLAIM_MARGIN_S;
use crate::reserve::{Definition, RecordStore, keys};

const DAY_S: i64 = 86_400;
/// With more live periods than this, one listing of all periods is quicker than one for each.
const MAX_LISTINGS: usize = 4;

/// The periods that can have been claimed from shortly before `at_ms`, and can be again.
fn live_periods(definition: &Definition, at_ms: i64) -> Result<BTreeSet<String>> {
    let Some(StoredKind::Serial(template)) = stored::read(definition.last_settings()) else {
        return Ok(BTreeSet::from([TenantKey::NO_PERIOD.to_owned()]));
    };
    let at_s = at_ms / 1000;
    // A period without a year comes again, and a loss may reach back a long way.
    let days_back = match template.period_start(at_s) {
        Some(_) => 1,
        None => 366,
    };
    let last_s = definition.latest_clock_ms(at_ms) / 1000 + CLAIM_MARGIN_S;
    template.periods(at_s - days_back * DAY_S..=last_s)
}

/// The count records of those periods, and the newest ones. Those of keys are not among them.
pub(crate) fn live_counts(name: &str, definition: &Definition, at_ms: i64) -> Result<Vec<String>> {
    let mut keys = definition.counts.clone();
    match stored::read(definition.last_settings()) {
        _ if stored::is_per_key(definition.last_settings()) => {}
        Some(StoredKind::Counter(_)) => keys.push(keys::count(name, None)),
        Some(StoredKind::Serial(_)) => {
            let periods = live_periods(definition, at_ms)?;
            keys.extend(periods.iter().map(|period| keys::count(name, Some(period))));
        }
        _ => {}
    }
    keys.sort_unstable();
    keys.dedup();
    Ok(keys)
}

/// What the records of the keys of `name` start with, in those periods.
pub(crate) fn live_key_prefixes(
    name: &str,
    definition: &Definition,
    at_ms: i64,
) -> Result<Vec<String>> {
    if !stored::is_per_key(definition.last_settings()) {
        return Ok(Vec::new());
    }
    let periods = live_periods(definition, at_ms)?;
    Ok(match periods.len() <= MAX_LISTINGS {
        true => Vec::from_iter(periods.iter().map(|period| keys::keyed(name, Some(period)))),
        false => vec![keys::keyed(name, None)],
    })
}

/// All records but the root and past periods.
pub(super) struct LiveRecords {
    /// Some may have no record.
    pub(super) keys: BTreeSet<String>,
    /// Those of counts for each key, and of their floors, are too many to hold.
    pub(super) prefixes: Vec<String>,
}

/// The counts of `named` are included even if its definition is lost.
pub(super) async fn live_records(
    records: &RecordStore,
    named: Option<&str>,
) -> Result<LiveRecords> {
    let now_ms = to_millis(records.wall_us());
    let (mut live, mut counts) = (BTreeSet::from([keys::COPY.to_owned()]), Vec::new());
    let (mut undefined, mut keyed) = (named, Vec::new());
    for (key, text) in records.list(keys::DEFINITIONS).await? {
        let name = &key[keys::DEFINITIONS.len()..];
        counts.push(keys::count(name, None));
        // A damaged record stops only its own generator.
        if let Ok(definition) = records.parse::<Definition>(&key, text) {
            counts.extend(live_counts(name, &definition.record, now_ms)?);
            keyed.extend(live_key_prefixes(name, &definition.record, now_ms)?);
            undefined = undefined.filter(|undefined| *undefined != name);
        }
        live.insert(key);
    }
    let mut prefixes = vec![
        keys::NODES.to_owned(),
        keys::pool_floor(""),
        keys::PROCESSES.to_owned(),
    ];
    if let Some(name) = undefined {
        counts.push(keys::count(name, None));
        prefixes.push(keys::count(name, Some("")));
        keyed.push(keys::keyed(name, None));
    }
    for prefix in prefixes {
        live.extend(records.list(&prefix).await?.into_iter().map(|(key, _)| key));
    }
    live.extend(counts.iter().map(|key| keys::count_floor(key)));
    live.extend(counts);
    let prefixes = keyed
        .into_iter()
        .flat_map(|it| [keys::count_floor(&it), it])
        .collect();
    Ok(LiveRecords {
        keys: live,
        prefixes,
    })
}
