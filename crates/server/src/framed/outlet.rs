//! Sends a connection's replies, and limits what a client that does not read can hold.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

use futures_util::future::{join, poll_immediate};
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use crate::budget::Account;
use crate::stream::Stream;

/// With this many bytes of replies unsent, no more are made.
pub(crate) const MAX_UNSENT_BYTES: usize = 64 * 1024;
const CLOSING_TIME: Duration = Duration::from_secs(5);
/// A client that is silent for this long has nothing more under way.
const QUIET_TIME: Duration = Duration::from_millis(100);

/// Why a connection ends.
pub(crate) enum End {
    /// The replies that are left are sent first.
    Orderly,
    /// The client sends requests and reads no replies.
    Backlog,
    /// Nothing more is sent.
    Abrupt,
}

impl From<io::Error> for End {
    fn from(_: io::Error) -> Self {
        Self::Abrupt
    }
}

pub(crate) struct Outlet<'a> {
    stream: &'a mut Stream,
    /// The replies that have not been sent yet.
    pub(crate) replies: &'a mut Vec<u8>,
    backlog_time: Option<Duration>,
}

impl<'a> Outlet<'a> {
    #[inline]
    pub(super) fn new(
        stream: &'a mut Stream,
        replies: &'a mut Vec<u8>,
        backlog_time: Option<Duration>,
    ) -> Self {
        Self {
            stream,
            replies,
            backlog_time,
        }
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.replies.len() >= MAX_UNSENT_BYTES
    }

    pub(crate) fn account(&self) -> &Account {
        &self.stream.account
    }

    /// Sends, and gives other connections a turn.
    pub(crate) async fn make_room(&mut self) -> Result<(), End> {
        self.send().await?;
        tokio::task::yield_now().await;
        Ok(())
    }

    pub(super) async fn send(&mut self) -> Result<(), End> {
        loop {
            let is_done = match poll_immediate(self.send_some()).await {
                Some(is_done) => is_done?,
                // Boxed, so that an idle connection's future has no timer in it.
                None => Box::pin(self.send_some_in_time()).await?,
            };
            if is_done {
                return Ok(());
            }
        }
    }

    /// Says whether all is sent. Cancelling it loses nothing.
    async fn send_some(&mut self) -> io::Result<bool> {
        let unsent = &mut *self.replies;
        if unsent.is_empty() {
            return self.stream.flush().await.map(|()| true);
        }
        match self.stream.write(unsent).await? {
            0 => Err(io::ErrorKind::WriteZero.into()),
            sent => {
                unsent.drain(..sent);
                Ok(false)
            }
        }
    }

    async fn send_some_in_time(&mut self) -> Result<bool, End> {
        let Some(backlog_time) = self.backlog_time else {
            return Ok(self.send_some().await?);
        };
        loop {
            if let Ok(is_done) = timeout(backlog_time, self.send_some()).await {
                return Ok(is_done?);
            }
            let more = poll_immediate(self.stream.read(&mut [0])).await;
            if more.transpose()?.is_some_and(|length| length > 0) {
                return Err(End::Backlog);
            }
        }
    }

    /// Awaits `work`. If that has to wait, the replies before it go out meanwhile, and it is given
    /// up once the client has gone.
    #[inline]
    pub(crate) async fn wait_for<F: Future>(
        &mut self,
        mut work: Pin<&mut F>,
    ) -> Result<F::Output, End> {
        match poll_fn(|context| Poll::Ready(work.as_mut().poll(context))).await {
            Poll::Ready(output) => Ok(output),
            // Boxed, so that this rare path does not enlarge every request's future.
            Poll::Pending => Box::pin(self.send_during(work)).await,
        }
    }

    /// `work` goes on during the send, since other connections may be queued behind it.
    async fn send_during<F: Future>(&mut self, work: Pin<&mut F>) -> Result<F::Output, End> {
        let ending = async {
            self.send().await?;
            poll_fn(|context| self.stream.poll_gone(context)).await;
            Err(End::Abrupt)
        };
        tokio::select! {
            biased;
            ending = ending => ending,
            output = work => Ok(output),
        }
    }

    /// Closing with input unread would reset the connection and lose replies, so it is discarded.
    pub(super) async fn close(self, scratch: &mut [u8]) {
        let (mut reader, mut writer) = io::split(self.stream);
        let write = async {
            writer.write_all(self.replies).await?;
            writer.shutdown().await
        };
        let discard =
            async { while let Ok(Ok(1..)) = timeout(QUIET_TIME, reader.read(scratch)).await {} };
        let _ = timeout(CLOSING_TIME, join(write, discard)).await;
    }
}
