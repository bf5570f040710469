//! The four kinds by name, and from times to their IDs.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use uuid::Uuid;

use super::id::Shape;
use super::{ObjectId, StandardId, Ulid, text, uuids};
use crate::format::TimeScale;
use crate::{Error, Result};

/// A kind of ID that needs no store, for programs that choose one at run time.
///
/// ```
/// let kind = nivid::StandardKind::ObjectId;
/// let second = kind.range(1_350_336_377_000, 1_350_336_378_000)?;
/// assert!(second.contains(&kind.parse("507c7f79bcf86cd7994f6c0e")?));
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StandardKind {
    /// See [`uuid4`](crate::uuid4).
    Uuid4,
    /// See [`uuid7`](crate::uuid7).
    Uuid7,
    /// See [`ulid`](crate::ulid).
    Ulid,
    /// See [`object_id`](crate::object_id).
    ObjectId,
}

impl StandardKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Uuid4, Self::Uuid7, Self::Ulid, Self::ObjectId];

    /// `uuid4`, `uuid7`, `ulid` or `objectid`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uuid4 => "uuid4",
            Self::Uuid7 => "uuid7",
            Self::Ulid => "ulid",
            Self::ObjectId => "objectid",
        }
    }

    /// The kind with this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// A new ID.
    #[inline]
    pub fn next_id(self) -> Result<StandardId> {
        match self {
            Self::Uuid4 => super::uuid4().map(StandardId::Uuid),
            Self::Uuid7 => super::uuid7().map(StandardId::Uuid),
            Self::Ulid => super::ulid().map(StandardId::Ulid),
            Self::ObjectId => super::object_id().map(StandardId::ObjectId),
        }
    }

    /// Gives `read` the text of a new ID, which is ASCII. It allocates nothing.
    ///
    /// ```
    /// for kind in nivid::StandardKind::ALL {
    ///     let text = kind.with_next_ascii(|ascii| String::from_utf8_lossy(ascii).into_owned())?;
    ///     assert_eq!(kind.parse(&text)?.to_string(), text);
    /// }
    /// # Ok::<(), nivid::Error>(())
    /// ```
    #[inline(always)]
    pub fn with_next_ascii<T>(self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let uuid = match self {
            Self::Uuid4 => super::uuid4()?,
            Self::Uuid7 => super::uuid7()?,
            Self::Ulid => return Ok(read(&super::ulid()?.digits())),
            Self::ObjectId => return Ok(read(&super::object_id()?.digits())),
        };
        let buffer = &mut Uuid::encode_buffer();
        Ok(read(uuid.as_hyphenated().encode_lower(buffer).as_bytes()))
    }

    /// Reads an ID of this kind. Both UUID kinds read every version.
    pub fn parse(self, text: &str) -> Result<StandardId> {
        match self {
            Self::Uuid4 | Self::Uuid7 => text::parse_uuid(text).map(StandardId::Uuid),
            Self::Ulid => text.parse().map(StandardId::Ulid),
            Self::ObjectId => text.parse().map(StandardId::ObjectId),
        }
    }

    /// Whether `bare` seems meant as one of its IDs. Any UUID counts as `Uuid7`, to be read only once.
    pub(crate) fn has_shape(self, bare: &str) -> bool {
        matches!(
            (self, Shape::of(bare)),
            (Self::Uuid7, Some(Shape::Uuid))
                | (Self::Ulid, Some(Shape::Ulid))
                | (Self::ObjectId, Some(Shape::ObjectId))
        )
    }

    /// The unit of its time, if it has one.
    pub fn tick(self) -> Option<Duration> {
        self.scale().ok().map(|(scale, _)| scale.tick())
    }

    /// The smallest ID of this time. Everyone who asks gets the same one: it is a bound for queries.
    pub fn make(self, unix_ms: i64) -> Result<StandardId> {
        let (scale, build) = self.scale()?;
        Ok(build(scale.tick_at(self.name(), unix_ms)?, 0))
    }

    /// The smallest and the largest ID of the times from `from_unix_ms` up to, but not including,
    /// `to_unix_ms`. A tick that is partly inside counts whole.
    pub fn range(self, from_unix_ms: i64, to_unix_ms: i64) -> Result<RangeInclusive<StandardId>> {
        let (scale, build) = self.scale()?;
        let [first, last] = scale.ticks(self.name(), from_unix_ms, to_unix_ms)?;
        Ok(build(first, 0)..=build(last, u128::MAX))
    }

    fn scale(self) -> Result<(TimeScale, Build)> {
        let scale = |tick_ms, bits, build: Build| {
            let epoch_unix_ms = 0;
            (
                TimeScale {
                    epoch_unix_ms,
                    tick_ms,
                    bits,
                },
                build,
            )
        };
        match self {
            Self::Uuid4 => Err(Error::invalid(
                "a `uuid4` is random and holds no time; uuid7, ulid and objectid hold one",
            )),
            Self::Uuid7 => Ok(scale(1, 48, |tick, rest| {
                StandardId::Uuid(uuids::version_7(tick, rest))
            })),
            Self::Ulid => Ok(scale(1, 48, |tick, rest| {
                StandardId::Ulid(Ulid::from_parts(tick, rest))
            })),
            Self::ObjectId => Ok(scale(1000, 32, |tick, rest| {
                StandardId::ObjectId(ObjectId::from_parts(tick as u32, rest as u64))
            })),
        }
    }
}

/// Makes an ID of a tick, and as many low bits of the second argument as fit.
type Build = fn(u64, u128) -> StandardId;

impl fmt::Display for StandardKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
