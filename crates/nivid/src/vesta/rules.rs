//! What Vesta's `expId`, `makeId` and `transTime` answer.

use nivid_core::format::BitFormat;
use nivid_core::layout::Field;
use nivid_core::{Error, Id, Layout, Result};
use serde::Serialize;

use super::fields::{check_fit, field, pack};
use super::generation::{Generation, PRESETS_2018};

const MARKS: [&str; 3] = ["genMethod", "type", "version"];

/// The fields of Vesta's class `Id`. It serializes as Vesta's JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parts {
    /// How the ID was served: 0 embedded, 1 by Dubbo, 2 by REST.
    pub gen_method: u64,
    /// The node ID.
    pub machine: u64,
    /// The sequence.
    pub seq: u64,
    /// Ticks since the epoch.
    pub time: u64,
    /// The type bit.
    #[serde(rename = "type")]
    pub id_type: u64,
    /// The version bit.
    pub version: u64,
}

/// A call of `makeId`. What it leaves out is the service's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MakeId {
    /// Ticks since the epoch.
    pub time: u64,
    /// The sequence.
    pub seq: u64,
    /// The node ID, which only an open generator knows: see [`Vesta::lacks_machine`].
    pub machine: Option<u64>,
    /// The method.
    pub gen_method: Option<u64>,
    /// The type.
    pub id_type: Option<u64>,
    /// The version.
    pub version: Option<u64>,
}

/// Vesta's service, all but `genId`, for the IDs of one generator. It is cheap to make.
///
/// The generator's layout tells the [`Generation`]. With a layout that is not Vesta's, a field that
/// it lacks is 0.
#[derive(Clone, Debug)]
pub struct Vesta {
    layout: Layout,
    generation: Option<Generation>,
    /// The service's values for `MARKS`.
    own: [u64; 3],
    /// The bits of the constants that Vesta has no name for.
    other_constants: u64,
}

impl Vesta {
    /// The service whose IDs have `format`.
    pub fn new(format: &BitFormat) -> Self {
        let layout = format.layout.clone();
        let constant = |field: &Field| {
            let set = format.constants.iter().find(|it| it.0 == field.name());
            field.fixed().or(set.map(|it| it.1)).unwrap_or(0)
        };
        let marks = MARKS.map(|name| field(&layout, name));
        let [method, type_bit, version] = marks.map(|field| field.map_or(0, constant));
        let others = layout.fields().iter();
        let others = others.filter(|field| !marks.contains(&Some(field)));
        // A bit that the type does not explain overflowed from the method.
        let own = match PRESETS_2018.iter().position(|&it| it == layout.name()) {
            Some(0) => [method | type_bit << 1, 0, version],
            Some(2) => [method | type_bit << 1, 2, 0],
            _ => [method, type_bit, version],
        };
        Self {
            own,
            other_constants: others.map(|field| constant(field) << field.shift()).sum(),
            generation: Generation::of(&layout),
            layout,
        }
    }

    /// `expId`. Before the last generation, the ID's type bit says how it is read.
    pub fn explain(&self, id: Id) -> Result<Parts> {
        let value = |layout, name| field(layout, name).map_or(0, |field| field.value_in(id));
        let layout = self.layout_of_type(value(&self.layout, "type"))?;
        // There `makeId` can contradict a fixed field, and `expId` reads its IDs all the same.
        if !(self.overflows() && id.as_u64() >> layout.bits() == 0) {
            layout.decode(id)?;
        }
        Ok(Parts {
            gen_method: value(&layout, "genMethod"),
            machine: value(&layout, "machine"),
            seq: value(&layout, "seq"),
            time: value(&layout, "time"),
            id_type: value(&layout, "type"),
            version: value(&layout, "version"),
        })
    }

    /// Reads the two to six arguments of Java's `makeId`. The first generation has the machine ID
    /// before the time, and the others have it last.
    pub fn arguments(&self, arguments: &[i64]) -> Result<MakeId> {
        let order: &[_] = match (self.generation, arguments.len()) {
            (_, 2) => &["time", "seq"],
            (Some(Generation::Of2015), 3..=6) => {
                &["version", "type", "genMethod", "machine", "time", "seq"]
            }
            (_, 3..=6) => &["version", "type", "genMethod", "time", "seq", "machine"],
            (_, count) => {
                return Err(Error::invalid(format!(
                    "makeId was given {count} arguments; give 2 to 6"
                )));
            }
        };
        let given = |name: &str| {
            let mut pairs = order.iter().rev().zip(arguments.iter().rev());
            let value = pairs.find_map(|(it, &value)| (*it == name).then_some(value));
            let negative =
                |value| Error::invalid(format!("{name} is {value}; give a whole number from 0"));
            (value.map(|value| u64::try_from(value).map_err(|_| negative(value)))).transpose()
        };
        Ok(MakeId {
            time: given("time")?.unwrap_or_default(),
            seq: given("seq")?.unwrap_or_default(),
            machine: given("machine")?,
            gen_method: given("genMethod")?,
            id_type: given("type")?,
            version: given("version")?,
        })
    }

    /// Whether the generator's node ID has to be put into `call` before it can be made.
    pub fn lacks_machine(&self, call: &MakeId) -> bool {
        call.machine.is_none() && field(&self.layout, "machine").is_some()
    }

    /// `makeId`. Before the last generation, the type says how the ID is packed.
    ///
    /// Nothing is reserved: a generator may issue the same ID. It can be negative as a Java `long`.
    pub fn make(&self, call: &MakeId) -> Result<Id> {
        if self.lacks_machine(call) {
            return Err(Error::invalid("machine is missing; give a machine ID"));
        }
        let [gen_method, id_type, version] = self.own;
        let id_type = call.id_type.unwrap_or(id_type);
        let values = [
            ("genMethod", call.gen_method.unwrap_or(gen_method)),
            ("machine", call.machine.unwrap_or(0)),
            ("seq", call.seq),
            ("time", call.time),
            ("type", id_type),
            ("version", call.version.unwrap_or(version)),
        ];
        let id = pack(&self.layout_of_type(id_type)?, self.overflows(), &values)?;
        Ok(Id::new(id.as_u64() | self.other_constants))
    }

    /// `transTime`, in Unix milliseconds. `time` counts in the generator's own tick.
    pub fn unix_ms(&self, time: impl Into<i128>) -> Result<i64> {
        let tick = check_fit("time", time.into(), self.layout.time_field().max())?;
        Ok(self.layout.unix_ms_of_tick(tick))
    }

    fn overflows(&self) -> bool {
        self.generation == Some(Generation::Of2018)
    }

    /// In the last generation the type bit cannot tell the layout, as the method overflows into it.
    fn layout_of_type(&self, id_type: u64) -> Result<Layout> {
        match self.generation {
            Some(early @ (Generation::Of2015 | Generation::Of2017)) if id_type != self.own[1] => {
                early
                    .layout(id_type)?
                    .with_epoch(self.layout.epoch_unix_ms())
            }
            _ => Ok(self.layout.clone()),
        }
    }
}
