//! A client's connection, plain or TLS, that fails once nothing has moved for the idle time.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, Sleep, sleep};
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;

use crate::budget::{Account, Share};
use crate::departure::Departure;

/// Resetting the timer for each request would cost more than the request. Instead it fires this
/// many times in each idle time, and looks whether anything has moved.
const CHECKS: u32 = 4;
/// The most that a connection has gathered, beside its large replies, when the socket takes no more.
const BACKLOG_BYTES: usize = 192 * 1024;

pub(crate) type Socket = Either<TcpStream, Box<TlsStream<TcpStream>>>;

pub(crate) struct Stream {
    socket: Socket,
    timer: Pin<Box<Sleep>>,
    check_every: Duration,
    checks_since_progress: u32,
    pub(crate) account: Account,
    /// Held while the client does not read.
    backlog: Option<Share>,
    departure: Departure,
}

impl Stream {
    pub(crate) fn new(socket: Socket, idle_timeout: Duration, account: Account) -> Self {
        let check_every = idle_timeout / CHECKS;
        Self {
            socket,
            timer: Box::pin(sleep(check_every)),
            check_every,
            checks_since_progress: 0,
            account,
            backlog: None,
            departure: Departure::default(),
        }
    }

    /// Ready once the client has gone. It is for a request under way, with all earlier replies sent.
    pub(crate) fn poll_gone(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let uses_tls = matches!(self.socket, Either::Right(_));
        self.departure.poll(tcp_of(&self.socket), uses_tls, context)
    }

    /// After a read that had to wait: ready once another may succeed.
    pub(crate) fn poll_readable(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        match tcp_of(&self.socket).poll_read_ready(context) {
            Poll::Pending => self.wait(context),
            ready => ready,
        }
    }

    fn note_backlog<T>(&mut self, written: Poll<T>) -> Poll<T> {
        if written.is_ready() {
            self.backlog = None;
        } else if self.backlog.is_none() {
            self.backlog = Some(self.account.charge(BACKLOG_BYTES));
        }
        written
    }

    fn watch<T>(
        &mut self,
        context: &mut Context<'_>,
        transfer: impl FnOnce(Pin<&mut Socket>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if let Poll::Ready(result) = transfer(Pin::new(&mut self.socket), context) {
            self.checks_since_progress = 0;
            return Poll::Ready(result);
        }
        self.wait(context)
    }

    fn wait<T>(&mut self, context: &mut Context<'_>) -> Poll<io::Result<T>> {
        loop {
            ready!(self.timer.as_mut().poll(context));
            self.checks_since_progress += 1;
            if self.checks_since_progress > CHECKS {
                return Poll::Ready(Err(io::Error::new(
                    io::ErrorKind::TimedOut,
                    "the connection is idle",
                )));
            }
            self.timer.as_mut().reset(Instant::now() + self.check_every);
        }
    }
}

fn tcp_of(socket: &Socket) -> &TcpStream {
    match socket {
        Either::Left(plain) => plain,
        Either::Right(secure) => secure.get_ref().0,
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = ready!(self.watch(context, |socket, context| socket.poll_read(context, buffer)));
        self.departure = Departure::default();
        Poll::Ready(read)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = self.watch(context, |socket, context| socket.poll_write(context, bytes));
        self.note_backlog(written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = self.watch(context, |socket, context| {
            socket.poll_write_vectored(context, slices)
        });
        self.note_backlog(written)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    // A flush with nothing to write succeeds at once, and is no sign of life.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        match Pin::new(&mut self.socket).poll_flush(context) {
            Poll::Pending => self.wait(context),
            done => done,
        }
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.watch(context, |socket, context| socket.poll_shutdown(context))
    }
}
