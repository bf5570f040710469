//! An order service on several SQLite databases and tables.
//!
//! Each order ID carries its user's shard, so a look-up by either reads one table. The plan is
//! in `DIRECTORY/nivid.toml`, which the first start writes unless you have.
//!
//! Usage: `orders DIRECTORY [ADDRESS]`

mod api;
mod tables;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use nivid::Nivid;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::api::Shop;
use crate::tables::Tables;

const DEFAULT_SETTINGS: &str = include_str!("../nivid.toml");
const DEFAULT_ADDRESS: &str = "127.0.0.1:3000";
/// How long requests in flight may delay a shutdown.
const DRAIN: Duration = Duration::from_secs(5);

#[tokio::main]
async fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let (directory, address) = match arguments.as_slice() {
        [directory] if !directory.as_encoded_bytes().starts_with(b"-") => {
            (directory, DEFAULT_ADDRESS.into())
        }
        [directory, address] => (directory, address.to_string_lossy()),
        _ => {
            eprintln!("usage: orders DIRECTORY [ADDRESS], by default on {DEFAULT_ADDRESS}");
            return ExitCode::from(2);
        }
    };
    match serve(Path::new(directory), &address).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn serve(directory: &Path, address: &str) -> Result<(), Box<dyn Error>> {
    let stop_signal = stop_signal()?;
    let listener = TcpListener::bind(address).await;
    let listener = listener.map_err(|error| format!("cannot listen on {address}: {error}"))?;
    fs::create_dir_all(directory)
        .map_err(|error| format!("cannot create {}: {error}", directory.display()))?;
    let settings = directory.join("nivid.toml");
    if !settings.exists() {
        fs::write(&settings, DEFAULT_SETTINGS)?;
    }
    let nivid = Nivid::from_file(settings)?.allow_new_directory();
    let plan = nivid.shards("orders")?.clone();
    let tables = Tables::open(directory, &plan)?;
    let ids = nivid.generator_async("orders").await?;
    let app = api::routes(Arc::new(Shop { ids, plan, tables }));

    println!("listening on http://{}", listener.local_addr()?);
    let (stop, stopped) = oneshot::channel::<()>();
    let server = axum::serve(listener, app).with_graceful_shutdown(async {
        stopped.await.ok();
    });
    let server = tokio::spawn(server.into_future());
    stop_signal.await;
    drop(stop);
    if tokio::time::timeout(DRAIN, server).await.is_err() {
        eprintln!("warning: dropping the requests that are still open");
    }
    // Frees the node ID at once. After a crash it would stay reserved until its lease ends.
    nivid.close_async().await?;
    Ok(())
}

/// Catches SIGTERM and Ctrl-C from now on, and is ready once either has come.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
