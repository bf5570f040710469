//! The store's status, as one caller may see it.

use std::sync::Arc;
use std::time::Duration;

use nivid::{Error, ErrorKind};
use nivid_service::Status;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::access::Grant;
use crate::hub::Catalog;

/// Each reading takes a thread, and connections to the store.
static READERS: Semaphore = Semaphore::const_new(2);
/// Longer than the store's own time-out, whose error says more.
const WAIT: Duration = Duration::from_secs(15);

pub(crate) async fn read(catalog: Arc<Catalog>, grant: &Grant) -> nivid::Result<Status> {
    let reading = async {
        let turn = READERS.acquire().await;
        spawn_blocking(move || {
            // Held by the thread, which outlives a request that gives up.
            let _turn = turn;
            Status::read(&catalog.settings)
        })
        .await
    };
    let mut status = timeout(WAIT, reading)
        .await
        .map_err(|_| {
            Error::new(
                ErrorKind::StoreUnavailable,
                "the status could not be read in time; check the store",
            )
            .with_retry_after(WAIT)
        })?
        .map_err(|error| Error::new(ErrorKind::System, error.to_string()))??;
    if let Grant::Only(names) = grant {
        status.generators.retain(|each| grant.allows(&each.name));
        for generator in &mut status.generators {
            generator
                .holders
                .retain(|holder| grant.allows(&holder.generator));
        }
        let is_about = |finding: &str, name: &str| {
            finding
                .strip_prefix(name)
                .is_some_and(|rest| rest.starts_with(": "))
        };
        status
            .findings
            .retain(|finding| names.iter().any(|name| is_about(finding, name)));
    }
    Ok(status)
}
