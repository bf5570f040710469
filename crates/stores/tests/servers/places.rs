//! Where each server keeps a record. This is a stored format: a release that looked elsewhere
//! would take a used store for an empty one. So these tests never change.

use nivid_testbed::{Etcd, MariaDb, Postgres, Redis, ZooKeeper};
use zookeeper_client::{Acls, CreateMode};

use crate::quorum::Client;

/// The server's own client has stored `old` as `count/Users.1`.
#[track_caller]
fn finds_the_record(url: &str) {
    let store = Client::of(url);
    assert_eq!(
        store.list("count/"),
        [("count/Users.1".into(), "old".into())]
    );
    store.put("count/Users.1", Some("old"), "new");
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn in_postgresql() {
    let server = Postgres::start();
    server.sql(
        r#"CREATE TABLE public.nivid_records (namespace text COLLATE "C" NOT NULL,
           key text COLLATE "C" NOT NULL, value text COLLATE "C" NOT NULL,
           PRIMARY KEY (namespace, key));
           GRANT SELECT, INSERT, UPDATE ON public.nivid_records TO PUBLIC;
           INSERT INTO public.nivid_records VALUES ('default', 'count/Users.1', 'old')"#,
    );
    finds_the_record(&server.url());
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn in_mariadb() {
    let server = MariaDb::start();
    server.sql(
        "USE shop; CREATE TABLE nivid_records (namespace VARBINARY(64) NOT NULL, \
         name VARBINARY(255) NOT NULL, value BLOB NOT NULL, PRIMARY KEY (namespace, name)) \
         ENGINE=InnoDB; INSERT INTO nivid_records VALUES ('default', 'count/Users.1', 'old')",
    );
    finds_the_record(&server.url());
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn in_redis() {
    let server = Redis::start(&[]);
    server.cli(&["HSET", "nivid:store:default", "count/Users.1", "old"]);
    finds_the_record(&server.url());
}

#[test]
#[ignore = "needs etcd; run scripts/test"]
fn in_etcd() {
    let server = Etcd::start();
    server.control("put /nivid/default/count/Users.1 old");
    finds_the_record(&server.url());
}

#[test]
#[ignore = "needs ZooKeeper; run scripts/test"]
fn in_zookeeper() {
    let server = ZooKeeper::start();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.unwrap().block_on(async {
        let address = format!("127.0.0.1:{}", server.port);
        let connector = zookeeper_client::Client::connector();
        let patient = connector.with_session_timeout(std::time::Duration::from_secs(30));
        let client = patient.connect(&address).await.unwrap();
        let options = CreateMode::Persistent.with_acls(Acls::anyone_all());
        let bucket = "/nivid-default/count/70";
        client.mkdir(bucket, &options).await.unwrap();
        let record = format!("{bucket}/count~Users%2E1");
        client.create(&record, b"old", &options).await.unwrap();
    });
    finds_the_record(&server.url());
}
