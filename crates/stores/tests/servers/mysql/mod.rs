//! The MySQL backend, against MariaDB and against MySQL itself.

mod history;
mod parsec;

use std::net::TcpListener;
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

use futures_lite::future::block_on;
use nivid::store::{Durability, Swap};
use nivid::testing::check_store;
use nivid::{Counter, Error, ErrorKind, Result, Store};
use nivid_testbed::{Certificates, MariaDb, MySql, Port, wait_until};

use crate::sql::{assert_has_no_table, create, filled, init};

/// The table as MySQL has it, and as release 1 made it on MariaDB.
const UNVERSIONED: &str = "CREATE TABLE shop.nivid_records (namespace VARBINARY(64) NOT NULL, \
    name VARBINARY(255) NOT NULL, value BLOB NOT NULL, PRIMARY KEY (namespace, name))";

fn open(url: &str) -> Arc<dyn Store> {
    nivid_stores::open(url).unwrap()
}

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(30)
}

fn get(store: &dyn Store, key: &str) -> Result<Option<String>> {
    block_on(store.get(key, deadline()))
}

fn swap(store: &dyn Store, key: &str, expected: Option<&str>, new: &str) -> Result<Swap> {
    block_on(store.compare_and_swap(key, expected, new, deadline()))
}

#[track_caller]
fn assert_explains(error: &Error, words: &str, may_pass: bool) {
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::StoreUnavailable, "{message}");
    assert!(
        message.contains("the store mysql://") && message.contains(words),
        "{message}"
    );
    assert!(!message.contains(MariaDb::PASSWORD), "{message}");
    assert_eq!(error.retry_after().is_some(), may_pass, "{message}");
}

/// Expects a failure that someone has to act on.
#[track_caller]
fn assert_refused(url: &str, words: &str) {
    let error = get(&open(url), "key").unwrap_err();
    assert_explains(&error, words, false);
}

