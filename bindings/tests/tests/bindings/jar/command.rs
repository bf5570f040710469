//! `java -jar`.

use std::process::Command;

use nivid_testbed::tools::stdout_of;

use super::run_jar;
use crate::site::Site;

const SETTINGS: &str = "store = 'ids'\ngenerators.users.kind = 'counter'";

#[test]
#[ignore = "needs Java; run scripts/test"]
fn it_creates_raises_and_recovers_a_store() {
    let site = Site::new(SETTINGS);
    let run = |arguments, code| {
        let ended = run_jar(&site, "", arguments);
        assert_eq!(ended.code, code, "{ended:?}");
        ended.stdout
    };
    assert_eq!(run("init", 0).trim_end(), site.nivid(&["init"]));
    run("raise users --above=41 --config nivid.toml", 0);
    assert_eq!(site.nivid(&["gen", "users"]), "42");
    assert!(run("status", 0).contains("next: 43"));

    stdout_of(
        site.enter(Command::new("cp"))
            .args(["-R", "ids", "restored"]),
    );
    assert!(run("recover --store restored", 1).contains("--skip"));
    assert!(run("recover --store restored --skip 100", 0).contains("users"));
    assert_eq!(site.nivid(&["gen", "users", "--store", "restored"]), "143");
}

#[test]
#[ignore = "needs Java; run scripts/test"]
fn a_mistake_is_named_and_changes_nothing() {
    let site = Site::new(SETTINGS);
    for (arguments, words) in [
        ("init --stor other", "\"--stor\""),
        ("init --store", "needs a value"),
        ("init postgres://app:hunter2@127.0.0.1/app", "only --store"),
        ("recover --skip 1 --nothing-lost", "\"--nothing-lost\""),
        ("recover --skip -1", "\"-1\""),
        ("gen", "no command"),
    ] {
        let ended = run_jar(&site, "", arguments);
        assert!(ended.code == 2 && ended.stderr.contains(words), "{ended:?}");
        assert!(!ended.stderr.contains("hunter2"));
    }
    assert!(!site.path("ids").exists());
}
