use nivid::Layout;

use crate::sandbox::{Run, Sandbox, field, now_unix_ms};

const ORDERS: &str = "[generators.orders]\nlayout = 'twitter'\nfields = { datacenter = 3 }\n";

fn gen_with(sandbox: &Sandbox, args: &[&str], variables: &[(&str, &str)]) -> Run {
    let mut command = sandbox.command(&[&["gen"], args].concat());
    command.envs(variables.iter().copied());
    command.output().unwrap().into()
}

#[test]
fn a_store_flag_beats_the_environment_which_beats_the_file() {
    let sandbox = Sandbox::with_settings("store = 'file'");
    let created = || ["flag", "variable", "file"].map(|name| sandbox.path(name).exists());
    let variable = [("NIVID_STORE", "variable")];
    gen_with(&sandbox, &["--store", "file:flag"], &variable).ok();
    assert_eq!(created(), [true, false, false]);
    gen_with(&sandbox, &[], &variable).ok();
    assert_eq!(created(), [true, true, false]);
    gen_with(&sandbox, &[], &[("NIVID_STORE", "")]).ok();
    assert_eq!(created(), [true, true, true]);
    assert!(!sandbox.path("state").exists());
}

#[test]
fn a_config_flag_beats_the_environment_which_beats_the_default_file() {
    let sandbox = Sandbox::with_settings("[generators.a]\nnode = 1");
    sandbox.write("variable.toml", "[generators.a]\nnode = 2");
    sandbox.write("flag.toml", "[generators.a]\nnode = 3");
    let node = |run: Run| field("snowflake", run.ids()[0], "node");
    let variable = [("NIVID_CONFIG", "variable.toml")];
    assert_eq!(node(gen_with(&sandbox, &[], &[])), 1);
    assert_eq!(node(gen_with(&sandbox, &[], &variable)), 2);
    let flag = ["--config", "flag.toml"];
    assert_eq!(node(gen_with(&sandbox, &flag, &variable)), 3);
}

#[test]
fn a_named_file_must_exist_and_be_a_file() {
    let sandbox = Sandbox::new();
    gen_with(&sandbox, &["--config", "no.toml"], &[]).fails(2, &["no.toml", "does not exist"]);
    gen_with(&sandbox, &[], &[("NIVID_CONFIG", ".")]).fails(2, &["cannot read"]);
    for url in ["mysql://app:hunter2@db/app", "redis:/db?password=hunter2"] {
        let run = gen_with(&sandbox, &[], &[("NIVID_CONFIG", url)]);
        run.fails(2, &["looks like a store's URL"]);
        assert!(!run.stderr.contains("hunter2"));
    }
}

#[test]
fn a_relative_store_starts_from_the_file_that_names_it() {
    let sandbox = Sandbox::new();
    sandbox.write("etc/app.toml", "store = 'ids'");
    sandbox.run(&["gen", "--config", "etc/app.toml"]).ok();
    assert!(sandbox.path("etc/ids").is_dir() && !sandbox.path("ids").exists());
}

#[test]
#[cfg(unix)]
fn a_tilde_is_the_home_directory_and_a_file_url_is_a_path() {
    let sandbox = Sandbox::with_settings("store = '~/ids'");
    let home = sandbox.path("home").display().to_string();
    gen_with(&sandbox, &[], &[("HOME", &home)]).ok();
    gen_with(&sandbox, &["--store", &format!("file://{home}/url")], &[]).ok();
    assert!(sandbox.path("home/ids").is_dir() && sandbox.path("home/url").is_dir());
}

#[test]
fn namespaces_are_separate_stores() {
    let sandbox = Sandbox::new();
    let stores = ["ids?namespace=a", "file:ids?namespace=b", "ids"];
    let [a, b, plain] = stores.map(|store| {
        sandbox.run(&["gen", "--store", store]).ok();
        sandbox.run(&["status", "--json", "--store", store]).json()["store"]["id"].clone()
    });
    assert!(a != b && a != plain && b != plain);
    let run = sandbox.run(&["gen", "--store", "ids?namespace=../x"]);
    run.fails(2, &["namespace"]);
}

#[test]
fn the_default_store_is_announced_once() {
    let sandbox = Sandbox::new();
    sandbox.run(&["status"]).ok();
    assert!(sandbox.run(&["gen"]).stderr.contains("on this host only"));
    assert!(sandbox.path("state/nivid").is_dir());
    assert_eq!(sandbox.run(&["gen"]).stderr, "");
}

