//! IDs that other systems have published, with the meaning that they give them.

use std::time::Duration;

use nivid::{Id, Layout};

use crate::preset;

#[track_caller]
fn assert_means(layout: Layout, id: u64, unix_ms: i64, fields: &[(&str, u64)]) {
    let decoded = layout.decode(Id::new(id)).unwrap();
    assert_eq!(decoded.unix_ms(), unix_ms);
    assert_eq!(decoded.fields().collect::<Vec<_>>(), fields);
    assert_eq!(layout.make(unix_ms, fields).unwrap(), Id::new(id));
}

/// From the tests of github.com/client9/snowflake2time.
#[test]
fn a_tweet() {
    let fields = [("datacenter", 1), ("worker", 3), ("sequence", 1)];
    assert_means(
        preset("twitter"),
        204697221847986177,
        1337638595436,
        &fields,
    );
}

/// From github.com/discord/discord-api-docs.
#[test]
fn a_discord_id() {
    let fields = [("worker", 1), ("process", 0), ("sequence", 7)];
    assert_means(
        preset("discord"),
        175928847299117063,
        1462015105796,
        &fields,
    );
}

/// From github.com/mastodon/documentation.
#[test]
fn a_mastodon_status() {
    let fields = [("sequence", 40911)];
    assert_means(
        preset("mastodon"),
        103270115826048975,
        1575776913849,
        &fields,
    );
}

/// From the README of github.com/titpetric/sonyflake.
#[test]
fn a_sonyflake_id() {
    let fields = [("sequence", 5), ("machine", 11)];
    assert_means(
        preset("sonyflake"),
        133591991580950539,
        1489156632030,
        &fields,
    );
}

/// From the README of github.com/baidu/uid-generator.
#[test]
fn a_baidu_id_with_its_own_widths() {
    let second = Duration::from_secs(1);
    let layout = Layout::custom("time:29,worker:21,sequence:13", 1474300800000, second).unwrap();
    let fields = [("worker", 4), ("sequence", 9)];
    assert_means(layout, 180363646902239241, 1484799346000, &fields);
}

/// From the API manual in github.com/iweisi/vesta-id-generator.
#[test]
fn an_early_vesta_id() {
    let fields = [
        ("version", 0),
        ("type", 0),
        ("gen_method", 2),
        ("machine", 1022),
        ("sequence", 0),
    ];
    assert_means(
        preset("vesta-2015"),
        3456526092514361344,
        1432800339000,
        &fields,
    );
}

/// From the README of github.com/hengyunabc/redis-id-generator.
#[test]
fn a_redis_script_id() {
    let fields = [("shard", 53), ("sequence", 4)];
    assert_means(preset("redis"), 5981966696448054276, 1426212000000, &fields);
}
