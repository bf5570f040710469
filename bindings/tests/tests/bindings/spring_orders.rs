//! `examples/spring-orders`, started by the commands of its guide and called over HTTP.

use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use nivid_testbed::tools::{docs_block, repository, stdout_of};
use nivid_testbed::{Daemon, Port};
use serde_json::{Value, json};

fn shell(line: &str, directory: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("exec {line}")]);
    command.env("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1 -Xmx512m");
    for variable in ["NIVID_CONFIG", "NIVID_STORE"] {
        command.env_remove(variable);
    }
    command.current_dir(directory);
    command
}

/// The status and the body.
fn call(port: u16, path: &str, body: Option<&Value>) -> (u16, Value) {
    let mut curl = Command::new("curl");
    curl.args(["--silent", "--noproxy", "*", "--max-time", "60"]);
    curl.args(["--write-out", "\n%{http_code}"]);
    curl.arg(format!("127.0.0.1:{port}{path}"));
    if let Some(body) = body {
        curl.args(["--json", &body.to_string()]);
    }
    let answer = stdout_of(&mut curl);
    let (body, status) = answer.rsplit_once('\n').unwrap();
    (status.parse().unwrap(), serde_json::from_str(body).unwrap())
}

#[test]
#[ignore = "needs Java and curl"]
fn an_order_is_found_by_its_id_and_by_its_user_after_a_crash() {
    let directory = tempfile::tempdir().unwrap();
    for folder in ["bindings", "examples"] {
        symlink(repository(folder), directory.path().join(folder)).unwrap();
    }
    let commands = docs_block("guides/sharding.md", "sh", "spring-orders.jar");
    let (init, start) = commands.split_once('\n').unwrap();
    stdout_of(&mut shell(init, directory.path()));
    let reserved = Port::free();
    let port = reserved.number();
    let mut start = shell(start, directory.path());
    start.env("SERVER_PORT", port.to_string());
    let is_ready = move || TcpStream::connect(("127.0.0.1", port)).is_ok();
    let mut service = Daemon::new(start, &directory.path().join("log"), is_ready);
    service.start();

    let get = |path: &str| call(port, path, None);
    let order = |user: i64, item: &str| {
        let asked = json!({"user_id": user, "item": item});
        let (status, order) = call(port, "/orders", Some(&asked));
        assert_eq!(status, 201, "{order}");
        assert_eq!(
            (&order["user_id"], &order["item"]),
            (&asked["user_id"], &asked["item"])
        );
        order
    };
    let id_of = |order: &Value| order["id"].as_str().expect("a string").to_owned();
    let tea = order(1001, "tea");
    // These users cover every table, that of user 1001 too.
    let others = Vec::from_iter((0..16).map(|user| order(user, "'); --茶")));
    service.kill();
    service.start();
    let cake = order(1001, "cake");

    for order in others.iter().chain([&tea, &cake]) {
        assert_eq!(
            get(&format!("/orders/{}", id_of(order))),
            (200, order.clone())
        );
    }
    assert_eq!(get("/users/1001/orders"), (200, json!([tea, cake])));
    let later = format!("/users/1001/orders?after={}", id_of(&tea));
    assert_eq!(get(&later), (200, json!([cake])));

    for (id, status) in [("12345", 404), ("129849753600000489", 404), ("tea", 400)] {
        assert_eq!(get(&format!("/orders/{id}")).0, status, "{id}");
    }
    for bad in [
        json!({"item": "tea"}),
        json!({"user_id": 1, "item": "a".repeat(101)}),
    ] {
        assert_eq!(call(port, "/orders", Some(&bad)).0, 400, "{bad}");
    }
}