#[test]
fn under_kubernetes_the_default_store_is_refused() {
    let sandbox = Sandbox::new();
    let pod = [("KUBERNETES_SERVICE_HOST", "127.0.0.1")];
    gen_with(&sandbox, &[], &pod).fails(2, &["Kubernetes", "--store"]);
    assert_eq!(gen_with(&sandbox, &["uuid7"], &pod).ok().len(), 37);
    assert_eq!(gen_with(&sandbox, &["--store", "ids"], &pod).stderr, "");
}

#[test]
fn a_file_saved_on_windows_works() {
    let text = format!("\u{feff}{}", ORDERS.replace('\n', "\r\n"));
    let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [text.into_bytes(), little, big] {
        let sandbox = Sandbox::new();
        sandbox.write("nivid.toml", bytes);
        let id = sandbox.run(&["gen"]).ids()[0];
        assert_eq!(field("twitter", id, "datacenter"), 3);
    }
}

#[test]
fn every_key_is_accepted() {
    let sandbox = Sandbox::with_settings(
        r#"[generators.orders]
        kind = "snowflake"
        layout = "time:39,region:3,node:5,sequence:8,shard:8"
        epoch = 2024-01-01
        tick = "10ms"
        fields = { region = "${REGION}" }
        node = "30-31"
        pool = "x"
        lease = "1min"
        max_ahead = 0
        max_step = "0"
        max_skew = "1s"
        timeout = "20s"
        on_rollback = "refuse"
        clock = "ticker"
        hash_keys = true"#,
    );
    let id = gen_with(&sandbox, &["--key", "123456789"], &[("REGION", "5")]).ids()[0];
    let bits = id.as_u64();
    // The CRC-32 of "123456789" is 0xcbf43926.
    assert_eq!((bits >> 21 & 7, bits >> 17 & 15, bits & 255), (5, 15, 0x26));
    let unix_ms = 1_704_067_200_000 + (id.as_i64() >> 24) * 10;
    assert!((unix_ms - now_unix_ms()).abs() < 60_000);
}

#[test]
fn an_epoch_means_the_same_in_every_spelling_and_zone() {
    let sandbox = Sandbox::new();
    let layout = Layout::from_parts("snowflake", Some(1_704_067_200_000), None).unwrap();
    for (epoch, zone) in [
        ("2024-01-01", "UTC"),
        ("2024-01-01", "Asia/Shanghai"),
        ("'2024-01-01'", "America/New_York"),
        ("2024-01-01T08:00:00+08:00", "UTC"),
        ("1_704_067_200_000", "UTC"),
    ] {
        sandbox.write("nivid.toml", format!("[generators.a]\nepoch = {epoch}"));
        let id = gen_with(&sandbox, &[], &[("TZ", zone)]).ids()[0];
        assert!((layout.decode(id).unwrap().unix_ms() - now_unix_ms()).abs() < 60_000);
    }
}

#[test]
fn a_host_list_gives_this_hosts_place() {
    let sandbox = Sandbox::with_settings("[generators.a]\nnode = ['other', '127.0.0.1']");
    let id = sandbox.run(&["gen"]).ids()[0];
    assert_eq!(field("snowflake", id, "node"), 1);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let cases: [(&str, &[&str]); 15] = [
        ("layuot = 'js'", &["layuot", "did you mean \"layout\""]),
        ("zzz = 1", &["zzz", "the nearest is"]),
        ("store = 'ids'", &["top of the file"]),
        ("kind = 'flake'", &["flake", "snowflake"]),
        ("layout = 'twiter'", &["twiter", "twitter"]),
        ("layout = 'time:50,sequence:20'", &["64"]),
        ("layout = ['js']", &["not a list"]),
        ("lease = 5", &["lease", "unit"]),
        ("node = 1024", &["1024"]),
        ("node = -1", &["-1"]),
        ("fields = { region = 1 }", &["region"]),
        ("fields = 3", &["table"]),
        ("clock = 'fast'", &["fast", "exact or ticker"]),
        ("pool = '${NIVID_TEST_UNSET}'", &["NIVID_TEST_UNSET"]),
        ("pool = 'x", &["not valid TOML"]),
    ];
    for (line, phrases) in cases {
        let run = Sandbox::with_settings(&format!("# ids\n[generators.a]\n{line}\n")).run(&["gen"]);
        run.fails(2, phrases);
        run.fails(2, &["nivid.toml, line 3"]);
    }
    let run = Sandbox::with_settings("\nstroe = 'ids'").run(&["gen"]);
    run.fails(2, &["line 2", "did you mean \"store\""]);
    let run = Sandbox::with_settings("[generators.a]\nepoch = 2999-01-01").run(&["gen"]);
    run.fails(2, &["2999"]);
}

