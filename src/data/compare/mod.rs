//! When two results are the same, and in what way they are not.

mod alignment;
mod column_set;
mod matching;
mod rule;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::state::Output;
use crate::data::value::Value;
pub use column_set::ColumnSet;
pub use matching::{distinct, sorted};
pub use rule::Compare;

pub const RELATIVE_TOLERANCE: f64 = 1e-9;
pub const ABSOLUTE_TOLERANCE: f64 = 1e-12;

/// When the order of rows is part of a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ordering {
    /// If either query has a top-level ORDER BY.
    #[default]
    Auto,
    /// If the reference has a top-level ORDER BY.
    Reference,
    /// Always.
    Ordered,
    /// Never.
    Unordered,
}

impl Ordering {
    /// What a case says with `ordered`, if it says anything.
    pub(crate) fn stated(ordered: Option<bool>) -> Option<Self> {
        ordered.map(|ordered| if ordered { Self::Ordered } else { Self::Unordered })
    }

    pub(crate) fn compares_order(self, [reference_is_sorted, candidate_is_sorted]: [bool; 2]) -> bool {
        match self {
            Self::Auto => reference_is_sorted || candidate_is_sorted,
            Self::Reference => reference_is_sorted,
            Self::Ordered => true,
            Self::Unordered => false,
        }
    }
}

/// The policy under which two results were compared.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// The setting that was asked for.
    pub ordering: Ordering,
    /// What that setting came to for these two queries.
    pub order_compared: bool,
    /// Reals match if they differ by at most this share of the larger.
    pub relative_tolerance: f64,
    /// Reals also match if they differ by at most this much.
    pub absolute_tolerance: f64,
    /// Whether the candidate's columns may come in any order.
    pub any_column_order: bool,
    /// Whether the names of the columns count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub column_names: bool,
    /// Whose rule it is. BIRD's ignores repeated rows, and Spider's edits both queries before they run.
    pub rule: Compare,
    /// If set, the candidate need only have these columns of the reference, in any order and among any others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) condition_cols: Option<ColumnSet>,
}

/// How the candidate's result departs from the reference's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DifferenceKind {
    /// It has another number of columns.
    ColumnCount,
    /// It has the same columns in another order.
    ColumnOrder,
    /// It has the same rows, but not as often.
    Duplicates,
    /// It lacks some of the reference's rows.
    MissingRows,
    /// It has the reference's rows and more.
    ExtraRows,
    /// Each has rows that the other lacks.
    Values,
    /// It has the same rows in another order.
    RowOrder,
    /// Its columns have other names.
    ColumnNames,
    /// It is a write, and leaves other rows in some table.
    Tables,
}

impl Comparison {
    /// For what writes leave and return, where neither rows nor columns have an order to choose.
    pub(crate) fn for_writes(self) -> Self {
        Self { order_compared: false, any_column_order: false, rule: Compare::Strict, ..self.whole() }
    }

    /// For two results of the same query. All else takes the reference's result first.
    pub(crate) fn whole(self) -> Self {
        Self { condition_cols: None, ..self }
    }

    pub(crate) fn same_value(&self, a: &Value, b: &Value) -> bool {
        match (a, b) {
            (Value::Real(_), _) | (_, Value::Real(_)) => a.as_f64().zip(b.as_f64()).is_some_and(|(x, y)| {
                // Past 2^53, an integer can equal a real only after rounding.
                let slack = self.slack(x.abs().max(y.abs()));
                (slack > 0.0 && (x - y).is_finite() && (x - y).abs() <= slack)
                    || (x == y && a.sql_cmp(b).is_eq())
            }),
            _ => a == b,
        }
    }

    fn slack(&self, magnitude: f64) -> f64 {
        (self.relative_tolerance * magnitude).max(self.absolute_tolerance)
    }

