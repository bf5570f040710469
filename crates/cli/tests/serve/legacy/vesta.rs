//! Vesta's routes.

use serde_json::{Value, json};

use super::{assert_refused, id, text};
use crate::server::Server;

const EPOCH: i64 = 1_420_041_600_000;

fn start(layout: &str, zone: &str) -> Server {
    let settings = format!(
        "[server]\nvesta = 'ids'\n[generators.ids]\nkind = 'snowflake'\nlayout = '{layout}'\n\
         node = 1022\nfields = {{ gen_method = 2 }}\n"
    );
    Server::start_in_zone(zone, &settings)
}

fn explain(server: &Server, id: i64) -> Value {
    serde_json::from_str(&text(server, &format!("/expid?id={id}"))).unwrap()
}

#[test]
fn replies_are_spelt_as_vestas() {
    let server = start("vesta-max-peak", "Asia/Shanghai");
    let made = id(&server, "/makeid?time=12758739&seq=0");
    assert_eq!(made, 2 << 60 | 12_758_739 << 30 | 1022);
    assert_eq!(
        text(&server, &format!("/expid?id={made}")),
        r#"{"genMethod":2,"machine":1022,"seq":0,"time":12758739,"type":0,"version":0}"#
    );
    let date = text(&server, "/transtime?time=12758739");
    assert_eq!(date, "Thu May 28 16:05:39 CST 2015");
    for (path, words) in [
        ("/expid", "id is missing"),
        ("/expid?id=x", "invalid-input"),
        ("/makeid?time=1", "seq is missing"),
        ("/makeid?time=1&seq=1024&type=1", "0 to 1023"),
        ("/makeid?time=1&seq=1&type=2", "0 to 1"),
        ("/makeid?time=1&seq=1&machine=-2", "whole number"),
        ("/transtime?time=18446744073709551615", "0 to 1073741823"),
    ] {
        assert_refused(&server, path, 400, words);
    }
}

#[test]
fn each_type_reads_its_own_ids_and_makes_both() {
    for (own_type, layout, tick_ms, zone, date) in [
        (
            0,
            "vesta-max-peak",
            1000,
            "Asia/Kathmandu",
            "Thu Jan 01 21:45:00 GMT+05:45 2015",
        ),
        (
            1,
            "vesta-min-granularity",
            1,
            "UTC",
            "Thu Jan 01 16:00:00 UTC 2015",
        ),
    ] {
        let server = start(layout, zone);
        let a_day = format!("/transtime?time={}", 86_400_000 / tick_ms);
        assert_eq!(text(&server, &a_day), date);

        let issued = id(&server, "/genid");
        assert!(id(&server, "/genid") > issued);
        let fields = explain(&server, issued);
        let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
        assert!((EPOCH + fields["time"].as_i64().unwrap() * tick_ms).abs_diff(now) < 60_000);
        assert_eq!(fields["type"], own_type);
        let again = format!("/makeid?time={}&seq={}", fields["time"], fields["seq"]);
        assert_eq!(id(&server, &again), issued);

        for (id_type, version) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let path = format!(
                "/makeid?time=77&seq=900&machine=5&genMethod=1&type={id_type}&version={version}"
            );
            let expected = json!({
                "genMethod": 1, "machine": 5, "seq": 900, "time": 77,
                "type": id_type, "version": version,
            });
            assert_eq!(explain(&server, id(&server, &path)), expected);
        }
    }
}

/// The numbers are those of Vesta's last version, whose method 2 sets the type bit.
#[test]
fn the_last_generation_keeps_its_epoch_and_its_bits() {
    let settings = "[server]\nvesta = 'ids'\n[generators.ids]\nlayout = 'vesta-2018-seconds'\n\
                    node = 1021\nfields = { type = 1 }\n";
    let server = Server::start_in_zone("UTC", settings);
    let made = id(&server, "/makeid?time=77&seq=5");
    assert_eq!(made, 2_305_843_091_891_820_541);
    let expected = json!({
        "genMethod": 0, "machine": 1021, "seq": 2, "time": 284_172_898, "type": 1, "version": 0,
    });
    assert_eq!(explain(&server, 2_610_971_335_043_582_973), expected);
    let date = text(&server, "/transtime?time=284172898");
    assert_eq!(date, "Sat Jan 02 16:54:58 UTC 2027");
    assert_eq!(id(&server, "/genid") >> 60, 2);
}
