//! The `suite` and `merge` commands.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use clap::{ArgGroup, Args};
use itertools::Itertools;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::flags::{GoldFormatFlag, ManyFlags, OutputFlags, PortFlags, RunFlags};
use super::gate::{self, FailOn};
use super::{Exit, idle_gate};
use crate::jobs::dataset::{Layout, Reading};
use crate::jobs::suite::{Baseline, Outcome, Shard, Suite, SuiteCase, SuiteReport, report_file};
use crate::output::{self, Journal, Whole, terminal};
use crate::support::error::{Error, Result};

pub const SUITE_EXAMPLES: &str = r#"Examples:
  isitright suite --schema shop.sql --cases cases.jsonl
  isitright suite --database-dir databases --gold dev.json --predictions ours.txt --predictions theirs.txt

A line of the cases file:
  {"case_id": "q1", "db_id": "shop", "reference_sql": "SELECT ...", "candidate_sql": "SELECT ..."}"#;

pub const MERGE_EXAMPLES: &str = "\
Examples:
  isitright suite --database-dir databases --cases cases.jsonl --shard 1/2 --output-dir first
  isitright suite --database-dir databases --cases cases.jsonl --shard 2/2 --output-dir second
  isitright merge first second --output-dir whole";

#[derive(Args)]
#[command(
    group(ArgGroup::new("source").args(["database", "schema", "database_dir"])),
    group(ArgGroup::new("listing").required(true).args(["cases", "gold"])),
)]
pub struct SuiteFlags {
    /// JSON lines or a JSON array, of objects with reference_sql and candidate_sql
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// A benchmark's gold queries: Spider's or BIRD's file, JSON lines or CSV
    #[arg(long, value_name = "FILE", requires_all = ["predictions", "source"])]
    gold: Option<PathBuf>,
    /// One system's answers to them. Several are shown side by side
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "cases")]
    predictions: Vec<PathBuf>,
    #[command(flatten)]
    format: GoldFormatFlag,
    /// The same for the predictions
    #[arg(long, value_name = "FORMAT", requires = "predictions")]
    predictions_format: Option<Layout>,
    /// Count a question as wrong if no prediction has its id
    #[arg(long, requires = "predictions")]
    missing_as_wrong: bool,
    #[command(flatten)]
    many: ManyFlags,
    /// A bank whose states are tried first; with --max-states 0, no others are generated
    #[arg(long, value_name = "DIR")]
    bank: Option<PathBuf>,
    /// Go on with the run in the output folder, if its inputs are unchanged
    #[arg(long)]
    resume: bool,
    /// Check only the Kth of N equal parts, for `merge` to join
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    ci: CiFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    port: PortFlags,
}

#[derive(Args)]
// The shards may follow it.
#[command(mut_arg("fail_on", |flag| flag.num_args(1)))]
pub struct MergeFlags {
    /// Each shard's output folder, or its suite_report.json
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    ci: CiFlags,
    #[command(flatten)]
    output: OutputFlags,
}

#[derive(Args)]
pub struct CiFlags {
    /// Also write the cases as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// An earlier suite_report.json, whose results do not trip --fail-on [implies --fail-on any-counterexample]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

impl CiFlags {
    /// Reads the baseline, which the new report may replace, and fails now if a file could not be written later.
    pub fn prepare<'a>(
        &self,
        folder: &Path,
        inputs: impl Iterator<Item = &'a Path> + Clone,
    ) -> Result<Option<Baseline>> {
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        output::check_destination(folder, true, inputs.clone())?;
        if let Some(junit) = &self.junit {
            output::check_file_destination(junit, inputs)?;
            output::check_file_destination(
                junit,
                self.baseline.as_deref().map(report_file).as_deref().into_iter(),
            )?;
            output::check_apart_from_report(junit, folder)?;
        }
        Ok(baseline)
    }

    /// Writes and prints the report. Returns whether the gate fires.
    pub fn deliver(
        &self,
        report: &mut SuiteReport,
        journal: Option<&Journal>,
        baseline: Option<Baseline>,
        flags: &OutputFlags,
    ) -> Result<bool> {
        let known = baseline.as_ref().map(|baseline| {
            let cases = Whole { report, journal }.by_rank();
            cases.map_ok(|case| baseline.has(&case)).collect::<std::io::Result<Vec<bool>>>()
        });
        let known = known.transpose().map_err(Error::reading(&flags.output_dir))?.unwrap_or_default();
        for (at, case) in report.cases.iter_mut().enumerate() {
            case.in_baseline = known.get(at).copied();
        }
        let whole = Whole { report, journal };
        whole.write_to(&flags.output_dir)?;
        self.junit.iter().try_for_each(|junit| whole.write_junit(junit))?;
        report.warnings.iter().for_each(|warning| terminal::warn(warning));
        match flags.json {
            true => terminal::print_json(&whole)?,
            false => terminal::print(&terminal::suite(report, &flags.output_dir))?,
        }
        let is_implied = flags.fail_on.is_empty() && baseline.is_some();
        let gates = if is_implied { &[FailOn::AnyCounterexample] } else { &flags.fail_on[..] };
        let is_excused =
            |case: &SuiteCase| case.in_baseline == Some(true) || case.outcome == Outcome::RightlyDeclined;
        Ok(report.cases.iter().any(|case| gate::fires(gates, case) && !is_excused(case)))
    }
}

