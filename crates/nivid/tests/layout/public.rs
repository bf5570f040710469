//! The text of public IDs.

use nivid::Id;
use nivid::raw::PublicCodec;
use proptest::prelude::*;

const KEY: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
const ALPHABET: &[u8] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// Computed from the text of `docs/concepts/public-ids.md`, with OpenSSL's AES.
#[test]
fn the_public_format_is_pinned() {
    let codec = PublicCodec::new(&KEY, "").unwrap();
    for (id, text) in [
        (0, "E6K1DY1444YCE5TM"),
        (1, "K8RDF2Q9AS8EVD5K"),
        (2, "C3JJCQAVNSFJG5YB"),
        (1050118621198921728, "E5J5A77QGTS4RH19"),
        (u64::MAX, "E2GEZWZXFM946MQ2"),
    ] {
        assert_eq!(codec.encode(Id::new(id)), text);
        assert_eq!(codec.decode(text).unwrap(), Id::new(id));
    }
}

#[test]
fn a_public_text_is_read_as_people_type_it() {
    let codec = PublicCodec::new(&KEY, "ord_").unwrap();
    assert_eq!(codec.encode(Id::new(0)), "ord_E6K1DY1444YCE5TM");
    for typed in [
        "ORD_e6k1dy1444yce5tm",
        " \"ord_E6KL-DYI4-44YC-E5TM\", ",
        "ord_E6K1 DY14 44YC E5TM",
        "https://shop.example/orders/ord_E6K1DY1444YCE5TM",
    ] {
        assert_eq!(codec.decode(typed).unwrap(), Id::new(0), "{typed}");
    }
    for (typed, phrase) in [
        ("", "must start with \"ord_\""),
        ("E6K1DY1444YCE5TM", "must start with"),
        ("ordé", "must start with"),
        ("ord_E6K1DY1444YCE5T", "15 characters"),
        ("ord_E6K1DY1444YCE5TM0", "17 characters"),
        ("ord_E6K1DY1444YCE5T字", "fails the check"),
    ] {
        let error = codec.decode(typed).unwrap_err();
        assert!(error.message().contains(phrase), "{error}");
    }
    for prefix in ["=", "-a", "1", "a b", "é", "abcdefghijklmnopq"] {
        assert!(PublicCodec::new(&KEY, prefix).is_err(), "{prefix}");
    }
}

#[test]
fn another_keys_public_text_passes_about_once_in_4096() {
    let codec = |key: u128| PublicCodec::new(&key.to_be_bytes(), "").unwrap();
    let passed = (0..100).map(|key| {
        let (one, other) = (codec(key), codec(key + 1));
        let ids = (0..1024).map(Id::new);
        ids.filter(|&id| other.decode(&one.encode(id)).is_ok())
            .count()
    });
    let passed: usize = passed.sum();
    assert!(passed < 50, "{passed}, where 25 are expected");
}

proptest! {
    #[test]
    fn every_wrong_character_and_swap_in_a_public_text_is_caught(key: [u8; 16], id: u64) {
        let codec = PublicCodec::new(&key, "").unwrap();
        let text = codec.encode(Id::new(id));
        prop_assert_eq!(codec.decode(&text).unwrap(), Id::new(id));
        let text = text.into_bytes();
        prop_assert!(matches!(text[..], [b'A'..=b'S', b'2'..=b'9', b'A'..=b'S', ..]));
        let is_caught = |typed: Vec<u8>| {
            typed == text || codec.decode(str::from_utf8(&typed).unwrap()).is_err()
        };
        for place in 0..text.len() {
            for &wrong in ALPHABET {
                let mut typed = text.clone();
                typed[place] = wrong;
                prop_assert!(is_caught(typed));
            }
            let mut typed = text.clone();
            typed.swap(place, place.saturating_sub(1));
            prop_assert!(is_caught(typed));
        }
    }
}
