//! Makes sure that a difference does not rest on something that SQLite's versions compute differently.

use super::{Problem, Rigor, Runner};
use crate::data::state::State;
use crate::data::value::Value;
use crate::engine::Flavor;
use crate::sql::tokens::{self, TokenKind};

/// What can make a real, or read a date.
const SENSITIVE: [&str; 16] = [
    "avg",
    "sum",
    "total",
    "round",
    "date",
    "datetime",
    "julianday",
    "strftime",
    "time",
    "unixepoch",
    "real",
    "float",
    "double",
    "sqrt",
    "pow",
    "power",
];

#[derive(Default)]
pub struct Older {
    queries_are_sensitive: Option<bool>,
    runners: Option<Vec<Runner>>,
}

impl Older {
    /// Whether the outputs on `state` differ under each imitation of another version.
    pub fn confirm(&mut self, problem: &Problem<'_>, rigor: Rigor, state: &State) -> bool {
        let has_real = state.tables.iter().flatten().flatten().any(|value| matches!(value, Value::Real(_)));
        if !has_real && !*self.queries_are_sensitive.get_or_insert_with(|| are_sensitive(problem)) {
            return true;
        }
        let runners = self.runners.get_or_insert_with(|| {
            let leanings: &[bool] = if problem.mentions(&["round"]) { &[true, false] } else { &[true] };
            let flavors =
                leanings.iter().map(|&rounds_up| Flavor::Older { queries: problem.texts(), rounds_up });
            flavors.filter_map(|flavor| Runner::new(problem, flavor, rigor).ok()).collect()
        });
        runners.iter_mut().all(|runner| {
            runner.sandbox.load(state).is_ok()
                && matches!(runner.run_both(), [Ok(reference), Ok(candidate)] if !problem.comparison.same(&reference, &candidate))
        })
    }
}

fn are_sensitive(problem: &Problem<'_>) -> bool {
    let is_real =
        |token: tokens::Token<'_>| token.kind == TokenKind::Number && token.text.contains(['.', 'e', 'E']);
    problem.mentions(&SENSITIVE) || problem.texts().into_iter().flat_map(tokens::scan).any(is_real)
}
