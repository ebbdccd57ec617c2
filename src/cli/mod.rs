//! The `isitright` command: flags in, files and text out, and an exit code.

mod flags;
mod pipes;

use std::ffi::OsString;

use clap::Parser;
use itertools::Itertools;

use crate::batch;
use crate::check::{self, Case};
use crate::error::{Error, Result};
use crate::evidence::{self, Status, counted};
use crate::output::{self, terminal};
use crate::suite::Suite;
use flags::{CheckFlags, Command, CommandLine, FailOn, ReplayFlags, SuiteFlags};

#[derive(Clone, Copy)]
enum Exit {
    Completed = 0,
    Failed = 1,
    BadInput = 2,
    GateMatched = 3,
}

/// Runs the `isitright` command, whose name comes first in `arguments`, and returns its exit code.
pub fn run_command_line(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match CommandLine::try_parse_from(arguments) {
        Ok(line) => line.command,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { Exit::BadInput } else { Exit::Completed } as u8;
        }
    };
    let run = |(): &mut (), command: &Command| match command {
        Command::Check(flags) => run_check(flags),
        Command::Suite(flags) => run_suite(flags),
        Command::Replay(flags) => run_replay(flags),
        Command::Pipe(command) => pipes::run_pipe(command),
        Command::Roundtrip(flags) => pipes::run_roundtrip(flags),
    };
    // A worker has a deep stack, and turns a panic into an error.
    let finished = batch::run(&[command], 1, run, &|| {}).and_then(|mut results| results.remove(0));
    finished.unwrap_or_else(|error| {
        terminal::error(&error.to_string());
        if matches!(error, Error::Internal(_)) { Exit::Failed } else { Exit::BadInput }
    }) as u8
}

fn idle_gate(cases: usize) -> String {
    format!(
        "--fail-on domain-counterexample can never fire for {} without --constraints or --assertions",
        counted(cases, "case")
    )
}

fn run_check(flags: &CheckFlags) -> Result<Exit> {
    let (run, options) = (&flags.run, flags.run.options());
    let origin = flags.source.origin()?;
    let [reference, candidate] = flags.queries()?;
    let case = Case::new(reference, candidate).id(&flags.case_id).rules(run.rules()?);
    let mut report = check::check(&origin.open(&options)?, &case, &options)?;
    if run.fail_on == FailOn::DomainCounterexample && case.rules.is_empty() {
        report.warnings.push(idle_gate(1));
    }
    output::check_destination(
        &run.output_dir,
        false,
        flags.query_files().chain(run.rule_files()).chain(origin.path()),
    )?;
    report.write_to(&run.output_dir)?;
    report.warnings.iter().for_each(|warning| terminal::warn(warning));
    match run.json {
        true => terminal::print_raw(&output::to_json(&report)?)?,
        false => terminal::print(&terminal::case(&report, &run.output_dir))?,
    }
    Ok(match report.status {
        _ if run.fail_on.matches(&report) => Exit::GateMatched,
        Status::QueryError | Status::Unsupported => Exit::BadInput,
        _ => Exit::Completed,
    })
}

fn run_suite(flags: &SuiteFlags) -> Result<Exit> {
    let run = &flags.run;

    let mut suite =
        Suite::new(&flags.cases).rules(run.rules()?).options(run.options()).jobs(flags.many.jobs());
    suite.databases = flags.many.databases();
    let plan = suite.plan()?;
    let sources = plan.entries.iter().filter_map(|entry| entry.origin.path()).unique();
    output::check_destination(
        &run.output_dir,
        true,
        run.rule_files().chain([flags.cases.as_path()]).chain(sources),
    )?;
    let without_rules = plan.entries.iter().filter(|entry| entry.case.rules.is_empty()).count();

    let progress = terminal::Progress::new(plan.entries.len());
    let (mut report, internal_failures) = plan.run(&|| progress.advance())?;
    drop(progress);

    if run.fail_on == FailOn::DomainCounterexample && without_rules > 0 {
        report.warnings.push(idle_gate(without_rules));
    }
    report.write_to(&run.output_dir)?;
    report.warnings.iter().for_each(|warning| terminal::warn(warning));
    for bad in &report.bad_lines {
        terminal::error(
            &Error::at_line(&flags.cases.display().to_string(), bad.line, &bad.message).to_string(),
        );
    }
    match run.json {
        true => terminal::print_raw(&output::to_json(&report)?)?,
        false => terminal::print(&terminal::suite(&report, &run.output_dir))?,
    }
    Ok(match () {
        _ if report.cases.iter().any(|case| run.fail_on.matches(case)) => Exit::GateMatched,
        _ if internal_failures > 0 => Exit::Failed,
        _ if !report.bad_lines.is_empty() => Exit::BadInput,
        _ => Exit::Completed,
    })
}

fn run_replay(flags: &ReplayFlags) -> Result<Exit> {
    let (report, replay) =
        evidence::replay_within(&flags.report, flags.fixture.as_deref(), &flags.limits.options())?;
    match flags.json {
        true => terminal::print_raw(&output::to_json(&replay)?)?,
        false => terminal::print(&terminal::replay(&report, &replay))?,
    }
    Ok(if replay.reproduced { Exit::Completed } else { Exit::Failed })
}
