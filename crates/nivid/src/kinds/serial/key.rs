//! The secret behind `{random}`: made once by a swap, and always used as it was read back.

use super::builder::Plan;
use super::permutation::Permutation;
use crate::reserve::{Definition, Ledger, keys};
use crate::{Error, ErrorKind, Result};

/// Not `Debug`, so that it cannot reach a log.
#[derive(Clone, Copy)]
pub(super) struct Key(u128);

impl Key {
    /// The stored key. If the store has none, `own` or else a new one is stored first.
    pub(super) async fn establish(plan: &Plan, ledger: &Ledger, own: Option<Self>) -> Result<Self> {
        let (identity, record) = (&plan.terms.identity, keys::definition(plan.terms.name()));
        let offered = own.map_or_else(|| ledger.driver().host().random(), |key| Ok(key.0))?;
        let add_key = |seen: Option<&Definition>| {
            seen.map(|stored| identity.compare(stored)).transpose()?;
            let has_key = seen.is_some_and(|stored| stored.key.is_some());
            Ok((!has_key).then(|| identity.definition(Some(format!("{offered:032x}")))))
        };
        let stored = ledger.update(&record, add_key).await?;
        Self::of(ledger, &record, stored)?.ok_or_else(|| ledger.contested(&record))
    }

    /// Refuses to make a second key for a serial whose counts have outlived its definition.
    pub(super) async fn check_not_lost(plan: &Plan, ledger: &Ledger) -> Result<()> {
        let (name, record) = (plan.terms.name(), keys::definition(plan.terms.name()));
        let is_undefined = async || {
            ledger
                .read::<Definition>(&record)
                .await
                .map(|it| it.is_none())
        };
        // Read again, since another process's first use may have come in between.
        if is_undefined().await?
            && !ledger.list(&keys::count(name, Some(""))).await?.is_empty()
            && is_undefined().await?
        {
            let message = format!(
                "{name} has counts in {}, but the record {record} with its key is gone, and a new \
                 key would repeat numbers; restore it, or use another name and other literal text",
                ledger.location()
            );
            return Err(Error::new(ErrorKind::StoreDamaged, message));
        }
        Ok(())
    }

    pub(super) async fn read(plan: &Plan, ledger: &Ledger) -> Result<Option<Self>> {
        let record = keys::definition(plan.terms.name());
        let stored = ledger.read::<Definition>(&record).await?;
        Self::of(ledger, &record, stored.map(|stored| stored.record))
    }

    fn of(ledger: &Ledger, record: &str, definition: Option<Definition>) -> Result<Option<Self>> {
        let parse = |hex: String| {
            u128::from_str_radix(&hex, 16).map(Self).map_err(|_| {
                let message = format!(
                    "the key in the record {record} in {} is damaged; restore it",
                    ledger.location()
                );
                Error::new(ErrorKind::StoreDamaged, message)
            })
        };
        definition
            .and_then(|definition| definition.key)
            .map(parse)
            .transpose()
    }

    /// The shuffle of one period, tweaked by exactly that period's record key.
    pub(super) fn permutation(self, plan: &Plan, count_key: &str) -> Permutation {
        Permutation::new(&self.0.to_be_bytes(), count_key, plan.template.digits())
    }
}
