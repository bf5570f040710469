//! Which records can still be issued from. A serial's past periods are not among them, so what a
//! command reads does not grow with the years.

use std::collections::BTreeSet;

use crate::Result;
use crate::clock::to_millis;
use crate::kinds::definition::stored::{self, StoredKind};
use crate::kinds::serial::CLAIM_MARGIN_S;
use crate::reserve::{Definition, RecordStore, keys};

const DAY_S: i64 = 86_400;

/// The count records that can have been claimed from shortly before `at_ms`, and can be again.
pub(crate) fn live_counts(name: &str, definition: &Definition, at_ms: i64) -> Result<Vec<String>> {
    let mut keys = definition.counts.clone();
    match stored::read(definition.last_settings()) {
        Some(StoredKind::Counter(_)) => keys.push(keys::count(name, None)),
        Some(StoredKind::Serial(template)) => {
            let at_s = at_ms / 1000;
            // A period without a year comes again, and a loss may reach back a long way.
            let days_back = match template.period_start(at_s) {
                Some(_) => 1,
                None => 366,
            };
            let last_s = definition.latest_clock_ms(at_ms) / 1000 + CLAIM_MARGIN_S;
            let periods = template.periods(at_s - days_back * DAY_S..=last_s)?;
            keys.extend(periods.iter().map(|period| keys::count(name, Some(period))));
        }
        _ => {}
    }
    keys.sort_unstable();
    keys.dedup();
    Ok(keys)
}

/// The keys of all records but the root and past periods. Some may have no record. The counts of
/// `named` are included even if its definition is lost.
pub(super) async fn live_keys(
    records: &RecordStore,
    named: Option<&str>,
) -> Result<BTreeSet<String>> {
    let now_ms = to_millis(records.wall_us());
    let (mut live, mut counts) = (BTreeSet::from([keys::COPY.to_owned()]), Vec::new());
    let mut undefined = named;
    for (key, text) in records.list(keys::DEFINITIONS).await? {
        let name = &key[keys::DEFINITIONS.len()..];
        counts.push(keys::count(name, None));
        // A damaged record stops only its own generator.
        if let Ok(definition) = records.parse::<Definition>(&key, text) {
            counts.extend(live_counts(name, &definition.record, now_ms)?);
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
    }
    for prefix in prefixes {
        live.extend(records.list(&prefix).await?.into_iter().map(|(key, _)| key));
    }
    live.extend(counts.iter().map(|key| keys::count_floor(key)));
    live.extend(counts);
    Ok(live)
}
