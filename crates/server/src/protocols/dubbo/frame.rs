//! Dubbo's frames: a header of 16 bytes, then a body.

use super::hessian::{self, NULL, small_int};

pub(crate) const HEADER_BYTES: usize = 16;
/// The longest frame that is read. A call needs a few hundred bytes.
pub(crate) const MAX_FRAME_BYTES: usize = 16 * 1024;
/// Dubbo's own limit. A body up to this long is passed over, and the connection goes on.
const MAX_BODY_BYTES: usize = 8 << 20;

const MAGIC: [u8; 2] = [0xda, 0xbb];
const REQUEST: u8 = 0x80;
const WANTS_REPLY: u8 = 0x40;
const EVENT: u8 = 0x20;
const SERIALIZATION: u8 = 0x1f;
const HESSIAN: u8 = 2;

/// The event "R", after which consumers choose other servers.
#[rustfmt::skip]
pub(crate) const READ_ONLY: &[u8] = &[
    MAGIC[0], MAGIC[1], REQUEST | EVENT | HESSIAN, 0,
    0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 2,
    1, b'R',
];

/// A consumer tries another server after any but `Ok`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Ok = 20,
    BadRequest = 40,
    ServiceNotFound = 60,
    ServerError = 80,
}

/// Bytes that do not start a frame.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct NoFrame;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    flags: u8,
    id: [u8; 8],
    /// With the header.
    pub(crate) frame_bytes: usize,
}

impl Header {
    /// `None` if `input` has only a part of it.
    pub(crate) fn parse(input: &[u8]) -> Result<Option<Self>, NoFrame> {
        if input.iter().zip(MAGIC).any(|(&byte, magic)| byte != magic) {
            return Err(NoFrame);
        }
        let Some(&[_, _, flags, _, id @ .., a, b, c, d]) = input.first_chunk::<HEADER_BYTES>()
        else {
            return Ok(None);
        };
        match u32::from_be_bytes([a, b, c, d]) as usize {
            body_bytes @ ..=MAX_BODY_BYTES => Ok(Some(Self {
                flags,
                id,
                frame_bytes: HEADER_BYTES + body_bytes,
            })),
            _ => Err(NoFrame),
        }
    }

    pub(crate) fn wants_reply(self) -> bool {
        self.flags & (REQUEST | WANTS_REPLY) == REQUEST | WANTS_REPLY
    }

    pub(crate) fn is_event(self) -> bool {
        self.flags & EVENT != 0
    }

    pub(crate) fn is_hessian(self) -> bool {
        self.flags & SERIALIZATION == HESSIAN
    }

    pub(crate) fn answer_heartbeat(self, out: &mut Vec<u8>) {
        self.respond(EVENT, Status::Ok, out, |out| out.push(NULL));
    }

    /// `write` adds one value. No attachments follow it, since Dubbo 2.5 cannot read them.
    pub(crate) fn reply(self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        const VALUE_FOLLOWS: u8 = small_int(1);
        self.respond(0, Status::Ok, out, |out| {
            out.push(VALUE_FOLLOWS);
            write(out);
        });
    }

    pub(crate) fn refuse(self, status: Status, message: &str, out: &mut Vec<u8>) {
        self.respond(0, status, out, |out| hessian::write_text(message, out));
    }

    fn respond(self, kind: u8, status: Status, out: &mut Vec<u8>, body: impl FnOnce(&mut Vec<u8>)) {
        out.extend([MAGIC[0], MAGIC[1], kind | HESSIAN, status as u8]);
        out.extend(self.id);
        out.extend([0; 4]);
        let start = out.len();
        body(out);
        let length = (out.len() - start) as u32;
        out[start - 4..start].copy_from_slice(&length.to_be_bytes());
    }
}
