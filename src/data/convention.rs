//! The one way in which a column keeps its moments or its truth values, where the type itself does not say.

use itertools::Itertools;

use super::schema::{Column, Kind, names};
use super::timestamp::{Style, Timestamp};
use super::value::Value;

/// Seconds since 1970, from 1973 to 2103. Numbers outside it are seldom meant as moments.
const EPOCH_SECONDS: std::ops::Range<f64> = 1e8..4.2e9;
const FLAGS: [[&str; 2]; 10] = [
    ["t", "f"],
    ["T", "F"],
    ["y", "n"],
    ["Y", "N"],
    ["true", "false"],
    ["True", "False"],
    ["TRUE", "FALSE"],
    ["yes", "no"],
    ["Yes", "No"],
    ["YES", "NO"],
];

#[derive(Clone, Debug, PartialEq)]
pub enum Convention {
    /// Text in one of these styles, the commonest first.
    Timestamps(Vec<Style>),
    /// A count of seconds or of their parts.
    Epoch { per_second: i64, is_whole: bool },
    /// The words for true and for false.
    Flags([&'static str; 2]),
}

/// The truth that a flag's word stands for.
pub fn truth_of(word: &str) -> Option<bool> {
    FLAGS.iter().find_map(|words| words.iter().position(|own| *own == word)).map(|at| at == 0)
}

fn takes_timestamps(column: &Column) -> bool {
    matches!(column.kind, Kind::Text | Kind::Label | Kind::Any)
        || (column.typed.is_none() && column.kind.is_dated())
}

impl Convention {
    /// `values` are some that the column holds, and none is NULL.
    pub fn of(column: &Column, values: &[Value]) -> Option<Self> {
        values.first()?;
        Self::timestamps(column, values)
            .or_else(|| Self::epoch(column, values))
            .or_else(|| Self::flags(column, values))
    }

    /// From values that a rule suggests, which may have only the shape of a moment.
    pub fn suggested(column: &Column, values: &[Value]) -> Option<Self> {
        let styles = values.iter().filter_map(|value| Style::of(value.as_str()?)).unique().collect_vec();
        (takes_timestamps(column) && !styles.is_empty()).then_some(Self::Timestamps(styles))
    }

    fn timestamps(column: &Column, values: &[Value]) -> Option<Self> {
        let style = |value: &Value| Some(Timestamp::parse(value.as_str()?)?.style);
        // A column of dates stays one for all its odd values. Other text may only be empty now and then.
        let is_meant =
            |value: &Value| column.kind.is_dated() || value.as_str() == Some("") || style(value).is_some();
        if !takes_timestamps(column) || !values.iter().all(is_meant) {
            return None;
        }
        let all = values.iter().filter_map(style).collect_vec();
        let counts = all.iter().counts();
        let styles =
            all.iter().unique().sorted_by_key(|own| std::cmp::Reverse(counts[own])).cloned().collect_vec();
        (!styles.is_empty()).then_some(Self::Timestamps(styles))
    }

    fn epoch(column: &Column, values: &[Value]) -> Option<Self> {
        let is_dated = (column.typed.is_none() && column.kind.is_dated())
            || (column.kind.is_numeric() && names::is_of_a_moment(&column.name));
        let suits = |&per_second: &i64| {
            is_dated
                && values.iter().all(|value| {
                    value.as_f64().is_some_and(|own| EPOCH_SECONDS.contains(&(own / per_second as f64)))
                })
        };
        let is_whole = values.iter().all(|value| matches!(value, Value::Integer(_)));
        [1, 1000, 1_000_000].into_iter().find(suits).map(|per_second| Self::Epoch { per_second, is_whole })
    }

    fn flags(column: &Column, values: &[Value]) -> Option<Self> {
        // In a column of text, one word alone may be anything.
        let is_flag = (column.typed.is_none() && column.kind == Kind::Boolean)
            || (column.kind == Kind::Text && !values.iter().all_equal());
        let suits = |words: &[&str; 2]| {
            is_flag && values.iter().all(|value| value.as_str().is_some_and(|own| words.contains(&own)))
        };
        FLAGS.into_iter().find(suits).map(Self::Flags)
    }

    /// The kind that its values are meant as.
    pub fn kind(&self) -> Kind {
        if matches!(self, Self::Flags(_)) { Kind::Boolean } else { Kind::DateTime }
    }

    /// The value as it is written under this convention, if it can be.
    pub fn fit(&self, value: &Value) -> Option<Value> {
        match (self, value) {
            (_, Value::Null) => Some(Value::Null),
            (Self::Timestamps(styles), _) => {
                let own = Timestamp::parse(value.as_str()?)?;
                let alike = styles.iter().find(|style| style.has_time() == own.style.has_time());
                Some(match styles.contains(&own.style) {
                    true => value.clone(),
                    false => Value::text(own.in_style(alike.unwrap_or(&styles[0])).to_string()),
                })
            }
            (Self::Epoch { per_second, .. }, Value::Text(_)) if value.to_number().is_none() => {
                let moment = Timestamp::parse(value.as_str()?)?.moment;
                let since = moment
                    .date
                    .to_datetime(moment.time.unwrap_or_default())
                    .duration_since(jiff::civil::date(1970, 1, 1).into());
                self.fit(&Value::Integer(since.as_secs() * per_second))
            }
            (Self::Epoch { per_second, is_whole }, _) => {
                let number = if *is_whole { Kind::Integer } else { Kind::Number }.fit(value)?;
                EPOCH_SECONDS.contains(&(number.as_f64()? / *per_second as f64)).then_some(number)
            }
            (Self::Flags([yes, no]), Value::Integer(truth @ (0 | 1))) => {
                Some(Value::text(if *truth == 1 { yes } else { no }))
            }
            (Self::Flags(words), _) => words.contains(&value.as_str()?).then(|| value.clone()),
        }
    }
}
