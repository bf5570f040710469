//! A refusal as a gRPC status.

use nivid_proto::{ERROR_TRAILER, RETRY_TRAILER};
use tonic::metadata::MetadataValue;
use tonic::{Code, Status};

use crate::refusal::{Class, Refusal};

/// The message goes in a header. Escaping can triple it, and clients allow 8 KiB of headers.
const MAX_MESSAGE_BYTES: usize = 2000;

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal.class {
            Class::Invalid => Code::InvalidArgument,
            Class::Unauthenticated => Code::Unauthenticated,
            Class::Forbidden => Code::PermissionDenied,
            Class::NotFound => Code::NotFound,
            Class::Full => Code::ResourceExhausted,
            Class::Unavailable => Code::Unavailable,
        };
        let end = refusal.message.floor_char_boundary(MAX_MESSAGE_BYTES);
        let mut status = Self::new(code, &refusal.message[..end]);
        let trailers = status.metadata_mut();
        trailers.insert(ERROR_TRAILER, MetadataValue::from_static(refusal.code));
        if let Some(wait) = refusal.retry_after {
            let wait_ms = u64::try_from(wait.as_micros().div_ceil(1000)).unwrap_or(u64::MAX);
            trailers.insert(RETRY_TRAILER, wait_ms.into());
        }
        status
    }
}

pub(super) fn draining() -> Refusal {
    Refusal::for_a_moment("draining", "the server is shutting down; call another")
}
