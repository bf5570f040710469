use crate::sandbox::Sandbox;

const INVOICES: &str =
    "[generators.invoices]\nkind = 'serial'\ntemplate = 'INV-{key}-{seq}'\nper_key = true\n";

#[test]
fn a_key_is_printed_as_it_is_and_decoded_again() {
    let sandbox = Sandbox::with_settings(INVOICES).init();
    for key in ["t42", "T42", "t42-1", "租户", "../\"x\\", "-7"] {
        for number in 1..=2 {
            let issued = sandbox.run(&["gen", "--key", key, "--json"]).json();
            assert_eq!(issued["id"], format!("INV-{key}-{number}"));
        }
        let serial = format!("INV-{key}-2");
        let decode = ["decode", "--generator", "invoices", "--json", &serial];
        assert_eq!(sandbox.run(&decode).json()["fields"]["key"], key);
    }
}

#[test]
fn the_limit_on_keys_holds_from_one_run_to_the_next() {
    let sandbox = Sandbox::with_settings(&format!("{INVOICES}max_keys = 2")).init();
    let run = |key| sandbox.run(&["gen", "--key", key]);
    assert_eq!(run("a").ok(), "INV-a-1\n");
    assert_eq!(run("b").ok(), "INV-b-1\n");
    run("c").fails(1, &["too-many-keys", "raise max_keys"]);
    assert_eq!(run("a").ok(), "INV-a-2\n");
}

#[test]
fn a_missing_key_or_setting_is_refused_with_the_remedy() {
    let run = |settings: &str| Sandbox::with_settings(settings).run(&["gen"]);
    run(INVOICES).fails(2, &["a count for each key", "--key"]);
    run(&INVOICES.replace("true", "false")).fails(2, &["add per_key = true"]);
    run(&format!("{INVOICES}max_open_keys = 0")).fails(2, &["max_open_keys = 0", "1 to"]);
    run("[generators.users]\nkind = 'counter'\nmax_keys = 5").fails(2, &["add per_key = true"]);
}
