//! JVMs on the Maven modules that `scripts/package --for-tests` has compiled.

use std::fs;
use std::process::Command;

use crate::tools::{repository, stdout_of, without_settings};

/// The classes, the tests and the dependencies of `module`, a path from `bindings/java`.
#[track_caller]
pub fn class_path(module: &str) -> String {
    let target = repository("bindings/java").join(module).join("target");
    let Ok(libraries) = fs::read_to_string(target.join("classpath.txt")) else {
        panic!("{module} is not compiled; run scripts/test, which compiles it");
    };
    let target = target.display();
    format!("{target}/test-classes:{target}/classes:{libraries}")
}

/// `java` on the class path of `module`. More options may follow, and then the main class.
#[track_caller]
pub fn java(module: &str) -> Command {
    let mut command = without_settings(Command::new("java"));
    command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"]);
    command.args(["-cp", &class_path(module)]);
    command
}

/// Runs the JUnit tests of `module` in a JVM that `set_up` may give options and variables.
#[track_caller]
pub fn junit(module: &str, set_up: impl FnOnce(&mut Command) -> &mut Command) {
    let tests = repository("bindings/java").join(module);
    let mut command = java(module);
    set_up(&mut command)
        .args(["org.junit.platform.console.ConsoleLauncher", "execute"])
        .args(["--fail-if-no-tests", "--disable-banner"])
        .args(["--disable-ansi-colors", "--scan-classpath"])
        .arg(tests.join("target/test-classes"));
    stdout_of(&mut command);
}
