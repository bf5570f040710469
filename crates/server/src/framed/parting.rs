//! Ends a connection whose client can be told to go elsewhere.

use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::time::{Instant, timeout};

/// A client that is silent for this long has taken the notice.
const QUIET_TIME: Duration = Duration::from_secs(1);
/// A client with nowhere else to go is served for this long.
const LONGEST_TIME: Duration = Duration::from_secs(5);

/// The time in which requests that crossed the notice are still answered.
pub(super) struct Parting {
    ends: Instant,
}

impl Parting {
    pub(super) fn begin() -> Self {
        Self {
            ends: Instant::now() + LONGEST_TIME,
        }
    }

    /// How many more bytes have come. `None` once the client is done, or the time is up.
    pub(super) async fn read(
        &self,
        stream: &mut (impl AsyncReadExt + Unpin),
        room: &mut [u8],
    ) -> Option<usize> {
        let left = self.ends.checked_duration_since(Instant::now())?;
        let read = timeout(left.min(QUIET_TIME), stream.read(room)).await;
        read.ok()?.ok().filter(|&length| length > 0)
    }
}
