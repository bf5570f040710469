//! Why a request was refused, in terms that every protocol can spell.

use std::time::Duration;

use nivid::{Error, ErrorKind};

/// The groups of refusals that each protocol has a status for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Invalid,
    Unauthenticated,
    Forbidden,
    NotFound,
    /// The store has no room for a new key, so every server would refuse it.
    Full,
    /// The cause is in the server or its store, so another server may succeed.
    Unavailable,
}

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub(crate) class: Class,
    /// An [`ErrorKind`]'s code, or one of the server's own. Never text from a request.
    pub(crate) code: &'static str,
    /// It may quote the request, so a protocol has to escape it.
    pub(crate) message: String,
    pub(crate) retry_after: Option<Duration>,
}

impl Refusal {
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

    pub(crate) fn too_many_connections() -> Self {
        Self::for_a_moment(
            "too-many-connections",
            "the server has too many connections; close some, or raise max_connections",
        )
    }

    /// Other requests have the memory or the generator that this one needs.
    pub(crate) fn busy(message: &str) -> Self {
        Self::for_a_moment("busy", message)
    }

    /// For a state of the server that soon ends, so that the client should try again.
    pub(crate) fn for_a_moment(code: &'static str, message: &str) -> Self {
        Self {
            retry_after: Some(Duration::from_secs(1)),
            ..Self::new(Class::Unavailable, code, message)
        }
    }
}

/// Text from a request, short and escaped, for a message.
pub(crate) fn quote(text: &str) -> String {
    format!("{:?}", text.chars().take(80).collect::<String>())
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        // A request's parameters have the library's own names.
        let error = error.spelt(str::to_owned);
        let class = match error.kind() {
            ErrorKind::InvalidInput => Class::Invalid,
            ErrorKind::UnknownGenerator => Class::NotFound,
            ErrorKind::TooManyKeys => Class::Full,
            _ => Class::Unavailable,
        };
        Self {
            // A stop or a reload closed it, and another server can answer.
            retry_after: match error.kind() {
                ErrorKind::Closed => Some(Duration::from_secs(1)),
                _ => error.retry_after(),
            },
            ..Self::new(class, error.kind().code(), error.message())
        }
    }
}
