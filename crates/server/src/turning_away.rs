//! Limits the clients that are being told of the connection limit, without shutting out a probe.

use std::time::Duration;

use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::{sleep, timeout};

/// How many clients past the limit are answered at a time. The rest wait to be accepted.
pub(crate) const REFUSALS_AT_ONCE: usize = 256;
const REFUSAL_TIME: Duration = Duration::from_secs(2);
/// After this long a client gives way to a new one, so silent clients cannot keep every place.
const ASSURED_TIME: Duration = Duration::from_millis(250);

/// Refused clients do not count as connections, or their retries could keep the server full.
static PLACES: Semaphore = Semaphore::const_new(REFUSALS_AT_ONCE);
static PLACE_WANTED: Notify = Notify::const_new();

pub(crate) struct Place {
    _permit: SemaphorePermit<'static>,
}

impl Place {
    pub(crate) async fn take() -> Self {
        if PLACES.available_permits() == 0 {
            PLACE_WANTED.notify_one();
        }
        let permit = PLACES.acquire().await;
        Self {
            _permit: permit.expect("it is never closed"),
        }
    }

    /// Runs `refusal` for as long as this place may be kept.
    pub(crate) async fn keep_for(self, refusal: impl Future) {
        let wanted = async {
            sleep(ASSURED_TIME).await;
            PLACE_WANTED.notified().await;
        };
        tokio::select! {
            biased;
            _ = timeout(REFUSAL_TIME, refusal) => {}
            () = wanted => {}
        }
    }
}
