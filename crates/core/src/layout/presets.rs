//! The layouts that have names.

use std::time::Duration;

use super::definition::Layout;
use super::field::parse_fields;
use crate::quote::quoted;
use crate::{Error, Result};

pub(super) const TWITTER_EPOCH: i64 = 1_288_834_974_657;
const NIVID_EPOCH: i64 = 1_767_225_600_000;
const VESTA_EPOCH: i64 = 1_420_041_600_000;
const VESTA_2018_EPOCH: i64 = 1_514_736_000_000;

const CLASSIC: &str = "time:41,node:10,sequence:12";
const MAX_PEAK: &str = "version:1,type:1,gen_method:2,time:30,sequence:20,machine:10";
const MIN_GRANULARITY: &str = "version:1,type:1,gen_method:2,time:40,sequence:10,machine:10";
const VESTA_2015: &str = "version:1,type:1,gen_method:2,machine:10,time:30,sequence:20";
const VESTA_2015_MS: &str = "version:1,type:1,gen_method:2,machine:10,time:40,sequence:10";
const SECONDS: &str = "version:1,type:1,gen_method:1,time:30,sequence:20,machine:10";
const MILLISECONDS: &str = "version:1,type:1,gen_method:1,time:40,sequence:10,machine:10";
const SHORT: &str = "version:1,type:1,gen_method:1,time:30,sequence:10,machine:10";

/// Vesta's two formats, in the order of the type bit that tells them apart.
pub(super) const VESTA_TYPES: [&str; 2] = ["vesta-max-peak", "vesta-min-granularity"];
pub(super) const VESTA_TYPE_SHIFT: u32 = 62;
/// The preset that stands for both.
pub(super) const VESTA: &str = "vesta";

const ISSUES: bool = true;
const READS: bool = false;

/// Name, fields, tick in milliseconds, epoch in Unix milliseconds, and whether it can issue.
type Preset = (&'static str, &'static str, u64, i64, bool);

#[rustfmt::skip]
const PRESETS: [Preset; 23] = [
    ("snowflake",    CLASSIC,                                     1,    TWITTER_EPOCH,     ISSUES),
    ("twitter",      "time:41,datacenter:5,worker:5,sequence:12", 1,    TWITTER_EPOCH,     ISSUES),
    ("unix",         CLASSIC,                                     1,    0,                 ISSUES),
    ("js",           "time:41,node:5,sequence:7",                 1,    NIVID_EPOCH,       ISSUES),
    ("sharded",      "time:41,node:6,sequence:8,shard:8",         1,    NIVID_EPOCH,       ISSUES),
    (VESTA_TYPES[0], MAX_PEAK,                                    1000, VESTA_EPOCH,       ISSUES),
    (VESTA_TYPES[1], MIN_GRANULARITY,                             1,    VESTA_EPOCH,       ISSUES),
    (VESTA,          MAX_PEAK,                                    1000, VESTA_EPOCH,       READS),
    ("vesta-2015",   VESTA_2015,                                  1000, VESTA_EPOCH,       READS),
    ("vesta-2015-milliseconds", VESTA_2015_MS,                    1,    VESTA_EPOCH,       READS),
    ("vesta-2018-seconds",      SECONDS,                          1000, VESTA_2018_EPOCH,  ISSUES),
    ("vesta-2018-milliseconds", MILLISECONDS,                     1,    VESTA_2018_EPOCH,  ISSUES),
    ("vesta-2018-short",        SHORT,                            1000, VESTA_2018_EPOCH,  ISSUES),
    ("redis",        "time:41,shard:12,sequence:10",              1,    0,                 READS),
    ("sonyflake",    "time:39,sequence:8,machine:16",             10,   1_409_529_600_000, ISSUES),
    ("baidu",        "time:28,worker:22,sequence:13",             1000, 1_463_673_600_000, ISSUES),
    ("cosid",        "time:41,machine:10,sequence:12",            1,    1_577_203_200_000, ISSUES),
    ("discord",      "time:42,worker:5,process:5,sequence:12",    1,    1_420_070_400_000, READS),
    ("instagram",    "time:41,shard:13,sequence:10",              1,    1_314_220_021_721, READS),
    ("mastodon",     "time:48,sequence:16",                       1,    0,                 READS),
    ("tsid",         "time:42,node:10,sequence:12",               1,    1_577_836_800_000, ISSUES),
    ("yitter",       "time:41,worker:6,sequence:6",               1,    1_582_136_402_000, ISSUES),
    ("shardingsphere", "time:41,worker:10,sequence:12",           1,    1_477_929_600_000, ISSUES),
];

