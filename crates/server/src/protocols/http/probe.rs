//! `/healthz` for a client past the connection limit. A server that is full is still alive.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::time::timeout;

use crate::stream::Socket;

const ARRIVAL_TIME: Duration = Duration::from_secs(1);
const MAX_LINE_BYTES: usize = 1024;
const BODY: &str = "ok\n";
const REPLY: &str = "HTTP/1.1 200 OK\r\n\
                     connection: close\r\n\
                     content-type: text/plain; charset=utf-8\r\n\
                     cache-control: no-store\r\n\
                     content-length: 3\r\n\
                     \r\n\
                     ok\n";

/// The reply, if the request is for `/healthz`.
pub(super) async fn answer(socket: &mut Socket) -> Option<&'static [u8]> {
    let mut reader = BufReader::with_capacity(MAX_LINE_BYTES, socket.take(MAX_LINE_BYTES as u64));
    let mut line = String::new();
    let read = timeout(ARRIVAL_TIME, reader.read_line(&mut line)).await;
    read.ok()?.ok()?;
    let mut words = line.split([' ', '?']);
    match (words.next()?, words.next()?) {
        ("GET", "/healthz") => Some(REPLY.as_bytes()),
        ("HEAD", "/healthz") => REPLY.strip_suffix(BODY).map(str::as_bytes),
        _ => None,
    }
}
