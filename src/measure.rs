//! Lets the benchmark time the search's loop alone, and replay its states in a loop of its own.

use std::time::Duration;

use crate::check::options::Options;
use crate::check::oracle::{Oracle, Rigor};
use crate::check::supplied::Supplied;
use crate::check::{Case, Database, setup};
use crate::engine::sqlite::Flavor;

use crate::check::search::{Guide, Search};
use crate::data::value::Value;

pub struct Trace {
    pub definitions: Vec<String>,
    /// One for each table.
    pub inserts: Vec<String>,
    pub queries: [String; 2],
    /// For each state, each table's rows.
    pub states: Vec<Vec<Vec<Vec<Value>>>>,
    /// What the search took when it was not being traced.
    pub time: Duration,
}

/// The search of a check, up to its first difference.
pub fn trace(database: &Database, case: &Case, options: &Options, clock: fn() -> Duration) -> Option<Trace> {
    let source = database.source();
    let problem = setup::problem(&source, case, options).ok()?.ok()?;
    let model = problem.model();
    let supplied = Supplied::read(&problem).ok()?;
    let run = |trace| {
        let (mut oracle, guide) =
            (Oracle::new(&problem, Rigor::Full).ok()?, Guide::new(&problem, &model, &supplied.samples));
        let mut search = Search::new(&guide, options.seed, options.max_states);
        search.trace = trace;
        let start = clock();
        search.next_difference(&mut oracle);
        Some((clock() - start, search.trace))
    };
    let (states, time) = (run(Some(Vec::new()))?.1?, run(None)?.0);
    Some(Trace {
        definitions: Flavor::Faithful.definitions(&problem.scope),
        inserts: problem.scope.tables.iter().map(|table| Flavor::Faithful.insert_statement(table)).collect(),
        queries: problem.texts().map(str::to_owned),
        states: states.into_iter().map(|state| state.tables).collect(),
        time,
    })
}
