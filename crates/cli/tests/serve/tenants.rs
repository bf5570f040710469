//! Counts for each key, over every protocol.

use std::process::Command;
use std::time::Duration;

use nivid::ErrorKind;
use nivid_client::Client;
use serde_json::{Value, json};

use crate::grpc::python::with_stubs;
use crate::server::Server;
use crate::tools::stdout_of;

const SETTINGS: &str = r#"
[generators.invoices]
kind = "serial"
template = "INV-{key}-{seq:4}"
per_key = true
[generators.seats]
kind = "counter"
per_key = true
max_keys = 3
[generators.orders]
[server]
leaf = "orders"
"#;

/// The status and the body.
fn curl(server: &Server, path: &str) -> (u16, String) {
    let mut curl = Command::new("curl");
    curl.args(["-s", "--noproxy", "*", "-w", "%{http_code}"]);
    let mut body = stdout_of(curl.arg(server.url(path)));
    (body.split_off(body.len() - 3).parse().unwrap(), body)
}

fn get(server: &Server, path: &str) -> Value {
    serde_json::from_str(&curl(server, path).1).unwrap()
}

#[test]
#[ignore = "needs curl, redis-cli and Python's grpcio; run scripts/test"]
fn a_tenants_count_goes_on_from_one_protocol_to_the_next() {
    let server = Server::start(SETTINGS);
    let ids = |query: &str| get(&server, &format!("/v1/ids/{query}"))["ids"].clone();
    assert_eq!(ids("invoices?key=t42"), json!(["INV-t42-0001"]));
    assert_eq!(
        ids("invoices?key=T42&count=2"),
        json!(["INV-T42-0001", "INV-T42-0002"])
    );
    assert_eq!(ids("invoices?key=%E5%8F%91%22"), json!(["INV-发\"-0001"]));
    assert_eq!(ids("seats?key=t42"), json!(["1"]));

    let redis = |words: &str| {
        let mut command = Command::new("redis-cli");
        stdout_of(
            command
                .args(["-p", &server.resp.to_string()])
                .args(words.split(' ')),
        )
    };
    assert_eq!(redis("NEXT invoices KEY t42"), "INV-t42-0002\n");
    assert_eq!(redis("NEXT seats 2 KEY t42"), "2\n3\n");
    for keyless in ["INCR seats", "NEXT seats", "NEXT invoices 2"] {
        let said = redis(keyless);
        assert!(
            said.starts_with("ERR invalid-input") && said.contains("key"),
            "{said}"
        );
    }

    let script = format!(
        "import grpc, nivid_pb2 as pb, nivid_pb2_grpc\n\
         ids = nivid_pb2_grpc.IdsStub(grpc.insecure_channel('127.0.0.1:{}'))\n\
         print(*ids.Next(pb.NextRequest(generator='invoices', key='t42')).texts)\n\
         chunks = ids.Stream(pb.StreamRequest(generator='seats', key='t42', count=3, chunk=2))\n\
         print([list(chunk.ids) for chunk in chunks])\n\
         try: [ids.Next(pb.NextRequest(generator='seats', key=str(n))) for n in range(99)]\n\
         except grpc.RpcError as e: print(e.code().name, dict(e.trailing_metadata())['nivid-error'])",
        server.grpc
    );
    assert_eq!(
        stdout_of(with_stubs(&server).args(["-c", &script])),
        "INV-t42-0003\n[[4, 5], [6]]\nRESOURCE_EXHAUSTED too-many-keys\n"
    );

    assert!(redis("NEXT seats KEY late").starts_with("ERR too-many-keys"));
    let (status, body) = curl(&server, "/v1/ids/seats?key=late");
    assert!(status == 409 && body.contains("too-many-keys"), "{body}");
    assert_eq!(ids("seats?key=t42"), json!(["7"]));
    assert_eq!(curl(&server, "/readyz?generator=seats").0, 200);
    for query in [
        "",
        "?key=",
        "?key=%0A",
        &format!("?key={}", "k".repeat(129)),
    ] {
        assert_eq!(
            curl(&server, &format!("/v1/ids/invoices{query}")).0,
            400,
            "{query}"
        );
    }
    let (status, body) = curl(&server, "/api/segment/get/seats");
    assert!(
        status == 500 && body.contains("these clients send no key"),
        "{body}"
    );
}

#[test]
#[ignore = "needs curl; run scripts/test"]
fn a_tenants_batch_is_checked_against_its_own_numbers_and_its_key_is_no_label() {
    let server = Server::start(SETTINGS);
    let ask = |query: &str| get(&server, &format!("/v1/ids/invoices?{query}"));
    assert_eq!(ask("key=acme&count=9990")["ids"][9989], "INV-acme-9990");
    assert_eq!(ask("key=acme&count=10")["code"], "exhausted");
    assert_eq!(ask("key=acme&count=9")["ids"][8], "INV-acme-9999");
    assert_eq!(ask("key=acme")["code"], "exhausted");
    assert_eq!(ask("key=initech&count=10000")["code"], "exhausted");
    assert_eq!(ask("key=initech&count=2000")["ids"][0], "INV-initech-0001");

    let metrics = curl(&server, "/metrics").1;
    for line in [
        "nivid_open_keys{generator=\"invoices\"} 2",
        "nivid_can_issue{generator=\"invoices\"} 1",
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line}: {metrics}");
    }
    assert!(!metrics.contains("acme") && !metrics.contains("open_keys{generator=\"orders\""));
    let listed = get(&server, "/v1/generators")["generators"].clone();
    let listed = listed.as_array().unwrap().iter();
    let invoices = listed.clone().find(|it| it["name"] == "invoices").unwrap();
    assert_eq!(
        (&invoices["per_key"], &invoices["takes_key"]),
        (&json!(true), &json!(true))
    );
    assert_eq!(invoices["health"]["open_keys"], 2);
    assert_eq!(listed.filter(|it| it["per_key"] == true).count(), 2);
}

#[test]
fn the_rust_clients_prefetch_neither_wastes_nor_mixes_tenants_numbers() {
    let server = Server::start(SETTINGS);
    let client = Client::builder([format!("127.0.0.1:{}", server.grpc)])
        .connect()
        .unwrap();
    let seats = client
        .generator("seats")
        .prefetch(100, Duration::from_secs(60));
    let seats = seats.open().unwrap();
    let next = |key: &str| seats.with_key(key)?.next_id().map(nivid::Id::as_u64);
    for number in 1..=5 {
        assert_eq!([next("a").unwrap(), next("b").unwrap()], [number; 2]);
        assert_eq!(seats.next_id().unwrap_err().kind(), ErrorKind::InvalidInput);
    }
    let unbuffered = client.generator("seats").open().unwrap();
    assert_eq!(unbuffered.with_key("a").unwrap().next_text().unwrap(), "6");
    let refusal = (0..99)
        .find_map(|key| next(&key.to_string()).err())
        .unwrap();
    assert_eq!(refusal.kind(), ErrorKind::TooManyKeys);
}
