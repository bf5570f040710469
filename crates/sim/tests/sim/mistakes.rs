//! Eight ways to get the protocol wrong, as patches to a copy of the library.
//!
//! In a patch, `PLANTED` is true while its mistake is the selected one, and `ANCHOR` stands for the
//! text that it replaces.

pub(crate) struct Mistake {
    pub(crate) name: &'static str,
    pub(crate) patches: &'static [Patch],
}

pub(crate) struct Patch {
    /// Below `crates/nivid/src`.
    pub(crate) file: &'static str,
    /// Occurs exactly once in the file, whitespace aside.
    pub(crate) anchor: &'static str,
    pub(crate) becomes: &'static str,
}

const CLAIM: &str = "reserve/claim.rs";
const NODE_KEEPER: &str = "kinds/snowflake/keeper.rs";

pub(crate) const MISTAKES: [Mistake; 8] = [
    Mistake {
        name: "a write without the compare",
        patches: &[Patch {
            file: CLAIM,
            anchor: "(Swap::Conflict, _) => {}",
            becomes: "(Swap::Conflict, _) if PLANTED => {
                          self.seen = ledger.read(&self.key).await?;
                          self.must_read = false;
                      }
                      ANCHOR",
        }],
    },
    Mistake {
        name: "starting from the clock alone",
        patches: &[Patch {
            file: CLAIM,
            anchor: "let mine = Reservation {",
            becomes: "let start = if PLANTED { lowest } else { start }; ANCHOR",
        }],
    },
    Mistake {
        name: "issuing before the acknowledgement",
        patches: &[Patch {
            file: NODE_KEEPER,
            anchor: "let mut extension =",
            becomes: "if PLANTED && was_held {
                          let asked_for = claim.record().ceiling..ceiling;
                          self.issuer.supply.lock().withdraw().0.add(asked_for);
                      }
                      ANCHOR",
        }],
    },
    Mistake {
        name: "renewing after a takeover",
        patches: &[Patch {
            file: CLAIM,
            anchor: "let gained =",
            becomes: "if PLANTED && self.is_held() {
                          self.seen = ledger.read(&self.key).await?;
                          self.must_read = false;
                      }
                      ANCHOR",
        }],
    },
    Mistake {
        name: "one token per process",
        patches: &[Patch {
            file: CLAIM,
            anchor: "host.random()?",
            becomes: "if PLANTED { u128::from(host.pid()) } else { ANCHOR }",
        }],
    },
    Mistake {
        name: "giving back before closing",
        patches: &[
            Patch {
                file: "reserve/handle.rs",
                anchor: "self.0.seal();",
                becomes: "if !PLANTED { ANCHOR }",
            },
            Patch {
                file: "reserve/handle.rs",
                anchor: "running.0.link().finished().await",
                becomes: "let finished = ANCHOR; if PLANTED { running.0.seal(); } finished",
            },
        ],
    },
    Mistake {
        name: "giving back to the clock",
        patches: &[Patch {
            file: "kinds/snowflake/holding.rs",
            anchor: "if claim.give_back(",
            becomes: "let clock = plan.shape.first_of(plan.shape.tick_at(now_us) + 1);
                      let used_to = if PLANTED { clock } else { used_to };
                      ANCHOR",
        }],
    },
    Mistake {
        name: "giving back after a takeover",
        patches: &[Patch {
            file: CLAIM,
            anchor: "match self.write(",
            becomes: "if PLANTED {
                          self.seen = ledger.read(&self.key).await?;
                          self.must_read = false;
                      }
                      ANCHOR",
        }],
    },
];
