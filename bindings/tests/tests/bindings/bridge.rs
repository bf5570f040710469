//! What the bindings share, called from Rust.

use futures_lite::future::block_on;
use nivid::{Error, ErrorKind};
use nivid_bridge::{Engine, Pending, next_log};
use nivid_testbed::{Postgres, wait_until};
use serde_json::{Value, json};

fn engine(store: &tempfile::TempDir) -> Engine {
    let generators = json!({
        "orders": { "layout": "sharded", "shards": { "count": "4x8" } },
        "users": { "kind": "counter" },
        "logs": { "shards": { "every": "month", "zone": "UTC", "table": "log_{date:%Y%m}" } },
    });
    let values = json!({ "store": store.path(), "generators": generators });
    Engine::open(&json!({ "values": values }).to_string()).unwrap()
}

fn run(engine: &Engine, request: Value) -> Result<Value, Error> {
    block_on(engine.command(&request.to_string())).map(|it| it.parse().unwrap())
}

#[test]
fn a_store_is_created_raised_and_closed_by_json() {
    let store = tempfile::tempdir().unwrap();
    let engine = engine(&store);
    let unopened = block_on(engine.issuer("users".into())).err().unwrap();
    assert_eq!(unopened.kind(), ErrorKind::NotInitialised);

    let id = run(&engine, json!({ "call": "init" })).unwrap();
    let status = run(&engine, json!({ "call": "status" })).unwrap();
    assert_eq!(status["store"]["id"], id);
    let raise = json!({ "call": "raise", "generator": "users", "above": "41" });
    assert_eq!(run(&engine, raise).unwrap()["above"], "41");
    let report = run(&engine, json!({ "call": "recover" })).unwrap();
    assert_eq!(report["needs_action"], false);
    let two_ways = json!({ "call": "recover", "skip": 5, "nothing_lost": true });
    assert!(
        run(&engine, two_ways)
            .unwrap_err()
            .message()
            .contains("only one")
    );

    let users = block_on(engine.issuer("users".into())).unwrap();
    assert_eq!(block_on(users.texts(None, 2)).unwrap().ids, ["42", "43"]);
    assert_eq!(
        users.try_uuid().unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
    let too_many = block_on(users.integers(None, usize::MAX)).unwrap_err();
    assert_eq!(too_many.kind(), ErrorKind::InvalidInput);

    run(&engine, json!({ "call": "close" })).unwrap();
    assert_eq!(
        users.try_integer(None).unwrap_err().kind(),
        ErrorKind::Closed
    );
}

#[test]
fn routes_need_no_store() {
    let store = tempfile::tempdir().unwrap();
    let route = |generator: &str, of: Value| -> Value {
        let request = json!({ "call": "route", "generator": generator, "of": of });
        let answer = engine(&store).query(&request.to_string());
        answer.unwrap().parse().unwrap()
    };
    assert_eq!(
        route("orders", json!({ "key": "1001" }))["shard"],
        1001 % 32
    );
    assert_eq!(route("orders", json!("all")).as_array().unwrap().len(), 32);
    let january_and_february = json!({ "between": [1_767_225_600_000_i64, 1_770_000_000_000_i64] });
    assert_eq!(
        route("logs", january_and_february)[1]["table_name"],
        "log_202602"
    );
}

#[test]
fn the_log_tells_of_a_claim() {
    let store = tempfile::tempdir().unwrap();
    let engine = engine(&store);
    run(&engine, json!({ "call": "init" })).unwrap();
    let _logs = block_on(engine.issuer("logs".into())).unwrap();
    let mut records = std::iter::repeat_with(|| block_on(next_log()).unwrap());
    let claim = records.find(|it| it.message.contains("generator=\"logs\""));
    assert_eq!(claim.unwrap().level, "info");
}

#[test]
fn a_panic_becomes_an_error() {
    let error = block_on(Pending::<()>::new(async { panic!("on purpose") })).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::System);
    assert!(error.message().contains("on purpose"), "{error}");
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_close_ends_the_connections_though_nothing_is_dropped() {
    let postgres = Postgres::start();
    let engine =
        Engine::open(&json!({ "values": { "store": postgres.url() } }).to_string()).unwrap();
    run(&engine, json!({ "call": "init" })).unwrap();
    let _kept = block_on(engine.issuer("snowflake".into())).unwrap();
    let others = "SELECT count(*) FROM pg_stat_activity \
                  WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
    assert_ne!(postgres.sql(others).trim(), "0");
    run(&engine, json!({ "call": "close" })).unwrap();
    wait_until("no connection is left", || {
        postgres.sql(others).trim() == "0"
    });
}
