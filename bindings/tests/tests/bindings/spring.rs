//! The Spring Boot starter, in real applications.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use nivid::Nivid;
use nivid::config::Settings;
use nivid_testbed::java::{java, junit};
use nivid_testbed::tools::{self, docs_block, repository, stdout_of};
use nivid_testbed::{Daemon, Port, Postgres};
use tempfile::TempDir;

const PAGE: &str = "guides/spring.md";
const TOKEN: &str = "a-token-for-the-starter";
const ODD_PASSWORD: &str = "p@ss/w:rd %41+é";

fn page(name: &str) -> String {
    fs::read_to_string(repository("docs").join(name)).unwrap()
}

fn init(store: &str) {
    let nivid = Nivid::from_text(&format!("store = '{store}'")).unwrap();
    nivid.init().unwrap();
}

/// The server's metrics for each generator, without the one that counts requests.
fn server_metrics() -> String {
    let page = page("operating/server.md");
    let (_, table) = page.split_once("| By `generator` |").unwrap();
    let rows = table.lines().skip(2).take_while(|row| !row.is_empty());
    let names = rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2));
    Vec::from_iter(names.filter(|&name| name != "nivid_errors_total")).join(" ")
}

/// A server whose default generator counts from 7000.
fn start_server(directory: &Path, port: &Port) -> Daemon {
    let settings = format!(
        "store = 'ids'
         generators.snowflake = {{ kind = 'counter', start = 7000 }}
         generators.bills = {{ kind = 'serial', template = '{{seq:6}}' }}
         server.tokens = [{{ name = 'shop', token = '{TOKEN}' }}]"
    );
    fs::write(directory.join("nivid.toml"), settings).unwrap();
    stdout_of(tools::nivid().arg("init").current_dir(directory));
    let (mut serve, log) = (tools::nivid(), directory.join("log"));
    serve
        .args([
            "serve",
            "--http",
            "127.0.0.1:0",
            "--resp",
            "off",
            "--grpc",
            &format!("127.0.0.1:{port}"),
        ])
        .current_dir(directory);
    let mut server = Daemon::new(serve, &log.clone(), move || {
        fs::read_to_string(&log).is_ok_and(|log| log.contains("INFO  ready"))
    });
    server.start();
    server
}

fn passes_its_tests(module: &str) {
    let postgres = Postgres::start();
    init(&postgres.url());
    postgres.sql(&format!(
        "CREATE USER odd PASSWORD '{ODD_PASSWORD}'; GRANT ALL ON nivid_records TO odd"
    ));
    let (directory, port) = (TempDir::new().unwrap(), Port::free());
    let _server = start_server(directory.path(), &port);
    junit(module, |java| {
        java.env("DB_HOST", format!("127.0.0.1:{}", postgres.port))
            .env("DB_PASSWORD", Postgres::PASSWORD)
            .env("SERVER", format!("127.0.0.1:{port}"))
            .env("NIVID_TOKEN", TOKEN)
            .env("ODD_PASSWORD", ODD_PASSWORD)
            .env("SERVER_METRICS", server_metrics())
    });
}

#[test]
#[ignore = "needs a JDK and PostgreSQL; run scripts/test"]
fn the_starter_works_on_boot_2() {
    passes_its_tests("tests/boot-2");
}

#[test]
#[ignore = "needs a JDK and PostgreSQL; run scripts/test"]
fn the_starter_works_on_boot_3() {
    passes_its_tests("tests/boot-3");
}

#[test]
#[ignore = "needs a JDK and PostgreSQL; run scripts/test"]
fn the_starter_works_on_boot_4() {
    passes_its_tests("tests/boot-4");
}

#[test]
#[ignore = "needs a JDK; run scripts/test"]
fn a_store_and_one_init_are_enough_and_ids_last_until_the_end() {
    let directory = TempDir::new().unwrap();
    let store = directory.path().join("ids");
    let mut application = java("tests/boot-bare");
    application
        .arg(format!(
            "-Dnivid.native.directory={}",
            directory.path().display()
        ))
        .arg("bare.Bare")
        .current_dir(&directory)
        .env("NIVID_STORE", &store)
        .env("NIVID_PORT", "tcp://127.0.0.1:7680");

    let refused = application.output().unwrap();
    let said = String::from_utf8_lossy(&refused.stdout);
    assert!(!refused.status.success() && !store.exists(), "{said}");
    assert!(said.contains("nivid init --store ADDRESS"), "{said}");

    init(store.to_str().unwrap());
    application.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut running = application.spawn().unwrap();
    let lines = BufReader::new(running.stdout.take().unwrap()).lines();
    let mut ids = lines.filter_map(|line| line.unwrap().strip_prefix("ID ")?.parse::<u64>().ok());
    let first = ids.next().expect("an ID after the start");
    stdout_of(Command::new("kill").arg(running.id().to_string()));
    let last = ids.next();
    running.wait().unwrap();
    assert!(last.expect("an ID during the shutdown") > first);
}

/// The words of every file below `directory`.
fn words_below(directory: &Path) -> String {
    let paths = fs::read_dir(directory).unwrap();
    let texts = paths
        .map(|entry| entry.unwrap().path())
        .map(|path| match path.is_dir() {
            true => words_below(&path),
            false => words(&fs::read_to_string(path).unwrap()),
        });
    texts.collect()
}

fn words(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn the_pages_examples_are_the_tested_ones() {
    let tested = words_below(&repository("bindings/java/tests/boot-shared/src"));
    let page = page(PAGE);
    let blocks = page.split("\n```").skip(1).step_by(2);
    let examples = blocks.filter_map(|block| block.split_once('\n'));
    let examples = Vec::from_iter(examples.filter(|it| matches!(it.0, "java" | "yaml" | "json")));
    assert!(examples.len() >= 7);
    for (_, code) in examples {
        for part in code.split("// ...") {
            assert!(tested.contains(&words(part)), "not tested:\n{part}");
        }
    }
    let pom = fs::read_to_string(repository("bindings/java/tests/boot-bare/pom.xml")).unwrap();
    assert!(words(&pom).contains(&words(&docs_block(PAGE, "xml", "<dependency>"))));
}

#[test]
fn the_properties_that_an_ide_offers_are_settings() {
    let folder = repository("bindings/java/spring-boot-starter/src/main/resources/META-INF");
    let file = fs::read(folder.join("spring-configuration-metadata.json")).unwrap();
    let metadata: serde_json::Value = serde_json::from_slice(&file).unwrap();
    let is_unknown = |name: &&str| {
        let settings = Settings::from_properties([("servers", "127.0.0.1:1"), (*name, "1")]);
        let error = settings.and_then(|it| it.client()).err();
        error.is_some_and(|it| it.message().contains("unknown key"))
    };
    let properties = metadata["properties"].as_array().unwrap().iter();
    let names = properties.filter_map(|it| it["name"].as_str()?.strip_prefix("nivid."));
    assert_eq!(Vec::from_iter(names.filter(is_unknown)), ["config"]);
}
