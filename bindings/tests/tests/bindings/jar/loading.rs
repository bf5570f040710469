//! Finding and loading the native library.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;

use nivid_testbed::java::{class_path, java};
use nivid_testbed::tools::built;

use super::run_jar;
use crate::site::Site;

#[track_caller]
fn refused(site: &Site, options: &str, words: &[&str]) {
    let ended = run_jar(site, options, "init");
    let has_all = words.iter().all(|it| ended.stderr.contains(it));
    assert!(ended.code == 1 && has_all, "{ended:?}");
}

#[test]
#[ignore = "needs Java; run scripts/test"]
fn either_property_gets_round_a_temporary_directory_that_cannot_be_written() {
    let site = Site::new("store = 'ids'");
    // Not even root can write below a file.
    let unusable = "-Djava.io.tmpdir=nivid.toml/tmp";
    let properties = ["-Dnivid.native.directory", "-Dnivid.native.library"];
    refused(
        &site,
        unusable,
        &[&properties[..], &["nivid.toml/tmp"]].concat(),
    );

    fs::create_dir(site.path("scratch")).unwrap();
    let library = built(&format!("{DLL_PREFIX}nivid_jni{DLL_SUFFIX}"));
    fs::copy(library, site.path("library")).unwrap();
    for (property, value) in properties.into_iter().zip(["scratch", "library"]) {
        let ended = run_jar(&site, &format!("{unusable} {property}={value}"), "init");
        assert_eq!(ended.code, 0, "{ended:?}");
    }
    assert_eq!(fs::read_dir(site.path("scratch")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs Java; run scripts/test"]
fn another_platform_or_a_missing_library_gets_a_clear_message() {
    let site = Site::new("store = 'ids'");
    refused(
        &site,
        "-Dos.arch=sparc",
        &["no native library for", "-sparc"],
    );
    refused(
        &site,
        "-Dnivid.native.library=gone.so",
        &["cannot load gone.so"],
    );
}

#[test]
#[ignore = "needs Java; run scripts/test"]
fn a_library_of_another_version_is_refused() {
    let site = Site::new("store = 'ids'");
    fs::create_dir(site.path("nivid")).unwrap();
    fs::write(site.path("nivid/version.properties"), "version=99.0.0").unwrap();
    let mut command = site.enter(java("nivid"));
    command.args(["-cp", &format!(".:{}", class_path("nivid"))]);
    let output = command.args(["nivid.Main", "init"]).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(stderr.contains("and the jar is 99.0.0"), "{stderr}");
    assert!(!site.path("ids").exists());
}
