//! One HTTP/1.1 connection, within the limits.

use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body as _, Incoming};
use hyper::header::{CONNECTION, HeaderValue};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncWriteExt, copy, sink};
use tokio::time::{Sleep, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::ids::{self, Scratch};
use super::shared::Http;
use super::wire::{Phase, Traffic, Wire};
use crate::stream::Stream;
use crate::web::parameters::Form;
use crate::web::refusal::{HttpRefusal, Reply};

/// The request line and the headers together.
const MAX_HEAD_BYTES: usize = 16 * 1024;
const MAX_BODY_BYTES: usize = 16 * 1024;
/// How long a head may take from its first byte. The body gets as long again.
const ARRIVAL_TIME: Duration = Duration::from_secs(10);
const LINGER_TIME: Duration = Duration::from_millis(500);
/// With more connections than this, one that waits for a request gives up its buffers, which are
/// most of its memory.
const CROWD: usize = 1024;

pub(super) async fn serve(http: &Http, stream: Stream, drain: CancellationToken) {
    let wire = Wire::new(stream);
    let ending = converse(http, &wire, drain).await;
    let mut traffic = wire.into_traffic();
    match ending {
        Ending::Broken => return,
        Ending::Done => {}
        Ending::Refused(refusal) => {
            traffic.push(&refusal.counted(&http.state).into_closing_response())
        }
    }
    let _ = Box::pin(hang_up(traffic)).await;
}

enum Ending {
    Done,
    Refused(HttpRefusal),
    Broken,
}

async fn converse(http: &Http, wire: &Wire, drain: CancellationToken) -> Ending {
    loop {
        // Boxed, so that a connection at rest does not keep the room for it.
        if let Some(ending) = Box::pin(answer_until_rest(http, wire, &drain)).await {
            return ending;
        }
        let readable = poll_fn(|context| wire.traffic().poll_readable(context));
        if !matches!(drain.run_until_cancelled(readable).await, Some(Ok(()))) {
            return Ending::Done;
        }
    }
}

/// `None` once the connection rests.
async fn answer_until_rest(http: &Http, wire: &Wire, drain: &CancellationToken) -> Option<Ending> {
    let scratch = &Mutex::default();
    let service = service_fn(move |request| answer(http, wire, scratch, request));
    let mut connection = http1::Builder::new()
        .half_close(true)
        .header_read_timeout(None)
        .max_header_size(MAX_HEAD_BYTES)
        .max_buf_size(2 * MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(wire), service);
    let mut drained = pin!(drain.cancelled());
    let (mut is_draining, mut deadline) = (false, HeadDeadline::default());
    let ending = poll_fn(|context| {
        let mut connection = Pin::new(&mut connection);
        let mut outcome = connection.as_mut().poll(context);
        if outcome.is_pending() && !is_draining && drained.as_mut().poll(context).is_ready() {
            is_draining = true;
            connection.as_mut().graceful_shutdown();
            outcome = connection.as_mut().poll(context);
        }
        let mut traffic = wire.traffic();
        if let Poll::Ready(result) = outcome {
            return Poll::Ready(Some(result.map_or_else(
                |error| ending_after(&error, &mut traffic),
                |()| Ending::Done,
            )));
        }
        // hyper is waiting, so the replies that it has written can go out together.
        match traffic.poll_send(context) {
            Poll::Ready(Ok(())) => traffic.shrink(),
            Poll::Ready(Err(_)) => return Poll::Ready(Some(Ending::Broken)),
            Poll::Pending => return Poll::Pending,
        }
        if traffic.phase == Phase::Answering && traffic.stream.poll_gone(context).is_ready() {
            return Poll::Ready(Some(Ending::Broken));
        }
        if traffic.is_at_rest() && !is_draining && http.state.connections.load(Relaxed) > CROWD {
            return Poll::Ready(None);
        }
        deadline
            .poll(&traffic, context)
            .map(|()| Some(Ending::Refused(too_slow())))
    })
    .await;
    if ending.is_none() {
        let unread = connection.into_parts().read_buf;
        wire.traffic().rest(&unread);
    }
    ending
}

#[cold]
fn ending_after(error: &hyper::Error, traffic: &mut Traffic) -> Ending {
    if !error.is_parse() {
        return Ending::Done;
    }
    if !error.is_parse_version_h2() {
        traffic.retract_latest_write();
    }
    Ending::Refused(if error.is_parse_too_large() {
        let detail = format!(
            "the request's head is too large; send at most {MAX_HEAD_BYTES} bytes, in 100 headers"
        );
        HttpRefusal::new(
            StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE,
            "too-large",
            detail,
        )
    } else {
        HttpRefusal::invalid(format!("{error}; send HTTP/1.1"))
    })
}

/// Has a timer only while a head is incomplete, which is rare.
#[derive(Default)]
struct HeadDeadline(Option<(u64, Pin<Box<Sleep>>)>);

impl HeadDeadline {
    fn poll(&mut self, traffic: &Traffic, context: &mut Context<'_>) -> Poll<()> {
        self.0.take_if(|(arrival, _)| {
            *arrival != traffic.arrivals || traffic.phase != Phase::Arriving
        });
        if traffic.phase != Phase::Arriving {
            return Poll::Pending;
        }
        let (_, timer) = self
            .0
            .get_or_insert_with(|| (traffic.arrivals, Box::pin(sleep(ARRIVAL_TIME))));
        timer.as_mut().poll(context)
    }
}

fn too_slow() -> HttpRefusal {
    let detail = format!("the request is incomplete; send it within {ARRIVAL_TIME:?}");
    HttpRefusal::new(StatusCode::REQUEST_TIMEOUT, "too-slow", detail)
}

async fn hang_up(mut traffic: Traffic) -> io::Result<()> {
    poll_fn(|context| traffic.poll_send(context)).await?;
    traffic.stream.shutdown().await?;
    // Closing with input unread would reset the connection, and lose the replies.
    timeout(LINGER_TIME, copy(&mut traffic.stream, &mut sink())).await??;
    Ok(())
}

async fn answer(
    http: &Http,
    wire: &Wire,
    scratch: &Mutex<Scratch>,
    request: Request<Incoming>,
) -> Result<Reply, Infallible> {
    wire.traffic().phase = Phase::Answering;
    let (mut head, body) = request.into_parts();
    // The rare paths are boxed, so that they do not enlarge every request's future.
    let reply = if !body.is_end_stream()
        && let Err(refusal) = Box::pin(receive(body, &mut head)).await
    {
        let mut reply = refusal.counted(&http.state).into_reply();
        reply
            .headers_mut()
            .insert(CONNECTION, HeaderValue::from_static("close"));
        reply
    } else if head.uri.path().starts_with(ids::PREFIX) {
        ids::answer(http, wire, head, scratch).await
    } else {
        Box::pin(route(http, wire, head)).await
    };
    wire.traffic().end_request();
    Ok(reply)
}

/// Keeps a form for the routes that take one. Other bodies are dropped: some clients send `{}` with
/// every POST.
async fn receive(body: Incoming, head: &mut Parts) -> Result<(), HttpRefusal> {
    let too_large = || {
        let detail = format!("the body has over {MAX_BODY_BYTES} bytes; put parameters in the URL");
        HttpRefusal::new(StatusCode::PAYLOAD_TOO_LARGE, "too-large", detail)
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let bytes = timeout(ARRIVAL_TIME, Limited::new(body, MAX_BODY_BYTES).collect())
        .await
        .map_err(|_| too_slow())?
        .map_err(|error| match error.is::<LengthLimitError>() {
            true => too_large(),
            false => HttpRefusal::invalid(format!("{error}; send a whole body, or none")),
        })?
        .to_bytes();
    if let Some(form) = Form::of(&head.headers, &bytes) {
        head.extensions.insert(form);
    }
    Ok(())
}

async fn route(http: &Http, wire: &Wire, head: Parts) -> Reply {
    let Ok(response) = http
        .router
        .call(Request::from_parts(head, Body::empty()))
        .await;
    let (head, body) = response.into_parts();
    match to_bytes(body, usize::MAX).await {
        Ok(bytes) => match wire.account().admit(bytes) {
            Ok(bytes) => Reply::from_parts(head, Full::new(bytes)),
            Err(refusal) => HttpRefusal::from(refusal).counted(&http.state).into_reply(),
        },
        Err(error) => HttpRefusal::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "system",
            error.to_string(),
        )
        .into_reply(),
    }
}
