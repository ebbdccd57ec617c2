//! Tells whether two results with the same rows differ only in the order of rows that tie.
//!
//! Sorting a query's ties upward and then downward shows where its groups of tied rows begin and end.

use super::Problem;
use crate::data::compare::{self, Comparison};
use crate::data::state::Output;
use crate::engine::{Handle, Sandbox, Trial};
use crate::sql::query::blurs::Blurrer;
use crate::sql::query::variants;

/// For each query, its two copies with the ties sorted, once they have been asked for.
#[derive(Default)]
pub struct Probes([Option<Option<[Handle; 2]>>; 2]);

impl Probes {
    pub fn excuse(
        &mut self,
        problem: &Problem<'_>,
        sandbox: &mut (dyn Sandbox + '_),
        trial: Trial<'_>,
        outputs: &[Output; 2],
    ) -> bool {
        is_tie_order(problem, outputs, |side| {
            let handles = self.0[side].get_or_insert_with(|| {
                let (dialect, query) = (problem.dialect_of(side), &problem.queries[side]);
                let rounds_every_key = !dialect.may_collate(problem.scope_of(side), &problem.texts());
                let columns_of = |_: &str| Some(query.columns.clone());
                let blurs = Blurrer::new(dialect, &query.sql, rounds_every_key, &columns_of).of_the_whole();
                [&blurs[..], &[]].into_iter().find_map(|blurs| {
                    let texts = variants::with_ties_sorted(dialect, &query.sql, outputs[side].width, blurs);
                    Some([
                        sandbox.prepare_beside(side, &texts[0]).ok()?,
                        sandbox.prepare_beside(side, &texts[1]).ok()?,
                    ])
                })
            });
            sandbox.run_one(trial, &(*handles)?).outputs.try_into().ok()
        })
    }
}

/// `tie_sorted` runs one side's [`variants::with_ties_sorted`].
pub fn is_tie_order(
    problem: &Problem<'_>,
    outputs: &[Output; 2],
    mut tie_sorted: impl FnMut(usize) -> Option<[Output; 2]>,
) -> bool {
    let comparison = &problem.comparison;
    // The side whose promise of order the other must keep.
    let Some(strict) = problem.sorted.iter().position(|&sorted| sorted) else { return false };
    if !comparison.same_bag(&outputs[0], &outputs[1]) {
        return false;
    }
    let Some(extremes) = tie_sorted(strict) else { return false };
    let ends = group_ends(&extremes);
    let keeps_groups = |template: &Output| {
        let [reference, candidate] =
            if strict == 0 { [template, &outputs[1]] } else { [&outputs[0], template] };
        comparison.aligned(reference, candidate, &|a, b| same_by_groups(comparison, a, b, &ends))
    };
    // Rounding noise may have put either side's own rows out of the order that their rounded keys give.
    let mut ties_alike = || {
        tie_sorted(1)
            .is_some_and(|other| (0..2).all(|at| comparison.same_sequence(&extremes[at], &other[at])))
    };
    keeps_groups(&outputs[strict])
        || keeps_groups(&extremes[0])
        || (problem.sorted == [true; 2] && ties_alike())
}

/// The positions at which both orders have got through the same rows.
fn group_ends([rising, falling]: &[Output; 2]) -> Vec<usize> {
    let mut balance = rustc_hash::FxHashMap::default();
    let mut ends = Vec::new();
    for (at, (up, down)) in rising.rows().zip(falling.rows()).enumerate() {
        for (row, change) in [(up, 1), (down, -1)] {
            let count = balance.remove(row).unwrap_or(0) + change;
            if count != 0 {
                balance.insert(row, count);
            }
        }
        if balance.is_empty() || at + 1 == rising.len() {
            ends.push(at + 1);
        }
    }
    ends
}

fn same_by_groups(comparison: &Comparison, a: &Output, b: &Output, ends: &[usize]) -> bool {
    let in_place = Comparison { any_column_order: false, ..comparison.whole() };
    let starts = std::iter::once(0).chain(ends.iter().copied());
    ends.last() == Some(&a.len())
        && starts.zip(ends).all(|(start, &end)| {
            let [a, b] =
                [a, b].map(|output| Output::from_rows(output.width, (start..end).map(|at| output.row(at))));
            in_place.same_bag(&compare::sorted(&a), &b)
        })
}
