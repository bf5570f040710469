//! The examples of `docs/guides/node.md`, run as one program.

use std::fs;

use nivid_testbed::tools::{docs_block, repository, stdout_of};

use super::node_in;
use crate::site::Site;

const PAGE: &str = "guides/node.md";

#[test]
#[ignore = "needs Node; run scripts/test"]
fn the_examples_run_and_print_what_their_comments_say() {
    let site = Site::new(&docs_block(PAGE, "toml", "# nivid.toml"));
    site.nivid(&["init"]);
    let page = fs::read_to_string(repository("docs").join(PAGE)).unwrap();
    let blocks = page.split("```js\n").skip(1);
    let code: String = blocks.map(|it| it.split("```").next().unwrap()).collect();
    fs::write(site.path("manual.mjs"), &code).unwrap();

    let printed = stdout_of(node_in(&site).arg("manual.mjs"));
    let promised = code.lines().filter_map(|it| it.split_once("// prints "));
    let promised = Vec::from_iter(promised.map(|it| it.1));
    assert!(!promised.is_empty());
    for line in promised {
        assert!(printed.lines().any(|it| it == line), "{line}:\n{printed}");
    }
}
