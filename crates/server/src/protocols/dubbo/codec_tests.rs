use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::call::{Call, Form};
use super::frame::{HEADER_BYTES, Header, NoFrame};
use super::hessian::{self, MAX_DEPTH, Malformed, Reader, Value};

fn bytes(hex: &str) -> Vec<u8> {
    let hex = hex.replace(' ', "");
    let byte = |place| u8::from_str_radix(&hex[place..place + 2], 16).unwrap();
    (0..hex.len()).step_by(2).map(byte).collect()
}

fn body(method: &str, types: &str, rest: &str) -> Vec<u8> {
    let mut body = Vec::new();
    for text in ["2.0.2", "service", "0.0.0", method, types] {
        hessian::write_text(text, &mut body);
    }
    [body, bytes(rest)].concat()
}

#[test]
fn it_reads_every_form_of_integer() {
    for (hex, expected) in [
        ("80", -16),
        ("bf", 47),
        ("c000", -2048),
        ("cfff", 2047),
        ("d00000", -262_144),
        ("d7ffff", 262_143),
        ("49fffffffe", -2),
        ("d8", -8),
        ("ef", 15),
        ("f7ff", -1),
        ("fbfe", 1022),
        ("380000", -262_144),
        ("3c0800", 2048),
        ("5900c2aed3", 12_758_739),
        ("5980000000", i32::MIN.into()),
        ("4c0000000080000000", 1 << 31),
        ("4c8000000000000000", i64::MIN),
    ] {
        let read = Reader::new(&bytes(hex))
            .value()
            .map(|it| it == Value::Integer(expected));
        assert_eq!(read, Ok(true), "{hex}");
    }
}

#[test]
fn it_steps_over_exactly_one_value_of_every_other_form() {
    for hex in [
        "54",
        "5b",
        "5d01",
        "5e0102",
        "5f01020304",
        "440102030405060708",
        "4b016c6145",
        "4a0000014d998e2438",
        "04 61 c3a9 eda0bd edb880",
        "52 0001 61 52 0001 62 01 63",
        "22 0102",
        "3401 01",
        "41 0001 01 42 0001 02",
        "55 0161 91 5a",
        "56 0161 92 91 92",
        "57 91 5a",
        "58 91 91",
        "71 90 91",
        "79 91",
        "48 91 92 5a",
        "4d 0161 91 5190 5a",
        "43 0161 92 0178 0179 60 91 4f90 91 92",
    ] {
        let value = bytes(hex);
        let followed = [&value[..], b"N"].concat();
        assert_eq!(Reader::new(&followed).encoded(), Ok(&value[..]), "{hex}");
        for length in 0..value.len() {
            let cut = Reader::new(&value[..length]).value();
            assert_eq!(cut, Err(Malformed::CutShort), "{hex}");
        }
    }
}

#[test]
fn depth_classes_and_counts_have_limits() {
    let read = |hex: &str| Reader::new(&bytes(hex)).value().map(drop);
    assert_eq!(read(&("79".repeat(MAX_DEPTH) + "4e")), Ok(()));
    for opening in ["79", "57", "48", "4d", "51", "58", "4f", "43"] {
        assert_eq!(read(&opening.repeat(16_000)), Err(Malformed::TooDeep));
    }
    assert_eq!(read(&"430090".repeat(65)), Err(Malformed::TooManyClasses));
    assert_eq!(read("58 497fffffff 4e"), Err(Malformed::CutShort));
    assert_eq!(read("58 8f"), Err(Malformed::Expected("a count")));
    assert!(read("61").is_err());
}

#[test]
fn text_is_written_as_java_counts_it() {
    let mut written = Vec::new();
    hessian::write_text("aé😀", &mut written);
    assert_eq!(written, bytes("53 0004 61 c3a9 eda0bd edb880"));
}

#[test]
fn only_a_few_longs_are_arguments() {
    const GENERIC: &str = "Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/Object;";
    for (method, types, rest, expected) in [
        ("m", "", "", Some(&[][..])),
        ("m", "JJ", "e1 e2", Some(&[1, 2])),
        ("m", "JJJJJJJ", "e1e1e1e1e1e1e1", None),
        ("m", "J", "4e", None),
        ("m", "I[[JLa/J;", "91 78 4e", None),
        ("$invoke", GENERIC, "016d 4e 4e", Some(&[])),
        (
            "$invoke",
            GENERIC,
            "016d 4e 7b e1 92 022d33",
            Some(&[1, 2, -3]),
        ),
        ("$invoke", GENERIC, "016d 4e 7a 5c e1", None),
    ] {
        let body = body(method, types, &format!("{rest} 48 05746f6b656e 0174 5a"));
        let call = Call::parse(&body).unwrap();
        assert_eq!(call.arguments(), expected, "{types} {rest}");
        assert_eq!((call.method, call.token), (&b"m"[..], Some(&b"t"[..])));
    }
}

#[test]
fn a_header_is_judged_as_soon_as_it_is_wrong() {
    assert_eq!(Header::parse(b"G"), Err(NoFrame));
    let header = bytes("dabbc200 0000000000000007 00800000");
    assert_eq!(Header::parse(&header[..HEADER_BYTES - 1]), Ok(None));
    let mut reply = Vec::new();
    let parsed = Header::parse(&header).unwrap().unwrap();
    parsed.reply(&mut reply, |out| hessian::write_long(1023, out));
    let expected = "dabb0214 0000000000000007 0000000a 91 4c00000000000003ff";
    assert_eq!(reply, bytes(expected));
    let too_long = bytes("dabbc200 0000000000000007 00800001");
    assert_eq!(Header::parse(&too_long), Err(NoFrame));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_echo_of_any_bytes_is_one_whole_value(rest in prop::collection::vec(any::<u8>(), 0..12)) {
        let body = [body("$echo", "Ljava/lang/Object;", ""), rest].concat();
        if let Ok(Call { form: Form::Echo(argument), .. }) = Call::parse(&body) {
            prop_assert_eq!(Reader::new(argument).encoded(), Ok(argument));
        }
    }
}
