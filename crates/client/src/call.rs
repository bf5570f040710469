//! The calls that a batch of IDs answers. Each is safe to repeat on any server.

use nivid_proto::{DecodePublicRequest, EncodePublicRequest, NextRequest};

#[derive(Clone)]
pub(crate) enum Call {
    Next(NextRequest),
    EncodePublic(EncodePublicRequest),
    DecodePublic(DecodePublicRequest),
}

impl Call {
    /// How many IDs its reply must have.
    pub(crate) fn count(&self) -> usize {
        match self {
            Self::Next(request) => request.count.unwrap_or(1) as usize,
            Self::EncodePublic(request) => request.ids.len(),
            Self::DecodePublic(request) => request.texts.len(),
        }
    }
}
