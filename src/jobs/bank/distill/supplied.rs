//! Whether the user's own database tells a gold query from its mistakes.

use crate::check::options::Options;
use crate::check::oracle::Problem;
use crate::engine::Source;
use crate::support::error::{Error, Result};

/// A mistake may take this many times the gold's steps. One that drops a join's condition takes far more.
const STEPS_OF_GOLD: u64 = 20;

/// For each mistake of one gold query, whether its output differs, if that can be told.
pub fn exposed(source: &Source, problems: &[Problem<'_>], options: &Options) -> Result<Vec<Option<bool>>> {
    let Some(first) = problems.first() else { return Ok(Vec::new()) };
    source.allow(options.limits()?.for_many_runs())?;
    let mut queried = first.scope.tables.iter().filter(|scoped| scoped.queried);
    let has_rows = queried.any(|scoped| source.first_rows(scoped, 1).is_ok_and(|rows| !rows.is_empty()));
    let before = source.steps_spent();
    let gold = source.query(&first.queries[0].sql).ok().filter(|_| has_rows);
    let steps = first.limits.steps + (source.steps_spent() - before) * STEPS_OF_GOLD;
    source.limit_steps(steps).map_err(|failure| Error::input(source.name(), failure))?;
    let differs = |problem: &Problem<'_>| {
        Some(!problem.comparison.same(gold.as_ref()?, &source.query(&problem.queries[1].sql).ok()?))
    };
    Ok(problems.iter().map(differs).collect())
}
