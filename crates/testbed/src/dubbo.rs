//! Java applications on a real Dubbo, which keep to loopback and to a home directory of their own.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::java::java;

/// A name for 127.0.0.1. Given that address itself, a provider listens on every address.
pub const LOOPBACK: &str = "loopback.test";

/// The class `main` of `bindings/java/tests/dubbo-shared` on Dubbo `version`, such as `2.7`.
/// `options` are for the JVM, and `elements` go into its Spring XML.
#[track_caller]
pub fn application(
    version: &str,
    options: &[&str],
    main: &str,
    home: &Path,
    elements: &str,
) -> Command {
    let (xml, hosts) = (home.join("application.xml"), home.join("hosts"));
    fs::write(&xml, beans(elements)).expect("its XML");
    fs::write(&hosts, format!("127.0.0.1 localhost {LOOPBACK}\n")).expect("its hosts");
    let mut command = java(&format!("tests/dubbo-{version}"));
    // Older Hessians and Javassists reach into the JDK.
    for package in ["java.lang", "java.math", "java.util"] {
        command.arg(format!("--add-opens=java.base/{package}=ALL-UNNAMED"));
    }
    command
        .arg(format!("-Duser.home={}", home.display()))
        .arg(format!("-Djdk.net.hosts.file={}", hosts.display()))
        // Dubbo would open ports for its console and for its metadata.
        .arg("-Ddubbo.application.qos.enable=false")
        .arg("-Ddubbo.application.qos-enable=false")
        .arg("-Ddubbo.application.register-mode=interface")
        .args(options)
        .arg(format!("nivid.dubbo.{main}"))
        .arg(xml)
        .current_dir(home);
    command
}

/// With the namespace of Vesta's own files. The schemas are in the jars.
fn beans(elements: &str) -> String {
    let (spring, dubbo) = (
        "http://www.springframework.org/schema/beans",
        "http://code.alibabatech.com/schema/dubbo",
    );
    format!(
        r#"<beans xmlns="{spring}" xmlns:dubbo="{dubbo}"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="{spring} {spring}/spring-beans.xsd {dubbo} {dubbo}/dubbo.xsd">
<dubbo:application name="test"/>
{elements}
</beans>"#
    )
}
