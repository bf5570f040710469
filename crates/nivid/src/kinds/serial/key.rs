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
