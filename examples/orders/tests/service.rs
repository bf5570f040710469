//! Runs the `orders` binary on a loopback port, and looks into its files.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rusqlite::Connection;
use serde_json::{Value, json};
use ureq::Agent;

struct Service {
    child: Child,
    url: String,
    agent: Agent,
}

impl Service {
    fn start(directory: &Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_orders"));
        command.arg(directory).arg("127.0.0.1:0");
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let url = line.unwrap().unwrap().replace("listening on ", "");
        let config = Agent::config_builder()
            .proxy(None)
            .timeout_global(Some(Duration::from_secs(60)));
        let agent = config.build().into();
        Self { child, url, agent }
    }

    fn get(&self, path: &str) -> Result<Value, u16> {
        answer(self.agent.get(format!("{}{path}", self.url)).call())
    }

    fn order(&self, order: &Value) -> Result<Value, u16> {
        let request = self.agent.post(format!("{}/orders", self.url));
        answer(
            request
                .content_type("application/json")
                .send(order.to_string()),
        )
    }

    fn stop(mut self, signal: &str) {
        let kill = format!("kill -{signal} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn answer(response: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Result<Value, u16> {
    match response {
        Ok(response) => Ok(serde_json::from_reader(response.into_body().as_reader()).unwrap()),
        Err(ureq::Error::StatusCode(status)) => Err(status),
        Err(error) => panic!("{error}"),
    }
}

fn rows(directory: &Path, database: u64, table: u64) -> Vec<Value> {
    let connection = Connection::open(directory.join(format!("shop_{database}.db"))).unwrap();
    let sql = format!("SELECT CAST(id AS TEXT), user_id, item FROM orders_{table} ORDER BY id");
    let mut query = connection.prepare(&sql).unwrap();
    let rows = query.query_map([], |row| {
        let (id, user_id, item): (String, u32, String) = row.try_into()?;
        Ok(json!({"id": id, "user_id": user_id, "item": item}))
    });
    rows.unwrap().map(Result::unwrap).collect()
}

/// Whether each node ID in the store has been given back.
fn given_back(directory: &Path) -> Vec<bool> {
    let files = fs::read_dir(directory.join("ids")).unwrap();
    files
        .map(|file| file.unwrap())
        .filter(|file| {
            let name = file.file_name().into_string().unwrap();
            name.starts_with("node") && name.ends_with(".record")
        })
        .map(|file| fs::read_to_string(file.path()).unwrap())
        .map(|record| record.contains("\"given_back\":true"))
        .collect()
}

#[test]
fn orders_are_in_their_users_table_and_are_found_both_ways_after_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    let service = Service::start(directory);
    // Two users share each table, and user 1000 orders twice.
    let item = "tea'); DROP TABLE orders_0; -- 茶";
    let orders: Vec<_> = (1000..1032)
        .chain([1000])
        .map(|user_id| {
            service
                .order(&json!({"user_id": user_id, "item": item}))
                .unwrap()
        })
        .collect();
    assert_eq!(given_back(directory), [false]);
    service.stop("TERM");
    assert_eq!(given_back(directory), [true]);

    let of_users = |is_wanted: &dyn Fn(u64) -> bool| -> Vec<Value> {
        let is_wanted = |order: &&Value| is_wanted(order["user_id"].as_u64().unwrap());
        orders.iter().filter(is_wanted).cloned().collect()
    };
    for shard in 0..16 {
        let expected = of_users(&|user| user % 16 == shard);
        assert!(expected.len() >= 2 && expected[0]["item"] == item);
        assert_eq!(rows(directory, shard / 4, shard % 4), expected);
    }

    let service = Service::start(directory);
    for order in &orders {
        let (id, user_id) = (order["id"].as_str().unwrap(), &order["user_id"]);
        assert_eq!(service.get(&format!("/orders/{id}")).as_ref(), Ok(order));
        let listed = service.get(&format!("/users/{user_id}/orders"));
        assert_eq!(listed, Ok(of_users(&|user| user_id == user).into()));
    }
    let first = orders[0]["id"].as_str().unwrap();
    let next_page = service.get(&format!("/users/1000/orders?after={first}"));
    assert_eq!(next_page, Ok(json!([orders.last()])));
    service.stop("INT");
    assert_eq!(given_back(directory), [true]);
}

#[test]
fn the_settings_in_the_directory_choose_the_tables() {
    let directory = tempfile::tempdir().unwrap();
    let settings = include_str!("../nivid.toml").replace(r#""4x4""#, r#""4x8", interleave = true"#);
    fs::write(directory.path().join("nivid.toml"), settings).unwrap();
    let service = Service::start(directory.path());
    let order = service.order(&json!({"user_id": 1022, "item": "tea"}));
    assert_eq!(rows(directory.path(), 2, 7), [order.unwrap()]);
}

#[test]
fn bad_requests_are_refused() {
    let directory = tempfile::tempdir().unwrap();
    let service = Service::start(directory.path());
    assert_eq!(service.get("/orders/42"), Err(404));
    assert_eq!(service.get("/orders/1.05e18"), Err(400));
    assert_eq!(
        service.order(&json!({"user_id": -1, "item": "tea"})),
        Err(422)
    );
    assert_eq!(service.get("/users/7/orders"), Ok(json!([])));
}
