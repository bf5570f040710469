use std::time::Duration;

use nivid::time::{
    DateOrder, TimeParser, format_duration, format_time, parse_duration, parse_epoch, parse_time,
};

use crate::{assert_refused, at};

const TEN_O_CLOCK: i64 = 1_798_192_800_000;

#[test]
fn every_spelling_of_a_time_is_read() {
    for text in [
        "2026-12-25T10:00:00Z",
        "2026-12-25t10:00:00.000999z",
        "2026-12-25T18:00:00+08:00",
        "2026-12-25 04:30:00 -0530",
        "2026-12-25 10:00:00+00",
        "2026-12-25 10:00:00 UTC",
        "2026-12-25 10:00",
        "\"2026/12/25 10:00\"\r",
        "1798192800",
        "1798192800000",
    ] {
        assert_eq!(at(text), TEN_O_CLOCK, "{text}");
    }
    assert_eq!(at("2026/12/25"), TEN_O_CLOCK - 36_000_000);
    assert_eq!(at("2026/1/5 9:00"), at("2026-01-05T09:00:00Z"));
    assert_eq!(at("1798192800.5"), TEN_O_CLOCK + 500);
    assert_eq!(at("2016-12-31T23:59:60Z"), at("2017-01-01") - 1);
}

#[test]
fn times_are_read_as_other_programs_write_them() {
    for text in [
        "25-Dec-2026 10:00",
        "Friday, December 25, 2026 10:00 AM",
        "December 25th, 2026 at 10 a.m.",
        "Dec. 25, 2026, 10:00:00\u{202f}AM",
        "Dec 25 2026 10:00AM",
        "25-DEC-2026 10.00.00.000000 AM",
        "25-DEC-2026 06.00.00.000000000 PM +08:00",
        "25-DEC-2026 06.00.00.000000 PM ASIA/SHANGHAI",
        "25-DEC-2026 05.00.00 AM AMERICA/NEW_YORK",
        "Fri Dec 25 10:00:00 UTC 2026",
        "Fri Dec 25 18:00:00 GMT+08:00 2026",
        "Fri Dec 25 11:00:00 CET 2026",
        "Fri Dec 25 2026 18:00:00 GMT+0800 (中国标准时间)",
        "Fri, 25 Dec 2026 10:00:00 GMT",
        "Fri, 25 Dec 2026 04:00:00 -0600 (CST)",
        "25 Dec 2026 05:00 EST",
        "[25/Dec/2026:03:00:00 -0700]",
        "[Fri Dec 25 10:00:00.000123 2026]",
        "Fri Dec 25 10:00:00 +0000 2026",
        "10:00 AM · Dec 25, 2026",
        "2026-12-25 18:00:00 +0800 CST",
        "2026-12-25 10:00:00 +0000 UTC",
        "2026-12-25T18:00+08:00[Asia/Shanghai]",
        "2026.12.25 6:00 pm GMT+8",
        "2026年12月25日 10:00",
        "2026年12月25日星期五 10时00分00秒",
        "2026/12/25 上午10:00:00",
        "1798192800000.0",
    ] {
        assert_eq!(parse_time(text, None).ok(), Some(TEN_O_CLOCK), "{text}");
    }
    for (text, same) in [
        ("2026年3月1日", "2026-03-01"),
        ("2026年3月1日 下午3点5分", "2026-03-01 15:05"),
        ("1 Sept 2026", "2026-09-01"),
        ("1st August 2026", "2026-08-01"),
        ("2026-03-01 12:30 AM", "2026-03-01 00:30"),
        ("2026-03-01 12:30 PM", "2026-03-01 12:30"),
        ("Mar  1 2026 11:59:59.25 PM", "2026-03-01 23:59:59.250"),
    ] {
        assert_eq!(at(text), at(same), "{text}");
    }
    assert_refused(parse_time("Mon, 25 Dec 2026", None), &["is a Friday"]);
}

