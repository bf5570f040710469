//! UUIDs, ULIDs and ObjectIds: published ones, spellings, bounds, and what other libraries say.

use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use nivid::{FieldValue, ObjectId, StandardId, StandardKind, Ulid, Uuid};
use proptest::prelude::*;

const TIMED: [StandardKind; 3] = [
    StandardKind::Uuid7,
    StandardKind::Ulid,
    StandardKind::ObjectId,
];

fn read(text: &str) -> StandardId {
    text.parse().unwrap()
}

fn now_ms() -> i64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_millis() as i64
}

#[test]
fn published_ids_give_their_published_times() {
    for (text, format, unix_ms) in [
        // RFC 9562, appendices A and B: versions 1 and 3 to 8.
        (
            "C232AB00-9414-11EC-B3C8-9F6BDECED846",
            "uuid",
            Some(1645557742000),
        ),
        ("5df41881-3aed-3515-88a7-2f4a814cf09e", "uuid", None),
        ("919108f7-52d1-4320-9bac-f847db4148a8", "uuid", None),
        ("2ed6657d-e927-568b-95e1-2665a8aea6a2", "uuid", None),
        (
            "1EC9414C-232A-6B00-B3C8-9F6BDECED846",
            "uuid",
            Some(1645557742000),
        ),
        (
            "017F22E2-79B0-7CC3-98C4-DC0C0C07398F",
            "uuid",
            Some(1645557742000),
        ),
        ("2489E9AD-2EE2-8E00-8EC9-32D5F69181C0", "uuid", None),
        // The manual of PostgreSQL 18.
        (
            "019535d9-3df7-79fb-b466-fa907fa17f9e",
            "uuid",
            Some(1740365184503),
        ),
        // The README of ulid/javascript.
        ("01ARYZ6S41TSV4RRFFQ69G5FAV", "ulid", Some(1469918176385)),
        // MongoDB's manual, and the tests of its Go driver.
        ("507c7f79bcf86cd7994f6c0e", "objectid", Some(1350336377000)),
        ("000000001111111111111111", "objectid", Some(0)),
        ("7FFFFFFF1111111111111111", "objectid", Some(2147483647000)),
        ("FFFFFFFF1111111111111111", "objectid", Some(4294967295000)),
    ] {
        let id = read(text);
        assert_eq!((id.format(), id.unix_ms()), (format, unix_ms), "{text}");
        assert!(id.to_string().eq_ignore_ascii_case(text));
    }
}

#[test]
fn a_version_2_uuid_shows_its_local_id_and_a_rough_time() {
    let id = read("000003e8-9414-21ec-b300-9f6bdeced846");
    assert!(
        id.fields()
            .contains(&("local_id", FieldValue::Number(1000)))
    );
    assert!((0..430_000).contains(&(1645557742000 - id.unix_ms().unwrap())));
}

#[test]
fn another_variant_has_no_version_and_no_time() {
    let id = read("c232ab00-9414-11ec-c3c8-9f6bdeced846");
    assert_eq!(id.unix_ms(), None);
    assert_eq!(
        id.fields(),
        [("variant", FieldValue::Text("microsoft".into()))]
    );
}

#[test]
fn the_usual_spellings_are_one_id() {
    let plain = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
    for text in [
        "{017F22E2-79B0-7CC3-98C4-DC0C0C07398F}",
        "URN:UUID:017f22e2-79b0-7cc3-98c4-dc0c0c07398f",
        "017f22e279b07cc398c4dc0c0c07398f",
        "{017f22e279b07cc398c4dc0c0c07398f}",
        "0x017F22E279B07CC398C4DC0C0C07398F",
        " UUID('017f22e2-79b0-7cc3-98c4-dc0c0c07398f'),",
    ] {
        assert_eq!(read(text).to_string(), plain, "{text}");
    }
    for text in [
        "ObjectId(\"507c7f79bcf86cd7994f6c0e\")",
        "new ObjectId('507C7F79BCF86CD7994F6C0E')",
    ] {
        assert_eq!(read(text).to_string(), "507c7f79bcf86cd7994f6c0e");
    }
}

