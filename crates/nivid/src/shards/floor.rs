//! Telling an ID from before the layout, whose bits say nothing of where its row is.

use nivid_core::layout::Decoded;
use nivid_core::raw::DOUBTED_START_MS;
use nivid_core::time::format_time;
use nivid_core::{Error, Id, Result};

/// Where a generator's own IDs begin.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Floor {
    pub(super) first_id: Option<Id>,
    pub(super) since_unix_ms: Option<i64>,
    /// Whether to refuse the layout's first second, if there is no `first_id`. An early `since`
    /// cannot tell small numbers from the layout's own.
    pub(super) doubts_the_start: bool,
}

impl Floor {
    pub(super) fn is_given(&self) -> bool {
        self.first_id.is_some() || self.since_unix_ms.is_some()
    }

    /// `decoded` is `None` for an integer that has no layout.
    pub(super) fn check(&self, id: Id, decoded: Option<&Decoded>) -> Result<()> {
        if let Some(first) = self.first_id.filter(|first| id.as_u64() < first.as_u64()) {
            return Err(too_old(&id, &format!("it is below first_id = {first}"), ""));
        }
        let Some(decoded) = decoded else {
            return Ok(());
        };
        let (layout, unix_ms) = (decoded.layout(), decoded.unix_ms());
        self.check_time(&id, unix_ms)?;
        if self.doubts_the_start
            && self.first_id.is_none()
            && unix_ms.saturating_sub(layout.epoch_unix_ms()) < DOUBTED_START_MS
        {
            return Err(too_old(
                &id,
                &format!("as any small number does, it falls in the first second of `{layout}`"),
                "; if its own bits do place it, set first_id = 0 in the generator's `shards`",
            ));
        }
        Ok(())
    }

    pub(super) fn check_time(&self, id: &dyn std::fmt::Display, unix_ms: i64) -> Result<()> {
        match self.since_unix_ms.filter(|since| unix_ms < *since) {
            None => Ok(()),
            Some(since) => {
                let (time, since) = (format_time(unix_ms), format_time(since));
                let why = format!("its time, {time}, is before since = {since}");
                Err(too_old(id, &why, ""))
            }
        }
    }
}

#[cold]
fn too_old(id: &dyn std::fmt::Display, why: &str, otherwise: &str) -> Error {
    Error::invalid(format!(
        "the ID {id} is from before the layout, so it does not tell where its row is: {why}; \
         find the row by its key, or by the new ID that `nivid backfill` gave it{otherwise}"
    ))
}
