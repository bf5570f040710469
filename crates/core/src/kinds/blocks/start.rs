//! The reads that come before a new claim on a count, made side by side.

use futures_lite::future::zip;

use super::count::Count;
use crate::Result;
use crate::kinds::keyed::{Admission, SeenTally};
use crate::reserve::{RecordStore, Reservation, Stored, trust};

/// What a new claim has to know of the store.
pub(super) struct Start {
    pub(super) seen: Option<Stored<Reservation>>,
    /// For a key that may be new.
    pub(super) tally: Option<SeenTally>,
}

impl Start {
    pub(super) async fn read(
        records: &RecordStore,
        count: &Count,
        admission: Option<&Admission>,
    ) -> Result<Self> {
        let tally = async { Some(admission?.read(records).await) };
        let (seen, tally) = zip(trust::read_record(records, &count.key), tally).await;
        // The tally does not concern a key that has a record, even if it is damaged.
        let seen = seen?;
        let tally = tally.filter(|_| seen.is_none()).transpose()?;
        Ok(Self { seen, tally })
    }
}
