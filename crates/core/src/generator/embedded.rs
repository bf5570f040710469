//! The library's kinds whose IDs are text, as sources.

use std::future::ready;

use super::source::{Slots, Source, SourceFuture, spell};
use crate::{Health, Result, Serial, StandardId, StandardKind, Uuid};

impl Source for Serial {
    fn fill_async<'a>(&'a self, _: Option<&'a str>, slots: Slots<'a>) -> SourceFuture<'a> {
        Box::pin(async { self.fill_async(slots.texts()?).await })
    }

    fn fill(&self, _: Option<&str>, slots: Slots<'_>) -> Result<()> {
        self.fill(slots.texts()?)
    }

    fn try_fill_one(&self, _: Option<&str>, slot: Slots<'_>) -> Result<()> {
        (slot.texts()?.iter_mut()).try_for_each(|slot| self.try_next().map(|serial| *slot = serial))
    }

    fn health(&self) -> Option<Health> {
        Some(self.health())
    }

    fn close(&self) -> SourceFuture<'_> {
        Box::pin(self.close_async())
    }
}

impl Source for StandardKind {
    fn fill_async<'a>(&'a self, key: Option<&'a str>, slots: Slots<'a>) -> SourceFuture<'a> {
        Box::pin(ready(self.fill(key, slots)))
    }

    fn fill(&self, _: Option<&str>, slots: Slots<'_>) -> Result<()> {
        for (filled, slot) in slots.texts()?.iter_mut().enumerate() {
            match self.next_id().map_err(|error| error.with_filled(filled))? {
                // The formatting machinery would cost more than making the UUID did.
                StandardId::Uuid(id) => {
                    slot.clear();
                    slot.push_str(id.as_hyphenated().encode_lower(&mut Uuid::encode_buffer()));
                }
                id => spell(slot, id),
            }
        }
        Ok(())
    }

    fn try_fill_one(&self, key: Option<&str>, slot: Slots<'_>) -> Result<()> {
        self.fill(key, slot)
    }

    fn standard_kind(&self) -> Option<StandardKind> {
        Some(*self)
    }
}
