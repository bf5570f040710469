//! What a UUID, a ULID and an ObjectId cost.
//!
//! Nivid takes only the type from the `uuid` crate, so `fast-rng` changes the peer alone.

use anyhow::Result;
use uuid::Uuid;

use super::Section;
use crate::bursts::{Contestant, race};
use crate::report::{Report, Target};

pub const SECTION: Section = Section {
    name: "uuids",
    about: "time per UUID, ULID and ObjectId",
    run,
    child: None,
};

fn run(report: &mut Report) -> Result<()> {
    let contestants = [
        Contestant::single("nivid", || nivid::uuid7().expect("an ID")),
        Contestant::single("uuid", Uuid::now_v7),
        Contestant::single("nivid", || nivid::uuid4().expect("an ID")),
        Contestant::single("uuid", Uuid::new_v4),
        Contestant::single("nivid", || nivid::object_id().expect("an ID")),
        Contestant::single("bson", bson::oid::ObjectId::new),
    ];
    let targets = [("uuid7", 0.4), ("uuid4", 1.0), ("object_id", 0.5)];
    for ((what, ratio), pair) in targets.into_iter().zip(contestants.chunks(2)) {
        let times = race(1, pair)?;
        let target = Target::AtMost(ratio);
        report.versus(what, "ns", times[0].value, &times[1..], target);
    }
    let ulid = Contestant::single("nivid", || nivid::ulid().expect("an ID"));
    report.context("ulid", "ns", race(1, &[ulid])?[0].value);
    Ok(())
}
