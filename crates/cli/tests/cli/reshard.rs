//! The conditions of `nivid reshard`, on real databases.

use nivid_testbed::{MariaDb, Postgres};

use crate::sandbox::Sandbox;

/// Each condition must select exactly the IDs that `route` sends to its shard.
fn check_conditions(sql: impl Fn(&str) -> String, unsigned: &str) {
    let sandbox = Sandbox::new();
    let ids = (1..300u64).map(|it| it.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let ids = Vec::from_iter(ids.chain([1 << 63, u64::MAX]));
    let rows = Vec::from_iter(ids.iter().map(|id| format!("({}, {id})", id.cast_signed())));
    sql(&format!(
        "CREATE TABLE t (s BIGINT, u {unsigned}); INSERT INTO t VALUES {}",
        rows.join(",")
    ));
    let listed = String::from_iter(ids.iter().map(|id| format!("{id}\n")));
    for (layout, to) in [("sharded", "8"), ("instagram", "8"), ("snowflake", "6")] {
        let routed = sandbox.pipe(&["route", "--layout", layout, "--shards", to], &listed);
        let mut expected = Vec::from_iter(
            (routed.ok().lines().zip(&ids)).map(|(shard, id)| format!("{shard}:{id}")),
        );
        expected.sort();
        for column in ["s", "u"] {
            let command =
                format!("reshard --json --layout {layout} --from 2 --to {to} --sql {column}");
            let plan = sandbox.run(&Vec::from_iter(command.split(' '))).json();
            let queries = plan["parts"].as_array().unwrap().iter().map(|part| {
                let (shard, condition) = (&part["to"]["shard"], part["sql"].as_str().unwrap());
                format!("SELECT CONCAT('{shard}:', u) FROM t WHERE {condition}")
            });
            let found = sql(&Vec::from_iter(queries).join(" UNION ALL "));
            let mut found = Vec::from_iter(found.lines());
            found.sort_unstable();
            assert_eq!(found, expected, "{layout}, column {column}");
        }
    }
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn the_conditions_agree_with_route_on_mariadb() {
    let mariadb = MariaDb::start();
    check_conditions(
        |text| mariadb.sql(&format!("USE shop; {text}")),
        "BIGINT UNSIGNED",
    );
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn the_conditions_agree_with_route_on_postgres() {
    let postgres = Postgres::start();
    check_conditions(|text| postgres.sql(text), "NUMERIC(20)");
}
