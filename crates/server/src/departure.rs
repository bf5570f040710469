//! Learns that a client has left while its request is under way.
//!
//! A client that has closed its connection and one that has only finished sending, as `nc` does,
//! look the same until something is sent to them: the first then resets the connection. So one byte
//! is sent as TCP's urgent data, which is no part of what a client reads.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::FutureExt;
use socket2::SockRef;
use tokio::io::Interest;
use tokio::net::TcpStream;
use tokio::task::unconstrained;
use tokio::time::{Sleep, sleep};

/// Most requests are answered before the first look.
const LOOK_EVERY: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Departure {
    timer: Option<Pin<Box<Sleep>>>,
    /// A second urgent byte would turn the first into ordinary data.
    has_probed: bool,
}

impl Departure {
    /// Ready once the client has gone. No reply may be partly sent.
    pub(crate) fn poll(&mut self, socket: &TcpStream, context: &mut Context<'_>) -> Poll<()> {
        // A batch uses up each of its task's turns, and would leave none for this.
        let watch = poll_fn(|context| self.watch(socket, context));
        pin!(unconstrained(watch)).poll(context)
    }

    fn watch(&mut self, socket: &TcpStream, context: &mut Context<'_>) -> Poll<()> {
        loop {
            // The timer runs only while there is something to read, or the end of it.
            if ready!(socket.poll_read_ready(context)).is_err() {
                return Poll::Ready(());
            }
            let timer = (self.timer).get_or_insert_with(|| Box::pin(sleep(LOOK_EVERY)));
            ready!(timer.as_mut().poll(context));
            self.timer = None;
            if self.has_gone(socket) {
                return Poll::Ready(());
            }
        }
    }

    fn has_gone(&mut self, socket: &TcpStream) -> bool {
        if !matches!(socket.take_error(), Ok(None)) {
            return true;
        }
        let readiness = socket.ready(Interest::READABLE).now_or_never();
        if !self.has_probed && matches!(readiness, Some(Ok(ready)) if ready.is_read_closed()) {
            match SockRef::from(socket).send_out_of_band(b"\n") {
                Ok(_) => self.has_probed = true,
                Err(error) => return error.kind() == std::io::ErrorKind::BrokenPipe,
            }
        }
        false
    }
}
