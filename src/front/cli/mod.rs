//! The `isitright` command: flags in, files and text out, and an exit code.

mod banks;
mod checks;
mod choices;
mod clusters;
mod commands;
mod flags;
mod gate;
mod lints;
mod mining;
mod pipes;
mod reviews;
mod serving;
mod suites;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};

use crate::check::evidence::counted;
use crate::engine;
use crate::jobs::batch;
use crate::jobs::dataset::{Defaults, Question};
use crate::output::terminal;
use crate::support::error::{Error, Result};
use crate::support::text_file;
use commands::{Command, CommandLine};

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
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    let command = match CommandLine::try_parse_from(&arguments) {
        Ok(line) => {
            text_file::limit_size(line.max_file_size);
            if line.verbose {
                terminal::trace_searches();
            }
            line.command
        }
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { Exit::BadInput } else { Exit::Completed } as u8;
        }
    };
    // Two inputs that both read it would be one text, and a query always agrees with itself.
    let is_dash = |word: &&OsString| {
        word.to_str().is_some_and(|own| own == "-" || (own.starts_with("--") && own.ends_with("=-")))
    };
    if arguments.iter().filter(is_dash).count() > 1 {
        terminal::error("only one input can be -, which stands for standard input");
        return Exit::BadInput as u8;
    }
    text_file::offer_standard_input();
    let _servers = engine::keep_servers();
    let run = |(): &mut (), command: &Command| match command {
        Command::Check(flags) => checks::run_check(flags),
        Command::Suite(flags) => suites::run_suite(flags),
        Command::Merge(flags) => suites::run_merge(flags),
        Command::Review(flags) => reviews::run_review(flags),
        Command::Lint(flags) => lints::run_lint(flags),
        Command::Cluster(flags) => clusters::run_cluster(flags),
        Command::Replay(flags) => checks::run_replay(flags),
        Command::Pipe(command) => pipes::run_pipe(command),
        Command::Roundtrip(flags) => pipes::run_roundtrip(flags),
        Command::Bank(command) => banks::run_bank(command),
        Command::Mine(flags) => mining::run_mine(flags),
        Command::Serve(flags) => serving::run_serve(flags),
        Command::Mcp(flags) => serving::run_mcp(flags),
        Command::Completions { shell } => run_completions(*shell),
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

fn warn_of_idle_gate(gates: &[gate::FailOn], defaults: &Defaults, questions: &[Question]) {
    if gates.contains(&gate::FailOn::DomainCounterexample) {
        let has_no_rules = |own: &&Question| defaults.rules_for(own).is_ok_and(|rules| rules.is_empty());
        if let count @ 1.. = questions.iter().filter(has_no_rules).count() {
            terminal::warn(&idle_gate(count));
        }
    }
}

fn run_completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "isitright", &mut script);
    terminal::print_raw(&String::from_utf8_lossy(&script)).map(|()| Exit::Completed)
}
