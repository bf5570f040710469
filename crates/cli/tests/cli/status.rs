use std::fs;

use nivid::{Layout, Node, Snowflake};
use serde_json::json;

use crate::sandbox::{Run, Sandbox};

#[track_caller]
fn has_finding(run: &Run, phrase: &str) {
    assert_eq!(run.code, Some(1), "{run:?}");
    let mut findings = run
        .stdout
        .lines()
        .filter(|line| line.starts_with("Finding"));
    assert!(findings.any(|line| line.contains(phrase)), "{run:?}");
}

#[test]
fn it_does_not_create_the_store() {
    let sandbox = Sandbox::with_settings("store = 'ids'\n[generators.orders]");
    let status = sandbox.run(&["status", "--json"]).json();
    assert_eq!(status["store"]["id"], json!(null));
    assert_eq!(status["generators"][0]["free_node_ids"], 1024);
    assert!(!sandbox.path("ids").exists());
}

#[test]
fn it_shows_the_holders_of_a_generator_that_only_the_store_knows() {
    let sandbox = Sandbox::new();
    let _held = Snowflake::builder("events")
        .layout(Layout::preset("vesta-min-granularity").unwrap())
        .pool("own")
        .node(Node::Pinned(9))
        .open(sandbox.store())
        .unwrap();
    let status = sandbox.run(&["status", "--json"]).json();
    assert_eq!(status["store"]["durability"], "durable");
    let events = &status["generators"][0];
    assert_eq!(events["layout"], "vesta-min-granularity");
    assert_eq!(events["free_node_ids"], 1023);
    assert_eq!(events["holders"][0]["node"], 9);
    assert_eq!(events["holders"][0]["pid"], std::process::id());
    assert!(sandbox.run(&["status"]).ok().contains("node 9: events on "));
}

#[test]
fn a_full_pool_is_a_finding() {
    let sandbox = Sandbox::with_settings("[generators.orders]\nnode = '0-1'");
    let orders = |node| Snowflake::builder("orders").node(Node::Pinned(node));
    let _held = [0, 1].map(|node| orders(node).open(sandbox.store()).unwrap());
    has_finding(&sandbox.run(&["status"]), "no node ID is free");
}

#[test]
fn a_changed_definition_is_a_finding() {
    let sandbox = Sandbox::with_settings("[generators.orders]");
    sandbox.run(&["gen"]).ok();
    sandbox.write("nivid.toml", "[generators.orders]\nlayout = 'js'");
    has_finding(&sandbox.run(&["status"]), "orders: definition-mismatch");
}

#[test]
fn a_damaged_store_is_refused_and_left_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.run(&["gen"]).ok();
    let files = fs::read_dir(sandbox.path("state/nivid")).unwrap();
    let files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    for file in &files {
        fs::write(file, "damaged").unwrap();
    }
    for command in ["status", "gen"] {
        sandbox.run(&[command]).fails(1, &["store-damaged"]);
    }
    assert!(
        files
            .iter()
            .all(|file| fs::read(file).unwrap() == b"damaged")
    );
}
