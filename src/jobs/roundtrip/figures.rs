//! Two results compared as sets of rows, the way that pipelines without a deep check do it.

use std::collections::HashSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::state::{Output, Row};
use crate::data::value::Value;

const SAMPLE_ROWS: usize = 5;

/// Reals are rounded to six places and text is trimmed.
fn normalized(row: &[Value]) -> Row {
    let value = |value: &Value| match value {
        Value::Real(number) => Value::number(format!("{number:.6}").parse().unwrap_or(*number)),
        _ => value.as_str().map_or_else(|| value.clone(), |text| Value::text(text.trim())),
    };
    row.iter().map(value).collect()
}

fn as_set(output: &Output) -> HashSet<Row> {
    output.rows().map(normalized).collect()
}

pub fn sets_match([a, b]: [&Output; 2]) -> bool {
    a == b || as_set(a) == as_set(b)
}

/// Figures on the gold query's result, A, and that of the query that came back, B.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    /// Whether they are the same set of rows.
    r#match: bool,
    result_a_rows: usize,
    result_b_rows: usize,
    result_a_cols: usize,
    result_b_cols: usize,
    row_count_match: bool,
    col_count_match: bool,
    /// Whether each column has numbers, text or blobs on both sides alike.
    col_types_match: bool,
    /// Whether they are the same once sorted, so with each row as often.
    sorted_match: bool,
    subset_a_in_b: bool,
    subset_b_in_a: bool,
    /// How many different rows only one of them has.
    symmetric_difference: usize,
    /// Up to five rows that only A has.
    sample_missing: Vec<Row>,
    /// Up to five rows that only B has.
    sample_extra: Vec<Row>,
    /// Of the cells, each counted in its column.
    f1_score: f64,
}

impl Figures {
    pub fn of(a: &Output, b: &Output) -> Self {
        let only_in = |own: &Output, other: &Output| {
            let other = as_set(other);
            own.rows()
                .filter(|row| !other.contains(&normalized(row)))
                .unique_by(|row| normalized(row))
                .map(<[Value]>::to_vec)
                .collect_vec()
        };
        let (missing, extra) = (only_in(a, b), only_in(b, a));
        let class = |output: &Output, column: usize| {
            output.rows().map(|row| &row[column]).find(|value| !value.is_null()).map(Value::class_rank)
        };
        let is_alike = |column| class(a, column).zip(class(b, column)).is_none_or(|(a, b)| a == b);
        let cells =
            |output: &Output| output.rows().flat_map(|row| normalized(row).into_iter().enumerate()).counts();
        let cells_of_b = cells(b);
        let shared: usize =
            cells(a).iter().map(|(cell, &count)| count.min(cells_of_b.get(cell).copied().unwrap_or(0))).sum();
        let total = a.values.len() + b.values.len();
        Self {
            r#match: missing.is_empty() && extra.is_empty(),
            result_a_rows: a.len(),
            result_b_rows: b.len(),
            result_a_cols: a.width,
            result_b_cols: b.width,
            row_count_match: a.len() == b.len(),
            col_count_match: a.width == b.width,
            col_types_match: a.width == b.width && (0..a.width).all(is_alike),
            sorted_match: a.rows().map(normalized).counts() == b.rows().map(normalized).counts(),
            subset_a_in_b: missing.is_empty(),
            subset_b_in_a: extra.is_empty(),
            symmetric_difference: missing.len() + extra.len(),
            sample_missing: missing.into_iter().take(SAMPLE_ROWS).collect(),
            sample_extra: extra.into_iter().take(SAMPLE_ROWS).collect(),
            f1_score: if total == 0 { 1.0 } else { 2.0 * shared as f64 / total as f64 },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(values: &[Value]) -> Output {
        Output { width: 1, values: values.to_vec() }
    }

    #[test]
    fn sets_ignore_repeats_blanks_and_the_seventh_place() {
        let a = column(&[Value::Integer(1), Value::text("a"), Value::text("a")]);
        assert!(sets_match([&a, &column(&[Value::text(" a "), Value::Real(1.000_000_4)])]));
        assert!(!sets_match([&a, &column(&[Value::text("a"), Value::Real(1.000_001)])]));
        assert!(!sets_match([&a, &column(&[Value::text("a"), Value::text("1")])]));
    }

    #[test]
    fn figures_of_a_subset() {
        let figures = Figures::of(&column(&[1, 2, 3].map(Value::Integer)), &column(&[Value::Integer(2)]));
        assert!(figures.subset_b_in_a && !figures.subset_a_in_b && figures.col_types_match);
        assert_eq!((figures.symmetric_difference, figures.f1_score), (2, 0.5));
    }
}
