//! The examples of `docs/guides/java.md`, run as one program.

use std::fs;

use nivid_testbed::java::java;
use nivid_testbed::tools::{docs_block, repository, stdout_of};

use crate::site::Site;

const PAGE: &str = "guides/java.md";

#[test]
#[ignore = "needs Java; run scripts/test"]
fn the_examples_run_and_print_what_their_comments_say() {
    let site = Site::new(&docs_block(PAGE, "toml", "# nivid.toml"));
    site.nivid(&["init"]);
    let page = fs::read_to_string(repository("docs").join(PAGE)).unwrap();
    let blocks = page.split("```java\n").skip(1);
    let code: String = blocks.map(|it| it.split("```").next().unwrap()).collect();
    let (imports, statements): (Vec<_>, _) = code.lines().partition(|it| it.starts_with("import "));
    let source = format!(
        "{}\nclass Manual {{ public static void main(String[] none) {{\n{}\n}} }}",
        imports.join("\n"),
        statements.join("\n")
    );
    fs::write(site.path("Manual.java"), source).unwrap();

    let printed = stdout_of(site.enter(java("nivid")).arg("Manual.java"));
    let promised = code.lines().filter_map(|it| it.split_once("// prints "));
    let promised = Vec::from_iter(promised.map(|it| it.1));
    assert!(!promised.is_empty());
    for line in promised {
        assert!(printed.lines().any(|it| it == line), "{line}:\n{printed}");
    }
}
