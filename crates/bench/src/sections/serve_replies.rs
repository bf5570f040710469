//! The server's peak memory when its clients ask for more than it may hold.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use nivid_proto::ids_client::IdsClient;
use nivid_proto::{ERROR_TRAILER, NextRequest};
use tonic::transport::Endpoint;

use super::Section;
use crate::pinned::{Core, Nivid, peak_megabytes};
use crate::report::{Report, Target};
use crate::web::Client;

pub const SECTION: Section = Section {
    name: "serve-replies",
    about: "the server's peak memory under requests for 100,000 UUIDs",
    run,
    child: None,
};

const BATCH: usize = 100_000;
const PATIENCE: Duration = Duration::from_mins(1);
/// Longer than a request waits for room, so that each is made or refused by then.
const SILENCE: Duration = Duration::from_secs(12);
const TARGET: Target = Target::Under(256.0);

fn run(report: &mut Report) -> Result<()> {
    let server = Nivid::start("")?;
    let answered = Core::Load.run(|| {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().build()?.block_on(call(&server, 64))
    })?;
    let peak = peak_megabytes(&server.daemon)?;
    report.absolute("64 gRPC calls at once", "MB", peak, TARGET);
    report.context("64 gRPC calls at once: answered", "", answered as f64);
    drop(server);

    let server = Nivid::start("")?;
    let ask = |_| {
        let mut client = Client::connect(&server.http, PATIENCE)?;
        // Twice, since the system's own buffers may take one reply.
        client.ask("uuid7", BATCH)?;
        client.ask("uuid7", BATCH).map(|()| client)
    };
    let _silent: Vec<Client> = (0..125).map(ask).collect::<Result<_>>()?;
    std::thread::sleep(SILENCE);
    Client::connect(&server.http, PATIENCE)?.get("uuid7", 1000)?;
    let peak = peak_megabytes(&server.daemon)?;
    report.absolute("125 HTTP clients that do not read", "MB", peak, TARGET);
    Ok(())
}

/// Counts the calls that were answered. The rest must have been told to try again.
async fn call(server: &Nivid, calls: usize) -> Result<usize> {
    let endpoint = Endpoint::from_shared(format!("http://127.0.0.1:{}", server.grpc))?;
    let client = IdsClient::new(endpoint.timeout(PATIENCE).connect().await?);
    let one = async |_| {
        let request = NextRequest {
            generator: "uuid7".to_owned(),
            count: Some(BATCH as u32),
            ..NextRequest::default()
        };
        match client.clone().next(request).await {
            Ok(reply) => ensure!(reply.get_ref().count() == BATCH, "a reply is short"),
            Err(status) => {
                let code = status.metadata().get(ERROR_TRAILER);
                ensure!(code.is_some_and(|code| code == "busy"), "{status}");
                return Ok(0);
            }
        }
        Ok(1)
    };
    join_all((0..calls).map(one)).await.into_iter().sum()
}
