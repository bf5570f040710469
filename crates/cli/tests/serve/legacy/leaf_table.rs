//! `leaf_alloc` on a real MariaDB.

use std::collections::HashSet;
use std::thread;

use nivid_testbed::{Flow, MariaDb, Proxy, wait_until};

use super::{ask, assert_refused, id};
use crate::server::Server;

fn database(rows: &str) -> MariaDb {
    let database = MariaDb::start();
    database.sql(&format!(
        "SET NAMES utf8mb4; USE shop; CREATE TABLE leaf_alloc (biz_tag varchar(128) PRIMARY KEY, \
         max_id bigint NOT NULL DEFAULT 1, step int NOT NULL, description varchar(256), \
         update_time timestamp DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP) \
         CHARSET utf8mb4; \
         INSERT INTO leaf_alloc (biz_tag, step) VALUES {rows}"
    ));
    database
}

fn settings(url: &str) -> String {
    format!(
        "[server]\nleaf = 'snowflake'\n[leaf]\nurl = '{url}'\n\
    [generators.snowflake]\nkind = 'snowflake'\n[generators.own]\nkind = 'counter'\n"
    )
}

fn segment(tag: &str) -> String {
    format!("/api/segment/get/{tag}")
}

fn max_id(database: &MariaDb, tag: &str) -> i64 {
    let query = format!("SELECT max_id FROM shop.leaf_alloc WHERE biz_tag = '{tag}'");
    database.sql(&query).parse().unwrap()
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn a_tag_is_shared_with_leaf() {
    let database = database("('orders', 3)");
    let servers = [(); 2].map(|()| Server::start(&settings(&database.url())));
    let leafs_transaction = "BEGIN; \
        UPDATE shop.leaf_alloc SET max_id = max_id + step WHERE biz_tag = 'orders'; \
        SELECT max_id FROM shop.leaf_alloc WHERE biz_tag = 'orders'; COMMIT;";
    let (mut all, mut leafs) = (Vec::new(), Vec::new());
    thread::scope(|scope| {
        let client = |server| {
            let ids = move || Vec::from_iter((0..200).map(|_| id(server, &segment("orders"))));
            scope.spawn(ids)
        };
        let clients = Vec::from_iter(servers.iter().chain(&servers).map(client));
        while leafs.is_empty() || !clients.iter().all(|client| client.is_finished()) {
            for sum in database.sql(&leafs_transaction.repeat(30)).lines() {
                let sum: i64 = sum.parse().unwrap();
                leafs.extend(sum - 3..sum);
            }
        }
        all.extend(clients.into_iter().flat_map(|it| it.join().unwrap()));
    });
    assert!(leafs.first() < all.iter().max(), "they did not overlap");
    all.extend(leafs);
    assert_eq!(HashSet::<&i64>::from_iter(&all).len(), all.len());
    assert!(*all.iter().max().unwrap() < max_id(&database, "orders"));
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn tags_follow_the_table_and_blocks_are_fetched_as_leaf_does() {
    let database = database("('orders', 20), ('it''s 单', 5), ('broken', -5), ('back', 1)");
    let mut server = Server::start(&settings(&database.url()));
    let mut expected = 1..;
    for (count, reserved) in [(1, 21), (1, 41), (20, 81), (22, 161)] {
        for expected in expected.by_ref().take(count) {
            assert_eq!(id(&server, &segment("orders")), expected);
        }
        wait_until("it has fetched", || max_id(&database, "orders") == reserved);
    }
    assert_eq!(id(&server, &segment("it's%20%E5%8D%95")), 1);
    assert_eq!(id(&server, &segment("own")), 1);
    assert_refused(&server, &segment("broken"), 500, "its step is -5");
    assert_eq!(max_id(&database, "broken"), 1);

    let statements = || -> u64 {
        let row = database.sql("SHOW GLOBAL STATUS LIKE 'Com_stmt_execute'");
        row.split_once('\t').unwrap().1.parse().unwrap()
    };
    let before = statements();
    assert_refused(&server, &segment("ORDERS"), 500, "unknown-generator");
    for number in 0..100 {
        assert_refused(&server, &segment(&format!("no{number}")), 500, "unknown");
    }
    assert!(statements() - before < 20);
    assert_eq!(database.sql("SELECT COUNT(*) FROM shop.leaf_alloc"), "4");

    assert_eq!(id(&server, &segment("back")), 1);
    wait_until("it has fetched", || max_id(&database, "back") == 3);
    database.sql("UPDATE shop.leaf_alloc SET max_id = 1 WHERE biz_tag = 'back'");
    assert_eq!(id(&server, &segment("back")), 2);
    assert_refused(&server, &segment("back"), 500, "store-went-back");

    database.sql("INSERT INTO shop.leaf_alloc (biz_tag, step) VALUES ('new', 5), ('own', 5)");
    wait_until("it sees the row", || {
        ask(&server, "GET", &segment("new"), "").0 == 200
    });
    assert_refused(&server, &segment("own"), 500, "both a tag");
    assert!(!server.reload(&settings(&database.url())));
    database.sql("DELETE FROM shop.leaf_alloc WHERE biz_tag = 'own'");
    assert!(server.reload(&settings(&database.url())));
    assert_eq!(id(&server, &segment("orders")), 45);

    server.daemon.end(nivid_testbed::Signal::SIGTERM);
    assert_eq!(max_id(&database, "orders"), 161);
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn faults_cost_gaps_and_touch_only_their_own_tag() {
    let locked = ["a", "b", "c", "d", "e"];
    let rows = locked.map(|tag| format!("('{tag}', 100), ")).concat();
    let database = database(&format!(
        "{rows}('free', 100), ('lost', 100), ('last', 100)"
    ));
    let proxy = Proxy::start(&database.port);
    let url = (database.url()).replace(&database.port.to_string(), &proxy.port.to_string());
    let server = &Server::start(&settings(&url));

    // A prepared transaction keeps its locks after its client has gone.
    let lock = |tag| format!("UPDATE shop.leaf_alloc SET max_id = 2 WHERE biz_tag = '{tag}';");
    let locks = locked.map(lock).concat();
    database.sql(&format!("XA START 'x'; {locks} XA END 'x'; XA PREPARE 'x'"));
    thread::scope(|scope| {
        for tag in locked {
            scope.spawn(move || assert_refused(server, &segment(tag), 500, "store-unavailable"));
        }
        wait_until("they wait", || {
            database
                .sql("SHOW PROCESSLIST")
                .contains("UPDATE leaf_alloc")
        });
        assert_eq!(id(server, &segment("free")), 1);
    });
    database.sql("XA ROLLBACK 'x'");

    proxy.set(Flow::DropRepliesTo("COMMIT"));
    assert_refused(server, &segment("lost"), 500, "store-unavailable");
    assert_eq!(max_id(&database, "lost"), 101);
    proxy.set(Flow::Open);
    let mut reply = (0, String::new());
    wait_until("it recovers", || {
        reply = ask(server, "GET", &segment("lost"), "");
        reply.0 == 200
    });
    assert_eq!(reply.1, "101");

    database.sql("SET GLOBAL innodb_flush_log_at_trx_commit = 2");
    assert_refused(server, &segment("last"), 500, "volatile-store");
    database.sql("SET GLOBAL innodb_flush_log_at_trx_commit = 1");
    database.sql("ALTER TABLE shop.leaf_alloc ENGINE=MyISAM");
    assert!(server.reload(&settings(&url)), "the same table is kept");
    let lenient = format!("allow_volatile_store = true\n{}", settings(&database.url()));
    assert!(!server.reload(&lenient));
    let log = server.daemon.log();
    assert!(log.contains("ENGINE=InnoDB") && !log.contains(MariaDb::PASSWORD));
}
