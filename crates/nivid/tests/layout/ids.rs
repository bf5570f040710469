use nivid::{Encoding, Id};

use crate::assert_refused;

#[test]
fn pasted_ids_just_work() {
    for text in [
        " 42\r\n",
        "\"42\",",
        "'42",
        "=\"42\"",
        "\u{feff}42;",
        "“42”",
        "`42`",
        "\u{a0}42 ,",
    ] {
        assert_eq!(text.parse::<Id>().unwrap(), Id::new(42), "{text:?}");
    }
}

#[test]
fn a_negative_decimal_is_twos_complement() {
    assert_eq!(
        "-1".parse::<Id>().unwrap().to_string(),
        u64::MAX.to_string()
    );
    assert_eq!(
        "-9223372036854775808".parse::<Id>().unwrap(),
        Id::new(1 << 63)
    );
}

#[test]
fn a_bad_id_is_refused_with_its_cause() {
    let parse = str::parse::<Id>;
    assert_refused(parse("12O4"), &["'O' at position 3"]);
    assert_refused(parse("-1é"), &["'é' at position 3"]);
    assert_refused(parse("1\x1b[2J"), &["'\\u{1b}'"]);
    assert_refused(parse("1,234"), &["','"]);
    assert_refused(parse("\"\""), &["no digits"]);
    assert_refused(parse("18446744073709551616"), &["64 bits"]);
    assert_refused(parse("-9223372036854775809"), &["64 bits"]);
    for text in ["1.05012E+18", "1,05E+18", "1e18"] {
        assert_refused(parse(text), &[text, "scientific notation", "spreadsheet"]);
    }
    assert!(parse(&"9".repeat(100_000)).unwrap_err().message().len() < 300);
}

#[test]
fn fixed_width_text_that_was_cut_off_is_refused() {
    assert_refused(Encoding::Hex.parse("00ff"), &["4 digits", "16"]);
    assert_eq!(Encoding::Hex.parse("0xFF").unwrap(), Id::new(255));
    assert_refused(Encoding::Base32.parse("7Z"), &["2 digits", "13"]);
}

#[test]
fn base32_follows_crockford() {
    assert_eq!(Encoding::Base32.encode(Id::new(u64::MAX)), "FZZZZZZZZZZZZ");
    assert_eq!(
        Encoding::Base32.parse("oO00-0000-00iLz").unwrap(),
        Id::new(1024 + 32 + 31)
    );
    assert_refused(
        Encoding::Base32.parse("000000000000U"),
        &["'U' at position 13"],
    );
    assert_refused(Encoding::Base32.parse("G000000000000"), &["64 bits"]);
}

#[test]
fn digits_printed_by_javascript_look_rounded_and_the_original_does_not() {
    assert!(Id::new(1050118621198921700).looks_rounded());
    assert!(Id::from(-1050118621198921700i64).looks_rounded());
    assert!(!Id::new(1050118621198921728).looks_rounded());
    assert!(!Id::new(1_000_000).looks_rounded());
}

#[test]
fn serde_writes_a_string_and_reads_a_string_or_an_integer() {
    let id = Id::new(1050118621198921729);
    assert_eq!(
        serde_json::to_string(&id).unwrap(),
        "\"1050118621198921729\""
    );
    for json in ["\"1050118621198921729\"", "1050118621198921729"] {
        assert_eq!(serde_json::from_str::<Id>(json).unwrap(), id);
    }
    assert_eq!(serde_json::from_str::<Id>("-1").unwrap().as_i64(), -1);
    for json in ["1.05e18", "5.0", "18446744073709551616"] {
        let error = serde_json::from_str::<Id>(json).unwrap_err();
        assert!(error.to_string().contains("floating-point"), "{error}");
    }
}
