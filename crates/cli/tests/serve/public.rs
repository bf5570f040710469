//! Public IDs over every protocol, against what the command gives on the same store.

use std::fs;
use std::process::Command;

use nivid::{ErrorKind, Id, Nivid};
use serde_json::{Value, json};

use crate::server::{Server, nivid};
use crate::tools::stdout_of;

const SETTINGS: &str = r#"
[generators.orders]
public_prefix = "ord_"
[generators.users]
kind = "counter"
[server]
tokens = [{ name = "shop", token = "shop-secret", generators = ["orders", "uuid7"] }]
"#;
const TWEET: &str = "1050118621198921728";

fn curl(server: &Server, path: &str) -> Value {
    let mut curl = Command::new("curl");
    curl.args([
        "-s",
        "--noproxy",
        "*",
        "-H",
        "Authorization: Bearer shop-secret",
    ]);
    serde_json::from_str(&stdout_of(curl.arg(server.url(path)))).unwrap()
}

#[test]
#[ignore = "needs curl and redis-cli; run scripts/test"]
fn http_and_the_redis_protocol_convert_public_ids() {
    let server = Server::start(SETTINGS);
    let reply = curl(&server, &format!("/v1/public/orders?id={TWEET}&id=2"));
    let texts = server.run(&format!("public orders {TWEET} 2"));
    let (one, two) = texts.trim().split_once('\n').unwrap();
    assert_eq!(
        reply,
        json!({"ids": [TWEET, "2"], "public_ids": [one, two]})
    );
    let back = format!(
        "/v1/public/orders?public_id={}&public_id={two}",
        one.to_lowercase()
    );
    assert_eq!(curl(&server, &back), reply);
    for (path, code) in [
        ("users?id=1", "forbidden"),
        ("users?public_id=K8RDF2Q9AS8EVD5K", "forbidden"),
        ("uuid7?id=1", "invalid-input"),
        ("orders", "invalid-input"),
        ("orders?id=x", "invalid-input"),
        ("orders?ids=1", "invalid-input"),
        (&format!("orders?id=1&public_id={one}"), "invalid-input"),
        (&format!("orders?{}", "id=1&".repeat(257)), "invalid-input"),
    ] {
        assert_eq!(
            curl(&server, &format!("/v1/public/{path}"))["code"],
            code,
            "{path}"
        );
    }

    let redis = |words: &str| {
        let mut command = Command::new("redis-cli");
        command.env("REDISCLI_AUTH", "shop-secret");
        stdout_of(
            command
                .args(["-p", &server.resp.to_string()])
                .args(words.split(' ')),
        )
    };
    assert_eq!(redis(&format!("PUBLIC orders {TWEET} 2")), texts);
    assert_eq!(
        redis(&format!("public orders reverse {one} {two}")),
        format!("{TWEET}\n2\n")
    );
    assert!(redis("PUBLIC users 1").starts_with("NOPERM"));
    assert!(redis(&format!("PUBLIC users REVERSE {one}")).starts_with("NOPERM"));
    assert!(redis("PUBLIC orders REVERSE").starts_with("ERR invalid-input"));
    assert!(!server.path("store/public+users.record").exists());
}

#[test]
fn the_library_and_the_command_convert_public_ids_through_servers() {
    let server = Server::start(SETTINGS);
    let settings = format!(
        "servers = '127.0.0.1:{}'\n[client]\ntoken = 'shop-secret'",
        server.grpc
    );
    let client = Nivid::from_text(&settings).unwrap();
    let orders = client.public_ids("orders").unwrap();
    let ids = Vec::from_iter((0..600).map(|number| Id::new(u64::MAX - number)));
    let texts = orders.encode_all(&ids).unwrap();
    assert_eq!(orders.decode_all(&texts).unwrap(), ids);
    assert_eq!(
        server.run(&format!("public orders {}", ids[599])).trim(),
        texts[599]
    );
    assert_eq!(
        orders.decode("ord_1").unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
    let users = client.public_ids("users").unwrap();
    assert_eq!(
        users.encode(ids[0]).unwrap_err().kind(),
        ErrorKind::Forbidden
    );
    assert_eq!(
        users.decode(&texts[0]).unwrap_err().kind(),
        ErrorKind::Forbidden
    );

    let directory = server.path("client");
    fs::create_dir(&directory).unwrap();
    fs::write(directory.join("nivid.toml"), settings).unwrap();
    let printed = stdout_of(nivid(&directory).args(["public", "orders", "--reverse", &texts[1]]));
    assert_eq!(printed.trim(), ids[1].to_string());
}
