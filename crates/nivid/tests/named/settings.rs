//! Settings from text and from values.

use nivid::ErrorKind::InvalidInput;
use nivid::MemoryStore;
use serde_json::json;

use crate::*;

#[test]
fn a_value_means_what_the_same_file_would() {
    let value = json!({
        "allow_volatile_store": true,
        "generators": { "users": { "kind": "counter", "start": "500", "step": 5 } },
        "server": { "http": "off" },
    });
    let nivid = Nivid::from_value(&value)
        .unwrap()
        .with_store(MemoryStore::new());
    let users = nivid.generator("").unwrap();
    assert_eq!([(); 2].map(|()| users.next_text().unwrap()), ["500", "505"]);
}

#[test]
fn a_mistake_has_its_line_in_text_and_its_generator_in_a_value() {
    let text = "[generators.users]\nkind = 'counter'\nstpe = 2";
    refused(
        Nivid::from_text(text),
        InvalidInput,
        "line 3: unknown key \"stpe\"; did you mean \"step\"",
    );
    let value = json!({ "generators": { "orders": { "lease": 5 } } });
    let error = refused(
        Nivid::from_value(&value),
        InvalidInput,
        "orders: the settings: lease: ",
    );
    assert!(!error.message().contains("line"), "{error}");
    refused(
        Nivid::from_value(&json!({ "store": null })),
        InvalidInput,
        "leave out",
    );
    refused(
        Nivid::from_text("[generators.a]\nstep = 2"),
        InvalidInput,
        "kind = \"counter\"",
    );
}

#[test]
fn a_misplaced_password_is_in_no_message() {
    let url = "postgres://app:hunter2@db/app";
    for text in [
        format!("generators = '{url}'"),
        format!("generators.a = '{url}'"),
        format!("[generators.a]\nfields = '{url}'"),
        format!("[generators.a]\nnode = {{ url = '{url}' }}"),
        format!("[generators.a]\nstore = '{url}'"),
    ] {
        let error = Nivid::from_text(&text).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
    }
    let nivid = Nivid::from_text(&format!("store = '{url}'")).unwrap();
    assert!(!format!("{nivid:?}").contains("hunter2"));
}

#[test]
fn an_empty_list_of_servers_does_not_fall_back_to_a_store() {
    let nivid = Nivid::from_text("servers = ''").unwrap();
    refused(nivid.generator("uuid7"), InvalidInput, "no server");
}

#[test]
fn a_front_end_spells_the_parameters_of_an_error_and_never_a_user_s_text() {
    let route = nivid::query::Route {
        shards: Some("--shards {key}".to_owned()),
        ..Default::default()
    };
    let settings = nivid::config::Settings::default();
    let error = route
        .routing(nivid::config::Scope::all(&settings))
        .unwrap_err();
    assert_eq!(error.parameter(), Some("shards"));
    let error = error
        .with_remedy("or leave out {hash_keys}")
        .context("line 1");
    assert!(error.message().starts_with("line 1: `shards`: "), "{error}");
    let message = error.spelt(str::to_uppercase).message().to_owned();
    assert!(
        message.starts_with("line 1: SHARDS: ") && message.ends_with("; or leave out HASH_KEYS")
    );
    assert!(message.contains("--shards {key}"), "{message}");
}

#[test]
fn the_table_that_a_message_suggests_adds_that_generator() {
    let none = Nivid::from_text("").unwrap();
    for name in [
        "a-1",
        "eu.orders",
        "eu:orders",
        "my ids",
        "it's",
        "a\"b'\\",
        "订单",
        "a\nb]",
    ] {
        let header = nivid::config::table_header(name);
        let error = refused(none.generator(name), ErrorKind::UnknownGenerator, &header);
        let added = Nivid::from_text(&format!("{header}\nkind = 'ulid'")).unwrap();
        assert_eq!(
            added.generator(name).unwrap().next_text().unwrap().len(),
            26
        );
        let suits_a_store = Nivid::from_text(&header).is_ok();
        assert_eq!(error.message().contains("ASCII"), !suits_a_store, "{error}");
    }
}

#[test]
fn a_dotted_name_without_quotes_is_shown_with_them() {
    let text = "[generators.eu.west.orders]\nfields = { datacenter = 1 }";
    refused(
        Nivid::from_text(text),
        InvalidInput,
        "[generators.\"eu.west.orders\"]",
    );
}

#[test]
fn node_takes_ranges_as_text_or_as_a_list() {
    for node in ["'900-901,903'", "['900-901', 903]", "[900, 901, 903]"] {
        let store = MemoryStore::new();
        let text = format!("allow_volatile_store = true\n[generators.a]\nnode = {node}");
        let fleet = [(); 3].map(|()| Nivid::from_text(&text).unwrap().with_store(store.clone()));
        let mut nodes = fleet.each_ref().map(|nivid| {
            let id = nivid.generator("a").unwrap().next_id().unwrap();
            nivid::Layout::default()
                .decode(id)
                .unwrap()
                .field("node")
                .unwrap()
        });
        nodes.sort_unstable();
        assert_eq!(nodes, [900, 901, 903], "{node}");
    }
}

#[test]
fn a_preset_in_any_letter_case_is_stored_as_the_same_definition() {
    let store = MemoryStore::new();
    for (text, name) in [
        ("", "sonyflake"),
        ("[generators.sonyflake]\nlayout = 'SonyFlake'", "sonyflake"),
        ("[generators.sonyflake]\nlayout = 'SONYFLAKE'", "sonyflake"),
    ] {
        let nivid = Nivid::from_text(text).unwrap().with_store(store.clone());
        let generator = nivid.generator(name).unwrap();
        let reading = generator.decode(generator.next_id().unwrap()).unwrap();
        assert_eq!(reading.generator.as_deref(), Some("sonyflake"));
        assert_eq!(reading.layout, "sonyflake");
    }
}