    fn same_values(&self, a: &[Value], b: &[Value]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.same_value(a, b))
    }

    pub(crate) fn same_sequence(&self, a: &Output, b: &Output) -> bool {
        self.aligned(a, b, &|a, b| self.same_values(&a.values, &b.values))
    }

    /// The rows in one fixed order, and each only once if repeats do not count.
    pub(crate) fn canonical(&self, output: &Output) -> Output {
        if self.rule == Compare::Bird { distinct(output) } else { sorted(output) }
    }

    fn same_set(&self, a: &Output, b: &Output) -> bool {
        // Which rows are repeats depends on the columns that count.
        if let Some(wanted) = self.condition_cols.filter(|_| !a.is_empty() && !b.is_empty()) {
            let a = alignment::projected(a, &wanted.within(a.width));
            return alignment::exists(&a, b, &|a, b| self.whole().same_set(a, b));
        }
        let (as_bags, a, b) = (Self { rule: Compare::Strict, ..*self }, distinct(a), distinct(b));
        // Rows that differ only by rounding noise are one row too.
        let has_reals = || a.values.iter().chain(&b.values).any(|value| matches!(value, Value::Real(_)));
        let covers =
            |a: &Output, b: &Output| a.rows().all(|row| b.rows().any(|other| self.same_values(row, other)));
        as_bags.same_bag(&a, &b)
            || (self.relative_tolerance > 0.0 && has_reals() && covers(&a, &b) && covers(&b, &a))
    }

    pub(crate) fn same_bag(&self, a: &Output, b: &Output) -> bool {
        if self.rule == Compare::Bird {
            return self.same_set(a, b);
        }
        self.aligned(a, b, &|a, b| {
            self.same_values(&a.values, &b.values) || matching::is_complete(self, a, b)
        })
    }

    /// Whether two results' columns have the same names, if those count.
    pub(crate) fn same_names(&self, a: &[String], b: &[String]) -> bool {
        !self.column_names || a == b || (self.any_column_order && a.iter().sorted().eq(b.iter().sorted()))
    }

    /// Whether two results match, counting their order if it is compared.
    pub(crate) fn same(&self, a: &Output, b: &Output) -> bool {
        if self.order_compared { self.same_sequence(a, b) } else { self.same_bag(a, b) }
    }

    /// Whether `same` holds, for the columns as they are or in an order that the policy allows.
    pub(crate) fn aligned(&self, a: &Output, b: &Output, same: &dyn Fn(&Output, &Output) -> bool) -> bool {
        if a.is_empty() || b.is_empty() {
            return a.is_empty() && b.is_empty();
        }
        if let Some(wanted) = self.condition_cols {
            return a.len() == b.len()
                && alignment::exists(&alignment::projected(a, &wanted.within(a.width)), b, same);
        }
        let is_same_shape = a.width == b.width && a.len() == b.len();
        is_same_shape && (same(a, b) || (self.any_column_order && alignment::exists(a, b, same)))
    }

    /// For each result, which of its rows have no partner in the other.
    pub(crate) fn lone_rows(&self, a: &Output, b: &Output) -> [Vec<bool>; 2] {
        if a.width == b.width {
            matching::unmatched(self, a, b)
        } else {
            [vec![true; a.len()], vec![true; b.len()]]
        }
    }

    /// Those, or else the rows that stand in another place.
    pub(crate) fn differing_rows(&self, a: &Output, b: &Output) -> [Vec<bool>; 2] {
        let unmatched = self.lone_rows(a, b);
        if unmatched.iter().flatten().any(|&lone| lone) {
            return unmatched;
        }
        let moved: Vec<bool> = a.rows().zip(b.rows()).map(|(a, b)| !self.same_values(a, b)).collect();
        [moved.clone(), moved]
    }

    /// The kind of difference between two results that differ.
    pub(crate) fn kind(&self, reference: &Output, candidate: &Output) -> DifferenceKind {
        if self.condition_cols.is_some() && !self.same_bag(reference, candidate) {
            return DifferenceKind::Values;
        }
        if reference.width != candidate.width && self.condition_cols.is_none() {
            return DifferenceKind::ColumnCount;
        }
        if self.same_bag(reference, candidate) {
            return DifferenceKind::RowOrder;
        }
        if (Self { any_column_order: true, ..*self }).same_bag(reference, candidate) {
            return DifferenceKind::ColumnOrder;
        }
        if self.same_bag(&matching::distinct(reference), &matching::distinct(candidate)) {
            return DifferenceKind::Duplicates;
        }
        match matching::unmatched(self, reference, candidate).map(|rows| rows.contains(&true)) {
            [true, false] => DifferenceKind::MissingRows,
            [false, true] => DifferenceKind::ExtraRows,
            _ => DifferenceKind::Values,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STRICT: Comparison = Comparison {
        ordering: Ordering::Unordered,
        order_compared: false,
        relative_tolerance: RELATIVE_TOLERANCE,
        absolute_tolerance: ABSOLUTE_TOLERANCE,
        any_column_order: false,
        column_names: false,
        condition_cols: None,
        rule: Compare::Strict,
    };

    fn output<const N: usize>(rows: &[[f64; N]]) -> Output {
        Output { width: N, values: rows.iter().flatten().map(|&number| Value::number(number)).collect() }
    }

    #[test]
    fn values_match_by_kind() {
        assert!(STRICT.same_value(&Value::Integer(1), &Value::Real(1.0)));
        assert!(STRICT.same_value(&Value::Real(0.1 + 0.2), &Value::Real(0.3)));
        assert!(!STRICT.same_value(&Value::Integer(1), &Value::text("1")));
        assert!(!STRICT.same_value(&Value::Integer(1 << 60), &Value::Integer((1 << 60) + 1)));
        assert!(!STRICT.same_value(&Value::Real(f64::INFINITY), &Value::Real(f64::MAX)));
    }

    #[test]
    fn noise_that_reorders_rows_is_no_difference() {
        let noisy = 1.5 + 1e-15;
        assert!(STRICT.same_bag(&output(&[[1.5, 0.5], [noisy, 2.5]]), &output(&[[noisy, 0.5], [1.5, 2.5]])));
        assert!(!STRICT.same_bag(&output(&[[1.5, 0.5], [noisy, 2.5]]), &output(&[[noisy, 0.5], [1.5, 3.5]])));
    }

    #[test]
    fn a_loose_tolerance_finds_the_one_pairing_that_works() {
        let loose = Comparison { absolute_tolerance: 0.11, ..STRICT };
        let (a, b) = (output(&[[1.1, 1.1], [1.2, 1.0]]), output(&[[1.1, 1.1], [1.15, 1.2]]));
        assert!(loose.same_bag(&a, &b));
    }

    #[test]
    fn columns_may_move_only_all_together() {
        let any = Comparison { any_column_order: true, ..STRICT };
        let reference = output(&[[1., 2.], [2., 1.], [1., 3.]]);
        assert!(any.same_bag(&reference, &output(&[[3., 1.], [1., 2.], [2., 1.]])));
        assert!(!any.same_bag(&reference, &output(&[[3., 2.], [1., 1.], [2., 1.]])));
    }

    #[test]
    fn differences_are_told_apart() {
        let reference = output(&[[1., 2.], [3., 4.]]);
        let cases = [
            (output(&[[1.]]), DifferenceKind::ColumnCount),
            (output(&[[2., 1.], [4., 3.]]), DifferenceKind::ColumnOrder),
            (output(&[[1., 2.], [3., 4.], [3., 4.]]), DifferenceKind::Duplicates),
            (output(&[[1., 2.]]), DifferenceKind::MissingRows),
            (output(&[[1., 2.], [3., 4.], [5., 6.]]), DifferenceKind::ExtraRows),
            (output(&[[1., 2.], [3., 5.]]), DifferenceKind::Values),
            (output(&[[3., 4.], [1., 2.]]), DifferenceKind::RowOrder),
        ];
        for (candidate, kind) in cases {
            assert_eq!(STRICT.kind(&reference, &candidate), kind);
        }
    }
}
