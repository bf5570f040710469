//! `nivid public`.

use std::fs;

use crate::sandbox::Sandbox;

const SETTINGS: &str = "store = 'ids'
[generators.orders]
public_prefix = 'ord_'
[generators.users]
kind = 'counter'";
const RECORD: &str = "ids/public+users.record";

fn text_of_1(sandbox: &Sandbox) -> String {
    sandbox
        .run(&["public", "users", "1"])
        .ok()
        .trim()
        .to_owned()
}

#[test]
fn it_converts_arguments_lines_and_tables_both_ways() {
    let sandbox = Sandbox::with_settings(SETTINGS).init();
    let texts = sandbox.run(&["public", "orders", "1", "2"]).ok().to_owned();
    let (one, two) = texts.trim().split_once('\n').unwrap();
    assert!(one.starts_with("ord_") && one.len() == 20, "{one}");

    let lines = sandbox.pipe(&["public", "orders"], "id\r\n1\r\n\r\n2\r\n");
    assert_eq!(lines.ok(), format!("\n{one}\n\n{two}\n"));
    let back = ["public", "orders", "--reverse"];
    assert_eq!(sandbox.pipe(&back, texts.to_lowercase()).ok(), "1\n2\n");
    let json = sandbox.run(&[&back[..], &["--json", &one.to_lowercase()]].concat());
    assert_eq!(
        json.json(),
        serde_json::json!({"id": "1", "public_id": one})
    );

    let table = sandbox.pipe(&["public", "orders", "--append"], "id,who\n1,a\n2,b\n");
    assert_eq!(
        table.ok(),
        format!("id,who,public_id\n1,a,{one}\n2,b,{two}\n")
    );
    let table = sandbox.pipe(
        &[&back[..], &["--append"]].concat(),
        format!("link,who\n{one},a\n"),
    );
    assert_eq!(table.ok(), format!("link,who,internal_id\n{one},a,1\n"));

    let cut = sandbox.pipe(&back, format!("{one}\n{}\n", &two[..19]));
    cut.fails(2, &["line 2", "15 characters"]);
    sandbox
        .run(&["public", "uuid7", "1"])
        .fails(2, &["only integers"]);
    sandbox.run(&["public", "orders", "x"]).fails(2, &["\"x\""]);
    sandbox.write("nivid.toml", SETTINGS.replace("ord_", "=1"));
    sandbox
        .run(&["public", "orders", "1"])
        .fails(2, &["public_prefix", "cannot be a prefix"]);
}

#[test]
fn processes_that_race_for_the_key_agree() {
    let sandbox = Sandbox::with_settings(SETTINGS).init();
    let racers = [(); 8].map(|()| sandbox.start(&["public", "users", "1"]));
    let outputs = racers.map(|racer| racer.wait_with_output().unwrap());
    for output in outputs {
        assert_eq!(
            crate::sandbox::Run::from(output).ok().trim(),
            text_of_1(&sandbox)
        );
    }
}

#[test]
fn the_key_is_never_shown_and_survives_forget_copy_and_a_moved_directory() {
    let sandbox = Sandbox::with_settings(SETTINGS).init();
    let text = text_of_1(&sandbox);
    let record = fs::read_to_string(sandbox.path(RECORD)).unwrap();
    let key = &record.split_once("\"key\":\"").unwrap().1[..32];
    for command in [
        "gen users",
        "public users 1",
        "public users --new-key",
        "status",
        "status --json",
        "recover",
        "forget users --yes",
        "copy --to other",
    ] {
        let run = sandbox.run(&Vec::from_iter(command.split(' ').chain(["-v"])));
        assert!(
            run.code == Some(0) && !format!("{run:?}").contains(key),
            "{command}: {run:?}"
        );
    }
    sandbox
        .run(&["public", "users", "1"])
        .fails(1, &["store-moved"]);
    sandbox.write("nivid.toml", SETTINGS.replace("'ids'", "'other'"));
    assert_eq!(text_of_1(&sandbox), text);

    #[cfg(unix)]
    {
        sandbox
            .shell("cp -R other new; rm -r other; mv new other")
            .ok();
        assert_eq!(text_of_1(&sandbox), text);
        sandbox.run(&["recover", "--nothing-lost"]).ok();
        assert_eq!(text_of_1(&sandbox), text);
        sandbox.run(&["gen", "users"]).ok();
    }
}

#[test]
fn a_deleted_key_is_replaced_only_on_the_operators_word() {
    let sandbox = Sandbox::with_settings(SETTINGS);
    sandbox
        .run(&["public", "users", "1"])
        .fails(1, &["not-initialised"]);
    let sandbox = sandbox.init();
    let back = sandbox.run(&["public", "users", "--reverse", "K8RDF2Q9AS8EVD5K"]);
    back.fails(2, &["no public IDs yet"]);
    assert!(!sandbox.path(RECORD).exists());

    let text = text_of_1(&sandbox);
    let backup = fs::read(sandbox.path(RECORD)).unwrap();
    fs::remove_file(sandbox.path(RECORD)).unwrap();
    for rest in [&["1"][..], &["--reverse", &text]] {
        let run = sandbox.run(&[&["public", "users"], rest].concat());
        run.fails(1, &["store-damaged", "backup", "--new-key"]);
    }
    sandbox.write(RECORD, backup);
    assert_eq!(text_of_1(&sandbox), text);

    let new_key = || {
        sandbox
            .run(&["public", "users", "--new-key", "--json"])
            .json()["made"]
            .clone()
    };
    assert_eq!(new_key(), false);
    fs::remove_file(sandbox.path(RECORD)).unwrap();
    assert_eq!(new_key(), true);
    assert_ne!(text_of_1(&sandbox), text);
}

#[test]
#[cfg(unix)]
fn a_restore_from_before_the_key_makes_no_other() {
    let sandbox = Sandbox::with_settings(SETTINGS).init();
    sandbox
        .shell("cp -R ids backup; nivid public users 1; rm -r ids; cp -R backup ids")
        .ok();
    let convert = || sandbox.run(&["public", "users", "1"]);
    convert().fails(1, &["store-went-back"]);
    sandbox.run(&["recover", "--skip", "1000"]).ok();
    sandbox.run(&["recover", "--all-new"]).ok();
    convert().fails(1, &["store-went-back", "--new-key"]);
    sandbox.run(&["public", "users", "--new-key"]).ok();
    convert().ok();
}
