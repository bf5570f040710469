//! The Python package, and the programs among its tests.

use std::process::Command;
use std::{env, fs};

use nivid_testbed::tools::{self, docs_block, repository, stdout_of, without_settings};
use nivid_testbed::{Etcd, MariaDb, Port, Postgres, Redis, ZooKeeper};

use crate::site::Site;

const PAGE: &str = "guides/python.md";

/// Those of `forking_app.py`.
const FORKING: &str = "[generators]
    orders = {}
    late = { kind = 'counter' }
    users = { kind = 'counter' }
    bills = { kind = 'serial', template = '{key}-{seq:9}', per_key = true }";

/// Python, which finds the package and its tests.
pub(crate) fn python() -> Command {
    let package = repository("target/python/debug");
    assert!(package.exists(), "it is not built; run scripts/test");
    let path = env::join_paths([package, repository("bindings/python/tests")]);
    let mut command = without_settings(tools::python());
    command.env("PYTHONPATH", path.unwrap());
    command
}

/// A module in `bindings/python/tests`.
pub(crate) fn program(name: &str) -> Command {
    let mut command = python();
    // Without it, libfaketime makes every wait for the GIL spin.
    command.env("FAKETIME_FORCE_MONOTONIC_FIX", "0");
    command.args(["-m", name]);
    command
}

#[track_caller]
fn unittest(site: &Site, arguments: &[&str]) {
    let output = site.enter(program("unittest")).args(arguments).output();
    let output = output.unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{report}");
    assert!(!report.contains("Ran 0 tests"), "{report}");
}

#[test]
#[ignore = "needs Python; run scripts/test"]
fn its_unit_tests_pass() {
    let tests = repository("bindings/python/tests");
    unittest(&Site::new(""), &["discover", tests.to_str().unwrap()]);
}

#[test]
#[ignore = "needs Python; run scripts/test"]
fn the_stub_matches_the_module() {
    let site = Site::new("");
    let mut stubtest = site.enter(program("mypy.stubtest"));
    stubtest.env("MYPYPATH", repository("target/python/debug"));
    stdout_of(stubtest.arg("nivid._native"));
}

#[test]
#[ignore = "needs Python; run scripts/test"]
fn the_examples_run_and_print_what_their_comments_say() {
    let site = Site::new(&docs_block(PAGE, "toml", "# nivid.toml"));
    stdout_of(site.enter(program("nivid")).arg("init"));
    let page = fs::read_to_string(repository("docs").join(PAGE)).unwrap();
    let blocks = page.split("```python\n").skip(1);
    let blocks = blocks.map(|it| it.split("```").next().unwrap());
    let code: String = blocks.filter(|it| !it.starts_with("# shop/")).collect();

    fs::create_dir(site.path("shop")).unwrap();
    fs::write(site.path("shop/__init__.py"), "").unwrap();
    let models = docs_block(PAGE, "python", "# shop/models.py");
    fs::write(site.path("shop/models.py"), models).unwrap();
    let settings = "INSTALLED_APPS = ['shop']\n\
        DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'shop.db'}}";
    fs::write(site.path("project.py"), settings).unwrap();
    let django = |arguments: &[&str]| {
        let mut django = site.enter(program("django"));
        stdout_of(django.args(arguments).arg("--settings=project"))
    };
    django(&["migrate", "--run-syncdb"]);
    fs::write(site.path("manual.py"), &code).unwrap();
    let printed = django(&["shell", "--no-imports", "--command", "import manual"]);

    let promised = code.lines().filter_map(|it| it.split_once("# prints "));
    let promised = Vec::from_iter(promised.map(|it| it.1));
    assert!(!promised.is_empty());
    assert_eq!(Vec::from_iter(printed.lines()), promised);
}

#[test]
#[ignore = "needs Python and Redis; run scripts/test"]
fn a_store_that_hangs_does_not_hold_up_the_exit() {
    let redis = Redis::durable(&[]);
    let users = "generators.users = { kind = 'counter', timeout = '10m' }";
    let site = Site::new(&format!("store = '{}'\n{users}", redis.url()));
    site.nivid(&["init"]);
    let code = format!(
        "import os, signal, nivid\n\
         signal.alarm(60)\n\
         users = nivid.open().generator('users')\n\
         print(users.next())\n\
         os.kill({}, signal.SIGSTOP)",
        redis.daemon.pid().unwrap()
    );
    assert_eq!(stdout_of(site.enter(python()).args(["-c", &code])), "1\n");
}

fn forks_on(store: &str) {
    let site = Site::new(&format!("store = '{store}'\n{FORKING}"));
    stdout_of(site.enter(program("nivid")).arg("init"));
    unittest(&site, &["forks"]);
}

#[test]
#[ignore = "needs Python; run scripts/test"]
fn forks_on_a_directory() {
    forks_on("ids");
}

#[test]
#[ignore = "needs Python and PostgreSQL; run scripts/test"]
fn forks_on_postgres() {
    forks_on(&Postgres::start().url());
}

#[test]
#[ignore = "needs Python and MariaDB; run scripts/test"]
fn forks_on_mariadb() {
    forks_on(&MariaDb::start().url());
}

#[test]
#[ignore = "needs Python and Redis; run scripts/test"]
fn forks_on_redis() {
    forks_on(&Redis::durable(&[]).url());
}

#[test]
#[ignore = "needs Python and etcd; run scripts/test"]
fn forks_on_etcd() {
    forks_on(&Etcd::start().url());
}

#[test]
#[ignore = "needs Python and ZooKeeper; run scripts/test"]
fn forks_on_zookeeper() {
    forks_on(&ZooKeeper::start().url());
}

#[test]
#[ignore = "needs Python; run scripts/test"]
fn forks_with_ids_from_a_server() {
    let (store, port) = (Site::with_store(FORKING), Port::free());
    let _server = store.serve(&port);
    let site = Site::new(&format!("servers = '127.0.0.1:{port}'"));
    unittest(&site, &["forks"]);
}
