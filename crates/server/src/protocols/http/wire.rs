//! Gathers replies, so that pipelined requests are answered with one write.
//!
//! hyper's own `pipeline_flush` would buffer without limit for a client that never reads, and holds
//! replies back while the next request is incomplete or waits for its generator.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::budget::Account;
use crate::stream::Stream;

/// With this much unsent, no further request is read.
const BACKLOG_BYTES: usize = 64 * 1024;
const KEPT_BYTES: usize = 8 * 1024;

/// How far the present request has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Idle,
    Arriving,
    Answering,
}

/// hyper reads and writes through a `&Wire`, and the connection's task sends what has gathered.
/// Both are one task, so the lock is never contended.
pub(super) struct Wire(Mutex<Traffic>);

pub(super) struct Traffic {
    pub(super) stream: Stream,
    pub(super) phase: Phase,
    /// Tells one request's arrival from the next one's.
    pub(super) arrivals: u64,
    output: Vec<u8>,
    sent: usize,
    /// Where in `output` hyper's latest write begins.
    latest_write: usize,
    /// Whether a read of hyper's has found nothing since the latest request.
    is_starved: bool,
    /// Whether hyper has written all that it has.
    is_flushed: bool,
    /// The start of a request, which was read before a rest.
    unread: Bytes,
}

impl Wire {
    pub(super) fn new(stream: Stream) -> Self {
        Self(Mutex::new(Traffic {
            stream,
            phase: Phase::Idle,
            arrivals: 0,
            output: Vec::new(),
            sent: 0,
            latest_write: 0,
            is_starved: false,
            is_flushed: true,
            unread: Bytes::new(),
        }))
    }

    pub(super) fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn account(&self) -> Account {
        self.traffic().stream.account.clone()
    }

    pub(super) fn into_traffic(self) -> Traffic {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Traffic {
    pub(super) fn poll_send(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.sent < self.output.len() {
            let rest = &self.output[self.sent..];
            match ready!(Pin::new(&mut self.stream).poll_write(context, rest))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => self.sent += count,
            }
        }
        self.output.clear();
        (self.sent, self.latest_write) = (0, 0);
        Pin::new(&mut self.stream).poll_flush(context)
    }

    /// Frees the room that a large reply took.
    pub(super) fn shrink(&mut self) {
        self.output.shrink_to(KEPT_BYTES);
    }

    pub(super) fn end_request(&mut self) {
        (self.phase, self.is_starved) = (Phase::Idle, false);
    }

    /// Whether hyper only waits for the next request.
    pub(super) fn is_at_rest(&self) -> bool {
        self.phase == Phase::Idle && self.is_starved && self.is_flushed
    }

    /// Frees its buffer, and keeps what hyper had read and not parsed.
    pub(super) fn rest(&mut self, unread: &[u8]) {
        self.output = Vec::new();
        // Some clients send a blank line after a body, which starts no request.
        self.unread = Bytes::copy_from_slice(unread.trim_ascii_start());
    }

    /// Ready when a rest is over.
    pub(super) fn poll_readable(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        match self.unread.is_empty() {
            true => self.stream.poll_readable(context),
            false => Poll::Ready(Ok(())),
        }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.output.extend_from_slice(bytes);
    }

    /// Takes back hyper's reply to a request that it could not parse, which has no body.
    pub(super) fn retract_latest_write(&mut self) {
        self.output.truncate(self.latest_write.max(self.sent));
    }
}

impl AsyncRead for &Wire {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let mut traffic = self.traffic();
        if traffic.unread.is_empty() {
            traffic.is_starved = true;
            ready!(Pin::new(&mut traffic.stream).poll_read(context, buffer))?;
        } else {
            let length = traffic.unread.len().min(buffer.remaining());
            buffer.put_slice(&traffic.unread[..length]);
            traffic.unread.advance(length);
        }
        traffic.is_starved = false;
        if traffic.phase == Phase::Idle {
            traffic.phase = Phase::Arriving;
            traffic.arrivals += 1;
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for &Wire {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let mut traffic = self.traffic();
        traffic.is_flushed = false;
        if traffic.output.len() >= BACKLOG_BYTES {
            ready!(traffic.poll_send(context))?;
        }
        let start = traffic.output.len();
        traffic.latest_write = start;
        let mut taken = 0;
        for slice in slices {
            let part = &slice[..slice.len().min(BACKLOG_BYTES - taken)];
            traffic.push(part);
            taken += part.len();
        }
        Poll::Ready(Ok(taken))
    }

    // Otherwise hyper copies each body into a buffer that it never shrinks.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.traffic().is_flushed = true;
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
