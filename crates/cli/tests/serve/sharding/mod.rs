//! docs/guides/sharding.md, by its own blocks, while an application writes.

mod application;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use nivid_testbed::MariaDb;
use tempfile::TempDir;

use self::application::{Application, Orders};
use crate::tools::{docs_block, stdout_of};

const ORDERS: u64 = 200_000;

fn block(language: &str, words: &str) -> String {
    docs_block("guides/sharding.md", language, words)
}

/// A server, and a directory in which `mariadb` reaches it.
struct Site {
    database: MariaDb,
    directory: TempDir,
}

impl Site {
    fn new() -> Self {
        let site = Self {
            database: MariaDb::start_with(&[
                "--innodb-buffer-pool-size=256M",
                "--innodb-log-file-size=128M",
                "--innodb-flush-log-at-trx-commit=0",
                "--log-bin=binlog",
            ]),
            directory: TempDir::new().unwrap(),
        };
        let client = site.database.client();
        let login: Vec<_> = client.get_args().map(|it| format!("{it:?}")).collect();
        let path = env::var("PATH").unwrap();
        let script = format!(
            "#!/bin/sh\nPATH='{path}' exec mariadb {} \"$@\"\n",
            login.join(" ")
        );
        site.write("mariadb", &script);
        let executable = fs::Permissions::from_mode(0o755);
        fs::set_permissions(site.directory.path().join("mariadb"), executable).unwrap();
        site
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.directory.path().join(name), text).unwrap();
    }

    fn bash(&self, script: &str) -> Command {
        let (home, nivid) = (
            self.directory.path(),
            Path::new(env!("CARGO_BIN_EXE_nivid")),
        );
        let path = env::var_os("PATH").unwrap();
        let ours = [home, nivid.parent().unwrap()].map(Path::to_owned);
        let path = env::join_paths(ours.into_iter().chain(env::split_paths(&path))).unwrap();
        let mut bash = Command::new("bash");
        bash.env_clear().env("HOME", home).env("PATH", path);
        bash.current_dir(home).args(["-ec", script]);
        bash
    }

    /// Runs the guide's `sh` block that has `words`.
    #[track_caller]
    fn sh(&self, words: &str) -> String {
        let began = Instant::now();
        let printed = stdout_of(&mut self.bash(&block("sh", words)));
        println!("{:6.2?} for the block with {words:?}", began.elapsed());
        printed
    }

    #[track_caller]
    fn sql(&self, statements: &str) -> String {
        self.database.sql(&format!("USE shop;\n{statements}"))
    }
}

#[test]
#[ignore = "needs MariaDB; run scripts/test"]
fn a_table_goes_to_32_and_then_to_64_tables_while_it_is_written() {
    let site = Site::new();
    site.sql(&block("sql", "AUTO_INCREMENT"));
    // Four orders share each second, from May 2019 on. Their times are not in the order of the IDs.
    site.sql(&format!(
        "INSERT INTO orders SELECT seq, CRC32(seq) % 20000, CONCAT('item ', seq),
           FROM_UNIXTIME(1557000000 + (seq ^ 21) DIV 4 * 3000) FROM seq_1_to_{ORDERS}"
    ));
    let orders = Orders::in_the_old_table(&site);
    assert_eq!(orders.len(), ORDERS as usize);

    let orders = split(&site, orders);
    let orders = grow(&site, orders);
    orders.assert_are_in_their_tables(&site, 64);

    let found = site.sh("# A new order");
    assert_eq!(found.matches("\t1001\ttea\t").count(), 1, "{found}");
    assert!(found.contains("\titem 12345\t"), "{found}");
}

fn split(site: &Site, orders: Orders) -> Orders {
    let application = Application::on_the_old_table(site, orders);
    let (settings, epoch) = (block("toml", "nivid.toml"), "epoch = 2019-01-01");
    site.write("nivid.toml", &settings.replace(epoch, ""));
    let refused = site.bash(&block("sh", "--dry-run")).output().unwrap();
    let advice = String::from_utf8_lossy(&refused.stderr);
    assert!(
        !refused.status.success() && advice.contains(epoch),
        "{advice}"
    );
    site.write("nivid.toml", &settings);
    site.sh("--dry-run");

    site.sh("CREATE DATABASE");
    site.sql(&block("sql", "note_insert"));
    site.write("copy.sh", &block("sh", "LOAD DATA"));
    application.writes_during(|| site.sh("copy.sh 63"));
    application.writes_on();
    site.sh("copy.sh 61");
    let mut orders = application.expect_refusal("the orders have moved");
    assert_eq!(site.sh("CRC32"), "0\t0\n");
    // A round with nothing to do.
    stdout_of(&mut site.bash("bash copy.sh 60"));

    orders.take_their_new_ids(site);
    let application = Application::on_the_plan(site, orders);
    application.writes_during(|| site.sql(&block("sql", "RENAME")));
    let orders = application.stop();
    orders.assert_are_in_their_tables(site, 32);
    orders
}

fn grow(site: &Site, orders: Orders) -> Orders {
    let application = Application::on_the_plan(site, orders);
    site.sh("> moves.txt");
    application.writes_during(|| site.sh("note() {"));
    site.write("split.sh", &block("sh", "USING (id)"));
    application.writes_during(|| site.sh("# all rows that move"));
    application.writes_on();
    site.sh("_closed");
    let orders = application.expect_refusal("this order has moved");

    let application = Application::on_the_plan(site, orders);
    application.writes_during(|| site.sh("DROP TRIGGER"));
    application.stop()
}
