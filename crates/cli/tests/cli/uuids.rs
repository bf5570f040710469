//! `decode`, `make` and `range` on the kinds without a bit layout. See also docs/concepts/uuids.md.

use serde_json::json;

use crate::sandbox::{Run, Sandbox};

/// From the test vectors of RFC 9562.
const V4: &str = "919108f7-52d1-4320-9bac-f847db4148a8";
const V7: &str = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";

fn nivid(line: &str) -> Run {
    Sandbox::new().run(&line.split(' ').collect::<Vec<_>>())
}

#[test]
fn decode_gives_a_time_or_null_and_touches_no_store() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.run(&["decode", "--json", V7]).json(),
        json!({"id": V7, "layout": "uuid", "unix_ms": 1645557742000i64,
               "time": "2022-02-22T19:22:22.000Z", "fields": {"version": 7}})
    );
    assert_eq!(
        sandbox.run(&["decode", "--json", V4]).json(),
        json!({"id": V4, "layout": "uuid", "unix_ms": null, "time": null, "fields": {"version": 4}})
    );
    assert!(!sandbox.path("state").exists());
}

#[test]
fn decode_tells_mixed_lines_apart_and_names_the_bad_one() {
    let input = format!(
        "\"{V7}\",\r\n1050118621198921728\n000000001111111111111111\n\
         01aryz6s41tsv4rrffq69g5fav\n507c7f79bcf86cd7994f6c0\n"
    );
    let run = Sandbox::new().pipe(&["decode"], input);
    run.fails(2, &["line 5", "23 characters", "an ObjectId has 24"]);
    for label in [" uuid ", " twitter ", " objectid ", " ulid "] {
        assert!(run.stdout.contains(label), "{}", run.stdout);
    }
}

#[test]
fn decode_flags_the_future_and_shows_a_zone() {
    let run = nivid("decode --json --zone +08:00 FFFFFFFF1111111111111111").json();
    assert_eq!(run["flags"], json!(["future"]));
    assert_eq!(run["local_time"], "2106-02-07T14:28:15.000+08:00");
}

#[test]
fn what_is_made_decodes_to_its_time() {
    for layout in ["uuid7", "ulid", "objectid"] {
        let made = nivid(&format!("make --layout {layout} --time 1645557742"));
        let decoded = nivid(&format!("decode --json {}", made.ok().trim())).json();
        assert_eq!(decoded["unix_ms"], 1645557742000i64, "{layout}");
    }
}

#[test]
fn what_these_kinds_cannot_do_is_refused_with_the_reason() {
    for (line, reason) in [
        ("make --layout uuid4 --time now", "holds no time"),
        ("make --layout ulid --time now node=1", "node=1"),
        ("make --layout ulid --time now --encoding hex", "--encoding"),
        ("make --layout ulid --time now --tick 1s", "--tick"),
        ("make --layout uuid7 --time 1969-12-31", "outside"),
        ("range --layout objectid --from now --to 2107-01-01", "2106"),
        ("range --layout ulid --from now --to 2020-01-01", "empty"),
        ("decode --layout ulid 1050118621198921728", "a ULID has 26"),
        ("layout ulid", "no layout of 64 bits"),
    ] {
        nivid(line).fails(2, &[reason]);
    }
}

#[test]
fn a_generator_gives_its_kind_to_make_range_and_decode() {
    let sandbox = Sandbox::with_settings("[generators.events]\nkind = 'ulid'\n");
    let id = sandbox.run(&["gen"]).ok().trim().to_owned();
    let decoded = sandbox
        .run(&["decode", "--generator", "events", "--json", &id])
        .json();
    assert_eq!(decoded["generator"], "events");
    let range = sandbox.run(&["range", "--from", "2020-01-01", "--to", "2200-01-01"]);
    let (min, max) = range.ok().trim().split_once(' ').unwrap();
    assert!((min..=max).contains(&id.as_str()), "{min} {id} {max}");
    let made = sandbox.run(&["make", "--generator", "objectid", "--time", "1350336377"]);
    assert_eq!(made.ok(), "507c7f790000000000000000\n");
}

#[test]
fn a_serial_gives_back_its_date_and_a_mistyped_one_is_caught() {
    let sandbox = Sandbox::with_settings(
        "[generators.invoices]\nkind = 'serial'\nzone = 'Asia/Shanghai'\n\
         template = 'INV-{date:%Y%m%d}-{seq:4}{check}'\n",
    );
    let decode =
        |serial: &str| sandbox.run(&["decode", "--generator", "invoices", "--json", serial]);
    let runs = (0..10).map(|check| decode(&format!("INV-20201225-0042{check}")));
    let (right, wrong): (Vec<_>, Vec<_>) = runs.partition(|run| !run.stdout.is_empty());
    assert_eq!(right.len(), 1);
    wrong[0].fails(2, &["check digit"]);
    let reading = right[0].json();
    assert_eq!(reading["date"], "2020-12-25");
    assert_eq!(reading["time"], "2020-12-24T16:00:00.000Z");

    let serial = reading["id"].as_str().unwrap();
    let guessed = sandbox.run(&["decode", serial]);
    assert_eq!(
        guessed.ok(),
        format!("{serial}  2020-12-25  invoices  number=42 zone=Asia/Shanghai\n")
    );
}

#[test]
fn a_counter_holds_only_its_number() {
    let counted = nivid("decode --generator counter 7");
    assert_eq!(counted.ok(), "7  no time  counter  number=7\n");
    nivid("make --generator counter --time now").fails(2, &["is a counter"]);
}
