//! The three ways in which Vesta has packed its IDs.

use std::str::FromStr;
use std::time::Duration;

use nivid_core::format::BitFormat;
use nivid_core::layout::Role;
use nivid_core::{Error, Layout, Result};

use super::fields::pack;

/// The presets of the last generation, in the order of their types.
pub(super) const PRESETS_2018: [&str; 3] = [
    "vesta-2018-seconds",
    "vesta-2018-milliseconds",
    "vesta-2018-short",
];

/// The bits of the time and of the sequence, and the tick, for each type before 2018.
const TYPES: [(u32, u32, Duration); 2] = [
    (30, 20, Duration::from_secs(1)),
    (40, 10, Duration::from_millis(1)),
];

/// The versions of Vesta that pack IDs alike. Each parses from its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// Until April 2017: the machine ID lies above the time.
    Of2015,
    /// The machine ID is in the lowest bits.
    Of2017,
    /// From September 2018: the epoch is 1,096 days later, and the method has one bit.
    Of2018,
}

impl Generation {
    /// The generation whose fields `layout` has, whatever its epoch.
    pub(super) fn of(layout: &Layout) -> Option<Self> {
        if PRESETS_2018.contains(&layout.name()) {
            return Some(Self::Of2018);
        }
        let (spec, tick) = (layout.spec(), layout.tick());
        let has_type = |generation: &Self| {
            (TYPES.iter()).any(|it| it.2 == tick && generation.early_fields(it.0, it.1) == spec)
        };
        [Self::Of2015, Self::Of2017].into_iter().find(has_type)
    }

    /// The layout and the constants of the IDs that a Vesta of this generation issues with these
    /// settings. The layout can issue.
    pub fn format(self, id_type: u64, gen_method: u64, version: u64) -> Result<BitFormat> {
        let mut format = BitFormat::from(self.layout(id_type)?);
        let marks = [
            ("genMethod", gen_method),
            ("type", id_type),
            ("version", version),
        ];
        let marks = pack(&format.layout, self == Self::Of2018, &marks)?;
        for field in format.layout.fields() {
            if field.role() == Role::Constant {
                let value = field.value_in(marks);
                format.constants.push((field.name().to_owned(), value));
            }
        }
        Ok(format)
    }

    pub(super) fn layout(self, id_type: u64) -> Result<Layout> {
        match (self, id_type as usize) {
            (Self::Of2015, place @ 0..=1) => {
                let (time, sequence, tick) = TYPES[place];
                let epoch = Layout::preset("vesta-2015")?.epoch_unix_ms();
                Layout::custom(&self.early_fields(time, sequence), epoch, tick)
            }
            (Self::Of2017, 0) => Layout::preset("vesta-max-peak"),
            (Self::Of2017, 1) => Layout::preset("vesta-min-granularity"),
            (Self::Of2018, place @ 0..=2) => Layout::preset(PRESETS_2018[place]),
            _ => Err(Error::invalid(format!(
                "type={id_type} is not a type of this generation of Vesta; use 0 to {}",
                if self == Self::Of2018 { 2 } else { 1 }
            ))),
        }
    }

    fn early_fields(self, time: u32, sequence: u32) -> String {
        let (marks, rest) = (
            "version:1,type:1,gen_method:2",
            format!("time:{time},sequence:{sequence}"),
        );
        match self {
            Self::Of2015 => format!("{marks},machine:10,{rest}"),
            _ => format!("{marks},{rest},machine:10"),
        }
    }
}

impl FromStr for Generation {
    type Err = Error;

    fn from_str(year: &str) -> Result<Self> {
        match year.trim() {
            "2015" => Ok(Self::Of2015),
            "2017" => Ok(Self::Of2017),
            "2018" => Ok(Self::Of2018),
            other => Err(Error::invalid(format!(
                "{:?} is not a generation of Vesta; use 2015, 2017 or 2018",
                other.chars().take(40).collect::<String>()
            ))),
        }
    }
}

/// The layouts that someone who named `layout` may have meant instead. The name `vesta` does not
/// say which generation, and the IDs of the last one are years early in it.
pub fn rivals(layout: &Layout) -> Vec<Layout> {
    if layout.name() != "vesta" || Layout::preset("vesta").is_ok_and(|it| it != *layout) {
        return Vec::new();
    }
    let presets = PRESETS_2018.iter();
    Vec::from_iter(presets.filter_map(|name| Layout::preset(name).ok()))
}
