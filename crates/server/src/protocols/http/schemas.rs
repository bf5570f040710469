//! For the OpenAPI document: shared parameters, and the shapes of what other code serializes.
//! The schemathesis test holds the server's answers to them.

#![expect(dead_code, reason = "they are descriptions, and never made")]

use utoipa::{IntoParams, ToSchema};

use super::bits::Run;

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct LayoutParameters {
    /// One of the server's generators, in place of `layout`.
    generator: Option<String>,
    /// A preset, fields such as `time:41,node:10,sequence:12`, or a text format such as `uuid7`.
    #[param(example = "twitter")]
    layout: Option<String>,
    /// The layout's epoch.
    epoch: Option<String>,
    /// The unit of the layout's time, such as `10ms`.
    tick: Option<String>,
    /// How IDs are written: `decimal` (the default), `hex` or `base32`.
    encoding: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ZoneParameter {
    /// The time zone, such as `Asia/Shanghai`; UTC if not given.
    zone: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct FieldParameters {
    /// Each as `NAME=VALUE`. A field may also be a parameter of its own: `worker=3`.
    field: Option<Vec<String>>,
}

/// New IDs, in the order of issue.
#[derive(ToSchema)]
pub(super) struct NewIds {
    /// Strings, because JavaScript would round the numbers.
    #[schema(example = json!(["2104136012447961521"]))]
    ids: Vec<String>,
}

/// What an ID holds.
#[derive(ToSchema)]
pub(super) struct Reading {
    id: String,
    generator: Option<String>,
    layout: String,
    unix_ms: Option<i64>,
    /// RFC 3339, in UTC.
    time: Option<String>,
    /// In `zone`, if that was given.
    local_time: Option<String>,
    /// A serial's date, as exact as it is printed. `time` is then only its start.
    date: Option<String>,
    /// The zone of that date.
    zone: Option<String>,
    /// Each field's value, by its name.
    #[schema(value_type = Object)]
    fields: (),
    /// Reasons to doubt it.
    flags: Option<Vec<String>>,
    /// The whole ID from high bits to low, if `bits` was asked for. A serial has none.
    bits: Option<Vec<Run>>,
    /// The readings of other layouts that give the same time, or of other formats that the text fits.
    #[schema(value_type = Option<Vec<Object>>)]
    also: (),
}

#[derive(ToSchema)]
#[serde(untagged)]
pub(super) enum Decoded {
    Known(Reading),
    /// For an integer whose layout was not named; the likeliest first.
    Guessed {
        id: String,
        candidates: Vec<Reading>,
        flags: Option<Vec<String>>,
        /// The check that it fails, if it looks like a mistyped serial of digits alone.
        mistyped: Option<String>,
    },
}

#[derive(ToSchema)]
pub(super) struct Bounds {
    min: String,
    max: String,
    /// The condition, if a column was given.
    sql: Option<String>,
    /// What was assumed or rounded, for people.
    notes: Option<Vec<String>>,
}

#[derive(ToSchema)]
pub(super) struct Routed {
    id: Option<String>,
    key: Option<String>,
    /// Unless the tables go by time.
    shard: Option<u64>,
    /// With shards such as `4x16`.
    database: Option<u64>,
    table: Option<u64>,
    /// By the generator's `shards` setting.
    database_name: Option<String>,
    table_name: Option<String>,
    /// For a span: each table's names, with its `min`, `max` and `sql`.
    #[schema(value_type = Option<Vec<Object>>)]
    tables: Option<()>,
    notes: Option<Vec<String>>,
}

/// As `nivid status --json` prints it.
#[derive(ToSchema)]
pub(super) struct StoreStatus {
    /// Its `location`, `id`, `durability`, `durability_reason`, `skew_ms`, `failover`, `pause`
    /// and `moved_to`.
    #[schema(value_type = Object)]
    store: (),
    /// Each one's `name`, `kind`, `holders` and headroom.
    #[schema(value_type = Vec<Object>)]
    generators: (),
    /// What needs attention, each with its remedy.
    findings: Vec<String>,
}
