//! Translates between SQLite's SQL and GoogleSQL's pipe syntax.
//!
//! ```text
//! SQL ──parse──▶ tree ──bind──▶ cells, no names ──write──▶ operators ──print──▶ pipe
//! pipe ──parse──▶ operators ──compile──▶ nested SELECTs ──tidy──▶ tree ──print──▶ SQL
//! ```
//!
//! A pipe has GoogleSQL's structure and spelling. Its operators and shared functions mean what they do in SQLite.

mod from_sql;
mod named_windows;
mod parse;
mod portability;
mod refusal;
mod spelling;
mod tables;
mod to_sql;

pub use parse::words;
pub use portability::Unportable;
pub use refusal::{Fault, Operator, Refusal, Translated};

use crate::check::evidence::Status;
use crate::check::options::Options;
use crate::check::{Case, Database, check};
use crate::data::compare::Ordering;
use crate::engine::EngineKind;
use crate::engine::{Category, Failure, Source};
use crate::sql::query::tree::steps::Step;
use crate::sql::query::tree::{Core, Query};
use crate::sql::query::{self, Printer};
use crate::sql::tokens;
use crate::support::error::{Error, Result};
use crate::support::worker;
use to_sql::{Compiler, Progress};

/// Writes a query in pipe syntax, one operator a line. What has no counterpart there is an error that names it.
///
/// ```
/// let database = isitright::Database::from_script("zoo", "CREATE TABLE pen (kind TEXT, heads INTEGER)")?;
/// let pipe = isitright::pipe_from_sql(&database, "SELECT kind FROM pen WHERE heads > 2")?;
/// assert_eq!(pipe, "FROM pen\n|> WHERE heads > 2\n|> SELECT kind");
/// assert_eq!(isitright::pipe_to_sql(&database, &pipe)?, "SELECT kind FROM pen WHERE heads > 2");
/// # Ok::<(), isitright::Error>(())
/// ```
pub fn pipe_from_sql(database: &Database, sql: &str) -> Result<String> {
    admit_engine(database.source().info().name)?;
    worker::deep_enough(tokens::scan(sql).count(), || {
        let refuse = |refusal| Error::input("the query", refusal);
        let (pipe, doubt) = decompiled(&*database.source_for_preparing()?, sql).map_err(refuse)?;
        let Some(construct) = doubt else { return Ok(pipe) };
        let back = compile(&*database.source_for_preparing()?, &pipe).map_err(refuse)?.sql;
        match check(database, &Case::new(sql, back), &Options::new().ordering(Ordering::Reference))?.status {
            Status::CounterexampleFound => refusal::unsupported(construct).map_err(refuse),
            _ => Ok(pipe),
        }
    })
}

/// Writes a pipe as a SQLite query. An error names the first operator that is wrong or has no counterpart.
pub fn pipe_to_sql(database: &Database, pipe: &str) -> Result<String> {
    admit_engine(database.source().info().name)?;
    worker::deep_enough(tokens::scan(pipe).count(), || {
        let compiled = compile(&*database.source_for_preparing()?, pipe);
        compiled.map(|compiled| compiled.sql).map_err(|refusal| Error::input("the pipe", refusal))
    })
}

pub struct Compiled {
    pub sql: String,
    pub unportable: Vec<Unportable>,
}

fn refused(failure: Failure) -> Refusal {
    let is_beyond_us = failure.category.is_unsupported()
        || failure.category.is_limit()
        || failure.category == Category::UnknownFunction;
    Refusal::new(if is_beyond_us { Fault::Unsupported } else { Fault::Invalid }, failure)
}

/// Pipes are translated to and from SQLite's SQL, and no other.
pub fn admit_engine(engine: EngineKind) -> Result<()> {
    match engine {
        EngineKind::Sqlite => Ok(()),
        other => {
            Err(Error::input("engine", format!("pipes run only on SQLite, and not on {}", other.title())))
        }
    }
}

/// The tree of a query that SQLite has prepared.
pub fn tree_of(sql: &str) -> Translated<Query> {
    let beyond_the_parser = || match tokens::scan(sql).any(|token| token.is("EXCLUDE")) {
        true => "a window frame with EXCLUDE",
        false => "a query this long, this deeply nested or of this rare form",
    };
    query::parse(sql).map_or_else(|| refusal::unsupported(beyond_the_parser()), Ok)
}

/// Also names a construct that the pipe may not have got exactly, for a search to settle.
fn decompiled(source: &Source, sql: &str) -> Translated<(String, Option<String>)> {
    let tree = tree_of(&source.vet(sql).map_err(refused)?.sql)?;
    let (steps, doubt) = from_sql::translate(source, tree)?;
    Ok((Printer::GOOGLE.pipe(&steps), doubt))
}

pub fn decompile(source: &Source, sql: &str) -> Translated<String> {
    decompiled(source, sql).map(|(pipe, _)| pipe)
}

/// Every prefix of a pipe is a query too, and SQLite is asked about each.
pub fn compile(source: &Source, text: &str) -> Translated<Compiled> {
    source.limits().admit_query(text).map_err(refused)?;
    let pipe = parse::parse(text)?;
    let is_standard = |step: &Step| matches!(step, Step::Enclosed(query) if matches!(&query.first, Core::Select(select) if !select.from.is_empty()));
    if !words(text).contains(&"|>") && pipe.steps.iter().any(is_standard) {
        return refusal::invalid("this is standard SQL, not a pipe, which starts with FROM");
    }
    let (mut compiler, mut progress, mut sql) = (Compiler::new(source), Progress::default(), String::new());
    for (at, (step, operator)) in pipe.steps.iter().zip(&pipe.operators).enumerate() {
        compiler.advance(&mut progress, step, None).map_err(|refusal| refusal.at(operator))?;
        let is_last = at + 1 == pipe.steps.len();
        if let Some(query) =
            to_sql::query_so_far(if is_last { std::mem::take(&mut progress) } else { progress.clone() })
        {
            sql = Printer::SQLITE.query(&query);
            source.vet(&sql).map_err(|failure| refused(failure).at(operator))?;
        }
    }
    Ok(Compiled { sql, unportable: compiler.portability.0.into_iter().collect() })
}