/// A preset, a field, and the value that it has in all of that preset's IDs.
///
/// Vesta's last version lets a value overflow into the next field. So the short type, 2, sets the
/// version bit, and `vesta-2018-seconds` is not listed: its method 2 sets the type bit.
const FIXED: [(&str, &str, u64); 6] = [
    (VESTA_TYPES[0], "type", 0),
    (VESTA_TYPES[1], "type", 1),
    ("vesta-2015", "type", 0),
    ("vesta-2015-milliseconds", "type", 1),
    ("vesta-2018-milliseconds", "type", 1),
    ("vesta-2018-short", "version", 1),
];

/// These read the older IDs of more common presets as recent ones, so a guess puts them last.
pub(super) const GUESSED_LAST: [&str; 3] = ["tsid", "yitter", "shardingsphere"];

impl Layout {
    /// The preset with this name, such as `snowflake` or `sonyflake`, in any letter case.
    pub fn preset(name: &str) -> Result<Self> {
        let preset = PRESETS
            .iter()
            .find(|preset| preset.0.eq_ignore_ascii_case(name));
        preset.map(build).ok_or_else(|| unknown(name))
    }

    /// Every preset, the default first.
    pub fn presets() -> impl Iterator<Item = Self> {
        PRESETS.iter().map(build)
    }

    /// The layouts that this one stands for. That is itself, except for `vesta`, which leaves the
    /// choice between two to each ID and otherwise describes itself as the first.
    pub fn formats(&self) -> Vec<Self> {
        if self.name() != VESTA {
            return vec![self.clone()];
        }
        let format = |name| Self {
            epoch_unix_ms: self.epoch_unix_ms,
            ..Self::preset(name).expect("Vesta's formats are presets")
        };
        VESTA_TYPES.map(format).into()
    }

    pub(super) fn require_one_format(&self, action: &str) -> Result<()> {
        if self.name() == VESTA {
            let [first, second] = VESTA_TYPES;
            return Err(Error::invalid(format!(
                "the layout `vesta` stands for two formats and only decodes, so it cannot be \
                 {action}; use `{first}` or `{second}`"
            )));
        }
        Ok(())
    }
}

impl Default for Layout {
    /// The `snowflake` preset.
    fn default() -> Self {
        build(&PRESETS[0])
    }
}

fn build(&(name, fields, tick_ms, epoch_unix_ms, can_issue): &Preset) -> Layout {
    let mut fields = parse_fields(fields).expect("presets are valid");
    for field in &mut fields {
        let fixed = FIXED.iter().find(|it| (it.0, it.1) == (name, field.name()));
        field.fixed = fixed.map(|it| it.2);
    }
    Layout {
        name: name.into(),
        fields: fields.into(),
        epoch_unix_ms,
        tick: Duration::from_millis(tick_ms),
        can_issue,
    }
}

fn unknown(name: &str) -> Error {
    let names = PRESETS.map(|preset| preset.0);
    let lower: String = name.chars().take(40).flat_map(char::to_lowercase).collect();
    let nearest = names
        .iter()
        .map(|known| (strsim::damerau_levenshtein(known, &lower), known))
        .filter(|(distance, known)| *distance <= known.len() / 3)
        .min();
    let remedy = match nearest {
        Some((_, known)) => format!("did you mean `{known}`?"),
        None => format!(
            "use one of {}, or a list of fields such as {CLASSIC}",
            names.join(", ")
        ),
    };
    Error::invalid(format!("unknown layout {}; {remedy}", quoted(name)))
}
