//! gRPC: how fast `Stream` flows, and how long `Next` takes.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nivid_proto::ids_client::IdsClient;
use nivid_proto::{NextRequest, StreamRequest};
use tonic::transport::{Channel, Endpoint};

use super::Section;
use crate::pinned::{self, Core, Nivid};
use crate::report::{Report, Target, median};

pub const SECTION: Section = Section {
    name: "serve-grpc",
    about: "one connection, the server on one core and its client on another",
    run,
    child: None,
};

/// 18 sequence bits allow 262 million IDs a second.
const SETTINGS: &str = r#"
[generators.wide]
kind = "snowflake"
layout = "time:41,node:4,sequence:18"
epoch = "2024-01-01"
"#;
const ROUNDS: usize = 3;
/// Well over `max_ahead`, so that little of the rate is borrowed from later ticks.
const ROUND_TIME: Duration = Duration::from_secs(3);
const CALLS: usize = 20_000;
const PATIENCE: Duration = Duration::from_mins(2);
const WINDOW_BYTES: u32 = 4 << 20;
/// Holds a whole chunk. HTTP/2's default, which is measured too, splits one in five.
const LARGE_FRAME_BYTES: u32 = 1 << 20;

fn run(report: &mut Report) -> Result<()> {
    let server = Nivid::start(SETTINGS)?;
    let (rate, nanos) = drive(&server, Some(LARGE_FRAME_BYTES), async |client| {
        flow(&server, client).await
    })?;
    report.absolute("Stream", "M/s", rate, Target::AtLeast(100.0));
    report.context("Stream: server's CPU per ID", "ns", nanos);
    let (rate, _) = drive(&server, None, async |client| flow(&server, client).await)?;
    report.context("Stream, in frames of 16 KiB", "M/s", rate);

    let mut micros = drive(&server, None, latencies)?;
    report.context("Next, one at a time: median", "µs", median(&mut micros));
    let p99 = micros[CALLS * 99 / 100];
    report.absolute("Next, one at a time: p99", "µs", p99, Target::Under(1000.0));
    let mut bare = bare_round_trips()?;
    report.context("A bare TCP round trip: median", "µs", median(&mut bare));
    report.context("A bare TCP round trip: p99", "µs", bare[CALLS * 99 / 100]);
    Ok(())
}

/// What it takes this machine to wake the two cores in turn. In microseconds, sorted.
fn bare_round_trips() -> Result<Vec<f64>> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let mut near = TcpStream::connect(listener.local_addr()?)?;
    let (far, _) = listener.accept()?;
    let echo = move || Ok(io::copy(&mut &far, &mut &far)?);
    let call = move || {
        let mut micros = Vec::with_capacity(CALLS);
        for _ in 0..CALLS {
            let start = Instant::now();
            near.write_all(&[0])?;
            near.read_exact(&mut [0])?;
            micros.push(start.elapsed().as_secs_f64() * 1e6);
        }
        micros.sort_by(f64::total_cmp);
        Ok(micros)
    };
    thread::scope(|scope| {
        scope.spawn(|| Core::Server.run(echo));
        Core::Load.run(call)
    })
}

/// Runs `load` on its core, with a new connection.
fn drive<T: Send>(
    server: &Nivid,
    frame_bytes: Option<u32>,
    load: impl AsyncFnOnce(IdsClient<Channel>) -> Result<T> + Send,
) -> Result<T> {
    let endpoint = Endpoint::from_shared(format!("http://127.0.0.1:{}", server.grpc))?
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .max_frame_size(frame_bytes);
    Core::Load.run(|| {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        runtime.block_on(async {
            let client = IdsClient::new(endpoint.connect().await?);
            tokio::time::timeout(PATIENCE, load(client)).await?
        })
    })
}

/// Millions of IDs a second, and the server's nanoseconds for each. Every ID is checked to rise.
async fn flow(server: &Nivid, mut client: IdsClient<Channel>) -> Result<(f64, f64)> {
    let mut chunks = client.stream(StreamRequest::default()).await?.into_inner();
    let (mut rates, mut costs, mut last) = (Vec::new(), Vec::new(), 0);
    for _ in 0..ROUNDS {
        let (start, spent) = (Instant::now(), pinned::cpu_seconds(&server.daemon)?);
        let mut count = 0.0;
        while start.elapsed() < ROUND_TIME {
            let chunk = chunks.message().await?.context("the stream ended")?;
            for id in chunk.integers() {
                ensure!(id > last, "{id} came after {last}");
                last = id;
            }
            count += chunk.count() as f64;
        }
        rates.push(count / start.elapsed().as_secs_f64() / 1e6);
        costs.push((pinned::cpu_seconds(&server.daemon)? - spent) * 1e9 / count);
    }
    Ok((median(&mut rates), median(&mut costs)))
}

/// In microseconds, sorted.
async fn latencies(mut client: IdsClient<Channel>) -> Result<Vec<f64>> {
    let mut micros = Vec::with_capacity(CALLS);
    for _ in 0..CALLS {
        let start = Instant::now();
        let reply = client.next(NextRequest::default()).await?;
        micros.push(start.elapsed().as_secs_f64() * 1e6);
        ensure!(reply.get_ref().count() == 1, "Next gave {reply:?}");
    }
    micros.sort_by(f64::total_cmp);
    Ok(micros)
}
