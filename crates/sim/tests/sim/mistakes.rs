//! Ways to get the protocol wrong, as patches to a copy of the library.
//!
//! In a patch, `PLANTED` is true while its mistake is the selected one, and `ANCHOR` stands for the
//! text that it replaces.

use nivid_sim::{Check, Scenario};

pub(crate) struct Mistake {
    pub(crate) name: &'static str,
    /// Where it has to be caught, and by what.
    pub(crate) scenario: Scenario,
    pub(crate) check: Check,
    pub(crate) patches: &'static [Patch],
}

pub(crate) struct Patch {
    /// Below `crates/core/src`.
    pub(crate) file: &'static str,
    /// Occurs exactly once in the file, whitespace aside.
    pub(crate) anchor: &'static str,
    pub(crate) becomes: &'static str,
}

const CLAIM: &str = "reserve/claim.rs";
const LEASE: &str = "kinds/snowflake/lease.rs";

pub(crate) const MISTAKES: &[Mistake] = &[
    Mistake {
        name: "a write without the compare",
        scenario: Scenario::Snowflake,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: CLAIM,
            anchor: "(Swap::Conflict, _) => {}",
            becomes: "(Swap::Conflict, _) if PLANTED => {
                          self.seen = records.read(&self.key).await?;
                          self.must_read = false;
                      }
                      ANCHOR",
        }],
    },
    Mistake {
        name: "starting from the clock alone",
        scenario: Scenario::Snowflake,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: CLAIM,
            anchor: "let mine = Reservation {",
            becomes: "let start = if PLANTED { lowest } else { start }; ANCHOR",
        }],
    },
    Mistake {
        name: "issuing before the acknowledgement",
        scenario: Scenario::Snowflake,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: LEASE,
            anchor: "let (records, notice, now_us) =",
            becomes: "if PLANTED && was_held {
                          let asked_for = claim.record().ceiling..ceiling;
                          self.issuer.add_renewal(asked_for, shape.first_of(self.renew_tick));
                      }
                      ANCHOR",
        }],
    },
    Mistake {
        name: "renewing after a takeover",
        scenario: Scenario::Snowflake,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: CLAIM,
            anchor: "let ceiling = wanted.end.max(",
            becomes: "if PLANTED && self.is_held() {
                          self.seen = records.read(&self.key).await?;
                          self.must_read = false;
                      }
                      ANCHOR",
        }],
    },
    Mistake {
        name: "one token per process",
        scenario: Scenario::Snowflake,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: CLAIM,
            anchor: "records.new_token()?",
            becomes: "if PLANTED { host.pid().to_string() } else { ANCHOR }",
        }],
    },
    Mistake {
        name: "giving back before closing",
        scenario: Scenario::Snowflake,
        check: Check::RepeatedId,
        patches: &[
            Patch {
                file: "reserve/handle.rs",
                anchor: "self.0.seal();",
                becomes: "if !PLANTED { ANCHOR }",
            },
            Patch {
                file: "reserve/handle.rs",
                anchor: "running.0.waiters().finished().await",
                becomes: "let finished = ANCHOR; if PLANTED { running.0.seal(); } finished",
            },
        ],
    },
    Mistake {
        name: "giving back to the clock",
        scenario: Scenario::Snowflake,
        check: Check::RepeatedId,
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
        scenario: Scenario::Snowflake,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: CLAIM,
            anchor: "let used_to = used_to.clamp(",
            becomes: "if PLANTED {
                          self.seen = records.read(&self.key).await?;
                          self.must_read = false;
                      }
                      ANCHOR",
        }],
    },
    Mistake {
        name: "no confirming read after the write",
        scenario: Scenario::CountLoss,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: CLAIM,
            anchor: "trust::check_root(records).await?.notice() != *notice",
            becomes: "!PLANTED && ANCHOR",
        }],
    },
    Mistake {
        name: "a new stamp without the pause",
        scenario: Scenario::CountLoss,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: "reserve/trust.rs",
            anchor: "root.begin_stamp(self.id.clone(), self.at_ms);",
            becomes: "if PLANTED && !loss.proven { root.pause = None; } ANCHOR",
        }],
    },
    Mistake {
        name: "no wait for Snowflakes after a loss",
        scenario: Scenario::SnowflakeLoss,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: "kinds/snowflake/acquire.rs",
            anchor: "if let Some(reason) = lease.pause(view)",
            becomes: "ANCHOR.filter(|_| !PLANTED)",
        }],
    },
    Mistake {
        name: "renewing with too little left",
        scenario: Scenario::SnowflakeLoss,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: LEASE,
            anchor: "self.may_have_been_taken_over(claim, view)",
            becomes: "!PLANTED && ANCHOR",
        }],
    },
    Mistake {
        name: "leaving the node ID with enough left",
        scenario: Scenario::SnowflakeLoss,
        check: Check::Stall,
        patches: &[Patch {
            file: LEASE,
            anchor: "free_from_us <= loss.at_ms.saturating_mul(1000)",
            becomes: "PLANTED || ANCHOR",
        }],
    },
    Mistake {
        name: "going on in an old period while paused",
        scenario: Scenario::CountLoss,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: "kinds/definition/view.rs",
            anchor: "first_ms <= latest_ms",
            becomes: "!PLANTED && ANCHOR",
        }],
    },
    Mistake {
        name: "not writing blocks back",
        scenario: Scenario::CountLoss,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: "kinds/blocks/refiller/notices.rs",
            anchor: "if record.ceiling < self.own_ceiling {",
            becomes: "if PLANTED { self.own_ceiling = record.ceiling; } ANCHOR",
        }],
    },
    Mistake {
        name: "raising a counter without waiting",
        scenario: Scenario::Counter,
        check: Check::BelowFloor,
        patches: &[Patch {
            file: "kinds/blocks/admin.rs",
            anchor: "let silent = repair.await_processes(Some(name)).await?;",
            becomes: "let silent = match PLANTED {
                          true => Vec::new(),
                          false => repair.await_processes(Some(name)).await?,
                      };",
        }],
    },
    Mistake {
        name: "raising a Snowflake without waiting",
        scenario: Scenario::Snowflake,
        check: Check::BelowFloor,
        patches: &[Patch {
            file: "kinds/snowflake/raise.rs",
            anchor: "let is_issuing =",
            becomes: "ANCHOR !PLANTED &&",
        }],
    },
    Mistake {
        name: "not registering before the first block",
        scenario: Scenario::Counter,
        check: Check::BelowFloor,
        patches: &[Patch {
            file: "kinds/blocks/holder.rs",
            anchor: "self.tracker.watch.register().await?;",
            becomes: "if !PLANTED { ANCHOR }",
        }],
    },
    Mistake {
        name: "using a key's blocks without checking them after a raise",
        scenario: Scenario::Keys,
        check: Check::BelowFloor,
        patches: &[Patch {
            file: "kinds/keyed/issuer.rs",
            anchor: "open.checked == table.edition",
            becomes: "PLANTED || ANCHOR",
        }],
    },
    Mistake {
        name: "starting a key without a record afresh after a loss",
        scenario: Scenario::KeyLoss,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: "kinds/blocks/refiller/mod.rs",
            anchor: "let is_unknown_key =",
            becomes: "ANCHOR !PLANTED &&",
        }],
    },
    Mistake {
        name: "copying without the seal",
        scenario: Scenario::CountCopy,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: "kinds/definition/view.rs",
            anchor: "match (&self.root.moved, pause) {",
            becomes: "if PLANTED { return None; } ANCHOR",
        }],
    },
    Mistake {
        name: "copying the root first",
        scenario: Scenario::CountCopy,
        check: Check::RepeatedId,
        patches: &[Patch {
            file: "admin/copy.rs",
            anchor: "let copied = copy_records(&source, &target).await?;",
            becomes: "if PLANTED {
                          let early = Root { moved: None, ..root.clone() };
                          trust::create(&target, early, None).await?;
                      }
                      ANCHOR",
        }],
    },
    Mistake {
        name: "never reading the last write",
        scenario: Scenario::CountLoss,
        check: Check::MissedAlarm,
        patches: &[Patch {
            file: "reserve/watch.rs",
            anchor: "turn == READS_PER_ROUND",
            becomes: "!PLANTED && ANCHOR",
        }],
    },
    Mistake {
        name: "watching twice as often",
        scenario: Scenario::Idle,
        check: Check::CostlyWatch,
        patches: &[Patch {
            file: "reserve/watch.rs",
            anchor: "driver.sleep(WATCH_PERIOD).await;",
            becomes: "if PLANTED { driver.sleep(WATCH_PERIOD / 2).await } else { ANCHOR }",
        }],
    },
];
