//! What runs in a worker process: a Snowflake, a counter and a serial, each opened, used and closed
//! over and over. It tells of all that it does on stdout.

use std::fmt::Display;
use std::io::Write;
use std::sync::Arc;
use std::thread::{self, sleep};
use std::time::{Duration, SystemTime};

use nivid::{Counter, Error, ErrorKind, Health, Result, Serial, Snowflake, Store, Template};

/// Holds the store's URL in a worker, and is not set in a test.
pub(crate) const STORE_VARIABLE: &str = "NIVID_TEST_WORKER_STORE";
/// Around each report: the harness writes to stdout too, and a kill can cut a line short.
pub(crate) const MARKS: (&str, &str) = ("<<", ">>");
pub(crate) const LEASE: Duration = Duration::from_millis(400);
pub(crate) const MAX_STEP: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(20);

pub(crate) fn unix_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64
}

fn report(text: impl Display) {
    println!(
        "{}{}{}",
        MARKS.0,
        text.to_string().replace('\n', " "),
        MARKS.1
    );
}

/// Runs until stdin closes, so that no worker outlives its test.
pub(crate) fn serve(url: &str) {
    std::panic::set_hook(Box::new(|panic| report(format_args!("wrong {panic}"))));
    let subscriber = tracing_subscriber::fmt().with_ansi(false).without_time();
    subscriber
        .with_max_level(tracing::Level::WARN)
        .with_writer(|| Log)
        .init();
    let store = nivid_stores::open(url).unwrap();
    for run in [snowflakes, counters, serials] {
        let store = Arc::clone(&store);
        thread::spawn(move || run(&store));
    }
    let _ = std::io::stdin().read_line(&mut String::new());
}

struct Log;

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        report(format_args!("log {}", String::from_utf8_lossy(line).trim()));
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn snowflakes(store: &Arc<dyn Store>) {
    let builder = Snowflake::builder("orders")
        .node("0-3".parse().unwrap())
        .lease(LEASE)
        .max_step(MAX_STEP)
        // A wrong clock has to get in, to do its worst.
        .max_skew(Duration::from_hours(1))
        .timeout(TIMEOUT);
    let open = || builder.clone().open(Arc::clone(store));
    // Many to a tick, so that two holders of one node ID would soon meet.
    churn(
        "snowflake",
        200,
        open,
        Snowflake::next_id,
        Snowflake::health,
        Snowflake::close,
    );
}

fn counters(store: &Arc<dyn Store>) {
    let builder = Counter::builder("users").block(100).timeout(TIMEOUT);
    let open = || builder.clone().open(Arc::clone(store));
    churn(
        "counter",
        20,
        open,
        Counter::next_id,
        Counter::health,
        Counter::close,
    );
}

fn serials(store: &Arc<dyn Store>) {
    let template = Template::parse("{random:12}", None).unwrap();
    let builder = Serial::builder("invoices", template).timeout(TIMEOUT);
    let open = || builder.clone().open(Arc::clone(store));
    churn(
        "serial",
        20,
        open,
        Serial::next_id,
        Serial::health,
        Serial::close,
    );
}

fn churn<G, I: Display>(
    kind: &str,
    burst: usize,
    open: impl Fn() -> Result<G>,
    next: fn(&G) -> Result<I>,
    health: fn(&G) -> Health,
    close: fn(&G) -> Result<()>,
) {
    loop {
        // Others get their turn at the node ID.
        sleep(PAUSE * fastrand::u32(1..10));
        let Ok(generator) = open().map_err(judge) else {
            continue;
        };
        report(format_args!("opened {kind}"));
        for _ in 0..fastrand::u32(5..30) {
            let ids = (0..burst).map_while(|_| next(&generator).map_err(judge).ok());
            let ids: String = ids.map(|id| format!(" {id}")).collect();
            let health = health(&generator);
            if health.store_alarms > 0 {
                report(format_args!("wrong a false alarm from the {kind}"));
            }
            let (breaks, steps) = (health.order_breaks, health.clock_steps);
            report(format_args!("issued {kind} {breaks} {steps}{ids}"));
            sleep(PAUSE);
        }
        report(format_args!("closing {kind}"));
        close(&generator).unwrap_or_else(judge);
    }
}

/// Every fault passes, so no error may say that someone has to act.
fn judge(error: Error) {
    let explained = matches!(
        error.kind(),
        ErrorKind::StoreUnavailable | ErrorKind::NoFreeNode
    );
    if !explained || error.retry_after().is_none() {
        report(format_args!("wrong {error}"));
    }
}