/// The URL of a new account with the usual password; `grant` lacks only its `TO`.
fn account(server: &MariaDb, user: &str, grant: &str, requirement: &str) -> String {
    let password = MariaDb::PASSWORD;
    server.sql(&format!(
        "{grant} TO {user} IDENTIFIED BY '{password}' {requirement}"
    ));
    server.url().replace("//app:", &format!("//{user}:"))
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn only_create_makes_the_table() {
    let server = MariaDb::start();
    let store = open(&server.url());
    assert_has_no_table(&store);
    let verdict = block_on(store.durability(deadline())).unwrap();
    assert!(matches!(verdict, Durability::Durable(_)), "{verdict:?}");
    assert!(block_on(store.clock(deadline())).unwrap().is_some());
    assert_eq!(
        server.sql("SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'shop'"),
        "0"
    );

    // Each kind of request is the first to meet the loss, on a connection that had the table.
    let firsts: [fn(&dyn Store) -> bool; 4] = [
        |store| get(store, "key").unwrap().is_none(),
        |store| block_on(store.get_with_history("key", deadline())).unwrap() == (None, None),
        |store| block_on(store.list("", deadline())).unwrap().is_empty(),
        |store| {
            swap(store, "key", None, "1").is_err_and(|error| error.message().contains("nivid init"))
        },
    ];
    for first in firsts {
        filled(&server.url());
        assert!(get(&store, "key").unwrap().is_some());
        server.sql("DROP TABLE shop.nivid_records");
        assert!(first(&store));
        assert_has_no_table(&store);
    }
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn keeps_the_contract_in_each_namespace() {
    let server = MariaDb::start();
    let url = server.url();
    check_store(|| create(&format!("{url}?namespace=eu")));
    let other = format!("{}?namespace=EU", url.replace("mysql:", "mariadb:"));
    assert_eq!(block_on(open(&other).list("", deadline())).unwrap(), []);
    check_store(|| open(&other));
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn keeps_the_contract_whatever_the_servers_defaults() {
    let server = MariaDb::start_with(&[
        "--autocommit=0",
        "--completion-type=CHAIN",
        "--init-connect=START TRANSACTION",
        "--sql-mode=ORACLE,EMPTY_STRING_IS_NULL,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH",
        "--character-set-server=gbk",
        "--skip-character-set-client-handshake",
        "--default-time-zone=+08:00",
        "--default-storage-engine=MyISAM",
        "--transaction-isolation=READ-UNCOMMITTED",
        "--log-bin=binlog",
        "--binlog-format=STATEMENT",
        "--sync-binlog=1",
    ]);
    server.sql("SET GLOBAL sql_select_limit = 1, sql_safe_updates = 1");
    check_store(|| create(&server.url()));
    let durability = block_on(open(&server.url()).durability(deadline())).unwrap();
    assert!(
        matches!(durability, Durability::Durable(_)),
        "{durability:?}"
    );
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn fifty_creations_at_once_make_one_table() {
    let server = MariaDb::start();
    let (url, start) = (server.url(), Barrier::new(50));
    let race = || {
        let store = open(&url);
        start.wait();
        block_on(store.create(deadline())).unwrap();
        swap(&store, "key", None, "mine").unwrap()
    };
    let winners = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..50).map(|_| scope.spawn(race)).collect();
        let outcomes = racers.into_iter().map(|racer| racer.join().unwrap());
        outcomes.filter(|outcome| *outcome == Swap::Done).count()
    });
    assert_eq!(winners, 1);
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn a_user_who_may_not_create_gets_ddl_that_works() {
    let server = MariaDb::start();
    let grant = "GRANT SELECT, INSERT, UPDATE ON shop";
    let wide = open(&account(&server, "wide", &format!("{grant}.*"), ""));
    let error = block_on(wide.create(deadline())).unwrap_err();
    assert_explains(&error, "CREATE TABLE", false);
    let message = error.to_string();
    let ddl = message
        .split("run: ")
        .nth(1)
        .and_then(|rest| rest.split(';').next())
        .unwrap();
    server.sql(&format!("USE shop; {ddl}; CREATE TABLE other (id INT)"));

    let url = account(&server, "narrow", &format!("{grant}.nivid_records"), "");
    let counter = Counter::builder("users").open(init(&url)).unwrap();
    assert_eq!(u64::from(counter.next_id().unwrap()), 1);
    counter.close().unwrap();
    let denied = block_on(open(&url).delete("key", "1", deadline())).unwrap_err();
    assert_explains(&denied, "GRANT DELETE", false);
    let durability = block_on(open(&url).durability(deadline())).unwrap();
    assert!(
        matches!(durability, Durability::Durable(_)),
        "{durability:?}"
    );

    assert_refused(
        &account(&server, "stranger", &format!("{grant}.other"), ""),
        ddl,
    );
    let reader = open(&account(&server, "reader", "GRANT SELECT ON shop.*", ""));
    assert_explains(
        &swap(&reader, "key", None, "one").unwrap_err(),
        "INSERT",
        false,
    );
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn refuses_an_unsafe_table_and_a_damaged_row() {
    let server = MariaDb::start();
    for change in [
        "DROP PRIMARY KEY",
        "MODIFY name VARCHAR(255) NOT NULL",
        "MODIFY name BINARY(255) NOT NULL",
        "MODIFY value TINYBLOB NOT NULL",
        "ADD id INT AUTO_INCREMENT UNIQUE, DROP PRIMARY KEY, ADD PRIMARY KEY (namespace, name, id)",
    ] {
        server.sql(UNVERSIONED);
        assert_eq!(get(&open(&server.url()), "key").unwrap(), None);
        server.sql(&format!("ALTER TABLE shop.nivid_records {change}"));
        assert_refused(&server.url(), "could let IDs repeat");
        server.sql("DROP TABLE shop.nivid_records");
    }
    swap(&create(&server.url()), "key", None, "one").unwrap();
    server.sql("UPDATE shop.nivid_records SET value = x'ff'");
    assert_refused(&server.url(), "cannot read");
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn says_what_is_wrong_with_a_login() {
    let server = MariaDb::start();
    let url = server.url();
    assert_refused(&url.replace('@', "x@"), "check the user and password");
    assert_refused(&format!("{url}s"), "check the database's name");
    let everywhere = account(&server, "admin", "GRANT SELECT ON *.*", "");
    assert_refused(&format!("{everywhere}s"), "create the database");
    let authority = Certificates::generate();
    assert_refused(
        &format!("{url}?tls_ca={}", authority.path("ca.crt").display()),
        "turn on TLS",
    );
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn logs_in_to_an_ed25519_account() {
    let server = MariaDb::start();
    server.sql(
        "INSTALL SONAME 'auth_ed25519'; \
         ALTER USER app IDENTIFIED VIA ed25519 USING PASSWORD('hunter2')",
    );
    assert_eq!(get(&open(&server.url()), "key").unwrap(), None);
    for wrong in [":wrong@", "@"] {
        assert_refused(
            &server.url().replace(":hunter2@", wrong),
            "check the user and password",
        );
    }
}

#[test]
fn refuses_an_incomplete_or_misspelt_url() {
    for (url, words) in [
        ("mysql://app:hunter2@127.0.0.1", "a database"),
        ("mariadb://127.0.0.1/shop", "a user"),
        (
            "mysql://app:hunter2@127.0.0.1/shop?ssl-mode=REQUIRED",
            "tls_ca",
        ),
    ] {
        let message = nivid_stores::open(url).err().unwrap().to_string();
        assert!(
            message.contains(words) && !message.contains("hunter2"),
            "{message}"
        );
    }
}

#[test]
fn gives_up_on_a_closed_or_silent_port() {
    let (closed, silent) = (Port::free(), TcpListener::bind("127.0.0.1:0").unwrap());
    for port in [closed.number(), silent.local_addr().unwrap().port()] {
        let store = open(&format!("mysql://app:hunter2@127.0.0.1:{port}/shop"));
        let started = Instant::now();
        let error = block_on(store.get("key", started + Duration::from_millis(300))).unwrap_err();
        assert!(started.elapsed() < Duration::from_secs(10));
        assert_explains(&error, &format!("127.0.0.1:{port}"), true);
    }
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn checks_certificates_both_ways() {
    let (ours, foreign) = (Certificates::generate(), Certificates::generate());
    let server = MariaDb::start_with_tls(&ours);
    let file = |set: &Certificates, name| set.path(name).display().to_string();
    let trusting = |url: &str, set| format!("{url}?tls_ca={}", file(set, "ca.crt"));

    let url = account(&server, "encrypted", "GRANT ALL ON shop.*", "REQUIRE SSL");
    assert_eq!(
        swap(&create(&trusting(&url, &ours)), "key", None, "one").unwrap(),
        Swap::Done
    );
    assert_refused(&url, "requires TLS");
    assert_refused(&trusting(&url, &foreign), "invalid peer certificate");
    assert_refused(&format!("{url}?tls=true"), "invalid peer certificate");

    let url = trusting(
        &account(&server, "known", "GRANT ALL ON shop.*", "REQUIRE X509"),
        &ours,
    );
    assert_refused(&url, "Access denied");
    let (chain, key) = (file(&ours, "client.crt"), file(&ours, "client.key"));
    let store = open(&format!("{url}&tls_cert={chain}&tls_key={key}"));
    assert_eq!(get(&store, "key").unwrap().as_deref(), Some("one"));
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn reconnects_over_tcp_after_a_crash_and_after_a_wipe() {
    let mut server = MariaDb::start();
    let store = create(&server.url());
    swap(&store, "key", None, "one").unwrap();
    let hosts = server.sql("SELECT host FROM information_schema.processlist WHERE user = 'app'");
    assert!(
        hosts.starts_with("127.0.0.1:") && !hosts.contains("localhost"),
        "{hosts}"
    );

    server.daemon.kill();
    assert_explains(&get(&store, "key").unwrap_err(), "reachable", true);
    server.daemon.start();
    assert_eq!(swap(&store, "key", Some("one"), "two").unwrap(), Swap::Done);
    server.wipe();
    assert_eq!(get(&store, "key").unwrap(), None);
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn follows_the_one_endpoint_that_takes_writes() {
    let (old, new, closed) = (MariaDb::start(), MariaDb::start(), Port::free());
    swap(&create(&old.url()), "key", None, "old").unwrap();
    swap(&create(&new.url()), "key", None, "new").unwrap();
    // The server itself would let this account write in spite of `read_only`.
    let url = account(&old, "admin", "GRANT ALL ON *.*", "");
    account(&new, "admin", "GRANT ALL ON *.*", "");
    let url = url.replace('@', &format!("@127.0.0.1:{closed},127.0.0.1:{},", new.port));

    assert_refused(&url, "both take writes");
    let leaf = nivid_stores::raw::LeafClient::open(&url).unwrap();
    assert_explains(
        &block_on(leaf.tags(deadline())).unwrap_err(),
        "both take writes",
        false,
    );
    let twice = old.url().replace('@', &format!("@localhost:{},", old.port));
    assert_eq!(get(&open(&twice), "key").unwrap().as_deref(), Some("old"));

    new.sql("SET GLOBAL read_only = 1");
    let (reader, writer) = (open(&url), open(&url));
    for store in [&reader, &writer] {
        assert_eq!(get(store, "key").unwrap().as_deref(), Some("old"));
    }
    old.sql("SET GLOBAL read_only = 1");
    assert_explains(
        &swap(&writer, "key", Some("old"), "lost").unwrap_err(),
        "read-only",
        true,
    );
    assert_explains(&get(&writer, "key").unwrap_err(), "read-only", true);
    assert_eq!(
        old.sql("SELECT value FROM shop.nivid_records WHERE name = 'key'"),
        "old"
    );
    new.sql("SET GLOBAL read_only = 0");
    for store in [&reader, &writer] {
        assert_eq!(get(store, "key").unwrap().as_deref(), Some("new"));
    }
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn names_each_setting_that_loses_writes() {
    let server = MariaDb::start_with(&["--log-bin=binlog", "--sync-binlog=1"]);
    server.sql(UNVERSIONED);
    let store = init(&server.url());
    let verdict = || block_on(store.durability(deadline())).unwrap();
    for (setting, bad, good, words) in [
        (
            "SET GLOBAL innodb_flush_log_at_trx_commit",
            "0",
            "3",
            "trx_commit is 0",
        ),
        (
            "SET GLOBAL innodb_flush_log_at_trx_commit",
            "2",
            "1",
            "trx_commit is 2",
        ),
        ("SET GLOBAL sync_binlog", "0", "1", "sync_binlog is 0"),
        (
            "ALTER TABLE shop.nivid_records ENGINE",
            "MyISAM",
            "InnoDB",
            "MyISAM",
        ),
    ] {
        server.sql(&format!("{setting} = {bad}"));
        assert!(
            matches!(verdict(), Durability::Volatile(why) if why.contains(words)),
            "{words}"
        );
        let refusal = Counter::builder("users")
            .open(Arc::clone(&store))
            .err()
            .unwrap();
        assert_eq!(refusal.kind(), ErrorKind::VolatileStore, "{refusal}");
        server.sql(&format!("{setting} = {good}"));
        assert!(matches!(verdict(), Durability::Durable(_)), "{words}");
    }
    server.sql("USE shop; RENAME TABLE nivid_records TO hidden; CREATE VIEW nivid_records AS SELECT * FROM hidden");
    assert!(matches!(verdict(), Durability::Unknown(why) if why.contains("engine")));
}

/// One test, since each new server takes seconds to set up.
#[test]
#[ignore = "needs MySQL; run scripts/test"]
fn works_on_mysql_itself() {
    let mut server = MySql::start();
    let url = server.url();
    assert!(server.sql("SELECT VERSION()").starts_with("8."));
    assert_refused(&url.replace("hunter2", "wrong"), "password");
    check_store(|| create(&url));
    let twice = url.replace('@', &format!("@localhost:{},", server.port));
    assert!(get(&open(&twice), "key").is_ok());

    let durability = || block_on(open(&url).durability(deadline())).unwrap();
    assert!(matches!(durability(), Durability::Durable(_)));
    for (setting, lossy) in [("innodb_flush_log_at_trx_commit", 2), ("sync_binlog", 0)] {
        server.sql(&format!("SET GLOBAL {setting} = {lossy}"));
        assert!(matches!(durability(), Durability::Volatile(why) if why.contains(setting)));
        server.sql(&format!("SET GLOBAL {setting} = 1"));
    }

    let store = open(&format!("{url}?namespace=crash"));
    assert_eq!(swap(&store, "key", None, "before").unwrap(), Swap::Done);
    server.sql("SET GLOBAL read_only = ON");
    assert_explains(&get(&store, "key").unwrap_err(), "read-only", true);
    server.daemon.kill();
    server.daemon.start();
    wait_until("it reconnects", || get(&store, "key").is_ok());
    assert_eq!(get(&store, "key").unwrap().as_deref(), Some("before"));

    server.sql(
        "USE shop; CREATE TABLE leaf_alloc (biz_tag varchar(128) PRIMARY KEY, \
         max_id bigint NOT NULL DEFAULT 1, step int NOT NULL); \
         INSERT INTO leaf_alloc (biz_tag, step) VALUES ('orders', 10)",
    );
    let leaf = nivid_stores::raw::LeafClient::open(&url).unwrap();
    assert_eq!(
        block_on(leaf.tags(deadline())).unwrap(),
        [("orders".to_owned(), Some(10))]
    );
    assert_eq!(
        block_on(leaf.add(&"orders".into(), 10, deadline())).unwrap(),
        Some(11)
    );
}
