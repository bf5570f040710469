//! A generator in this process, behind the calls of a remote one.

use nivid::{Counter, Error, Id, Result, Serial, Snowflake, StandardKind};

use crate::slots::{Slots, not_integers, spell};

#[derive(Clone)]
pub(crate) enum Embedded {
    Snowflake(Snowflake),
    Counter(Counter),
    Serial(Serial),
    Standard(StandardKind),
}

impl Embedded {
    /// `None` for a kind that needs no store.
    pub(crate) fn store_id(&self) -> Option<String> {
        match self {
            Self::Snowflake(snowflake) => snowflake.health().store_id,
            Self::Counter(counter) => counter.health().store_id,
            Self::Serial(serial) => serial.health().store_id,
            Self::Standard(_) => None,
        }
    }

    pub(crate) async fn fill(&self, key: Option<&str>, slots: &mut Slots<'_>) -> Result<()> {
        match (self, slots) {
            (Self::Serial(_) | Self::Standard(_), _) if key.is_some() => Err(takes_no_key()),
            (_, Slots::Integers(slots)) => self.fill_integers(key, slots).await,
            (Self::Serial(serial), Slots::Texts(slots)) => serial.fill_async(slots).await,
            (Self::Standard(kind), Slots::Texts(slots)) => {
                slots.iter_mut().enumerate().try_for_each(|(filled, slot)| {
                    let id = kind.next_id().map_err(|error| error.with_filled(filled));
                    id.map(|id| spell(slot, id))
                })
            }
            (_, Slots::Texts(slots)) => {
                let mut ids = vec![Id::default(); slots.len()];
                let outcome = self.fill_integers(key, &mut ids).await;
                ids.truncate(
                    outcome
                        .as_ref()
                        .map_or_else(Error::filled, |()| slots.len()),
                );
                slots
                    .iter_mut()
                    .zip(ids)
                    .for_each(|(slot, id)| spell(slot, id));
                outcome
            }
        }
    }

    async fn fill_integers(&self, key: Option<&str>, ids: &mut [Id]) -> Result<()> {
        match (self, key) {
            (Self::Snowflake(snowflake), None) => snowflake.fill_async(ids).await,
            (Self::Snowflake(snowflake), Some(key)) => {
                snowflake.with_key(key)?.fill_async(ids).await
            }
            (Self::Counter(counter), None) => counter.fill_async(ids).await,
            (Self::Counter(_), Some(_)) => Err(takes_no_key()),
            (Self::Serial(_) | Self::Standard(_), _) => Err(not_integers()),
        }
    }
}

fn takes_no_key() -> Error {
    Error::invalid("this generator has no shard field; leave out the key")
}
