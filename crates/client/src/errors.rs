//! Why one server gave no IDs, and what that means for the call.

use std::error::Error as StdError;
use std::time::Duration;
use std::{io, iter};

use nivid_core::{Error, ErrorKind};
use nivid_proto::{ERROR_TRAILER, RETRY_TRAILER};
use tonic::{Code, Status};

const RETRY_AFTER: Duration = Duration::from_secs(1);

/// The kinds that a server can report. Its own states, such as `draining`, are `ServerUnavailable`.
const KINDS: &[ErrorKind] = &[
    ErrorKind::InvalidInput,
    ErrorKind::UnknownGenerator,
    ErrorKind::DefinitionMismatch,
    ErrorKind::NodeInUse,
    ErrorKind::NoFreeNode,
    ErrorKind::ClockBehind,
    ErrorKind::ClockSkew,
    ErrorKind::StoreUnavailable,
    ErrorKind::NotInitialised,
    ErrorKind::StoreWentBack,
    ErrorKind::StoreMoved,
    ErrorKind::StoreDamaged,
    ErrorKind::WrongStore,
    ErrorKind::VolatileStore,
    ErrorKind::Exhausted,
    ErrorKind::Closed,
    ErrorKind::System,
    ErrorKind::Unauthenticated,
    ErrorKind::Forbidden,
    ErrorKind::TooManyKeys,
];

pub(crate) fn unreachable(why: &str) -> Error {
    let message = format!("{why}; check that its gRPC listener is there");
    Error::new(ErrorKind::ServerUnavailable, message).with_retry_after(RETRY_AFTER)
}

/// Whether a working server turned the request down. Waiting or falling back would hide that.
pub(crate) fn blames_caller(error: &Error) -> bool {
    use ErrorKind::{Forbidden, InvalidInput, TooManyKeys, Unauthenticated, UnknownGenerator};
    matches!(
        error.kind(),
        InvalidInput | UnknownGenerator | Unauthenticated | Forbidden | TooManyKeys
    )
}

pub(crate) fn is_lasting(error: &Error) -> bool {
    error.retry_after().is_none()
}

/// Of several servers' errors, the highest says most.
pub(crate) fn rank(error: &Error) -> (bool, bool, bool) {
    let has_answered = error.kind() != ErrorKind::ServerUnavailable;
    (blames_caller(error), has_answered, is_lasting(error))
}

pub(crate) fn from_status(status: Status) -> Error {
    let trailer = |name| status.metadata().get(name)?.to_str().ok();
    if let Some(code) = trailer(ERROR_TRAILER) {
        let kind = KINDS.iter().find(|kind| kind.code() == code);
        let error = Error::new(
            *kind.unwrap_or(&ErrorKind::ServerUnavailable),
            status.message(),
        );
        return match trailer(RETRY_TRAILER).and_then(|ms| ms.parse().ok()) {
            Some(wait_ms) => error.with_retry_after(Duration::from_millis(wait_ms)),
            None => error,
        };
    }
    let why = status
        .source()
        .map_or_else(|| status.message().to_owned(), root_cause);
    // That is how rustls reports a certificate or a peer that it does not accept.
    let is_tls = chain(&status)
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|error| error.kind() == io::ErrorKind::InvalidData);
    match status.code() {
        Code::OutOfRange => Error::invalid(why),
        _ if is_tls => {
            let message = format!("{why}; check the certificates, and that the server uses TLS");
            Error::new(ErrorKind::ServerUnavailable, message)
        }
        _ => unreachable(&why),
    }
}

fn chain<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    iter::successors(Some(error), |&error| error.source())
}

/// The outer errors say only "transport error".
pub(crate) fn root_cause(error: &(dyn StdError + 'static)) -> String {
    chain(error).last().unwrap_or(error).to_string()
}
