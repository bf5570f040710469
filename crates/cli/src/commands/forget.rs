use std::io::Write;

use nivid::config::GeneratorSettings;
use nivid::{Error, Forget, GeneratorAdmin, Node, Result};
use serde_json::json;

use crate::failure::Outcome;
use crate::global::Global;
use crate::issuing::GoneFlag;
use crate::output::Output;

/// Clear a generator's stored definition or a node's ceiling, or undo the last raise
///
/// Without --yes, this only says what would follow.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject"))]
pub(crate) struct Args {
    /// The generator
    name: String,

    /// Lower this node ID's ceiling to now, after a wrong clock left it far ahead
    #[arg(
        long,
        group = "subject",
        value_name = "N",
        allow_negative_numbers = true
    )]
    node: Option<u64>,

    /// Undo the last `nivid raise`
    #[arg(long, group = "subject")]
    floor: bool,

    /// Under per_key, the key whose last raise is undone
    #[arg(long, value_name = "K", requires = "floor", conflicts_with_all = ["node", "issued"], allow_hyphen_values = true)]
    key: Option<String>,

    /// Also forget which IDs it issued, if none of them is kept anywhere
    #[arg(long, group = "subject")]
    issued: bool,

    #[command(flatten)]
    gone: GoneFlag,

    /// Do it
    #[arg(long)]
    yes: bool,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let admin = global.nivid()?.generator_admin(&self.name)?;
        let admin = (self.key.as_deref().into_iter()).try_fold(admin, GeneratorAdmin::key)?;
        let (what, subject, risk) = self.describe(admin.settings())?;
        if !self.yes {
            let warning = format!("if {subject} is forgotten, {risk}; add --yes to go ahead");
            return Err(Error::invalid(warning).into());
        }

        let forgotten = self.gone.apply(admin, GeneratorAdmin::gone).forget(what)?;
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

    /// What is to be forgotten, its name and the risk. It refuses what this generator does not have.
    fn describe(&self, generator: &GeneratorSettings) -> Result<(Forget, String, &'static str)> {
        let (name, kind) = (&self.name, generator.kind());
        Ok(match self.node {
            _ if !generator.needs_store() => {
                return Err(Error::invalid(format!(
                    "{name} is of the kind {kind}, which uses no store, so there is nothing to forget"
                )));
            }
            Some(_) if !generator.is_snowflake() => {
                return Err(Error::invalid(format!(
                    "--node is for a snowflake, and {name} is a {kind}; leave it out"
                )));
            }
            Some(node) => {
                generator.on_node(Node::Pinned(node))?;
                (
                    Forget::Node(node),
                    format!("the ceiling of node {node} of {name}"),
                    "IDs that it issued with times still to come can repeat",
                )
            }
            None if self.floor => (
                Forget::Floor,
                match &self.key {
                    Some(key) => format!("the last raise of the key {key:?} of {name}"),
                    None => format!("the last raise of {name}"),
                },
                "IDs between the floor before it and that raise can be issued",
            ),
            None if self.issued => (
                Forget::Issued,
                format!("what {name} has issued"),
                "with other settings it can repeat its earlier IDs",
            ),
            None => (
                Forget::Definition,
                format!("the definition of {name}"),
                match generator.format().template() {
                    Some(_) => {
                        "it can take another zone, or a template that cannot print its earlier serials"
                    }
                    None => "it can take other settings, and goes on above its earlier IDs",
                },
            ),
        })
    }
}
