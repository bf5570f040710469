//! Why a request was refused, in terms that every protocol can spell.

use std::time::Duration;

use nivid::{Error, ErrorKind};

/// Whose doing a refusal is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Invalid,
    Unauthenticated,
    Forbidden,
    NotFound,
    /// The server's or its store's: another server may succeed.
    Unavailable,
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) class: Class,
    /// An [`ErrorKind`]'s code, or one of the server's own. Never text from a request.
    pub(crate) code: &'static str,
    /// It may quote the request, so a protocol has to escape it.
    pub(crate) message: String,
    pub(crate) retry_after: Option<Duration>,
}

impl Fault {
    pub(crate) fn new(class: Class, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            class,
            code,
            message: message.into(),
            retry_after: None,
        }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Error::invalid(message).into()
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let class = match error.kind() {
            ErrorKind::InvalidInput => Class::Invalid,
            ErrorKind::UnknownGenerator => Class::NotFound,
            _ => Class::Unavailable,
        };
        Self {
            retry_after: error.retry_after(),
            ..Self::new(class, error.kind().code(), error.message())
        }
    }
}
