//! The alert rules: their own unit tests, their runbooks, and what real servers export.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use nivid_testbed::{Postgres, Signal, wait_until};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{get, read, read_yaml};
use crate::server::Server;
use crate::tools::{docs_block, repository, stdout_of};

const RULES: &str = "deploy/prometheus/alerts.yaml";
const CASES: &str = "deploy/prometheus/alerts.test.yaml";
const SETTINGS: &str = r#"
[generators.orders]
[generators.users]
kind = "counter"
[generators.invoices]
kind = "serial"
template = "I-{random:8}"
"#;

fn rules() -> Vec<Value> {
    let rules = read_yaml(RULES)[0]["groups"][0]["rules"].take();
    serde_json::from_value(rules).unwrap()
}

fn promtool(arguments: &[&str]) -> Command {
    let mut command = Command::new("promtool");
    command.args(arguments).current_dir(repository(""));
    command
}

fn scrape(server: &Server) -> String {
    get(&server.url("/metrics"), None).1
}

/// Uses each generator enough for a second block, which gives the counts a rate.
fn use_generators(server: &Server) {
    for name in ["orders", "users", "invoices"] {
        let path = format!("/v1/ids/{name}?count=1500");
        assert_eq!(get(&server.url(&path), None).0, 200);
    }
}

/// Checks which alerts fire once Prometheus has been scraping `page` for half an hour.
#[track_caller]
pub(super) fn assert_alerts(page: &str, alerts: &[&str]) {
    let samples = page.lines().filter(|line| !line.starts_with('#'));
    let series = samples.chain(["up 1"]).map(|sample| {
        let (series, value) = sample.rsplit_once(' ').unwrap();
        let (name, labels) = series.split_once('{').unwrap_or((series, "}"));
        // With a point, so that a number too large for an integer is still read.
        let value: f64 = value.parse().unwrap();
        json!({"series": format!("{name}{{job=\"nivid\",{labels}"), "values": format!("{value:.3}x30")})
    });
    let firing = (alerts.iter())
        .map(|alert| json!({"labels": format!("{{alertname={alert:?}}}"), "value": 1}));
    let case = json!({
        "interval": "1m",
        "input_series": Vec::from_iter(series),
        "promql_expr_test": [{
            "expr": r#"group by (alertname) (ALERTS{alertstate="firing"})"#,
            "eval_time": "30m",
            "exp_samples": Vec::from_iter(firing),
        }],
    });
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("case.yaml");
    let file = json!({"rule_files": [repository(RULES)], "tests": [case]});
    fs::write(&path, file.to_string()).unwrap();
    stdout_of(promtool(&["test", "rules"]).arg(path));
}

#[test]
#[ignore = "needs promtool; run scripts/test"]
fn promtool_accepts_the_rules_their_cases_and_the_scrape_job() {
    stdout_of(&mut promtool(&["check", "rules", "--lint-fatal", RULES]));
    stdout_of(&mut promtool(&["test", "rules", CASES]));

    let directory = TempDir::new().unwrap();
    let path = directory.path().join("prometheus.yml");
    fs::write(
        &path,
        docs_block("operating/deployment.md", "yaml", "scrape_configs"),
    )
    .unwrap();
    stdout_of(promtool(&["check", "config", "--syntax-only"]).arg(path));
}

#[test]
#[ignore = "needs PyYAML; run scripts/test"]
fn each_alert_has_a_case_and_a_section() {
    let (cases, page) = (read(CASES), read("docs/operating/operations.md"));
    let rules = rules();
    for rule in &rules {
        let name = rule["alert"].as_str().unwrap();
        assert!(cases.contains(&format!("alertname={name:?}")), "{name}");
        assert!(page.contains(&format!("\n### {name}\n")), "{name}");
        let runbook = format!("docs/operating/operations.md#{}", name.to_lowercase());
        assert_eq!(rule["annotations"]["runbook"], runbook);
    }
    assert_eq!(page.matches("\n### Nivid").count(), rules.len());
}

#[test]
#[ignore = "needs PyYAML and curl; run scripts/test"]
fn the_server_exports_each_metric_and_code_that_the_rules_name() {
    let server = Server::start(&format!("{SETTINGS}[server]\nmax_connections = 4"));
    use_generators(&server);
    get(&server.url("/v1/ids/orders?count=0"), None);
    let mut crowd = Vec::new();
    wait_until("it is full", || {
        crowd.push(TcpStream::connect(("127.0.0.1", server.http.number())).unwrap());
        get(&server.url("/readyz"), None).0 != 200
    });
    drop(crowd);
    let mut page = String::new();
    wait_until("it has room again", || {
        page = scrape(&server);
        page.starts_with("# HELP")
    });

    for rule in rules() {
        let expression = rule["expr"].as_str().unwrap();
        let words = expression.split(|each: char| !each.is_alphanumeric() && each != '_');
        for metric in words.filter(|word| word.starts_with("nivid_")) {
            let has_sample = |end| page.contains(&format!("\n{metric}{end}"));
            assert!(has_sample('{') || has_sample(' '), "no {metric} in {page}");
        }
        for selector in expression.split("{code").skip(1) {
            let code = selector.split('"').nth(1).unwrap();
            assert!(page.contains(&format!("code={code:?}")), "no {code}");
        }
    }
}

#[test]
#[ignore = "needs promtool and curl; run scripts/test"]
fn a_server_on_the_file_store_sets_off_no_alert() {
    let server = Server::start(SETTINGS);
    use_generators(&server);
    assert_alerts(&scrape_at_rest(&server), &[]);
}

#[test]
#[ignore = "needs PostgreSQL, promtool and curl; run scripts/test"]
fn a_server_on_postgres_sets_off_alerts_only_once_that_is_down() {
    let mut postgres = Postgres::start();
    let server = Server::start_on(&postgres.url(), SETTINGS);
    use_generators(&server);
    assert_alerts(&scrape_at_rest(&server), &[]);

    let hurried = Server::start_on(&postgres.url(), "[generators.orders]\nlease = \"1s\"");
    postgres.daemon.end(Signal::SIGQUIT);
    wait_until("its lease has ended", || {
        let page = scrape(&hurried);
        page.contains("\nnivid_ready 0") && page.contains(r#"failing{generator="orders"} 1"#)
    });
    let alerts = [
        "NividCannotIssue",
        "NividCannotReserve",
        "NividNoServerReady",
    ];
    assert_alerts(&scrape(&hurried), &alerts);
}

/// A page from a moment when no generator waits for the store, as one may on a busy machine.
fn scrape_at_rest(server: &Server) -> String {
    let mut page = String::new();
    wait_until("each generator has a range", || {
        page = scrape(server);
        !page.lines().any(|line| {
            line.starts_with("nivid_can_issue") && line.ends_with(" 0")
                || line.starts_with("nivid_store_failing") && line.ends_with(" 1")
        })
    });
    page
}
