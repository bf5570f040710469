use std::io::Write;

use nivid::{Error, Node, Result};
use nivid_service::{GeneratorSettings, Kind};
use serde_json::json;

use crate::failure::Outcome;
use crate::global::Global;
use crate::issuing::has_no_records;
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

    /// Undo every `nivid raise` of a Snowflake's pool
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
        let (subject, risk) = self.subject_and_risk(&generator)?;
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
        let forgotten = match generator.kind() {
            Kind::Snowflake(snowflake) => {
                let admin = snowflake
                    .builder_on(self.node.map(Node::Pinned))?
                    .admin(store)?;
                match self.node {
                    Some(node) => admin.forget_node(node),
                    None if self.floor => admin.forget_floor().map(|()| true),
                    None => admin.forget_definition().map(|()| true),
                }
            }
            Kind::Counter(counter) => counter
                .builder()
                .admin(store)?
                .forget_definition()
                .map(|()| true),
            Kind::Serial(serial) => serial
                .builder()
                .admin(store)?
                .forget_definition()
                .map(|()| true),
            Kind::RedisScript(_) | Kind::Standard(_) => Ok(false),
        }?;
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

    /// Also refuses what this generator does not have.
    fn subject_and_risk(&self, generator: &GeneratorSettings) -> Result<(String, &'static str)> {
        let name = &self.name;
        let definition = |risk| Ok((format!("the definition of {name}"), risk));
        match (generator.kind(), self.node) {
            (Kind::RedisScript(_) | Kind::Standard(_), _) => {
                Err(has_no_records(generator, "forget"))
            }
            (Kind::Snowflake(snowflake), Some(node)) => {
                snowflake.builder_on(Some(Node::Pinned(node))).map(drop)?;
                Ok((
                    format!("the ceiling of node {node} of {name}"),
                    "IDs that it issued with times still to come can repeat",
                ))
            }
            (Kind::Snowflake(_), None) if self.floor => Ok((
                format!("the floor of the pool of {name}"),
                "IDs that it was raised above can repeat",
            )),
            (Kind::Snowflake(_), None) => {
                definition("with another layout, epoch, tick or pool it can repeat its earlier IDs")
            }
            (kind, node) if node.is_some() || self.floor => Err(Error::invalid(format!(
                "--node and --floor are for a snowflake, and {name} is a {}, whose count never \
                 goes down; to start afresh, use another name",
                kind.name()
            ))),
            (Kind::Counter(_), _) => definition(
                "with another step or offset it can repeat its earlier values, until it is raised above them",
            ),
            (Kind::Serial(_), _) => {
                definition("with another template or zone it can repeat its earlier serials")
            }
        }
    }
}
