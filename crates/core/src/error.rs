//! The one error type of the library.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in a form that a program can match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, a setting or a piece of text is not valid.
    InvalidInput,
    /// No generator has the name that was asked for.
    UnknownGenerator,
    /// The store holds another definition under this generator's name.
    DefinitionMismatch,
    /// A live process holds the node ID.
    NodeInUse,
    /// Every node ID that the generator may use is reserved.
    NoFreeNode,
    /// IDs were issued or reserved for a time that the clock has not reached.
    ClockBehind,
    /// The clock and the store's clock are more than `max_skew` apart.
    ClockSkew,
    /// The store did not answer, or refused the request.
    StoreUnavailable,
    /// The store has no root record: it was never created, or it was emptied.
    NotInitialised,
    /// The store has lost writes that it acknowledged, or may have, and is paused.
    StoreWentBack,
    /// The store was copied to another, and gives no more ranges.
    StoreMoved,
    /// A record is damaged, or is in a format that this version does not know.
    StoreDamaged,
    /// The store's ID is not the one that was asked for.
    WrongStore,
    /// The store is known to lose acknowledged writes, which this generator cannot survive.
    VolatileStore,
    /// The generator has no IDs left.
    Exhausted,
    /// The store was opened before a `fork`, and cannot be used in the child.
    Forked,
    /// The generator was closed.
    Closed,
    /// A call that does not wait would have had to.
    WouldBlock,
    /// The operating system refused a thread, random bytes or the like.
    System,
    /// No server answered, or those that did are starting or stopping.
    ServerUnavailable,
    /// The server needs a token, or does not know the one that was sent.
    Unauthenticated,
    /// The token may not use the generator.
    Forbidden,
    /// The key is new, and its generator has as many as `max_keys` allows.
    TooManyKeys,
}

impl ErrorKind {
    /// The name that messages and protocols use, such as `clock-behind`.
    pub fn code(self) -> &'static str {
        match self {
            Self::InvalidInput => "invalid-input",
            Self::UnknownGenerator => "unknown-generator",
            Self::DefinitionMismatch => "definition-mismatch",
            Self::NodeInUse => "node-in-use",
            Self::NoFreeNode => "no-free-node",
            Self::ClockBehind => "clock-behind",
            Self::ClockSkew => "clock-skew",
            Self::StoreUnavailable => "store-unavailable",
            Self::NotInitialised => "not-initialised",
            Self::StoreWentBack => "store-went-back",
            Self::StoreMoved => "store-moved",
            Self::StoreDamaged => "store-damaged",
            Self::WrongStore => "wrong-store",
            Self::VolatileStore => "volatile-store",
            Self::Exhausted => "exhausted",
            Self::Forked => "forked",
            Self::Closed => "closed",
            Self::WouldBlock => "would-block",
            Self::System => "system",
            Self::ServerUnavailable => "server-unavailable",
            Self::Unauthenticated => "unauthenticated",
            Self::Forbidden => "forbidden",
            Self::TooManyKeys => "too-many-keys",
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code())
    }
}

/// A failure: its [kind](Self::kind), a message with the remedy, and
/// [whether and when to retry](Self::retry_after).
///
/// It prints as `kind: message`. The parameters that a message names are kept as data, so that each
/// front end can [spell](Self::spelt) them as its users write them.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    /// `pieces`, as they were last spelt.
    message: String,
    pieces: Vec<Piece>,
    parameter: Option<&'static str>,
    remedy: Option<&'static str>,
    retry_after: Option<Duration>,
    filled: usize,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Parameter(&'static str),
}

impl Error {
    /// An error that retrying will not cure.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            kind,
            pieces: vec![Piece::Text(message.clone())],
            message,
            parameter: None,
            remedy: None,
            retry_after: None,
            filled: 0,
            source: None,
        }))
    }

    /// An error of kind [`ErrorKind::InvalidInput`].
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// Says that the same call may succeed after `wait`.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.0.retry_after = Some(wait);
        self
    }

    /// Keeps the underlying error, for [`std::error::Error::source`].
    #[must_use]
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Puts `context`, such as a file name and a line, before the message.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        let context = format!("{context}: ");
        self.0.message.insert_str(0, &context);
        self.0.pieces.insert(0, Piece::Text(context));
        self
    }

    /// Blames the value of `parameter`, whose name goes before the message.
    #[must_use]
    pub fn about(mut self, parameter: &'static str) -> Self {
        self.0.parameter = Some(parameter);
        let pieces = [Piece::Parameter(parameter), Piece::Text(": ".to_owned())];
        self.0.pieces.splice(..0, pieces);
        self.spelt(in_backticks)
    }

    /// Ends the message with `remedy`, which has the names of parameters in braces, as in
    /// `leave out {epoch}`. It is a constant, so no user's text is ever taken for a name.
    #[must_use]
    pub fn with_remedy(mut self, remedy: &'static str) -> Self {
        self.0.remedy = Some(remedy);
        self.0.pieces.push(Piece::Text("; ".to_owned()));
        for (place, piece) in remedy.split(['{', '}']).enumerate() {
            self.0.pieces.push(match place % 2 {
                0 => Piece::Text(piece.to_owned()),
                _ => Piece::Parameter(piece),
            });
        }
        self.spelt(in_backticks)
    }

    /// Writes each parameter in the message as `spell` gives it, such as `--hash-keys` or
    /// `hashKeys` for `hash_keys`.
    #[must_use]
    pub fn spelt(mut self, spell: impl Fn(&str) -> String) -> Self {
        let spelt = self.0.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Parameter(name) => spell(name),
        });
        self.0.message = spelt.collect();
        self
    }

    /// The parameter whose value is wrong, if the error is [about](Self::about) one.
    pub fn parameter(&self) -> Option<&'static str> {
        self.0.parameter
    }

    /// The remedy as it was [given](Self::with_remedy), if it involves a parameter. Any other
    /// remedy reads the same everywhere, and is only in the message.
    pub fn remedy(&self) -> Option<&'static str> {
        self.0.remedy
    }

    /// Records how many IDs a batch call wrote before it failed.
    #[must_use]
    pub fn with_filled(mut self, filled: usize) -> Self {
        self.0.filled = filled;
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, without the kind.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// How long to wait before trying again, or `None` if someone has to act first.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// After a failed `fill`, how many IDs at the start of the slice were issued and can be used.
    pub fn filled(&self) -> usize {
        self.0.filled
    }
}

fn in_backticks(parameter: &str) -> String {
    format!("`{parameter}`")
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0.kind, self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("kind", &self.0.kind)
            .field("message", &self.0.message)
            .field("retry_after", &self.0.retry_after)
            .finish_non_exhaustive()
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}
