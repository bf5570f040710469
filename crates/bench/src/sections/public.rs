//! What it costs to turn an ID into public text and back, beside Sqids.

use std::hint::black_box;

use anyhow::Result;
use nivid::{Id, Nivid};
use sqids::Sqids;

use super::Section;
use crate::bursts::{Contestant, race};
use crate::process;
use crate::report::{Report, Target};

pub const SECTION: Section = Section {
    name: "public",
    about: "time to turn an ID into public text, and back",
    run,
    child: None,
};

const SNOWFLAKE: u64 = 1_050_118_621_198_921_728;

fn run(report: &mut Report) -> Result<()> {
    let directory = process::scratch()?;
    let store = process::new_store(&directory)?;
    let nivid = Nivid::from_text("[generators.orders]")?.with_store(store);
    let public = nivid.public_ids("orders")?;
    // The harder peer: by default it also avoids a list of words, which is far slower.
    let sqids = Sqids::builder().blocklist(Default::default()).build()?;
    let (ours, theirs) = (
        public.encode(Id::new(SNOWFLAKE))?,
        sqids.encode(&[SNOWFLAKE])?,
    );
    let id = || black_box(SNOWFLAKE);
    let contestants = [
        Contestant::single("nivid", || public.encode(Id::new(id())).expect("a text")),
        Contestant::single("sqids", || sqids.encode(&[id()]).expect("a text")),
        Contestant::single("nivid", || public.decode(black_box(&ours)).expect("an ID")),
        Contestant::single("sqids", || sqids.decode(black_box(&theirs))),
    ];
    for (what, pair) in ["encode", "decode"].into_iter().zip(contestants.chunks(2)) {
        let times = race(1, pair)?;
        report.versus(what, "ns", times[0].value, &times[1..], Target::AtMost(1.0));
    }
    Ok(())
}
