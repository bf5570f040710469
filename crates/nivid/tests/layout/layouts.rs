use std::time::Duration;

use nivid::layout::{Role, plausible_presets};
use nivid::time::format_time;
use nivid::{Id, Layout};

use crate::{assert_refused, at, preset};

const MS: Duration = Duration::from_millis(1);

fn custom(fields: &str) -> nivid::Result<Layout> {
    Layout::custom(fields, 0, MS)
}

#[test]
fn the_default_has_twitters_capacity() {
    let layout = Layout::default();
    assert_eq!(layout, "snowflake".parse().unwrap());
    assert_eq!(layout.spec(), "time:41,node:10,sequence:12");
    assert_eq!(layout.nodes(), 1024);
    assert_eq!(
        (preset("twitter").nodes(), preset("twitter").node_ids()),
        (1024, 32)
    );
    assert_eq!(layout.ids_per_second(), 4_096_000.0);
    assert_eq!(layout.max_id().as_i64(), i64::MAX);
}

#[test]
fn presets_end_where_their_time_or_the_sign_bit_does() {
    for (name, day) in [
        ("snowflake", "2080-07-10"),
        ("unix", "2039-09-07"),
        ("redis", "2039-09-07"),
        ("baidu", "2024-11-20"),
        ("discord", "2084-09-06"),
    ] {
        assert_eq!(
            &format_time(preset(name).end_unix_ms())[..10],
            day,
            "{name}"
        );
    }
}

#[test]
fn other_systems_presets_cannot_issue() {
    let readers = Layout::presets().filter(|layout| !layout.can_issue());
    let names: Vec<_> = readers.map(|layout| layout.to_string()).collect();
    assert_eq!(
        names,
        [
            "vesta",
            "vesta-2015",
            "vesta-2015-milliseconds",
            "redis",
            "discord",
            "instagram",
            "mastodon"
        ]
    );
}

#[test]
fn the_js_preset_stays_below_two_to_the_53() {
    assert_eq!(preset("js").max_id().as_u64(), (1 << 53) - 1);
    assert!(preset("js").max_id().is_javascript_safe());
    assert!(!Id::new(1 << 53).is_javascript_safe());
}

#[test]
fn a_bad_list_of_fields_is_refused_with_its_fault() {
    assert_refused(
        custom("time:42,node:11,sequence:12"),
        &["65 bits", "at least 1"],
    );
    assert_refused(custom("timestamp:41,node:10"), &["no time field"]);
    assert_refused(custom(""), &["no time field"]);
    assert_refused(custom("time:41,node"), &["\"node\" without a width"]);
    assert_refused(custom("time:41,node:0"), &["`node`", "\"0\""]);
    assert_refused(custom("time:99999999999"), &["99999999999"]);
    assert_refused(custom("time:20,time:20"), &["`time` twice"]);
    assert_refused(custom("time:41,node:5,worker:5"), &["`node` and `worker`"]);
    assert_refused(custom("time:41,Node:5"), &["\"Node\"", "lower-case"]);
}

#[test]
fn spaces_in_a_list_of_fields_do_not_matter() {
    assert_eq!(
        custom(" time : 41, node:10 sequence:12,").unwrap().name(),
        preset("unix").spec()
    );
}

#[test]
fn an_unknown_preset_gets_the_nearest_name() {
    assert_refused(Layout::preset("Twiter"), &["\"Twiter\"", "`twitter`"]);
    assert_refused(Layout::preset("zzz"), &["snowflake, twitter"]);
}

#[test]
fn epochs_and_ticks_have_limits() {
    assert_refused(
        Layout::from_parts("time:41", None, None),
        &["needs an epoch"],
    );
    assert_refused(Layout::default().with_epoch(i64::MAX), &["1 to 9999"]);
    for tick in [Duration::ZERO, Duration::from_nanos(1500), Duration::MAX] {
        assert_refused(Layout::default().with_tick(tick), &["microseconds"]);
    }
}

#[test]
fn a_field_that_does_not_fit_is_neither_masked_nor_carried() {
    let make = |fields| Layout::default().make(at("2026-01-01"), fields);
    assert!(make(&[("node", 1023)]).is_ok());
    assert_refused(make(&[("node", 1024)]), &["node=1024", "0 to 1023"]);
    assert_refused(
        make(&[("node", 1), ("node", 2)]),
        &["node=2", "second value"],
    );
    assert_refused(make(&[("worker", 1)]), &["\"worker\"", "node, sequence"]);
    assert_refused(make(&[("time", 1)]), &["\"time\""]);
}

#[test]
fn every_preset_makes_ids_from_its_epoch_to_its_end_and_no_others() {
    for layout in Layout::presets().flat_map(|layout| layout.formats()) {
        let (epoch, end) = (layout.epoch_unix_ms(), layout.end_unix_ms());
        for (unix_ms, tick) in [(epoch, 0), (end - 1, layout.last_tick())] {
            let id = layout.make(unix_ms, &[]).unwrap();
            assert!(id.as_i64() >= 0, "{layout}");
            assert_eq!(layout.decode(id).unwrap().tick(), tick, "{layout}");
        }
        for unix_ms in [i64::MIN, epoch - 1, end, i64::MAX] {
            assert_refused(layout.make(unix_ms, &[]), &["outside", &format_time(end)]);
        }
    }
}

