//! What is usual in a column of the supplied rows.

use itertools::Itertools;

use super::convention::Convention;
use super::schema::{Column, names};
use super::value::Value;

/// With fewer values, it may be chance that none repeats.
pub const LEAST_UNREPEATED: usize = 20;
/// These stand for the rest, since each admits others of its form.
const MOST_ODD_VALUES: usize = 12;

#[derive(Debug, Default)]
pub struct Habits {
    pub has_null: bool,
    /// Whether its values are texts or ids, and many, and all different.
    pub never_repeats: bool,
    pub convention: Option<Convention>,
    /// The first few values that do not follow it.
    pub odd: Vec<Value>,
    /// The least and the greatest of its numbers.
    pub range: Option<[f64; 2]>,
    /// The most characters in one of its texts.
    pub longest: usize,
    /// The most digits after the point in one of its numbers.
    pub decimals: usize,
}

pub fn decimals_of(value: &Value) -> usize {
    let Value::Real(number) = value else { return 0 };
    number.to_string().split_once('.').map_or(0, |(_, digits)| digits.len())
}

impl Habits {
    /// `values` are some of those that are not NULL.
    pub fn of(column: &Column, values: &[Value], has_null: bool) -> Self {
        let are_names =
            values.iter().all(|value| matches!(value, Value::Text(_))) || names::is_identifying(&column.name);
        let range = values.iter().filter_map(Value::as_f64).minmax_by(f64::total_cmp).into_option();
        let convention = Convention::of(column, values);
        let odd =
            values.iter().filter(|value| convention.as_ref().is_some_and(|own| own.fit(value).is_none()));
        Self {
            odd: odd.unique().take(MOST_ODD_VALUES).cloned().collect(),
            has_null,
            never_repeats: are_names && values.len() >= LEAST_UNREPEATED && values.iter().all_unique(),
            convention,
            range: range.map(<[f64; 2]>::from),
            longest: values
                .iter()
                .filter_map(Value::as_str)
                .map(|text| text.chars().count())
                .max()
                .unwrap_or(0),
            decimals: values.iter().map(decimals_of).max().unwrap_or(0),
        }
    }
}
