//! The steps in docs/guides/migration.md that need a server, with the page's own blocks.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use nivid_testbed::{MariaDb, Redis};
use tempfile::TempDir;

use crate::server::nivid;
use crate::tools::{docs_block, repository, stdout_of};

fn block(language: &str, words: &str) -> String {
    docs_block("guides/migration.md", language, words)
}

/// Runs `nivid` under `settings`, and gives the lines that it prints.
fn with_settings(settings: &str) -> impl Fn(&str) -> Vec<String> + use<> {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("nivid.toml"), settings).unwrap();
    stdout_of(nivid(directory.path()).arg("init"));
    move |arguments| {
        let printed = stdout_of(nivid(directory.path()).args(arguments.split(' ')));
        printed.lines().map(str::to_owned).collect()
    }
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn a_counter_and_auto_increment_fill_one_table() {
    let database = MariaDb::start();
    let sql = |text: &str| database.sql(&format!("USE shop; {text}"));
    let insert_as_before = "INSERT INTO users VALUES (), (), ();";
    sql("CREATE TABLE users (id BIGINT AUTO_INCREMENT PRIMARY KEY)");
    sql(&insert_as_before.repeat(3));

    sql(&block("sql", "SET GLOBAL"));
    let counter = sql(&block("sql", "information_schema"));
    let nivid = with_settings(&block("toml", "users.toml"));
    nivid(&format!("raise users --above {}", counter.trim()));
    // The primary key refuses a repeat.
    let ids = nivid("gen users -n 50");
    let in_turns = |id| format!("INSERT INTO users VALUES ({id}); {insert_as_before}");
    sql(&ids.iter().map(in_turns).collect::<String>());
    assert_eq!(sql("SELECT COUNT(*) FROM users").trim(), "209");

    let unused: u64 = nivid("gen users -n 999")[998].parse().unwrap();
    let status = nivid("status");
    let next = status.iter().find_map(|line| line.strip_prefix("Next"));
    sql(&format!(
        "ALTER TABLE users AUTO_INCREMENT = {}",
        next.unwrap()
    ));
    sql("SET GLOBAL auto_increment_increment = 1");
    let first = sql(&format!("{insert_as_before} SELECT LAST_INSERT_ID()"));
    assert!(first.trim().parse::<u64>().unwrap() > unused);
}

#[test]
fn snowflakes_keep_to_the_node_ids_that_the_old_processes_lack() {
    for (file, field, range) in [
        ("orders.toml", "worker", 16..=31),
        ("vesta.toml", "machine", 512..=1023),
        ("vesta-2015.toml", "machine", 512..=1023),
        ("leaf.toml", "node", 768..=1023),
    ] {
        let settings = block("toml", file);
        let name = if field == "worker" { "orders" } else { "ids" };
        let nivid = with_settings(&settings);
        let id = &nivid("gen")[0];
        let decoded = &nivid(&format!("decode {id} --generator {name} --json"))[0];
        let decoded: serde_json::Value = serde_json::from_str(decoded).unwrap();
        assert!(
            range.contains(&decoded["fields"][field].as_u64().unwrap()),
            "{decoded}"
        );
    }
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn serials_and_the_old_application_share_the_set() {
    let redis = Redis::start(&[]);
    // One set for every day, so that midnight cannot fall within the test.
    let settings = block("toml", "redis_set")
        .replace("redis://10.0.0.1", &redis.url())
        .replace("inv:{date:%Y%m%d}", "inv");
    let old = "for n = 0, 4999 do redis.call('SADD', 'inv', string.format('%04d', n)) end";
    redis.cli(&["EVAL", old, "0"]);

    let serials = with_settings(&settings)("gen -n 100");
    let numbers: Vec<_> = serials.iter().map(|id| &id[id.len() - 4..]).collect();
    assert!(
        numbers.iter().all(|number| *number >= "5000"),
        "{numbers:?}"
    );
    assert_eq!(redis.cli(&["SCARD", "inv"]), "5100");
    assert_eq!(redis.cli(&[&["SADD", "inv"], &numbers[..]].concat()), "0");
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn clients_of_redis_id_generator_can_change_the_sha_back_and_forth() {
    let redis = Redis::start(&[]);
    let original = fs::read_to_string(repository("crates/interop/tests/redis/stand_in.lua"));
    let old = redis.cli(&["SCRIPT", "LOAD", &original.unwrap()]);
    let client = format!("redis-cli -p {}", redis.port);
    let shell = |line: String| {
        let line = line
            .replace("redis-cli", &client)
            .replacen("nivid ", "\"$0\" ", 1);
        stdout_of(Command::new("sh").args(["-c", &line, env!("CARGO_BIN_EXE_nivid")]))
    };
    let new = shell(block("sh", "SCRIPT LOAD"));

    let calls = [&old, new.trim()].map(|sha| format!("EVALSHA {sha} 2 orders 7\n"));
    let replies = shell(format!("echo '{}' | redis-cli", calls.concat().repeat(300)));
    let numbers: Vec<u64> = replies
        .split_whitespace()
        .map(|it| it.parse().unwrap())
        .collect();
    let id = |it: &[u64]| ((it[0] * 1000 + it[1] / 1000) << 22) + (it[2] << 10) + it[3];
    assert_eq!(
        numbers.chunks(4).map(id).collect::<BTreeSet<_>>().len(),
        600
    );
}
