//! The outside clients that `scripts/test` installs, and the examples in the docs that use them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A file in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// A file that cargo has built beside the running test, such as `nivid`.
#[track_caller]
pub fn built(name: &str) -> PathBuf {
    let test = env::current_exe().expect("the test's path");
    let path = test.with_file_name("..").join(name);
    path.canonicalize()
        .unwrap_or_else(|_| panic!("{name} is not built; run scripts/test, which builds it"))
}

/// The command, which sees none of the caller's settings.
#[track_caller]
pub fn nivid() -> Command {
    without_settings(Command::new(built("nivid")))
}

/// `command`, without the variables that name settings.
pub fn without_settings(mut command: Command) -> Command {
    for variable in ["NIVID_CONFIG", "NIVID_STORE", "NIVID_TOKEN"] {
        command.env_remove(variable);
    }
    command
}

#[track_caller]
pub(crate) fn installed(path: &str) -> PathBuf {
    let tools = env::var("NIVID_TEST_TOOLS").unwrap_or_else(|_| "target/test-tools".to_owned());
    let path = repository(&tools).join(path);
    assert!(
        path.exists(),
        "{} is missing; run scripts/test, which installs it",
        path.display()
    );
    path
}

/// A program of the Python environment, such as `schemathesis`.
#[track_caller]
pub fn venv(program: &str) -> Command {
    let mut command = Command::new(installed(&format!("venv/bin/{program}")));
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

/// Python, with the packages in `scripts/tools/requirements.txt`.
#[track_caller]
pub fn python() -> Command {
    venv("python")
}

/// The packages in `scripts/tools/package.json`.
#[track_caller]
pub fn node_modules() -> PathBuf {
    installed("node_modules")
}

/// Node, where `require` finds those packages, as `import` does in code given with `-e`.
#[track_caller]
pub fn node() -> Command {
    let mut command = Command::new("node");
    command
        .env("NODE_PATH", node_modules())
        .current_dir(installed(""));
    command
}

/// Runs `command`, which must succeed, and gives its stdout.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let program = command.get_program().display().to_string();
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("cannot run {program}: {error}; scripts/test installs it"),
    };
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        output.status.success(),
        "{program} ended with {}:\n{stdout}{stderr}",
        output.status
    );
    stdout.into_owned()
}

/// The one block fenced as `language` in `docs/{page}` that contains `words`.
#[track_caller]
pub fn docs_block(page: &str, language: &str, words: &str) -> String {
    let text = fs::read_to_string(repository("docs").join(page)).expect("the page");
    let blocks = text.split("\n```").skip(1).step_by(2);
    let found: Vec<_> = blocks
        .filter_map(|block| block.split_once('\n'))
        .filter(|&(fence, code)| fence == language && code.contains(words))
        .collect();
    match found[..] {
        [(_, code)] => format!("{code}\n"),
        _ => panic!(
            "docs/{page} has {} {language} blocks with {words:?}, not one",
            found.len()
        ),
    }
}
