//! Moving a generator's counts on, past the numbers that a loss can have hidden.

use crate::Result;
use crate::kinds::blocks::Lift;
use crate::kinds::definition::late::missed_by;
use crate::kinds::definition::stored::{self, StoredKind};
use crate::kinds::operating::live_records::{live_counts, live_key_prefixes};
use crate::kinds::operating::many::for_each;
use crate::kinds::operating::repair::Repair;
use crate::reserve::{Definition, Floor, Pause, RecordStore, Reservation, keys};

/// A skip is sized for the loss of `pause`. So a name or a key that an earlier loss has left in
/// doubt is moved on too, but stays refused.
pub(super) async fn skip_generator(
    repair: &Repair,
    pause: &Pause,
    name: &str,
    definition: &Definition,
    skip: u64,
) -> Result<()> {
    let records = &repair.records;
    let inherited = match stored::read(&definition.settings) {
        Some(StoredKind::Counter(scale)) => scale.position_from(definition.issued_below),
        _ => 0,
    };
    let lift = Lift {
        ceiling: inherited,
        skip,
        ..Lift::default()
    };
    for key in live_counts(name, definition, pause.at_ms)? {
        skip_count(records, name, &key, lift).await?;
    }
    // Each key's record takes the skip itself. One shared value could be restored without the
    // records that have used it, or they without it.
    for prefix in live_key_prefixes(name, definition, pause.at_ms)? {
        let mut walk = records.walk(&prefix);
        while let Some(page) = walk.next_page().await? {
            for_each(&page, |(key, text)| async move {
                let record = records.parse::<Reservation>(key, text.clone())?.record;
                let was_known =
                    [&record.after_loss, &definition.keys_new].contains(&&definition.after_loss);
                let after_loss = was_known.then_some(&*pause.id);
                skip_count(records, name, key, Lift { after_loss, ..lift }).await
            })
            .await?;
        }
    }
    if missed_by(&repair.root, definition).is_none() {
        let allow = |definition: &mut Definition| {
            definition.after_loss = Some(pause.id.clone());
            Ok(())
        };
        records.edit(&keys::definition(name), allow).await?;
    }
    Ok(())
}

/// Makes `lift` of the count with the record `key`, from its floor if that is higher.
async fn skip_count(records: &RecordStore, name: &str, key: &str, lift: Lift<'_>) -> Result<()> {
    let floor = records.floor(&keys::count_floor(key)).await?.floor;
    let ceiling = lift.ceiling.max(floor);
    Lift { ceiling, ..lift }.write(records, name, key).await
}

/// Gives a record to each key under `prefix` that has a floor, so that a skip finds it. A key that
/// was only raised before the backup may have issued since.
pub(super) async fn record_raised_keys(
    records: &RecordStore,
    name: &str,
    prefix: &str,
) -> Result<()> {
    let mut walk = records.walk(&keys::count_floor(prefix));
    while let Some(page) = walk.next_page().await? {
        for_each(&page, |(key, text)| async move {
            records.parse::<Floor>(key, text.clone())?;
            let count = &key[keys::FLOORS.len()..];
            Lift::default().write(records, name, count).await
        })
        .await?;
    }
    Ok(())
}
