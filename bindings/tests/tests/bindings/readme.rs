//! The README's example in each language, on its settings.

use std::fs;

use nivid_testbed::java::java;
use nivid_testbed::tools::{docs_block, stdout_of};

use crate::node::node_in;
use crate::python::python;
use crate::site::Site;

#[test]
#[ignore = "needs Java, Python and Node; run scripts/test"]
fn each_example_prints_a_new_id() {
    let block = |language| docs_block("../README.md", language, "nivid.toml");
    let site = Site::new(&block("toml"));
    site.nivid(&["init"]);
    let statements = block("java");
    let class =
        format!("class Shop {{ public static void main(String[] none) {{ {statements} }} }}");
    let examples = [
        (java("nivid"), "Shop.java", class),
        (python(), "shop.py", block("python")),
        (node_in(&site), "shop.mjs", block("js")),
    ];
    let ids = examples.map(|(program, file, source)| {
        fs::write(site.path(file), source).unwrap();
        let printed = stdout_of(site.enter(program).arg(file));
        printed.trim().parse::<u64>().expect(file)
    });
    assert!(ids.is_sorted_by(|a, b| a < b), "{ids:?}");
}
