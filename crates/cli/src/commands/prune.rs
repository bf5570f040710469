use nivid::GeneratorAdmin;
use serde_json::json;

use crate::failure::Outcome;
use crate::global::Global;
use crate::issuing::GoneFlag;
use crate::output::Output;

/// Close a serial's old periods for good, and delete their records
///
/// Nothing is issued from those periods again, whatever a clock says. It first waits for the
/// running processes to hear of that.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  nivid prune invoices --before 2026-01-01 --dry-run")]
pub(crate) struct Args {
    /// The serial
    name: String,

    /// A day in the serial's zone, such as 2026-01-01. The period that has it stays.
    #[arg(long, value_name = "DATE")]
    before: String,

    /// Only say what would be deleted
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    gone: GoneFlag,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let admin = global.nivid()?.generator_admin(&self.name)?;
        let admin = self.gone.apply(admin, GeneratorAdmin::gone);
        let (pruned, label) = match self.dry_run {
            true => (admin.rehearse_prune(&self.before)?, "To delete"),
            false => (admin.prune(&self.before)?, "Deleted"),
        };
        if global.json {
            return Ok(out.json_line(&json!({
                "generator": self.name,
                "before": pruned.before,
                "periods": pruned.periods,
                "records": pruned.records,
                "dry_run": self.dry_run,
            }))?);
        }
        out.row("Generator", &self.name)?;
        out.row("Before", &pruned.before)?;
        let periods = match pruned.periods.as_slice() {
            [] => "none with records".to_owned(),
            [only] => only.clone(),
            [first, .., last] => format!("{}, from {first} to {last}", pruned.periods.len()),
        };
        out.row("Periods", periods)?;
        let plural = if pruned.records == 1 { "" } else { "s" };
        Ok(out.row(label, format_args!("{} record{plural}", pruned.records))?)
    }
}