#[test]
fn an_abbreviation_of_several_zones_is_read_only_in_a_zone_that_uses_it() {
    let java = "Fri Dec 25 18:00:00 CST 2026";
    assert_eq!(
        parse_time(java, Some("Asia/Shanghai")).unwrap(),
        TEN_O_CLOCK
    );
    assert_eq!(
        parse_time(java, Some("America/Chicago")).unwrap(),
        at("2026-12-26")
    );
    for zone in [None, Some("Europe/Berlin")] {
        assert_refused(parse_time(java, zone), &["CST", "`zone`"]);
    }
    // It also tells the two halves of a repeated hour apart.
    for (letters, utc) in [("CDT", "2026-11-01 06:30"), ("CST", "2026-11-01 07:30")] {
        let text = format!("Sun Nov 01 01:30:00 {letters} 2026");
        assert_eq!(parse_time(&text, Some("America/Chicago")).unwrap(), at(utc));
    }
}

#[test]
fn rows_are_all_read_in_the_order_that_was_given() {
    let rows = |order: Option<&str>| {
        let order = order.map(|it| it.parse::<DateOrder>().unwrap());
        TimeParser::new(None).unwrap().date_order(order)
    };
    for text in ["03/04/2026", "3.4.2026 0:00", "3-4-2026, 12:00:00 AM"] {
        assert_eq!(rows(Some("dmy")).parse(text).unwrap(), at("2026-04-03"));
        assert_eq!(rows(Some("MDY")).parse(text).unwrap(), at("2026-03-04"));
    }
    for text in ["03/04/2026", "25/12/2026", "12/25/2026"] {
        assert_refused(rows(None).parse(text), &[text, "`date_order`", "dmy"]);
    }
    assert_refused(rows(Some("dmy")).parse("12/25/2026"), &["calendar"]);
    assert_refused(rows(Some("mdy")).parse("25/12/2026"), &["calendar"]);
    assert_eq!(
        rows(Some("dmy")).parse("2026.03.04").unwrap(),
        at("2026-03-04")
    );
    assert_refused("ymd".parse::<DateOrder>(), &["ymd", "dmy or mdy"]);
}

#[test]
fn a_lone_date_is_read_if_only_one_order_fits() {
    assert_eq!(at("25/12/2026 10:00"), TEN_O_CLOCK);
    assert_eq!(at("12/25/2026 10:00"), TEN_O_CLOCK);
    assert_eq!(at("4/4/2026"), at("2026-04-04"));
    assert_refused(
        parse_time("03/04/2026", None),
        &["2026-04-03 or 2026-03-04"],
    );
}

#[test]
fn what_an_export_leaves_in_place_of_a_time_is_named() {
    for (text, cause) in [
        ("NULL", "missing"),
        ("\\N", "missing"),
        ("NaT", "missing"),
        ("0000-00-00", "zero date"),
        ("0000-00-00 00:00:00", "zero date"),
        ("46082.5", "count of days"),
        ("46082", "count of days"),
        ("1.79819E+12", "scientific"),
        ("1,79819E+12", "scientific"),
        ("1798192800000000", "microseconds"),
        ("01-MAR-26", "two digits"),
        ("01-MAR-26 10.15.30.000000 AM", "two digits"),
        ("3/1/26 10:15", "two digits"),
        ("26年3月1日", "two digits"),
    ] {
        assert_refused(parse_time(text, None), &[cause]);
    }
}

#[test]
fn a_zone_applies_unless_the_text_has_an_offset() {
    for zone in ["Asia/Shanghai", "+08:00"] {
        for text in ["2026-12-25 18:00", "2026-12-25T10:00:00Z", "1798192800"] {
            assert_eq!(parse_time(text, Some(zone)).unwrap(), TEN_O_CLOCK);
        }
    }
    assert_refused(parse_time("2026-12-25", Some("Mars/Base")), &["Mars/Base"]);
}

