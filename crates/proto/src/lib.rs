//! Nivid's gRPC definition, `proto/nivid/v1/nivid.proto`, and its stubs.
//!
//! The definition is stable, and the Rust types are not: applications want `nivid-client`.

mod batch;

// Checked in, so that no build needs a compiler for it. `tests/generated.rs` writes it anew.
#[allow(missing_docs, clippy::all, reason = "generated")]
mod generated {
    include!("generated/nivid.v1.rs");
}

pub use batch::{Batch, encode_integers, encode_texts};
pub use generated::*;

/// The definition as an encoded `FileDescriptorSet`, for reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!("generated/descriptors.bin");

/// The trailer with a refusal's kind, such as `store-unavailable`.
pub const ERROR_TRAILER: &str = "nivid-error";
/// The trailer with the milliseconds after which a refused call may succeed.
pub const RETRY_TRAILER: &str = "nivid-retry-after-ms";
