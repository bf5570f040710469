//! URLs, passwords, rights and TLS.

use futures_lite::future::block_on;
use nivid::store::Swap;
use nivid::testing::check_store;
use nivid_testbed::{Certificates, Postgres};

use super::{assert_says, deadline, get, open, refused, swap};
use crate::sql::{create, filled};

#[test]
fn a_wrong_url_is_refused_with_its_remedy() {
    for (query, words) in [
        ("sslmode=required", "verify-full"),
        ("ssl_mode=require", "is not a parameter"),
        ("sslmode=require&tls=false", "contradicts"),
        ("sslrootcert=/no/such.crt", "cannot read sslrootcert"),
        ("sslrootcert=a&tls_ca=b", "keep one"),
        ("schema=a%22b", "letters, digits"),
        ("ssl=true&sslmode=disable", "contradicts"),
        ("ssl=false&sslmode=require", "contradicts"),
        ("gssencmode=require", "not supported"),
        ("failover=safe", "can only be lossless"),
        ("port=1,2", "one for each host"),
        ("host=", "host needs"),
    ] {
        let url = format!("postgres://app:s3cret@127.0.0.1/app?{query}");
        let message = nivid_stores::open(&url).err().unwrap().to_string();
        assert!(message.contains(words), "{message}");
        assert!(!message.contains("s3cret"), "{message}");
    }
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn logs_in_as_libpq_would_and_says_why_it_cannot() {
    let server = Postgres::start();
    let (url, port, password) = (server.url(), &server.port, Postgres::PASSWORD);
    swap(&create(&url), "key", None, "value").unwrap();
    let socket = server.socket_directory().to_str().unwrap();
    for url in [
        format!("postgresql://nivid:{password}@127.0.0.1:{port}?sslmode=disable&connect_timeout=5"),
        format!(
            "postgres://nivid:{password}@{}:{port}/nivid",
            socket.replace('/', "%2F")
        ),
        format!("postgres:///nivid?host={socket}&port={port}&user=nivid&password={password}"),
        format!("postgres://nivid:{password}@:{port}/?host={socket}&dbname=nivid"),
        format!("{url}?host={socket}&sslmode=require"),
        format!("{url}?host=127.0.0.1,{socket}&sslmode=verify-full"),
        format!("{url}?gssencmode=disable&load_balance_hosts=random&ssl=false"),
        format!("{url}?gssencmode=prefer&load_balance_hosts=disable"),
    ] {
        let store = open(&url);
        assert_eq!(get(&store, "key").unwrap().as_deref(), Some("value"));
        assert!(!store.location().contains(password));
    }
    refused(
        &url.replace("s3cret", "s3cret2"),
        "password authentication failed",
    );
    refused(&url.replace(":pg-s3cret", ""), "password missing");
    refused(&format!("{url}2"), "create the database");

    let authority = Certificates::generate();
    let authority = authority.path("ca.crt");
    refused(
        &format!("{url}?sslrootcert={}", authority.display()),
        "does not support TLS",
    );
    refused(&format!("{url}?sslmode=require"), "does not support TLS");
    refused(&format!("{url}?ssl=true"), "does not support TLS");
    assert!(get(&open(&format!("{url}?sslmode=prefer")), "key").is_ok());
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_user_without_rights_is_given_the_statements_that_suffice() {
    let server = Postgres::start();
    server.sql(r#"SET password_encryption = md5; CREATE USER "Shop" PASSWORD 'pg-s3cret'"#);
    let url = server.url().replace("//nivid", "//Shop");
    let follow_advice = |url: &str, words: &str| {
        let error = block_on(open(url).create(deadline())).unwrap_err();
        assert_says(&error, words);
        assert_eq!(error.retry_after(), None);
        server.sql(error.message().split_once("run: ").unwrap().1);
    };
    follow_advice(&url, "CREATE TABLE");
    let denied = futures_lite::future::block_on(open(&url).delete("key", "1", super::deadline()))
        .unwrap_err();
    assert!(denied.message().contains("GRANT DELETE"), "{denied}");
    server.sql(denied.message().split_once("run: ").unwrap().1);
    check_store(|| open(&url));

    server.sql(r#"REVOKE ALL ON nivid_records FROM "Shop""#);
    refused(&url, "GRANT SELECT");
    follow_advice(&url, "permission denied");
    assert!(get(&open(&url), "key").is_ok());

    let url = format!("{url}?schema=ids");
    follow_advice(&url, "CREATE SCHEMA");
    assert_eq!(swap(&open(&url), "key", None, "1").unwrap(), Swap::Done);

    server.sql("ALTER TABLE ids.nivid_records DROP CONSTRAINT nivid_records_pkey");
    let error = swap(&open(&url), "key", None, "2").unwrap_err();
    assert_says(&error, "other columns or keys");
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_new_table_has_no_default_grants_and_an_old_one_keeps_its_own() {
    let server = Postgres::start();
    server.sql(
        r#"CREATE ROLE anon; CREATE ROLE "Odd ""one";
           ALTER DEFAULT PRIVILEGES FOR ROLE nivid IN SCHEMA public
             GRANT ALL ON TABLES TO anon, "Odd ""one" WITH GRANT OPTION;
           ALTER DEFAULT PRIVILEGES FOR ROLE nivid GRANT SELECT ON TABLES TO PUBLIC"#,
    );
    let grantees = || {
        server.sql(
            "SELECT DISTINCT grantee FROM information_schema.table_privileges \
             WHERE table_name = 'nivid_records' ORDER BY 1",
        )
    };
    filled(&server.url());
    assert_eq!(grantees(), "nivid");
    server.sql("GRANT SELECT ON nivid_records TO anon");
    create(&server.url());
    assert_eq!(grantees(), "anon\nnivid");
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn tls_checks_the_certificate_in_every_mode() {
    let (ours, foreign) = (Certificates::generate(), Certificates::generate());
    let path = |set: &Certificates, name| set.path(name).display().to_string();
    let (authority, stranger) = (path(&ours, "ca.crt"), path(&foreign, "ca.crt"));
    let server = Postgres::start_with_tls(&ours);
    let identity = format!(
        "sslcert={}&sslkey={}",
        path(&ours, "client.crt"),
        path(&ours, "client.key")
    );
    for (name, query, seen) in [
        ("plain", String::new(), "f|"),
        ("ours", format!("tls_ca={authority}"), "t|"),
        (
            "libpq",
            format!("sslmode=verify-full&sslrootcert={authority}"),
            "t|",
        ),
        (
            "identity",
            format!("sslrootcert={authority}&{identity}"),
            "t|/CN=nivid",
        ),
    ] {
        let store = create(&format!("{}?application_name={name}&{query}", server.url()));
        assert_eq!(swap(&store, name, None, "1").unwrap(), Swap::Done);
        let session = server.sql(&format!(
            "SELECT ssl, client_dn FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) \
             WHERE application_name = '{name}'"
        ));
        assert_eq!(session, seen);
    }
    for mode in ["allow", "prefer", "require", "verify-ca", "verify-full"] {
        let url = format!("{}?sslmode={mode}", server.url());
        refused(&url, "invalid peer certificate");
        refused(
            &format!("{url}&sslrootcert={stranger}"),
            "invalid peer certificate",
        );
    }

    let bound = format!(
        "{}?sslrootcert={authority}&channel_binding=require",
        server.url()
    );
    refused(&bound, "use SCRAM");
    server.sql("SET password_encryption = 'scram-sha-256'; ALTER USER nivid PASSWORD 'pg-s3cret'");
    assert!(get(&open(&bound), "key").is_ok());
}
