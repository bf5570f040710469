//! Tokens in files, tokens for metrics, and the counts of each.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use super::client::{Client, Reply, metric};
use super::settings_with;
use crate::server::{Server, nivid};
use crate::tools::stdout_of;

const TOKENS: &str = r#"
leaf = "orders"
vesta = "orders"
tokens = [
    { name = "shop", token = "shop-secret", generators = ["orders", "users"] },
    { name = "shop", token = "next-secret" },
    { name = "watch", token = "watch-secret", metrics_only = true },
    { name = "as odd-secret", token = "odd-secret" },
]"#;

fn ask(server: &Server, token: &str, path: &str) -> Reply {
    Client::connect(server).ask("GET", path, &format!("authorization: Bearer {token}\r\n"))
}

fn redis(server: &Server, commands: &str) -> String {
    let mut socket = TcpStream::connect(("127.0.0.1", server.resp.number())).unwrap();
    write!(socket, "{commands}QUIT\r\n").unwrap();
    let mut replies = String::new();
    socket.read_to_string(&mut replies).unwrap();
    replies
}

/// `nivid gen` on the server's gRPC listener.
fn generate(server: &Server, token: &str) -> std::process::Command {
    let mut command = nivid(&server.path(""));
    command.args(["gen", "users", "-n", "100", "--token", token, "--server"]);
    command.arg(format!("127.0.0.1:{}", server.grpc));
    command
}

fn from_file(path: &str) -> String {
    settings_with(&format!(
        "tokens = [{{ name = 'a', token_file = '{path}' }}]"
    ))
}

#[test]
fn a_token_file_is_read_as_people_save_it_and_again_at_each_reload() {
    let server = Server::start(&settings_with(""));
    let utf16 = "\u{feff}secret-4\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    let files = [
        b"secret-0".to_vec(),
        b"secret-1\n".to_vec(),
        b" secret-2 \r\n\r\n".to_vec(),
        "\u{feff}secret-3\r\n".into(),
        utf16.collect(),
    ];
    for (number, bytes) in files.iter().enumerate() {
        fs::write(server.path("token"), bytes).unwrap();
        assert!(server.reload(&from_file("token")));
        for tried in 0..files.len() {
            let status = ask(&server, &format!("secret-{tried}"), "/v1/ids/orders").status;
            assert_eq!(status, if tried == number { 200 } else { 401 });
        }
    }
    // Whoever runs `nivid status` may have no right to the file.
    fs::remove_file(server.path("token")).unwrap();
    server.run("status");
}

#[test]
fn a_bad_token_file_is_refused_without_showing_it_and_the_old_token_stays() {
    let server = Server::start(&settings_with("tokens = [{ name = 'a', token = 'old' }]"));
    fs::write(server.path("empty"), "\n").unwrap();
    fs::write(server.path("two"), "secret-1\nsecret-2\n").unwrap();
    let both = settings_with("tokens = [{ name = 'a', token = 'secret-3', token_file = 'two' }]");
    for (settings, reason) in [
        (from_file("empty"), "token_file: it is empty"),
        (from_file("two"), "on one line"),
        (
            from_file("secret-pasted-here"),
            "token_file: cannot read it",
        ),
        (from_file("store"), "not a plain file"),
        (both, "either token or token_file"),
        (
            settings_with("tokens = [{ name = 'a' }]"),
            "either token or",
        ),
    ] {
        assert!(!server.reload(&settings));
        let log = server.daemon.log();
        assert!(log.lines().last().unwrap().contains(reason), "{log}");
        assert!(!log.contains("secret-"), "{log}");
        assert_eq!(ask(&server, "old", "/v1/ids/orders").status, 200);
        assert_eq!(ask(&server, "", "/v1/ids/orders").status, 401);
    }
}

#[test]
fn a_token_for_metrics_can_do_nothing_else() {
    let server = Server::start(&settings_with(TOKENS));
    let page = ask(&server, "watch-secret", "/metrics").body;
    assert!(page.contains(r#"nivid_can_issue{generator="payments"}"#));
    for path in [
        "/v1/ids/orders",
        "/v1/decode/1",
        "/v1/status",
        "/v1/generators",
        "/genid",
        "/api/segment/get/users",
    ] {
        ask(&server, "watch-secret", path).assert_problem(403, "forbidden");
    }
    let replies = redis(&server, "AUTH watch-secret\r\nINCR users\r\n");
    assert!(replies.contains("only read /metrics") && replies.contains("-NOAUTH"));
    let refused = generate(&server, "watch-secret").output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("only read /metrics"));
    assert!(refused.stdout.is_empty());
}

#[test]
fn each_token_is_counted_by_name_on_every_protocol_and_through_a_reload() {
    let server = Server::start(&settings_with(TOKENS));
    for path in [
        "/v1/ids/orders",
        "/v1/ids/users?count=6",
        "/genid",
        "/api/snowflake/get/x",
        "/api/segment/get/users",
    ] {
        assert_eq!(ask(&server, "shop-secret", path).status, 200, "{path}");
    }
    assert_eq!(ask(&server, "shop-secret", "/v1/ids/slow").status, 403);
    assert_eq!(ask(&server, "next-secret", "/v1/ids/payments").status, 400);
    assert!(server.reload(&settings_with(&TOKENS.replace("next-", "third-"))));
    let replies = redis(
        &server,
        "AUTH third-secret\r\nINCR users\r\nNEXT orders 19\r\n",
    );
    assert!(!replies.contains('-'), "{replies}");
    stdout_of(&mut generate(&server, "shop-secret"));

    let page = ask(&server, "watch-secret", "/metrics").body;
    let counts = Vec::from_iter(
        page.lines()
            .filter_map(|it| it.strip_prefix("nivid_token_")),
    );
    let expected = [
        r##"ids_issued_total{token="#4"} 0"##,
        r#"ids_issued_total{token="shop"} 130"#,
        r#"ids_issued_total{token="watch"} 0"#,
        r##"errors_total{token="#4"} 0"##,
        r#"errors_total{token="shop"} 2"#,
        r#"errors_total{token="watch"} 0"#,
    ];
    assert_eq!(counts, expected);
    assert!(!page.contains("secret"), "{page}");
    assert!(
        !ask(&server, "shop-secret", "/metrics")
            .body
            .contains("token=")
    );
}

#[test]
fn a_refused_reload_shows_until_one_succeeds() {
    let server = Server::start(&settings_with(""));
    assert_eq!(metric(&server, "nivid_reload_failed"), Some(0.0));
    assert!(!server.reload("[server"));
    assert_eq!(metric(&server, "nivid_reload_failed"), Some(1.0));
    assert!(server.reload(&settings_with("")));
    assert_eq!(metric(&server, "nivid_reload_failed"), Some(0.0));
}
