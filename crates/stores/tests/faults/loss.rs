//! A store that comes back empty, under generators that keep running.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_lite::future::block_on;
use nivid::{Counter, ErrorKind, Result, Serial, Snowflake, Template};
use nivid_testbed::wait_until;

const TIMEOUT: Duration = Duration::from_secs(60);

/// `wipe` restarts the server at `url`, empty.
pub(crate) fn run(url: &str, wipe: impl FnOnce()) {
    let store = nivid_stores::open(url).unwrap();
    let store = || Arc::clone(&store);
    let orders = Snowflake::builder("orders")
        .lease(Duration::from_secs(1))
        .timeout(TIMEOUT);
    let users = Counter::builder("users").block(100).timeout(TIMEOUT);
    let template = Template::parse("{seq:9}", None).unwrap();
    let invoices = Serial::builder("invoices", template).timeout(TIMEOUT);

    let snowflake = orders.clone().open(store()).unwrap();
    let store_id = snowflake.health().store_id.unwrap();
    let (orders, users) = (orders.store_id(&store_id), users.store_id(&store_id));
    let invoices = invoices.store_id(&store_id);
    let counter = users.clone().open(store()).unwrap();
    let serial = invoices.clone().open(store()).unwrap();
    let mut last = snowflake.next_id().unwrap();
    assert_eq!(counter.next_id().unwrap().as_u64(), 1);
    assert_eq!(serial.next_id().unwrap(), "000000001");

    wipe();

    let mut goes_on_above = || {
        let id = snowflake.next_id().unwrap();
        assert!(id > std::mem::replace(&mut last, id));
    };
    wait_until("the Snowflake raises the alarm", || {
        goes_on_above();
        snowflake.health().store_alarms > 0
    });
    wait_until("it has written its ceiling back", || {
        goes_on_above();
        let nodes = block_on(store().list("node/", Instant::now() + TIMEOUT));
        nodes.is_ok_and(|nodes| nodes.len() == 1)
    });
    goes_on_above();

    finishes_its_block(100, || Ok(counter.next_id()?.as_u64()));
    finishes_its_block(1_000, || Ok(serial.next_id()?.parse().unwrap()));
    assert!(counter.health().store_alarms > 0 && serial.health().store_alarms > 0);

    let anew = || nivid_stores::open(url).unwrap();
    for refusal in [
        orders.open(anew()).err(),
        users.open(anew()).err(),
        invoices.open(anew()).err(),
    ] {
        let error = refusal.expect("store_id let an emptied store in");
        assert_eq!(error.kind(), ErrorKind::WrongStore, "{error}");
        assert!(error.message().contains("is empty"), "{error}");
    }
}

/// Checks that the numbers from 2 to `end` come, and then the refusal.
#[track_caller]
fn finishes_its_block(end: u64, next: impl Fn() -> Result<u64>) {
    for expected in 2..=end {
        assert_eq!(next().unwrap(), expected);
    }
    let error = next().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StoreWentBack, "{error}");
}
