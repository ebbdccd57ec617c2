//! The `pipe` and `roundtrip` commands.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, Subcommand};

use super::flags::{GoldFormatFlag, LimitFlags, ManyFlags, RunFlags, SourceFlags, seconds};
use super::gate::FailOn;
use super::{Exit, warn_of_idle_gate};
use crate::check::evidence::counted;
use crate::support::error::{Error, Result};

use crate::jobs::roundtrip::{Outcome, Record, RoundTrip, TRANSLATOR_SECONDS};
use crate::output::{self, iteration, terminal};
use crate::pipe;
use crate::support::text_file;

pub const PIPE_EXAMPLES: &str = "\
Examples:
  isitright pipe from-sql --schema shop.sql query.sql
  echo 'FROM customer |> AGGREGATE COUNT(*) GROUP BY city' | isitright pipe to-sql --database shop.sqlite";

pub const ROUNDTRIP_EXAMPLES: &str = "\
Examples:
  isitright roundtrip --dataset dev.json --database-dir database --output-dir runs
  isitright roundtrip --dataset dev_gold.sql --database-dir database --transpiler 'python3 sqlglot_adapter.py'

Each run gets a new iteration_NNN folder. It exits with 3 if a query fares worse than in the last run that had it.";

#[derive(Subcommand)]
pub enum PipeCommand {
    /// Write a SQLite query as a pipe
    #[command(after_help = PIPE_EXAMPLES)]
    FromSql(PipeFlags),
    /// Write a pipe as a SQLite query
    #[command(after_help = PIPE_EXAMPLES)]
    ToSql(PipeFlags),
}

#[derive(Args)]
#[command(group(ArgGroup::new("source").required(true).args(["database", "schema"])))]
pub struct PipeFlags {
    #[command(flatten)]
    source: SourceFlags,
    /// The file with the query [default: standard input, as for -]
    file: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Args)]
#[command(
    group(ArgGroup::new("source").required(true).args(["database", "schema", "database_dir"])),
    mut_arg("ordering", |flag| flag.default_value("reference").help("When the order of rows counts")),
)]
pub struct RoundTripFlags {
    /// Spider's or BIRD's JSON, or a gold file with SQL<TAB>db_id on each line
    #[arg(long, value_name = "FILE")]
    dataset: PathBuf,
    #[command(flatten)]
    format: GoldFormatFlag,
    #[command(flatten)]
    many: ManyFlags,
    /// A command that writes SQL as pipes in our place, speaking JSON lines
    #[arg(long, value_name = "CMD", conflicts_with = "no_pipes")]
    decompiler: Option<String>,
    /// A command that writes pipes as SQL in our place, speaking JSON lines
    #[arg(long, value_name = "CMD")]
    transpiler: Option<String>,
    /// How long either command may take for one query
    #[arg(long, value_name = "SECONDS", default_value_t = TRANSLATOR_SECONDS, value_parser = |text: &str| seconds(text).map(|time| time.as_secs_f64()))]
    translator_timeout: f64,
    /// Only parse and print each query, with our parser or the --transpiler's
    #[arg(long)]
    no_pipes: bool,
    #[command(flatten)]
    run: RunFlags,
}

pub fn run_pipe(command: &PipeCommand) -> Result<Exit> {
    let (PipeCommand::FromSql(flags) | PipeCommand::ToSql(flags)) = command;
    let database = flags.source.origin()?.open(&flags.limits.options())?;
    let file = flags.file.as_deref().filter(|file| file.as_os_str() != "-");
    let text = file.map_or_else(text_file::read_standard_input, text_file::read)?;
    let translated = match command {
        PipeCommand::FromSql(_) => pipe::pipe_from_sql(&database, &text),
        PipeCommand::ToSql(_) => pipe::pipe_to_sql(&database, &text),
    };
    let translated = translated.map_err(|error| match (error, file) {
        (Error::Input { cause, .. }, Some(file)) => Error::input(file.display(), cause),
        (error, _) => error,
    })?;
    terminal::print_query(&(translated + "\n")).map(|()| Exit::Completed)
}

fn fails(gate: FailOn, record: &Record) -> bool {
    match gate {
        FailOn::AnyProblem => record.outcome != Outcome::Match,
        FailOn::AnyCounterexample => record.outcome == Outcome::Mismatch,
        FailOn::QueryError if !record.is_runnable() => true,
        FailOn::QueryError | FailOn::Unsupported | FailOn::Inconclusive => {
            record.deep_check.as_ref().is_some_and(|check| gate.status() == Some(check.status))
        }
        _ => {
            record.outcome == Outcome::Mismatch
                && record.finding.as_ref().is_some_and(|finding| gate.matches(finding))
        }
    }
}

pub fn run_roundtrip(flags: &RoundTripFlags) -> Result<Exit> {
    let (run, defaults) = (&flags.run.output, flags.many.defaults(&flags.run.search)?);
    defaults.vet()?;
    let questions = flags.format.read(&flags.dataset)?;
    defaults.check_denied(&questions)?;
    let job = RoundTrip {
        defaults,
        jobs: flags.many.jobs(),
        through_pipes: !flags.no_pipes,
        decompiler: flags.decompiler.clone(),
        transpiler: flags.transpiler.clone(),
        patience: Duration::from_secs_f64(flags.translator_timeout),
    };

    output::check_writable(&run.output_dir)?;
    let history = iteration::read_history(&run.output_dir)?;

    let progress = terminal::Progress::new(questions.len());
    let records = job.run(&questions, &|| progress.advance())?;
    drop(progress);

    let written = iteration::write_iteration(&run.output_dir, &records, history)?;
    warn_of_idle_gate(&run.fail_on, &job.defaults, &questions);
    let mut unrunnable = records.iter().filter(|record| !record.is_runnable());
    if let Some(Record { question_id, error_msg: Some(cause), .. }) = unrunnable.next() {
        let count = counted(1 + unrunnable.count(), "question");
        terminal::warn(&format!(
            "{count} could not be tried, as errors.json lists; the first is {question_id}: {cause}"
        ));
    }
    match run.json {
        true => terminal::print_json(&records)?,
        false => terminal::print(&terminal::roundtrip(&written.summary, &written.folder))?,
    }
    written
        .regressions
        .iter()
        .for_each(|verdict| terminal::error(&format!("{verdict} See regression_report.txt.")));
    Ok(match () {
        _ if written.regressions.is_some()
            || records.iter().any(|record| run.fail_on.iter().any(|&gate| fails(gate, record))) =>
        {
            Exit::GateMatched
        }
        _ if records.iter().any(Record::is_our_fault) => Exit::Failed,
        _ => Exit::Completed,
    })
}
