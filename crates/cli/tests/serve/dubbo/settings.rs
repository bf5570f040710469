//! Settings that stop a start.

use std::fs;

use super::Provider;
use crate::server::nivid;
use crate::tools::docs_block;

const VESTA: &str = "[server]\ndubbo = \"127.0.0.1:0\"\nvesta = \"ids\"\n";

/// The exit code and the messages of `serve --check`.
fn check(settings: &str, flags: &str) -> (Option<i32>, String) {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("nivid.toml"), settings).unwrap();
    let flags =
        format!("serve --check --store store --http 127.0.0.1:0 --grpc off --resp off {flags}");
    let output = nivid(directory.path())
        .args(flags.split_whitespace())
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn each_mistake_is_named_with_its_remedy_and_without_the_password() {
    let registry = |url: &str| format!("{VESTA}dubbo_registry = {url:?}\n");
    let valid = registry("zookeeper://app:hunter2@127.0.0.1:1");
    for (server, generator, words) in [
        (
            VESTA.replace("vesta = \"ids\"", ""),
            "",
            "set vesta in [server]",
        ),
        (
            VESTA.to_owned(),
            "layout = \"sharded\"",
            "needs a shard key",
        ),
        (
            registry("multicast://224.5.6.7:1234"),
            "",
            "multicast registry is not served; use zookeeper://",
        ),
        (registry("nacos://app:hunter2@a"), "", "only ZooKeeper"),
        (
            registry("zookeeper://app:hunter2"),
            "",
            "a host is not valid",
        ),
        (
            registry("zookeeper://a?password=hunter2"),
            "",
            "keep only backup=",
        ),
        (
            format!("{valid}dubbo_advertise = \"0.0.0.0\""),
            "",
            "could not connect",
        ),
        (format!("{valid}dubbo_group = \"a&b\""), "", "use letters"),
        (
            format!("{VESTA}dubbo_advertise = \"a\""),
            "",
            "set dubbo_registry too",
        ),
        (valid.replace("dubbo = ", "# "), "", "Dubbo has no address"),
    ] {
        let (code, stderr) = check(&format!("{server}\n[generators.ids]\n{generator}"), "");
        assert_eq!(code, Some(2), "{stderr}");
        assert!(
            stderr.contains(words) && !stderr.contains("hunter2"),
            "{stderr}"
        );
    }
}

#[test]
fn the_settings_in_the_docs_would_start() {
    let settings = docs_block("reference/dubbo.md", "toml", "[server]");
    for flags in ["--dubbo 127.0.0.1:0", "--dubbo off"] {
        let (code, stderr) = check(&settings, flags);
        assert_eq!(code, Some(0), "{stderr}");
    }
}

#[test]
fn a_reload_cannot_take_its_generator_away_or_add_a_registry() {
    let provider = Provider::start(5, "");
    let settings = |lines| super::settings(&provider.port, 5, lines);
    assert!(
        !provider
            .server
            .reload(&settings("").replace("vesta = \"ids\"", ""))
    );
    assert!(
        !provider
            .server
            .reload(&settings("dubbo_registry = \"zookeeper://127.0.0.1:1\""))
    );
    assert!(provider.server.reload(&settings("")));
}
