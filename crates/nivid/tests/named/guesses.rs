//! Decoding with no generator named, among several.

use nivid::config::{Scope, Settings};
use nivid::query::{Decode, LayoutChoice, Make, Route};
use serde_json::{Value, json};

const SETTINGS: &str = r#"
[generators.events]
[generators.orders]
layout = "time:41,node:4,shard:8,sequence:10"
epoch = "2026-01-01"
[generators.users]
kind = "counter"
[generators.invoices]
kind = "serial"
template = "INV-{date:%Y%m%d}-{seq:4}{check}"
zone = "Asia/Shanghai"
[generators.receipts]
kind = "serial"
template = "{date:%y%m%d}{seq:4}{check}"
zone = "UTC"
[generators.seats]
kind = "serial"
template = "{seq:6}"
"#;

fn settings() -> Settings {
    Settings::from_text(SETTINGS).unwrap()
}

fn decode(text: &str) -> Result<Value, String> {
    let decoder = Decode::default().decoder(Scope::all(&settings())).unwrap();
    let decoding = decoder.decode(text).map_err(|error| error.to_string())?;
    Ok(serde_json::to_value(decoding).unwrap())
}

fn made(generator: Option<&str>, layout: Option<&str>, time: &str) -> String {
    let make = Make {
        time: time.into(),
        choice: LayoutChoice {
            generator: generator.map(Into::into),
            layout: layout.map(Into::into),
            ..LayoutChoice::default()
        },
        ..Make::default()
    };
    make.run(Scope::all(&settings())).unwrap().id
}

/// `start` with the one check digit that `generator` accepts, and with another.
fn checked(start: &str, generator: &str) -> (String, String) {
    let is_read = |text: &String| {
        decode(text).is_ok_and(|it| {
            it["generator"] == generator || it["candidates"][0]["generator"] == generator
        })
    };
    let all = (0..10).map(|digit| format!("{start}{digit}"));
    let (mut right, mut wrong): (Vec<_>, Vec<_>) = all.partition(is_read);
    assert_eq!(right.len(), 1, "{right:?}");
    (right.remove(0), wrong.remove(0))
}

#[test]
fn the_generator_that_reads_an_id_nearest_to_now_is_first_and_not_certain() {
    for time in ["now", "2026-02-01"] {
        let decoded = decode(&made(Some("orders"), None, time)).unwrap();
        let candidates = decoded["candidates"].as_array().unwrap();
        assert_eq!(candidates[0]["generator"], "orders");
        assert!(candidates[1..].iter().any(|it| it["generator"] == "events"));
        let flags = decoded["flags"].as_array().unwrap();
        assert!(flags.contains(&json!("ambiguous")));
    }
    let decoded = decode(&made(Some("events"), None, "2026-02-01")).unwrap();
    assert_eq!(decoded["candidates"][0]["generator"], "events");
    assert!(!decoded["flags"].to_string().contains("ambiguous"));
}

#[test]
fn a_preset_that_reads_an_id_as_fresh_comes_before_a_generator_that_does_not() {
    let decoded = decode(&made(None, Some("discord"), "now")).unwrap();
    assert_eq!(decoded["candidates"][0]["layout"], "discord");
}

#[test]
fn routing_never_guesses_among_generators() {
    let route = Route {
        shards: Some("4x16".into()),
        ..Route::default()
    };
    let error = route.routing(Scope::all(&settings())).unwrap_err();
    assert!(error.message().contains("several generators"), "{error}");
}

#[test]
fn a_serial_has_its_date_and_zone_also_if_it_is_digits_alone() {
    let invoice = decode(&checked("INV-20260301-0042", "invoices").0).unwrap();
    assert_eq!(invoice["date"], "2026-03-01");
    assert_eq!(invoice["zone"], "Asia/Shanghai");

    let receipt = decode(&checked("2603010042", "receipts").0).unwrap();
    assert_eq!(receipt["candidates"][0]["date"], "2026-03-01");
    assert_eq!(receipt["candidates"][0]["zone"], "UTC");
    assert_eq!(receipt.get("mistyped"), None);

    let seat = &decode("004001").unwrap()["candidates"][0];
    assert_eq!([&seat["generator"], &seat["id"]], ["seats", "004001"]);
}

#[test]
fn a_small_number_is_a_counter_s_before_it_is_a_layout_s_first_day() {
    for number in ["7", "50000000"] {
        let first = &decode(number).unwrap()["candidates"][0];
        assert_eq!(first["generator"], "users");
        assert_eq!(first["fields"]["number"], number);
        assert_eq!(first["time"], Value::Null);
    }
}

#[test]
fn a_mistyped_serial_is_told_which_check_failed() {
    let (right, wrong) = checked("INV-20260301-0042", "invoices");
    for (text, check) in [
        (wrong, "fails its check digit"),
        (right.replace("INV", "IMV"), "expected 'N' at character 2"),
        (right.to_lowercase(), "expected 'I' at character 1"),
        (right.replace("0042", "042"), "a digit at character 18"),
        (right.replace("0042", "OO42"), "a digit at character 14"),
        ("INV-2026".into(), "a digit at character 9"),
    ] {
        let error = decode(&text).unwrap_err();
        assert!(
            error.contains("`invoices`") && error.contains(check),
            "{error}"
        );
    }
    let errors = (0..10).map(|digit| decode(&format!("INV-20260231-0042{digit}")).unwrap_err());
    assert_eq!(errors.filter(|it| it.contains("calendar")).count(), 1);

    let digits = decode(&checked("2603010042", "receipts").1).unwrap();
    let why = digits["mistyped"].as_str().unwrap();
    assert!(why.contains("`receipts`") && why.contains("check digit"));
    assert!(!decode("hello").unwrap_err().contains("serial"));
}
