//! Learns that a client has left while its request is under way.
//!
//! A client that has closed its connection and one that has only finished sending, as `nc` does,
//! look the same. But the second ends its input with its last request, and the first after a wait.
//!
//! Nothing is sent to find out. Even TCP's urgent data stops a proxy that uses `splice`.

use std::io::ErrorKind::WouldBlock;
use std::mem::MaybeUninit;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::FutureExt;
use socket2::SockRef;
use tokio::io::Interest;
use tokio::net::TcpStream;
use tokio::task::unconstrained;
use tokio::time::{Instant, Sleep, sleep};

/// An end that comes this soon after a request belongs to it.
const FIRST_LOOK: Duration = Duration::from_millis(250);
const LOOK_EVERY: Duration = Duration::from_millis(25);

/// What is known since the client was last heard.
#[derive(Default)]
pub(crate) struct Departure {
    timer: Option<Pin<Box<Sleep>>>,
    was_waiting: bool,
}

impl Departure {
    /// Ready once the client has gone.
    pub(crate) fn poll(
        &mut self,
        socket: &TcpStream,
        uses_tls: bool,
        context: &mut Context<'_>,
    ) -> Poll<()> {
        loop {
            let timer = (self.timer).get_or_insert_with(|| Box::pin(sleep(FIRST_LOOK)));
            // A batch uses up each of its task's turns, and would leave none for this.
            ready!(pin!(unconstrained(timer.as_mut())).poll(context));
            timer.as_mut().reset(Instant::now() + LOOK_EVERY);
            if self.has_gone(socket, uses_tls) {
                return Poll::Ready(());
            }
        }
    }

    fn has_gone(&mut self, socket: &TcpStream, uses_tls: bool) -> bool {
        if !matches!(socket.take_error(), Ok(None)) {
            return true;
        }
        match SockRef::from(socket).peek(&mut [MaybeUninit::uninit()]) {
            Err(error) if error.kind() == WouldBlock => {
                self.was_waiting = true;
                false
            }
            Err(_) => true,
            Ok(0) => self.was_waiting,
            // Without TLS this is another request. With it, it may be the alert before the end.
            Ok(_) => self.was_waiting && uses_tls && has_ended(socket),
        }
    }
}

fn has_ended(socket: &TcpStream) -> bool {
    let readiness = unconstrained(socket.ready(Interest::READABLE)).now_or_never();
    matches!(readiness, Some(Ok(ready)) if ready.is_read_closed())
}
