//! The few messages of ZooKeeper's protocol that the store needs.
//!
//! Integers are big-endian. Text, bytes, lists and whole packets start with their length.

use std::{fmt, io};

pub(super) const ANY_VERSION: i32 = -1;

/// An error code in a reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Code(i32);

impl Code {
    pub(super) const UNIMPLEMENTED: Self = Self(-6);
    pub(super) const BAD_ARGUMENTS: Self = Self(-8);
    pub(super) const NO_NODE: Self = Self(-101);
    pub(super) const NO_AUTH: Self = Self(-102);
    pub(super) const BAD_VERSION: Self = Self(-103);
    pub(super) const EPHEMERAL_PARENT: Self = Self(-108);
    pub(super) const NODE_EXISTS: Self = Self(-110);
    pub(super) const SESSION_EXPIRED: Self = Self(-112);
    pub(super) const INVALID_ACL: Self = Self(-114);
    pub(super) const AUTH_FAILED: Self = Self(-115);
    pub(super) const AUTH_REQUIRED: Self = Self(-124);
    pub(super) const QUOTA_EXCEEDED: Self = Self(-125);
}

pub(super) enum Error {
    /// The server turned a request down.
    Server(Code),
    /// The connection is of no more use.
    Broken(String),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Broken(match error.kind() {
            io::ErrorKind::UnexpectedEof => "the server closed the connection".to_owned(),
            _ => error.to_string(),
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Broken(why) => why,
            Self::Server(code) => match *code {
                Code::UNIMPLEMENTED => "the server does not know the request",
                Code::BAD_ARGUMENTS => "the request is not valid",
                Code::NO_NODE => "a node has vanished",
                Code::NO_AUTH => "not authorized",
                Code::EPHEMERAL_PARENT => "a node on the path is ephemeral",
                Code::SESSION_EXPIRED => "the session has expired",
                Code::INVALID_ACL => "the access list is not valid",
                Code::AUTH_FAILED | Code::AUTH_REQUIRED => "authentication failed",
                Code::QUOTA_EXCEEDED => "the quota is used up",
                Code(other) => return write!(f, "the server answered with error {other}"),
            },
        })
    }
}

pub(super) fn malformed() -> Error {
    Error::Broken("the reply is not ZooKeeper's; check the port".to_owned())
}

/// A packet without its length.
pub(super) struct Request(pub(super) Vec<u8>);

impl Request {
    /// Replies come in the order of the requests, so all but a login can have the same number.
    const NUMBER: i32 = 1;
    const LOGIN_NUMBER: i32 = -4;

