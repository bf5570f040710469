//! PostgreSQL, alone and behind PgBouncer.

use nivid::testing::check_store;
use nivid_testbed::{PgBouncer, Postgres};

#[test]
#[ignore = "needs PostgreSQL and PgBouncer; run scripts/test"]
fn keeps_the_contract() {
    let mut server = Postgres::start();
    check_store(|| nivid_stores::open(&server.url()).unwrap());
    server.daemon.kill();
    server.daemon.start();
    server.wipe();
    let pooler = PgBouncer::start(&server);
    check_store(|| nivid_stores::open(&pooler.url()).unwrap());
}
