//! The part of a caller's slice that still needs IDs.

use std::fmt::{Display, Write};

use nivid::{Error, Id, Result};
use nivid_proto::Batch;

pub(crate) enum Slots<'a> {
    Integers(&'a mut [Id]),
    Texts(&'a mut [String]),
}

impl Slots<'_> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Integers(slots) => slots.len(),
            Self::Texts(slots) => slots.len(),
        }
    }

    /// Writes as many as fit of the IDs after the first `used`, and says how many.
    pub(crate) fn take_from(&mut self, batch: &mut Batch, used: usize) -> Result<usize> {
        let count = self.len().min(batch.count() - used);
        match self {
            Self::Integers(_) if !batch.texts.is_empty() => return Err(not_integers()),
            Self::Integers(slots) => {
                let slots = slots.split_off_mut(..count).unwrap_or_default();
                for (slot, id) in slots.iter_mut().zip(batch.integers().skip(used)) {
                    *slot = Id::new(id);
                }
            }
            Self::Texts(slots) => {
                let slots = slots.split_off_mut(..count).unwrap_or_default();
                if batch.texts.is_empty() {
                    slots
                        .iter_mut()
                        .zip(batch.integers().skip(used))
                        .for_each(|(slot, id)| spell(slot, id));
                } else {
                    let texts = batch
                        .texts
                        .get_mut(used..used + count)
                        .ok_or_else(not_integers)?;
                    slots.swap_with_slice(texts);
                }
            }
        }
        Ok(count)
    }
}

pub(crate) fn spell(slot: &mut String, id: impl Display) {
    slot.clear();
    write!(slot, "{id}").expect("a string takes any text");
}

pub(crate) fn not_integers() -> Error {
    Error::invalid("this generator's IDs are text, not integers; ask for them as text")
}
