use nivid::Template;
use proptest::prelude::*;

use crate::at;

fn template(text: &str) -> Template {
    Template::parse(text, Some("Asia/Shanghai")).unwrap()
}

#[test]
fn a_template_that_is_malformed_or_could_be_ambiguous_is_refused() {
    let long = "x".repeat(200) + "{seq:3}";
    for (text, phrase) in [
        ("", "no number"),
        ("{{seq:3}}", "no number"),
        ("{seq:3}{random:3}", "several numbers"),
        ("{seq:3}{check}{check}", "several check digits"),
        ("{random}", "1 to 18 digits"),
        ("{seq:}", "1 to 18 digits"),
        ("{seq}-{seq}", "several numbers"),
        ("{seq:0}", "1 to 18 digits"),
        ("{random:19}", "1 to 18 digits"),
        ("{rand:3}", "unknown piece {rand:3}"),
        ("{seq:3", "not closed"),
        ("{seq:3}}", "closes nothing"),
        ("{date:yyyyMMdd}{seq:3}", "no directive"),
        ("{date:%Y%-m%-d}{seq:3}", "fixed width"),
        ("{date:%B}{seq:3}", "fixed width"),
        ("{date:%s}{seq:3}", "fixed width"),
        ("{date:%Y%}{seq:3}", "lone %"),
        ("A\n{seq:3}", "control character"),
        ("{seq:3} ", "space"),
        (&long, "200 bytes"),
    ] {
        let error = Template::parse(text, Some("UTC")).unwrap_err();
        assert!(error.message().contains(phrase), "{text:?}: {error}");
    }
}

#[test]
fn a_date_needs_a_zone_which_gets_one_spelling() {
    let dated = |zone| Template::parse("{date:%Y}{seq:3}", zone);
    assert!(dated(None).unwrap_err().message().contains("needs a zone"));
    for unknown in ["Asia/Beijing", "+25:00", "", "../UTC"] {
        let error = dated(Some(unknown)).unwrap_err();
        assert!(error.message().contains("unknown time zone"), "{error}");
    }
    for (given, usual) in [
        ("asia/shanghai", "Asia/Shanghai"),
        ("+08", "+08:00"),
        ("-0330", "-03:30"),
        ("utc", "UTC"),
        ("+00:00", "UTC"),
    ] {
        assert_eq!(dated(Some(given)).unwrap().zone(), Some(usual));
    }
    assert_eq!(template("{seq:3}").zone(), None);
}

#[test]
fn decoding_gives_the_date_as_far_as_it_is_printed() {
    for (format, printed, date, start) in [
        ("%Y%m%d", "20261225", "2026-12-25", Some("2026-12-25 00:00")),
        (
            "%d%m%y%H%M",
            "2512261030",
            "2026-12-25T10:30",
            Some("2026-12-25 10:30"),
        ),
        ("%Y%j", "2024366", "2024-12-31", Some("2024-12-31 00:00")),
        ("%Y%m", "202612", "2026-12", Some("2026-12-01 00:00")),
        ("%YQ%q", "2026Q4", "2026-Q4", Some("2026-10-01 00:00")),
        ("%y", "26", "2026", Some("2026-01-01 00:00")),
        ("%G%V", "202601", "2026-W01", Some("2025-12-29 00:00")),
        ("%G%V%u", "2026535", "2027-01-01", Some("2027-01-01 00:00")),
        ("%m%d", "0229", "02-29", None),
        ("%Y%d", "202631", "2026-31", None),
    ] {
        let template = template(&format!("{{date:{format}}}-{{seq:2}}"));
        let serial = template.decode(&format!("{printed}-07")).unwrap();
        let start = start.map(|time| at(&format!("{time}+08:00")));
        assert_eq!((serial.date(), serial.unix_ms()), (Some(date), start));
        assert_eq!(serial.number(), 7);
    }
    let undated = template("{seq:2}").decode("07").unwrap();
    assert_eq!((undated.date(), undated.period()), (None, "all"));
}

#[test]
fn decoding_refuses_what_the_template_cannot_print() {
    for (text, serial, phrase) in [
        ("A-{seq:3}", "B-001", "expected 'A' at character 1"),
        ("单-{seq:3}", "单-01", "expected a digit at character 5"),
        ("A-{seq:3}", "A-0001", "expected the end at character 6"),
        ("{date:%F}/{seq:1}", "2026-02-29/1", "not on the calendar"),
        ("{date:%H}/{seq:1}", "24/1", "not on the calendar"),
        ("{date:%G%V}/{seq:1}", "202553/1", "not on the calendar"),
        ("{date:%Y%y}/{seq:1}", "202627/1", "not on the calendar"),
        ("{date:%m%m}/{seq:1}", "0102/1", "not on the calendar"),
        ("{seq:3}{check}", "5274", "check digit"),
        ("[{seq:3}{check}]", "\"[5274]\",", "check digit"),
        ("A{seq}", "A", "expected a digit"),
        ("A{seq}", "A07", "leading zero"),
        ("A{seq}", "A1234567890123456789", "expected the end"),
    ] {
        let error = template(text).decode(serial).unwrap_err();
        assert!(error.message().contains(phrase), "{serial}: {error}");
    }
}

#[test]
fn spaces_and_quotes_are_ignored_unless_they_belong_to_the_template() {
    let serial = template("A-{seq:3}").decode(" \"A-007\",\r\n").unwrap();
    assert_eq!(serial.text(), "A-007");
    assert_eq!(template("={seq:1}'").decode(" =7' ").unwrap().text(), "=7'");
    for own in [
        "「@」",
        "[@]",
        "\u{200e}@",
        "@。",
        "https://shop.example/@?a=1",
        "a.bc/@",
    ] {
        let (template, serial) = (template(&own.replace('@', "{seq}")), own.replace('@', "42"));
        for text in [serial.clone(), format!(" (\"{serial}\"),")] {
            assert_eq!(template.decode(&text).unwrap().text(), serial);
        }
    }
}

#[test]
fn the_check_digit_catches_every_wrong_digit_and_every_swap_of_neighbours() {
    let template = template("{seq:3}{check}");
    let passes = |digits: &[u8]| template.decode(str::from_utf8(digits).unwrap()).is_ok();
    let all = (0..10_000).map(|number| format!("{number:04}").into_bytes());
    let good: Vec<_> = all.filter(|digits| passes(digits)).collect();
    assert_eq!(good.len(), 1000);
    for digits in &good {
        for place in 0..4 {
            let mut changed = digits.clone();
            changed.swap(place, place.saturating_sub(1));
            assert_eq!(passes(&changed), changed == *digits);
            for digit in b'0'..=b'9' {
                changed.clone_from(digits);
                changed[place] = digit;
                assert_eq!(passes(&changed), changed == *digits);
            }
        }
    }
}

proptest! {
    #[test]
    fn whatever_decodes_is_the_text_that_was_given(serial in "单[0-9]{12}|[单é0-9]{0,14}") {
        for text in ["单{date:%Y%j%u}{seq:4}", "单{date:%G%V%m}{seq:4}", "单{date:%g%d%T}{seq:2}"] {
            if let Ok(decoded) = template(text).decode(&serial) {
                prop_assert_eq!(decoded.text(), &serial);
            }
        }
    }
}
