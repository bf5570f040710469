//! Moving a count's record up from outside any claim, as a holder's report or an operator does.

use crate::Result;
use crate::clock::to_millis;
use crate::kinds::keyed::TenantKey;
use crate::reserve::{RecordStore, Reservation};

/// What a record is to say. The default only makes sure that it exists.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lift<'a> {
    /// Positions below this may have been issued.
    pub(crate) ceiling: u64,
    /// So may this many more.
    pub(crate) skip: u64,
    /// The key whose count it is, for a record that has to be created.
    pub(crate) tenant: Option<&'a TenantKey>,
    /// The ID of a loss after which an operator lets that key go on.
    pub(crate) after_loss: Option<&'a str>,
}

impl Lift<'_> {
    /// A record that this changes belongs to no claim afterwards, so no give-back lowers it.
    pub(crate) async fn write(self, records: &RecordStore, name: &str, key: &str) -> Result<()> {
        let token = records.new_token()?;
        let lift = |seen: Option<&Reservation>| {
            if seen.is_some_and(|record| self.is_met_by(record)) {
                return Ok(None);
            }
            let before = seen.cloned().unwrap_or_default();
            let ceiling = before.ceiling.max(self.ceiling).saturating_add(self.skip);
            Ok(Some(Reservation {
                ceiling,
                start: ceiling,
                token: token.clone(),
                given_back: true,
                generator: name.to_owned(),
                written_ms: to_millis(records.wall_us()),
                claimed_from: Some(before.last_claim_start()),
                skipped: before.skipped.saturating_add(self.skip),
                tenant: (before.tenant).or(self.tenant.map(|it| it.as_str().to_owned())),
                after_loss: self.after_loss.map(str::to_owned).or(before.after_loss),
                ..before
            }))
        };
        records.update(key, lift).await.map(drop)
    }

    fn is_met_by(self, record: &Reservation) -> bool {
        self.skip == 0
            && record.ceiling >= self.ceiling
            && (self.after_loss.is_none() || record.after_loss.as_deref() == self.after_loss)
    }
}
