//! Real consumers, from Vesta's own Dubbo to today's. They never retry, so no failure is hidden.

use std::collections::BTreeSet;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use nivid_testbed::{Certificates, Signal, ZooKeeper, wait_until};

use super::jvm::Consumer;
use super::tree::{nodes, wait_for_providers};
use super::wire::Frame;
use super::{INTERFACE, Provider, SECRET, TOKENS};
use crate::tools::docs_block;

const VERSIONS: [&str; 4] = ["2.5", "2.6", "2.7", "3"];
const EPOCH_MS: u64 = 1_420_041_600_000;
const DEFAULTS: &str = r#"<dubbo:consumer retries="0" timeout="60000"/>"#;
const LOADED: [&str; 2] = ["idService", "direct"];

fn reference(name: &str, attributes: &str, inside: &str) -> String {
    format!(
        "<dubbo:reference id=\"{name}\" interface=\"{INTERFACE}\" {attributes}>{inside}\
         </dubbo:reference>\n"
    )
}

/// With connections of its own, which the registry does not close.
fn direct(name: &str, url: &str, inside: &str) -> String {
    let attributes = format!("url=\"{url}\" cluster=\"failover\" connections=\"1\"");
    reference(name, &attributes, inside)
}

/// The registry and the reference `idService`, as in the docs.
fn documented(zookeeper: &ZooKeeper) -> String {
    let elements = docs_block("reference/dubbo.md", "xml", "dubbo:registry");
    let address = format!("{}?timeout=60000", zookeeper.url());
    DEFAULTS.to_owned() + &elements.replace("zookeeper://zk1:2181", &address)
}

