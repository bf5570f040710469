use std::io::Write;

use nivid::{Error, Node};
use serde_json::json;

use crate::failure::Outcome;
use crate::global::Global;
use crate::output::Output;

/// Clear a generator's stored definition, a node's ceiling, or the floor
///
/// Each of them keeps IDs from repeating. Without --yes, this only says what could then repeat.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The generator
    name: String,

    /// Lower this node ID's ceiling to now, after a wrong clock left it far ahead
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    node: Option<u64>,

    /// Undo every `nivid raise`
    #[arg(long, conflicts_with = "node")]
    floor: bool,

    /// Do it
    #[arg(long)]
    yes: bool,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let settings = global.settings()?;
        let generator = settings.generator_to_repair(&self.name)?;
        let snowflake = generator.snowflake()?;
        let builder = snowflake.builder_on(self.node.map(Node::Pinned))?;
        let (subject, risk) = self.subject_and_risk();
        if !self.yes {
            let warning = format!("if {subject} is forgotten, {risk}; add --yes to go ahead");
            return Err(Error::invalid(warning).into());
        }

        let address = settings.store()?;
        let store = address.open_existing()?.ok_or_else(|| {
            Error::invalid(format!(
                "the store {address} does not exist, so it has nothing to forget; check its name"
            ))
        })?;
        let admin = builder.admin(store)?;
        let forgotten = match self.node {
            Some(node) => admin.forget_node(node)?,
            None if self.floor => admin.forget_floor().map(|()| true)?,
            None => admin.forget_definition().map(|()| true)?,
        };
        let message = if forgotten {
            format!("Forgot {subject}: {risk}.")
        } else {
            format!("Nothing to forget: {subject} is not ahead of the clock.")
        };
        if global.json {
            let name = &self.name;
            out.json_line(&json!({"generator": name, "forgotten": forgotten, "message": message}))?;
        } else {
            writeln!(out, "{message}")?;
        }
        Ok(())
    }

    fn subject_and_risk(&self) -> (String, &'static str) {
        let name = &self.name;
        match self.node {
            Some(node) => (
                format!("the ceiling of node {node} of {name}"),
                "IDs that it issued with times still to come can repeat",
            ),
            None if self.floor => (
                format!("the floor of the pool of {name}"),
                "IDs that it was raised above can repeat",
            ),
            None => (
                format!("the definition of {name}"),
                "with another layout, epoch, tick or pool it can repeat its earlier IDs",
            ),
        }
    }
}
