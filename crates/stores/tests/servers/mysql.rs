//! The MySQL backend, against MariaDB.

use nivid::testing::check_store;
use nivid_testbed::MariaDb;

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn keeps_the_contract() {
    let server = MariaDb::start();
    check_store(|| nivid_stores::open(&server.url()).unwrap());
}
