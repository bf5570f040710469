//! The jar that replaces an embedded Vesta, in real Spring contexts.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nivid_testbed::MariaDb;
use nivid_testbed::java::{java, junit};
use nivid_testbed::tools::{docs_block, repository, stdout_of};
use tempfile::TempDir;

const SPRINGS: [&str; 2] = ["tests/vesta-spring4", "tests/vesta-spring7"];
const PAGE: &str = "guides/vesta-embedded.md";
const PAGES_STORE: &str = "mysql://app:secret@db/shop";
const COUNT: usize = 20_000;

fn run_junit(module: &str) {
    let database = MariaDb::start();
    junit(module, |java| {
        java.env(
            "VESTA_TEST_DATABASE",
            format!("127.0.0.1:{}", database.port),
        )
        .env("VESTA_TEST_PASSWORD", MariaDb::PASSWORD)
    });
}

#[test]
#[ignore = "needs Java and MariaDB; run scripts/test"]
fn it_works_in_vestas_spring() {
    run_junit(SPRINGS[0]);
}

#[test]
#[ignore = "needs Java and MariaDB; run scripts/test"]
fn it_works_in_a_current_spring() {
    run_junit(SPRINGS[1]);
}

/// A JVM that ends with the test.
struct Application(Child);

impl Application {
    fn command(module: &str, directory: &Path, options: &[&str]) -> Command {
        let mut command = java(module);
        command.current_dir(directory).args(options);
        command.args(["nivid.vesta.Application", &COUNT.to_string()]);
        command
    }

    fn start(module: &str, directory: &Path, options: &[&str]) -> Self {
        let mut command = Self::command(module, directory, options);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        Self(command.spawn().unwrap())
    }

    fn ids(&mut self) -> Vec<u64> {
        let mut line = String::new();
        let mut output = BufReader::new(self.0.stdout.take().unwrap());
        output.read_line(&mut line).unwrap();
        let ids = Vec::from_iter(line.split_whitespace().map(|id| id.parse().unwrap()));
        assert_eq!(ids.len(), COUNT);
        ids
    }

    fn stop(mut self) {
        drop(self.0.stdin.take());
        assert!(self.0.wait().unwrap().success());
    }
}

impl Drop for Application {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A directory with the page's context and properties, on `store`, which the page's command creates.
fn as_the_page_says(store: &str) -> TempDir {
    let directory = TempDir::new().unwrap();
    let jar = repository("bindings/java/nivid/target/nivid-0.1.0.jar");
    let init = docs_block(PAGE, "sh", "init").replace(PAGES_STORE, store);
    let words = init.split_whitespace().skip(1);
    let words = words.map(|word| word.replace("nivid-0.1.0.jar", jar.to_str().unwrap()));
    stdout_of(Command::new("java").args(words).current_dir(&directory));

    let properties = docs_block(PAGE, "properties", "nivid.store").replace(PAGES_STORE, store);
    fs::write(directory.path().join("vesta.properties"), properties).unwrap();
    let context = docs_block(PAGE, "xml", "<import");
    fs::write(directory.path().join("context.xml"), context).unwrap();
    directory
}

#[test]
#[ignore = "needs Java and MariaDB; run scripts/test"]
fn processes_with_one_machine_id_never_repeat() {
    let database = MariaDb::start();
    let directory = as_the_page_says(&database.url());
    let start = |spring, options| Application::start(spring, directory.path(), options);
    let mut first = start(SPRINGS[0], &[]);
    let mut ids = first.ids();
    assert!(ids.iter().all(|id| id % 1024 == 1021));

    let mut ranged = SPRINGS.map(|spring| start(spring, &["-Dvesta.machines=512-513"]));
    let twin = Application::command(SPRINGS[1], directory.path(), &[]).output();
    let twin = twin.unwrap();
    let complaint = String::from_utf8_lossy(&twin.stderr);
    assert!(twin.stdout.is_empty() && !twin.status.success());
    assert!(complaint.contains("node-in-use"), "{complaint}");
    assert!(complaint.contains("set vesta.machines"), "{complaint}");
    assert!(!complaint.contains(MariaDb::PASSWORD), "{complaint}");
    ids.extend(ranged.iter_mut().flat_map(Application::ids));

    first.stop();
    ids.extend(start(SPRINGS[1], &[]).ids());
    let machines = BTreeSet::from_iter(ids.iter().map(|id| id % 1024));
    assert_eq!(machines, [512, 513, 1021].into());
    assert_eq!(BTreeSet::from_iter(&ids).len(), 4 * COUNT);
}

#[test]
#[ignore = "needs Java; run scripts/test"]
fn a_process_starts_again_after_it_was_killed() {
    let directory = as_the_page_says("./ids");
    let run_until_killed = || Application::start(SPRINGS[1], directory.path(), &[]).ids();
    let (before, after) = (run_until_killed(), run_until_killed());
    assert!(before.last() < after.first());
}

#[test]
fn the_page_names_the_artifact() {
    let pom = fs::read_to_string(repository("bindings/java/vesta/pom.xml")).unwrap();
    let dependency = docs_block(PAGE, "xml", "<dependency>");
    let coordinates = dependency.lines().filter(|line| line.starts_with(' '));
    assert_eq!(coordinates.filter(|it| pom.contains(it.trim())).count(), 3);
}