#[test]
fn with_generators_in_the_file_no_other_name_works() {
    let sandbox = Sandbox::with_settings(&format!("{ORDERS}[generators.refunds]"));
    sandbox.run(&["gen", "refunds"]).ok();
    sandbox.run(&["gen"]).fails(2, &["orders, refunds"]);
    let run = sandbox.run(&["gen", "order"]);
    run.fails(2, &["did you mean \"orders\""]);
    sandbox.run(&["gen", "snowflake"]).fails(2, &["snowflake"]);
}

#[test]
fn a_changed_definition_is_refused() {
    let sandbox = Sandbox::with_settings(ORDERS);
    sandbox.run(&["gen"]).ok();
    sandbox.write("nivid.toml", format!("{ORDERS}epoch = 2020-01-01"));
    sandbox.run(&["gen"]).fails(1, &["definition-mismatch"]);
}

#[test]
fn store_id_refuses_any_other_store() {
    let sandbox = Sandbox::new();
    sandbox.run(&["gen"]).ok();
    let id = sandbox.run(&["status", "--json"]).json()["store"]["id"].clone();
    sandbox.write("nivid.toml", format!("store_id = {id}"));
    sandbox.run(&["gen"]).ok();
    let run = sandbox.run(&["gen", "--store", "other"]);
    run.fails(1, &["wrong-store"]);
    let run = sandbox.run(&["status", "--store", "other"]);
    assert_eq!(run.code, Some(1), "{run:?}");
}

#[test]
fn a_password_is_never_printed_nor_made_a_directory() {
    for store in [
        "mongodb://app:hunter2@127.0.0.1/app",
        "jdbc:postgresql://127.0.0.1/app?password=hunter2",
        "app:hunter2@127.0.0.1/app",
        "host=127.0.0.1 password=hunter2",
    ] {
        let sandbox = Sandbox::new();
        let mut runs = vec![
            gen_with(&sandbox, &["--store", store], &[]),
            gen_with(&sandbox, &[], &[("NIVID_STORE", store)]),
        ];
        for line in [
            format!("store = '{store}'"),
            format!("store = '{store}"),
            format!("stor = '{store}'"),
            format!("store = ['{store}']"),
        ] {
            sandbox.write("nivid.toml", line);
            runs.push(sandbox.run(&["gen"]));
        }
        for run in runs {
            assert_eq!(run.code, Some(2), "{run:?}");
            assert!(!run.stderr.contains("hunter2"), "{run:?}");
        }
        let help = gen_with(&sandbox, &["--help"], &[("NIVID_STORE", store)]);
        assert!(!help.ok().contains("hunter2"));
        assert_eq!(sandbox.path("").read_dir().unwrap().count(), 1);
    }
}

#[test]
fn the_stores_variables_are_needed_only_to_use_that_store() {
    let sandbox = Sandbox::with_settings(&format!("store = '${{NIVID_TEST_UNSET}}'\n{ORDERS}"));
    sandbox.run(&["gen"]).fails(2, &["NIVID_TEST_UNSET"]);
    let id = sandbox.run(&["gen", "--store", "ids"]).ids()[0].to_string();
    sandbox.run(&["decode", "--generator", "orders", &id]).ok();
}

#[test]
fn a_store_that_is_a_file_is_a_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("ids", "");
    let run = sandbox.run(&["gen", "--store", "ids"]);
    assert!(run.code != Some(0) && run.stderr.contains("ids"), "{run:?}");
}

#[test]
fn gbk_is_taken_in_a_comment_and_refused_in_a_value() {
    let sandbox = Sandbox::new().init();
    sandbox.write(
        "nivid.toml",
        b"# \xd6\xd0\xce\xc4\r\n[generators.users]\r\nkind = 'counter'",
    );
    assert_eq!(sandbox.run(&["gen"]).ok(), "1\n");
    sandbox.write("nivid.toml", b"store = '\xd6\xd0\xce\xc4'");
    sandbox
        .run(&["gen"])
        .fails(2, &["line 1", "save the file as UTF-8"]);
}

#[test]
fn a_url_in_store_id_is_refused_and_not_shown() {
    let run = Sandbox::with_settings("store_id = 'mysql://app:hunter2@db/app'").run(&["gen"]);
    run.fails(2, &["store_id", "goes in `store`"]);
    assert!(!run.stderr.contains("hunter2"), "{run:?}");
}