    fn new(operation: i32) -> Self {
        Self(Vec::new()).int(Self::NUMBER).int(operation)
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    fn int(self, value: i32) -> Self {
        self.raw(&value.to_be_bytes())
    }

    fn flag(self, value: bool) -> Self {
        self.raw(&[value.into()])
    }

    fn bytes(self, bytes: impl AsRef<[u8]>) -> Self {
        self.int(bytes.as_ref().len() as i32).raw(bytes.as_ref())
    }

    /// Asks for a new session, which a read-only server does not grant.
    pub(super) fn connect(timeout_ms: i32) -> Self {
        let (version, last_zxid, session, password, read_only) =
            (0, [0; 8], [0; 8], [0; 16], false);
        let start = Self(Vec::new())
            .int(version)
            .raw(&last_zxid)
            .int(timeout_ms);
        start.raw(&session).bytes(password).flag(read_only)
    }

    /// `digest` is `USER:PASSWORD`.
    pub(super) fn log_in(digest: &str) -> Self {
        let header = Self(Vec::new()).int(Self::LOGIN_NUMBER).int(100);
        header.int(0).bytes("digest").bytes(digest)
    }

    pub(super) fn close() -> Self {
        Self::new(-11)
    }

    /// A persistent node, on which its creator has every right. So has anyone, unless `is_private`.
    pub(super) fn create(path: &str, data: &[u8], is_private: bool) -> Self {
        let (entries, all_rights, persistent) = (1, 31, 0);
        let (scheme, who) = if is_private {
            ("auth", "")
        } else {
            ("world", "anyone")
        };
        let node = Self::new(1).bytes(path).bytes(data).int(entries);
        node.int(all_rights)
            .bytes(scheme)
            .bytes(who)
            .int(persistent)
    }

    /// The reply has a [`Stat`].
    pub(super) fn exists(path: &str) -> Self {
        Self::read(3, path)
    }

    /// The reply has bytes and a [`Stat`].
    pub(super) fn get_data(path: &str) -> Self {
        Self::read(4, path)
    }

    /// The reply has [`names`](Reply::names).
    pub(super) fn get_children(path: &str) -> Self {
        Self::read(8, path)
    }

    fn read(operation: i32, path: &str) -> Self {
        let watch = false;
        Self::new(operation).bytes(path).flag(watch)
    }

    /// The reply has a [`Stat`].
    pub(super) fn set_data(path: &str, data: &[u8], version: i32) -> Self {
        Self::new(5).bytes(path).bytes(data).int(version)
    }

    pub(super) fn delete(path: &str, version: i32) -> Self {
        Self::new(2).bytes(path).int(version)
    }

    /// A transaction that only checks that `path` exists. The reply has a
    /// [`verdict`](Reply::verdict).
    pub(super) fn check(path: &str) -> Self {
        let step = |request: Self, operation, is_end| request.int(operation).flag(is_end).int(-1);
        let check = step(Self::new(14), 13, false).bytes(path).int(ANY_VERSION);
        step(check, -1, true)
    }
}

/// What the server keeps about a node.
pub(super) struct Stat {
    pub(super) created_zxid: i64,
    pub(super) created_ms: i64,
    pub(super) version: i32,
}

/// What is left to read of a packet.
pub(super) struct Reply(pub(super) std::vec::IntoIter<u8>);

impl Reply {
    fn take(&mut self, count: usize) -> Result<Vec<u8>, Error> {
        let taken: Vec<_> = self.0.by_ref().take(count).collect();
        (taken.len() == count)
            .then_some(taken)
            .ok_or_else(malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.take(N)?.try_into().map_err(|_| malformed())
    }

    fn int(&mut self) -> Result<i32, Error> {
        self.array().map(i32::from_be_bytes)
    }

    fn long(&mut self) -> Result<i64, Error> {
        self.array().map(i64::from_be_bytes)
    }

    fn code(&mut self) -> Result<(), Error> {
        match self.int()? {
            0 => Ok(()),
            code => Err(Error::Server(Code(code))),
        }
    }

    /// The time-out that the server has given the new session.
    pub(super) fn granted_ms(mut self) -> Result<u64, Error> {
        let (_version, timeout_ms) = (self.int()?, self.int()?);
        let granted = u64::try_from(timeout_ms).ok().filter(|ms| *ms > 0);
        granted.ok_or(Error::Server(Code::SESSION_EXPIRED))
    }

    /// What follows the header, or the error in it.
    pub(super) fn body(mut self) -> Result<Self, Error> {
        let (number, _zxid) = (self.int()?, self.long()?);
        if ![Request::NUMBER, Request::LOGIN_NUMBER].contains(&number) {
            return Err(malformed());
        }
        self.code().map(|()| self)
    }

    /// A length of -1 stands for no data.
    pub(super) fn bytes(&mut self) -> Result<Vec<u8>, Error> {
        let length = self.int()?;
        self.take(length.try_into().unwrap_or(0))
    }

    pub(super) fn stat(&mut self) -> Result<Stat, Error> {
        let (created_zxid, _changed_zxid) = (self.long()?, self.long()?);
        let (created_ms, _changed_ms) = (self.long()?, self.long()?);
        Ok(Stat {
            created_zxid,
            created_ms,
            version: self.int()?,
        })
    }

    pub(super) fn names(&mut self) -> Result<Vec<String>, Error> {
        (0..self.int()?)
            .map(|_| String::from_utf8(self.bytes()?).map_err(|_| malformed()))
            .collect()
    }

    /// The outcome of a transaction's first step.
    pub(super) fn verdict(mut self) -> Result<(), Error> {
        let (_operation, _is_end) = (self.int()?, self.take(1)?);
        self.code()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(bytes: &[u8]) -> Reply {
        Reply(Vec::from(bytes).into_iter())
    }

    #[test]
    fn a_reply_that_is_cut_short_or_overstates_a_length_is_an_error() {
        let whole = Request(Vec::new()).int(2).bytes("a").bytes("bc").0;
        assert_eq!(reply(&whole).names().ok().unwrap(), ["a", "bc"]);
        for length in 0..whole.len() {
            assert!(reply(&whole[..length]).names().is_err());
        }
        assert!(reply(&i32::MAX.to_be_bytes()).names().is_err());
        assert!(reply(&i32::MAX.to_be_bytes()).bytes().is_err());
        assert!(reply(b"HTTP/1.1 400 Bad Request").body().is_err());
    }
}
