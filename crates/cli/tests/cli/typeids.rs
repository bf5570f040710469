//! The kind `typeid`. The vectors are from version 0.3.0 of github.com/jetify-com/typeid's `spec`.

use nivid::{Ulid, Uuid};
use serde_json::json;

use crate::sandbox::{Run, Sandbox, now_unix_ms};

const USERS: &str = "[generators.users]\nkind = 'typeid'\nprefix = 'user'\n";
const SUFFIX: &str = "01h455vb4pex5vsknk084sn02q";

fn run(sandbox: &Sandbox, line: &str) -> Run {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

#[test]
fn the_valid_vectors_decode_and_are_written_back_alike() {
    let sandbox = Sandbox::new();
    for (id, prefix, uuid) in [
        ("00000000000000000000000000", None, 0),
        ("00000000000000000000000001", None, 1),
        ("0000000000000000000000000a", None, 10),
        ("0000000000000000000000000g", None, 16),
        ("00000000000000000000000010", None, 32),
        ("7zzzzzzzzzzzzzzzzzzzzzzzzz", None, u128::MAX),
        (
            "prefix_0123456789abcdefghjkmnpqrs",
            Some("prefix"),
            0x0110c853_1d09_52d8_d73e_1194e95b5f19,
        ),
        (
            "prefix_01h455vb4pex5vsknk084sn02q",
            Some("prefix"),
            0x01890a5d_ac96_774b_bcce_b302099a8057,
        ),
        ("pre_fix_00000000000000000000000000", Some("pre_fix"), 0),
    ] {
        let read = run(&sandbox, &format!("decode --json --layout typeid {id}")).json();
        assert_eq!(read["id"], id);
        assert_eq!(read["fields"]["prefix"].as_str(), prefix);
        assert_eq!(read["fields"]["uuid"], Uuid::from_u128(uuid).to_string());
    }
}

#[test]
fn the_invalid_vectors_are_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    let refused = |id: &str, reason| {
        (sandbox.run(&["decode", "--layout", "typeid", id])).fails(2, &[reason]);
    };
    let long = "a".repeat(64);
    for prefix in [
        "PREFIX", "12345", "pre.fix", "préfix", "  prefix", &long, "_prefix", "prefix_",
    ] {
        refused(&format!("{prefix}_{:026}", 0), "a letter at each end");
    }
    for (id, reason) in [
        ("_00000000000000000000000000", "starts with _"),
        ("_", "starts with _"),
        ("", "0 characters"),
        ("prefix_", "0 characters"),
        ("prefix_1234567890123456789012345", "25 characters"),
        ("prefix_123456789012345678901234567", "27 characters"),
        ("prefix_1234567890123456789012345 ", "' '"),
        ("prefix_0123456789ABCDEFGHJKMNPQRS", "'A'"),
        ("prefix_123456789-123456789-123456", "'-'"),
        ("prefix_ooooooiiiiiiuuuuuuulllllll", "'o'"),
        ("prefix_i23456789ol23456789oi23456", "'i'"),
        ("prefix_123456789-0123456789-0123456", "'-'"),
        ("prefix_8zzzzzzzzzzzzzzzzzzzzzzzzz", "128 bits"),
    ] {
        refused(id, reason);
    }
}

#[test]
fn new_ones_are_rising_uuid7s_and_need_no_store() {
    let sandbox = Sandbox::with_settings(USERS);
    for (name, start) in [("typeid", ""), ("users", "user_")] {
        let issued = run(&sandbox, &format!("gen {name} -n 5000"));
        let ids: Vec<_> = issued.ok().lines().collect();
        assert!(ids.len() == 5000 && ids.is_sorted_by(|a, b| a < b));
        let suffix = ids[0].strip_prefix(start).unwrap();
        assert_eq!(suffix, suffix.to_lowercase());
        let bits: Ulid = suffix.parse().unwrap();
        assert_eq!(Uuid::from(bits).get_version_num(), 7);
        assert!((bits.unix_ms() - now_unix_ms()).abs() < 60_000);
    }
    assert!(!sandbox.path("state").exists());
}