#[test]
#[ignore = "needs Java and ZooKeeper; run scripts/test"]
fn every_version_finds_calls_and_outlives_a_server() {
    let zookeeper = ZooKeeper::start();
    let registry = format!("dubbo_registry = {:?}\n", zookeeper.url());
    let [staying, mut leaving] = [5, 6].map(|machine| Provider::start(machine, &registry));
    let marks = "dubbo_group = \"shop\"\ndubbo_version = \"1.0.0\"\n";
    let guarded = Provider::start(7, &format!("{registry}{marks}{TOKENS}"));
    wait_for_providers(&zookeeper, "dubbo", 3);
    let [one, other, with_tokens] =
        [&staying, &leaving, &guarded].map(|it| format!("dubbo://{}", it.address()));
    let start = |version| {
        let (watched, heartbeats) = watch_heartbeats(&staying);
        let foreign = if version == "3" { "fastjson2" } else { "java" };
        let one_way = r#"<dubbo:method name="transTime" async="true" return="false"/>"#;
        let elements = [
            documented(&zookeeper),
            direct("direct", &format!("{one};{other}"), ""),
            direct("single", &one, ""),
            direct("oneWay", &one, one_way),
            direct("beating", &format!("{watched}?heartbeat=1000"), ""),
            direct("foreign", &format!("{one}?serialization={foreign}"), ""),
            direct("withToken", &format!("{with_tokens}?token={SECRET}"), ""),
            reference("guarded", r#"group="shop" version="1.0.0""#, ""),
            reference("generic", &format!("generic=\"true\" url=\"{one}\""), ""),
        ];
        (Consumer::start(version, &elements.concat()), heartbeats)
    };
    let mut consumers = Vec::new();
    for (mut consumer, heartbeats) in VERSIONS.map(start) {
        calls_every_method(&mut consumer);
        calls_in_other_ways(&mut consumer);
        consumer.number("beating genId");
        for _ in 0..2 {
            heartbeats.recv_timeout(Duration::from_mins(1)).unwrap();
        }
        consumers.push(consumer);
    }
    for (path, data) in nodes(&zookeeper, "dubbo") {
        assert!(!path.contains(SECRET) && !data.contains(SECRET), "{path}");
    }
    no_call_fails_during(&mut consumers, || {
        let status = leaving.server.daemon.exit_on(Signal::SIGTERM);
        assert!(status.unwrap().success());
    });
}

/// An ID of the layout `vesta-min-granularity`, or with type 0 of `vesta-max-peak`.
fn packed([version, id_type, method, time, seq, machine]: [u64; 6]) -> i64 {
    let time_shift = if id_type == 1 { 20 } else { 30 };
    let marks = version << 63 | id_type << 62 | method << 60;
    (marks | time << time_shift | seq << 10 | machine).cast_signed()
}

fn calls_every_method(consumer: &mut Consumer) {
    let id = consumer.number("single genId");
    let fields = [0, 1, 1, id >> 20 & ((1 << 40) - 1), id >> 10 & 1023, 5];
    assert_eq!(packed(fields).cast_unsigned(), id);
    assert_eq!(consumer.number("generic $invoke genId") & 1023, 5);
    consumer.expect(&format!("idService expId {id}"), format!("{fields:?}"));
    consumer.expect(
        &format!("generic $invoke expId {}", packed([0, 1, 2, 3, 4, 1022])),
        "{class=com.robert.vesta.service.bean.Id, genMethod=2, machine=1022, seq=4, time=3, \
         type=1, version=0}",
    );
    for way in ["single", "generic $invoke"] {
        for (arguments, fields) in [
            ("70000 9", [0, 1, 1, 70_000, 9, 5]),
            ("70000 9 1022", [0, 1, 1, 70_000, 9, 1022]),
            ("2 70000 9 1022", [0, 1, 2, 70_000, 9, 1022]),
            ("0 2 70000 9 1022", [0, 0, 2, 70_000, 9, 1022]),
            ("1 0 2 70000 9 1022", [1, 0, 2, 70_000, 9, 1022]),
        ] {
            consumer.expect(&format!("{way} makeId {arguments}"), packed(fields));
        }
        let date = format!("date {}", EPOCH_MS + 12_758_739_001);
        consumer.expect(&format!("{way} transTime 12758739001"), date);
    }
}

fn calls_in_other_ways(consumer: &mut Consumer) {
    consumer.expect("idService $echo", true);
    consumer.expect("oneWay transTime 1", "null");
    consumer.number("oneWay genId");
    consumer.expect_refusal("single makeId 1 5000", "seq=5000 does not fit");
    consumer.expect_refusal("generic $invoke nextId", "there is no method");
    consumer.expect_refusal("foreign genId", "set serialization=hessian2");
    let tracing = format!("single attach trace {} genId", "x".repeat(40_000));
    consumer.expect_refusal(&tracing, "send at most 16384");
    consumer.expect_refusal("guarded genId", "this server needs a token");
    let attaching = format!("guarded attach token {SECRET} genId");
    for line in [&attaching, "withToken genId"] {
        assert_eq!(consumer.number(line) & 1023, 7);
    }
}

fn no_call_fails_during(consumers: &mut [Consumer], stop: impl FnOnce()) {
    let mut for_each_load = |step: &mut dyn FnMut(&mut Consumer, &str)| {
        for consumer in &mut *consumers {
            LOADED.iter().for_each(|name| step(consumer, name));
        }
    };
    let mut make_calls = |consumer: &mut Consumer, name: &str| {
        let count = format!("{name} count");
        let enough = (consumer.number(&count) + 200).min(i32::MAX as u64);
        wait_until("calls are made", || consumer.number(&count) >= enough);
    };
    for_each_load(&mut |consumer, name| consumer.expect(&format!("{name} start"), "started"));
    for_each_load(&mut make_calls);
    stop();
    for_each_load(&mut make_calls);
    let mut seen = BTreeSet::new();
    for_each_load(&mut |consumer, name| {
        let mut machines = BTreeSet::new();
        for outcome in consumer.ask(&format!("{name} finish")).split('\t') {
            let failed = |_| panic!("Dubbo {}, {name}: {outcome}", consumer.version);
            let id: u64 = outcome.parse().unwrap_or_else(failed);
            assert!(seen.insert(id), "{id} came twice");
            machines.insert(id & 1023);
        }
        assert_eq!(machines, [5, 6].into(), "{}, {name}", consumer.version);
    });
}

/// A URL that passes one connection on to `provider`, and a message for each heartbeat answered.
fn watch_heartbeats(provider: &Provider) -> (String, Receiver<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("dubbo://{}", listener.local_addr().unwrap());
    let mut server = TcpStream::connect(provider.address()).unwrap();
    let (sender, heartbeats) = channel();
    thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        let (mut calls, mut onward) = (client.try_clone().unwrap(), server.try_clone().unwrap());
        thread::spawn(move || std::io::copy(&mut calls, &mut onward));
        while let Some(frame) = Frame::read(&mut server) {
            if client.write_all(&frame.bytes()).is_ok() && frame.flags == 0x22 {
                let _ = sender.send(());
            }
        }
    });
    (url, heartbeats)
}

#[test]
#[ignore = "needs Java and ZooKeeper; run scripts/test"]
fn the_registry_tells_a_consumer_to_use_tls() {
    let (zookeeper, certificates) = (ZooKeeper::start(), Certificates::generate());
    let [cert, key, ca] = ["server.crt", "server.key", "ca.crt"].map(|it| certificates.path(it));
    let lines = format!(
        "tls_cert = {cert:?}\ntls_key = {key:?}\ndubbo_registry = {:?}",
        zookeeper.url()
    );
    let _provider = Provider::start(5, &lines);
    wait_for_providers(&zookeeper, "dubbo", 1);
    let trust = format!("<dubbo:ssl client-trust-cert-collection-path={ca:?}/>");
    let mut consumer = Consumer::start("2.7", &(trust + &documented(&zookeeper)));
    assert_eq!(consumer.number("idService genId") & 1023, 5);
}