#[test]
fn vesta_decodes_by_the_type_bit() {
    let time = at("2026-01-01T00:00:00.250Z");
    for (name, unix_ms) in [
        ("vesta-max-peak", time - 250),
        ("vesta-min-granularity", time),
    ] {
        let id = preset(name).make(time, &[("machine", 9)]).unwrap();
        let decoded = preset("vesta").decode(id).unwrap();
        assert_eq!(decoded.layout().name(), name);
        assert_eq!(
            (decoded.unix_ms(), decoded.field("machine")),
            (unix_ms, Some(9))
        );
    }
    let peak = preset("vesta-max-peak");
    assert_refused(peak.decode(Id::new(1 << 62)), &["type = 1", "`vesta`"]);
    assert_refused(peak.make(time, &[("type", 1)]), &["type=1", "always 0"]);
    assert_refused(peak.make(time, &[("version", 1)]), &["bit 63"]);
    assert_refused(preset("vesta").make(time, &[]), &["vesta-max-peak"]);
}

#[test]
fn an_id_wider_than_the_layout_is_refused() {
    assert_refused(
        preset("js").decode(Id::new(1 << 53)),
        &["54 bits", "only 53"],
    );
}

#[test]
fn a_negative_id_is_a_time_that_ran_into_the_sign_bit() {
    let unix = preset("unix");
    assert_eq!(
        unix.decode(i64::MIN.into()).unwrap().unix_ms(),
        unix.end_unix_ms()
    );
}

#[test]
fn a_range_needs_the_varying_fields_above_the_time_and_no_others() {
    let (from, to) = (at("2016-01-01"), at("2016-01-02"));
    let vesta = preset("vesta-2015");
    assert_refused(vesta.range(from, to, &[]), &["`machine` lies above"]);
    let range = vesta.range(from, to, &[("machine", 3)]).unwrap();
    assert_eq!(*range.start(), vesta.make(from, &[("machine", 3)]).unwrap());
    assert_refused(
        preset("unix").range(from, to, &[("node", 3)]),
        &["`node` lies below"],
    );
}

#[test]
fn a_range_may_reach_the_end_but_not_pass_it_or_be_empty() {
    let unix = preset("unix");
    let end = unix.end_unix_ms();
    assert_eq!(unix.range(0, end, &[]).unwrap(), Id::new(0)..=unix.max_id());
    assert_refused(unix.range(0, end + 1, &[]), &["outside"]);
    assert_refused(unix.range(-1, 5, &[]), &["outside"]);
    assert_refused(unix.range(5, 5, &[]), &["empty"]);
}

#[test]
fn a_key_gives_its_low_bits_or_those_of_its_crc32() {
    let layout = custom("time:31,shard:32").unwrap();
    assert_eq!(layout.field_of(Role::Shard).unwrap().shift(), 0);
    assert_eq!(layout.shard_of_key("4294967301", false), Some(5));
    // The standard check value of CRC-32.
    assert_eq!(layout.shard_of_key("123456789", true), Some(0xCBF4_3926));
    for key in ["+5", "-5", " 5", "", "18446744073709551616"] {
        assert_eq!(
            layout.shard_of_key(key, false),
            layout.shard_of_key(key, true)
        );
    }
    assert_eq!(Layout::default().shard_of_key("5", false), None);
}

#[test]
fn plausible_presets_are_the_nearest_to_now_and_not_in_the_future() {
    let now = at("2026-06-01");
    let id = preset("discord").make(now - 1000, &[]).unwrap();
    let readings = plausible_presets(id, now);
    let names: Vec<_> = readings
        .iter()
        .map(|reading| reading.layout().name())
        .collect();
    assert_eq!(
        names[..4],
        ["discord", "vesta-max-peak", "snowflake", "twitter"]
    );
    assert!(readings.is_sorted_by_key(|reading| now - reading.unix_ms()));
    assert!(
        !names.contains(&"cosid") && !names.contains(&"unix"),
        "{names:?}"
    );
    assert_eq!(plausible_presets(Id::new(42), now), []);
}

#[test]
fn easily_mistaken_presets_lead_only_for_a_new_id() {
    let now = at("2026-12-01");
    let first = |name, unix_ms| {
        let id = preset(name).make(unix_ms, &[]).unwrap();
        plausible_presets(id, now)[0].layout().to_string()
    };
    for name in ["tsid", "yitter", "shardingsphere"] {
        assert_eq!(first(name, now - 60_000), name);
    }
    // `tsid` and `shardingsphere` put these nearer to now.
    assert_eq!(first("cosid", at("2026-11-01")), "cosid");
    assert_eq!(first("discord", at("2025-01-01")), "discord");
}
