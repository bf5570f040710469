//! ShardingSphere's JDBC driver on MariaDB, with the files of its guide.

use std::fs;

use nivid_testbed::MariaDb;
use nivid_testbed::java::junit;
use nivid_testbed::tools::{built, docs_block, nivid, repository, stdout_of};

const GUIDE: &str = "guides/shardingsphere.md";

#[test]
#[ignore = "needs Java and MariaDB"]
fn rows_lie_where_the_command_routes_them() {
    let server = MariaDb::start();
    server.sql(
        "CREATE DATABASE shop_0; GRANT ALL ON shop_0.* TO app;
         CREATE DATABASE shop_1; GRANT ALL ON shop_1.* TO app;
         ALTER USER app IDENTIFIED BY 'secret'",
    );
    let url = server.url();
    let (_, address) = url.trim_end_matches("/shop").rsplit_once('@').unwrap();
    let directory = tempfile::tempdir().unwrap();
    for (file, language, words) in [
        ("nivid.toml", "toml", "store"),
        ("sources.yaml", "yaml", "dataSources"),
        ("orders.yaml", "yaml", "by_order"),
        ("log.yaml", "yaml", "by_month"),
    ] {
        let block = docs_block(GUIDE, language, words).replace("127.0.0.1:3306", address);
        fs::write(directory.path().join(file), block).unwrap();
    }
    stdout_of(nivid().arg("init").current_dir(&directory));
    junit("shardingsphere", |java| {
        java.current_dir(&directory)
            .env("MARIADB_ADDRESS", address)
            .env("COMMAND", built("nivid"))
    });
}

#[test]
fn the_guide_s_java_is_the_test_s() {
    let words = |code: &str| Vec::from_iter(code.split_whitespace()).join(" ");
    let test = "bindings/java/shardingsphere/src/test/java/nivid/shardingsphere/OrdersTest.java";
    let test = fs::read_to_string(repository(test)).unwrap();
    assert!(words(&test).contains(&words(&docs_block(GUIDE, "java", "INSERT"))));
}
