//! Keeps out a gold query whose mistakes would each be too costly to try.

use crate::check::options::Options;
use crate::check::oracle::{Oracle, Problem, Rigor};
use crate::check::samples::Samples;
use crate::check::search::{Guide, Search, Stop};
use crate::engine::Source;
use crate::sql::mutants::MISTAKE_LIMIT;

const TRIAL_STATES: usize = 200;

/// `problem` has the gold query on both sides. The error says why it is skipped.
pub fn admit(source: &Source, problem: &Problem<'_>, options: &Options) -> Result<(), String> {
    let gold = &problem.queries[0];
    // Each mistake stays prepared, beside a copy of its gold, until the states are packed.
    if gold.prepared_bytes * 2 * MISTAKE_LIMIT > problem.limits.memory_bytes {
        return Err("its mistakes would together pass the limit of memory (--max-memory)".to_owned());
    }
    source.query(&gold.sql).map_err(|failure| failure.message)?;
    let mut oracle = Oracle::new(problem, Rigor::Full).map_err(|failure| failure.message)?;
    let model = problem.model();
    let guide = Guide::new(problem, &model, &Samples::none(&problem.scope));
    let mut search = Search::new(&guide, options.seed, TRIAL_STATES);
    search.next_difference(&mut oracle);
    let summary = search.summary(false);
    match summary.rejections.into_keys().find(|reason| reason.starts_with("unfinished")) {
        _ if summary.stopped == Stop::Deadline => Err("the time limit passed (--timeout)".to_owned()),
        Some(reason) if summary.states_with_rows == 0 => Err(reason),
        _ => Ok(()),
    }
}
