//! Counts for each key, as an operator looks at, raises, recovers and prunes them.

use std::collections::HashSet;

use nivid_testbed::Postgres;

use crate::sandbox::Sandbox;

const GENERATORS: &str = "
[generators.orders]
[generators.tickets]
kind = 'counter'
per_key = true
[generators.invoices]
kind = 'serial'
template = 'INV-{key}-{random:8}'
per_key = true
[generators.receipts]
kind = 'serial'
template = 'R{date:%Y%m%d}-{seq:6}'
zone = 'UTC'
per_key = true
";

fn sandbox(store: &str) -> Sandbox {
    Sandbox::with_settings(&format!("store = '{store}'{GENERATORS}")).init()
}

/// Adds 50 IDs for each of `keys` to each generator's table, and checks that none has come before.
fn issue(sandbox: &Sandbox, keys: &str) {
    for name in ["tickets", "invoices"] {
        let all = sandbox.shell(&format!(
            "for key in {keys}; do nivid gen {name} --key $key -n 50 > new; \
             sed \"s/^/$key,/\" new >> {name}.csv; done; cat {name}.csv"
        ));
        let rows = Vec::from_iter(all.ok().lines());
        assert_eq!(
            HashSet::<&&str>::from_iter(&rows).len(),
            rows.len(),
            "{name} repeats"
        );
    }
}

fn raise_from_tables(sandbox: &Sandbox) {
    sandbox.shell(
        "(echo tenant,number; cat tickets.csv) | nivid raise tickets --above-all - --key-column tenant; \
         cut -d, -f2 invoices.csv | nivid raise invoices --above-all -",
    ).ok();
}

/// `acme` and `idle` are in the backup, and `北京` signs up after it.
fn skips_and_raises_after_a_restore<B>(
    sandbox: &Sandbox,
    back_up: impl Fn() -> B,
    restore: impl Fn(B),
) {
    issue(sandbox, "acme idle");
    let backup = back_up();
    issue(sandbox, "acme 北京");
    restore(backup);
    let next = |key| sandbox.run(&["gen", "tickets", "--key", key]);
    next("acme").fails(1, &["store-went-back"]);
    let report = sandbox.run(&["recover"]);
    assert!(
        report.stdout.contains("recover --new-keys tickets"),
        "{report:?}"
    );

    sandbox.run(&["recover", "--skip", "1000"]).ok();
    assert_eq!(next("idle").ok().trim(), "1051");
    issue(sandbox, "acme idle");
    for key in ["北京", "fresh"] {
        next(key).fails(1, &["store-went-back", "--new-keys tickets"]);
    }
    sandbox
        .run(&["recover", "--new", "tickets", "--key", "acme"])
        .fails(2, &["not new"]);
    sandbox
        .run(&["recover", "--new", "tickets", "--key", "fresh"])
        .ok();
    assert_eq!(next("fresh").ok().trim(), "1");

    raise_from_tables(sandbox);
    issue(sandbox, "北京 acme");
    next("later").fails(1, &["store-went-back"]);
    sandbox
        .shell("nivid recover --new-keys tickets; nivid recover --new-keys invoices")
        .ok();
    issue(sandbox, "later 北京 idle");
    sandbox.run(&["recover"]).ok();
}

