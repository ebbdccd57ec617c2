//! Makes sure that a difference does not rest on something that SQLite's versions compute differently.

use super::math;
use super::replica::{Flavor, Replica};
use crate::data::calendar::DATE_FUNCTIONS;
use crate::data::state::{Output, State};
use crate::data::value::Value;
use crate::engine::sandbox::{Handle, Plan};
use crate::sql::tokens::{self, TokenKind};

/// Beside the math functions.
const MAKING_REALS: [&str; 9] =
    ["avg", "sum", "total", "round", "real", "float", "double", "percent_rank", "cume_dist"];

#[derive(Default)]
pub struct Older {
    queries_are_sensitive: Option<bool>,
    imitations: Option<Vec<(Replica, Vec<Handle>)>>,
}

impl Older {
    /// Whether the outputs on `state` pass the test under each imitation of another version.
    pub fn confirm(&mut self, plan: &Plan<'_>, state: &State, test: &dyn Fn(&[Output]) -> bool) -> bool {
        let has_real = state.tables.iter().flatten().flatten().any(|value| matches!(value, Value::Real(_)));
        if !has_real && !*self.queries_are_sensitive.get_or_insert_with(|| are_sensitive(plan)) {
            return true;
        }
        let imitations = self.imitations.get_or_insert_with(|| {
            let leanings: &[bool] = if plan.mentions(&["round"]) { &[true, false] } else { &[true] };
            let texts = plan.texts();
            let imitation = |&rounds_up: &bool| {
                let mut replica = Replica::new(plan, Flavor::Older { queries: &texts, rounds_up }).ok()?;
                let queries = texts.iter().map(|sql| replica.prepare(sql).ok()).collect::<Option<_>>()?;
                Some((replica, queries))
            };
            leanings.iter().filter_map(imitation).collect()
        });
        imitations.iter_mut().all(|(replica, queries)| {
            replica.load(state).is_ok() && replica.run_all(queries).is_ok_and(|outputs| test(&outputs))
        })
    }
}

fn are_sensitive(plan: &Plan<'_>) -> bool {
    let is_real =
        |token: tokens::Token<'_>| token.kind == TokenKind::Number && token.text.contains(['.', 'e', 'E']);
    let words: Vec<&str> =
        MAKING_REALS.into_iter().chain(DATE_FUNCTIONS).chain(math::making_reals()).collect();
    plan.mentions(&words) || plan.scope.formulas().chain(plan.texts()).flat_map(tokens::scan).any(is_real)
}
