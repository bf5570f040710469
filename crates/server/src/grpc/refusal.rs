//! A fault as a gRPC status.

use nivid_proto::{ERROR_TRAILER, RETRY_TRAILER};
use tonic::metadata::MetadataValue;
use tonic::{Code, Status};

use crate::fault::{Class, Fault};

/// The message travels in a header, up to three times as long, and clients allow 8 KiB of those.
const MAX_MESSAGE_BYTES: usize = 2000;

impl From<Fault> for Status {
    fn from(fault: Fault) -> Self {
        let code = match fault.class {
            Class::Invalid => Code::InvalidArgument,
            Class::Unauthenticated => Code::Unauthenticated,
            Class::Forbidden => Code::PermissionDenied,
            Class::NotFound => Code::NotFound,
            Class::Unavailable => Code::Unavailable,
        };
        let end = fault.message.floor_char_boundary(MAX_MESSAGE_BYTES);
        let mut status = Self::new(code, &fault.message[..end]);
        let trailers = status.metadata_mut();
        trailers.insert(ERROR_TRAILER, MetadataValue::from_static(fault.code));
        if let Some(wait) = fault.retry_after {
            let wait_ms = u64::try_from(wait.as_micros().div_ceil(1000)).unwrap_or(u64::MAX);
            trailers.insert(RETRY_TRAILER, wait_ms.into());
        }
        status
    }
}

pub(super) fn draining() -> Fault {
    Fault::for_a_moment("draining", "the server is shutting down; call another")
}