#[test]
fn a_damaged_id_is_refused_with_what_is_wrong() {
    for (text, reason) in [
        ("80000000000000000000000ABC", "does not fit"),
        ("01ARYZ6S41TSV4RRFFQ69G5FAU", "'U'"),
        ("507c7f79bcf86cd7994f6c0g", "'g'"),
        ("ObjectId(\"507c\")", "has 4 digits"),
        ("017f22e2-79b0-7cc3-98c4-dc0c0c07398", "has 31 digits"),
        ("017f22e279-b0-7cc3-98c4-dc0c0c07398f", "hyphens"),
        ("017f22e2-79b0-7cc3-98c4-dc0c0c07398é", "'é'"),
    ] {
        let error = text.parse::<StandardId>().unwrap_err();
        assert!(error.message().contains(reason), "{error}");
    }
}

#[test]
fn new_ids_lie_in_the_range_of_their_time() {
    for kind in TIMED {
        // A reading of the clock may be trusted a little too long.
        let (before, id, after) = (now_ms() - 50, kind.next_id().unwrap(), now_ms());
        assert!(kind.range(before, after + 1).unwrap().contains(&id), "{id}");
    }
}

#[test]
fn ids_are_strings_in_json() {
    let ids = (
        nivid::uuid7().unwrap(),
        nivid::ulid().unwrap(),
        nivid::object_id().unwrap(),
    );
    let json = serde_json::to_string(&ids).unwrap();
    assert_eq!(json, format!(r#"["{}","{}","{}"]"#, ids.0, ids.1, ids.2));
    assert_eq!(
        serde_json::from_str::<(Uuid, Ulid, ObjectId)>(&json).unwrap(),
        ids
    );
}

#[test]
#[ignore = "needs python3; run scripts/test"]
fn python_reads_our_uuids_and_we_read_its() {
    const SCRIPT: &str = "import sys, uuid; u = uuid.uuid1(0x0123456789ab, 77); \
        print(*(uuid.UUID(a).version for a in sys.argv[1:]), u.urn, (u.time - 0x01b21dd213814000) // 10000)";
    let ours = [nivid::uuid4(), nivid::uuid7()].map(|id| id.unwrap().to_string());
    let output = Command::new("python3")
        .args(["-c", SCRIPT])
        .args(ours)
        .output();
    let said = String::from_utf8(output.expect("python3 is missing").stdout).unwrap();
    let ["4", "7", theirs, unix_ms] = said.split_whitespace().collect::<Vec<_>>()[..] else {
        panic!("Python said {said:?}");
    };
    assert_eq!(read(theirs).unix_ms(), Some(unix_ms.parse().unwrap()));
    let fields = read(theirs)
        .fields()
        .into_iter()
        .map(|(_, part)| part.to_string());
    assert_eq!(fields.collect::<Vec<_>>(), ["1", "77", "0123456789ab"]);
}

proptest! {
    #[test]
    fn bson_agrees_on_every_object_id(bytes: [u8; 12]) {
        let (ours, theirs) = (ObjectId::from_bytes(bytes), bson::oid::ObjectId::from_bytes(bytes));
        prop_assert_eq!(ours.to_string(), theirs.to_hex());
        prop_assert_eq!(ours.unix_ms(), theirs.timestamp().timestamp_millis());
        prop_assert_eq!(read(&theirs.to_hex()), StandardId::ObjectId(ours));
    }

    #[test]
    fn ulids_come_back_from_text_that_sorts_as_they_do(a: [u8; 16], b: [u8; 16]) {
        let [a, b] = [a, b].map(Ulid::from_bytes);
        prop_assert_eq!(read(&a.to_string().to_lowercase()), StandardId::Ulid(a));
        prop_assert_eq!(a.cmp(&b), a.to_string().cmp(&b.to_string()));
    }

    #[test]
    fn a_range_ends_just_before_its_end(second in 1..=1_i64 << 32) {
        for kind in TIMED {
            let (from, to) = (second * 1000 - 1000, second * 1000);
            let range = kind.range(from, to).unwrap();
            let tick_ms = kind.tick().unwrap().as_millis() as i64;
            prop_assert_eq!(range.start().unix_ms(), Some(from));
            prop_assert_eq!(range.end().unix_ms(), Some(to - tick_ms));
        }
    }

    #[test]
    fn any_text_is_read_as_itself_or_refused(text in "[0-9a-fé{}()\"U-]{0,40}") {
        if let Ok(id) = text.parse::<StandardId>() {
            prop_assert_eq!(read(&id.to_string()), id);
        }
    }
}
