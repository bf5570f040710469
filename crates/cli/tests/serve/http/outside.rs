//! With curl, promtool and schemathesis.

use std::fs::{self, File};
use std::process::Command;

use nivid_testbed::Certificates;

use super::client::Client;
use super::{SETTINGS, settings_with};
use crate::server::Server;
use crate::tools::{docs_block, stdout_of, venv};

#[test]
#[ignore = "needs curl; run scripts/test"]
fn the_examples_in_the_docs_are_true() {
    let server = Server::start(&docs_block(
        "reference/http.md",
        "toml",
        "[generators.users]",
    ));
    for words in ["/v1/ids/users", "/v1/decode/", "/v1/ids/usres"] {
        let block = docs_block("reference/http.md", "sh", words);
        let printed: String = block
            .lines()
            .filter_map(|line| line.strip_prefix("# "))
            .collect();
        let script = block.replace("localhost:7680", &server.url(""));
        let output = stdout_of(
            Command::new("sh")
                .args(["-ec", &script])
                .env("no_proxy", "*"),
        );
        assert_eq!(output.replace('\n', ""), printed);
    }
}

#[test]
#[ignore = "needs promtool; run scripts/test"]
fn promtool_accepts_the_metrics() {
    let server = Server::start(&settings_with(
        r#"tokens = [{ name = "ops", token = "ops-secret" }]
        [generators.seats]
        kind = "counter"
        per_key = true"#,
    ));
    let mut client = Client::connect(&server);
    let mut get = |path| client.ask("GET", path, "authorization: Bearer ops-secret\r\n");
    for path in [
        "/v1/ids/orders",
        "/v1/ids/users",
        "/v1/ids/users?count=0",
        "/v1/ids/missing",
    ] {
        get(path);
    }
    let page = get("/metrics").body;
    let docs = fs::read_to_string(crate::tools::repository("docs/operating/server.md")).unwrap();
    for name in page
        .lines()
        .filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next())
    {
        assert!(
            docs.contains(&format!("`{name}`")),
            "{name} is not in the docs"
        );
        assert!(page.contains(&format!("\n{name}")), "{name} has no sample");
    }
    fs::write(server.path("metrics"), page).unwrap();
    let input = File::open(server.path("metrics")).unwrap();
    stdout_of(
        Command::new("promtool")
            .args(["check", "metrics"])
            .stdin(input),
    );
}

#[test]
#[ignore = "needs schemathesis; run scripts/test"]
fn schemathesis_finds_the_document_true() {
    let server = Server::start(
        "[generators.orders]\n[server]\ntokens = [{ name = \"a\", token = \"secret\" }]",
    );
    let mut command = venv("schemathesis");
    command.current_dir(server.path("")).env("no_proxy", "*");
    command.args([
        "run",
        &server.url("/openapi.json"),
        "--header",
        "Authorization: Bearer secret",
    ]);
    command.args(["--max-examples", "10", "--seed", "1"]);
    // A schema cannot say which texts are times, layouts or IDs, so the server refuses some that fit it.
    command.args([
        "--checks",
        "all",
        "--exclude-checks",
        "positive_data_acceptance",
    ]);
    let report = stdout_of(&mut command);
    assert!(report.contains("Tested: 12"), "{report}");
}

/// Whether curl gets an ID, trusting `authority` and showing the certificate of `client`.
fn is_served(server: &Server, authority: &Certificates, client: Option<&Certificates>) -> bool {
    let mut curl = Command::new("curl");
    curl.args(["-s", "--noproxy", "*", "--cacert"])
        .arg(authority.path("ca.crt"));
    if let Some(client) = client {
        curl.arg("--cert")
            .arg(client.path("client.crt"))
            .arg("--key")
            .arg(client.path("client.key"));
    }
    let output = curl
        .arg(server.url("/v1/ids/orders").replace("http:", "https:"))
        .output()
        .unwrap();
    output.stdout.starts_with(br#"{"ids":["#)
}

fn tls(cert: &Certificates, key: &Certificates) -> String {
    settings_with(&format!(
        "tls_cert = {:?}\ntls_key = {:?}",
        cert.path("server.crt"),
        key.path("server.key")
    ))
}

#[test]
#[ignore = "needs curl; run scripts/test"]
fn sighup_swaps_the_certificate_unless_its_key_is_wrong() {
    let [old, new] = [(); 2].map(|()| Certificates::generate());
    let server = Server::start(&tls(&old, &old));
    assert!(!server.reload(&tls(&new, &old)));
    assert!(!server.reload(SETTINGS));
    assert!(is_served(&server, &old, None) && !is_served(&server, &new, None));
    assert!(server.reload(&tls(&new, &new)));
    assert!(is_served(&server, &new, None) && !is_served(&server, &old, None));
}

#[test]
#[ignore = "needs curl; run scripts/test"]
fn a_client_needs_a_certificate_from_the_authority() {
    let [ours, foreign] = [(); 2].map(|()| Certificates::generate());
    let server = Server::start(&format!(
        "{}tls_client_ca = {:?}",
        tls(&ours, &ours),
        ours.path("ca.crt")
    ));
    assert!(is_served(&server, &ours, Some(&ours)));
    assert!(!is_served(&server, &ours, Some(&foreign)));
    assert!(!is_served(&server, &ours, None));
}