/// Set by the first Ctrl-C or SIGTERM. A second ends the process at once, and the journal keeps what is done.
fn interruption() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        let registered =
            signal_hook::flag::register_conditional_shutdown(signal, Exit::Interrupted as i32, flag.clone());
        registered
            .and_then(|_| signal_hook::flag::register(signal, flag.clone()))
            .map_err(|error| Error::Internal(error.to_string()))?;
    }
    Ok(flag)
}

pub fn run_suite(flags: &SuiteFlags) -> Result<Exit> {
    let (run, folder) = (&flags.run, &flags.run.output.output_dir);
    let listing = flags.cases.clone().or(flags.gold.clone()).unwrap_or_default();
    let suite =
        if flags.gold.is_some() { Suite::audit(&listing, &flags.predictions) } else { Suite::new(&listing) };
    let mut suite = suite.jobs(flags.many.jobs());
    (suite.defaults, suite.shard, suite.bank) =
        (flags.many.defaults(&run.search)?, flags.shard, flags.bank.clone());
    suite.porting = flags.port.porting();
    suite.reading = Reading {
        gold_format: flags.format.gold_format.clone(),
        predictions_format: flags.predictions_format.clone(),
        missing_as_wrong: flags.missing_as_wrong,
    };
    let mut plan = suite.plan()?;
    let inputs = suite
        .files()
        .into_iter()
        .map(|(_, file)| file)
        .chain(plan.entries().flat_map(|entry| entry.files()).unique())
        .collect_vec();
    let baseline = flags.ci.prepare(folder, inputs.iter().copied())?;
    if run.output.fail_on.contains(&FailOn::DomainCounterexample) && plan.without_rules > 0 {
        plan.warnings.push(idle_gate(plan.without_rules));
    }

    let (is_interrupted, write_error) = (interruption()?, OnceLock::new());
    let (journal, done) = Journal::open(folder, &plan.run, flags.resume)?;
    let progress = terminal::Progress::new(plan.entries().count().saturating_sub(done.len()));
    let on_each = |case: Option<&mut SuiteCase>| {
        progress.advance();
        if let Some(case) = case {
            let _ = journal.record(case).map_err(|error| write_error.set(error));
        }
        if is_interrupted.load(Ordering::Relaxed) || write_error.get().is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let (mut report, internal_failures) = plan.run(done, &on_each)?;
    drop(progress);
    write_error.into_inner().map_or(Ok(()), Err)?;

    let is_gated = flags.ci.deliver(&mut report, Some(&journal), baseline, &run.output)?;
    for bad in &report.bad_lines {
        let place = bad
            .case_id
            .as_ref()
            .filter(|_| flags.gold.is_some())
            .map_or(format!("line {}", bad.line), |id| format!("question {id}"));
        terminal::error(&format!("{}, {place}: {}", listing.display(), bad.message));
    }
    if !report.run.complete {
        terminal::warn("the run was interrupted; the same command with --resume finishes it");
        return Ok(Exit::Interrupted);
    }
    journal.remove()?;
    exit_of(&report, is_gated, internal_failures, &listing.display().to_string())
}

/// `listing` names the file of the cases.
fn exit_of(report: &SuiteReport, is_gated: bool, internal_failures: usize, listing: &str) -> Result<Exit> {
    if let Some(cause) = report.misread_gold().filter(|_| !is_gated) {
        return Err(Error::input(listing, cause));
    }
    Ok(match () {
        _ if is_gated => Exit::GateMatched,
        _ if internal_failures > 0 => Exit::Failed,
        _ if !report.bad_lines.is_empty() => Exit::BadInput,
        _ => Exit::Completed,
    })
}

pub fn run_merge(flags: &MergeFlags) -> Result<Exit> {
    let mut report = SuiteReport::merge(&flags.shards)?;
    let shards = flags.shards.iter().map(|shard| report_file(shard)).collect_vec();
    let baseline = flags.ci.prepare(&flags.output.output_dir, shards.iter().map(PathBuf::as_path))?;
    let is_gated = flags.ci.deliver(&mut report, None, baseline, &flags.output)?;
    exit_of(&report, is_gated, 0, "the gold file")
}