#[test]
fn no_key_repeats_after_a_directory_is_restored() {
    let sandbox = sandbox("ids");
    let shell = |script| drop(sandbox.shell(script).ok().to_owned());
    skips_and_raises_after_a_restore(
        &sandbox,
        || shell("cp -a ids backup"),
        |()| shell("rm -r ids; mv backup ids"),
    );
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn no_key_repeats_after_a_dump_is_restored() {
    let server = Postgres::start();
    let restore = |dump: String| {
        server.sql("DROP TABLE nivid_records");
        server.restore(&dump);
    };
    skips_and_raises_after_a_restore(&sandbox(&server.url()), || server.dump(), restore);
}

#[test]
fn a_skip_moves_a_key_that_the_backup_knows_only_by_its_raise() {
    let sandbox = sandbox("ids");
    let import = "nivid raise tickets --key acme --above 5000";
    sandbox.shell(&format!("{import}; cp -a ids backup")).ok();
    issue(&sandbox, "acme");
    sandbox.shell("rm -r ids; mv backup ids").ok();
    sandbox.run(&["recover", "--skip", "1000"]).ok();
    // A deploy script repeats its raise.
    sandbox.shell(import).ok();
    let next = sandbox.run(&["gen", "tickets", "--key", "acme"]);
    assert_eq!(next.ok().trim(), "6001");
}

#[test]
fn only_the_ids_of_every_key_end_a_pause() {
    let sandbox = sandbox("ids");
    issue(&sandbox, "acme idle");
    sandbox.shell("cp -a ids backup").ok();
    issue(&sandbox, "acme idle");
    sandbox.shell("rm -r ids; mv backup ids").ok();
    sandbox
        .shell("nivid raise tickets --key acme --above 100")
        .ok();
    sandbox
        .shell("grep acme invoices.csv | cut -d, -f2 | nivid raise invoices --above-all -")
        .fails(1, &["the key \"idle\""]);
    for name in ["tickets", "invoices"] {
        sandbox
            .run(&["gen", name, "--key", "idle"])
            .fails(1, &["store-went-back"]);
    }
    raise_from_tables(&sandbox);
    issue(&sandbox, "acme idle");
    assert!(
        sandbox
            .shell("tail -n 1 tickets.csv")
            .ok()
            .contains("idle,150")
    );
}

#[test]
fn one_key_is_shown_raised_and_lowered_alone() {
    let sandbox = sandbox("ids");
    issue(&sandbox, "acme idle");
    let tickets = |arguments: &[&str]| {
        let status = sandbox
            .run(&[&["status", "--json"], arguments].concat())
            .json();
        let mut generators = status["generators"].as_array().unwrap().iter();
        generators
            .find(|it| it["name"] == "tickets")
            .unwrap()
            .clone()
    };
    assert_eq!(tickets(&[])["keys"], 2);
    sandbox
        .shell("nivid raise tickets --key acme --above 700")
        .ok();
    assert_eq!(tickets(&["--key", "acme"])["next"], "701");
    assert_eq!(tickets(&["--key", "idle"])["next"], "51");
    sandbox
        .shell("nivid forget tickets --floor --key acme --yes")
        .ok();
    assert_eq!(tickets(&["--key", "acme"])["next"], "51");

    for (command, phrase) in [
        ("nivid raise tickets --above 5", "--key"),
        ("echo 5 | nivid raise tickets --above-all -", "--key-column"),
        ("nivid forget tickets --floor --yes", "--key"),
        ("nivid raise receipts --above R20260101-000005", "--key"),
        (
            "nivid raise orders --key acme --above 5",
            "no count for each key",
        ),
        (
            "echo a,5 | nivid raise orders --above-all - --column 2 --key-column 1",
            "no count for each key",
        ),
        (
            "echo INV-acme-00000001 | nivid raise invoices --key idle --above-all -",
            "is of the key \"acme\"",
        ),
        ("nivid status --key ''", "empty"),
        ("nivid prune tickets --before 2026-01-01", "name a serial"),
    ] {
        sandbox.shell(command).fails(2, &[phrase]);
    }
}

#[test]
fn prunes_the_records_of_every_key() {
    let sandbox = sandbox("ids");
    sandbox.write(
        "old.csv",
        "tenant,number\na,R20250101-000007\nb,R20250101-000002\nb,R20250102-000009\n",
    );
    sandbox.shell("nivid raise receipts --above-all old.csv --key-column tenant; nivid gen receipts --key a").ok();
    let files = || {
        sandbox
            .shell("ls ids | grep -c receipts+2025 || true")
            .ok()
            .trim()
            .to_owned()
    };
    let prune = "nivid prune receipts --before 2025-06-01 --json";
    let rehearsed = sandbox.shell(&format!("{prune} --dry-run")).json();
    assert_eq!((&rehearsed["records"], files().as_str()), (&3.into(), "6"));
    let pruned = sandbox.shell(prune).json();
    assert_eq!(
        pruned["periods"],
        serde_json::json!(["2025-01-01", "2025-01-02"])
    );
    assert_eq!((&pruned["records"], files().as_str()), (&3.into(), "0"));
    assert_eq!(
        sandbox.shell("nivid status --key a --json").json()["generators"][2]["remaining"],
        999_998
    );
}