#[test]
fn daylight_saving_takes_the_first_of_two_and_refuses_a_skipped_time() {
    let berlin = |text| parse_time(text, Some("Europe/Berlin"));
    assert_eq!(berlin("2025-10-26 02:30").unwrap(), at("2025-10-26 00:30"));
    assert_refused(berlin("2025-03-30 02:30"), &["skip"]);
    let no_midnight = parse_time("2018-11-04", Some("America/Sao_Paulo"));
    assert_eq!(no_midnight.unwrap(), at("2018-11-04 03:00"));
}

#[test]
fn what_is_no_time_is_refused() {
    for text in [
        "",
        "20261225",
        "2026-12/25",
        "2026-12-25 10",
        "2026-12-25 13:00 PM",
        "2026-12-25 PM",
        "2026-12-25 10:00 AM PM",
        "2026-12-25 10:00 11:00",
        "2026-12-25 10.50",
        "2026-12-25 10:00 +08:00 +09:00",
        "2026-12-25 10:00 (Shanghai)",
        "2026-12-25 10:00 or so",
        "Dec 25 10:00:00",
        "Dec 10:005 2026",
        "Dec 2026",
        "25 Ma 2026",
        "25 12 2026",
        "179819280000",
    ] {
        assert_refused(parse_time(text, None), &[text, "not a time"]);
    }
    for text in ["2026-02-30", "2026-13-01", "2026-12-25 25:00"] {
        assert_refused(parse_time(text, None), &[text, "calendar"]);
    }
}

#[test]
fn an_epoch_of_digits_is_milliseconds_or_refused() {
    assert_eq!(parse_epoch("0").unwrap(), 0);
    assert_eq!(parse_epoch("946684800000").unwrap(), 946_684_800_000);
    assert_refused(parse_epoch("1798192800"), &["1798192800", "Unix seconds"]);
    assert_refused(parse_epoch("20200101"), &["without hyphens"]);
    assert_refused(parse_epoch("2020"), &["a year"]);
    assert_eq!(parse_epoch("2026-01-01").unwrap(), 1_767_225_600_000);
    assert_refused(parse_epoch("last year"), &["last year", "2026-01-01"]);
}

#[test]
fn times_are_written_at_any_distance() {
    assert_eq!(format_time(1_539_202_764_211), "2018-10-10T20:19:24.211Z");
    assert_eq!(format_time(-1), "1969-12-31T23:59:59.999Z");
    assert_eq!(format_time(i64::MAX), "+292278994-08-17T07:12:55.807Z");
    assert_eq!(format_time(i64::MIN), "-292275055-05-16T16:47:04.192Z");
}

#[test]
fn durations_are_read_and_written() {
    for (text, micros) in [
        ("0s", 0),
        ("250us", 250),
        ("1ms", 1000),
        ("4.283s", 4_283_000),
        ("10min", 600_000_000),
        ("1d 1h 30min", 91_800_000_000),
    ] {
        assert_eq!(parse_duration(text).unwrap(), Duration::from_micros(micros));
        assert_eq!(format_duration(Duration::from_micros(micros)), text);
    }
    assert_eq!(parse_duration("0").unwrap(), Duration::ZERO);
    for (text, same) in [
        ("1.5d", "36h"),
        ("2 days", "48h"),
        ("1h30m", "90min"),
        ("5 seconds", "5s"),
        ("250µs", "250us"),
        ("250μs", "250us"),
        ("86400000000us", "1d"),
        ("1.5h", "5400s"),
        ("1000ns", "1us"),
    ] {
        assert_eq!(
            parse_duration(text).unwrap(),
            parse_duration(same).unwrap(),
            "{text}"
        );
    }
    for text in [
        "",
        "5",
        "-1s",
        "s",
        "1.2.3s",
        "5 parsecs",
        "1,000ms",
        "1 5s",
        "1M",
        "1mo",
        "5s ago",
        "0:05:00",
        "infd",
    ] {
        assert_refused(parse_duration(text), &[text, "unit"]);
    }
    assert_refused(parse_duration("99999999999999d"), &["too long"]);
}