#[test]
fn a_prefix_shows_the_format_even_at_the_length_of_a_uuid() {
    let sandbox = Sandbox::new();
    let id = format!("order_{SUFFIX}");
    assert_eq!(
        run(&sandbox, &format!("decode --json \"{id}\",")).json(),
        json!({"id": id, "layout": "typeid", "unix_ms": 1688096058518i64,
               "time": "2023-06-30T03:34:18.518Z",
               "fields": {"prefix": "order", "uuid": "01890a5d-ac96-774b-bcce-b302099a8057",
                          "version": 7}})
    );
    run(&sandbox, &format!("decode Order_{SUFFIX}")).fails(2, &["a TypeID's prefix"]);
}

#[test]
fn without_a_prefix_it_is_a_ulid_too_and_decode_says_so() {
    let sandbox = Sandbox::new();
    let both = run(&sandbox, &format!("decode --json {SUFFIX}"));
    assert!(both.stderr.contains("--layout typeid"), "{both:?}");
    let both = both.json();
    assert_eq!(both["layout"], "ulid");
    assert_eq!(both["flags"], json!(["ambiguous"]));
    assert_eq!(both["also"][0]["id"], SUFFIX);
    assert_eq!(both["also"][0]["unix_ms"], both["unix_ms"]);
    for ulid in [&SUFFIX.to_uppercase(), "01aryz6s41tsv4rrffq69g5fav"] {
        let only = run(&sandbox, &format!("decode --json {ulid}")).json();
        assert_eq!((only.get("flags"), only.get("also")), (None, None));
    }
}

#[test]
fn a_generator_reads_and_makes_only_its_own_prefix() {
    let sandbox = Sandbox::with_settings(USERS);
    let decode = |line: String| run(&sandbox, &format!("decode --json --generator {line}"));
    assert_eq!(
        decode(format!("users user_{SUFFIX}")).json()["generator"],
        "users"
    );
    decode(format!("users order_{SUFFIX}")).fails(2, &["\"order\"", "\"user\""]);
    decode(format!("users {SUFFIX}")).fails(2, &["no prefix"]);
    decode(format!("typeid user_{SUFFIX}")).fails(2, &["--layout typeid"]);

    let made = run(&sandbox, "make --time 1688096058518");
    assert_eq!(made.ok(), "user_01h455vb4pe008000000000000\n");
    let range = run(&sandbox, "range --from 1688096058518 --to 1688096058519");
    assert_eq!(
        range.ok(),
        "user_01h455vb4pe008000000000000 user_01h455vb4pfzzvzzzzzzzzzzzz\n"
    );
}

#[test]
fn a_bad_prefix_in_the_settings_is_refused_with_its_line() {
    let sandbox = Sandbox::with_settings(&USERS.replace("'user'", "'User1'"));
    run(&sandbox, "gen").fails(2, &["line 3", "\"User1\"", "a-z and _"]);
}

#[test]
fn audit_finds_repeats_and_tells_prefixes_apart() {
    let sandbox = Sandbox::with_settings(USERS);
    let audit = |flags: &[&str], input: &str, code| {
        let run = sandbox.pipe(&[&["audit", "--json"], flags].concat(), input);
        run.fails(code, &[]);
        serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()
    };
    let input = format!("user_{SUFFIX}\norder_{SUFFIX}\nuser_{SUFFIX}\n");
    for flags in [&[][..], &["--layout", "typeid"]] {
        let report = audit(flags, &input, 1);
        assert_eq!(report["distinct"], 2);
        assert_eq!(report["kinds"][0]["kind"], "typeid");
        assert_eq!(report["duplicates"][0]["id"], format!("user_{SUFFIX}"));
        assert_eq!(report["duplicates"][0]["lines"], json!([1, 3]));
        assert_eq!(report["times"]["first"], "2023-06-30T03:34:18.518Z");
    }
    let own = audit(&["--generator", "users"], &input, 2);
    assert_eq!(own["unreadable"][0]["line"], 2);

    let bare = audit(&[], &format!("{SUFFIX}\n{SUFFIX}\n"), 1);
    assert_eq!(bare["duplicates"][0]["id"], SUFFIX);
    assert!(bare["notes"][0].as_str().unwrap().contains("--layout ulid"));
    let ulids = audit(&[], &format!("{SUFFIX}\n{}\n", SUFFIX.to_uppercase()), 1);
    assert_eq!(ulids["kinds"][0]["kind"], "ulid");
}
