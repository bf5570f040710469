//! The connection loop of the protocols whose clients send requests one after another, and get
//! their replies in the same order.
//!
//! It reads what has arrived, answers every whole request in it, and sends the replies with one
//! write. It reads no more until they are sent, which bounds what a connection holds.

mod buffers;
pub(crate) mod outlet;
mod parting;

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use nivid::Batch;
use tokio::io::{AsyncRead, ReadBuf};
use tokio_util::sync::{CancellationToken, WaitForCancellationFuture};

use crate::stream::Stream;
use buffers::Buffers;
use outlet::{End, Outlet};
use parting::Parting;

/// A protocol's side of one connection.
pub(crate) trait Conversation: Send {
    /// The longest request, with its framing. Given this many bytes, [`answer`](Self::answer) must
    /// not ask for more.
    const MAX_REQUEST_BYTES: usize;

    /// How long a client may go on sending while it reads no reply. With `None`, only the idle
    /// time-out ends such a connection.
    const BACKLOG_TIME: Option<Duration> = None;

    /// What tells a client to use other servers. With one, a drain sends it, and goes on answering
    /// until the client falls silent.
    const PARTING_NOTICE: Option<&'static [u8]> = None;

    /// Answers the first request in `input`, and returns its length, or `None` if it is incomplete.
    /// `batch` is room for new IDs.
    fn answer(
        &mut self,
        input: &[u8],
        outlet: &mut Outlet<'_>,
        batch: &mut Batch,
    ) -> impl Future<Output = Result<Option<usize>, End>> + Send;

    /// Adds the last reply for a client that is past [`BACKLOG_TIME`](Self::BACKLOG_TIME).
    fn refuse_backlog(&self, _replies: &mut Vec<u8>) {}
}

/// Borrowed buffers, and how many bytes of their input are still to be answered.
struct Received {
    buffers: Buffers,
    length: usize,
}

/// Serves one connection. Once `drain` is cancelled, it answers what it has read and ends.
pub(crate) async fn serve<C: Conversation>(
    conversation: &mut C,
    stream: &mut Stream,
    drain: &CancellationToken,
) {
    let mut drained = pin!(drain.cancelled());
    let mut partial = None;
    while let Some(mut received) = receive::<C>(stream, partial.take(), drained.as_mut()).await {
        let Buffers {
            input,
            replies,
            batch,
        } = &mut received.buffers;
        let mut outlet = Outlet::new(stream, replies, C::BACKLOG_TIME);
        let answered = answer_all(conversation, &input[..received.length], &mut outlet, batch);
        let used = match answered.await {
            Ok(used) if !drain.is_cancelled() => used,
            Ok(used) if let Some(notice) = C::PARTING_NOTICE => {
                replies.extend(notice);
                return Box::pin(part(conversation, stream, received, used)).await;
            }
            Err(End::Abrupt) => return,
            ending => {
                if let Err(End::Backlog) = ending {
                    conversation.refuse_backlog(outlet.replies);
                }
                // Boxed, so that an idle connection's future has no timer in it.
                return Box::pin(outlet.close(input)).await;
            }
        };
        let was_full = received.length == C::MAX_REQUEST_BYTES;
        input.copy_within(used..received.length, 0);
        received.length -= used;
        match received.length {
            0 => received.buffers.give_back(),
            _ => partial = Some(received),
        }
        // More is probably waiting, and one client must not keep the thread to itself.
        if was_full {
            tokio::task::yield_now().await;
        }
    }
}

/// Answers what follows the first `used` bytes, for as long as a [`Parting`] lasts.
async fn part<C: Conversation>(
    conversation: &mut C,
    stream: &mut Stream,
    mut received: Received,
    mut used: usize,
) {
    let parting = Parting::begin();
    let Buffers {
        input,
        replies,
        batch,
    } = &mut received.buffers;
    let mut length = received.length;
    loop {
        let mut outlet = Outlet::new(stream, replies, C::BACKLOG_TIME);
        match answer_all(conversation, &input[used..length], &mut outlet, batch).await {
            Ok(more) => used += more,
            Err(End::Abrupt) => return,
            Err(_) => break,
        }
        input.copy_within(used..length, 0);
        (length, used) = (length - used, 0);
        let room = &mut input[length..C::MAX_REQUEST_BYTES];
        match parting.read(stream, room).await {
            Some(more) => length += more,
            None => break,
        }
    }
    Outlet::new(stream, replies, None).close(input).await;
}

/// Answers every whole request in `input`, and returns their length.
async fn answer_all(
    conversation: &mut impl Conversation,
    input: &[u8],
    outlet: &mut Outlet<'_>,
    batch: &mut Batch,
) -> Result<usize, End> {
    let mut used = 0;
    while used < input.len() {
        let Some(length) = conversation.answer(&input[used..], outlet, batch).await? else {
            break;
        };
        used += length;
        if outlet.is_full() {
            outlet.make_room().await?;
        }
    }
    outlet.send().await.map(|()| used)
}

/// Reads more after `partial`, without waiting during a drain. `None` once the client has gone.
/// While it waits with no part of a request in hand, it holds no buffers.
async fn receive<C: Conversation>(
    stream: &mut Stream,
    mut partial: Option<Received>,
    mut drained: Pin<&mut WaitForCancellationFuture<'_>>,
) -> Option<Received> {
    poll_fn(|context| {
        let mut received = partial.take().unwrap_or_else(|| Received {
            buffers: Buffers::borrow(C::MAX_REQUEST_BYTES),
            length: 0,
        });
        let mut room =
            ReadBuf::new(&mut received.buffers.input[received.length..C::MAX_REQUEST_BYTES]);
        let polled = Pin::new(&mut *stream).poll_read(context, &mut room);
        let length = room.filled().len();
        if length > 0 && matches!(polled, Poll::Ready(Ok(()))) {
            received.length += length;
            return Poll::Ready(Some(received));
        }
        if polled.is_pending() && drained.as_mut().poll(context).is_ready() {
            return Poll::Ready(Some(received));
        }
        match received.length {
            0 => received.buffers.give_back(),
            _ => partial = Some(received),
        }
        polled.map(|_| None)
    })
    .await
}
