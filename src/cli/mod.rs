//! The `isitright` command: flags in, files and text out, and an exit code.

mod banks;
mod flags;
mod lints;
mod pipes;
mod serving;
mod suites;

use std::ffi::OsString;

use clap::Parser;

use crate::batch;
use crate::check::{self, Case};
use crate::error::{Error, Result};
use crate::evidence::{self, Status, counted};
use crate::output::{self, terminal};
use flags::{CheckFlags, Command, CommandLine, FailOn, ReplayFlags};

#[derive(Clone, Copy)]
enum Exit {
    Completed = 0,
    Failed = 1,
    BadInput = 2,
    GateMatched = 3,
    Interrupted = 130,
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
        Command::Suite(flags) => suites::run_suite(flags),
        Command::Merge(flags) => suites::run_merge(flags),
        Command::Lint(flags) => lints::run_lint(flags),
        Command::Replay(flags) => run_replay(flags),
        Command::Pipe(command) => pipes::run_pipe(command),
        Command::Roundtrip(flags) => pipes::run_roundtrip(flags),
        Command::Bank(command) => banks::run_bank(command),
        Command::Mine(flags) => banks::run_mine(flags),
        Command::Serve(flags) => serving::run_serve(flags),
    };
    // A worker has a deep stack, and turns a panic into an error.
    let finished =
        batch::run(&[command], 1, run, &batch::counting(&|| {})).and_then(|mut results| results.remove(0));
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
    let (run, search) = (&flags.run.output, &flags.run.search);
    let options = search.options();
    let origin = flags.source.origin()?;
    let [reference, candidate] = flags.queries()?;
    let case = Case::new(reference, candidate).id(&flags.case_id).rules(search.rules.rules()?);
    let mut report = check::check(&origin.open(&options)?, &case, &options)?;
    if run.gate() == FailOn::DomainCounterexample && case.rules.is_empty() {
        report.warnings.push(idle_gate(1));
    }
    output::check_destination(
        &run.output_dir,
        false,
        flags.query_files().chain(search.rules.files()).chain(origin.path()),
    )?;
    report.write_to(&run.output_dir)?;
    report.warnings.iter().for_each(|warning| terminal::warn(warning));
    match run.json {
        true => terminal::print_raw(&output::to_json(&report)?)?,
        false => terminal::print(&terminal::case(&report, &run.output_dir))?,
    }
    Ok(match report.status {
        _ if run.gate().matches(&report) => Exit::GateMatched,
        Status::QueryError | Status::Unsupported => Exit::BadInput,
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
