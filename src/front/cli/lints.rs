//! The `lint` command.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::Exit;
use super::flags::{GoldFormatFlag, ManyFlags, RunFlags};
use super::gate::{self, FailOn};
use crate::jobs::dataset::Question;
use crate::jobs::lint::{self, Warning};
use crate::output::{self, terminal};
use crate::support::error::Result;
use crate::support::text_file;

pub const LINT_EXAMPLES: &str = "\
Examples:
  isitright lint --gold dev.json --database-dir databases
  isitright lint --schema shop.sql --query revenue.sql --fail-on any-problem

--fail-on any-problem matches every warning, and the kinds of counterexample match those whose witness is one.";

#[derive(Args)]
#[command(
    group(ArgGroup::new("source").required(true).args(["database", "schema", "database_dir"])),
    group(ArgGroup::new("queries").required(true).args(["gold", "query", "sql"])),
    mut_arg("ordering", |flag| flag.hide(true)),
)]
pub struct LintFlags {
    /// A benchmark's gold queries: Spider's or BIRD's file, JSON lines or CSV
    #[arg(long, value_name = "FILE")]
    gold: Option<PathBuf>,
    #[command(flatten)]
    format: GoldFormatFlag,
    /// A file with one query
    #[arg(long, value_name = "FILE", conflicts_with = "database_dir")]
    query: Option<PathBuf>,
    /// The text of one query
    #[arg(long, value_name = "SQL", allow_hyphen_values = true, conflicts_with = "database_dir")]
    sql: Option<String>,
    #[command(flatten)]
    many: ManyFlags,
    #[command(flatten)]
    run: RunFlags,
}

pub fn run_lint(flags: &LintFlags) -> Result<Exit> {
    let (output, defaults) = (&flags.run.output, flags.many.defaults(&flags.run.search)?);
    defaults.vet()?;
    let mut questions = match (&flags.gold, &flags.query) {
        (Some(gold), _) => flags.format.read(gold)?,
        (_, Some(file)) => vec![Question::at(0, Ok(text_file::read(file)?))],
        _ => vec![Question::at(0, Ok(flags.sql.clone().unwrap_or_default()))],
    };
    questions.retain(|question| !question.expectation.is_unanswerable);
    defaults.check_denied(&questions)?;
    output::check_destination(
        &output.output_dir,
        true,
        flags.gold.iter().chain(&flags.query).chain(&defaults.files_for(&questions)).map(PathBuf::as_path),
    )?;

    let progress = terminal::Progress::new(questions.len());
    let report = lint::lint(&questions, &defaults, flags.many.jobs(), &|| progress.advance())?;
    drop(progress);

    report.write_to(&output.output_dir)?;
    super::warn_of_idle_gate(&output.fail_on, &defaults, &questions);
    let mut failed = report
        .queries
        .iter()
        .filter_map(|query| Some(format!("question {}: {}", query.case_id, query.error.as_ref()?)))
        .peekable();
    let has_failed = failed.peek().is_some();
    failed.for_each(|message| terminal::error(&message));
    match output.json {
        true => terminal::print_json(&report)?,
        false => terminal::print(&terminal::lint(&report, &output.output_dir))?,
    }
    let fires = |warning: &Warning| {
        output.fail_on.contains(&FailOn::AnyProblem)
            || warning.witness.as_ref().is_some_and(|witness| gate::fires(&output.fail_on, witness))
    };
    Ok(match () {
        _ if report.queries.iter().flat_map(|query| &query.warnings).any(fires) => Exit::GateMatched,
        _ if has_failed && output.fail_on.contains(&FailOn::QueryError) => Exit::GateMatched,
        _ if has_failed => Exit::BadInput,
        _ => Exit::Completed,
    })
}
